"""Gets a client to a browser: the user's if one is connected, and otherwise our own."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from tabwitness.cli.hosts import running_hosts
from tabwitness.protocol.client import ClientKind, Leave, Left
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.events import Event
from tabwitness.protocol.page import File
from tabwitness.protocol.sites import SiteLevels
from tabwitness.server import profiles
from tabwitness.server.client import BrowserGone, HostClient, await_host, new_attach, try_dial
from tabwitness.settings import load_settings

if TYPE_CHECKING:
    from tabwitness.install.own_browser import OwnBrowser

# How long a browser gets to load the extension from its flag, and then in any way at all.
FLAG_SECONDS = 8
START_SECONDS = 20
LEAVE_SECONDS = 10


@dataclass(frozen=True)
class Where:
    own_browser: bool
    headless: bool
    sites: SiteLevels
    files: list[File] = field(default_factory=list)
    profile: str | None = None

    def admits(self, profile: str) -> bool:
        """Whether a session that is in this profile already is what the options ask for."""
        wanted = (
            profiles.HEADLESS_PREFIX
            if self.headless
            else profiles.OWN_PROFILE
            if self.own_browser
            else self.profile
        )
        return profile.startswith(wanted or "")


async def _running_browser(where: Where) -> Path | None:
    if where.headless:
        return None
    hosts = await running_hosts()
    users = [] if where.own_browser else [host for host in hosts if host.is_users]
    wanted = (where.profile or load_settings().profile or "") if not where.own_browser else ""
    chosen = [host for host in users if host.folder.name.startswith(wanted)]
    listing = ", ".join(map(str, users)) or "none"
    if wanted and not chosen:
        raise SetupError(f"The browser profile {wanted!r} is not connected. Connected: {listing}.")
    # Each has its own logins, so a guess could act as the wrong person.
    if len(chosen) > 1:
        raise SetupError(
            f"Several browser profiles are connected: {listing}. Choose one with --profile, "
            "or `profile` in config.toml. Each panel's Settings show its own."
        )
    own = [host for host in hosts if host.folder.name == profiles.OWN_PROFILE]
    return next((host.folder for host in (*chosen, *own)), None)


class Connection:
    folder: Path

    def __init__(
        self,
        where: Where,
        kind: ClientKind,
        name: str,
        *,
        has_terminal: bool = False,
        on_event: Callable[[Event], None] = lambda _: None,
    ) -> None:
        self._where = where
        attach = new_attach(kind, name)
        attach.sites, attach.files, attach.has_terminal = where.sites, where.files, has_terminal
        self.client = HostClient(attach, on_event)
        self.browser: OwnBrowser | None = None

    async def attach_to(self, folder: Path) -> bool:
        if channel := await try_dial(folder):
            self.folder = folder
            self.client.start(channel, folder, lambda: True)
        return channel is not None

    async def find(self) -> bool:
        """Connects to a browser that is running already, if one will do."""
        folder = await _running_browser(self._where)
        return folder is not None and await self.attach_to(folder)

    async def launch(self, *, by_pipe: bool = False) -> None:
        from tabwitness.install.own_browser import OwnBrowser

        self._quit_browser()
        browser = self.browser = OwnBrowser(
            load_settings(), headless=self._where.headless, by_pipe=by_pipe
        )
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.to_thread(browser.load_extension), START_SECONDS)
        channel = await await_host(
            browser.folder, START_SECONDS if browser.by_pipe else FLAG_SECONDS, browser.runs
        )
        if channel:
            self.folder = browser.folder
            self.client.start(channel, browser.folder, browser.runs)
        elif browser.runs() and not browser.by_pipe:
            await self.launch(by_pipe=True)
        else:
            raise SetupError(browser.why_no_host())

    def which(self) -> str:
        if self.folder.name.startswith(profiles.HEADLESS_PREFIX):
            return "Using Tabwitness's own headless browser."
        own = self.folder.name == profiles.OWN_PROFILE
        return "Using Tabwitness's own browser." if own else "Using the user's browser."

    async def open(self) -> str:
        """Returns a sentence that says which browser it is."""
        self._quit_browser()
        if not await self.find():
            await self.launch()
        return self.which()

    def _quit_browser(self) -> None:
        if self.browser:
            self.browser.quit()
            self.browser = None

    async def close(self, *, everything: bool = False) -> None:
        """The session closes first, so that no group is alive when a browser of ours quits."""
        left = None
        # A browser on a pipe goes when we do, whoever else is using it.
        everything = everything or bool(self.browser and self.browser.by_pipe)
        with suppress(BrowserGone, SetupError, TimeoutError):
            async with asyncio.timeout(LEAVE_SECONDS):
                left = await self.client.request(Leave, everything=everything)
        await self.client.disconnect()
        if (
            everything
            or self._where.headless
            or not (isinstance(left, Left) and left.browser_in_use)
        ):
            self._quit_browser()
