"""Numbers as pages write them: 1,299.00 or 1.299,00 or 1 299, with or without a currency."""

import re
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

SIGNS = {
    "USD": "$",
    "CAD": "$",
    "AUD": "$",
    "EUR": "€",
    "GBP": "£",
    "JPY": "¥",
    "CNY": "¥",
    "INR": "₹",
    "元": "¥",
    "円": "¥",
    "￥": "¥",
}
CODES = "USD|CAD|AUD|EUR|GBP|JPY|CNY|INR|CHF|SEK|NOK|DKK|PLN|BRL|kr|zł"
CURRENCY = rf"[$€£¥￥₹₩₽₺₪元円]|(?<![A-Za-z])(?:{CODES})(?![A-Za-z])"
NUMBER = re.compile(
    rf"(?P<minus>(?<![\w)])[-−])?(?:(?P<before>{CURRENCY}) ?(?P<inner>[-−])?)?"
    r"(?P<digits>\d+(?:(?:[.,]|['’\xa0](?=\d{3}))\d+)*|(?<!\w)\.\d+)"
    rf"(?: ?(?P<after>%|(?:{CURRENCY})(?! ?\d)))?"
)
# A part of a code, a date, a time or a range; or scaled, as in 12k.
JOINED_BEFORE = re.compile(r"(?:[A-Za-z_]|[A-Za-z\d]-|\d[/:])$")
JOINED_AFTER = re.compile(r"[-/:]\d|[kKMB]\b|[A-Za-z_]+\d|[A-Za-z]{4}")


@dataclass(frozen=True)
class Number:
    value: Decimal
    # A currency's sign, or nothing.
    currency: str
    percent: bool
    start: int
    end: int
    digits: tuple[int, int]


def uses_decimal_comma(text: str) -> bool:
    return len(re.findall(r"\d,\d\d?(?!\d)", text)) > len(re.findall(r"\d\.\d\d?(?![\d.])", text))


def _value(digits: str, decimal_comma: bool) -> Decimal | None:
    """None for what is not a quantity, such as 007, 1.2.3 or 10.0.0.1."""
    groups = re.split(r"\D", digits)
    marks = re.findall(r"\D", digits)
    if re.match(r"0\d", digits):
        return None
    # A lone mark before three digits is read the way that the rest of the page is.
    is_decimal = (
        bool(marks)
        and marks[-1] in ".,"
        and marks.count(marks[-1]) == 1
        and (
            len(marks) > 1
            or len(groups[-1]) != 3
            or groups[0] in ("", "0")
            or (marks[-1] == ",") == decimal_comma
        )
    )
    fraction = groups.pop() if is_decimal else "0"
    if len(groups) > 1 and (
        len(groups[-1]) != 3 or any(len(each) not in (2, 3) for each in groups[1:])
    ):
        return None
    try:
        return Decimal(f"{''.join(groups)}.{fraction}")
    except InvalidOperation:
        return None


def numbers_in(text: str, decimal_comma: bool) -> list[Number]:
    numbers = []
    for found in NUMBER.finditer(text):
        value, (start, end) = _value(found["digits"], decimal_comma), found.span()
        joined = (
            not found["before"] and JOINED_BEFORE.search(text[max(0, start - 2) : start])
        ) or (not found["after"] and JOINED_AFTER.match(text, end))
        if value is not None and not joined:
            unit = found["before"] or found["after"] or ""
            currency = "" if unit == "%" else SIGNS.get(unit, unit)
            signed = -value if found["minus"] or found["inner"] else value
            numbers.append(Number(signed, currency, unit == "%", start, end, found.span("digits")))
    return numbers


def as_number(text: str) -> Number | None:
    """If it is one number, and nothing else."""
    text = re.sub(r"(?<=\d)\s(?=\d{3})", "\xa0", text.strip())
    numbers = numbers_in(text, False)
    return numbers[0] if numbers and (numbers[0].start, numbers[0].end) == (0, len(text)) else None
