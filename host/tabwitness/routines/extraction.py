"""Finds a routine's fields in a page. Nothing here depends on ids, wrappers or order."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property

from tabwitness.policy.evidence import Witness
from tabwitness.policy.flow import essence
from tabwitness.policy.layout import Layout, Line, Member, Span
from tabwitness.protocol.routines import Extract, Way
from tabwitness.tools.templates import fill

Values = dict[str, str | None]
LONGEST_RECORD_LINES = 60


class Mismatch(Exception):
    """The page no longer has what the step describes, or has it twice."""


def _pieces(lines: list[Line]) -> list[Span]:
    return [Span(line, piece.start, piece.end) for line in lines for piece in line.pieces]


def _after_label(label: str, lines: list[Line], to_cell_end: bool) -> Iterator[Span]:
    """The rest of the label's piece or, if that is all there is to it, the next piece."""
    pattern = re.compile(
        rf"(?:^|(?<=[^\w\s] )|(?<=\d "
        rf")){re.escape(label.rstrip(': '))}(?!\w)\s*(?P<colon>[:：]?)\s*",
        re.IGNORECASE,
    )
    pieces = _pieces(lines)
    for piece, following in zip(pieces, [*pieces[1:], None], strict=True):
        found = pattern.search(piece.line.text[piece.start : piece.end])
        if not found:
            continue
        rest = Span(piece.line, piece.start + found.end(), piece.end)
        # Without its colon, a label is the start of some sentence.
        if rest.text and label.endswith((":", "：")) and not found["colon"]:
            continue
        if value := rest if rest.text else following:
            cell = value.line.cell(value.piece.cell)
            yield Span(value.line, value.start, cell.end) if cell and to_cell_end else value


class Reader:
    def __init__(self, witness: Witness, parameters: Mapping[str, str]) -> None:
        self.witness, self.layout, self.parameters = witness, witness.layout, parameters
        self.headers: dict[Line, Line] = {}
        for before, line in zip(self.layout.lines, self.layout.lines[1:], strict=False):
            if before.kind == line.kind == "row":
                self.headers[line] = self.headers.get(before, before)

    def _under(self, column: str, line: Line) -> Iterator[Span]:
        if header := self.headers.get(line):
            for number in {piece.cell for piece in header.pieces}:
                title, cell = header.cell(number), line.cell(number)
                if title and cell and essence(title.text) == essence(column):
                    yield cell

    def _places(self, way: Way, lines: list[Line]) -> list[Span]:
        if way.column:
            return [span for line in lines for span in self._under(way.column, line)]
        if way.label:
            return list(_after_label(way.label, lines, way.take != "text"))
        if way.role == "heading":
            top = min((line.kind for line in lines if line.kind.isdigit()), default=None)
            return [Span(line, 0, len(line.text)) for line in lines if line.kind == top]
        if way.role in ("link", "address"):
            return [span for span in _pieces(lines) if span.piece.link]
        if way.element:
            return [span for span in _pieces(lines) if span.piece.element == way.element]
        if way.among:
            return [
                span for span in _pieces(lines) if essence(span.text) in map(essence, way.among)
            ]
        return [Span(line, 0, len(line.text)) for line in lines]

    def candidates(self, way: Way, lines: list[Line]) -> list[str]:
        if way.value is not None or way.role == "page":
            return [self.witness.url if way.value is None else fill(way.value, self.parameters)]
        texts = []
        for span in self._places(way, lines):
            if way.take == "text":
                texts.append(span.piece.link if way.role == "address" else span.text)
                continue
            numbers = [
                n for n in self.layout.numbers[span.line] if span.start <= n.digits[0] < span.end
            ]
            for number in numbers:
                if bool(number.currency) == (way.take != "number"):
                    bare = way.take == "price"
                    texts.append(
                        Span(
                            span.line, *(number.digits if bare else (number.start, number.end))
                        ).text
                    )
                    # What follows the first number after a label is about something else.
                    if way.label and way.take == "number":
                        break
        return list(dict.fromkeys(filter(None, texts)))

    @cached_property
    def _repeated(self) -> set[str]:
        counts = Counter(span.text for span in _pieces(self.layout.lines))
        return {text for text, count in counts.items() if count > 1}

    def rest(self, lines: list[Line], taken: Values) -> list[str]:
        """The pieces that no other field has, and that stand nowhere else on the page."""
        texts = (span.text for span in _pieces(lines) if span.text not in self._repeated)
        return [
            text for text in texts if not any(value and value in text for value in taken.values())
        ]

    def read(self, fields: Mapping[str, list[Way]], lines: list[Line]) -> tuple[Values, list[str]]:
        """The values, and the fields that match more than once."""
        values: Values = {}
        twice = []
        for name, ways in fields.items():
            values[name] = None
            for way in ways:
                found = [] if way.role == "rest" else self.candidates(way, lines)
                if len(found) == 1:
                    values[name] = found[0]
                    break
                twice += [name] if found else []
        unfound = [name for name, value in values.items() if value is None]
        if len(unfound) == 1 and any(way.role == "rest" for way in fields[unfound[0]]):
            found = self.rest(lines, values)
            values[unfound[0]] = found[0] if len(found) == 1 else None
        return values, [name for name in dict.fromkeys(twice) if values[name] is None]

    def records(self, fields: Mapping[str, list[Way]]) -> list[tuple[Member, Values]]:
        """The smallest members that hold every field, and their siblings that hold only some."""
        layout = self.layout
        read = {
            member: self.read(fields, lines)
            for member, lines in layout.members.items()
            if len(lines) <= LONGEST_RECORD_LINES
        }
        whole = [member for member, (values, _) in read.items() if None not in values.values()]
        # A wrapper around one card says what the card does.
        innermost: dict[Line, Member] = {}
        for member in sorted(
            whole, key=lambda member: (len(layout.members[member]), -len(layout.sets[member[0]]))
        ):
            if not any(line in innermost for line in layout.members[member]):
                innermost |= dict.fromkeys(layout.members[member], member)
        cards = list(dict.fromkeys(innermost.values()))
        # One stray match, such as a banner, is no part of a list that is found elsewhere.
        sizes = Counter(group for group, _ in cards)
        model = max(cards, key=lambda card: sizes[card[0]], default=None)
        cards = [
            card for card in cards if model and (sizes[card[0]] > 1 or layout.alike(card, model))
        ]
        on_page = [
            name
            for name, ways in fields.items()
            if ways[0].value is None and ways[0].role != "page"
        ]
        for group in {group for group, _ in cards}:
            for member in layout.sets[group]:
                values, twice = read.get(member, ({}, []))
                if (
                    member not in cards
                    and any(map(values.get, on_page))
                    and model
                    and layout.alike(member, model)
                ):
                    if twice:
                        raise Mismatch(
                            f"{twice[0]} matches twice in the record of "
                            f"{layout.members[member][0].text[:60]!r}"
                        )
                    if layout.members[member][0] not in self.headers.values():
                        cards.append(member)
        return [
            (card, read[card][0])
            for card in sorted(cards, key=lambda card: layout.members[card][0].number)
        ]


def outside_of_lists(layout: Layout) -> list[Line]:
    """What a page says of itself, without its cards of other products."""

    def is_card(member: Member) -> bool:
        lines = layout.members[member]
        has_more = len(lines) > 1 or any(piece.link for piece in lines[0].pieces)
        return has_more and any(
            number.currency for line in lines for number in layout.numbers[line]
        )

    listed: set[Line] = set()
    for members in layout.sets.values():
        cards = list(filter(is_card, members)) if len(members) > 1 else []
        if len(cards) > 1 and layout.alike(*cards[:2]):
            listed.update(line for card in cards for line in layout.members[card])
    return [line for line in layout.lines if line not in listed]


def extract(witness: Witness, step: Extract, parameters: Mapping[str, str]) -> list[Values]:
    reader = Reader(witness, parameters)
    if not step.repeats:
        values, twice = reader.read(step.fields, outside_of_lists(witness.layout))
        if unfound := [name for name, value in values.items() if value is None]:
            raise Mismatch(
                f"{twice[0]} matches twice" if twice else f"{', '.join(unfound)} was not found"
            )
        return [values]
    rows = [values for _, values in reader.records(step.fields)]
    if not rows:
        raise Mismatch(f"no list with {', '.join(step.fields)} was found")
    for name, templates in step.only.items():
        wanted = {essence(text): text for text in (fill(each, parameters) for each in templates)}
        rows = [row for row in rows if essence(row.get(name) or "") in wanted]
        if not step.next and (absent := wanted.keys() - {essence(row[name] or "") for row in rows}):
            raise Mismatch(f"no record has the {name} {wanted[absent.pop()]!r}")
    return rows[: step.first]
