"""Questions to the user. They are stored, so a call that is run again after a restart finds its
question still waiting, or its answer."""

import asyncio
import secrets
import time
from contextlib import suppress
from typing import Literal

from tabwitness.browser.session import Caller, Session
from tabwitness.policy.sites import loosenings
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.events import Answered, Question
from tabwitness.protocol.panel import Answer
from tabwitness.settings import save_site
from tabwitness.store.records import QuestionRecord


def _conclude(
    session: Session, record: QuestionRecord, answer: Literal["allowed", "denied", "expired"]
) -> None:
    record.state = answer
    limits = session.browser.settings().turns
    record.expires = time.time() + 60 * (
        limits.max_minutes if record.uses_left > 1 else limits.resume_minutes
    )
    topic, stored = record.question.topic, session.record
    with session.store.transaction():
        session.store.save_question(session.id, record)
        logged = session.log(Answered(id=record.question.id, answer=answer, text=record.reply))
        if answer == "allowed" and record.site:
            (stored.sign_in_sites if topic == "sign_in" else stored.allowed_sites).append(
                record.site
            )
        # A later command may have proposed more than this question showed.
        if (
            topic == "options"
            and stored.proposed
            and answer != "expired"
            and record.question.details == loosenings(stored.proposed)
        ):
            stored.options = stored.proposed if answer == "allowed" else stored.options
            stored.proposed = None
        session.save()
    session.broadcast(logged)
    session.declare()
    session.question_changed.set()


def answer(session: Session, given: Answer) -> None:
    """An answer never acts by itself; it only lets the identical request through."""
    expire_questions(session)
    for record in session.pending_questions():
        if record.question.id != given.question:
            continue
        if (
            given.allow
            and given.scope == "always"
            and record.question.topic == "site"
            and record.site
        ):
            save_site(record.site, "allow")
            # The settings allow it now, and taking it out of them must end that.
            record.site = None
        # For a list, a no covers every item too, or it would be asked once for each.
        items = record.question.items
        if record.wide_key and (given.scope == "task" if given.allow else items):
            record.key, record.uses_left = record.wide_key, items or given.times
        if record.question.topic == "ask":
            record.reply = session.browser.secrets.scrub(given.text)
        _conclude(session, record, "allowed" if given.allow else "denied")


def expire_questions(session: Session) -> None:
    for record in session.pending_questions():
        if record.expires <= time.time():
            _conclude(session, record, "expired")


def withdraw_questions(session: Session) -> None:
    """Ends whatever waits, and voids the grants that were not used."""
    for record in session.pending_questions():
        _conclude(session, record, "expired")
    for record in session.store.questions.where("session=? AND state='allowed'", session.id):
        record.state = "expired"
        session.store.save_question(session.id, record)


def use_grant(session: Session, grant: str, uses: int = 1) -> None:
    """A use of -1 gives it back, for an action that was never sent."""
    record = session.store.questions.first("id=?", grant)
    if record and record.state in ("allowed", "used"):
        record.uses_left -= uses
        record.state = "allowed" if record.uses_left > 0 else "used"
        session.store.save_question(session.id, record)


def _standing(caller: Caller, key: str) -> QuestionRecord | None:
    """The same question, if it still waits or its answer still counts."""
    session = caller.session
    record = session.store.questions.first(
        "session=? AND key=? ORDER BY rowid DESC", session.id, key
    )
    if not record or record.state in ("used", "expired") or record.expires <= time.time():
        return None
    return record if record.state != "denied" or record.turn == caller.turn else None


def _put(
    caller: Caller, question: Question, key: str, site: str | None, wide_key: str | None
) -> QuestionRecord:
    session = caller.session
    if caller.tool == "act" and caller.has_asked:
        advice = "One act asks only once, so send this step and the rest in a new one."
        raise Failure("needs_approval", f"Another question is needed: {question.title} {advice}")
    expires = time.time() + 60 * session.browser.settings().turns.question_minutes
    question.id = secrets.token_hex(8)
    record = QuestionRecord(
        question=question, key=key, wide_key=wide_key, site=site, turn=caller.turn, expires=expires
    )
    with session.store.transaction():
        session.store.save_question(session.id, record)
        logged = session.log(question)
    caller.has_asked = True
    session.broadcast(logged)
    session.declare()
    return record


async def ask(
    caller: Caller,
    question: Question,
    key: str,
    site: str | None = None,
    wide_key: str | None = None,
) -> str:
    """Returns the id of the grant, or fails. Allowing a `site` lasts for the session."""
    session = caller.session
    asked = " ".join([question.title, *question.details[:1]])
    if session.browser.kind == "headless" and not session.has_terminal:
        raise Failure("needs_approval", f"Nobody can be asked in a headless browser: {asked}")
    expire_questions(session)
    record = (_standing(caller, wide_key) if wide_key else None) or _standing(caller, key)
    record = record or _put(caller, question, key, site, wide_key)
    patience = session.browser.settings().turns.client_wait_seconds
    give_up = time.time() + patience if caller.turn is None else record.expires
    while record.state == "pending" and time.time() < give_up:
        session.question_changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(min(give_up, record.expires) - time.time()):
                await session.question_changed.wait()
        expire_questions(session)
        record = session.store.questions.first("id=?", record.question.id) or record
    # Pages that are read side by side share a question, and the first to wake uses its answer.
    shared = record.state == "used" and question.topic not in ("action", "repeat")
    if record.state == "allowed" or shared:
        return record.question.id
    if record.state == "denied":
        # A no lasts for the turn. A client has no turns, so it hears it once and may ask again.
        if caller.turn is None:
            record.expires = time.time()
            session.store.save_question(session.id, record)
        raise Failure("blocked", f"The user answered no, so do not try another way: {asked}")
    if record.state == "pending":
        advice = "Tell them to look in the browser, then make the same call again."
        raise Failure("needs_approval", f"The user has not answered yet: {asked} {advice}")
    raise Failure("needs_approval", f"The user did not answer in time: {asked}")
