"""The open sessions, and their lives: opened, lingering, idle, closed."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine
from typing import Any

from tabwitness.browser.journal import reconcile_in_flight
from tabwitness.browser.link import Browser
from tabwitness.browser.questions import expire_questions, withdraw_questions
from tabwitness.browser.session import News, Session
from tabwitness.browser.tabs import strays_on_blocked_sites, turn_away
from tabwitness.protocol.commands import Release, Retain
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.tabs import Roster
from tabwitness.store.database import Database
from tabwitness.store.records import SessionRecord
from tabwitness.store.store import Store

log = logging.getLogger(__name__)

Watcher = Callable[[News], None]
_background: set[asyncio.Task[Any]] = set()


def in_background(work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
    """Keeps a task alive, and logs its failure without any text that may have come from a page."""

    def finished(task: asyncio.Task[Any]) -> None:
        _background.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("a background task failed", exc_info=error)

    task = asyncio.create_task(work)
    _background.add(task)
    task.add_done_callback(finished)
    return task


class Sessions:
    def __init__(self, browser: Browser, store: Store) -> None:
        self.browser, self.store = browser, store
        self.open: dict[str, Session] = {}
        self.panels: defaultdict[str, set[Watcher]] = defaultdict(set)
        self.clients: dict[str, Watcher] = {}
        self.one_closed = asyncio.Event()
        self.on_news: Watcher = lambda news: None
        self._timers: dict[str, asyncio.TimerHandle] = {}

    def _broadcast(self, news: News) -> None:
        client = self.clients.get(news.session)
        for watcher in (
            *self.panels.get(news.session, ()),
            *([client] if client else []),
            self.on_news,
        ):
            watcher(news)

    def warnings(self) -> list[str]:
        self.browser.settings()
        return list(filter(None, [self.store.database.warning, self.browser.settings.problem]))

    def stored(self, session_id: str) -> SessionRecord | None:
        session = self.open.get(session_id)
        return session.record if session else self.store.sessions.first("id=?", session_id)

    def store_of(self, session_id: str) -> Store:
        """An incognito session has its own, in memory."""
        return self.open[session_id].store if session_id in self.open else self.store

    def start(self, record: SessionRecord) -> Session:
        """Opens a new session, or one from the store."""
        if session := self.open.get(record.id):
            return session
        run = self.browser.hello.browser_run
        if record.browser_run != run:
            # Every id has changed, and nothing is claimed by its title or address.
            record.browser_run, record.window, record.status = run, None, "idle"
            record.tab_ids = {}
        record.closed = False
        store = Store(Database(None)) if record.incognito else self.store
        session = Session(self.browser, store, record, self._broadcast)
        session.panels_watching = lambda: bool(self.panels.get(record.id))
        session.save()
        self.open[record.id] = session
        session.declare()
        return session

    async def restore(self) -> None:
        """Takes up the sessions that the last host left open, and settles its actions."""
        if days := self.browser.settings().history.keep_days:
            self.store.forget_closed_before(time.time() - days * 86_400)
        run = self.browser.hello.browser_run
        for record in self.store.sessions.where("NOT closed"):
            restarted = record.browser_run != run
            session = self.start(record)
            if restarted:
                withdraw_questions(session)
        self.browser.link.notify(Retain(sessions=list(self.open)))

        async def take_up(session: Session) -> None:
            await reconcile_in_flight(session)
            await session.refresh()
            self.rest(session)

        await asyncio.gather(*map(take_up, list(self.open.values())))

    def roster_changed(self, roster: Roster) -> None:
        if session := self.open.get(roster.session):
            session.apply_roster(
                Roster.model_validate(self.browser.secrets.scrub(roster.model_dump()))
            )
            for tab in strays_on_blocked_sites(session):
                in_background(turn_away(session, tab))

    def rest(self, session: Session) -> None:
        """Call when work ends. Arms one timer, for the end of lingering or of being idle."""
        if timer := self._timers.pop(session.id, None):
            timer.cancel()
        if session.busy or self.open.get(session.id) is not session:
            return
        # A session that waits for the user, to take over or to answer, is not idle.
        if session.record.status == "waiting":
            return
        settings = self.browser.settings().tabs
        lingering = session.record.status in ("done", "failed") and session.record.kind == "chat"
        due = session.last_used + (
            settings.linger_seconds if lingering else 60 * settings.idle_minutes
        )
        if questions := session.pending_questions():
            due = min(question.expires for question in questions)
        self._timers[session.id] = asyncio.get_running_loop().call_later(
            due - time.time(),
            lambda: in_background(self._wake(session, bool(questions), lingering)),
        )

    async def _wake(self, session: Session, was_waiting: bool, lingering: bool) -> None:
        if session.busy:
            return
        if was_waiting:
            expire_questions(session)
        elif lingering:
            session.record.status = "idle"
            session.save()
            await self.browser.link.call(Release(session=session.id, closing=False))
        else:
            await self.close(session)
        self.rest(session)

    async def close(self, session: Session) -> None:
        if self.open.pop(session.id, None) is None:
            return
        self.rest(session)
        session.record.closed, session.record.status = True, "idle"
        try:
            withdraw_questions(session)
            session.save()
        except Failure:
            # The tabs go back to the user even if the disk is full.
            log.exception("a session could not be marked as closed")
        await self.browser.link.call(Release(session=session.id, closing=True))
        session.tabs.members = {}
        self.one_closed.set()
        self._broadcast(session.strip())
