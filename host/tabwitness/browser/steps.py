"""One step in a page: resolve, policy, receipt, journal, act, settle."""

import json
from contextlib import ExitStack

from tabwitness.browser import journal
from tabwitness.browser.approval import approve
from tabwitness.browser.crossing import admit_text
from tabwitness.browser.guard import admit, allow_sign_in, await_hand_back, stop_at, stop_at_wall
from tabwitness.browser.observe import STATE
from tabwitness.browser.reach import (
    LOAD_MS,
    Reached,
    ask_page,
    reach,
    witness,
)
from tabwitness.browser.receipts import Attempt
from tabwitness.browser.secrets import PLACEHOLDER
from tabwitness.browser.session import Caller
from tabwitness.browser.settling import Coming, Settling
from tabwitness.browser.targets import Step, resolve
from tabwitness.policy.consequence import is_paging, posts_form
from tabwitness.policy.repeats import may_have_written, showed_progress, was_declined
from tabwitness.policy.walls import Wall, wall_of
from tabwitness.protocol.addresses import web_address
from tabwitness.protocol.commands import Operate
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.page import Act, AwaitText, Effects, Gesture, Spot, Target
from tabwitness.store.records import Doing, JournalEntry

WAIT_MS = 15_000
GUARDED: dict[str | None, Wall] = {"card": "card", "captcha": "challenge"}


def _summary(target: Target, gesture: Gesture) -> str:
    def quoted(text: str) -> str:
        return json.dumps(text if len(text) <= 60 else f"{text[:59]}…", ensure_ascii=False)

    control = f"{target.role} {quoted(target.name)}" if target.role else "the page"
    text = "a secret" if target.secret else quoted(gesture.text)
    return {
        "type": f"Type {text} in {control}",
        "select": f"Select {text} in {control}",
        "upload": f"Upload {text} to {control}",
        "page_tool": f"Call {control}",
        "press": f"Press {text} in {control}",
    }.get(gesture.verb, f"{gesture.verb.replace('_', '-').capitalize()} {control}")


def _doing(target: Target, gesture: Gesture) -> Doing:
    role = None if target.role in ("", "text") else target.role
    at = Spot(name=target.name, role=role, row=target.row) if target.role else Spot()
    # A point is kept as it is, which says that it cannot be replayed.
    at = (
        gesture.at if gesture.verb == "page_tool" or (gesture.at.x is not None and not role) else at
    )
    secret = target.secret and gesture.verb == "type" and not PLACEHOLDER.fullmatch(gesture.text)
    text = "" if secret else gesture.text
    return Doing(gesture=gesture.model_copy(update={"at": at, "text": text}), secret=secret)


def _entered(gesture: Gesture, target: Target) -> list[str]:
    """The text that the gesture hands to the page."""
    if gesture.verb == "page_tool":
        return [text for field in target.values for text in (field.label, field.value)]
    # A custom list is typed into, and a key that is not a character tells the page little.
    typed = gesture.verb in ("type", "select") or (
        gesture.verb == "press" and len(gesture.text) == 1
    )
    return [gesture.text] if typed else []


async def _prepare(attempt: Attempt, step: Step) -> tuple[Reached, JournalEntry, Operate, Target]:
    caller = attempt.caller
    reached = await reach(attempt)
    if await await_hand_back(caller, reached.tab):
        reached = await reach(attempt)
    tab, top = reached.tab, reached.tab.generation
    resolved = await resolve(caller, reached, step)
    where, gesture, target = resolved.where, resolved.gesture, resolved.target
    top_page = (await ask_page(caller, tab, top, STATE)).page if where.frame else target.page
    witness(attempt, top, top_page)
    caller.last_frame = witness(attempt, where, target.page)

    address = web_address(target.page.url) or reached.address
    level = await admit(caller, address)
    stop_at_wall(tab, top_page, reached.level)
    stop_at(
        wall_of(target.page) or GUARDED.get(target.guarded),
        target.page,
        level,
        "This part of the page",
    )
    onward = target.submits.action if target.submits else target.link
    if destination := web_address(onward or ""):
        await admit(caller, destination)
    filled = (
        caller.session.browser.secrets.fill(gesture.text, address)
        if gesture.verb == "type"
        else gesture.text
    )
    if target.credentials or filled != gesture.text:
        await allow_sign_in(caller, address, level)
    await admit_text(caller, address, _entered(gesture, target))
    summary = _summary(target, gesture)
    approval = await approve(caller, address, level, target, gesture, summary)

    entry = journal.new_entry(caller, step.id, summary, tab.member.key)
    entry.frame, entry.instance, entry.url = where.frame, target.page.instance, target.page.url
    entry.locator, entry.identity, entry.grant = target.locator, approval.identity, approval.grant
    entry.doing = _doing(target, gesture)
    entry.consequential = approval.consequential
    entry.form_method = target.submits.method if target.submits else None
    # Until the page has been seen to settle, anything that was pressed may have written.
    entry.wrote = target.activates and not target.link
    entry.progress = not target.activates
    act = Act(
        ticket=entry.ticket,
        instance=target.page.instance,
        token=target.page.token,
        ref=target.ref,
        seal=target.seal,
        gesture=gesture.model_copy(update={"text": filled}),
        conceal=filled != gesture.text,
        files=step.files,
    )
    deed = Operate(
        tab=tab.member.key,
        frame=where.frame,
        document=where.document,
        act=act,
        # A form that is sent by GET adds its values to the address.
        onward=None if where.frame or entry.form_method == "GET" else onward,
    )
    return reached, entry, deed, target


async def _note_effects(
    caller: Caller, reached: Reached, entry: JournalEntry, target: Target, effects: Effects | None
) -> None:
    session, tab = caller.session, reached.tab
    if effects is None or effects.leaving:
        await session.refresh(tab, LOAD_MS)
    now = session.tabs.members.get(tab.id)
    moved = now is not None and now.member.url != tab.member.url
    before = entry.declined, entry.wrote, entry.progress
    if effects:
        entry.declined = was_declined(effects)
        entry.wrote = may_have_written(effects) or posts_form(target)
    elif target.submits or is_paging(target):
        entry.wrote = posts_form(target)
    entry.progress |= moved or bool(effects and showed_progress(effects))
    if (entry.declined, entry.wrote, entry.progress) != before:
        session.store.save_entry(session.id, entry)


async def run_step(
    caller: Caller, tab_id: str, step: Step, coming: Coming = None
) -> Effects | None:
    """None if the page went away, or if the step ran before a restart."""
    if earlier := await journal.already_done(caller, step.id):
        journal.require_success(earlier)
        return None
    with ExitStack() as pending:
        for last_try in False, True:
            with Attempt(caller, tab_id) as attempt:
                reached, entry, deed, target = await _prepare(attempt, step)
                settling = pending.enter_context(Settling(caller, reached, entry, coming))
                outcome = await journal.perform(caller, entry, deed, attempt.mint)
            # The page refused it untouched, for its route or values had changed: judge it afresh.
            refused = (
                not outcome.ran and outcome.problem and outcome.problem.code == "generation_changed"
            )
            if last_try or not refused:
                break
        journal.require_success(outcome)
        effects = await settling.effects()
    await _note_effects(caller, reached, entry, target, effects)
    if effects and (said := [effects.result or "", *(each.text for each in effects.dialogs)]) != [
        ""
    ]:
        # No view shows these, and they were read on this site all the same.
        with Attempt(caller, tab_id) as hearing:
            hearing.resolve(reached.tab)
            hearing.receipt.observed = attempt.receipt.observed
            hearing.receipt.url, hearing.receipt.text = target.page.url, "\n".join(said)
            hearing.mint()
    if effects and effects.rejected:
        raise Failure("rejected", effects.rejected)
    return effects


async def await_text(caller: Caller, tab_id: str, text: str, gone: bool) -> None:
    """Follows the tab through a few documents, since the text may be on the page to come."""
    for last_try in False, False, True:
        try:
            with Attempt(caller, tab_id) as attempt:
                reached = await reach(attempt)
                top = reached.tab.generation
                page = (await ask_page(caller, reached.tab, top, STATE)).page
                stop_at_wall(reached.tab, page, reached.level)
                request = AwaitText(text=text, gone=gone, wait_ms=WAIT_MS)
                await ask_page(caller, reached.tab, top, request)
                witness(attempt, top, page)
                attempt.mint()
                return
        except Failure as failure:
            if last_try or failure.code != "generation_changed":
                raise
