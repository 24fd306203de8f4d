"""`tabwitness setup` and `tabwitness uninstall`."""

import asyncio
import shutil
import sys
import time
from pathlib import Path

import typer

from tabwitness.cli.hosts import running_hosts
from tabwitness.install import registration
from tabwitness.install.browsers import BRANDS, present_brands
from tabwitness.install.bundled import extension_folder
from tabwitness.protocol.errors import SetupError
from tabwitness.routines.files import routines_folder
from tabwitness.server.upgrading import build_in, copy_extension
from tabwitness.settings import config_file, data_folder
from tabwitness.store import vault

STEPS = """
Now load the extension, once for each browser profile:
  1. Open chrome://extensions
  2. Turn on Developer mode, and leave it on
  3. Click "Load unpacked", and choose
     {folder}
"""


def _register(extension_ids: list[str], user_data: list[Path]) -> None:
    if any(part.startswith("archive-v") for part in Path(sys.prefix).parts):
        raise SetupError(
            "This copy lives in uv's cache, which gets cleaned. "
            "Use `uv tool install` in place of uvx."
        )
    extension_folder()
    copy = registration.extension_copy()
    if (
        copy.exists()
        and any(copy.iterdir())
        and not (build_in(copy) or (copy / "worker.js").exists())
    ):
        raise SetupError(f"{copy} holds something else. Move it away, and run this again.")
    brands, confined = present_brands(), [why for brand in BRANDS if (why := brand.confinement())]
    if not brands and not user_data and not registration.installation().user_data:
        raise SetupError(
            " ".join(confined)
            or "No browser was found. Install Chrome, Edge or Brave, or give --user-data-dir."
        )
    registration.remember(extension_ids, user_data)
    copy_extension(copy)
    for brand in brands:
        registration.register_brand(brand)
        typer.echo(f"Registered the host with {brand.name}.")
    for folder in registration.installation().user_data:
        registration.register_host(folder)
        typer.echo(f"Registered the host in {folder}.")
    for why in confined:
        typer.echo(why)


async def setup(extension_ids: list[str], user_data: list[Path], seconds: float) -> int:
    _register(extension_ids, user_data)
    deadline, told = time.monotonic() + seconds, False
    while not (hosts := [host for host in await running_hosts() if host.is_users]):
        if not told:
            installed = "\nNow install the extension, or click its icon if it is installed.\n"
            typer.echo(
                installed if extension_ids else STEPS.format(folder=registration.extension_copy())
            )
            if not seconds:
                return 0
            typer.echo("Waiting for it… (Ctrl+C stops waiting, and undoes nothing.)")
            told = True
        if time.monotonic() > deadline:
            typer.echo("No browser has connected yet. `tabwitness doctor` checks each link.")
            return 3
        await asyncio.sleep(0.2)
    typer.echo(
        f"Connected: {', '.join(map(str, hosts))}. Click Tabwitness in the toolbar's extensions "
        "menu."
    )
    return 0


def _purge() -> None:
    """By name, since TABWITNESS_HOME may be a folder with other things in it."""
    for account in vault.accounts():
        vault.delete(account)
    for folder in data_folder() / "profiles", data_folder() / "shell", routines_folder():
        if folder.exists():
            shutil.rmtree(folder)
    for file in config_file(), vault.vault_file():
        file.unlink(missing_ok=True)


async def uninstall(purge: bool, confirmed: bool) -> None:
    if purge:
        if hosts := await running_hosts():
            raise SetupError(
                f"{hosts[0]} is using the history. Remove the extension or close the browser first."
            )
        if not confirmed:
            typer.confirm(
                "Delete all chats, routines, settings, keys and the own profile, for good?",
                abort=True,
            )
    removed = registration.unregister()
    typer.echo("\n".join(f"Removed {each}" for each in removed) or "Nothing was registered.")
    if purge:
        _purge()
    kept = (
        "Your chats and settings stay in "
        f"{' and '.join(map(str, dict.fromkeys([data_folder(), config_file().parent])))}."
    )
    typer.echo("Your data is deleted." if purge else f"{kept} --purge deletes them.")
    typer.echo("Remove the extension at chrome://extensions.")
