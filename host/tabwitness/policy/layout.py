"""A page as it was read: lines made of pieces, and the records (cards, rows) that they are in.

The page script writes a line as its path, its kind and its pieces, separated by tabs. A path lists
`set:member` for each ancestor that has siblings. A piece is an element, its text and its link.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from tabwitness.policy.numbers import Number, numbers_in, uses_decimal_comma

# What a view adds to the words of a page.
OUR_WORDS = re.compile(r"\[e\d+\]|^ *e\d+:|\b[a-z]+[ =](?=\")", re.MULTILINE)
SEPARATOR = re.compile(r" [-–—|·•/] |[:,;] ")
THOUSANDS_SPACE = re.compile(r"(?<=\d) (?=\d{3}(?!\d))")
Member = tuple[str, str]


@dataclass(frozen=True)
class Piece:
    element: str
    start: int
    end: int
    link: str
    cell: int


@dataclass(eq=False)
class Line:
    number: int
    # From each set that it is in to its member, the outermost first.
    path: dict[str, str]
    kind: str
    text: str = ""
    pieces: list[Piece] = field(default_factory=list)

    def words(self, piece: Piece) -> str:
        return self.text[piece.start : piece.end].strip()

    def cell(self, number: int) -> "Span | None":
        pieces = [piece for piece in self.pieces if piece.cell == number]
        return Span(self, pieces[0].start, pieces[-1].end) if pieces else None


@dataclass(frozen=True)
class Span:
    line: Line
    start: int
    end: int
    # It stands for where these words lead.
    is_link: bool = False

    @property
    def text(self) -> str:
        return " ".join(self.line.text[self.start : self.end].split())

    @property
    def is_whole(self) -> bool:
        return self.line.words(self.piece).strip("$€£¥ ") == self.line.text[
            self.start : self.end
        ].strip("$€£¥ ")

    @property
    def piece(self) -> Piece:
        pieces = self.line.pieces
        return next((each for each in pieces if each.end > self.start), pieces[-1])


def _add(line: Line, element: str, text: str, link: str, cell: int) -> None:
    before = line.text[-1:]
    text = THOUSANDS_SPACE.sub("\xa0", text.lstrip() if before in ("", " ") else text)
    # Neighbouring elements are often set apart by style alone.
    if text and (
        (before.isalpha() and (text[0].isdigit() or (before.islower() and text[0].isupper())))
        or (before.isdigit() and text[0].isalpha())
    ):
        text = f" {text}"
    start, line.text = len(line.text), line.text + text
    if text.strip():
        line.pieces.append(
            Piece(
                element, start + len(text) - len(text.lstrip()), len(line.text.rstrip()), link, cell
            )
        )


def _parse(number: int, written: str) -> Line:
    path, kind, *pieces = written.split("\t")
    line = Line(number, dict(level.partition(":")[::2] for level in path.split("/") if level), kind)
    cell = 0
    for piece in pieces:
        if piece == "|":
            line.text, cell = f"{line.text.rstrip()} | ", cell + 1
        else:
            element, text, link = piece.split("\x1f")
            _add(line, element, text, link, cell)
    return line


def _plain(number: int, text: str) -> Line:
    line = Line(number, {}, "row" if " | " in text else "text")
    for cell, words in enumerate(text.strip("|").split(" | ")):
        line.text += " | " * bool(cell)
        _add(line, "", " ".join(words.split()), "", cell)
    return line


class Layout:
    def __init__(self, written: str, text: str = "") -> None:
        """With nothing `written`, as for a PDF, all that is known is the lines of the text."""
        lines = (
            [_parse(0, each) for each in written.split("\n") if each]
            if written
            else [_plain(0, each) for each in OUR_WORDS.sub("", text).splitlines()]
        )
        self.lines = [line for line in lines if line.pieces]
        self.members: defaultdict[Member, list[Line]] = defaultdict(list)
        self.sets: defaultdict[str, list[Member]] = defaultdict(list)
        for number, line in enumerate(self.lines):
            line.number = number
            # The lines of one block are a set too.
            line.path[f"lines of {next(reversed(line.path.values()), '')}"] = f"line {number}"
            for member in line.path.items():
                if member not in self.members:
                    self.sets[member[0]].append(member)
                self.members[member].append(line)
        self._shapes: dict[Member, frozenset[object]] = {}

    @cached_property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((len(line.text) + 1 for line in self.lines), initial=0))

    def span(self, start: int, end: int) -> Span:
        """From offsets in `text`. One that runs on past its line ends with it."""
        at = bisect_right(self._starts, start) - 1
        line = self.lines[at]
        return Span(line, start - self._starts[at], min(end - self._starts[at], len(line.text)))

    @cached_property
    def numbers(self) -> dict[Line, list[Number]]:
        comma = uses_decimal_comma(self.text)
        return {line: numbers_in(line.text, comma) for line in self.lines}

    def _segments(self, line: Line, piece: Piece) -> list[tuple[int, bool]]:
        """Where each part of a piece such as `Kettle - $12` starts, and whether it is an amount."""
        amounts = [
            n for n in self.numbers[line] if n.currency and piece.start <= n.start < piece.end
        ]
        starts = {
            piece.start,
            *(found.end() for found in SEPARATOR.finditer(line.text, piece.start, piece.end)),
            *(amount.start for amount in amounts),
            *(
                amount.end + 1
                for amount in amounts
                if line.text[amount.end : piece.end].strip()[:1].isalnum()
            ),
        }
        return [
            (start, any(amount.start == start for amount in amounts)) for start in sorted(starts)
        ]

    def slot(self, span: Span, member: Member) -> tuple[object, ...]:
        """Its place in its record, to compare with a place in a like record."""
        lines, line, piece = self.members[member], span.line, span.piece
        if line.kind == "row" and len(lines) == 1:
            return ("cell", piece.cell, span.is_link)
        before = [
            p
            for each in lines
            for p in each.pieces
            if (each.number, p.start) < (line.number, piece.start)
        ]
        segment = sum(start <= span.start for start, _ in self._segments(line, piece))
        return (
            piece.element,
            Counter(p.element for p in before)[piece.element],
            segment,
            span.is_link,
        )

    def _shape(self, member: Member) -> frozenset[object]:
        if member not in self._shapes:
            first, *others = lines = self.members[member]
            shape: set[object]
            if others:
                shape = {
                    "several lines",
                    *(piece.element for line in lines for piece in line.pieces),
                }
            elif first.kind == "row":
                shape = {"row"}
            else:
                parts = [
                    (piece.element, *each)
                    for piece in first.pieces
                    for each in self._segments(first, piece)
                ]
                shape = {(i, element, amount) for i, (element, _, amount) in enumerate(parts)}
            self._shapes[member] = frozenset(shape)
        return self._shapes[member]

    def alike(self, one: Member, other: Member) -> bool:
        mine, theirs = self._shape(one), self._shape(other)
        return 2 * len(mine & theirs) >= len(mine | theirs)
