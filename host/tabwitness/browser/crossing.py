"""Asks before text that was read on one site enters another."""

from tabwitness.browser.guard import admit, ask_once
from tabwitness.browser.secrets import PLACEHOLDER
from tabwitness.browser.session import Caller, Session
from tabwitness.policy.flow import Outgoing, comes_from, essence, parts_of_address
from tabwitness.policy.repeats import digest
from tabwitness.policy.sites import site_of
from tabwitness.protocol.addresses import Address
from tabwitness.protocol.events import Question

# Of what was last sent to a site, so that text sent a few characters at a time is still seen whole.
TAIL_CHARS = 40
MOST_CLEARED = 200


def _users_words(session: Session) -> list[str]:
    store = session.store
    return [
        session.browser.settings().instructions,
        *(
            each.text
            for turn in store.turns.where("session=?", session.id)
            for each in turn.messages
        ),
        *(
            each.reply
            for each in store.questions.where("session=? AND key LIKE 'ask %'", session.id)
        ),
        *(each.text for each in session.files.values() if not each.from_page),
    ]


async def _check(
    caller: Caller, address: Address, outgoing: list[Outgoing], later: list[str]
) -> None:
    session, site = caller.session, site_of(address)
    if session.level(address) != "allow" or not outgoing:
        return
    sources = session.readings.by_site()
    own_text = sources.pop(site, "")
    cleared = session.record.cleared.get(site, [])
    supplied = [*_users_words(session), *cleared] if sources else []
    innocent = "\n".join([own_text, *map(essence, supplied)])

    def origins(part: Outgoing) -> set[str]:
        return {
            name for name, text in sources.items() if comes_from(part, text, innocent.__contains__)
        }

    # Whole values are judged alone; joining them would make runs that nobody wrote.
    scraps = "".join(part.text for part in outgoing if part.is_value and len(part.text) < 4)
    tail = (session.scraps_sent.get(site, "") + scraps)[-TAIL_CHARS:] if scraps else ""
    crossing = {
        part.text: found
        for part in [*outgoing, Outgoing(tail, is_value=False)]
        if (found := origins(part))
    }
    if crossing:
        # The rest of the call is shown too, since it gets only this one question.
        crossing |= {text: found for text in later if (found := origins(Outgoing(text)))}
        names = ", ".join(sorted(set().union(*crossing.values())))
        title = f"Enter text from {names} on {site}?"
        details = [f"Into: {address.url[:300]}", *(f"Text: {text[:2000]}" for text in crossing)]
        question = Question(topic="flow", title=title, details=details)
        await ask_once(caller, question, digest(site, list(crossing)), f"flow {names} to {site}")
        session.record.cleared[site] = [*cleared, *crossing][-MOST_CLEARED:]
        session.save()
    if scraps:
        session.scraps_sent[site] = tail


async def admit_text(caller: Caller, address: Address, texts: list[str]) -> None:
    outgoing = [Outgoing(bare) for text in texts if (bare := PLACEHOLDER.sub("", text))]
    await _check(caller, address, outgoing, caller.texts_to_come)


async def admit_address(caller: Caller, address: Address) -> None:
    """An address that is followed just as a page wrote it carries nothing new."""
    if await admit(caller, address) != "allow":
        return
    if not caller.session.readings.showed_address(address.url):
        await _check(caller, address, parts_of_address(address.url, site_of(address)), [])
