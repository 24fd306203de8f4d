"""From a tab id to a page that may be asked: live, admitted by the policy, and the right one."""

from dataclasses import dataclass

from tabwitness.browser.guard import admit, ask_for_access
from tabwitness.browser.link import parse_answer
from tabwitness.browser.receipts import Attempt
from tabwitness.browser.refs import Ref
from tabwitness.browser.roster import Tab
from tabwitness.browser.session import Caller
from tabwitness.protocol.addresses import Address, web_address
from tabwitness.protocol.base import AnsweredBy, AnswerT
from tabwitness.protocol.commands import AskPage, MapFrames
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.page import PageState
from tabwitness.protocol.sites import Level
from tabwitness.protocol.tabs import ChildFrame, Generation

LOAD_MS = 25_000
ABORTED = "net::ERR_ABORTED"
WANTS_CREDENTIALS = "net::ERR_INVALID_AUTH_CREDENTIALS"


@dataclass(frozen=True)
class Reached:
    tab: Tab
    address: Address
    level: Level


async def arrived(attempt: Attempt) -> Tab:
    """The tab, once it is awake and has stopped navigating."""
    session, tab_id = attempt.caller.session, attempt.receipt.requested.tab
    # Should the news of a change be on its way, the worker refuses the request that follows.
    if not session.tabs.settled(tab_id):
        await session.refresh(session.tabs.members.get(tab_id), LOAD_MS)
    tab = session.tabs.require(tab_id)
    attempt.resolve(tab)
    if tab.member.navigating or tab.member.asleep:
        state = "asleep" if tab.member.asleep else f"still loading after {LOAD_MS // 1000} s"
        raise Failure("observer_stale", f"{tab_id} is {state}. Try again, or navigate elsewhere.")
    return tab


def shows_web_page(tab: Tab) -> bool:
    return web_address(tab.member.url) is not None and tab.member.load_error in (None, ABORTED)


async def reach(attempt: Attempt, *, need_script: bool = True) -> Reached:
    tab = await arrived(attempt)
    member = tab.member
    address = web_address(member.url)
    if not address and (host := attempt.caller.session.turned_away.get(tab.id)):
        raise Failure("blocked", f"{tab.id} went to {host}, which is blocked, and was stopped.")
    if not address:
        raise Failure("no_access", f"{tab.id} is not on a web page. Use navigate.")
    attempt.receipt.policy = attempt.caller.session.level(address)
    level = await admit(attempt.caller, address)
    if member.load_error == WANTS_CREDENTIALS and level != "develop":
        raise Failure(
            "policy_stop", f"The page in {tab.id} is a denial (401). Ask the user to sign in."
        )
    if member.load_error and member.load_error != ABORTED:
        cause = member.load_error.removeprefix("net::")
        raise Failure("load_failed", f"{tab.id} could not load {member.url[:200]} ({cause}).")
    if attempt.receipt.policy == "ask":
        # The user's click has changed what Chrome allows, and the tab may have moved meanwhile.
        return await reach(attempt, need_script=need_script)
    if need_script and not member.access:
        await ask_for_access(attempt.caller, address)
        if not (await arrived(attempt)).member.access:
            raise Failure("no_access", f"Chrome has not given Tabwitness access to {address.host}.")
        return await reach(attempt)
    return Reached(tab, address, level)


def require_in(ref: Ref, tab: Tab) -> None:
    if ref.generation.tab != tab.id:
        raise Failure(
            "stale_ref", f"{ref.name} is in {ref.generation.tab}, but the focus is {tab.id}."
        )
    if ref.generation.frame == 0 and ref.generation.document != tab.member.document:
        raise stale(ref)


def stale(ref: Ref) -> Failure:
    return Failure("stale_ref", f"{ref.name} is from a page that has gone. Take a new snapshot.")


async def ask_page(
    caller: Caller, tab: Tab, where: Generation, request: AnsweredBy[AnswerT]
) -> AnswerT:
    ahead, caller.ahead = caller.ahead, None
    if ahead and ahead.answers(where, request):
        return parse_answer(request, ahead.answer)
    session, key = caller.session, tab.member.key
    asked = {"tab": key, "frame": where.frame, "document": where.document}
    reply = await session.browser.link.call(
        AskPage.model_validate({"session": session.id, "request": request, **asked})
    )
    if reply.model_dump(exclude={"answer"}) != asked:
        raise Failure("generation_changed", f"Another page than {tab.id}'s answered.")
    return parse_answer(request, reply.answer)


def witness(attempt: Attempt, where: Generation, page: PageState) -> Generation:
    """Notes on the receipt that this frame was read back."""
    generation = where.model_copy(update={"instance": page.instance, "token": page.token})
    attempt.observe(generation)
    attempt.receipt.host_and_worker_agree = True
    if where.frame == 0:
        receipt = attempt.receipt
        receipt.readiness, receipt.url, receipt.title = page.ready, page.url, page.title
    return generation


async def child_frames(caller: Caller, tab: Tab, parent: Generation) -> list[ChildFrame]:
    session = caller.session
    command = MapFrames(
        session=session.id, tab=tab.member.key, frame=parent.frame, document=parent.document
    )
    return (await session.browser.link.call(command)).frames


def frame_generation(tab: Tab, child: ChildFrame) -> Generation:
    return Generation(tab=tab.id, frame=child.frame, document=child.document)
