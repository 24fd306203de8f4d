"""One adapter per peer. Defaults are kept, except that nothing may phone home."""

import json
import platform
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from tests.bench.adapter import NODE_MODULES, ROOT, Adapter, joined
from tests.bench.mcp_client import Json, McpClient, PeerDown, Reply
from tests.bench.ours import Tabwitness, TabwitnessWhole

Command = tuple[list[str], dict[str, str]]


def npm_version(package: str) -> str:
    return (
        f"{package} {json.loads((NODE_MODULES / package / 'package.json').read_text())['version']}"
    )


def extract(pattern: str, reply: Reply) -> str:
    if matches := re.findall(pattern, reply.text, re.MULTILINE):
        return str(matches[-1])
    raise RuntimeError(f"{pattern!r} not in {reply.text[:300]!r}")


class Playwright(Adapter):
    name = "playwright"
    ref_pattern = r"\[ref=(\w+)\]"
    flags: ClassVar[tuple[str, ...]] = ()

    def command(self, home: Path, browser: Path) -> Command:
        argv = ["node", str(NODE_MODULES / "@playwright/mcp/cli.js"), "--headless", "--isolated"]
        argv += [f"--executable-path={browser}", "--viewport-size=1280x720", *self.flags]
        return argv, {}

    def version(self) -> str:
        return " ".join([npm_version("@playwright/mcp"), *self.flags])

    def open(self, url: str) -> Reply:
        return self.call("browser_navigate", url=url)

    def snapshot(self) -> Reply:
        return self.call("browser_snapshot")

    def click(self, ref: str) -> Reply:
        return self.call("browser_click", target=ref)

    def type(self, ref: str, text: str) -> Reply:
        return self.call("browser_type", target=ref, text=text)

    def submit_form(self, values: Mapping[str, str], submit: str) -> Reply:
        fields = [
            {"target": r, "name": r, "type": "textbox", "value": v} for r, v in values.items()
        ]
        return joined(self.call("browser_fill_form", fields=fields), self.step(submit))

    def new_tab(self, url: str) -> str:
        return extract(r"^- (\d+): \(current\)", self.call("browser_tabs", action="new", url=url))

    def switch_tab(self, tab: str) -> Reply:
        return self.call("browser_tabs", action="select", index=int(tab))

    def close_tab(self, tab: str) -> Reply:
        return self.call("browser_tabs", action="close", index=int(tab))

    def dismiss_dialog(self) -> Reply:
        return self.call("browser_handle_dialog", accept=False)


class PlaywrightNoSettle(Playwright):
    """Playwright tuned for speed: without its 500 ms pause after each action."""

    name = "playwright settle=0"
    flags = ("--timeout-settle=0",)
    suites = ("steps",)


class DevTools(Adapter):
    name = "devtools"
    ref_pattern = r"uid=(\w+)"

    def command(self, home: Path, browser: Path) -> Command:
        self.page = 1
        script = NODE_MODULES / "chrome-devtools-mcp/build/src/bin/chrome-devtools-mcp.js"
        argv = ["node", str(script), "--headless", "--isolated", f"--executablePath={browser}"]
        argv += ["--viewport=1280x720", "--no-usage-statistics", "--no-performance-crux"]
        return argv, {
            "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS": "1",
            "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1",
            "CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY": "1",
        }

    def version(self) -> str:
        return npm_version("chrome-devtools-mcp")

    def open(self, url: str) -> Reply:
        return self.call("navigate_page", pageId=self.page, type="url", url=url)

    def snapshot(self) -> Reply:
        return self.call("take_snapshot", pageId=self.page)

    def click(self, ref: str) -> Reply:
        return self.call("click", pageId=self.page, uid=ref)

    def type(self, ref: str, text: str) -> Reply:
        return self.call("fill", pageId=self.page, uid=ref, value=text)

    def step(self, ref: str) -> Reply:
        return self.call("click", pageId=self.page, uid=ref, includeSnapshot=True)

    def submit_form(self, values: Mapping[str, str], submit: str) -> Reply:
        elements = [{"uid": ref, "value": text} for ref, text in values.items()]
        return joined(
            self.call("fill_form", pageId=self.page, elements=elements), self.step(submit)
        )

    def new_tab(self, url: str) -> str:
        self.page = int(extract(r"^(\d+): .*\[selected\]", self.call("new_page", url=url)))
        return str(self.page)

    def switch_tab(self, tab: str) -> Reply:
        reply = self.call("select_page", pageId=int(tab), bringToFront=True)
        if not reply.is_error:
            self.page = int(tab)
        return reply

    def close_tab(self, tab: str) -> Reply:
        return self.call("close_page", pageId=int(tab))

    def dismiss_dialog(self) -> Reply:
        return self.call("handle_dialog", pageId=self.page, action="dismiss")


class AgentBrowser(Adapter):
    """Compact snapshots with page text; the batch and dialog tools are switched on."""

    name = "agent-browser"
    ref_pattern = r"ref=(e\d+)"
    interactive: ClassVar[bool] = False
    loaded = "body > *"  # `wait --load load` can return before a new tab's page arrives
    binary = str(
        NODE_MODULES
        / "agent-browser/bin"
        / f"agent-browser-linux-{'arm64' if platform.machine() == 'aarch64' else 'x64'}"
    )

    def command(self, home: Path, browser: Path) -> Command:
        return [self.binary, "mcp", "--tools", "core,tabs,debug"], {
            "AGENT_BROWSER_EXECUTABLE_PATH": str(browser),
            "AGENT_BROWSER_SOCKET_DIR": str(home),
            "AGENT_BROWSER_NO_VERSION_CHECK": "1",
        }

    def version(self) -> str:
        return npm_version("agent-browser")

    def tool_schema(self) -> list[Json]:
        """The default (core) profile, which is what a user gets."""
        client = McpClient([self.binary, "mcp"], self.env, self.home)
        try:
            client.initialize()
            return client.tools()
        finally:
            client.close()

    def stop(self) -> None:
        if self.running:
            with suppress(PeerDown):
                self.client.call("agent_browser_close", {}, timeout=3)
        super().stop()

    def open(self, url: str) -> Reply:
        return self.call("agent_browser_open", url=url)

    def snapshot(self) -> Reply:
        return self.call(
            "agent_browser_snapshot", interactive=self.interactive, compact=not self.interactive
        )

    def click(self, ref: str) -> Reply:
        return self.call("agent_browser_click", selector=f"@{ref}")

    def type(self, ref: str, text: str) -> Reply:
        return self.call("agent_browser_fill", selector=f"@{ref}", text=text)

    def step(self, ref: str) -> Reply:
        return self._batch(["click", f"@{ref}"], self._snapshot_command())

    def submit_form(self, values: Mapping[str, str], submit: str) -> Reply:
        fills = [["fill", f"@{ref}", text] for ref, text in values.items()]
        return self._batch(*fills, ["click", f"@{submit}"], self._snapshot_command())

    def read_tabs(self, urls: Sequence[str]) -> Reply:
        """`tab new` does not wait for the page, so the loads overlap."""
        commands = [["tab", "new", "--label", f"page{n}", url] for n, url in enumerate(urls)]
        for n in range(len(urls)):
            commands += [["tab", f"page{n}"], ["wait", self.loaded], self._snapshot_command()]
        return self._batch(*commands)

    def find_ref(self, snapshot: str, label: str) -> str | None:
        """An unnamed clickable element has its text on the next line."""
        folded = re.sub(r"(clickable.*)\n\s*- StaticText", r"\1", snapshot)
        return super().find_ref(folded, label)

    def new_tab(self, url: str) -> str:
        label = f"tab{self.calls}"
        self.call("agent_browser_tab_new", url=url, label=label)
        return label

    def switch_tab(self, tab: str) -> Reply:
        return self.call("agent_browser_tab_switch", tab=tab)

    def close_tab(self, tab: str) -> Reply:
        return self.call("agent_browser_tab_close", tab=tab)

    def dismiss_dialog(self) -> Reply:
        return self.call("agent_browser_dialog_dismiss")

    def _snapshot_command(self) -> list[str]:
        return ["snapshot", "-i" if self.interactive else "-c"]

    def _batch(self, *commands: list[str]) -> Reply:
        return self.call("agent_browser_batch", commands=commands, bail=True, omitCommand=True)


class AgentBrowserDefault(AgentBrowser):
    """As it comes over MCP: controls-only snapshots and no batch tool."""

    name = "agent-browser -i"
    interactive = True
    step = Adapter.step
    submit_form = Adapter.submit_form

    def read_tabs(self, urls: Sequence[str]) -> Reply:
        states = []
        for tab in [self.new_tab(url) for url in urls]:
            self.switch_tab(tab)
            self.call("agent_browser_wait_for_selector", selector=self.loaded)
            states.append(self.snapshot())
        return joined(*states)


class BrowserUseMcp(Adapter):
    name = "browser-use mcp"
    venv = ROOT / "peers/bu-venv"

    def command(self, home: Path, browser: Path) -> Command:
        profile = {
            "id": "bench",
            "default": True,
            "headless": True,
            "executable_path": str(browser),
            "user_data_dir": str(home / "profile"),
            "viewport": {"width": 1280, "height": 720},
            "enable_default_extensions": False,
        }
        config = {"browser_profile": {"bench": profile}, "llm": {}, "agent": {}}
        (home / "config.json").write_text(json.dumps(config))
        return [str(self.venv / "bin/python"), "-m", "browser_use.mcp"], {
            "ANONYMIZED_TELEMETRY": "false",
            "BROWSER_USE_CLOUD_SYNC": "false",
            "BROWSER_USE_VERSION_CHECK": "false",
            "BROWSER_USE_DISABLE_EXTENSIONS": "1",
            "BROWSER_USE_CONFIG_DIR": str(home),
        }

    def version(self) -> str:
        info = next(self.venv.glob("lib/*/site-packages/browser_use-*.dist-info"))
        return "browser-use " + info.stem.split("-")[1]

    def call(self, tool: str, /, **arguments: Any) -> Reply:
        """It words some failures as ordinary results; a model would read them as failures."""
        reply = super().call(tool, **arguments)
        worded = re.match(r"Error|Element with index \d+ not found", reply.text)
        return Reply(reply.text, reply.is_error or bool(worded))

    def find_ref(self, snapshot: str, label: str) -> str | None:
        for element in reversed(json.loads(snapshot)["interactive_elements"]):
            if label in element["text"] or label in element.get("placeholder", ""):
                return str(element["index"])
        return None

    def open(self, url: str) -> Reply:
        return self.call("browser_navigate", url=url)

    def snapshot(self) -> Reply:
        return self.call("browser_get_state")

    def click(self, ref: str) -> Reply:
        return self.call("browser_click", index=int(ref))

    def type(self, ref: str, text: str) -> Reply:
        return self.call("browser_type", index=int(ref), text=text)

    def read_tabs(self, urls: Sequence[str]) -> Reply:
        states = []
        for url in urls:  # new_tab() would spend a call on finding the id
            self.call("browser_navigate", url=url, new_tab=True)
            states.append(self.snapshot())
        return joined(*states)

    def new_tab(self, url: str) -> str:
        self.call("browser_navigate", url=url, new_tab=True)
        tabs = json.loads(self.call("browser_list_tabs").text)
        return str(next(tab["tab_id"] for tab in tabs if tab["url"] == url))

    def switch_tab(self, tab: str) -> Reply:
        return self.call("browser_switch_tab", tab_id=tab)

    def close_tab(self, tab: str) -> Reply:
        return self.call("browser_close_tab", tab_id=tab)


class BrowserUseLibrary(BrowserUseMcp):
    """What browser-use's own Agent sees and does, without a model (see browser_use_shim.py)."""

    name = "browser-use lib"

    def command(self, home: Path, browser: Path) -> Command:
        argv, env = super().command(home, browser)
        shim = Path(__file__).with_name("browser_use_shim.py")
        return [argv[0], "-P", str(shim), str(browser), str(home / "profile")], env

    def find_ref(self, snapshot: str, label: str) -> str | None:
        """A label is on its element's line or, indented further, below it."""
        found, ref, ref_indent = None, None, 0
        for line in snapshot.splitlines():
            indent = len(line) - len(line.lstrip("\t"))
            if match := re.search(r"\[(\d+)\]<", line):
                ref, ref_indent = match[1], indent
            if label in line and (match or indent > ref_indent):
                found = ref
        return found

    def open(self, url: str) -> Reply:
        return self._act({"navigate": {"url": url}})

    def snapshot(self) -> Reply:
        return self._act(observe=True)

    def click(self, ref: str) -> Reply:
        return self._act({"click": {"index": int(ref)}})

    def type(self, ref: str, text: str) -> Reply:
        return self._act({"input": {"index": int(ref), "text": text}})

    def step(self, ref: str) -> Reply:
        return self._act({"click": {"index": int(ref)}}, observe=True)

    def submit_form(self, values: Mapping[str, str], submit: str) -> Reply:
        inputs = [{"input": {"index": int(ref), "text": text}} for ref, text in values.items()]
        return self._act(*inputs, {"click": {"index": int(submit)}}, observe=True)

    def read_tabs(self, urls: Sequence[str]) -> Reply:
        return joined(*(self._open_tab(url) for url in urls))

    def new_tab(self, url: str) -> str:
        return extract(rf"^Tab (\w+): {re.escape(url)}", self._open_tab(url))

    def switch_tab(self, tab: str) -> Reply:
        return self._act({"switch": {"tab_id": tab}})

    def close_tab(self, tab: str) -> Reply:
        return self._act({"close": {"tab_id": tab}})

    def _open_tab(self, url: str) -> Reply:
        return self._act({"navigate": {"url": url, "new_tab": True}}, observe=True)

    def _act(self, *actions: Json, observe: bool = False) -> Reply:
        return self.call("act", actions=actions, observe=observe)


ADAPTERS: list[type[Adapter]] = [
    Tabwitness,
    TabwitnessWhole,
    Playwright,
    PlaywrightNoSettle,
    DevTools,
    AgentBrowser,
    AgentBrowserDefault,
    BrowserUseMcp,
    BrowserUseLibrary,
]
