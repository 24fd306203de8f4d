"""Whether a page showed a value, and showed a row's values as one record."""

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import product
from urllib.parse import urljoin

from tabwitness.policy.flow import essence
from tabwitness.policy.layout import Layout, Line, Member, Span
from tabwitness.policy.numbers import Number, as_number
from tabwitness.protocol.rows import Value

LONGEST_QUOTE = 240
MOST_TRIED = 20
MOST_NEAR = 8
# Chinese and Japanese have no spaces to mark where a word ends.
WORD = r"[^\W\u2e80-\ua4cf]"
TOKEN = re.compile(r"[^\W\d\u2e80-\ua4cf]+|\d+")
RUNS_INTO = re.compile(rf"{WORD}{WORD}$|\d[.,\xa0]\d$")
NEGATED = re.compile(
    r"(\b(not|no|non|nicht|pas|out of|currently not)[ -]|[不无未])$", re.IGNORECASE
)
LABELLED = re.compile(r"[^:\d]{1,40}:\s*\W?\s*\d")
LOOKALIKES = str.maketrans("‘’“”–—−‑\xa0", "''\"\"---- ")


def quote_of(span: Span) -> str:
    text = span.line.text
    start = max(0, min(span.start - LONGEST_QUOTE // 3, len(text) - LONGEST_QUOTE))
    end = max(span.end, start + LONGEST_QUOTE)
    start = text.find(" ", start, span.start) + 1 or span.start if start else 0
    end = max(text.rfind(" ", span.end, end), span.end) if end < len(text) else len(text)
    return text[start:end].replace("\xa0", " ").strip()


@dataclass
class Finding:
    places: dict[str, Span] = field(default_factory=dict)
    # Fields that are the page's own address or title.
    about_page: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    # Every value that was found is on the page, but not in one record.
    mixed: list[str] = field(default_factory=list)

    @property
    def unverified(self) -> list[str]:
        return [*self.missing, *self.mixed]


class Witness:
    """One reading of one page."""

    def __init__(self, layout: Layout, url: str, title: str) -> None:
        self.layout, self.url, self.title = layout, url, title
        self._found: dict[tuple[type, Value], list[Span]] = {}

    @cached_property
    def _folded(self) -> str:
        text = self.layout.text.translate(LOOKALIKES)
        lower = text.lower()
        return lower if len(lower) == len(text) else "".join(each.lower()[0] for each in text)

    @cached_property
    def _by_value(self) -> dict[Decimal, list[tuple[Line, Number]]]:
        index = defaultdict(list)
        for line, numbers in self.layout.numbers.items():
            for number in numbers:
                index[number.value].append((line, number))
        return index

    @cached_property
    def _by_link(self) -> dict[str, list[Span]]:
        index = defaultdict(list)
        for line in self.layout.lines:
            for piece in line.pieces:
                index[piece.link].append(Span(line, piece.start, piece.end, is_link=True))
        return index

    def _number(self, wanted: Number) -> list[Span]:
        marked = wanted.currency or wanted.percent or wanted.value < 0
        return [
            Span(line, *((number.start, number.end) if marked else number.digits))
            for line, number in self._by_value.get(wanted.value, [])
            if wanted.currency in ("", number.currency) and wanted.percent <= number.percent
        ]

    @cached_property
    def _by_word(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for found in TOKEN.finditer(self._folded):
            index[found[0]].append(found.start())
        return index

    def _matches(self, folded: str) -> list[tuple[int, int]]:
        """Looks only around its rarest word, or a table of thousands of rows would take minutes."""
        parts = re.findall(r"[^\W\d]+|\d+|[^\s|]", folded)
        pattern, reach = re.compile(r"[\s|]*".join(map(re.escape, parts))), 4 * len(folded)
        places = min(
            (self._by_word.get(word, []) for word in TOKEN.findall(folded)), key=len, default=None
        )
        windows = (
            [(0, len(self._folded))]
            if places is None
            else [(max(0, at - reach), at + reach) for at in places]
        )
        return (
            sorted(
                {
                    found.span()
                    for window in windows
                    for found in pattern.finditer(self._folded, *window)
                }
            )
            if parts
            else []
        )

    def _words(self, wanted: str) -> list[Span]:
        text, spans = self.layout.text, []
        for start, end in self._matches(
            "".join(each.lower()[0] for each in wanted.translate(LOOKALIKES))
        ):
            before, after = text[max(0, start - 20) : start], text[end : end + 2]
            cuts_word = RUNS_INTO.search(before[-2:] + text[start]) or RUNS_INTO.search(
                (text[end - 1] + after)[::-1]
            )
            if not cuts_word and not NEGATED.search(before):
                spans.append(self.layout.span(start, end))
        return spans

    def find(self, value: Value) -> list[Span]:
        """Each place that shows it as a whole token."""
        key = type(value), value
        if key not in self._found:
            text = f"{Decimal(str(value)):f}" if isinstance(value, float) else str(value).strip()
            if number := as_number(text):
                # Written as the page writes it, 1.299 is right whichever it means.
                same = self._words(text) if re.search(r"\d[.,]\d{3}\D*$", text) else []
                self._found[key] = self._number(number) or same
            elif re.match(r"https?://|/", text) and (
                links := self._by_link.get(urljoin(self.url, text))
            ):
                self._found[key] = links
            else:
                self._found[key] = self._words(text)
        return self._found[key]

    def _is_labelled(self, span: Span, name: str, member: Member) -> bool:
        """As in `Price: $12` or a table of properties, where one row is not one record."""
        lines = self.layout.members[member]
        earlier = " ".join(line.text for line in lines if line.number < span.line.number)
        label = re.split(r"\|(?=.*\w)", span.line.text[: span.start])[-1]
        return essence(name) in (essence(label), essence(earlier + label))

    def _in_like_records(self, name: str, one: Span, other_name: str, other: Span) -> bool:
        for group, id in one.line.path.items():
            if (other_id := other.line.path.get(group, id)) == id:
                continue
            mine, theirs, layout = (group, id), (group, other_id), self.layout
            if not layout.alike(mine, theirs) or layout.slot(one, mine) == layout.slot(
                other, theirs
            ):
                return False
            # A label that both have names a field of each record. One that differs names a
            # property.
            texts = [
                essence(" ".join(line.text for line in layout.members[m])) for m in (mine, theirs)
            ]
            return not (
                (self._is_labelled(one, name, mine) and essence(name) not in texts[1])
                or (
                    self._is_labelled(other, other_name, theirs)
                    and essence(other_name) not in texts[0]
                )
            )
        return False

    def _amounts(self, lines: list[Line]) -> list[Span]:
        numbers = self.layout.numbers
        return [Span(line, *n.digits) for line in lines for n in numbers[line] if n.currency]

    def _is_amount(self, span: Span) -> bool:
        return any(
            span.start <= each.start < span.end for each in self._amounts([span.line])
        ) and bool(as_number(span.text))

    def _priced_record(self, span: Span, apart_from: Span, field_name: str) -> Member | None:
        """The card that it is in, among like cards with prices, if the other is outside them."""
        layout = self.layout
        for member in span.line.path.items():
            lines = layout.members[member]
            if member[0] in apart_from.line.path or not self._amounts(lines):
                continue
            text = " ".join(line.text for line in lines)
            # A price alone, or with its label, is a property of something else.
            if re.sub(r"\d", "", essence(text)) in ("", essence(field_name)) or (
                len(lines) == 1 and LABELLED.match(text)
            ):
                continue
            others = [each for each in layout.sets[member[0]][:4] if each != member]
            if any(
                layout.alike(member, each) and self._amounts(layout.members[each])
                for each in others
            ):
                return member
        return None

    def _names_card(self, span: Span, card: Member) -> bool:
        lines = self.layout.members[card]
        titles = [
            line
            for line in lines
            if line.kind.isdigit() or any(piece.link for piece in line.pieces)
        ]
        return span.line in (titles or lines)

    def _borrows_a_price(self, places: dict[str, Span]) -> bool:
        """A banner's price for a product in a list, or a related product's for the page's own."""
        layout = self.layout
        names = [span for span in places.values() if not as_number(span.text)]
        prices = {name: span for name, span in places.items() if self._is_amount(span)}
        for (field_name, price), name in product(prices.items(), names):
            theirs = self._priced_record(price, name, field_name)
            is_anothers = theirs and not any(self._names_card(each, theirs) for each in names)
            if (
                theirs
                and is_anothers
                and self._amounts([line for line in layout.lines if theirs[0] not in line.path])
            ):
                return True
            own = self._priced_record(name, price, field_name)
            if own and not any(each.line in layout.members[own] for each in prices.values()):
                return True
        return False

    def _closest(self, name: str, spans: list[Span], anchor: Span) -> Span:
        def remoteness(span: Span) -> tuple[int, bool, bool, int]:
            shared = span.line.path.items() & anchor.line.path.items()
            in_a_card = self._priced_record(span, anchor, name) is not None
            return (
                -len(shared),
                in_a_card,
                not span.is_whole,
                abs(span.line.number - anchor.line.number),
            )

        at = bisect_left(spans, anchor.line.number, key=lambda span: span.line.number)
        near = spans[max(0, at - MOST_NEAR) : at + MOST_NEAR]
        return min([span for span in near if span.line is anchor.line] or near, key=remoteness)

    def _around(
        self, first: str, anchor: Span, found: dict[str, list[Span]]
    ) -> dict[str, Span] | None:
        places = {first: anchor}
        for name in (name for name in found if name != first):
            # The closest decides. If that is in the next card, the same words in a banner do not
            # help.
            span = self._closest(name, found[name], anchor)
            if any(self._in_like_records(name, span, *other) for other in places.items()):
                return None
            places[name] = span
        ordered = {name: places[name] for name in found}
        return None if self._borrows_a_price(ordered) else ordered

    def check(self, values: dict[str, Value]) -> Finding:
        finding, found = Finding(), {}
        for name, value in values.items():
            if value is None or value == "":
                continue
            if value == self.url or (value == self.title and not self.find(value)):
                finding.about_page.append(name)
            elif spans := self.find(value):
                found[name] = spans
            else:
                finding.missing.append(name)
        if not found:
            return finding
        rarest = min(found, key=lambda name: len(found[name]))
        # A whole piece of the page is likelier to be what was meant than a part of a longer one.
        anchors = [span for span in found[rarest] if span.is_whole] or found[rarest]
        for anchor in anchors[:MOST_TRIED]:
            if places := self._around(rarest, anchor, found):
                finding.places = places
                return finding
        finding.mixed = list(found)
        return finding
