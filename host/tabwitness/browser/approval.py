"""Asks before an action that matters, or that was done before."""

from dataclasses import dataclass

from tabwitness.browser.journal import entries_under, reconcile
from tabwitness.browser.questions import ask
from tabwitness.browser.session import Caller
from tabwitness.policy.consequence import is_consequential
from tabwitness.policy.read_only import only_reads
from tabwitness.policy.repeats import Earlier, Reason, digest, identity_of, reason_to_ask
from tabwitness.policy.sites import site_of
from tabwitness.protocol.addresses import Address
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.events import Question
from tabwitness.protocol.page import Gesture, Target
from tabwitness.protocol.sites import Level

WHY: dict[Reason, str] = {
    "unknown": "This was tried before, and it is not known whether it went through.",
    "consequential": "This was already done once.",
    "no_progress": "This may have gone through before, though the page did not show it.",
}
MOST_VALUES_SHOWN = 30


@dataclass(frozen=True)
class Approval:
    identity: str
    consequential: bool
    grant: str | None


async def _earlier(caller: Caller, identity: str, target: Target) -> Earlier | None:
    session = caller.session
    clause = "session=? AND identity=? AND state!='not_sent' ORDER BY rowid DESC LIMIT 20"
    for entry in session.store.journal.each(clause, session.id, identity):
        await reconcile(session, entry)
        if entry.state == "not_sent" or entry.declined:
            continue
        same_page = entry.instance == target.page.instance or entry.url != target.page.url
        return Earlier(
            unknown=entry.state == "unknown",
            consequential=entry.consequential,
            wrote=entry.wrote or (target.activates and entry.ticket.id in target.strayed),
            progress=entry.progress and same_page,
        )
    return None


def _details(address: Address, target: Target) -> list[str]:
    values = [f"{field.label}: {field.value[:300]}" for field in target.values]
    if len(values) > MOST_VALUES_SHOWN:
        values[MOST_VALUES_SHOWN:] = [f"and {len(values) - MOST_VALUES_SHOWN} more fields"]
    return [
        f"Page: {address.origin}{address.path[:200]}",
        *([f"For: {target.locator.context}"] if target.locator.context else []),
        *([f"Amounts nearby: {', '.join(target.amounts)}"] if target.amounts else []),
        *values,
    ]


async def _ask_in_batch(caller: Caller, question: Question, key: str, action: object) -> str:
    """One answer can cover the same control on the same site, once for each listed item."""
    session, batch, item = caller.session, caller.batch, caller.item
    assert batch and item
    wide_key = digest(batch.record.id, action) if action else None
    granted = {
        each.question.id
        for each in session.store.questions.where("session=? AND key=?", session.id, wide_key)
    }
    if any(
        e.grant in granted and e.state != "not_sent"
        for e in await entries_under(session, batch.thread(item))
    ):
        wide_key = None
    async with batch.asking:
        if wide_key:
            left = batch.unfinished()
            more = f" and {len(left) - MOST_VALUES_SHOWN} more" * (len(left) > MOST_VALUES_SHOWN)
            question.items = len(left)
            question.details.append(
                f"Items: {'; '.join(each.label for each in left[:MOST_VALUES_SHOWN])}{more}"
            )
        return await ask(caller, question, key, wide_key=wide_key)


async def approve(
    caller: Caller, address: Address, level: Level, target: Target, gesture: Gesture, summary: str
) -> Approval:
    if caller.session.record.read_only and not only_reads(target, gesture):
        raise Failure("blocked", f"This chat is read-only, so it may not do this: {summary}.")
    identity = identity_of(address, target, gesture)
    consequential = is_consequential(target, gesture)
    earlier = (
        None if gesture.verb in ("scroll", "hover") else await _earlier(caller, identity, target)
    )
    reason = reason_to_ask(earlier, level) if earlier else None
    if not reason and not (consequential and level == "allow"):
        return Approval(identity, consequential, None)
    question = Question(
        topic="repeat" if reason else "action",
        title=f"{summary} on {site_of(address)}{' again' if reason else ''}?",
        details=[*([WHY[reason]] if reason else []), *_details(address, target)],
    )
    key = digest(address.origin, identity, target.seal, gesture.confirm, gesture.text, reason)
    control = target.locator.role, target.locator.name, gesture.verb == "upload"
    if caller.batch:
        grant = await _ask_in_batch(
            caller, question, key, None if reason else (address.origin, control)
        )
    else:
        wide_key = None if reason else digest(address.origin, address.path, control)
        grant = await ask(caller, question, key, wide_key=wide_key)
    return Approval(identity, consequential, grant)


async def approve_resending(caller: Caller, address: Address, document: str) -> str | None:
    """Reloading the result of a form that posts sends the form again."""
    if caller.session.record.read_only:
        raise Failure("blocked", "This chat is read-only, and reloading would send a form again.")
    if caller.session.level(address) == "develop":
        return None
    question = Question(
        topic="repeat",
        title=f"Reload this page on {site_of(address)}, and send its form again?",
        details=[WHY["consequential"], f"Page: {address.origin}{address.path[:200]}"],
    )
    return await ask(caller, question, digest(address.url, document))
