"""The write-ahead journal: the only way that an action leaves the host."""

import secrets
import time
from collections.abc import Callable

from tabwitness.browser.questions import use_grant
from tabwitness.browser.session import Caller, Session
from tabwitness.protocol.commands import Deed, Perform, Recall
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.page import Outcome, Ticket
from tabwitness.store.records import JournalEntry

# After this, neither the worker nor the page will start the action.
TICKET_SECONDS = 6.0
REPLY_SECONDS = 20.0


def new_entry(caller: Caller, step: str, summary: str, tab_key: str | None = None) -> JournalEntry:
    ticket = Ticket(id=secrets.token_hex(12), expires_ms=1000 * (time.time() + TICKET_SECONDS))
    return JournalEntry(
        ticket=ticket,
        call=caller.call,
        step=step,
        summary=summary,
        turn=caller.turn,
        began=time.time(),
        browser_run=caller.session.browser.hello.browser_run,
        tab=tab_key,
    )


def _complete(session: Session, entry: JournalEntry, outcome: Outcome | None) -> None:
    store, entry.outcome = session.store, outcome
    entry.state = "unknown" if outcome is None else "ran" if outcome.ran else "not_sent"
    try:
        if entry.state == "not_sent" and entry.grant:
            with store.transaction():
                # Two callers can reconcile one entry at once, and its grant comes back only once.
                if not store.journal.first("id=? AND state='not_sent'", entry.ticket.id):
                    use_grant(session, entry.grant, -1)
                store.save_entry(session.id, entry)
        else:
            store.save_entry(session.id, entry)
            store.database.sync_soon()
    except Failure as failure:
        raise Failure("unknown", f"{account(entry)} {failure.message}") from failure


async def reconcile(session: Session, entry: JournalEntry) -> JournalEntry:
    """Asks the worker, and through it the page, what became of an action that is in doubt."""
    if entry.state in ("begun", "unknown"):
        command = Recall(
            session=session.id,
            ticket=entry.ticket,
            browser_run=entry.browser_run,
            tab=entry.tab,
            frame=entry.frame,
            instance=entry.instance,
        )
        try:
            outcome = (await session.browser.link.call(command, REPLY_SECONDS)).outcome
        except Failure:
            outcome = None
        _complete(session, entry, outcome)
    return entry


async def reconcile_in_flight(session: Session) -> None:
    for entry in session.store.journal.where("state='begun' AND session=?", session.id):
        await reconcile(session, entry)


async def entries_of(session: Session, call: str) -> list[JournalEntry]:
    """The last word on each step of a call."""
    entries = session.store.journal.where("session=? AND call=? ORDER BY rowid", session.id, call)
    latest = {entry.step: entry for entry in entries}
    return [await reconcile(session, entry) for entry in latest.values()]


async def entries_under(session: Session, thread: str) -> list[JournalEntry]:
    """Of all the calls whose ids start with this one and a space."""
    clause = "session=? AND call>? AND call<? ORDER BY rowid"
    entries = session.store.journal.where(clause, session.id, f"{thread} ", f"{thread}!")
    return [await reconcile(session, entry) for entry in entries]


def account(entry: JournalEntry) -> str:
    fate = {"ran": "was done", "not_sent": "was not done"}.get(entry.state)
    return f"{entry.summary}: this {fate or 'may or may not have been done'}."


def _require_known(entry: JournalEntry) -> Outcome:
    if entry.outcome is None:
        advice = "Look at the page to see; doing it again needs the user's word."
        raise Failure("unknown", f"{account(entry)} {advice}")
    return entry.outcome


async def already_done(caller: Caller, step: str) -> Outcome | None:
    """For a call that is run again after a restart. None means that it is safe to send now."""
    if not caller.repeated:
        return None
    entries = await entries_of(caller.session, caller.call)
    entry = next((entry for entry in entries if entry.step == step), None)
    return _require_known(entry) if entry and entry.state != "not_sent" else None


async def perform(
    caller: Caller, entry: JournalEntry, deed: Deed, mint: Callable[[], str] | None = None
) -> Outcome:
    """A timeout or a closed channel is never a retry: it is reconciled, or it is unknown."""
    session = caller.session
    try:
        with session.store.transaction():
            entry.receipt = mint() if mint else None
            session.store.save_entry(session.id, entry)
            if entry.grant:
                use_grant(session, entry.grant)
    except Failure as failure:
        raise Failure(failure.code, f"{failure.message} Nothing was sent.") from failure
    command = Perform(session=session.id, ticket=entry.ticket, deed=deed)
    try:
        outcome = await session.browser.link.call(command, REPLY_SECONDS)
    except Failure:
        await reconcile(session, entry)
    else:
        _complete(session, entry, outcome)
    return _require_known(entry)


def require_success(outcome: Outcome) -> Outcome:
    if outcome.problem:
        raise Failure(outcome.problem.code, outcome.problem.message)
    if not outcome.ran:
        raise Failure(
            "handler_failed", "The action never reached the page. It is safe to try again."
        )
    return outcome
