"""The real host process, with this test in Chrome's place on the pipes."""

import json
import struct
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tabwitness.protocol import PROTOCOL_VERSION

HELLO = {
    "type": "hello",
    "protocol": PROTOCOL_VERSION,
    "version": "1",
    "profile": "p",
    "browser_run": "r",
    "browser": "b",
}
WATCH = {"type": "watch", "session": "s", "after": 0, "window": 1, "incognito": False}


class Host:
    def __init__(self, process):
        self.process = process

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, frame):
        body = frame if isinstance(frame, bytes) else json.dumps(frame).encode()
        self.write(struct.pack("=I", len(body)) + body)

    def receive(self, kind=None):
        while True:
            (length,) = struct.unpack("=I", self.process.stdout.read(4))
            frame = json.loads(self.process.stdout.read(length))
            if kind in (None, frame["type"]):
                return frame

    def greet(self, **changes):
        self.send(HELLO | changes)
        assert self.receive()["type"] == "welcome"
        return self


@pytest.fixture
def start(home):
    with ExitStack() as stack:

        def start_host(before=""):
            code = f"{before}\nfrom tabwitness.server.native import main\nmain()"
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            process = subprocess.Popen([sys.executable, "-c", code], env=home.environment, **pipes)
            return Host(stack.enter_context(process))

        yield start_host


def on_import(module, action):
    hook = f"lambda event, arguments: event == 'import' and arguments[0] == {module!r} and {action}"
    return f"import os, sys; sys.addaudithook({hook})"


def test_the_handshake_is_answered_before_any_heavy_import(start):
    assert start(on_import("pydantic", "os._exit(7)")).greet().process.wait() == 7


def test_no_model_library_is_imported_until_it_is_needed(start):
    start(on_import("pydantic_ai", "os._exit(7)")).greet().receive("ready")


def test_a_library_that_prints_does_no_harm(start):
    noise = "[print('noise', flush=True), os.write(1, b'noise'), os.system('echo noise')]"
    start(on_import("pydantic", noise)).greet().receive("ready")


def test_its_socket_and_files_are_private_and_it_exits_at_the_end_of_input(start, home):
    host = start().greet()
    host.receive("ready")
    socket = Path(json.loads((home.profile / "endpoint.json").read_text())["address"])
    assert (socket.stat().st_mode | socket.parent.stat().st_mode) & 0o077 == 0
    host.process.stdin.close()
    assert host.process.wait(2) == 0
    assert "started" in (home.profile / "host.log").read_text()
    assert all(path.stat().st_mode & 0o077 == 0 for path in [home.profile, *home.profile.iterdir()])


@pytest.mark.parametrize(
    "frame", [b"", b"{", b"\xff\xfe", b"[]", b'{"type": "reply"}', b"[" * 100_000], ids=range(6)
)
def test_a_bad_frame_gets_an_error_and_the_next_one_is_served(start, frame):
    host = start()
    host.send(frame)
    assert "must be a hello" in host.receive("fault")["message"]
    host.greet().receive("ready")
    host.send(frame)
    host.send({"type": "from_panel", "panel": 1, "message": WATCH})
    fault = host.receive()
    assert "could not use a frame" in fault["message"]
    assert not fault["fatal"]
    assert host.receive()["message"]["type"] == "backlog"


def test_a_length_beyond_the_limit_is_refused_at_once(start):
    host = start().greet()
    host.receive("ready")
    host.write(struct.pack("=I", 2**31))
    assert "the limit is 67108864" in host.receive("fault")["message"]


@pytest.mark.parametrize(
    ("offset", "remedy"), [(-1, "Reload the extension"), (1, "Upgrade Tabwitness")]
)
def test_another_protocol_version_is_named_with_its_remedy(start, offset, remedy):
    assert remedy in start().greet(protocol=PROTOCOL_VERSION + offset).receive("fault")["message"]


def test_each_profile_has_its_own_store_and_only_one_host(start, home):
    start().greet().receive("ready")
    start().greet(profile="other").receive("ready")
    assert len(list(home.path.glob("profiles/*/store.db"))) == 2
    assert "Another Tabwitness host" in start().greet().receive()["message"]


def test_a_profile_cannot_name_another_folder(start):
    assert "not a profile's name" in start().greet(profile="../..").receive()["message"]


def test_broken_settings_are_named_and_nothing_is_served(start, home):
    (home.path / "config.toml").write_text('[sites]\nblock = ["a.com"\nallow = []')
    assert "line 3" in start().greet().receive()["message"]
