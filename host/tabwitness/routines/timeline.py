"""Puts a task's actions and readings in order, with the pages of one list as one reading."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tabwitness.browser.evidence import witness_of
from tabwitness.policy.flow import essence
from tabwitness.protocol.routines import Control
from tabwitness.routines.learning import Sample
from tabwitness.store.records import JournalEntry, Receipt, RowRecord


@dataclass
class Reading:
    """The rows from one page, at the time that it was seen."""

    began: float
    receipt: Receipt
    rows: list[RowRecord]
    # A later page of the same list, and the control that led there.
    more: list["Reading"] = field(default_factory=list)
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


def tab_of(entry: JournalEntry) -> str | None:
    return entry.tab or (entry.outcome.tab if entry.outcome else None)


def control_of(entry: JournalEntry) -> Control:
    assert entry.doing
    at = entry.doing.gesture.at
    return Control(role=at.role, name=at.name, row=at.row or "")


def _without_scrolling(entries: list[JournalEntry]) -> list[JournalEntry]:
    return [e for e in entries if not (e.doing and e.doing.gesture.verb == "scroll")]


def _way_on(between: list[JournalEntry], page: Reading) -> Control | None:
    """The one click, or the link to the one address, that led from a page of a list to the next."""
    moves = _without_scrolling(between)
    if len(moves) != 1 or moves[0].consequential:
        return None
    if doing := moves[0].doing:
        return control_of(moves[0]) if doing.gesture.verb == "click" else None
    lines = witness_of(page.receipt).layout.lines
    names = [
        line.words(piece)
        for line in lines
        for piece in line.pieces
        if piece.link == moves[0].going_to
    ]
    return next((Control(role="link", name=name) for name in names if not name.isdigit()), None)


def _join_pages(timeline: list[JournalEntry | Reading]) -> list[JournalEntry | Reading]:
    joined: list[JournalEntry | Reading] = []
    for event in timeline:
        at = max((i for i, each in enumerate(joined) if isinstance(each, Reading)), default=None)
        first = None if at is None else joined[at]
        if (
            at is not None
            and isinstance(first, Reading)
            and isinstance(event, Reading)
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


def timeline_of(
    entries: list[JournalEntry], rows: list[RowRecord], receipt_named: Callable[[str], Receipt]
) -> list[JournalEntry | Reading]:
    receipts = {
        name: receipt_named(name)
        for name in {each for row in rows for each in (row.row.receipt, row.whole) if each}
    }
    readings: dict[object, Reading] = {}
    for row in rows:
        shown = receipts[row.row.receipt or ""]
        later = [
            e
            for e in entries
            if e.began > shown.ended and shown.resolved and tab_of(e) == shown.resolved.key
        ]
        moved = _without_scrolling(later)
        whole = receipts[row.whole] if row.whole else shown
        # The whole page is a guide only if nothing was done to it since the rows were seen.
        basis = shown if moved and moved[0].began < whole.ended else whole
        key = shown.observed[0].document, len(moved), tuple(row.row.values)
        readings.setdefault(key, Reading(shown.ended, basis, [])).rows.append(row)
    return _join_pages(sorted([*entries, *readings.values()], key=lambda event: event.began))
