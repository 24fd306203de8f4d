"""Asks what an action set off, without waiting to hear that it ran, and asks ahead."""

import asyncio
from typing import Self

from tabwitness.browser import journal
from tabwitness.browser.observe import once_loaded
from tabwitness.browser.reach import Reached, ask_page
from tabwitness.browser.session import AskedAhead, Caller
from tabwitness.browser.targets import Step, resolve_ahead
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.page import Effects, Perceive, Resolve, Settle
from tabwitness.store.records import JournalEntry

SETTLE_MS = 5000
# What the caller means to do after a step: another step, or a look.
Coming = Step | Perceive | None


class Settling:
    """Enter it just before the action is performed. Its request leaves at the next `await`, so
    right behind the action's, and the page settles while the journal notes the outcome."""

    def __init__(
        self, caller: Caller, reached: Reached, entry: JournalEntry, coming: Coming
    ) -> None:
        assert caller.last_frame
        self._caller, self._reached, self._entry = caller, reached, entry
        self._where, self._coming = caller.last_frame, coming

    def __enter__(self) -> Self:
        self._asked = asyncio.create_task(self._ask())
        return self

    def __exit__(self, *_: object) -> None:
        self._asked.cancel()

    def _next_request(self) -> Perceive | Resolve | None:
        coming, frame = self._coming, self._where.frame
        if isinstance(coming, Step):
            return resolve_ahead(self._caller, self._reached, coming, frame)
        return once_loaded(coming) if coming and frame == 0 else None

    async def _ask(self) -> Effects | Failure:
        """A failure is returned, since nobody awaits the request of an action that was refused."""
        request = Settle(
            action=self._entry.ticket.id, wait_ms=SETTLE_MS, ahead=self._next_request()
        )
        try:
            settled = await ask_page(self._caller, self._reached.tab, self._where, request)
        except Failure as failure:
            return failure
        if settled.ahead is not None:
            self._caller.ahead = AskedAhead(self._where.document, request.ahead, settled.ahead)
        return settled.effects

    async def effects(self) -> Effects | None:
        """For an action that is known to have run. None if the page went away."""
        found = await self._asked
        if isinstance(found, Effects):
            return found
        if found.code == "generation_changed":
            return None
        raise Failure(found.code, f"{journal.account(self._entry)} {found.message}") from found
