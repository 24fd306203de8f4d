"""`tabwitness tool`: one call in a named session, which outlives the command.

A browser that has to be started belongs to a keeper process, which ends when the session does.
"""

import asyncio
import json
import re
import secrets
import subprocess
import sys
from pathlib import Path
from typing import Any

from tabwitness.cli.connection import Connection, Where
from tabwitness.cli.terminal import Terminal, printable
from tabwitness.protocol.base import Message
from tabwitness.protocol.client import Outlast
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.sites import SiteLevels
from tabwitness.server import profiles
from tabwitness.server.client import BrowserGone
from tabwitness.settings import data_folder, write_private

NEEDS_USER = ("needs_approval:", "policy_stop:", "unknown:")


class Pointer(Message):
    profile: str
    session: str


def pointer_file(name: str) -> Path:
    if not re.fullmatch(r"[\w-]{1,40}", name):
        raise SetupError(
            f"{name[:60]!r} cannot name a session. Use up to 40 letters, digits, - and _."
        )
    return data_folder() / "shell" / f"{name}.json"


def pointer_of(name: str) -> Pointer | None:
    try:
        return Pointer.model_validate_json(pointer_file(name).read_bytes())
    except (OSError, ValueError):
        return None


async def _keep(session: str, headless: bool) -> None:
    connection = Connection(Where(True, headless, SiteLevels()), "run", "keeper")
    try:
        await connection.open()
        print(json.dumps({"profile": connection.folder.name}), flush=True)
        await connection.client.request(Outlast, session=session)
    except SetupError as error:
        print(json.dumps({"problem": str(error)}), flush=True)
    except BrowserGone:
        pass
    finally:
        await connection.close()


async def _start_keeper(session: str, headless: bool) -> Path:
    command = [sys.executable, "-I", "-m", __name__, session, *["headless"] * headless]
    quiet: dict[str, Any] = {
        "stdin": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
    }
    keeper = subprocess.Popen(
        command,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        **quiet,
    )
    assert keeper.stdout
    said = json.loads(await asyncio.to_thread(keeper.stdout.readline) or "{}")
    if "profile" not in said:
        raise SetupError(said.get("problem", "The browser could not be started."))
    return profiles.profile_folder(said["profile"])


async def _connect(connection: Connection, where: Where, name: str) -> str:
    """Returns which browser it is, if the session is new."""
    if pointer := pointer_of(name):
        connection.client.attach.session = pointer.session
        if await connection.attach_to(profiles.profile_folder(pointer.profile)):
            if not where.admits(pointer.profile):
                raise SetupError(
                    f"The session {name} is in another browser. Close it, "
                    "or give another --session."
                )
            return ""
    session = connection.client.attach.session = secrets.token_hex(16)
    if not await connection.find() and not await connection.attach_to(
        await _start_keeper(session, where.headless)
    ):
        raise BrowserGone
    write_private(
        pointer_file(name),
        Pointer(profile=connection.folder.name, session=session).model_dump_json(),
    )
    return connection.which()


async def call_tool(where: Where, tool: str, text: str, name: str, picture: Path | None) -> int:
    try:
        arguments = json.loads(sys.stdin.read() if text == "-" else text)
    except (ValueError, RecursionError) as error:
        raise SetupError(
            f"""The arguments are not JSON ({error}). Write them like '{{"url": "https://example.com"}}'."""
        ) from error
    if not isinstance(arguments, dict):
        raise SetupError("The arguments must be one JSON object.")
    terminal = Terminal(headless=where.headless)
    connection = Connection(
        where, "shell", name, has_terminal=terminal.asks_here, on_event=terminal.show
    )
    terminal.send = connection.client.send
    try:
        which = await _connect(connection, where, name)
        reply = await connection.client.call(tool, arguments)
    except BrowserGone as gone:
        print(f"unknown: {gone}")
        return 3
    finally:
        await connection.client.disconnect()
    print(printable(reply.text))
    if reply.jpeg:
        picture = picture or Path(f"screenshot-{reply.text.split()[2]}-{secrets.token_hex(2)}.jpg")
        picture.write_bytes(reply.jpeg)
        print(f"The picture is {picture}.")
    if which:
        print(which)
    if not reply.is_error:
        return 0
    return (
        3
        if reply.text.startswith(NEEDS_USER)
        else 2
        if reply.text.startswith("bad_arguments:")
        else 1
    )


if __name__ == "__main__":
    asyncio.run(_keep(sys.argv[1], "headless" in sys.argv[2:]))
