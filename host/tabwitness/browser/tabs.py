"""Opening, loading, showing and closing members. All but showing are journalled actions."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from tabwitness.browser import journal
from tabwitness.browser.approval import approve_resending
from tabwitness.browser.crossing import admit_address
from tabwitness.browser.guard import admit, await_hand_back
from tabwitness.browser.reach import ABORTED, LOAD_MS, ask_page
from tabwitness.browser.receipts import Attempt
from tabwitness.browser.refs import defuse
from tabwitness.browser.roster import Tab
from tabwitness.browser.session import Caller, Session
from tabwitness.policy.sites import site_of
from tabwitness.protocol.addresses import Address, web_address
from tabwitness.protocol.commands import CloseTab, Deed, Join, Load, OpenTab, Revisit, ShowTab
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.page import Invalidate
from tabwitness.protocol.panel import SharedTab


def room_for_tabs(session: Session) -> int:
    return session.browser.settings().tabs.limit - len(session.tabs.members)


def require_room(session: Session) -> None:
    if room_for_tabs(session) < 1:
        limit = session.browser.settings().tabs.limit
        advice = "Use navigate" if limit == 1 else "Close one, or use navigate"
        raise Failure("limit", f"The tab limit is {limit}. {advice}. {session.tabs.listing()}")


async def open_tab(caller: Caller, step: str, address: Address) -> str:
    session = caller.session
    outcome = await journal.already_done(caller, step)
    if not outcome:
        require_room(session)
        await admit(caller, address)
        entry = journal.new_entry(caller, step, f"Open a tab on {address.host}")
        entry.going_to = address.url
        outcome = await journal.perform(caller, entry, OpenTab(url=address.url))
    key = journal.require_success(outcome).tab
    assert key
    tab_id = session.tabs.name(key)
    await session.refresh()
    return tab_id


async def _on_tab(
    caller: Caller, step: str, summary: str, tab: Tab, deed: Deed, grant: str | None = None
) -> None:
    """These need no page script, so a tab-level receipt serves."""
    with Attempt(caller, tab.id) as attempt:
        await await_hand_back(caller, tab)
        attempt.resolve(tab)
        attempt.observe(tab.generation)
        entry = journal.new_entry(caller, step, summary, tab.member.key)
        entry.grant = grant
        entry.going_to = deed.url if isinstance(deed, Load) else getattr(deed, "to", None)
        journal.require_success(await journal.perform(caller, entry, deed, attempt.mint))


async def load(
    caller: Caller, step: str, tab: Tab, address: Address, confirm: bool = False
) -> None:
    if not await journal.already_done(caller, step):
        await admit(caller, address)
        deed = Load(tab=tab.member.key, url=address.url, confirm=confirm)
        await _on_tab(caller, step, f"Go to {address.host}", tab, deed)


async def go_to(caller: Caller, address: Address, *, confirm: bool, new_tab: bool) -> str:
    """Loads it in the focused tab, or in a new one that takes the focus."""
    await admit_address(caller, address)
    if new_tab or await journal.already_done(caller, "open"):
        tab_id = await open_tab(caller, "open", address)
        take_focus(caller, tab_id)
    else:
        tab = caller.focused_tab()
        await load(caller, "load", tab, address, confirm)
        tab_id = tab.id
    await require_loaded(caller, tab_id)
    return tab_id


def why_no_page(tab: Tab) -> str | None:
    if tab.member.load_error != ABORTED:
        return None
    if tab.member.download:
        return (
            f"It started a download: {defuse(json.dumps(tab.member.download, ensure_ascii=False))}."
        )
    return f"The address gave {tab.id} no page: it is empty, or a download."


async def require_loaded(caller: Caller, tab_id: str) -> Tab:
    session = caller.session
    await session.refresh(session.tabs.members.get(tab_id), LOAD_MS)
    if tab_id not in session.tabs.members and tab_id not in session.tabs.away:
        likely = "as Chrome does with a new tab whose address is a download"
        raise Failure("target_missing", f"{tab_id} closed while it loaded, {likely}.")
    tab = session.tabs.require(tab_id)
    if cause := why_no_page(tab):
        raise Failure("load_failed", cause)
    return tab


def _shows_posted_form(session: Session, tab: Tab) -> bool:
    """Chrome does not tell a form's method, so one that we did not send is taken to have posted."""
    if not tab.member.from_form:
        return False
    clause = "session=? AND tab=? AND state!='not_sent' ORDER BY rowid DESC LIMIT 50"
    sent = [
        e.form_method
        for e in session.store.journal.where(clause, session.id, tab.member.key)
        if e.form_method
    ]
    return "?" not in tab.member.url or set(sent) != {"GET"}


async def revisit(
    caller: Caller, step: str, tab: Tab, to: Literal["back", "forward", "reload"], confirm: bool
) -> None:
    if await journal.already_done(caller, step):
        return
    session, grant = caller.session, None
    if to == "reload" and (address := web_address(tab.member.url)):
        await admit(caller, address)
        if _shows_posted_form(session, tab):
            grant = await approve_resending(caller, address, tab.member.document)
    deed = Revisit(tab=tab.member.key, document=tab.member.document, to=to, confirm=confirm)
    await _on_tab(caller, step, "Reload" if to == "reload" else f"Go {to}", tab, deed, grant)
    now = await require_loaded(caller, tab.id)
    if (now.member.document, now.member.url) == (tab.member.document, tab.member.url):
        cause = "did not reload" if to == "reload" else f"has no page to go {to} to"
        raise Failure("rejected", f"{tab.id} {cause}.")


async def close_tab(caller: Caller, step: str, tab_id: str, confirm: bool = False) -> None:
    session = caller.session
    if not await journal.already_done(caller, step):
        tab = session.tabs.require(tab_id)
        if tab_id == session.record.anchor:
            advice = session.tabs.listing()
            raise Failure("rejected", f"{tab_id} is the anchor, which is never closed. {advice}")
        await _on_tab(
            caller, step, f"Close {tab_id}", tab, CloseTab(tab=tab.member.key, confirm=confirm)
        )
    await session.refresh()


def show(session: Session, tab_id: str, *, for_user: bool) -> None:
    """In the user's browser a tab comes to the front only when they ask."""
    tab = session.tabs.members.get(tab_id)
    if tab and (for_user or session.record.watching or session.browser.kind != "user"):
        command = ShowTab(session=session.id, tab=tab.member.key, for_user=for_user)
        session.browser.link.notify(command)


def strays_on_blocked_sites(session: Session) -> Iterator[Tab]:
    """A tab that the user took there themselves is left alone, and only not read."""
    for tab in session.tabs.members.values():
        address = web_address(tab.member.url)
        if not address:
            continue
        if session.level(address) != "block":
            session.turned_away.pop(tab.id, None)
        elif tab.member.strayed and not tab.member.navigating:
            session.turned_away[tab.id] = address.host
            yield tab


async def turn_away(session: Session, tab: Tab) -> None:
    caller = Caller(session, "policy", call=f"turn away {tab.member.document}", tool="policy")
    if not session.store.journal.first("session=? AND call=?", session.id, caller.call):
        deed = Load(tab=tab.member.key, url="about:blank", confirm=True)
        await _on_tab(caller, "load", "Leave a blocked site", tab, deed)


async def show_now(session: Session, tab_id: str) -> None:
    key = session.tabs.require(tab_id).member.key
    await session.browser.link.call(ShowTab(session=session.id, tab=key, for_user=False))


def take_focus(caller: Caller, tab_id: str) -> None:
    caller.move_focus(tab_id)
    if not caller.batch:
        show(caller.session, tab_id, for_user=False)


async def join(caller: Caller, shared: list[SharedTab]) -> list[str]:
    """Takes in the tabs that the user sent with a message, which also allows their sites."""
    session, record = caller.session, caller.session.record
    joined = await session.browser.link.call(
        Join(session=session.id, tab_ids=[tab.id for tab in shared])
    )
    tab_ids = [session.tabs.name(key) for key in joined.keys if key]
    # The site is the one that the user saw in the chip, wherever the tab has gone since.
    sites = {site_of(address) for tab in shared if (address := web_address(tab.url))}
    record.allowed_sites += sorted(sites - set(record.allowed_sites))
    await session.refresh()
    if tab_ids:
        if record.anchor not in session.tabs.members:
            record.anchor = tab_ids[0]
        caller.move_focus(tab_ids[0])
    return tab_ids


async def void_generation(caller: Caller) -> None:
    """Nothing that was prepared before a restart may act after it."""
    tab = caller.session.tabs.members.get(caller.focus or "")
    address = tab and web_address(tab.member.url)
    if (
        tab
        and address
        and tab.member.access
        and caller.session.level(address) not in ("ask", "block")
    ):
        # A page that cannot answer cannot act either.
        with suppress(Failure):
            await ask_page(caller, tab, tab.generation, Invalidate())
