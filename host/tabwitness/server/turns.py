"""Starts, stops and resumes turns, and watches over each for the computer sleeping."""

import asyncio
import logging
import time
from dataclasses import dataclass, field

from tabwitness.agent.dialogue import close_unanswered
from tabwitness.agent.loop import Loop
from tabwitness.agent.providers import choose_model
from tabwitness.agent.transcript import Transcript
from tabwitness.browser.evidence import cite
from tabwitness.browser.journal import reconcile_in_flight
from tabwitness.browser.questions import withdraw_questions
from tabwitness.browser.session import Session
from tabwitness.browser.sessions import Sessions, in_background
from tabwitness.protocol.client import ModelChoice
from tabwitness.protocol.errors import Failure, ModelError, SetupError
from tabwitness.protocol.events import Corrected, Notice, TurnEnded, TurnStarted, TurnStatus
from tabwitness.protocol.panel import Unstored
from tabwitness.protocol.routines import Replay
from tabwitness.protocol.tabs import Status
from tabwitness.routines.replay import Replaying, describe
from tabwitness.store.records import Told, TurnRecord, UserMessage
from tabwitness.tools.replies import lines, quoted
from tabwitness.tools.work import Ending, Slept, Work

log = logging.getLogger(__name__)

MOST_RESUMPTIONS = 2
LONGEST_TASK = 100_000
HEARTBEAT_SECONDS = 10
LONGEST_ROUTINE_TOLD = 6000
GROUP_STATUS: dict[TurnStatus, Status] = {"done": "done", "needs_user": "waiting"}
STOPPED = Ending("stopped", "Stopped.")
PAUSED = Ending(
    "needs_user",
    "Paused. The tabs are yours until you hand them back.",
    can_continue=True,
    paused=True,
)


@dataclass
class _Running:
    turn: TurnRecord
    task: asyncio.Task[TurnEnded] = field(init=False)
    work: asyncio.Task[Ending] | None = None
    # How the user wants it to end.
    ending: Ending | None = None

    def interrupt(self) -> None:
        """At once, and not by way of the event loop: nothing more may be sent."""
        if self.work:
            self.work.cancel()


def _checked(session: Session, message: UserMessage) -> UserMessage:
    if not message.text.strip() or len(message.text) > LONGEST_TASK:
        raise SetupError(f"A task must have between 1 and {LONGEST_TASK} characters.")
    return message.model_copy(update={"text": session.browser.secrets.scrub(message.text)})


async def _work_of(session: Session, turn: TurnRecord, choice: ModelChoice | None) -> Work:
    if turn.replay:
        return Replaying(session, turn)
    choice = choice or await asyncio.to_thread(
        choose_model, session.browser.settings(), in_panel=True
    )
    return Loop(session, turn, choice)


def _tell_of_replay(session: Session, turn: TurnRecord, ending: Ending) -> None:
    """So that a model can carry on from where the routine stopped."""
    assert turn.replay
    routine = turn.replay.routine
    steps = [
        f"{n}. {describe(step, routine.parameters)}" for n, step in enumerate(routine.steps, 1)
    ]
    text = lines(
        f"I ran the routine {quoted(turn.replay.name)}: {routine.description}",
        "If I ask you to continue, finish its work from where it stopped. Repeat nothing that ran.",
    )
    whole = routine.model_dump_json(exclude_defaults=True)[:LONGEST_ROUTINE_TOLD]
    Transcript(session).append(
        Told(text=text, page=lines(*steps, ending.text, whole), origin="task")
    )


class Turns:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._running: dict[str, _Running] = {}

    def running(self, session: Session) -> asyncio.Task[TurnEnded] | None:
        return self._running[session.id].task if session.id in self._running else None

    def begin(
        self,
        session: Session,
        message: UserMessage,
        how: ModelChoice | Replay,
        *,
        url: str | None = None,
        continues: bool = False,
    ) -> asyncio.Task[TurnEnded]:
        """The message and the marker are stored together, before anything else happens."""
        if self.running(session):
            raise SetupError("A task is still running here. Stop it, or wait for it.")
        last = session.store.last_turn(session.id) if continues else None
        turn = TurnRecord(
            id=message.id,
            session=session.id,
            messages=[_checked(session, message)],
            continues=last.id if last else None,
            replay=how if isinstance(how, Replay) else None,
            url=url,
            browser_run=session.browser.hello.browser_run,
            heartbeat=time.time(),
        )
        with session.store.transaction():
            session.store.save_turn(turn)
            logged = session.log(TurnStarted(turn=turn.id, text=turn.task, files=message.files))
        session.broadcast(logged)
        return self._launch(session, turn, None if isinstance(how, Replay) else how, None)

    def correct(self, session: Session, message: UserMessage) -> None:
        """Drops what the model was doing, or was about to. The journal says what of it ran."""
        running, message = self._running[session.id], _checked(session, message)
        if running.turn.replay:
            raise SetupError("A routine is running, and takes no corrections. Stop it first.")
        running.turn.messages.append(message)
        running.interrupt()
        withdraw_questions(session)
        with session.store.transaction():
            session.store.save_turn(running.turn)
            logged = session.log(Corrected(id=message.id, text=message.text, files=message.files))
        session.broadcast(logged)

    def resume(
        self, session: Session, turn: TurnRecord, choice: ModelChoice | None = None
    ) -> asyncio.Task[TurnEnded]:
        """A chat's model is in the settings; a client brings its own, which is never stored."""
        return self.running(session) or self._launch(session, turn, choice, "Tabwitness restarted.")

    def resume_chats(self) -> None:
        for turn in self._sessions.store.turns.where("running"):
            session = self._sessions.open.get(turn.session)
            if session and session.record.kind == "chat":
                self.resume(session, turn)

    async def stop(self, session: Session, ending: Ending = STOPPED) -> None:
        if running := self._running.get(session.id):
            running.ending = ending
            running.interrupt()
            await asyncio.wait([running.task])
        if not self.running(session):
            for turn in session.store.turns.where("running AND session=?", session.id):
                self._end(session, turn, ending)

    async def close(self, session: Session) -> None:
        await self.stop(session)
        await self._sessions.close(session)

    async def delete(self, session_id: str) -> None:
        if session_id in self._sessions.clients:
            raise SetupError("Another program is using that session. End the program first.")
        if session := self._sessions.open.get(session_id):
            await self.close(session)
        self._sessions.store.delete_session(session_id)

    def _launch(
        self,
        session: Session,
        turn: TurnRecord,
        choice: ModelChoice | None,
        interruption: str | None,
    ) -> asyncio.Task[TurnEnded]:
        running = self._running[session.id] = _Running(turn)

        async def run() -> TurnEnded:
            try:
                ending = await self._attend(session, running, choice, interruption)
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

        session.caller.turn = turn.id
        session.busy += 1
        self._sessions.rest(session)
        running.task = in_background(run())
        return running.task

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
        running: _Running,
        choice: ModelChoice | None,
        interruption: str | None,
    ) -> Ending:
        turn = running.turn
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
            work = await _work_of(session, turn, choice)
            try:
                ending = running.ending or await self._watch(running, work, interruption)
            except Slept:
                interruption, turn.heartbeat = "The computer slept.", work.last_awake
            else:
                if ending := running.ending or ending:
                    return ending
                interruption = None

    async def _watch(
        self, running: _Running, work: Work, interruption: str | None
    ) -> Ending | None:
        """None if the user has interrupted it."""
        turn, session, messages = work.turn, work.session, len(work.turn.messages)
        task = running.work = asyncio.create_task(work.run(interruption))
        try:
            while True:
                await asyncio.wait([task], timeout=1)
                # The wall clock runs on while the computer sleeps. A gap is no part of the budget.
                gap = time.time() - work.last_awake
                if task.done():
                    return (
                        None if task.cancelled() or len(turn.messages) > messages else task.result()
                    )
                if gap > work.SLEEP_SECONDS:
                    raise Slept
                work.last_awake += gap
                turn.seconds += 0 if session.pending_questions() else gap
                if work.last_awake - turn.heartbeat > HEARTBEAT_SECONDS:
                    turn.heartbeat = work.last_awake
                    session.store.save_turn(turn)
        finally:
            task.cancel()
            await asyncio.wait([task])

    def _end(self, session: Session, turn: TurnRecord, ending: Ending) -> TurnEnded:
        turn.ended = ended = TurnEnded(turn=turn.id, usage=turn.usage, **vars(ending))
        ended.routine = turn.replay.name if turn.replay else None
        session.record.status = GROUP_STATUS.get(ending.status, "failed")
        session.last_used = time.time()
        try:
            withdraw_questions(session)
            if ended.from_model:
                ended.text, ended.citations = cite(session, ended.text)
            with session.store.transaction():
                if turn.replay:
                    _tell_of_replay(session, turn, ending)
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
