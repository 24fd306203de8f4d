"""The parts that replies are made of."""

import json
import re

from tabwitness.browser.guard import may_name
from tabwitness.browser.observe import Observation, observe
from tabwitness.browser.refs import Ref, defuse
from tabwitness.browser.roster import Tab
from tabwitness.browser.session import Caller
from tabwitness.protocol.addresses import web_address
from tabwitness.protocol.page import Perceive

VIEW_TOKENS = 1400
VIEW = Perceive(mode="view", budget_tokens=VIEW_TOKENS)
LONGEST_ADDRESS_SHOWN = 500
# A page that has just been opened may redirect by script, more than once.
TRIES_AFTER_LOADING = 5
REF = re.compile(r"\[e\d+\]")
MOST_GONE_SHOWN = 5


def quoted(text: str, longest: int = 200) -> str:
    return defuse(
        json.dumps(text if len(text) <= longest else f"{text[:longest]}…", ensure_ascii=False)
    )


def lines(*parts: str) -> str:
    return "\n".join(filter(None, parts))


def _shown(url: str) -> str:
    return url if len(url) <= LONGEST_ADDRESS_SHOWN else f"{url[:LONGEST_ADDRESS_SHOWN]}…"


def header(seen: Observation) -> str:
    return f"tab {seen.generation.tab} {seen.receipt} {quoted(seen.title)} {_shown(seen.url)}"


def tab_line(caller: Caller, tab: Tab) -> str:
    member, address = tab.member, web_address(tab.member.url)
    if address and not may_name(caller, tab):
        return f"tab {tab.id} (site not allowed) {address.origin}"
    return f"tab {tab.id} {quoted(member.title)} {_shown(member.url)}"


def tab_list(caller: Caller, include_internal: bool = False) -> str:
    def marked(tab: Tab) -> str:
        marks = {"anchor": caller.session.record.anchor, "focus": caller.focus}
        return tab_line(caller, tab) + "".join(
            f" [{mark}]" for mark, id in marks.items() if id == tab.id
        )

    members = caller.session.tabs.members.values()
    return lines(
        *(marked(tab) for tab in members if include_internal or web_address(tab.member.url))
    )


async def focused_tab(caller: Caller) -> Tab:
    """The roster may be a moment old, so a missing focus is checked against the browser."""
    if caller.focus not in caller.session.tabs.members:
        await caller.session.refresh()
    return caller.focused_tab()


def remember(caller: Caller, seen: Observation) -> None:
    caller.last_view = seen.generation, seen.text.splitlines()


def whole_view(caller: Caller, seen: Observation) -> str:
    address = web_address(seen.url)
    secrets = caller.session.browser.secrets.placeholders_for(address) if address else []
    return lines(
        header(seen),
        seen.text or ("" if seen.left_out else "The page shows nothing."),
        seen.left_out,
        f"The user's secrets, to type on this site: {' '.join(secrets)}" if secrets else "",
    )


async def view(
    caller: Caller, tab_id: str, start: Ref | None = None, *, arriving: bool = False
) -> str:
    """Arriving at a tab works without Chrome's access to its site; looking at it asks for that."""
    tries = TRIES_AFTER_LOADING if arriving else 2
    seen = await observe(caller, tab_id, VIEW, start=start, need_script=not arriving, tries=tries)
    if not start:
        remember(caller, seen)
    return whole_view(caller, seen)


def changes_since_last_view(caller: Caller, seen: Observation) -> str | None:
    """None when the whole view says it better: another document or order, or little in common."""
    generation, before = caller.last_view or (None, [])
    now = seen.text.splitlines()
    if not generation or generation.instance != seen.generation.instance:
        return None
    old, new = set(before), set(now)
    added = [line for line in now if line not in old]
    reordered = list(dict.fromkeys(filter(new.__contains__, before))) != list(
        dict.fromkeys(filter(old.__contains__, now))
    )
    if reordered or len(added) > 0.6 * len(now):
        return None
    restated = set(REF.findall("".join(added)))
    # At the edges of a partial view, lines come and go only because the budget has shifted.
    kept = [at for at, line in enumerate(before) if line in new]
    middle = before[kept[0] : kept[-1]] if kept and "More: " in seen.left_out else before
    gone = [line for line in middle if line not in new and restated.isdisjoint(REF.findall(line))]
    more = len(gone) - MOST_GONE_SHOWN
    return lines(
        *(f"+ {line}" for line in added),
        *(f"- {REF.sub('', line)[:100]}" for line in gone[:MOST_GONE_SHOWN]),
        f"- and {more} more lines left the view" if more > 0 else "",
    )
