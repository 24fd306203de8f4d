"""Keeping rows, each value checked against what its page showed."""

import math
from contextlib import suppress
from typing import Any

from pydantic import Field, field_validator

from tabwitness.browser.evidence import EVERYTHING, readings_of, receipt_named, witness_of
from tabwitness.browser.observe import observe
from tabwitness.browser.session import Caller
from tabwitness.policy.evidence import Finding, quote_of
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.events import Recorded
from tabwitness.protocol.rows import Row
from tabwitness.store.records import Receipt, RowRecord
from tabwitness.tools.replies import focused_tab, lines, quoted
from tabwitness.tools.tool import Arguments, tool

MOST_ROWS_IN_A_CALL = 5000
MOST_ROWS = 200_000
MOST_FIELDS = 100
LONGEST_VALUE = 10_000
MOST_FAULTS_TOLD = 20
Reading = tuple[str, Receipt]


def _check_row(row: dict[str, Any]) -> None:
    values = {name: value for name, value in row.items() if name not in ("_receipt", "_derived")}
    derived = row.get("_derived", [])
    if not 0 < len(values) <= MOST_FIELDS:
        raise ValueError(f"a row has between 1 and {MOST_FIELDS} fields")
    if not isinstance(derived, list) or not all(
        isinstance(name, str) and name in values for name in derived
    ):
        raise ValueError("_derived lists fields of its row")
    for name, value in values.items():
        if not 0 < len(name) <= 100 or name.startswith("_"):
            raise ValueError("a field's name has up to 100 characters, and does not start with _")
        is_number = isinstance(value, int | float)
        if (
            isinstance(value, list | dict)
            or len(str(value)) > LONGEST_VALUE
            or (is_number and not (abs(value) < 2**63 and math.isfinite(value)))
        ):
            raise ValueError(
                f"{name} must be a number, or a text of up to {LONGEST_VALUE} characters"
            )


class RecordArguments(Arguments):
    rows: list[dict[str, Any]] = Field(min_length=1, max_length=MOST_ROWS_IN_A_CALL)
    receipt: str | None = None

    @field_validator("rows")
    @classmethod
    def _are_rows(cls, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        for row in rows:
            _check_row(row)
        return rows


async def _read_whole(caller: Caller, tab_id: str) -> Reading:
    seen = await observe(caller, tab_id, EVERYTHING)
    receipt = receipt_named(caller.session, seen.receipt)
    assert receipt
    return seen.receipt, receipt


async def _readings(caller: Caller, name: str | None) -> tuple[list[Reading], str | None]:
    """What one generation showed, the named receipt first; and the receipt of all of it, if any."""
    session, whole = caller.session, None
    if name is None:
        try:
            name, named = whole = await _read_whole(caller, (await focused_tab(caller)).id)
        except Failure as failure:
            if failure.code in ("policy_stop", "blocked", "store_failed"):
                raise
            return [], None
    elif found := receipt_named(session, name):
        named, then = found, found.observed[0]
        tab = session.tabs.members.get(then.tab)
        if tab and tab.member.document == then.document:
            with suppress(Failure):
                whole = await _read_whole(caller, then.tab)
                whole = whole if whole[1].observed[0] == then else None
    else:
        return [], None
    readings = dict([(name.strip(), named), *readings_of(session, named)])
    # Matches that were picked out of a page say nothing of which record they are in.
    usable = [
        each
        for each in readings.items()
        if each[1].text and (each[1].tool != "find" or len(readings) == 1)
    ]
    return usable or [(name, named)], whole[0] if whole else None


def witnessed(row: Row, readings: list[Reading]) -> Finding:
    """Fills in the row's source from the reading that bears out most of it."""
    values = {name: value for name, value in row.values.items() if name not in row.derived}
    if not readings:
        row.unverified = list(values)
        return Finding()
    findings = []
    for reading in readings:
        findings.append((witness_of(reading[1]).check(values), reading))
        if not findings[-1][0].unverified:
            break
    # One reading that shows the values in different records outweighs another that shows less.
    mixed = [each for each in findings if each[0].mixed]
    finding, (row.receipt, receipt) = min(
        findings if not findings[-1][0].unverified else mixed or findings,
        key=lambda each: len(each[0].unverified),
    )
    row.url, row.seen = receipt.url, receipt.ended
    row.unverified = [name for name in values if name in finding.unverified]
    row.quotes = {name: quote_of(span) for name, span in finding.places.items()}
    row.quotes |= {name: str(values[name]) for name in finding.about_page}
    return finding


def keep(caller: Caller, rows: list[tuple[Row, str | None]]) -> None:
    """Each with the receipt of its whole page. A call that is run again keeps nothing twice."""
    session, store = caller.session, caller.session.store
    if store.rows.first("session=? AND call=?", session.id, caller.call):
        return
    tally = session.record.tally.model_copy()
    if tally.rows + tally.quarantined + len(rows) > MOST_ROWS:
        raise Failure("limit", f"A session may have {MOST_ROWS} rows. Go on in a new one.")
    with store.transaction():
        for row, whole in rows:
            tally.quarantined += row.quarantined
            tally.rows += not row.quarantined
            tally.unverified += bool(row.unverified) and not row.quarantined
            # Items finish in any order, and their rows are listed in theirs.
            place = (
                caller.batch.place(caller.item) if caller.batch else tally.rows + tally.quarantined
            )
            stored = RowRecord(row=row, turn=caller.turn, call=caller.call, whole=whole)
            store.rows.append(session.id, stored, call=caller.call, place=place)
        session.record.tally = tally
        session.save()
    if not caller.batch:
        session.emit(Recorded(tally=tally))


def _fault(number: int, row: Row, finding: Finding, named: str | None) -> str:
    if row.quarantined:
        cause = f"there is no receipt {quoted(named, 20)}" if named else "no page has the focus"
        return f"Row {number} is quarantined: {cause}. Give the receipt of its page."
    missing = [f"{name} {quoted(str(row.values[name]), 60)}" for name in finding.missing]
    faults = [
        *([f"{row.receipt} did not show {', '.join(missing)}"] if missing else []),
        *(
            [f"{', '.join(finding.mixed)} are from different records on the page"]
            if finding.mixed
            else []
        ),
    ]
    return f"Row {number} is unverified: {'; '.join(faults)}." if faults else ""


def _summary(arguments: RecordArguments) -> str:
    return "Record a row" if len(arguments.rows) == 1 else f"Record {len(arguments.rows)} rows"


@tool(RecordArguments, "read", _summary)
async def record(caller: Caller, arguments: RecordArguments) -> str:
    """Keeps rows of {field: value} for the user's table. Copy each value as the page shows it: it
    is
    checked against `receipt` (r7; default: the focus) or the row's own `_receipt`. List computed
    fields in `_derived`."""
    pages: dict[str | None, tuple[list[Reading], str | None]] = {}
    rows: list[tuple[Row, str | None]] = []
    faults: list[str] = []
    for number, given in enumerate(arguments.rows, 1):
        values = caller.session.browser.secrets.scrub(list(given.values()))
        fields = dict(zip(given, values, strict=True))
        named, derived = (
            fields.pop("_receipt", None) or arguments.receipt,
            fields.pop("_derived", []),
        )
        named = str(named) if named else None
        if named not in pages:
            pages[named] = await _readings(caller, named)
        readings, whole = pages[named]
        row = Row(values=fields, derived=derived)
        faults += filter(None, [_fault(number, row, witnessed(row, readings), named)])
        rows.append((row, whole))
    keep(caller, rows)
    receipts = " ".join(list(dict.fromkeys(row.receipt for row, _ in rows if row.receipt))[:10])
    more = len(faults) - MOST_FAULTS_TOLD
    return lines(
        f"Kept {len(rows)}, of which {len(rows) - len(faults)} "
        f"verified{f' ({receipts})' * bool(receipts)}. "
        f"The table has {caller.session.record.tally.rows}.",
        *faults[:MOST_FAULTS_TOLD],
        f"And {more} more." if more > 0 else "",
    )


TOOLS = (record,)
