"""Reads the tables that people bring."""

import datetime
import io

from tabwitness.protocol.errors import SetupError

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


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


def sheets_in(name: str, data: bytes) -> dict[str, list[list[str]]]:
    """The visible sheets that hold anything."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            sheets = {
                sheet.name: book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            }
    except CalamineError as error:
        raise SetupError(f"{name} cannot be read as a workbook: {error}.") from error
    return {
        title: [list(map(_as_typed, row)) for row in rows] for title, rows in sheets.items() if rows
    }
