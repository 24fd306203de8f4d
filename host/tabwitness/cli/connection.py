"""Gets a client to a browser: the user's if one is connected, and otherwise our own."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tabwitness.install.own_browser import OwnBrowser
from tabwitness.protocol import PROTOCOL_VERSION
from tabwitness.protocol.client import Attach, Leave, Left
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.events import Event
from tabwitness.protocol.page import File
from tabwitness.protocol.sites import SiteLevels
from tabwitness.server import profiles
from tabwitness.server.client import BrowserGone, HostClient, await_host, try_dial
from tabwitness.settings import load_settings

START_SECONDS = 20
LEAVE_SECONDS = 10


@dataclass(frozen=True)
class Where:
    own_browser: bool
    headless: bool
    sites: SiteLevels
    files: list[File] = field(default_factory=list)
    profile: str | None = None


def _candidates(where: Where) -> list[Path]:
    """The user's profiles, the one whose host started last first, and then our own."""
    if where.headless:
        return []
    endpoints = sorted(
        profiles.profiles_folder().glob("*/endpoint.json"), key=lambda file: -file.stat().st_mtime
    )
    ours = (profiles.OWN_PROFILE, profiles.HEADLESS_PREFIX)
    users = [file.parent for file in endpoints if not file.parent.name.startswith(ours)]
    return [
        *([] if where.own_browser else users),
        profiles.profiles_folder() / profiles.OWN_PROFILE,
    ]


class Connection:
    def __init__(
        self,
        where: Where,
        kind: Literal["run", "mcp"],
        name: str,
        *,
        has_terminal: bool = False,
        on_event: Callable[[Event], None] = lambda _: None,
    ) -> None:
        self._where = where
        attach = Attach(
            protocol=PROTOCOL_VERSION,
            session=secrets.token_hex(16),
            kind=kind,
            name=name[:80],
            sites=where.sites,
            files=where.files,
            has_terminal=has_terminal,
            after=0,
        )
        self.client = HostClient(attach, on_event)
        self.browser: OwnBrowser | None = None

    async def open(self) -> str:
        """Returns a sentence that says which browser it is."""
        self._quit_browser()
        for folder in _candidates(self._where):
            if channel := await try_dial(folder):
                self.client.start(channel, folder, lambda: True)
                own = folder.name == profiles.OWN_PROFILE
                return "Using Tabwitness's own browser." if own else "Using the user's browser."
        browser = self.browser = OwnBrowser(load_settings(), headless=self._where.headless)
        channel = await await_host(browser.folder, START_SECONDS, browser.runs)
        if not channel:
            raise SetupError(browser.why_no_host())
        self.client.start(channel, browser.folder, browser.runs)
        return f"Using Tabwitness's own {'headless ' if self._where.headless else ''}browser."

    def _quit_browser(self) -> None:
        if self.browser:
            self.browser.quit()
            self.browser = None

    async def close(self, *, everything: bool = False) -> None:
        """The session closes first, so that no group is alive when a browser of ours quits."""
        left = None
        with suppress(BrowserGone, SetupError, TimeoutError):
            async with asyncio.timeout(LEAVE_SECONDS):
                left = await self.client.request(Leave, everything=everything)
        await self.client.disconnect()
        if everything or not (isinstance(left, Left) and left.browser_in_use):
            self._quit_browser()
