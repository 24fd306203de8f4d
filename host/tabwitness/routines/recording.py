"""Turns what a task did, as the journal and its rows have it, into a routine."""

import re
from dataclasses import dataclass, field
from itertools import count
from urllib.parse import unquote_plus, urlsplit

from tabwitness.browser.evidence import witness_of
from tabwitness.policy.flow import essence
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.routines import (
    Action,
    Control,
    Each,
    Extract,
    Go,
    Open,
    Routine,
    RoutineStep,
    Simple,
)
from tabwitness.routines.files import save_routine
from tabwitness.routines.learning import Sample, learn
from tabwitness.store.records import BatchRecord, JournalEntry, Receipt, RowRecord, TurnRecord
from tabwitness.store.store import Store

MOST_ITEMS_LEARNED_FROM = 8
SHORTEST_PARAMETER = 3


@dataclass
class _Reading:
    """The rows from one page, at the time that it was seen."""

    began: float
    receipt: Receipt
    rows: list[RowRecord]
    # A later page of the same list, and the control that led there.
    more: list["_Reading"] = field(default_factory=list)
    next: Control | None = None

    @property
    def tab(self) -> str | None:
        return self.receipt.resolved.key if self.receipt.resolved else None

    @property
    def fields(self) -> set[str]:
        return {name for each in self.rows for name in each.row.values}

    def sample(self, given: dict[str, str]) -> Sample:
        rows = [
            {k: v for k, v in each.row.values.items() if k not in each.row.derived}
            for each in self.rows
        ]
        witness = witness_of(self.receipt)
        supplied = set(map(essence, given.values()))

        def is_sound(row: RowRecord) -> bool:
            return all(
                essence(str(row.row.values[name])) in supplied for name in row.row.unverified
            )

        sound = [values for values, row in zip(rows, self.rows, strict=True) if is_sound(row)]
        return Sample(witness, list({str(values): values for values in sound}.values()), given)


def _tab_of(entry: JournalEntry) -> str | None:
    return entry.tab or (entry.outcome.tab if entry.outcome else None)


def _control(entry: JournalEntry) -> Control:
    assert entry.doing
    at = entry.doing.gesture.at
    return Control(role=at.role, name=at.name, row=at.row or "")


def _way_on(between: list[JournalEntry], page: _Reading) -> Control | None:
    """The one click, or the link to the one address, that led from a page of a list to the next."""
    moves = [e for e in between if not (e.doing and e.doing.gesture.verb == "scroll")]
    if len(moves) != 1 or moves[0].consequential:
        return None
    if doing := moves[0].doing:
        return _control(moves[0]) if doing.gesture.verb == "click" else None
    lines = witness_of(page.receipt).layout.lines
    names = [
        line.words(piece)
        for line in lines
        for piece in line.pieces
        if piece.link == moves[0].going_to
    ]
    return next((Control(role="link", name=name) for name in names if not name.isdigit()), None)


def _join_pages(timeline: list[JournalEntry | _Reading]) -> list[JournalEntry | _Reading]:
    joined: list[JournalEntry | _Reading] = []
    for event in timeline:
        at = max((i for i, each in enumerate(joined) if isinstance(each, _Reading)), default=None)
        first = None if at is None else joined[at]
        if (
            at is not None
            and isinstance(first, _Reading)
            and isinstance(event, _Reading)
            and (first.tab, first.fields) == (event.tab, event.fields)
        ):
            between = [each for each in joined[at + 1 :] if isinstance(each, JournalEntry)]
            way = _way_on(between, [first, *first.more][-1]) if len(first.rows) > 1 else None
            if way and first.next in (None, way):
                first.next = way
                first.more.append(event)
                del joined[at + 1 :]
                continue
        joined.append(event)
    return joined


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
        self.parameters: dict[str, str] = {}
        self.notes = [
            f"{name} is computed, so the routine leaves it out."
            for name in dict.fromkeys(name for each in self.rows for name in each.row.derived)
        ]
        self.typed_secret = False
        # For each action that opened a tab, by its identity, that tab.
        self.opens: dict[int, str | None] = {}

    def _receipt(self, name: str | None) -> Receipt:
        receipt = self.store.receipts.get(self.session, int((name or "r0")[1:]))
        assert receipt
        return receipt

    def timeline(self, thread: str) -> list[JournalEntry | _Reading]:
        """Of one item or, with no `thread`, of what was done outside any list."""

        def belongs(call: str) -> bool:
            return call.startswith(thread) if thread else " item " not in call

        entries = [entry for entry in self.entries if belongs(entry.call)]
        rows = [row for row in self.rows if belongs(row.call)]
        receipts = {
            name: self._receipt(name)
            for name in {each for row in rows for each in (row.row.receipt, row.whole) if each}
        }
        readings: dict[object, _Reading] = {}
        for row in rows:
            shown = receipts[row.row.receipt or ""]
            later = [
                e
                for e in entries
                if e.began > shown.ended and shown.resolved and _tab_of(e) == shown.resolved.key
            ]
            moved = [e for e in later if not (e.doing and e.doing.gesture.verb == "scroll")]
            whole = receipts[row.whole] if row.whole else shown
            # The whole page is a guide only if nothing was done to it since the rows were seen.
            basis = shown if moved and moved[0].began < whole.ended else whole
            key = shown.observed[0].document, len(moved), tuple(row.row.values)
            readings.setdefault(key, _Reading(shown.ended, basis, [])).rows.append(row)
        return _join_pages(sorted([*entries, *readings.values()], key=lambda event: event.began))

    def parameter(self, label: str, value: str, item: dict[str, str]) -> str:
        known = {**self.parameters, **item}
        name = next((name for name in reversed(known) if known[name] == value), None)
        if name is None:
            stem = re.sub(r"[\W_]+", "_", label.casefold()).strip("_")[:30] or "text"
            taken = set(map(essence, known))
            name = next(
                each
                for each in (stem if n == 1 else f"{stem}_{n}" for n in count(1))
                if essence(each) not in taken
            )
            self.parameters[name] = value
        return f"{{{{{name}}}}}"

    def templated(self, text: str, item: dict[str, str]) -> str:
        """With the item's values, and any parameter that is the whole of it, as slots."""
        for name, value in self.parameters.items():
            if value == text and len(value) >= SHORTEST_PARAMETER and value not in item.values():
                return f"{{{{{name}}}}}"
        slots = {
            value: f"{{{{{name}}}}}"
            for name, value in item.items()
            if len(value) >= SHORTEST_PARAMETER or value == text
        }
        pattern = "|".join(map(re.escape, sorted(filter(None, slots), key=len, reverse=True)))
        return (
            re.sub(rf"(?<!\w)(?:{pattern})(?!\w)", lambda found: slots[found[0]], text)
            if pattern
            else text
        )

    def address(self, url: str, item: dict[str, str]) -> str:
        """What the user's task or the item supplied to a query is a parameter."""
        parts = urlsplit(url)
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        if url in item.values():
            return self.parameter("url", url, item)
        words = re.sub(r"https?://\S+", "", self.task).casefold()

        def slot(found: re.Match[str]) -> str:
            name, value = found["name"], unquote_plus(found["value"])
            asked_for = name and len(value) >= SHORTEST_PARAMETER and value.casefold() in words
            return (
                (name or "") + self.parameter(name or "", value, item)
                if asked_for or value in item.values()
                else found[0]
            )

        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        return origin + re.sub(
            r"(?<=[/?&])(?P<name>[^/?&#=]+=)?(?P<value>[^/?&#]+)", slot, url.removeprefix(origin)
        )

    def action(self, entry: JournalEntry, item: dict[str, str]) -> Action:
        assert entry.doing
        gesture, control = entry.doing.gesture, _control(entry)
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
            text = self.templated(text, item)
            text = text if "{{" in text else self.parameter(control.name or "", text, item)
        name = control.name and (
            self.templated(control.name, item) if control.role != "textbox" else control.name
        )
        return Action(
            do=gesture.verb,
            role=control.role,
            name=name,
            row=self.templated(control.row, item),
            text=text,
            place=gesture.place,
            to=gesture.to.name if gesture.to else None,
            confirm=gesture.confirm,
        )

    def extraction(
        self, reading: _Reading, others: list[tuple[_Reading, dict[str, str]]]
    ) -> Extract | None:
        samples = [
            page.sample(self.parameters | item)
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
        self, timelines: list[tuple[list[JournalEntry | _Reading], dict[str, str]]]
    ) -> list[tuple[float, str | None, Simple]]:
        """Of the first timeline, with their times and tabs. The others are more examples of its
        pages."""
        (timeline, item), steps = timelines[0], list[tuple[float, str | None, Simple]]()
        readings = [
            ([each for each in events if isinstance(each, _Reading)], values)
            for events, values in timelines
        ]
        # Tabs that were loaded and not yet used. Only a page that is used gets a step.
        unused: dict[str | None, str] = {}
        known: set[str | None] = set()
        opened_by: dict[str | None, Action] = {}
        for event in timeline:
            tab = event.tab if isinstance(event, _Reading) else _tab_of(event)
            step: Simple | None
            if isinstance(event, _Reading):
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
                steps.append((event.began, tab, Open(do="open", url=self.address(address, item))))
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
        format=1, description=description, parameters=recorder.parameters, steps=steps
    )
    parameters = f" Its parameters: {', '.join(routine.parameters)}." * bool(routine.parameters)
    return " ".join(
        [f"Saved as {save_routine(name, routine)}.{parameters}", *dict.fromkeys(recorder.notes)]
    )
