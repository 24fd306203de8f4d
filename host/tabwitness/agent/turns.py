"""Starts, stops and resumes turns, and watches over each for the computer sleeping."""

import asyncio
import logging
import time
from collections.abc import Callable

from tabwitness.agent.loop import Ending, Loop, Slept, close_unanswered
from tabwitness.agent.providers import choose_model
from tabwitness.agent.transcript import Transcript
from tabwitness.browser.journal import reconcile_in_flight
from tabwitness.browser.questions import withdraw_questions
from tabwitness.browser.session import Session
from tabwitness.browser.sessions import Sessions, in_background
from tabwitness.protocol.client import ModelChoice
from tabwitness.protocol.errors import Failure, ModelError, SetupError
from tabwitness.protocol.events import Notice, TurnEnded, TurnStarted, TurnStatus
from tabwitness.protocol.panel import SharedTab, Unstored
from tabwitness.protocol.tabs import Status
from tabwitness.store.records import TurnRecord
from tabwitness.tools.replies import lines, quoted

log = logging.getLogger(__name__)

MOST_RESUMPTIONS = 2
LONGEST_TASK = 100_000
HEARTBEAT_SECONDS = 10
GROUP_STATUS: dict[TurnStatus, Status] = {"done": "done", "needs_user": "waiting"}
STOPPED = Ending("stopped", "Stopped.")


class Turns:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._running: dict[str, tuple[asyncio.Task[TurnEnded], asyncio.Event]] = {}

    def running(self, session: Session) -> asyncio.Task[TurnEnded] | None:
        return self._running[session.id][0] if session.id in self._running else None

    def begin(
        self,
        session: Session,
        turn_id: str,
        task: str,
        choice: ModelChoice,
        *,
        tabs: list[SharedTab],
        url: str | None = None,
    ) -> asyncio.Task[TurnEnded]:
        """The message and the marker are stored together, before anything else happens."""
        if self.running(session):
            raise SetupError("A task is still running here. Stop it, or wait for it.")
        if not task.strip() or len(task) > LONGEST_TASK:
            raise SetupError(f"A task must have between 1 and {LONGEST_TASK} characters.")
        run, task = session.browser.hello.browser_run, session.browser.secrets.scrub(task)
        turn = TurnRecord(
            id=turn_id,
            session=session.id,
            task=task,
            tabs=tabs,
            url=url,
            browser_run=run,
            heartbeat=time.time(),
        )
        with session.store.transaction():
            session.store.save_turn(turn)
            logged = session.log(TurnStarted(turn=turn_id, text=task))
        session.broadcast(logged)
        return self._launch(session, turn, lambda: choice, None)

    def resume(
        self, session: Session, turn: TurnRecord, choice: ModelChoice | None = None
    ) -> asyncio.Task[TurnEnded]:
        """A chat's model is in the settings; a client brings its own, which is never stored."""
        settings = session.browser.settings
        return self.running(session) or self._launch(
            session,
            turn,
            lambda: choice or choose_model(settings(), in_panel=True),
            "Tabwitness restarted.",
        )

    def resume_chats(self) -> None:
        for turn in self._sessions.store.turns.where("running"):
            session = self._sessions.open.get(turn.session)
            if session and session.record.kind == "chat":
                self.resume(session, turn)

    async def stop(self, session: Session) -> None:
        if session.id in self._running:
            task, stopping = self._running[session.id]
            stopping.set()
            await asyncio.wait([task])
        for turn in session.store.turns.where("running AND session=?", session.id):
            self._end(session, turn, STOPPED)

    def _launch(
        self,
        session: Session,
        turn: TurnRecord,
        choose: Callable[[], ModelChoice],
        interruption: str | None,
    ) -> asyncio.Task[TurnEnded]:
        stopping = asyncio.Event()

        async def run() -> TurnEnded:
            try:
                ending = await self._attend(session, turn, choose, interruption, stopping)
            except (ModelError, SetupError) as error:
                needs_setup = isinstance(error, SetupError) or error.setup
                ending = Ending("failed", str(error), can_continue=True, needs_setup=needs_setup)
            except Failure as failure:
                ending = Ending("failed", failure.message, can_continue=True)
            except Exception:
                log.exception("a turn failed")
                ending = Ending("failed", "Tabwitness itself failed. Its log has the cause.")
            finally:
                del self._running[session.id]
                session.busy -= 1
                session.caller.turn = None
            return self._end(session, turn, ending)

        session.busy += 1
        self._sessions.rest(session)
        self._running[session.id] = in_background(run()), stopping
        return self._running[session.id][0]

    def _reason_to_give_up(self, session: Session, turn: TurnRecord) -> str | None:
        minutes = session.browser.settings().turns.resume_minutes
        if turn.browser_run != session.browser.hello.browser_run:
            return "the browser restarted"
        if time.time() - turn.heartbeat > 60 * minutes:
            return f"it was interrupted for more than {minutes:g} minutes"
        if turn.resumptions > MOST_RESUMPTIONS:
            return f"it was interrupted {turn.resumptions} times"
        return None

    async def _attend(
        self,
        session: Session,
        turn: TurnRecord,
        choose: Callable[[], ModelChoice],
        interruption: str | None,
        stopping: asyncio.Event,
    ) -> Ending:
        turn.resumptions += interruption is not None
        while True:
            if interruption:
                if reason := self._reason_to_give_up(session, turn):
                    doubts = await close_unanswered(session, Transcript(session))
                    text = lines(f"Gave up {quoted(turn.task, 80)}, because {reason}.", *doubts)
                    return Ending("needs_user", text, can_continue=True)
                session.emit(Notice(text=f"{interruption} Resuming."))
            turn.heartbeat = time.time()
            session.record.status = "running"
            session.store.save_turn(turn)
            session.save()
            session.declare()
            loop = Loop(session, turn, await asyncio.to_thread(choose))
            try:
                return await self._watch(loop, interruption, stopping)
            except Slept:
                interruption, turn.heartbeat = "The computer slept.", loop.last_awake

    async def _watch(self, loop: Loop, interruption: str | None, stopping: asyncio.Event) -> Ending:
        turn, store = loop.turn, loop.session.store
        work = asyncio.create_task(loop.run(interruption))
        stop = asyncio.create_task(stopping.wait())
        try:
            while True:
                await asyncio.wait([work, stop], timeout=1, return_when=asyncio.FIRST_COMPLETED)
                if work.done():
                    return work.result()
                if stop.done():
                    return STOPPED
                # The wall clock runs on while the computer sleeps. A gap is no part of the budget.
                gap = time.time() - loop.last_awake
                if gap > loop.SLEEP_SECONDS:
                    raise Slept
                loop.last_awake += gap
                turn.seconds += 0 if loop.session.pending_questions() else gap
                if loop.last_awake - turn.heartbeat > HEARTBEAT_SECONDS:
                    turn.heartbeat = loop.last_awake
                    store.save_turn(turn)
        finally:
            work.cancel()
            stop.cancel()
            await asyncio.wait([work, stop])

    def _end(self, session: Session, turn: TurnRecord, ending: Ending) -> TurnEnded:
        turn.ended = TurnEnded(turn=turn.id, usage=turn.usage, **vars(ending))
        session.record.status = GROUP_STATUS.get(ending.status, "failed")
        session.last_used = time.time()
        try:
            withdraw_questions(session)
            with session.store.transaction():
                session.store.save_turn(turn)
                logged = session.log(turn.ended)
                session.save()
            session.broadcast(logged)
            in_background(reconcile_in_flight(session))
        except Failure:
            log.exception("the end of a turn could not be stored")
            session.broadcast(Unstored(session=session.id, event=turn.ended))
        session.declare()
        self._sessions.rest(session)
        return turn.ended
