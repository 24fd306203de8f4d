"""Looking at pages."""

import asyncio
import re
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from tabwitness.browser import tabs
from tabwitness.browser.crossing import admit_address
from tabwitness.browser.observe import STATE, Observation, observe
from tabwitness.browser.session import Caller
from tabwitness.protocol.addresses import Address, require_web_address
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.page import Perceive
from tabwitness.tools.replies import (
    TRIES_AFTER_LOADING,
    VIEW_TOKENS,
    focused_tab,
    header,
    lines,
    quoted,
    view,
)
from tabwitness.tools.tool import Arguments, tool

MOST_PAGES = 20
LEAST_CHARS_OF_A_PAGE = 1500


class SnapshotArguments(Arguments):
    ref: str | None = None
    cursor: str | None = None


@tool(SnapshotArguments, "read", lambda _: "Look at the page")
async def take_snapshot(caller: Caller, arguments: SnapshotArguments) -> str:
    """The view: text and controls on and near the screen, with refs. With `ref` or `cursor`, the
    page from there on."""
    start = arguments.cursor or arguments.ref
    tab = await focused_tab(caller)
    return await view(caller, tab.id, caller.session.refs.look_up(start) if start else None)


class FindArguments(Arguments):
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


@tool(FindArguments, "read", lambda arguments: f"Find {quoted(arguments.text, 60)}")
async def find(caller: Caller, arguments: FindArguments) -> str:
    """Finds text or controls anywhere in the page, with refs and link addresses. Each match starts
    with a ref for take_snapshot."""
    request = Perceive(mode="find", query=arguments.text, budget_tokens=VIEW_TOKENS)
    seen = await observe(caller, (await focused_tab(caller)).id, request)
    matched = re.search(r"^ *(e|Page \d+ of )\d+: ", seen.text, re.MULTILINE)
    nothing = "" if matched else f"Nothing on the page matches {quoted(arguments.text)}."
    return lines(header(seen), nothing, seen.text, seen.left_out)


class ReadArguments(Arguments):
    urls: list[str] = Field(default_factory=list, max_length=MOST_PAGES)
    tab_ids: list[str] = Field(default_factory=list, max_length=MOST_PAGES)
    whole: bool = False
    links: bool = False
    cursor: str | None = None
    max_chars: int = Field(default=12_000, ge=100, le=10_000_000)

    @model_validator(mode="after")
    def _cursor_stands_alone(self) -> Self:
        if self.cursor and (self.urls or len(self.tab_ids) > 1):
            raise ValueError("a cursor goes on in one page, so give it without urls")
        return self


def _piece(seen: Observation, text: str, start: int, size: int, go_on: str | None) -> str:
    end = start + size
    if end >= len(text):
        return lines(header(seen), text[start:] or "The page has no text here.", seen.left_out)
    # Ending on a line keeps a row or a ref whole.
    end = max(text.rfind("\n", start + size // 2, end), 0) or end
    how = f"read_page cursor={go_on}:{end} goes on" if go_on else "open_tab it to read on"
    return lines(header(seen), text[start:end], f"More: {len(text) - end} characters. {how}.")


async def _read_on(caller: Caller, cursor: str, size: int) -> str:
    """Continues in the text that was stored, so the pieces fit, as long as its page is there."""
    session = caller.session
    given = re.fullmatch(r"r(\d{1,9}):(\d{1,9})", cursor)
    receipt = given and session.store.receipts.get(session.id, int(given[1]))
    if not given or not receipt or not receipt.text:
        raise Failure("bad_arguments", "Give the cursor as read_page gave it, like r7:12000.")
    then = receipt.observed[0]
    seen = await observe(caller, then.tab, STATE)
    if seen.generation != then:
        raise Failure(
            "generation_changed", f"{then.tab} has changed since. Read it from the start."
        )
    original = Observation(then, f"r{given[1]}", receipt.url, receipt.title, receipt.text, "")
    return _piece(original, receipt.text, int(given[2]), size, original.receipt)


async def _visit(caller: Caller, index: int, address: Address, request: Perceive, size: int) -> str:
    tab_id = await tabs.open_tab(caller, f"open {index}", address)
    try:
        await tabs.require_loaded(caller, tab_id)
        seen = await observe(caller, tab_id, request, tries=TRIES_AFTER_LOADING)
    finally:
        task = asyncio.current_task()
        # Nothing is sent after Stop, and a tab that the user took is theirs.
        if tab_id in caller.session.tabs.members and not (task and task.cancelling()):
            await tabs.close_tab(caller, f"close {index}", tab_id)
    return _piece(seen, seen.text, 0, size, None)


def _summary(arguments: ReadArguments) -> str:
    pages = [*arguments.tab_ids, *arguments.urls]
    return (
        f"Read {len(pages)} pages"
        if len(pages) > 1
        else f"Read {pages[0] if pages else 'the page'}"
    )


@tool(ReadArguments, "read", _summary)
async def read_page(caller: Caller, arguments: ReadArguments) -> str:
    """The main content as Markdown. `whole` gives everything, with refs; `links` adds addresses.
    `tab_ids` reads those tabs; `urls` opens, reads and closes pages side by side. The pages share
    `max_chars` (12000)."""
    most = min(arguments.max_chars, caller.room or arguments.max_chars)
    if arguments.cursor:
        return await _read_on(caller, arguments.cursor, most)
    addresses = [require_web_address(url) for url in arguments.urls]
    tab_ids = arguments.tab_ids or ([] if addresses else [(await focused_tab(caller)).id])
    count = len(tab_ids) + len(addresses)
    size = max(most // count, min(most, LEAST_CHARS_OF_A_PAGE))
    request = Perceive(mode="whole" if arguments.whole else "main", links=arguments.links)
    if addresses:
        await caller.session.refresh()
        tabs.require_room(caller.session)
    room = asyncio.Semaphore(max(1, tabs.room_for_tabs(caller.session)))

    async def read_tab(tab_id: str) -> str:
        seen = await observe(caller, tab_id, request)
        return _piece(seen, seen.text, 0, size, seen.receipt)

    async def read_address(index: int, address: Address) -> str:
        await admit_address(caller, address)
        async with room:
            return await _visit(caller, index, address, request, size)

    reads = [*map(read_tab, tab_ids), *(read_address(*each) for each in enumerate(addresses))]
    results = await asyncio.gather(*reads, return_exceptions=True)
    return _together([*tab_ids, *arguments.urls], results)


def _together(names: list[str], results: list[str | BaseException]) -> str:
    """One page that failed makes the call fail, and the others are still shown."""
    failures = []
    for name, result in zip(names, results, strict=True):
        if isinstance(result, Failure):
            failures.append((name, result))
        elif isinstance(result, BaseException):
            raise result
    read = "\n\n".join(result for result in results if isinstance(result, str))
    if not failures:
        return read
    if len(results) == 1:
        raise failures[0][1]
    causes = [f"{name[:200]} was not read: {failure.message}" for name, failure in failures]
    raise Failure(failures[0][1].code, lines(*causes, read and f"The others:\n{read}"))


TOOLS = (take_snapshot, find, read_page)
