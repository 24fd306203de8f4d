"""Works out where a routine's fields are, from the rows that a turn recorded.

Ways are guessed from where each value stood. One is kept only if it gives back every example.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from tabwitness.policy.evidence import Witness
from tabwitness.policy.flow import essence
from tabwitness.policy.layout import Line, Span
from tabwitness.policy.numbers import as_number
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.routines import Extract, Way
from tabwitness.protocol.rows import Value
from tabwitness.routines.extraction import Mismatch, Reader, extract, outside_of_lists

LONGEST_LABEL = 40
MOST_EXAMPLES = 40


@dataclass
class Sample:
    """The rows that were recorded from one page."""

    witness: Witness
    rows: list[dict[str, Value]]
    # The parameters, and the item that the page was opened for.
    given: Mapping[str, str] = field(default_factory=dict)


@dataclass
class _Example:
    reader: Reader
    values: dict[str, Value]
    places: dict[str, Span]
    lines: list[Line]

    def text(self, name: str) -> str:
        value, span = self.values[name], self.places.get(name)
        return span.text if span and value != span.piece.link else str(value)


def _record_of(witness: Witness, places: dict[str, Span]) -> list[Line]:
    """The widest member around the values that has like siblings, or else the smallest one."""
    layout, paths = witness.layout, [span.line.path.items() for span in places.values()]
    shared = [member for member in next(iter(paths), ()) if all(member in path for path in paths)]
    alike = [
        m
        for m in shared
        if any(other != m and layout.alike(m, other) for other in layout.sets[m[0]][:5])
    ]
    most = max((len(layout.sets[group]) for group, _ in alike), default=0)
    choices = [m for m in alike if len(layout.sets[m[0]]) == most][:1] or shared[-1:]
    return layout.members[choices[0]] if choices else []


def _labels(span: Span, lines: list[Line]) -> Iterator[str]:
    pieces = [Span(line, piece.start, piece.end) for line in lines for piece in line.pieces]
    before = [
        each
        for each in pieces
        if (each.line.number, each.start) < (span.line.number, span.piece.start)
    ]
    own = span.line.text[span.piece.start : span.start].strip(" $€£¥")
    for text in [own] if own else [each.text for each in before[-2:][::-1]]:
        label = re.split(r"[^\w\s] |\d ", text.strip(" $€£¥"))[-1].strip()
        if 0 < len(label) <= LONGEST_LABEL and not re.search(r"\d", label):
            yield label


def _guesses(name: str, examples: list[_Example], repeats: bool) -> Iterator[Way]:
    """The sturdiest first."""
    first = examples[0]
    span, reader = first.places.get(name), first.reader
    if not span:
        return
    if first.values[name] == span.piece.link:
        yield Way(role="address")
        return
    takes = ("amount", "price", "number", "text") if as_number(span.text) else ("text",)
    header = reader.headers.get(span.line)
    title = header.cell(span.piece.cell) if header and repeats else None
    # Another field's value is no label, though it stands before this one.
    others = {essence(first.text(other)) for other in first.places}
    texts = list(dict.fromkeys(example.text(name) for example in examples))
    places: list[Mapping[str, object]] = [
        *([{"column": title.text}] if title else []),
        *({"label": label} for label in _labels(span, first.lines) if essence(label) not in others),
        {"role": "heading"},
        {"role": "link"},
        *([{"among": texts}] if len(texts) <= min(5, len(examples) // 2) else []),
        *([{"element": span.piece.element}] if "." in span.piece.element else []),
    ]
    for place in places:
        yield from (Way.model_validate({**place, "take": take}) for take in takes)
    yield from (Way.model_validate({"take": take}) for take in takes if take in ("amount", "price"))


def _ways(name: str, examples: list[_Example], repeats: bool) -> list[Way]:
    examples = [example for example in examples if example.values.get(name) not in (None, "")]
    if not examples:
        return []

    def fits(way: Way) -> bool:
        return all(
            each.reader.candidates(way, each.lines) == [each.text(name)] for each in examples
        )

    if fits(Way(role="page")):
        return [Way(role="page")]
    ways: dict[str, Way] = {}
    for way in filter(fits, _guesses(name, examples, repeats)):
        ways.setdefault(way.model_dump_json(exclude={"take"}), way)
    if ways:
        return list(ways.values())
    given = [Way(value=f"{{{{{key}}}}}") for key in examples[0].reader.parameters]
    # A number that stayed the same is still one to read afresh.
    constant = (
        []
        if as_number(examples[0].text(name)) or name in examples[0].places
        else [Way(value=examples[0].text(name))]
    )
    return list(filter(fits, [*given, *constant]))[:1]


def _gives_back(
    step: Extract, samples: list[Sample], examples: list[list[_Example]], in_order: bool
) -> bool:
    for sample, expected in zip(samples, examples, strict=True):
        try:
            rows = extract(sample.witness, step, sample.given)
        except Mismatch:
            return False
        wanted = [
            [
                each.text(name) if each.values.get(name) not in (None, "") else None
                for name in step.fields
            ]
            for each in expected
        ]
        got = [list(row.values()) for row in rows]
        if got != wanted if in_order else sorted(map(str, got)) != sorted(map(str, wanted)):
            return False
    return True


def _attempts(samples: list[Sample], task: str, repeats: bool) -> Iterator[Extract]:
    examples = []
    for sample in samples:
        reader, found = Reader(sample.witness, sample.given), []
        page = [] if repeats else outside_of_lists(sample.witness.layout)
        for values in sample.rows:
            places = sample.witness.check(values).places
            found.append(
                _Example(reader, values, places, page or _record_of(sample.witness, places))
            )
        examples.append(found)
    some = [example for found in examples for example in found][:MOST_EXAMPLES]
    names = list(dict.fromkeys(name for example in some for name in example.values))
    fields = {name: _ways(name, some, repeats) for name in names}
    for name in names if repeats else ():
        if not fields[name] and name in some[0].places and not as_number(some[0].text(name)):
            fields[name] = [Way(role="rest")]
            break
    if unplaced := [name for name, ways in fields.items() if not ways]:
        raise Mismatch(unplaced[0])
    step = Extract(do="extract", fields=fields, repeats=repeats)
    key = next((name for name in names if not as_number(some[0].text(name))), names[0])
    keys = list(dict.fromkeys(example.text(key) for found in examples for example in found))
    only = {
        key: next(
            (
                [f"{{{{{name}}}}}"]
                for name, value in samples[0].given.items()
                if essence(value) == essence(keys[0])
            ),
            keys,
        )
    }
    first = step.model_copy(update={"first": len(samples[0].rows)}), True
    chosen = step.model_copy(update={"only": only}), False
    named = only[key] != keys or essence(keys[0]) in essence(task)
    for choice, in_order in [
        (step, False),
        *([chosen, first] if named else [first, chosen]) * repeats,
    ]:
        if _gives_back(choice, samples, examples, in_order):
            yield choice


def learn(samples: list[Sample], task: str) -> Extract:
    unplaced = None
    for repeats in (False, True) if all(len(sample.rows) == 1 for sample in samples) else (True,):
        try:
            with suppress(StopIteration):
                return next(_attempts(samples, task, repeats))
        except Mismatch as mismatch:
            unplaced = unplaced or str(mismatch)
    what = (
        f"{unplaced!r} has no label, column or look of its own"
        if unplaced
        else "the rows could not be found again"
    )
    raise SetupError(f"A routine could not read {samples[0].witness.url[:200]} reliably: {what}.")
