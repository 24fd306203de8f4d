"""What the benchmark needs from a product. Subclass Adapter and list it in peers.ADAPTERS."""

import ctypes
import os
import re
import shlex
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import psutil

from tests.bench.mcp_client import Json, McpClient, Reply

ROOT = Path(os.environ.get("PEERBENCH_WORK", Path.home() / ".cache/peerbench"))
NODE_MODULES = ROOT / "peers/node_modules"
CHROMIUM = os.environ.get("PEERBENCH_CHROMIUM") or shutil.which("chromium") or "chromium"
CHROMIUM_FLAGS = [
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
CALL_TIMEOUT = 60.0


def adopt_orphans() -> None:
    """Keep daemons that detach as our descendants, so they can be measured and ended by pid."""
    pr_set_child_subreaper = 36
    ctypes.CDLL(None).prctl(pr_set_child_subreaper, 1, 0, 0, 0)


def joined(*replies: Reply) -> Reply:
    return Reply("\n".join(r.text for r in replies), any(r.is_error for r in replies))


class Adapter(ABC):
    name: ClassVar[str]
    ref_pattern: ClassVar[str]  # group 1 is the ref, on the snapshot line that holds the label
    suites: ClassVar[tuple[str, ...]] = ("cold", "snapshots", "steps", "probes", "tasks")

    def __init__(self) -> None:
        self.calls = 0
        self.chars = 0
        self.replies: list[str] = []
        self.running = False
        self._roots: set[psutil.Process] = set()

    # Required of every product.

    @abstractmethod
    def command(self, home: Path, browser: Path) -> tuple[list[str], dict[str, str]]:
        """The MCP server's argv and extra environment; `home` is fresh and empty."""

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def open(self, url: str) -> Reply: ...

    @abstractmethod
    def snapshot(self) -> Reply: ...

    @abstractmethod
    def click(self, ref: str) -> Reply: ...

    @abstractmethod
    def type(self, ref: str, text: str) -> Reply: ...

    @abstractmethod
    def new_tab(self, url: str) -> str:
        """Open `url` in a new current tab and return the id the agent would use for it."""

    @abstractmethod
    def switch_tab(self, tab: str) -> Reply: ...

    @abstractmethod
    def close_tab(self, tab: str) -> Reply: ...

    # Override these where the product needs fewer calls.

    def step(self, ref: str) -> Reply:
        """Click, and get the resulting state."""
        return joined(self.click(ref), self.snapshot())

    def submit_form(self, values: Mapping[str, str], submit: str) -> Reply:
        return joined(*(self.type(ref, text) for ref, text in values.items()), self.step(submit))

    def read_tabs(self, urls: Sequence[str]) -> Reply:
        states = []
        for url in urls:
            self.new_tab(url)
            states.append(self.snapshot())
        return joined(*states)

    def dismiss_dialog(self) -> Reply:
        return Reply("no dialog tool", is_error=True)

    def click_and_confirm(self, ref: str) -> Reply:
        """For a product that declines a dialog, reports it and lets the agent click again."""
        return Reply("cannot confirm with a click", is_error=True)

    def find_ref(self, snapshot: str, label: str) -> str | None:
        """The ref of the last line with `label`: a field comes after its own caption."""
        for line in reversed(snapshot.splitlines()):
            if label in line and (match := re.search(self.ref_pattern, line)):
                return match[1]
        return None

    def shows_refs(self, text: str) -> bool:
        pattern = getattr(self, "ref_pattern", r'\[\d+\]<|"interactive_elements"')
        return re.search(pattern, text) is not None

    def tool_schema(self) -> list[Json]:
        return self.client.tools()

    # Shared machinery.

    def start(self, first_url: str) -> None:
        """Start from nothing and load one page (peers launch their browser lazily)."""
        (ROOT / "run").mkdir(exist_ok=True)
        self.home = Path(tempfile.mkdtemp(dir=ROOT / "run"))
        browser = self.home / "chromium"
        browser.write_text(f'#!/bin/sh\nexec {shlex.join([CHROMIUM, *CHROMIUM_FLAGS])} "$@"\n')
        browser.chmod(0o755)
        argv, extra = self.command(self.home, browser)
        self.env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", **extra}
        self.env |= {"HOME": str(self.home), "TMPDIR": str(self.home)}
        before = set(psutil.Process().children())
        self.client = McpClient(argv, self.env, self.home)
        self.running = True
        try:
            self.client.initialize()
            if (reply := self.open(first_url)).is_error:
                raise RuntimeError(f"{self.name} did not start: {reply.text}")
        finally:
            self._roots = set(psutil.Process().children()) - before

    def stop(self) -> None:
        if not self.running:
            return
        self.running = False
        processes = self._processes()
        self.client.close()
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(processes, timeout=1)
        shutil.rmtree(self.home, ignore_errors=True)

    def host_rss(self) -> int:
        """Resident bytes of everything the product runs besides the browser."""
        total = 0
        for process in self._processes():
            with suppress(psutil.NoSuchProcess):
                if not Path(process.exe()).name.startswith("chrom"):
                    total += process.memory_info().rss
        return total

    def call(self, tool: str, /, **arguments: Any) -> Reply:
        reply = self.client.call(tool, arguments, CALL_TIMEOUT)
        self.calls += 1
        self.chars += len(reply.text)
        self.replies = [*self.replies[-50:], reply.text]
        return reply

    def _processes(self) -> list[psutil.Process]:
        found = []
        for root in self._roots:
            with suppress(psutil.NoSuchProcess):
                found += [root, *root.children(recursive=True)]
        return found
