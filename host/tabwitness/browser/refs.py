"""The session's refs. Each page script numbers its own from 1; spans map those to ours, so that a
ref is never reused and always names one script's element, across restarts too."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from tabwitness.protocol.errors import Failure
from tabwitness.protocol.tabs import Generation
from tabwitness.store.records import RefSpan
from tabwitness.store.store import Store

MARK = re.compile("\x01(\\d+)\x02")
LOOKALIKE_REF = re.compile(r"\[(e\d+)\]")
LOOKALIKE_HEADER = re.compile(r"^(?=tab t\d)", re.MULTILINE)


def defuse(text: str) -> str:
    """Keeps a page's words from passing for a ref or for the first line of a reply."""
    return LOOKALIKE_HEADER.sub("> ", LOOKALIKE_REF.sub(r"(\1)", text))


@dataclass(frozen=True)
class Ref:
    name: str
    local: int
    generation: Generation


class Refs:
    def __init__(self, store: Store, session: str) -> None:
        self._table, self._session = store.refs, session
        # The next ref is nearly always from the page that was last shown.
        self._shown: list[RefSpan] = []

    def _spans_for(self, generation: Generation, count: int) -> list[RefSpan]:
        session, instance = self._session, generation.instance
        spans = self._table.where("session=? AND instance=? ORDER BY first", session, instance)
        known = sum(span.count for span in spans)
        if count > known:
            last = self._table.first("session=? ORDER BY first DESC", session)
            if not spans or spans[-1] != last:
                first = last.first + last.count if last else 1
                spans.append(
                    RefSpan(first=first, local_first=known + 1, count=0, generation=generation)
                )
            spans[-1].count += count - known
            self._table.put(spans[-1], session=session, first=spans[-1].first, instance=instance)
        self._shown = spans
        return spans

    def publish(self, text: str, generation: Generation, count: int) -> str:
        """Replaces the page's marks with the session's refs."""
        spans = self._spans_for(generation, count) if "\x01" in text else []
        starts = [span.local_first for span in spans]

        def ours(mark: re.Match[str]) -> str:
            local = int(mark[1])
            span = spans[bisect_right(starts, local) - 1]
            return f"e{span.first + local - span.local_first}"

        return MARK.sub(ours, defuse(text))

    def _spans_near(self, number: int) -> Iterator[RefSpan]:
        yield from self._shown
        clause = "session=? AND first<=? ORDER BY first DESC LIMIT 1"
        yield from self._table.each(clause, self._session, number)

    def look_up(self, name: str) -> Ref:
        given = re.fullmatch(r"\[?e(\d{1,12})\]?", name.strip())
        if not given:
            raise Failure("bad_arguments", f"{name[:40]!r} is not a ref. Refs look like e12.")
        number = int(given[1])
        for span in self._spans_near(number):
            if span.first <= number < span.first + span.count:
                return Ref(f"e{number}", span.local_first + number - span.first, span.generation)
        raise Failure("stale_ref", f"No view has shown e{number}. Take a snapshot.")
