"""A model and its tools taking turns, on one transcript."""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tabwitness.agent import stalls
from tabwitness.agent.connections import connect
from tabwitness.agent.folding import BYTES_PER_TOKEN
from tabwitness.agent.transcript import Transcript
from tabwitness.browser import journal
from tabwitness.browser.session import Caller, Session
from tabwitness.protocol.client import ModelChoice
from tabwitness.protocol.errors import ModelError, TooMuch
from tabwitness.protocol.events import ModelSaid, Reasoned, StepStarted
from tabwitness.protocol.panel import Draft
from tabwitness.store.records import JournalEntry, Told, ToolCall, ToolResult
from tabwitness.tools import bulk
from tabwitness.tools.conversing import ask_user, task_complete
from tabwitness.tools.registry import Tools, run_tool, summarise, validate
from tabwitness.tools.replies import lines
from tabwitness.tools.work import FOR_THE_USER, Ending, Work, report_step

if TYPE_CHECKING:
    from tabwitness.agent.models import Completion, Connection

MODEL_TRIES = 3
DRAFT_SECONDS = 0.04
SMALL_CONTEXT_TOKENS = 16_000
FOR_SMALL_CONTEXTS = {
    *("navigate", "take_snapshot", "find", "read_page", "act", "switch_focus"),
    *("remember", "read_file", "record", "task_complete"),
}
LONGEST_REASONING = 20_000
SKIPPED = "Not run, because a call before it failed or ended the task."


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


def _outcomes(entries: list[JournalEntry]) -> list[str]:
    return [journal.account(entry) for entry in entries if entry.may_have_changed_something]


async def close_unanswered(session: Session, transcript: Transcript) -> list[str]:
    """Tells the model what became of calls that were cut off. Returns what is still in doubt."""
    doubts = []
    for call_id, call in transcript.unanswered():
        entries = await journal.entries_of(session, call_id)
        doubts += [journal.account(entry) for entry in entries if entry.state == "unknown"]
        batches = session.store.batches.where("session=?", session.id)
        lists = [
            bulk.account(bulk.load_batch(session, each)) for each in batches if each.call == call_id
        ]
        text = lines("The task was interrupted here.", *map(journal.account, entries), *lists)
        transcript.append(
            ToolResult(call=call, text=text, is_error=True, outcomes=_outcomes(entries))
        )
    return doubts


class Dialogue:
    def __init__(
        self, work: Work, caller: Caller, transcript: Transcript, tools: Tools, choice: ModelChoice
    ) -> None:
        self.work, self.caller, self.transcript = work, caller, transcript
        self.session, self.tools, self.choice = work.session, tools, choice
        # The steps of a sub-task are too many to watch.
        self.watched = caller is work.session.caller
        self.stalls = stalls.Stalls()
        self._connection: Connection | None = None

    async def connection(self) -> "Connection":
        self._connection = self._connection or await connect(self.choice)
        return self._connection

    def _offered(self, connection: "Connection") -> Tools:
        small = connection.context_tokens < SMALL_CONTEXT_TOKENS
        return {
            name: tool
            for name, tool in self.tools.items()
            if (name in FOR_SMALL_CONTEXTS or not small)
            and (name != "screenshot" or connection.sees_images)
            and (name != "read_file" or self.session.files)
        }

    async def room(self) -> int:
        """The bytes of a request that are left for the transcript."""
        connection = await self.connection()
        tools = [(tool.description, tool.schema()) for tool in self._offered(connection).values()]
        reply_tokens = min(2000, connection.context_tokens // 8)
        fixed = len(self.transcript.instructions.encode()) + len(json.dumps(tools))
        tokens = (
            connection.context_tokens
            if self.watched
            else min(connection.context_tokens, SMALL_CONTEXT_TOKENS)
        )
        room = (tokens - reply_tokens) * BYTES_PER_TOKEN - fixed
        self.caller.room = room // 2
        return room

    async def call(self, call_id: str, call: ToolCall) -> ToolResult:
        self.work.check_awake()
        shown = self.watched and call.name not in (task_complete.name, ask_user.name)
        if shown:
            summary = summarise(self.tools, call.name, call.arguments)
            self.session.emit(StepStarted(call=call_id, summary=summary))
        reply = await run_tool(self.caller, self.tools, call_id, call.name, call.arguments)
        entries = await journal.entries_of(self.session, call_id)
        if shown:
            report_step(self.session, call_id, reply, entries)
        # A list's actions are its items', so its own account stands for them.
        listed = [reply.text.partition("\n")[0]] if call.name == "for_each" else []
        return ToolResult(
            call=call,
            text=reply.text,
            is_error=reply.is_error,
            jpeg=reply.jpeg,
            outcomes=_outcomes(entries) + listed,
        )

    async def _complete(self) -> "Completion":
        connection, tries = await self.connection(), 0
        while True:
            items = self.transcript.request(await self.room(), pictures=connection.sees_images)
            tools = self._offered(connection).values()
            try:
                with _drafting(self.session) as on_text:
                    return await connection.complete(
                        self.transcript.instructions,
                        items,
                        tools,
                        on_text if self.watched else lambda _: None,
                    )
            except TooMuch:
                continue
            except ModelError as error:
                self.work.check_awake()
                if not error.passing or (tries := tries + 1) == MODEL_TRIES:
                    raise
                await asyncio.sleep(0.5 * tries)

    async def _ask_model(self) -> None:
        completion = await self._complete()
        reply, turn, session = completion.reply, self.work.turn, self.session
        turn.usage.add(completion.usage)
        turn.steps += self.watched
        with session.store.transaction():
            self.transcript.append(reply)
            session.store.save_turn(turn)
        if self.watched and reply.reasoning:
            session.emit(Reasoned(text=reply.reasoning[:LONGEST_REASONING]))
        if self.watched and reply.text and reply.calls:
            session.emit(ModelSaid(text=reply.text))

    async def run_calls(self) -> None:
        for call_id, call in self.transcript.unanswered():
            _, results = self.transcript.last_step()
            # Only a verified result lets the calls that were queued behind it go on.
            if any(result.is_error or result.call.name == task_complete.name for result in results):
                self.transcript.append(ToolResult(call=call, text=SKIPPED, is_error=True))
            else:
                self.transcript.append(await self.call(call_id, call))

    async def step(self) -> None:
        if self.stalls.in_a_row == stalls.WARN_AFTER:
            self.transcript.append(Told(text=stalls.WARNING))
        await self._ask_model()
        await self.run_calls()
        self.stalls.note(self.transcript.last_step()[1])

    def _left_for_user(self) -> bool:
        """Whether the last thing that the model tried is one that only the user can do."""
        for item in reversed(self.transcript.items):
            if isinstance(item, Told) and item.origin != "us":
                return item.page.partition("\n\n")[2].startswith(FOR_THE_USER)
            if (
                isinstance(item, ToolResult)
                and item.call.name != task_complete.name
                and item.text != SKIPPED
            ):
                return item.is_error and item.text.startswith(FOR_THE_USER)
        return False

    def _stalled(self, last: ToolResult) -> Ending:
        tried = summarise(self.tools, last.call.name, last.call.arguments)
        cause = last.text.splitlines()[0 if last.is_error else -1][:300]
        text = lines(
            f"The task is not done. The last {stalls.STOP_AFTER} steps made no progress.",
            f"Last tried: {tried}",
            cause if last.is_error or cause.startswith("Nothing") else "",
        )
        return Ending("failed", text, can_continue=True)

    def ending(self) -> Ending | None:
        reply, results = self.transcript.last_step()
        completed = [
            r.call for r in results if r.call.name == task_complete.name and not r.is_error
        ]
        if completed:
            _, arguments = validate(self.tools, task_complete.name, completed[0].arguments)
            answer, success = arguments.answer, arguments.success
        elif reply and not reply.calls:
            answer, success = reply.text, None
        else:
            return (
                self._stalled(results[0])
                if results and self.stalls.in_a_row >= stalls.STOP_AFTER
                else None
            )
        if not success and self._left_for_user():
            return Ending("needs_user", answer, from_model=True, can_continue=True)
        return Ending("failed" if success is False else "done", answer, from_model=True)
