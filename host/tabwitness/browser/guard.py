"""Applies the policy to a caller, and asks the user where it says to."""

from tabwitness.browser.questions import ask, use_grant
from tabwitness.browser.roster import Tab
from tabwitness.browser.session import Caller
from tabwitness.policy.repeats import digest
from tabwitness.policy.sites import chrome_pattern, loosenings, site_of
from tabwitness.policy.walls import Wall, describe_wall, stops, wall_of
from tabwitness.protocol.addresses import Address, web_address
from tabwitness.protocol.commands import HandBack
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.events import Question
from tabwitness.protocol.page import PageState
from tabwitness.protocol.sites import Level


async def ask_once(
    caller: Caller, question: Question, key: str, wide_key: str | None = None
) -> None:
    """For an answer that is used at once, and by no action."""
    use_grant(caller.session, await ask(caller, question, key, wide_key=wide_key))


async def confirm_options(caller: Caller) -> None:
    """In the user's own browser, a client cannot loosen the policy on its own say-so."""
    record = caller.session.record
    if record.proposed:
        title = f"Give {record.name} more freedom on these sites, for this session?"
        await ask(
            caller,
            Question(topic="options", title=title, details=loosenings(record.proposed)),
            f"options {digest(loosenings(record.proposed))}",
        )


async def admit(caller: Caller, address: Address) -> Level:
    session, site = caller.session, site_of(address)
    if session.level(address) == "ask":
        question = Question(
            topic="site",
            title=f"Let Tabwitness use {site}?",
            details=[address.url[:300]],
            origins=[chrome_pattern(address)],
        )
        try:
            use_grant(session, await ask(caller, question, f"site {site}", site))
        except Failure as failure:
            if session.browser.kind != "headless" or failure.code != "needs_approval":
                raise
            advice = f"The user can run again with --allow {site}."
            raise Failure(failure.code, f"{failure.message} {advice}") from failure
    # The settings may have changed while the user thought about it.
    level = session.level(address)
    if level == "block":
        raise Failure("blocked", f"The user has blocked {address.host}. Do not try another way.")
    return level


async def ask_for_access(caller: Caller, address: Address) -> None:
    """Only a click in the panel can get Chrome's own permission for a site."""
    pattern = chrome_pattern(address)
    question = Question(
        topic="access",
        title=f"Let Tabwitness read {site_of(address)}?",
        details=["Chrome has not given it access to this site yet, and will ask you to confirm."],
        origins=[pattern],
    )
    await ask_once(caller, question, f"access {pattern}")


async def await_hand_back(caller: Caller, tab: Tab) -> bool:
    """A tab that the user has typed or clicked in is theirs. Returns whether it had to wait."""
    if tab.member.touched:
        title = "You are using this tab. May Tabwitness carry on there?"
        question = Question(topic="hand_back", title=title, details=[tab.member.title])
        await ask_once(caller, question, f"hand back {tab.id}")
        await caller.session.browser.link.call(
            HandBack(session=caller.session.id, tab=tab.member.key)
        )
    return tab.member.touched


async def allow_sign_in(caller: Caller, address: Address, level: Level) -> None:
    site = site_of(address)
    if level == "allow" and site not in caller.session.record.sign_in_sites:
        title = f"Let Tabwitness enter sign-in details on {site}?"
        question = Question(topic="sign_in", title=title, details=[address.url[:300]])
        await ask(caller, question, f"sign in {site}", site)


def stop_at(wall: Wall | None, page: PageState, level: Level, what: str) -> None:
    if wall and stops(wall, level):
        raise Failure(
            "policy_stop",
            f"{what} is {describe_wall(wall, page)}. It is for the user to deal with: "
            "ask them to take over, or go elsewhere.",
        )


def stop_at_wall(tab: Tab, page: PageState, level: Level) -> None:
    stop_at(wall_of(page), page, level, f"The page in {tab.id} ({page.url[:200]})")


def may_name(caller: Caller, tab: Tab) -> bool:
    """A title and a whole address are content, which a site that is not allowed does not give."""
    address = web_address(tab.member.url)
    return not address or caller.session.level(address) not in ("ask", "block")
