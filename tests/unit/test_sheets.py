import datetime
import io

import pytest
import xlsxwriter

from tabwitness.protocol.errors import SetupError
from tabwitness.tools.sheets import column_key, read_table

PEOPLE = [{"name": "Zoë, Jr.", "email": "z@a.test"}, {"name": "Bo", "email": "b@a.test"}]


def read(data, name="people.csv", columns=("name", "e_mail")):
    records = read_table(name, data if isinstance(data, bytes) else data.encode(), columns)
    return [
        {
            column_key(key): value
            for key, value in record.items()
            if column_key(key) in map(column_key, columns)
        }
        for record in records
    ]


def workbook(**sheets):
    with xlsxwriter.Workbook(output := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for y, row in enumerate(rows):
                sheet.write_row(y, 0, row)
    return output.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        'name,email\n"Zoë, Jr.",z@a.test\nBo,b@a.test',
        "\ufeffName;E-Mail\r\nZoë, Jr.;z@a.test\r\nBo;b@a.test\r\n",
        "sep=;\nNAME ; EMAIL;\nZoë, Jr. ; z@a.test;\n;;\nBo;b@a.test;\n\n",
        "Members, spring 2027\n\nNo\tEmail\tName\n1\tz@a.test\tZoë, Jr.\nNo\tEmail\tName\n2\tb@a.test\tBo\n",
        'name, email\r"Zoë, Jr.", z@a.test\rBo, b@a.test\r',
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(text):
    assert read(text) == PEOPLE


def test_a_workbook_gives_what_was_typed_in_it():
    rows = [
        ["Orders"],
        [],
        ["", "Name", "Email"],
        ["", 1042, datetime.date(2027, 1, 5)],
        [],
        ["", 0.1 + 0.2, "007"],
    ]
    assert read(workbook(Notes=[["none"]], Orders=rows), "a.xlsx") == [
        {"name": "1042", "email": "2027-01-05"},
        {"name": "0.3", "email": "007"},
    ]


def test_one_column_keeps_its_commas():
    assert read("Name\nZoë, Jr.\nBo\n", columns=["name"]) == [{"name": "Zoë, Jr."}, {"name": "Bo"}]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("name,mail\nBo,b", "no column e_mail. Its header seems to be: name, mail"),
        ("name,email,Name\nBo,b,c", "two columns named 'name'"),
        ("name,email\nZoë, Jr.,z@a.test", "Row 2 of people.csv has more cells"),
        ("name,email\nBo,b\n\nExported on Monday", "Row 4 .* looks like a note"),
        ("name,email\nBo,b\nTotal,1", "Row 3 .* a total"),
        ('name,email\n"Bo,b\nAl,a', "quotation marks"),
        ("name,email\n", "no rows"),
        ("", "It is empty"),
        ("name,email\nZoë,z".encode("cp1252"), "not UTF-8"),
        ("name,email\nBo,b".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_cause(data, cause):
    with pytest.raises(SetupError, match=cause):
        read(data)


def test_two_sheets_that_would_do_and_a_damaged_workbook_are_refused():
    table = [["name", "email"], ["Bo", "b"]]
    with pytest.raises(SetupError, match=r"several sheets \(May, June\)"):
        read(workbook(May=table, June=table), "a.xlsx")
    with pytest.raises(SetupError, match="cannot be read as a workbook"):
        read(b"not a workbook", "a.xlsx")
