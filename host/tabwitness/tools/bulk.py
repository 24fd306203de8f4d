"""Works through a list of items, several tabs at once. Each item's state is stored as it
changes."""

import asyncio
import time
from collections import Counter, defaultdict, deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

from tabwitness.browser import journal, tabs
from tabwitness.browser.batch import Batch
from tabwitness.browser.observe import STATE, observe
from tabwitness.browser.session import Caller, Session
from tabwitness.policy.repeats import digest
from tabwitness.policy.sites import site_of
from tabwitness.protocol.addresses import Address, require_web_address
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.events import Event, Progress, Recorded
from tabwitness.protocol.rows import Item
from tabwitness.store.records import BatchRecord, JournalEntry
from tabwitness.tools.pacing import Pace
from tabwitness.tools.registry import calling
from tabwitness.tools.replies import TRIES_AFTER_LOADING, lines

MOST_ITEMS = 10_000
MOST_ATTEMPTS = 6
MOST_FAILURES_IN_A_ROW = 10
REPORT_SECONDS = 0.5
MOST_NOTES_TOLD = 20
# Chrome shows a page of its own for a refusal with no body, and does not say which status it was.
REFUSALS = ("429 Too Many Requests", "ERR_HTTP_RESPONSE_CODE_FAILURE")

# Does the item that the caller holds, and says how it went. A Failure means that it was not done.
DoItem = Callable[[Caller], Awaitable[str]]


class Halt(Exception):
    """No further item can be done for now. The ones that wait go on waiting."""


def load_batch(session: Session, record: BatchRecord) -> Batch:
    return Batch(
        record,
        session.store.items.where("session=? AND batch=? ORDER BY number", session.id, record.id),
    )


def open_batch(caller: Caller, title: str, url: str | None, items: list[Item]) -> Batch:
    """The same call after a restart, or the same list while it is unfinished, goes on with it."""
    session, store = caller.session, caller.session.store
    if len(items) > MOST_ITEMS:
        raise Failure(
            "limit", f"A list may have {MOST_ITEMS} items, and this one has {len(items)}."
        )
    for item in items:
        if item.url is not None:
            require_web_address(item.url)
    key = digest(title, [(item.values, item.url) for item in items])
    for record in store.batches.where("session=? ORDER BY rowid DESC LIMIT 20", session.id):
        if record.call == caller.call or (not record.finished and (record.key == key or not items)):
            return load_batch(session, record)
    if not items:
        raise Failure("bad_arguments", "Give items or a file. No list is left to go on with.")
    record = BatchRecord(
        id=digest(caller.call)[:8],
        key=key,
        call=caller.call,
        turn=caller.turn,
        title=title,
        url=url,
        began=time.time(),
        rows_before=store.rows.count(session.id),
    )
    with store.transaction():
        store.batches.put(record, session=session.id, id=record.id)
        for item in items:
            store.items.put(item, session=session.id, batch=record.id, number=item.number)
    return Batch(record, items)


def progress_of(batch: Batch) -> Progress:
    states = Counter(item.state for item in batch.items)
    return Progress(
        batch=batch.record.id,
        total=len(batch.items),
        done=states["done"],
        failed=states["failed"],
        unknown=states["unknown"],
    )


def account(batch: Batch) -> str:
    progress, left = progress_of(batch), len(batch.unfinished())
    troubled = [item for item in batch.items if item.state in ("failed", "unknown")]
    more = len(troubled) - MOST_NOTES_TOLD
    return lines(
        f"{progress.done} of {progress.total} items are done, "
        f"{progress.failed} failed and {progress.unknown} are unknown. "
        + (
            f"The end of the list was not reached: {left} wait."
            if left
            else "The end of the list was reached."
        ),
        *(
            f"Item {item.number} ({item.label}) {item.state}: {item.note}"
            for item in troubled[:MOST_NOTES_TOLD]
        ),
        f"And {more} more." if more > 0 else "",
    )


class _Run:
    def __init__(self, caller: Caller, batch: Batch, do: DoItem) -> None:
        self.caller, self.session, self.batch, self.do = caller, caller.session, batch, do
        limits = self.session.browser.settings().bulk
        self.paces: defaultdict[str, Pace] = defaultdict(lambda: Pace(limits.tabs_per_site))
        self.halted: str | None = None
        self.failures_in_a_row = 0
        self._told: list[Event] = [Recorded(tally=self.session.record.tally)]
        self._timer: asyncio.TimerHandle | None = None

    def report(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        now: list[Event] = [progress_of(self.batch), Recorded(tally=self.session.record.tally)]
        for event in now:
            if event not in self._told:
                self.session.emit(event)
        self._told = now

    def save(self, item: Item) -> None:
        self.session.store.items.put(
            item, session=self.session.id, batch=self.batch.record.id, number=item.number
        )
        self._timer = self._timer or asyncio.get_running_loop().call_later(
            REPORT_SECONDS, self.report
        )

    async def writes(self, item: Item) -> list[JournalEntry]:
        entries = await journal.entries_under(self.session, self.batch.thread(item))
        return [entry for entry in entries if entry.may_have_changed_something]

    async def take_over(self) -> None:
        """From a call that was stopped. Its tabs may have been used since, so none is trusted."""
        for item in self.batch.items:
            if item.state == "running":
                if writes := await self.writes(item):
                    item.state = "unknown"
                    item.note = " ".join(["It was interrupted.", *map(journal.account, writes)])
                else:
                    item.state = "waiting"
                self.save(item)
        record = self.batch.record
        record.call = self.caller.call
        self.session.store.batches.put(record, session=self.session.id, id=record.id)

    async def arrive(self, lane: Caller, item: Item, address: Address) -> None:
        async with calling(lane, f"{self.batch.thread(item)} open", "navigate"):
            tabless = lane.focus not in self.session.tabs.members
            tab_id = await tabs.go_to(lane, address, confirm=True, new_tab=tabless)
            await observe(lane, tab_id, STATE, tries=TRIES_AFTER_LOADING)

    async def attempt(self, lane: Caller, item: Item) -> bool:
        """False if the site turned it away before anything was done."""
        address = require_web_address(item.url) if item.url else None
        pace = self.paces[site_of(address) if address else ""]
        async with pace.turn():
            try:
                if address:
                    await self.arrive(lane, item, address)
                item.note, state = await self.do(lane), "done"
                pace.served()
            except Failure as failure:
                if failure.code == "store_failed":
                    raise
                item.note, state = str(failure), "failed"
            writes = await self.writes(item)
            if state == "failed" and any(refusal in item.note for refusal in REFUSALS):
                pace.refused()
                if address and not writes and item.attempt < MOST_ATTEMPTS:
                    return False
        if doubts := [entry for entry in writes if entry.state == "unknown"]:
            item.state, item.note = "unknown", " ".join(map(journal.account, doubts))
        else:
            item.state = "done" if state == "done" else "failed"
            done_anyway = map(journal.account, writes) if state == "failed" else ()
            item.note = " ".join([item.note.partition("\n")[0][:300], *done_anyway])
        return True

    async def lane(self, number: int, waiting: deque[Item]) -> None:
        lane = Caller(self.session, f"lane {number}", turn=self.caller.turn, batch=self.batch)
        resumed = deque(
            item for item in self.batch.items if item.state == "running" and item.lane == number
        )
        if self.caller.focus and not self.batch.items[0].url:
            lane.move_focus(self.caller.focus)
        while not self.halted and (resumed or waiting):
            item = lane.item = (resumed or waiting).popleft()
            lane.last_view = None
            try:
                while item.state in ("waiting", "running"):
                    if item.state == "waiting":
                        item.state, item.lane, item.attempt = "running", number, item.attempt + 1
                        self.save(item)
                    if not await self.attempt(lane, item):
                        item.state = "waiting"
            except Halt as halt:
                self.halted = str(halt)
                return
            self.save(item)
            self.failures_in_a_row = 0 if item.state == "done" else self.failures_in_a_row + 1
            if self.failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
                self.halted = f"It stopped after {MOST_FAILURES_IN_A_ROW} failures in a row."
        # A page on which something went wrong stays open for the user to see.
        if self.batch.items[0].url and lane.focus in self.session.tabs.members and not self.halted:
            with suppress(Failure):
                async with calling(lane, f"{self.caller.call} {lane.name}", "close_tab"):
                    await tabs.close_tab(lane, "close", lane.focus, confirm=True)
        self.session.record.focus.pop(lane.name, None)


async def run_batch(caller: Caller, batch: Batch, do: DoItem) -> str:
    session, run = caller.session, _Run(caller, batch, do)
    if batch.record.call != caller.call:
        await run.take_over()
    await session.refresh()
    waiting = deque(item for item in batch.items if item.state == "waiting")
    under_way = {item.lane for item in batch.items if item.state == "running"}
    room = min(
        session.browser.settings().bulk.tabs,
        tabs.room_for_tabs(session) + len(under_way),
        len(waiting),
    )
    numbers = under_way | set(range(max(1, room) if batch.items[0].url else 1))
    run.report()
    lanes = [asyncio.create_task(run.lane(number, waiting)) for number in sorted(numbers)]
    try:
        await asyncio.gather(*lanes)
    finally:
        for lane in lanes:
            lane.cancel()
        await asyncio.wait(lanes)
        run.report()
    batch.record.finished = not batch.unfinished()
    session.store.batches.put(batch.record, session=session.id, id=batch.record.id)
    await session.refresh()
    return lines(run.halted or "", account(batch))
