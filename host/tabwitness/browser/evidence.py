"""Checks values and citations against what receipts showed, and takes the user to a quotation."""

import re
import secrets
from collections.abc import Iterator
from functools import lru_cache

from tabwitness.browser import tabs
from tabwitness.browser.observe import observe
from tabwitness.browser.reach import ask_page
from tabwitness.browser.session import Caller, Session
from tabwitness.policy.evidence import Witness, quote_of
from tabwitness.policy.layout import Layout, Span
from tabwitness.policy.numbers import numbers_in
from tabwitness.protocol.addresses import require_web_address
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.page import Highlight, Perceive
from tabwitness.protocol.rows import Citation, Value
from tabwitness.store.records import Receipt

EVERYTHING = Perceive(mode="layout")
MOST_READINGS = 30
MOST_CITATIONS = 200
CITATION = re.compile(r"\[(r\d{1,9})(?:[:,]? ?[\"“](.{1,500}?)[\"”])?\](?!\()")
SEVERAL = re.compile(r"\[(r\d+(?:, ?r\d+)+)\]")


def receipt_named(session: Session, name: str) -> Receipt | None:
    """Only one that was read back from a page."""
    given = re.fullmatch(r"r(\d{1,9})", name.strip())
    receipt = session.store.receipts.get(session.id, int(given[1])) if given else None
    return receipt if receipt and receipt.verdict == "verified" and receipt.observed else None


@lru_cache(maxsize=4)
def _witness(layout: str, text: str, url: str, title: str) -> Witness:
    return Witness(Layout(layout, text), url, title)


def witness_of(receipt: Receipt) -> Witness:
    return _witness(
        receipt.layout, "" if receipt.layout else receipt.text, receipt.url, receipt.title
    )


def readings_of(session: Session, receipt: Receipt) -> Iterator[tuple[str, Receipt]]:
    """The latest receipts that hold text of the same generation."""
    for number in session.store.receipts_of(session.id, receipt.observed[0], MOST_READINGS):
        if other := session.store.receipts.get(session.id, number):
            yield f"r{number}", other


def _best_line(witness: Witness, claim: str) -> tuple[Span | None, bool]:
    """For a citation with no quotation: the line that says most of the claim, and whether the
    page has any of the claim's numbers, if it makes any."""
    numbers = [claim[number.start : number.end] for number in numbers_in(claim, False)]
    spans = [span for number in numbers for span in witness.find(number)[:50]]
    words = set(re.findall(r"\w{3,}", claim.lower()))

    def shared(span: Span) -> int:
        return len(words.intersection(re.findall(r"\w{3,}", span.line.text.lower())))

    if numbers:
        return max(spans, key=shared, default=None), bool(spans)
    best = max((Span(line, 0, 0) for line in witness.layout.lines), key=shared, default=None)
    return best if best and shared(best) else None, True


def _citation(session: Session, found: re.Match[str], claim: str) -> Citation:
    name, quote = found[1], found[2] or ""
    citation = Citation(mark=found[0], receipt=name, verified=False, quote=quote)
    if not (receipt := receipt_named(session, name)):
        return citation
    citation.url, citation.title, citation.seen = receipt.url, receipt.title, receipt.ended
    for reading in (receipt, *(other for _, other in readings_of(session, receipt))):
        witness = witness_of(reading)
        spans = witness.find(quote) if quote else []
        span, citation.verified = (
            (next(iter(spans), None), bool(spans)) if quote else _best_line(witness, claim)
        )
        if span:
            citation.quote = quote_of(span) if len(quote) <= len(span.text) else quote
            break
    return citation


def cite(session: Session, answer: str) -> tuple[str, list[Citation]]:
    """The answer with one receipt to each pair of brackets, and what each citation stands on."""
    answer = SEVERAL.sub(
        lambda found: "".join(f"[{each.strip()}]" for each in found[1].split(",")), answer
    )
    citations, after, claim = [], 0, ""
    for found in list(CITATION.finditer(answer))[:MOST_CITATIONS]:
        sentences = re.split(
            r"(?<=[.!?。])\s+|\n", answer[after : found.start()].replace("*", "").strip()
        )
        claim = re.sub(r"^\d+\. ", "", sentences[-1]) or claim
        citations.append(_citation(session, found, claim))
        after = found.end()
    return answer, citations


async def _tab_at(caller: Caller, url: str) -> str:
    session = caller.session
    await tabs.join(caller, [])
    there = [tab.id for tab in session.tabs.members.values() if tab.member.url == url]
    tab_id = there[0] if there else await tabs.open_tab(caller, "open", require_web_address(url))
    tabs.show(session, tab_id, for_user=True)
    return tab_id


async def show_evidence(
    session: Session, name: str, quote: str, values: dict[str, Value], field: str
) -> bool:
    """Goes to the page, and highlights the quotation or a row's field. False if it has changed."""
    receipt = receipt_named(session, name)
    if not receipt:
        raise Failure("bad_arguments", "There is no such receipt.")
    caller = Caller(session, "evidence", call=f"evidence {secrets.token_hex(8)}", tool="evidence")
    tab_id = await _tab_at(caller, receipt.url)
    seen = await observe(caller, tab_id, EVERYTHING, tries=5)
    now = receipt_named(session, seen.receipt)
    assert now
    witness = witness_of(now)
    if not quote:
        return True
    span = (
        witness.check(values).places.get(field) if values else next(iter(witness.find(quote)), None)
    )
    if span:
        earlier = witness.layout.lines[: span.line.number]
        request = Highlight(
            line=span.line.text, nth=sum(line.text == span.line.text for line in earlier)
        )
        await ask_page(caller, session.tabs.require(tab_id), seen.generation, request)
    return span is not None
