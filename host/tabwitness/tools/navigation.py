"""Going to pages, and the tab tools."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from tabwitness.browser import tabs
from tabwitness.browser.crossing import admit_address
from tabwitness.browser.observe import STATE, observe, observe_blank
from tabwitness.browser.roster import Tab
from tabwitness.browser.session import Caller
from tabwitness.protocol.addresses import Address, require_web_address, web_address
from tabwitness.protocol.errors import Failure
from tabwitness.tools.replies import (
    TRIES_AFTER_LOADING,
    focused_tab,
    header,
    lines,
    tab_line,
    tab_list,
    view,
)
from tabwitness.tools.tool import Arguments, tool

Move = Literal["back", "forward", "reload"]
MOVES: dict[str, Move] = {"back": "back", "forward": "forward", "reload": "reload"}
Reuse = Literal["exact", "origin", "origin+path", "includes"]
MATCHES: dict[Reuse, Callable[[Address, Address], bool]] = {
    "exact": lambda open_, wanted: open_.url == wanted.url,
    "origin": lambda open_, wanted: open_.origin == wanted.origin,
    "origin+path": lambda open_, wanted: (open_.origin, open_.path) == (wanted.origin, wanted.path),
    # The origin must match too, or any site could stand in by quoting the address in its own.
    "includes": lambda open_, wanted: open_.origin == wanted.origin and wanted.url in open_.url,
}


class NavigateArguments(Arguments):
    url: str | None = None
    # Some callers send `"back": true` for `"url": "back"`.
    back: SkipJsonSchema[bool] = False
    forward: SkipJsonSchema[bool] = False
    reload: SkipJsonSchema[bool] = False
    confirm: bool = False

    @model_validator(mode="after")
    def _one_destination(self) -> Self:
        given = [name for name in MOVES if getattr(self, name)] + ([self.url] if self.url else [])
        if len(given) != 1:
            raise ValueError("give one of url, back, forward and reload")
        self.url = given[0]
        return self


def _going(arguments: NavigateArguments) -> str:
    url = arguments.url or ""
    return {"back": "Go back", "forward": "Go forward", "reload": "Reload"}.get(url, f"Go to {url}")


@tool(NavigateArguments, "browse", _going)
async def navigate(caller: Caller, arguments: NavigateArguments) -> str:
    """Loads `url` (a whole address, or back, forward or reload) in the focused tab. Returns the
    view."""
    assert arguments.url
    if move := MOVES.get(arguments.url):
        await caller.session.refresh()
        tab = caller.focused_tab()
        await tabs.revisit(caller, "revisit", tab, move, arguments.confirm)
        return await view(caller, tab.id, arriving=True)
    address = require_web_address(arguments.url)
    await caller.session.refresh()
    first = not caller.session.tabs.members
    tab_id = await tabs.go_to(caller, address, confirm=arguments.confirm, new_tab=first)
    return await view(caller, tab_id, arriving=True)


async def _switch(caller: Caller, tab_id: str) -> str:
    """The focus moves only once the tab has been read back."""
    try:
        reply = await view(caller, tab_id, arriving=True)
    except Failure as failure:
        members = caller.session.tabs.members
        if caller.focus == tab_id or caller.focus not in members:
            raise
        raise Failure(
            failure.code, f"{failure.message} The focus is still {caller.focus}."
        ) from None
    tabs.take_focus(caller, tab_id)
    return reply


class OpenArguments(Arguments):
    url: str
    focus: bool = False
    reuse: Reuse | None = None
    wait: bool = True
    settle_ms: int = Field(default=0, ge=0, le=30_000)


def _reusable(caller: Caller, wanted: Address, reuse: Reuse) -> Tab | None:
    members = caller.session.tabs.members.values()
    open_tabs = [(tab, address) for tab in members if (address := web_address(tab.member.url))]
    matching = [tab for tab, address in open_tabs if MATCHES[reuse](address, wanted)]
    return min(matching, key=lambda tab: tab.member.url != wanted.url, default=None)


@tool(OpenArguments, "browse", lambda arguments: f"Open {arguments.url}")
async def open_tab(caller: Caller, arguments: OpenArguments) -> str:
    """Opens a tab in the group. With `focus` it becomes the focus and the view is returned.
    `reuse` switches to a matching tab instead. `wait` (default true) waits for the page, and
    `settle_ms` longer."""
    session, address = caller.session, require_web_address(arguments.url)
    await admit_address(caller, address)
    await session.refresh()
    if arguments.reuse and (reused := _reusable(caller, address, arguments.reuse)):
        first, _, rest = (await _switch(caller, reused.id)).partition("\n")
        return lines(first, "This tab was reused, and is the focus.", rest)
    tab_id = await tabs.open_tab(caller, "open", address)
    if caller.known_tabs is not None:
        caller.known_tabs.add(tab_id)
    if not arguments.wait:
        if arguments.focus:
            tabs.take_focus(caller, tab_id)
        tab = session.tabs.require(tab_id)
        loading = replace(tab, member=tab.member.model_copy(update={"url": address.url}))
        return lines(tab_line(caller, loading), "It may still be loading, and has not been read.")
    await tabs.require_loaded(caller, tab_id)
    await asyncio.sleep(arguments.settle_ms / 1000)
    if arguments.focus:
        return await _switch(caller, tab_id)
    seen = await observe(caller, tab_id, STATE, need_script=False, tries=TRIES_AFTER_LOADING)
    return lines(header(seen), "It is not the focus: use switch_focus, or read_page with tab_ids.")


class ListArguments(Arguments):
    include_internal: bool = False


@tool(ListArguments, "read", lambda _: "List the tabs")
async def list_tabs(caller: Caller, arguments: ListArguments) -> str:
    """Lists the group's tabs."""
    await caller.session.refresh()
    caller.known_tabs = set(caller.session.tabs.members)
    return tab_list(caller, arguments.include_internal) or "No web page is open. Use navigate."


class SwitchArguments(Arguments):
    tab_id: str


@tool(SwitchArguments, "browse", lambda arguments: f"Switch to tab {arguments.tab_id}")
async def switch_focus(caller: Caller, arguments: SwitchArguments) -> str:
    """Makes a tab the focus, which the page tools work on. Returns the view."""
    await caller.session.refresh()
    if seen := await observe_blank(caller, arguments.tab_id):
        tabs.take_focus(caller, arguments.tab_id)
        return lines(header(seen), seen.left_out)
    return await _switch(caller, arguments.tab_id)


class CloseArguments(Arguments):
    tab_id: str | None = None
    confirm: bool = False


@tool(CloseArguments, "browse", lambda arguments: f"Close tab {arguments.tab_id or ''}".strip())
async def close_tab(caller: Caller, arguments: CloseArguments) -> str:
    """Closes a tab (default: the focus). No other tab takes the focus."""
    session = caller.session
    await session.refresh()
    # Run again after a restart, the call finds the focus closed, and must still report it.
    tab_id = (
        arguments.tab_id or (caller.repeated and caller.focus) or (await focused_tab(caller)).id
    )
    await tabs.close_tab(caller, "close", tab_id, arguments.confirm)
    if caller.known_tabs is not None:
        caller.known_tabs.discard(tab_id)
    unfocused = " No tab has the focus now." if caller.focus == tab_id else ""
    return f"tab {tab_id} is closed.{unfocused} {session.tabs.listing()}"


TOOLS = (navigate, open_tab, list_tabs, switch_focus, close_tab)
