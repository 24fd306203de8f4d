import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwitness.policy.evidence import Witness
from tabwitness.policy.layout import Layout
from tabwitness.protocol.rows import Row
from tabwitness.tools.exports import export
from tabwitness.tools.sheets import sheets_in


def shows(text, value):
    return bool(Witness(Layout("", text), "https://shop.test/", "").find(value))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Now $12.99!", 12.99),
        ("Now $12.99.", "$12.99"),
        ("Now $ 12.90", "12.9"),
        ("Only $1,299.00", 1299),
        ("Nur 1.299,00 €", "1299"),
        ("Nur 1.299 €, statt 12,50 €", 1299),
        ("1 299,50 €", "€1,299.50"),
        ("CHF 1'299.50", 1299.5),
        ("₹1,29,999", 129999),
        ("12.99 USD", "$12.99"),
        ("Change: -4.5%", "-4.5%"),
        ("Weight 5kg", 5),
        ("$12/kg", 12),
        ("价格12.5元", 12.5),
        ("Agent 007", "007"),
        ("IN   STOCK today", "In stock"),
        ("Ada’s\nkettle", "Ada's kettle"),
        ("商品有货请下单", "有货"),
        ("Version 1.2.3", "1.2.3"),
        ("Due 2027-01-05", "2027-01-05"),
    ],
)
def test_a_value_is_found_however_it_is_spaced_or_formatted(text, value):
    assert shows(text, value)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("$112.99", 12.99),
        ("$12.999", "12.99"),
        ("$12.99", 12),
        ("$12.99", 99),
        ("$1,299", 299),
        ("1 299,00 €", 299),
        ("$12.99", 1299),
        ("1.299 kg at $2.50", 1299),
        ("$12.99", "€12.99"),
        ("-5 degrees", 5),
        ("5 degrees", -5),
        ("12 left", "12%"),
        ("12k views", 12),
        ("Model A-17", 17),
        ("Due 2027-01-05", 2027),
        ("Agent 007", 7),
        ("Version 1.2.3", "1.2"),
        ("Kettles", "Kettle"),
        ("unavailable", "available"),
        ("Not in stock", "In stock"),
        ("SKU0012", "SKU001"),
        ("15 left", "5 left"),
        ("1.5 kg left", "5 kg"),
        ('button "Buy" [e12]', "e12"),
        ("anything", " "),
    ],
)
def test_a_part_of_another_token_is_not_the_value(text, value):
    assert not shows(text, value)


@given(st.integers(1, 10**9), st.integers(1, 10**9))
def test_only_the_same_amount_matches_in_either_convention(cents, other):
    english = f"{cents / 100:,.2f}"
    for text in f"${english}", f"{english.translate(str.maketrans(',.', '.,'))} €":
        assert shows(text, cents / 100)
        assert shows(text, other / 100) == (other == cents)


HOSTILE = [
    "=HYPERLINK(A1)",
    "+1+1",
    "-2+3",
    "@SUM(A1)",
    " =1",
    "{=1+1}",
    "a;=1",
    'say "hi"\nthere',
    "http://evil.test/",
]
ROWS = [
    *(
        Row(
            values={"=name": text, "price": -2.5},
            url="https://shop.test/",
            receipt="r1",
            seen=1.0,
            quotes={"=name": text},
        )
        for text in HOSTILE
    ),
    Row(values={"price": 999}, unverified=["price"]),
]


def test_text_stays_text_in_a_csv():
    table = list(csv.reader(io.StringIO(export(ROWS, "csv").decode("utf-8-sig"))))
    cells = [cell for row in table for cell in row]
    assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@")) and cell != "-2.5"]
    assert [row[0].removeprefix("'") for row in table[1:-1]] == HOSTILE
    assert table[-1][:3] == ["", "", 'quarantined: {"price": 999}']


def test_text_stays_text_in_a_workbook_and_in_json():
    (sheet,) = sheets_in("rows.xlsx", export(ROWS, "xlsx")).values()
    assert [row[0].strip() for row in sheet[1:-1]] == [text.strip() for text in HOSTILE]
    assert sheet[1][1:6] == [
        "-2.5",
        "verified",
        "https://shop.test/",
        "r1",
        "1970-01-01T00:00:01+00:00",
    ]
    exported = json.loads(export(ROWS, "json"))
    assert [row["values"]["=name"] for row in exported["rows"]] == HOSTILE
    assert exported["quarantined"] == [{"values": {"price": 999}}]
