"""Serves the side panels: each watches one session's log, and may send to it."""

import asyncio
import secrets
from collections.abc import Callable
from dataclasses import dataclass

from tabwitness.agent.connections import connect
from tabwitness.agent.providers import PROVIDERS, choose_model
from tabwitness.agent.turns import Turns
from tabwitness.browser import questions, tabs
from tabwitness.browser.secrets import secret_names
from tabwitness.browser.session import News
from tabwitness.browser.sessions import Sessions, Watcher, in_background
from tabwitness.protocol import panel as messages
from tabwitness.protocol.base import Message
from tabwitness.protocol.errors import Failure, ModelError, SetupError
from tabwitness.protocol.events import Logged
from tabwitness.protocol.frames import TellPanel
from tabwitness.server.panel_settings import change_settings
from tabwitness.store.records import SessionRecord

MOST_LISTED = 30
LISTED_EVENTS = ("turn_started", "question", "answered")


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
        sessions.on_news = self._on_news

    def _tell(self, number: int, message: messages.ToPanel) -> None:
        self._send(TellPanel.model_construct(panel=number, message=message))

    def _on_news(self, news: News) -> None:
        if isinstance(news, Logged) and news.event.kind in LISTED_EVENTS:
            self._tell_overviews()

    def _listed(self, incognito: bool) -> list[SessionRecord]:
        """An incognito window and an ordinary one never see each other's sessions."""
        records = {id: session.record for id, session in self._sessions.open.items()}
        if not incognito:
            stored = self._sessions.store.sessions.where(
                "1 ORDER BY updated DESC LIMIT ?", 10 * MOST_LISTED
            )
            records = {record.id: record for record in stored if record.kind == "chat"} | records
        listed = [record for record in records.values() if record.incognito == incognito]
        return sorted(listed, key=lambda record: -record.updated)[:MOST_LISTED]

    def _tell_overviews(self) -> None:
        settings, waiting = (
            self._settings(),
            {id for id, s in self._sessions.open.items() if s.pending_questions()},
        )
        for number, panel in self._panels.items():
            sessions = [
                messages.SessionSummary(
                    id=record.id, kind=record.kind, name=record.name, waiting=record.id in waiting
                )
                for record in self._listed(panel.incognito)
            ]
            self._tell(
                number,
                messages.Overview(
                    model=settings.model,
                    base_url=settings.base_url,
                    providers=list(PROVIDERS.values()),
                    sessions=sessions,
                    warnings=self._sessions.warnings(),
                    sites=settings.sites,
                    secrets=secret_names(),
                ),
            )

    def _latest_chat(self, watch: messages.Watch) -> str | None:
        """This window's chat or, after the browser has restarted, one that has no window."""
        chats = [r for r in self._listed(watch.incognito) if r.kind == "chat" and not r.closed]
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
        events = (session.store if session else self._sessions.store).events.after(
            session_id, watch.after
        )
        backlog = [
            Logged(session=session_id, sequence=n, event=e)
            for n, e in enumerate(events, watch.after + 1)
        ]
        kind = record.kind if record else "chat"
        self._tell(
            number,
            messages.Backlog(
                session=session_id,
                kind=kind,
                known=record is not None,
                read_only=bool(record and record.read_only),
                events=backlog,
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

    async def _start_turn(self, panel: Panel, send: messages.Send) -> None:
        choice = await asyncio.to_thread(choose_model, self._settings(), in_panel=True)
        sessions = self._sessions
        record = sessions.stored(panel.session) or SessionRecord(
            id=panel.session,
            kind="chat",
            name=" ".join(sessions.browser.secrets.scrub(send.text).split())[:80],
            browser_run=sessions.browser.hello.browser_run,
            incognito=panel.incognito,
        )
        if record.kind != "chat":
            raise SetupError("This session belongs to another program. Start a new chat.")
        session = sessions.start(record)
        record.window, record.read_only = panel.window, send.read_only
        if not session.store.turns.first("id=?", send.turn):
            self._turns.begin(session, send.turn, send.text, choice, tabs=send.tabs)

    async def _handle(self, number: int, panel: Panel, message: messages.FromPanel) -> None:
        session = self._sessions.open.get(panel.session)
        try:
            match message:
                case messages.Send():
                    await self._start_turn(panel, message)
                case messages.ConnectModel() | messages.SetSite() | messages.SetSecret():
                    await change_settings(message, self._settings())
                    self._tell_overviews()
                    self._tell(number, messages.Saved(request=message.type))
                case messages.Answer() if session:
                    questions.answer(session, message)
                    self._sessions.rest(session)
                case messages.Reveal() if session:
                    tabs.show(session, message.tab, for_user=True)
                case messages.Control(action="watch" | "unwatch") if session:
                    session.record.watching = message.action == "watch"
                    if session.caller.focus:
                        tabs.take_focus(session.caller, session.caller.focus)
                case messages.Control() if session:
                    await self._turns.stop(session)
                    if message.action == "close":
                        await self._sessions.close(session)
                        self._tell_overviews()
        except (SetupError, ModelError, Failure, OSError) as error:
            text = error.message if isinstance(error, Failure) else str(error)
            self._tell(number, messages.Refusal(request=message.type, text=text))

    def receive(self, number: int, message: messages.FromPanel | None) -> None:
        if message is None:
            self._leave(number)
        elif isinstance(message, messages.Watch):
            self._watch(number, message)
        elif panel := self._panels.get(number):
            in_background(self._handle(number, panel, message))
