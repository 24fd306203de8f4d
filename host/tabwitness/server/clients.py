"""Serves local clients. Each has one session which, unless it is a shell's, closes when it goes."""

import asyncio
import time
from contextlib import suppress

from pydantic import TypeAdapter, ValidationError

from tabwitness import __version__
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

        if owned := [s for s in self.sessions.open.values() if s.record.kind in ("run", "mcp")]:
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
            raise SetupError("That session is in use by someone else.")
        run = sessions.browser.hello.browser_run
        self._record = known or SessionRecord(
            id=attach.session, kind=attach.kind, name=attach.name, browser_run=run
        )
        self._is_new = not known
        if not known or attach.kind == "shell":
            self._take_options(attach.sites)
        sessions.clients[attach.session] = self._tell
        for logged in (
            [] if attach.after is None else sessions.store.logged(attach.session, attach.after)
        ):
            self._tell(logged)

    def _take_options(self, given: SiteLevels) -> None:
        """In the user's own browser, those that loosen the policy wait for the user's word."""
        record = self._record
        merged = SiteLevels(
            **{
                level: list(dict.fromkeys([*hosts, *getattr(given, level)]))
                for level, hosts in record.proposed or record.options
            }
        )
        if self._sessions.browser.kind == "user" and loosenings(merged) != loosenings(
            record.options
        ):
            record.proposed, record.options.block = merged, merged.block
        else:
            record.options = merged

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
            value: messages.Value
            match message:
                case messages.Call():
                    value = await self._call(message)
                case messages.RunTask():
                    value = await self._run_task(message)
                case messages.Leave():
                    value = await self._leave(message)
                case messages.End():
                    value = await self._end(message)
                case messages.Outlast():
                    value = await self._outlast(message.session)
                case messages.Inspect():
                    browser = self._sessions.browser
                    value = messages.Inspected(
                        host_version=__version__,
                        extension_version=browser.hello.version,
                        origins=await browser.site_access(),
                    )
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
        if self._is_new:
            self._is_new = False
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

    async def _end(self, end: messages.End) -> messages.ToolReply:
        if end.delete:
            await self._clients.turns.delete(end.session)
        elif session := self._sessions.open.get(end.session):
            await self._clients.turns.close(session)
        return messages.ToolReply(text="Done.")

    async def _outlast(self, session: str) -> messages.ToolReply:
        sessions = self._sessions
        patience = None if sessions.stored(session) else RETURN_SECONDS
        while patience or session in sessions.open:
            sessions.one_closed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(sessions.one_closed.wait(), patience)
            patience = None
        return messages.ToolReply(text="It has closed.")

    async def gone(self) -> None:
        del self._sessions.clients[self._record.id]
        for task in list(self._working.values()):
            task.cancel()
        if (session := self._sessions.open.get(self._record.id)) and session.record.kind != "shell":
            await self._clients.turns.close(session)
