"""Serves the side panels: each watches one session's log, and may send to it."""

import asyncio
import base64
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass

from tabwitness.agent.connections import connect
from tabwitness.agent.providers import PROVIDERS, choose_model
from tabwitness.browser import questions, tabs
from tabwitness.browser.evidence import show_evidence
from tabwitness.browser.secrets import secret_names
from tabwitness.browser.session import News, Session
from tabwitness.browser.sessions import Sessions, Watcher, in_background
from tabwitness.protocol import panel as messages
from tabwitness.protocol.base import Message
from tabwitness.protocol.errors import Failure, ModelError, SetupError
from tabwitness.protocol.events import Logged
from tabwitness.protocol.frames import TellPanel
from tabwitness.protocol.rows import Tally
from tabwitness.routines.demo import prepare_demo
from tabwitness.routines.files import load_routine, prepare
from tabwitness.server.history import as_name
from tabwitness.server.panel_history import listed, serve_history, summaries
from tabwitness.server.panel_results import serve_results
from tabwitness.server.panel_settings import serve_settings
from tabwitness.server.turns import PAUSED, Turns
from tabwitness.settings import preferences_in
from tabwitness.store.records import SessionRecord, UserMessage
from tabwitness.tools.attachments import attach

# A chat opens on its latest events, and the panel asks for the rest as the user scrolls up.
PAGE_OF_EVENTS = 200
LISTED_EVENTS = ("turn_started", "turn_ended", "question", "answered")


@dataclass(frozen=True)
class Panel:
    session: str
    window: int
    incognito: bool
    tell: Watcher


class Panels:
    def __init__(self, sessions: Sessions, turns: Turns, send: Callable[[Message], None]) -> None:
        self._sessions, self._turns, self._send = sessions, turns, send
        self._panels: dict[int, Panel] = {}
        self._settings = sessions.browser.settings
        # A panel repeats its message after a reconnection, perhaps while the first is being read.
        self._sending = asyncio.Lock()
        sessions.on_news = self._on_news

    def _tell(self, number: int, message: messages.ToPanel) -> None:
        self._send(TellPanel.model_construct(panel=number, message=message))

    def _on_news(self, news: News) -> None:
        if isinstance(news, Logged) and news.event.kind in LISTED_EVENTS:
            asyncio.get_running_loop().call_soon(self._tell_overviews)

    def _tell_overviews(self) -> None:
        settings, browser = self._settings(), self._sessions.browser
        for number, panel in self._panels.items():
            overview = messages.Overview(
                model=settings.model,
                base_url=settings.base_url,
                providers=list(PROVIDERS.values()),
                sessions=summaries(self._sessions, panel.incognito),
                warnings=self._sessions.warnings(),
                sites=settings.sites,
                secrets=secret_names(),
                preferences=preferences_in(settings),
                profile=browser.hello.profile[:8] if browser.kind == "user" else None,
            )
            self._tell(number, overview)

    def _latest_chat(self, watch: messages.Watch) -> str | None:
        """This window's chat or, after the browser has restarted, one that has no window."""
        chats = [
            r for r in listed(self._sessions, watch.incognito) if r.kind == "chat" and not r.closed
        ]
        homeless = [r.id for r in chats if r.window is None and not self._sessions.panels.get(r.id)]
        return next((r.id for r in chats if r.window == watch.window), next(iter(homeless), None))

    def _leave(self, number: int) -> None:
        if panel := self._panels.pop(number, None):
            self._sessions.panels[panel.session].discard(panel.tell)

    def _watch(self, number: int, watch: messages.Watch) -> None:
        self._leave(number)
        session_id = watch.session or self._latest_chat(watch) or secrets.token_hex(16)
        panel = Panel(
            session_id, watch.window, watch.incognito, lambda news: self._tell(number, news)
        )
        self._panels[number] = panel
        self._sessions.panels[session_id].add(panel.tell)
        session, record = self._sessions.open.get(session_id), self._sessions.stored(session_id)
        store = self._sessions.store_of(session_id)
        after = max(watch.after, store.events.count(session_id) - PAGE_OF_EVENTS)
        turn = store.last_turn(session_id)
        kind = record.kind if record else "chat"
        self._tell(
            number,
            messages.Backlog(
                session=session_id,
                name=record.name if record else "",
                kind=kind,
                known=record is not None,
                read_only=bool(record and record.read_only),
                tally=record.tally if record else Tally(),
                running=turn.id if turn and not turn.ended else None,
                events=store.logged(session_id, after),
            ),
        )
        self._tell_overviews()
        if session:
            self._tell(number, session.strip())
        if kind == "chat" and self._settings().model:
            in_background(self._warm_up())

    async def _warm_up(self) -> None:
        """The model's library loads while the user types. A fault shows when they send."""
        try:
            await connect(await asyncio.to_thread(choose_model, self._settings(), in_panel=True))
        except SetupError:
            return

    def _chat(self, panel: Panel, name: str) -> Session:
        sessions = self._sessions
        record = sessions.stored(panel.session) or SessionRecord(
            id=panel.session,
            kind="chat",
            name=as_name(sessions.browser.secrets.scrub(name)),
            browser_run=sessions.browser.hello.browser_run,
            incognito=panel.incognito,
        )
        if record.kind != "chat":
            raise SetupError("This session belongs to another program. Start a new chat.")
        session = sessions.start(record)
        record.window = panel.window
        return session

    async def _take_message(self, panel: Panel, send: messages.Send) -> None:
        choice = await asyncio.to_thread(choose_model, self._settings(), in_panel=True)
        session = self._chat(panel, send.text)
        last = session.store.last_turn(session.id)
        if session.store.turns.first("id=?", send.id) or (
            last and any(each.id == send.id for each in last.messages)
        ):
            return
        files = await attach(session, send.files)
        message = UserMessage(id=send.id, text=send.text, tabs=send.tabs, files=files)
        if self._turns.running(session):
            self._turns.correct(session, message)
        else:
            session.record.read_only = send.read_only
            self._turns.begin(session, message, choice, continues=send.continues)

    def _run_routine(self, panel: Panel, run: messages.RunRoutine) -> None:
        if run.name is None:
            session = self._chat(panel, "Demo")
            self._turns.begin(session, UserMessage(id=run.id, text="Demo"), prepare_demo(session))
            return
        rows = (run.rows.name, base64.b64decode(run.rows.base64)) if run.rows else None
        replay = prepare(run.name, load_routine(run.name), run.values, rows)
        message = UserMessage(id=run.id, text=f"Run the routine “{run.name}”")
        self._turns.begin(self._chat(panel, run.name), message, replay)

    async def _show_evidence(self, panel: Panel, show: messages.ShowEvidence) -> messages.Saved:
        if not (record := self._sessions.stored(panel.session)):
            raise SetupError("That chat is no longer there.")
        session = self._sessions.start(record)
        try:
            if not await show_evidence(session, show.receipt, show.quote, show.values, show.field):
                raise SetupError("The page has changed, and no longer says this.")
        finally:
            # The group that this made dissolves as one does after a turn.
            record.status = "done" if record.status == "idle" else record.status
            session.last_used = time.time()
            self._sessions.rest(session)
        return messages.Saved(request=show.type)

    async def _control(self, session: Session, action: str) -> None:
        focus = session.caller.focus
        if action in ("watch", "unwatch"):
            session.record.watching = action == "watch"
            if focus:
                tabs.take_focus(session.caller, focus)
        elif action == "close":
            await self._turns.close(session)
            self._tell_overviews()
        elif action == "stop":
            await self._turns.stop(session)
        else:
            await self._turns.stop(session, PAUSED)
            if action == "take_over" and focus:
                tabs.show(session, focus, for_user=True)

    async def _serve(self, panel: Panel, message: messages.FromPanel) -> messages.ToPanel | None:
        session = self._sessions.open.get(panel.session)
        if isinstance(message, messages.SettingsRequest):
            return await serve_settings(message, self._settings())
        if isinstance(message, messages.HistoryRequest):
            return await serve_history(message, self._sessions, self._turns, panel.incognito)
        if isinstance(message, messages.ResultsRequest):
            return await serve_results(message, self._sessions, panel.session)
        match message:
            case messages.RunRoutine():
                self._run_routine(panel, message)
                return messages.Saved(request=message.type)
            case messages.ShowEvidence():
                return await self._show_evidence(panel, message)
            case messages.Send():
                async with self._sending:
                    await self._take_message(panel, message)
            case messages.ListEarlier():
                after = max(0, message.before - 1 - PAGE_OF_EVENTS)
                store = self._sessions.store_of(panel.session)
                events = store.logged(panel.session, after, max(0, message.before - 1 - after))
                return messages.Earlier(session=panel.session, events=events)
            case messages.Answer() if session:
                questions.answer(session, message)
                self._sessions.rest(session)
            case messages.Reveal() if session:
                tabs.show(session, message.tab, for_user=True)
            case messages.Control() if session:
                await self._control(session, message.action)
        return None

    async def _handle(self, number: int, panel: Panel, message: messages.FromPanel) -> None:
        try:
            reply = await self._serve(panel, message)
        except (SetupError, ModelError, Failure, OSError) as error:
            text = error.message if isinstance(error, Failure) else str(error)
            reply = messages.Refusal(request=message.type, text=text)
        if isinstance(reply, messages.Saved):
            self._tell_overviews()
        if reply:
            self._tell(number, reply)

    def receive(self, number: int, message: messages.FromPanel | None) -> None:
        if message is None:
            self._leave(number)
        elif isinstance(message, messages.Watch):
            self._watch(number, message)
        elif panel := self._panels.get(number):
            in_background(self._handle(number, panel, message))
