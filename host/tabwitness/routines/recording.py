"""Turns what a task did, as the journal and its rows have it, into a routine."""

import re
from itertools import count
from urllib.parse import urlsplit

from tabwitness.browser.evidence import witness_of
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.routines import (
    Action,
    Each,
    Extract,
    Go,
    Open,
    Routine,
    RoutineStep,
    Simple,
)
from tabwitness.routines.files import save_routine
from tabwitness.routines.learning import learn
from tabwitness.routines.parameters import Parameters
from tabwitness.routines.timeline import Reading, control_of, tab_of, timeline_of
from tabwitness.store.records import BatchRecord, JournalEntry, Receipt, TurnRecord
from tabwitness.store.store import Store

MOST_ITEMS_LEARNED_FROM = 8


class _Recorder:
    def __init__(self, store: Store, turns: list[TurnRecord]) -> None:
        self.store, self.session = store, turns[0].session
        self.task = " ".join(message.text for turn in turns for message in turn.messages)
        ids = {turn.id for turn in turns}
        mine = "session=? ORDER BY rowid", self.session
        self.entries = [
            entry
            for entry in store.journal.where(*mine)
            if entry.turn in ids
            and entry.state == "ran"
            and not entry.declined
            and (entry.doing or entry.going_to)
            and not (entry.outcome and entry.outcome.problem)
        ]
        self.rows = [
            row for row in store.rows.where(*mine) if row.turn in ids and not row.row.quarantined
        ]
        self.batches = [batch for batch in store.batches.where(*mine) if batch.turn in ids]
        self.parameters = Parameters(self.task)
        self.notes = [
            f"{name} is computed, so the routine leaves it out."
            for name in dict.fromkeys(name for each in self.rows for name in each.row.derived)
        ]
        self.typed_secret = False
        # For each action that opened a tab, by its identity, that tab.
        self.opens: dict[int, str | None] = {}

    def timeline(self, thread: str) -> list[JournalEntry | Reading]:
        """Of one item or, with no `thread`, of what was done outside any list."""

        def belongs(call: str) -> bool:
            return call.startswith(thread) if thread else " item " not in call

        entries = [entry for entry in self.entries if belongs(entry.call)]
        rows = [row for row in self.rows if belongs(row.call)]
        return timeline_of(entries, rows, self._receipt)

    def _receipt(self, name: str) -> Receipt:
        receipt = self.store.receipts.get(self.session, int(name[1:]))
        assert receipt
        return receipt

    def action(self, entry: JournalEntry, item: dict[str, str]) -> Action:
        assert entry.doing
        gesture, control = entry.doing.gesture, control_of(entry)
        if gesture.at.x is not None or (gesture.to and not gesture.to.name):
            raise SetupError(
                f"This step cannot be replayed, since it names no control: {entry.summary}."
            )
        text = gesture.text
        if entry.doing.secret:
            self.typed_secret, site = True, urlsplit(entry.url).hostname
            text = "{{secret:password}}"
            self.notes.append(
                f"The password is not kept. Store it as the secret “password” for {site}."
            )
        elif gesture.verb in ("type", "select", "upload") and text and "{{secret:" not in text:
            text = self.parameters.templated(text, item)
            text = (
                text if "{{" in text else self.parameters.slot_for(control.name or "", text, item)
            )
        name = control.name and (
            self.parameters.templated(control.name, item)
            if control.role != "textbox"
            else control.name
        )
        return Action(
            do=gesture.verb,
            role=control.role,
            name=name,
            row=self.parameters.templated(control.row, item),
            text=text,
            place=gesture.place,
            to=gesture.to.name if gesture.to else None,
            confirm=gesture.confirm,
        )

    def extraction(
        self, reading: Reading, others: list[tuple[Reading, dict[str, str]]]
    ) -> Extract | None:
        samples = [
            page.sample(self.parameters.defaults | item)
            for each, item in others
            for page in (each, *each.more)
        ]
        if not (samples := [sample for sample in samples if sample.rows]):
            self.notes.append(
                f"No verified row came from {reading.receipt.url[:200]}, so it is not read."
            )
            return None
        step = learn(samples, self.task)
        step.main_only = reading.receipt.tool == "read_page"
        if step.repeats and reading.next:
            step.next = reading.next
            last = witness_of(reading.more[-1].receipt)
            if any(
                piece.link not in ("", last.url) and line.words(piece) == step.next.name
                for line in last.layout.lines
                for piece in line.pieces
            ):
                step.most_pages = 1 + len(reading.more)
        return step

    def steps(
        self, timelines: list[tuple[list[JournalEntry | Reading], dict[str, str]]]
    ) -> list[tuple[float, str | None, Simple]]:
        """Of the first timeline, with their times and tabs. The others are more examples of its
        pages."""
        (timeline, item), steps = timelines[0], list[tuple[float, str | None, Simple]]()
        readings = [
            ([each for each in events if isinstance(each, Reading)], values)
            for events, values in timelines
        ]
        # Tabs that were loaded and not yet used. Only a page that is used gets a step.
        unused: dict[str | None, str] = {}
        known: set[str | None] = set()
        opened_by: dict[str | None, Action] = {}
        for event in timeline:
            tab = event.tab if isinstance(event, Reading) else tab_of(event)
            step: Simple | None
            if isinstance(event, Reading):
                at = readings[0][0].index(event)
                same = [
                    (each[at], values)
                    for each, values in readings
                    if len(each) > at and each[at].fields == event.fields
                ]
                step, url = self.extraction(event, same), event.receipt.url
            elif event.doing:
                step, url = self.action(event, item), event.url
            elif event.going_to in ("back", "forward", "reload"):
                step, url = Go.model_validate({"do": event.going_to}), ""
            elif (
                " opens " in event.step
                and not event.tab
                and steps
                and isinstance(click := steps[-1][2], Action)
            ):
                opened_by[tab] = click
                continue
            else:
                unused[tab] = event.going_to or ""
                continue
            if not step:
                continue
            if tab in opened_by and tab not in unused:
                self.opens[id(opened_by.pop(tab))] = tab
            elif address := unused.pop(tab, None if tab in known else url):
                steps.append(
                    (event.began, tab, Open(do="open", url=self.parameters.address(address, item)))
                )
            known.add(tab)
            steps.append((event.began, tab, step))
        return steps

    def numbered(self, steps: list[tuple[float, str | None, Simple]]) -> list[Simple]:
        """A tab's number is used again once the routine is done with that tab."""
        last = {tab: at for at, (_, tab, _) in enumerate(steps)}
        numbers: dict[str | None, int] = {}

        def number(tab: str | None, at: int) -> int:
            busy = {n for other, n in numbers.items() if last[other] >= at}
            return numbers.setdefault(tab, next(n for n in count(1) if n not in busy))

        for at, (_, tab, step) in enumerate(steps):
            step.tab = number(tab, at)
            if isinstance(step, Action) and id(step) in self.opens:
                step.opens = number(self.opens[id(step)], at)
        return [step for _, _, step in steps]

    def each(self, batch: BatchRecord) -> Each:
        items = self.store.items.where(
            "session=? AND batch=? ORDER BY number", self.session, batch.id
        )
        done = [item for item in items if item.state == "done"]
        if not done:
            raise SetupError("No item of the list was done, so there is nothing to learn from.")
        spread = done[:: -(-len(done) // MOST_ITEMS_LEARNED_FROM)]
        timelines = [
            (self.timeline(f"{batch.id} item {item.number} try {item.attempt} "), item.values)
            for item in spread
        ]
        steps, url = self.numbered(self.steps(timelines)), batch.url
        # The item's own page is opened for it, and one with none starts where the tab is.
        if (
            steps
            and isinstance(steps[0], Open)
            and not any(
                e.going_to and not e.call.endswith(" open")
                for e in timelines[0][0][:2]
                if isinstance(e, JournalEntry)
            )
        ):
            url, steps = batch.url or steps[0].url, steps[1:]
        return Each(do="each", url=url, items=[item.values for item in items], steps=steps)

    def routine(self) -> list[RoutineStep]:
        timed = self.steps([(self.timeline(""), {})])
        self.numbered(timed)
        every: list[tuple[float, RoutineStep]] = [(began, step) for began, _, step in timed]
        every += [(batch.began, self.each(batch)) for batch in self.batches]
        return [step for _, step in sorted(every, key=lambda pair: pair[0])]


def save_turn_as(store: Store, turn_id: str, name: str) -> str:
    """Returns what the user should know of the routine."""
    turn = store.turns.first("id=?", turn_id)
    if not turn or not turn.ended or turn.ended.status != "done":
        raise SetupError("Only a task that a model has finished can be saved as a routine.")
    turns = [turn]
    while earlier := store.turns.first("id=?", turns[0].continues):
        turns.insert(0, earlier)
    if turns[0].replay:
        raise SetupError("This task began as a routine. Edit that routine's file instead.")
    recorder = _Recorder(store, turns)
    if not (steps := recorder.routine()):
        raise SetupError(
            "This task neither acted on a page nor recorded rows, so there is nothing to replay."
        )
    # A password that was typed may well stand in the task.
    description = (
        ""
        if recorder.typed_secret
        else re.sub(r"(?<=://)[^/\s]*@", "", " ".join(turns[0].task.split()))[:200]
    )
    routine = Routine(
        format=1, description=description, parameters=recorder.parameters.defaults, steps=steps
    )
    parameters = f" Its parameters: {', '.join(routine.parameters)}." * bool(routine.parameters)
    return " ".join(
        [f"Saved as {save_routine(name, routine)}.{parameters}", *dict.fromkeys(recorder.notes)]
    )
