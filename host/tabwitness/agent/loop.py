"""One turn's work. All its state is in the store, so starting it again continues it."""

import asyncio
import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tabwitness.agent.connections import connect
from tabwitness.agent.transcript import Transcript
from tabwitness.browser import journal, tabs
from tabwitness.browser.session import Session
from tabwitness.browser.sessions import in_background
from tabwitness.protocol.client import ModelChoice, ToolReply
from tabwitness.protocol.errors import ModelError
from tabwitness.protocol.events import ModelSaid, Notice, StepEnded, StepStarted, TurnStatus
from tabwitness.protocol.panel import Draft
from tabwitness.store.records import ModelReply, Told, ToolCall, ToolResult, TurnRecord
from tabwitness.tools.finishing import task_complete
from tabwitness.tools.inspecting import screenshot
from tabwitness.tools.registry import LOOP_TOOLS, news_of_tabs, run_tool, summarise, validate
from tabwitness.tools.replies import lines, tab_list

if TYPE_CHECKING:
    from tabwitness.agent.models import Completion

MODEL_TRIES = 3
DRAFT_SECONDS = 0.04
LONGEST_DETAIL = 2000
FOR_THE_USER = ("needs_approval:", "policy_stop:", "unknown:")
SKIPPED = "Not run, because a call before it failed or ended the task."


@dataclass(frozen=True)
class Ending:
    status: TurnStatus
    text: str
    from_model: bool = False
    can_continue: bool = False
    needs_setup: bool = False


class Slept(Exception):
    """The computer was asleep, so whatever was about to happen must be thought over."""


@contextmanager
def _drafting(session: Session) -> Iterator[Callable[[str], None]]:
    """Shows the reply as it grows, a few times a second however small its pieces are."""
    draft = Draft(session=session.id, text="")
    timer: asyncio.TimerHandle | None = None

    def show() -> None:
        nonlocal timer
        timer = None
        session.broadcast(draft)

    def on_text(text: str) -> None:
        nonlocal timer
        draft.text = text
        timer = timer or asyncio.get_running_loop().call_later(DRAFT_SECONDS, show)

    try:
        yield on_text
    finally:
        if timer:
            timer.cancel()


def _first_look(opening: str) -> str:
    """The tool's reply in a turn's opening, which follows the tab list and a blank line."""
    return opening.partition("\n\n")[2]


async def close_unanswered(session: Session, transcript: Transcript) -> list[str]:
    """Tells the model what became of calls that were cut off. Returns what is still in doubt."""
    doubts = []
    for call_id, call in transcript.unanswered():
        entries = await journal.entries_of(session, call_id)
        doubts += [journal.account(entry) for entry in entries if entry.state == "unknown"]
        text = lines("The task was interrupted here.", *map(journal.account, entries))
        transcript.append(ToolResult(call=call, text=text, is_error=True))
    return doubts


class Loop:
    SLEEP_SECONDS = 5.0

    def __init__(self, session: Session, turn: TurnRecord, choice: ModelChoice) -> None:
        self.session, self.turn, self.choice = session, turn, choice
        self.caller = session.caller
        self.transcript = Transcript(session)
        self.last_awake = time.time()

    def _check_awake(self) -> None:
        if time.time() - self.last_awake > self.SLEEP_SECONDS:
            raise Slept

    async def run(self, interruption: str | None) -> Ending:
        self.caller.turn = self.turn.id
        in_background(connect(self.choice))
        if not self.turn.opened:
            if refusal := await self._open():
                return refusal
        elif interruption and (ending := await self._resume(interruption)):
            return ending
        while not (ending := self._ending() or self._over_budget()):
            await self._ask_model()
            await self._run_calls()
        return ending

    async def _tool(self, call_id: str, call: ToolCall) -> ToolReply:
        self._check_awake()
        shown = call.name != task_complete.name
        if shown:
            summary = summarise(LOOP_TOOLS, call.name, call.arguments)
            self.session.emit(StepStarted(call=call_id, summary=summary))
        reply = await run_tool(self.caller, LOOP_TOOLS, call_id, call.name, call.arguments)
        if shown:
            entries = await journal.entries_of(self.session, call_id)
            did = [entry.summary for entry in entries if entry.state == "ran" and entry.locator]
            # The user hears of a doubt from us, whatever the model makes of it.
            for entry in entries:
                if entry.state == "unknown":
                    self.session.emit(Notice(text=journal.account(entry)))
            detail = reply.text[:LONGEST_DETAIL]
            self.session.emit(
                StepEnded(call=call_id, ok=not reply.is_error, did=did, detail=detail)
            )
        return reply

    async def _look(self, occasion: str, call: ToolCall | None = None) -> tuple[str, bool]:
        """The tab list and the focused tab's view, which save the model its first call."""
        await self.session.refresh()
        news = news_of_tabs(self.caller)
        if not call and self.caller.focus in self.session.tabs.members:
            call = ToolCall(id="", name="take_snapshot", arguments={})
        reply = await self._tool(f"{self.turn.id} {occasion}", call) if call else ToolReply(text="")
        listing = tab_list(self.caller)
        tabs_now = f"Your tabs:\n{listing}" if listing else "You have no tabs. navigate opens one."
        files = ", ".join(file.name for file in self.session.files)
        return lines(
            news,
            files and f"Files that you may upload: {files}",
            tabs_now,
            reply.text and f"\n{reply.text}",
        ), reply.is_error

    async def _open(self) -> Ending | None:
        turn, session = self.turn, self.session
        await close_unanswered(session, self.transcript)
        joined = await tabs.join(self.caller, turn.tabs)
        if self.caller.known_tabs is not None:
            self.caller.known_tabs.update(joined)
        start = ToolCall(id="", name="navigate", arguments={"url": turn.url}) if turn.url else None
        page, failed = await self._look("start", start)
        if turn.url and self.caller.focus:
            session.record.anchor = self.caller.focus
        elif turn.url and failed:
            cause = _first_look(page)
            return Ending("needs_user" if cause.startswith(FOR_THE_USER) else "failed", cause)
        with session.store.transaction():
            self.transcript.append(Told(text=turn.task, page=page))
            turn.opened = True
            session.store.save_turn(turn)
            session.save()
        return None

    async def _resume(self, interruption: str) -> Ending | None:
        await tabs.void_generation(self.caller)
        self.caller.last_view = None
        pending = [call_id for call_id, _ in self.transcript.unanswered()]
        await self._run_calls()
        if ending := self._ending():
            return ending
        entries = [
            e for call_id in pending for e in await journal.entries_of(self.session, call_id)
        ]
        page, _ = await self._look("resume")
        text = f"{interruption} You are resuming the same task. Do not repeat what was done."
        self.transcript.append(Told(text=text, page=lines(*map(journal.account, entries), page)))
        return None

    async def _complete(self) -> "Completion":
        connection = await connect(self.choice)
        items = self.transcript.request(connection.context_tokens)
        tools = [t for t in LOOP_TOOLS.values() if t is not screenshot or connection.sees_images]
        for tried in itertools.count(1):
            try:
                with _drafting(self.session) as on_text:
                    return await connection.complete(
                        self.transcript.instructions, items, tools, on_text
                    )
            except ModelError as error:
                self._check_awake()
                if not error.passing or tried == MODEL_TRIES:
                    raise
                await asyncio.sleep(0.5 * tried)
        raise AssertionError

    async def _ask_model(self) -> None:
        if news := news_of_tabs(self.caller):
            self.transcript.append(Told(text="The tab group has changed.", page=news))
        completion = await self._complete()
        reply, usage = completion.reply, self.turn.usage
        usage.model_calls += 1
        usage.input_tokens += completion.usage.input_tokens
        usage.output_tokens += completion.usage.output_tokens
        with self.session.store.transaction():
            self.transcript.append(reply)
            self.session.store.save_turn(self.turn)
        if reply.text and reply.calls:
            self.session.emit(ModelSaid(text=reply.text))

    def _since_last_reply(self) -> tuple[ModelReply | None, list[ToolResult]]:
        results: list[ToolResult] = []
        for item in reversed(self.transcript.items):
            if not isinstance(item, ToolResult):
                return item if isinstance(item, ModelReply) else None, results[::-1]
            results.append(item)
        return None, []

    async def _run_calls(self) -> None:
        for call_id, call in self.transcript.unanswered():
            _, results = self._since_last_reply()
            # Only a verified result lets the calls that were queued behind it go on.
            if any(result.is_error or result.call.name == task_complete.name for result in results):
                reply = ToolReply(text=SKIPPED, is_error=True)
            else:
                reply = await self._tool(call_id, call)
            self.transcript.append(
                ToolResult(call=call, text=reply.text, is_error=reply.is_error, jpeg=reply.jpeg)
            )

    def _left_for_user(self) -> bool:
        """Whether the last thing that the model tried is one that only the user can do."""
        for item in reversed(self.transcript.items):
            if isinstance(item, Told) and item.text == self.turn.task:
                return _first_look(item.page).startswith(FOR_THE_USER)
            if (
                isinstance(item, ToolResult)
                and item.call.name != task_complete.name
                and item.text != SKIPPED
            ):
                return item.is_error and item.text.startswith(FOR_THE_USER)
        return False

    def _ending(self) -> Ending | None:
        reply, results = self._since_last_reply()
        completed = [
            r.call for r in results if r.call.name == task_complete.name and not r.is_error
        ]
        if completed:
            _, arguments = validate(LOOP_TOOLS, task_complete.name, completed[0].arguments)
            answer, success = arguments.answer, arguments.success
        elif reply and not reply.calls:
            answer, success = reply.text, None
        else:
            return None
        if not success and self._left_for_user():
            return Ending("needs_user", answer, from_model=True, can_continue=True)
        return Ending("failed" if success is False else "done", answer, from_model=True)

    def _over_budget(self) -> Ending | None:
        limits = self.session.browser.settings().turns
        if self.turn.usage.model_calls >= limits.max_steps:
            spent = f"{limits.max_steps} steps (turns.max_steps)"
        elif self.turn.seconds >= 60 * limits.max_minutes:
            spent = f"{limits.max_minutes:g} minutes (turns.max_minutes)"
        else:
            return None
        return Ending("needs_user", f"Paused after {spent}.", can_continue=True)
