"""Rebuilds on every save, and reloads the extension and the host: `uv run python -m build.dev`.

It works in each browser of yours that is connected, or opens Tabwitness's own if none is. In yours,
it only ends the host: the worker starts the next, and reloads itself if that has another build.
"""

import asyncio
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from watchfiles import awatch

from build.bundle import BUNDLED, bundle
from build.javascript import ROOT
from tabwitness.cli.connection import Connection, Where
from tabwitness.cli.hosts import running_hosts
from tabwitness.cli.signals import on_interrupt
from tabwitness.install.own_browser import OwnBrowser
from tabwitness.protocol.sites import SiteLevels
from tabwitness.server import profiles

SOURCES = [ROOT / name for name in ("extension", "manifests", "host")]


async def reload(changed: set[Path], own: OwnBrowser | None) -> None:
    began = time.monotonic()
    if any(not path.is_relative_to(ROOT / "host") for path in changed):
        try:
            bundle(install=False)
        except subprocess.CalledProcessError:
            print("The build failed, so nothing was reloaded.", flush=True)
            return
    if own:
        await asyncio.to_thread(own.load_extension)
    for host in await running_hosts():
        if host.is_users and (endpoint := profiles.published(host.folder)):
            os.kill(endpoint.pid, signal.SIGTERM)
    print(f"Rebuilt in {time.monotonic() - began:.1f} s.", flush=True)


async def main() -> None:
    bundle()
    connection = Connection(Where(False, False, SiteLevels()), "run", "dev")
    on_interrupt((interrupted := asyncio.Event()).set)
    try:
        hosts = await running_hosts()
        if any(host.folder.name == profiles.OWN_PROFILE for host in hosts):
            sys.exit(
                "Close Tabwitness's own browser first. This command opens it in a way that reloads."
            )
        if not any(host.is_users for host in hosts):
            await connection.launch(by_pipe=True)
        # Said only once `awatch` waits, since a save before that would be missed.
        asyncio.get_running_loop().call_soon(lambda: print("Watching. Ctrl+C ends it.", flush=True))
        async for changes in awatch(*SOURCES, debounce=200, step=20, stop_event=interrupted):
            if changed := {
                path for _, name in changes if not (path := Path(name)).is_relative_to(BUNDLED)
            }:
                await reload(changed, connection.browser)
    finally:
        await connection.close()


if __name__ == "__main__":
    asyncio.run(main())
