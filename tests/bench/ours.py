"""Tabwitness, through its MCP interface."""

import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from tests.bench.adapter import Adapter
from tests.bench.mcp_client import Json, Reply
from tests.support.home import TABWITNESS


class Tabwitness(Adapter):
    name = "tabwitness"
    ref_pattern = r"\[(e\d+)\]"
    sites: Sequence[str] = ("--trust", "127.0.0.1", "--trust", "localhost")

    def command(self, home: Path, browser: Path) -> tuple[list[str], dict[str, str]]:
        env = {"TABWITNESS_HOME": str(home / "tw"), "TABWITNESS_BROWSER": str(browser)}
        return [TABWITNESS, "mcp", "--headless", *self.sites], env

    def version(self) -> str:
        return subprocess.check_output([TABWITNESS, "--version"], text=True).strip()

    def open(self, url: str) -> Reply:
        return self.call("navigate", url=url)

    def snapshot(self) -> Reply:
        return self.call("take_snapshot")

    def act(self, *steps: Json) -> Reply:
        return self.call("act", steps=steps)

    def click(self, ref: str) -> Reply:
        return self.act({"do": "click", "ref": ref})

    def click_and_confirm(self, ref: str) -> Reply:
        return self.act({"do": "click", "ref": ref, "confirm": True})

    def type(self, ref: str, text: str) -> Reply:
        return self.act({"do": "type", "ref": ref, "text": text})

    def step(self, ref: str) -> Reply:
        return self.click(ref)

    def submit_form(self, values: Mapping[str, str], submit: str) -> Reply:
        typing = [{"do": "type", "ref": ref, "text": text} for ref, text in values.items()]
        return self.act(*typing, {"do": "click", "ref": submit})

    def read_tabs(self, urls: Sequence[str]) -> Reply:
        return self.call("read_page", urls=urls)

    def new_tab(self, url: str) -> str:
        reply = self.call("open_tab", url=url, focus=True)
        if match := re.match(r"tab (t\d+)", reply.text):
            return match[1]
        raise RuntimeError(f"no tab id in {reply.text[:200]!r}")

    def switch_tab(self, tab: str) -> Reply:
        return self.call("switch_focus", tab_id=tab)

    def close_tab(self, tab: str) -> Reply:
        return self.call("close_tab", tab_id=tab)

    def find_ref(self, snapshot: str, label: str) -> str | None:
        """The first ref after `label` on the last line that has one: lines may hold several."""
        found = re.findall(re.escape(label) + r"[^\n]*?" + self.ref_pattern, snapshot)
        return found[-1] if found else None


class TabwitnessWhole(Tabwitness):
    """The entire page with its refs in one reply, to compare with the whole-page peers."""

    name = "tabwitness whole"
    suites = ("snapshots",)

    def snapshot(self) -> Reply:
        return self.call("read_page", whole=True, max_chars=5_000_000)
