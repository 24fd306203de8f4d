"""A minimal blocking MCP client over stdio, so client overhead is the same for all."""

import json
import queue
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class PeerDown(RuntimeError):
    """The server exited or did not answer in time; it must be restarted."""


@dataclass(frozen=True)
class Reply:
    """What the model would read after one tool call."""

    text: str
    is_error: bool = False


class McpClient:
    def __init__(self, argv: Sequence[str], env: Mapping[str, str], cwd: Path) -> None:
        with (cwd / "stderr.log").open("wb") as log:
            self._process = subprocess.Popen(
                argv, env=env, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log
            )
        self._inbox: queue.Queue[Json | None] = queue.Queue()
        self._last_id = 0
        threading.Thread(target=self._read, daemon=True).start()

    @property
    def pid(self) -> int:
        return self._process.pid

    def initialize(self) -> None:
        info = {"name": "peerbench", "version": "1"}
        self.request(
            "initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info}
        )
        self._send({"method": "notifications/initialized"})

    def tools(self) -> list[Json]:
        page = self.request("tools/list", {})
        tools: list[Json] = page["tools"]
        while cursor := page.get("nextCursor"):
            page = self.request("tools/list", {"cursor": cursor})
            tools += page["tools"]
        return tools

    def call(self, name: str, arguments: Json, timeout: float) -> Reply:
        result = self.request("tools/call", {"name": name, "arguments": arguments}, timeout)
        text = "\n".join(part["text"] for part in result["content"] if part["type"] == "text")
        return Reply(text, bool(result.get("isError")))

    def request(self, method: str, params: Json, timeout: float = 60) -> Json:
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        deadline = time.monotonic() + timeout
        while True:
            try:
                message = self._inbox.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                raise PeerDown(f"no answer in {timeout:.0f} s") from None
            if message is None:
                raise PeerDown("server exited")
            if message.get("id") != self._last_id or "method" in message:
                continue
            if "error" in message:  # a protocol error is a harness bug, never a "refusal"
                raise ValueError(f"{method}: {message['error']}")
            result: Json = message["result"]
            return result

    def close(self, grace: float = 2) -> None:
        assert self._process.stdin
        try:
            self._process.stdin.close()
            self._process.wait(grace)
        except (subprocess.TimeoutExpired, BrokenPipeError):
            self._process.kill()
            self._process.wait()

    def _send(self, message: Json) -> None:
        assert self._process.stdin
        try:
            self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self._process.stdin.flush()
        except BrokenPipeError:
            raise PeerDown("server exited") from None

    def _read(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            if line.startswith(b"{"):
                self._inbox.put(json.loads(line))
        self._inbox.put(None)
