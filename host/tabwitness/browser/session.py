"""A session, and the callers that work in it."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from tabwitness.browser.batch import Batch
from tabwitness.browser.link import Browser
from tabwitness.browser.readings import Readings
from tabwitness.browser.refs import Refs
from tabwitness.browser.roster import Tab, Tabs
from tabwitness.policy.sites import level_of
from tabwitness.protocol.addresses import Address
from tabwitness.protocol.commands import Declare, ListTabs
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.events import Event, Logged
from tabwitness.protocol.panel import Draft, Pill, Strip, Unstored
from tabwitness.protocol.rows import Item
from tabwitness.protocol.sites import Level
from tabwitness.protocol.tabs import Generation, Roster
from tabwitness.store.records import Attachment, QuestionRecord, SessionRecord
from tabwitness.store.store import Store

MAIN_CALLER = "main"
LONGEST_GROUP_NAME = 18
# An answer that is older has sat out a question or a load, and is asked for again.
FRESH_SECONDS = 0.02
News = Logged | Draft | Unstored | Strip


class Session:
    def __init__(
        self,
        browser: Browser,
        store: Store,
        record: SessionRecord,
        broadcast: Callable[[News], None],
    ) -> None:
        self.browser, self.store, self.record, self.broadcast = browser, store, record, broadcast
        self.id = record.id
        self.tabs = Tabs(record)
        self.refs = Refs(store, record.id)
        self.readings = Readings(store, record.id)
        # The last few very short texts that went to each site.
        self.scraps_sent: dict[str, str] = {}
        # Members that were taken off a blocked site, and its host.
        self.turned_away: dict[str, str] = {}
        self.caller = Caller(self, MAIN_CALLER)
        # Set while a turn or a client's call runs.
        self.busy = 0
        self.last_used = record.updated or time.time()
        self.panels_watching: Callable[[], bool] = lambda: False
        self.has_terminal = False
        self.question_changed = asyncio.Event()
        self._saved = record.model_copy(deep=True) if record.updated else None

    @cached_property
    def files(self) -> dict[str, Attachment]:
        """What the user gave it, by name. Nothing else can be uploaded."""
        stored = self.store.attachments.where("session=? ORDER BY rowid", self.id)
        return {each.file.name: each for each in stored}

    def attach(self, attachment: Attachment) -> None:
        self.store.attachments.put(attachment, session=self.id, name=attachment.file.name)
        self.files[attachment.file.name] = attachment

    def save(self) -> None:
        if self.record != self._saved:
            self.record.updated = time.time()
            self.store.save_session(self.record)
            self._saved = self.record.model_copy(deep=True)

    def log(self, event: Event) -> Logged:
        """Stores an event. Inside a transaction, broadcast it only after the commit."""
        sequence = self.store.events.append(self.id, event)
        return Logged(session=self.id, sequence=sequence, event=event)

    def emit(self, event: Event) -> None:
        self.broadcast(self.log(event))

    def level(self, address: Address) -> Level:
        configured = self.browser.settings().sites
        return level_of(address, configured, self.record.options, self.record.allowed_sites)

    def pending_questions(self) -> list[QuestionRecord]:
        return self.store.questions.where("session=? AND state='pending'", self.id)

    def declare(self) -> None:
        """Tells the worker how the session's group should look now."""
        record = self.record
        name, asking = record.name, bool(self.pending_questions())
        asks_elsewhere = self.browser.kind == "headless" or self.panels_watching()
        self.browser.link.notify(
            Declare(
                session=self.id,
                name=name
                if len(name) <= LONGEST_GROUP_NAME
                else f"{name[:LONGEST_GROUP_NAME].rstrip()}…",
                status="waiting" if asking else record.status,
                asking=asking,
                color=record.color,
                grouped=self.browser.settings().tabs.groups,
                window=record.window,
                incognito=record.incognito,
                prompt_window=record.kind != "chat" and not asks_elsewhere,
            )
        )

    def apply_roster(self, roster: Roster) -> None:
        before = self.strip().pills, self.record.color
        if self.tabs.apply(roster):
            self.save()
            if (self.strip().pills, self.record.color) != before:
                self.broadcast(self.strip())

    async def refresh(self, awaiting: Tab | None = None, wait_ms: int = 0) -> None:
        """Lists the live members, after waiting for one to be awake and not navigating."""
        key = awaiting.member.key if awaiting else None
        deadline = time.monotonic() + wait_ms / 1000
        while True:
            command = ListTabs(session=self.id, await_tab=key, wait_ms=wait_ms)
            self.apply_roster(await self.browser.link.call(command))
            # A newer roster may have overtaken the reply, with the tab on its way again.
            tab = self.tabs.members.get(awaiting.id) if awaiting else None
            wait_ms = int(1000 * (deadline - time.monotonic()))
            if not tab or not tab.member.navigating or wait_ms <= 0:
                return

    def strip(self) -> Strip:
        pills = [
            Pill(
                tab=tab.id,
                title=tab.member.title,
                url=tab.member.url,
                anchor=tab.id == self.record.anchor,
                focus=tab.id == self.caller.focus,
            )
            for tab in self.tabs.members.values()
        ]
        sequence = self.tabs.sequence
        return Strip(
            session=self.id,
            sequence=sequence,
            color=self.record.color,
            pills=pills,
            watching=self.record.watching,
        )


@dataclass(frozen=True)
class AskedAhead:
    """A page's answer that came with the one before it."""

    document: str
    request: object
    answer: object
    arrived: float = field(default_factory=time.monotonic)

    def answers(self, where: Generation, request: object) -> bool:
        fresh = time.monotonic() - self.arrived < FRESH_SECONDS
        return fresh and (self.document, self.request) == (where.document, request)


@dataclass
class Caller:
    """A loop or a client. Each has its own focus, and makes one tool call at a time."""

    session: Session
    name: str
    turn: str | None = None
    # The list that it works through with others, and its item now.
    batch: Batch | None = None
    item: Item | None = None
    # The most characters that its model can take in one reply. A client sets its own limits.
    room: int | None = None
    # The running call. Its id is the same when it is sent again after a restart.
    call: str = ""
    tool: str = ""
    # Whether the journal knows the call from before.
    repeated: bool = False
    # What the running call's steps will type, and whether it has had its one question.
    texts_to_come: list[str] = field(default_factory=list)
    has_asked: bool = False
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    # The last view that it was given, to which the next action's changes are relative.
    last_view: tuple[Generation, list[str]] | None = None
    # The frame of its last step, which is where a key goes when no element is named.
    last_frame: Generation | None = None
    ahead: AskedAhead | None = None
    # The members that it has been told of.
    known_tabs: set[str] | None = None

    @property
    def focus(self) -> str | None:
        return self.session.record.focus.get(self.name)

    def move_focus(self, tab_id: str) -> None:
        self.session.record.focus[self.name] = tab_id
        self.session.save()
        self.session.broadcast(self.session.strip())

    def focused_tab(self) -> Tab:
        """By the roster as it stands, so refresh it first."""
        tabs, focus = self.session.tabs, self.focus
        if focus and (focus in tabs.members or focus in tabs.away):
            return tabs.require(focus)
        cause = tabs.fate(focus) if focus else "No tab has the focus"
        raise Failure("no_focus", f"{cause}. Use {'switch_focus' if tabs.members else 'navigate'}.")
