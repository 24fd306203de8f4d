"""Reads the tables that people bring."""

import csv
import datetime
import io
from collections.abc import Collection
from itertools import zip_longest
from pathlib import PurePath

from tabwitness.policy.flow import essence
from tabwitness.protocol.errors import SetupError

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TOTALS = ("total", "totals", "grandtotal", "subtotal", "sum", "summe", "gesamt", "合计")
Grid = list[list[str]]


def decode(name: str, data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise SetupError(
            f'{name} is not UTF-8 text. Save it as UTF-8 (in Excel, "CSV UTF-8") or as xlsx.'
        )
    return text


def _as_typed(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}" if abs(cell) < 1e15 else f"{cell:.0f}"
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def sheets_in(name: str, data: bytes) -> dict[str, Grid]:
    """The visible sheets that hold anything."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            sheets = {
                sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            }
    except CalamineError as error:
        raise SetupError(f"{name} cannot be read as a workbook: {error}.") from error
    return {
        title: [list(map(_as_typed, row)) for row in rows] for title, rows in sheets.items() if rows
    }


def column_key(name: str) -> str:
    """`E-mail `, `email` and `EMAIL` are one column."""
    return essence(name)


def _splittings(name: str, data: bytes) -> dict[str, Grid]:
    """Each sheet of a workbook, or a text file as each separator would split it."""
    if PurePath(name).suffix.lower() in WORKBOOKS:
        return sheets_in(name, data)
    text, grids, fault = decode(name, data), {}, None
    for separator in ",;\t|":
        try:
            grids[separator] = list(
                csv.reader(
                    io.StringIO(text, newline=""),
                    delimiter=separator,
                    skipinitialspace=True,
                    strict=True,
                )
            )
        except csv.Error as error:
            fault = fault or error
    if not grids:
        raise SetupError(f"{name} is not valid CSV ({fault}). Check its quotation marks.")
    return grids


def _width(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _header_at(grid: Grid, wanted: set[str]) -> int | None:
    """Below any title: the first row with the wanted columns or, with none wanted, the first full
    one."""
    if wanted:
        return next(
            (at for at, cells in enumerate(grid) if wanted <= set(map(column_key, cells))), None
        )
    return max(range(min(len(grid), 20)), key=lambda at: _width(grid[at]), default=None)


def _records(name: str, grid: Grid, at: int, wanted: set[str]) -> list[dict[str, str]]:
    header = [cell.strip() for cell in grid[at]]
    keys = list(map(column_key, header))
    if twice := next(
        (
            cell
            for cell, key in zip(header, keys, strict=True)
            if key and keys.count(key) > 1 and (key in wanted or not wanted)
        ),
        None,
    ):
        raise SetupError(f"{name} has two columns named {twice!r}. Rename one.")
    columns = max(x for x, key in enumerate(keys) if key) + 1 if any(keys) else 0
    records = []
    for number, cells in enumerate(grid[at + 1 :], at + 2):
        if not _width(cells) or list(map(column_key, cells)) == keys:
            continue
        if len(cells) > len(header) and _width(cells[columns:]):
            raise SetupError(
                f"Row {number} of {name} has more cells than the header. "
                "Put quotation marks around a value that holds the separator."
            )
        record = {
            title: cell.strip() for title, cell in zip_longest(header, cells, fillvalue="") if title
        }
        empty = [
            title for title, cell in record.items() if not cell and column_key(title) in wanted
        ]
        first = column_key(next(cell for cell in cells if cell.strip()))
        if (empty and (_width(cells) == 1 or len(empty) == len(wanted))) or first in TOTALS:
            raise SetupError(
                f"Row {number} of {name} ({' '.join(cells).strip()[:40]!r}) looks like a note or a "
                "total, not an item. Delete it, or fill it in."
            )
        records.append(record)
    return records


def read_table(name: str, data: bytes, columns: Collection[str] = ()) -> list[dict[str, str]]:
    """The rows under the header, which must have `columns` in any order and letter case."""
    wanted, grids = set(map(column_key, columns)), _splittings(name, data)
    headers = {
        key: at for key, grid in grids.items() if (at := _header_at(grid, wanted)) is not None
    }
    if not headers:
        tops = [cells for grid in grids.values() for cells in grid[:20]]
        best = max(
            tops,
            key=lambda cells: (len(wanted & set(map(column_key, cells))), _width(cells)),
            default=[],
        )
        missing = [each for each in columns if column_key(each) not in map(column_key, best)]
        has = f" Its header seems to be: {', '.join(best)[:200]}." if any(best) else " It is empty."
        raise SetupError(f"{name} has no column {', '.join(missing) or 'with a name'}.{has}")
    if PurePath(name).suffix.lower() in WORKBOOKS and len(headers) > 1:
        raise SetupError(
            f"{name} has such a table on several sheets ({', '.join(headers)}). Keep one."
        )
    # One column reads the same under any separator, unless its values hold that one.
    key = max(
        headers, key=lambda key: (_width(grids[key][headers[key]]), -max(map(len, grids[key])))
    )
    records = _records(name, grids[key], headers[key], wanted)
    if not records:
        raise SetupError(f"{name} has a header and no rows.")
    return records
