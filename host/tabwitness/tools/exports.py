"""Rows as CSV, xlsx or JSON, with their sources. A page's text is never a formula or a link."""

import csv
import io
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.rows import Row, Value

FORMATS = ("csv", "xlsx", "json")
# https://owasp.org/www-community/attacks/CSV_Injection
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
PLAIN_NUMBER = re.compile(r"-\d[\d.,]*")


def format_of(name: str) -> str:
    if (suffix := name.rpartition(".")[2].lower()) not in FORMATS:
        raise SetupError(f"{name} must end in .csv, .xlsx or .json.")
    return suffix


def _time(seen: float | None) -> str | None:
    return datetime.fromtimestamp(seen, UTC).isoformat(timespec="seconds") if seen else None


def as_objects(rows: list[Row]) -> dict[str, list[dict[str, Any]]]:
    return {
        "rows": [vars(row) | {"seen": _time(row.seen)} for row in rows if not row.quarantined],
        "quarantined": [{"values": row.values} for row in rows if row.quarantined],
    }


def _fields(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows if not row.quarantined for name in row.values))


def _table(rows: list[Row]) -> Iterator[list[Value]]:
    """A quarantined row's values are kept out of the columns, where they would be summed."""
    fields = _fields(rows)
    yield [*fields, "_status", "_url", "_receipt", "_seen", *(f"_quote {name}" for name in fields)]
    for row in rows:
        if row.quarantined:
            yield [
                *[None] * len(fields),
                f"quarantined: {json.dumps(row.values, ensure_ascii=False)}",
            ]
            continue
        marks = {"unverified": row.unverified, "derived": row.derived}
        status = "; ".join(f"{mark}: {', '.join(names)}" for mark, names in marks.items() if names)
        source = status or "verified", row.url, row.receipt, _time(row.seen)
        yield [*map(row.values.get, fields), *source, *map(row.quotes.get, fields)]


def _inert(cell: Value) -> Value:
    is_formula = isinstance(cell, str) and FORMULA.match(cell) and not PLAIN_NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def _csv(rows: list[Row]) -> bytes:
    output = io.StringIO()
    # Quoted throughout, or a spreadsheet that splits on semicolons would start a cell mid-text.
    csv.writer(output, quoting=csv.QUOTE_NONNUMERIC).writerows(
        map(_inert, cells) for cells in _table(rows)
    )
    # Excel reads UTF-8 only after a byte order mark.
    return output.getvalue().encode("utf-8-sig")


def _xlsx(rows: list[Row]) -> bytes:
    import xlsxwriter

    output, fields = io.BytesIO(), _fields(rows)
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Rows")
        bold, doubtful, derived = map(
            book.add_format, ({"bold": True}, {"bg_color": "#FFD9D6"}, {"italic": True})
        )
        for y, (row, cells) in enumerate(zip([None, *rows], _table(rows), strict=True)):
            looks = (
                {
                    fields.index(name): look
                    for look, names in ((derived, row.derived), (doubtful, row.unverified))
                    for name in names
                }
                if row and not row.quarantined
                else {}
            )
            for x, cell in enumerate(cells):
                if cell is not None:
                    write = sheet.write_string if isinstance(cell, str) else sheet.write
                    write(y, x, cell, looks.get(x) if y else bold)
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, 2 * len(fields) + 3, 22)
    return output.getvalue()


def export(rows: list[Row], kind: str) -> bytes:
    if kind == "json":
        return json.dumps(as_objects(rows), ensure_ascii=False).encode()
    return _csv(rows) if kind == "csv" else _xlsx(rows)
