"""Replays a routine, by the same path as any other caller. No model is asked."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from tabwitness.browser import journal, tabs
from tabwitness.browser.evidence import EVERYTHING, receipt_named, witness_of
from tabwitness.browser.observe import STATE, observe
from tabwitness.browser.session import Caller
from tabwitness.browser.steps import run_step
from tabwitness.browser.targets import Step
from tabwitness.protocol.addresses import require_web_address
from tabwitness.protocol.client import ToolReply
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.events import StepStarted
from tabwitness.protocol.page import Effects, Gesture, Perceive, Spot
from tabwitness.protocol.routines import (
    Action,
    Control,
    Each,
    Extract,
    Go,
    Open,
    RoutineStep,
    Simple,
)
from tabwitness.protocol.rows import Item, Row
from tabwitness.routines.extraction import Mismatch, Values, extract
from tabwitness.tools import bulk
from tabwitness.tools.recording import Reading, keep, witnessed
from tabwitness.tools.registry import calling
from tabwitness.tools.replies import TRIES_AFTER_LOADING, focused_tab, lines, quoted
from tabwitness.tools.step_arguments import files_named
from tabwitness.tools.templates import fill
from tabwitness.tools.work import FOR_THE_USER, Ending, Work, report_step

T = TypeVar("T")
# How long a page gets to draw what a step needs.
PATIENCE_SECONDS = 2.5


def describe(step: RoutineStep, values: Mapping[str, str]) -> str:
    match step:
        case Open():
            return f"Open {fill(step.url, values, address=True)}"
        case Go():
            return "Reload" if step.do == "reload" else f"Go {step.do}"
        case Extract():
            return f"Read {', '.join(step.fields)}"
        case Each():
            return f"For each item: {len(step.items)} items"
    control = (
        f"{step.role or 'text'} {quoted(fill(step.name, values), 60)}" if step.name else "the page"
    )
    verb = step.do.replace("_", "-").capitalize()
    return (
        f"{verb} {quoted(fill(step.text, values), 60)} in {control}"
        if step.text
        else f"{verb} {control}"
    )


async def _patiently(attempt: Callable[[], Awaitable[T]]) -> T:
    """Tries again only what was not found, which has done nothing."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return await attempt()
        except Failure as failure:
            if failure.code != "target_missing" or time.monotonic() > deadline:
                raise
        await asyncio.sleep(0.2)


def _spot(control: Control, values: Mapping[str, str]) -> Spot:
    if control.name is None:
        return Spot()
    return Spot(name=fill(control.name, values), role=control.role, row=fill(control.row, values))


class _Player:
    """Runs steps for one set of values. Each of the routine's tabs has a caller of its own."""

    def __init__(self, caller: Caller, values: Mapping[str, str]) -> None:
        self.first, self.values, self.session = caller, values, caller.session
        # A run's first page gets a new tab, so that it leaves the user's own alone.
        self.opened = {1} if caller.batch else set()

    def caller(self, tab: int) -> Caller:
        return self.first if tab == 1 else replace(self.first, name=f"{self.first.name} tab {tab}")

    async def open(self, tab: int, url: str, call: str) -> None:
        caller = self.caller(tab)
        async with calling(caller, call, "navigate"):
            has_tab = caller.focus in self.session.tabs.members and (tab in self.opened or tab != 1)
            tab_id = await tabs.go_to(
                caller, require_web_address(url), confirm=False, new_tab=not has_tab
            )
            self.opened.add(tab)
            await observe(caller, tab_id, STATE, tries=TRIES_AFTER_LOADING)

    async def operate(self, caller: Caller, gesture: Gesture) -> Effects | None:
        files = files_named(self.session, gesture.text) if gesture.verb == "upload" else []
        return await run_step(
            caller, (await focused_tab(caller)).id, Step("1", gesture, files=files)
        )

    async def act(self, step: Action, call: str) -> None:
        caller = self.caller(step.tab)
        to = Spot(name=fill(step.to, self.values), row="") if step.to else None
        text = step.text if step.do == "page_tool" else fill(step.text, self.values)
        gesture = Gesture(
            verb=step.do,
            at=_spot(step, self.values),
            to=to,
            text=text,
            place=step.place,
            confirm=step.confirm,
        )
        async with calling(caller, call, "routine"):
            effects = await _patiently(lambda: self.operate(caller, gesture))
        if effects and (declined := [each.text for each in effects.dialogs if not each.accepted]):
            raise Failure("rejected", f"The page asked {quoted(declined[0])}, and was declined.")
        if step.opens and effects and effects.new_tabs:
            await self.open(step.opens, effects.new_tabs[0], f"{call} opens")
        elif step.opens and not self.session.store.journal.first(
            "session=? AND call=?", self.session.id, f"{call} opens"
        ):
            raise Failure("target_missing", "It opened no new tab.")

    async def read(self, caller: Caller, step: Extract) -> tuple[list[Values], Reading]:
        request = Perceive(mode="main") if step.main_only else EVERYTHING
        seen = await observe(
            caller, (await focused_tab(caller)).id, request, tries=TRIES_AFTER_LOADING
        )
        receipt = receipt_named(self.session, seen.receipt)
        assert receipt
        try:
            return extract(witness_of(receipt), step, self.values), (seen.receipt, receipt)
        except Mismatch as mismatch:
            raise Failure("target_missing", f"On {seen.url[:200]}, {mismatch}.") from mismatch

    async def turn_page(self, caller: Caller, control: Control, call: str) -> bool:
        async with calling(caller, call, "routine"):
            try:
                await self.operate(caller, Gesture(verb="click", at=_spot(control, self.values)))
            except Failure as failure:
                if failure.code != "target_missing" and "disabled" not in failure.message:
                    raise
                return False
        return True

    async def extract(self, step: Extract, call: str) -> str:
        caller, store = self.caller(step.tab), self.session.store
        kept: list[Values] = []
        previous: list[Values] = []
        for page in range(1, step.most_pages + 1):
            async with calling(caller, f"{call} page {page}", "routine"):
                stored = store.rows.where(
                    "session=? AND call=? ORDER BY number", self.session.id, caller.call
                )
                found: list[Values] = [
                    {k: (v and str(v)) or None for k, v in each.row.values.items()}
                    for each in stored
                ]
                if not stored:
                    shown, reading = await _patiently(lambda: self.read(caller, step))
                    # A list that grows in place shows its earlier rows again.
                    found = shown[len(kept) :] if shown[: len(kept)] == kept else shown
                    if page > 1 and not step.only and (not found or shown == previous):
                        return (
                            f"{len(kept)} rows from {page - 1} pages. "
                            "The end of the list was reached."
                        )
                    rows = [Row(values=dict(values)) for values in found]
                    for row in rows:
                        witnessed(row, [reading])
                    keep(caller, [(row, None) for row in rows])
            kept, previous = kept + found, found
            if not step.next:
                return (
                    f"{len(kept)} rows."
                    if step.repeats
                    else ", ".join(filter(None, found[0].values()))
                )
            if page < step.most_pages and not await self.turn_page(
                caller, step.next, f"{call} next {page}"
            ):
                if page == 1:
                    raise Failure(
                        "target_missing",
                        f"Only one page was read: nothing is named {quoted(step.next.name or '')}.",
                    )
                return f"{len(kept)} rows from {page} pages. The end of the list was reached."
        return f"{len(kept)} rows from {step.most_pages} pages, its limit. The list may go on."

    async def run(self, step: Simple, call: str) -> str:
        match step:
            case Open():
                await self.open(step.tab, fill(step.url, self.values, address=True), call)
            case Go():
                async with calling(caller := self.caller(step.tab), call, "navigate"):
                    await self.session.refresh()
                    await tabs.revisit(caller, "revisit", caller.focused_tab(), step.do, False)
            case Action():
                await self.act(step, call)
            case Extract():
                return await self.extract(step, call)
        return ""


def _at_step(number: int, summary: str, failure: Failure) -> Failure:
    return Failure(failure.code, f"Step {number} ({summary}): {failure.message}")


class Replaying(Work):
    """After a restart it runs from the top, and the journal passes over what was done."""

    async def _item(self, lane: Caller, steps: Sequence[Simple], values: Mapping[str, str]) -> str:
        assert lane.batch and lane.item
        player, notes = _Player(lane, {**values, **lane.item.values}), []
        for number, step in enumerate(steps, 1):
            self.check_awake()
            try:
                notes.append(
                    await player.run(step, f"{lane.batch.thread(lane.item)} step {number}")
                )
            except Failure as failure:
                raise _at_step(number, describe(step, player.values), failure) from failure
        return " ".join(filter(None, notes))

    async def _each(self, step: Each, call: str, values: Mapping[str, str]) -> str:
        caller = self.session.caller
        items = [
            Item(
                number=number,
                values=item,
                url=step.url and fill(step.url, {**values, **item}, address=True),
            )
            for number, item in enumerate(step.items, 1)
        ]
        async with calling(caller, call, "routine"):
            batch = bulk.open_batch(
                caller, step.model_dump_json(exclude={"items"}), step.url, items
            )
            account = await bulk.run_batch(
                caller, batch, lambda lane: self._item(lane, step.steps, values)
            )
        if undone := [item for item in batch.items if item.state != "done"]:
            for_user = any(
                item.state == "unknown" or item.note.startswith(FOR_THE_USER) for item in undone
            )
            raise Failure("needs_approval" if for_user else "rejected", account)
        return account

    async def run(self, interruption: str | None) -> Ending:
        assert self.turn.replay
        session, routine = self.session, self.turn.replay.routine
        player, notes = _Player(session.caller, routine.parameters), list[str]()
        await tabs.join(session.caller, [])
        for number, step in enumerate(routine.steps, 1):
            self.check_awake()
            call, summary = f"{self.turn.id} step {number}", describe(step, routine.parameters)
            session.emit(StepStarted(call=call, summary=summary))
            try:
                note = await (
                    self._each(step, call, routine.parameters)
                    if isinstance(step, Each)
                    else player.run(step, call)
                )
            except Failure as failure:
                report_step(
                    session,
                    call,
                    ToolReply(text=str(failure), is_error=True),
                    await journal.entries_of(session, call),
                )
                text = lines(
                    *notes, f"The routine stopped. {_at_step(number, summary, failure).message}"
                )
                return Ending(
                    "needs_user" if str(failure).startswith(FOR_THE_USER) else "failed",
                    text,
                    can_continue=True,
                )
            report_step(session, call, ToolReply(text=note or "Done."), [])
            notes += [note] if note else []
        return Ending("done", lines(f"All {len(routine.steps)} steps ran.", *notes))
