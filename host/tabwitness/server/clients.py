"""Serves local clients. Each has one session, which closes when the client goes."""

import asyncio
import time
from contextlib import suppress

from pydantic import TypeAdapter, ValidationError

from tabwitness.browser import questions
from tabwitness.browser.session import News, Session
from tabwitness.browser.sessions import Sessions, in_background
from tabwitness.policy.sites import loosenings, site_of
from tabwitness.protocol import PROTOCOL_VERSION
from tabwitness.protocol import client as messages
from tabwitness.protocol.addresses import web_address
from tabwitness.protocol.base import explain
from tabwitness.protocol.client import ModelChoice
from tabwitness.protocol.errors import Failure, SetupError
from tabwitness.protocol.events import Logged, Notice
from tabwitness.protocol.panel import Answer
from tabwitness.protocol.sites import SiteLevels
from tabwitness.routines.demo import prepare_demo
from tabwitness.routines.recording import save_turn_as
from tabwitness.server.sockets import Channel
from tabwitness.server.turns import Turns
from tabwitness.store.records import Attachment, SessionRecord, UserMessage
from tabwitness.tools.attachments import attach
from tabwitness.tools.registry import CLIENT_TOOLS, run_tool

MESSAGE: TypeAdapter[messages.FromClient] = TypeAdapter(messages.FromClient)
# How long a new host keeps the session of a client that has not come back.
RETURN_SECONDS = 60


class Clients:
    def __init__(self, sessions: Sessions, turns: Turns) -> None:
        self.sessions, self.turns = sessions, turns

    def expect_return(self) -> None:
        async def close_abandoned(sessions: list[Session]) -> None:
            await asyncio.sleep(RETURN_SECONDS)
            for session in sessions:
                if session.id not in self.sessions.clients:
                    await self.turns.close(session)

        if owned := [s for s in self.sessions.open.values() if s.record.kind != "chat"]:
            in_background(close_abandoned(owned))

    async def serve(self, channel: Channel) -> None:
        client = None
        try:
            attach = MESSAGE.validate_python(await channel.receive())
            if not isinstance(attach, messages.Attach) or attach.protocol != PROTOCOL_VERSION:
                raise SetupError(
                    "The browser's host is another version of Tabwitness. Restart the browser."
                )
            client = _Client(self, channel, attach)
            while True:
                client.receive(MESSAGE.validate_python(await channel.receive()))
        except EOFError:
            pass
        except (ValueError, SetupError, Failure) as error:
            cause = explain(error) if isinstance(error, ValidationError) else str(error)
            channel.send(messages.Rejected(message=cause))
        finally:
            channel.close()
            if client:
                await client.gone()


class _Client:
    def __init__(self, clients: Clients, channel: Channel, attach: messages.Attach) -> None:
        self._clients, self._channel, self._attach = clients, channel, attach
        self._sessions = sessions = clients.sessions
        self._working: dict[int, asyncio.Task[None]] = {}
        known = sessions.stored(attach.session)
        if attach.session in sessions.clients or (known and known.kind != attach.kind):
            raise SetupError("That session belongs to someone else.")
        self._record = known or self._new_record()
        sessions.clients[attach.session] = self._tell
        for logged in sessions.store.logged(attach.session, attach.after):
            self._tell(logged)

    def _new_record(self) -> SessionRecord:
        attach, browser = self._attach, self._sessions.browser
        record = SessionRecord(
            id=attach.session,
            kind=attach.kind,
            name=attach.name,
            browser_run=browser.hello.browser_run,
            options=attach.sites,
        )
        if browser.kind == "user" and loosenings(attach.sites):
            record.proposed, record.options = (
                attach.sites,
                SiteLevels(block=attach.sites.block),
            )
        return record

    def _session(self) -> Session:
        """Opens it on first use, and again if it was closed while the client was idle."""
        session = self._sessions.start(self._record)
        session.has_terminal = self._attach.has_terminal
        # Not stored: the client sends them again to each new host.
        for file in self._attach.files:
            session.files.setdefault(file.name, Attachment(file=file))
        return session

    def _tell(self, news: News) -> None:
        if isinstance(news, Logged):
            self._channel.send(news)

    def receive(self, message: messages.FromClient) -> None:
        match message:
            case messages.Attach():
                raise SetupError("This connection already has a session.")
            case Answer():
                # Anywhere else there is a person at the browser, and only they may answer.
                if self._sessions.browser.kind == "headless":
                    questions.answer(self._session(), message)
            case messages.Cancel():
                session = self._session()
                if session.caller.turn == f"{session.id}.{message.number}":
                    in_background(self._clients.turns.stop(session))
                elif task := self._working.get(message.number):
                    task.cancel()
            case _ if message.number not in self._working:
                self._working[message.number] = in_background(self._answer(message))

    async def _answer(self, message: messages.Numbered) -> None:
        try:
            value: messages.ToolReply | messages.TaskReply | messages.Left
            match message:
                case messages.Call():
                    value = await self._call(message)
                case messages.RunTask():
                    value = await self._run_task(message)
                case messages.Leave():
                    value = await self._leave(message)
        except (Failure, SetupError) as error:
            value = messages.ToolReply(text=str(error), is_error=True)
        finally:
            del self._working[message.number]
        self._channel.send(messages.Result(number=message.number, value=value))

    async def _call(self, call: messages.Call) -> messages.ToolReply:
        session = self._session()
        if reply := session.store.results.get(session.id, call.number):
            return reply
        if self._clients.turns.running(session):
            raise Failure("limit", "A task is running in this session. Wait for it, or cancel it.")
        session.busy += 1
        try:
            reply = await run_tool(
                session.caller, CLIENT_TOOLS, f"call {call.number}", call.tool, call.arguments
            )
        finally:
            session.busy -= 1
            session.last_used = time.time()
            self._sessions.rest(session)
        if call.number == 1:
            reply.text = "\n".join([reply.text, *self._sessions.warnings()])
        # If this cannot be stored, the journal alone still keeps a resent call from acting twice.
        with suppress(Failure):
            session.store.results.put(reply, session=session.id, number=call.number)
        return reply

    async def _run_task(self, task: messages.RunTask) -> messages.TaskReply:
        session, turns = self._session(), self._clients.turns
        turn_id = f"{session.id}.{task.number}"
        turn = session.store.turns.first("id=?", turn_id)
        if not turn:
            for warning in self._sessions.warnings():
                session.emit(Notice(text=warning))
            # Naming the page to start on allows its site, as sending a chat message from it does.
            if self._sessions.browser.kind != "user" and (start := web_address(task.url or "")):
                session.record.allowed_sites.append(site_of(start))
            files = await attach(session, self._attach.files)
            how = prepare_demo(session) if task.how == "demo" else task.how
            turns.begin(
                session, UserMessage(id=turn_id, text=task.text, files=files), how, url=task.url
            )
        elif not turn.ended:
            turns.resume(session, turn, task.how if isinstance(task.how, ModelChoice) else None)
        running = turns.running(session)
        ended = await asyncio.shield(running) if running else turn and turn.ended
        assert ended
        reply = messages.TaskReply(ended=ended, rows=session.store.table(session.id, turn=turn_id))
        if task.save:
            try:
                reply.saving = save_turn_as(session.store, turn_id, task.save)
            except (SetupError, OSError) as error:
                reply.saving, reply.unsaved = f"No routine was saved. {error}", True
        return reply

    async def _leave(self, leave: messages.Leave) -> messages.Left:
        sessions = self._sessions
        for session in list(sessions.open.values()):
            if leave.everything or session.id == self._record.id:
                await self._clients.turns.close(session)
        return messages.Left(browser_in_use=len(sessions.clients) > 1 or bool(sessions.open))

    async def gone(self) -> None:
        del self._sessions.clients[self._record.id]
        for task in list(self._working.values()):
            task.cancel()
        if session := self._sessions.open.get(self._record.id):
            await self._clients.turns.close(session)
