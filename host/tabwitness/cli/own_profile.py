"""`tabwitness start` and `tabwitness reset-profile`."""

import asyncio
import shutil
from contextlib import suppress

import typer
from filelock import FileLock, Timeout

from tabwitness.cli.connection import Connection, Where
from tabwitness.cli.signals import on_interrupt
from tabwitness.install.own_browser import user_data_of
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.sites import SiteLevels
from tabwitness.server import profiles


async def start() -> None:
    connection = Connection(
        Where(own_browser=True, headless=False, sites=SiteLevels()), "run", "start"
    )
    interrupted = asyncio.Event()
    try:
        await connection.open()
        if not connection.browser:
            typer.echo("Tabwitness's browser is already open.")
            return
        on_interrupt(interrupted.set)
        typer.echo(
            "The browser is open. Go to a page, then click Tabwitness in the toolbar's extensions "
            "menu to chat.\nClose the browser or press Ctrl+C to quit."
        )
        while connection.browser.runs() and not interrupted.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(interrupted.wait(), 0.5)
    finally:
        await connection.close(everything=connection.browser is not None)


def reset_profile(confirmed: bool) -> None:
    folder = profiles.profile_folder(profiles.OWN_PROFILE)
    user_data = user_data_of(folder)
    if not user_data.exists():
        typer.echo("Tabwitness has no profile of its own yet.")
        return
    typer.echo(
        f"This wipes Tabwitness's own browser profile, {user_data}. Its logins, cookies and "
        "bookmarks will be lost. Your own browsers, chats and settings are not touched."
    )
    if not confirmed:
        typer.confirm("Wipe it?", abort=True)
    try:
        with FileLock(folder / "host.lock").acquire(timeout=0):
            shutil.rmtree(user_data)
    except Timeout as error:
        raise SetupError("Tabwitness's browser is open. Close it first.") from error
    typer.echo("The profile is wiped.")
