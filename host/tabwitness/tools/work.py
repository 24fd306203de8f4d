"""What the loop and a routine have in common: a turn's work, and calls that the user watches."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass

from tabwitness.browser import journal
from tabwitness.browser.session import Session
from tabwitness.protocol.client import ToolReply
from tabwitness.protocol.events import Notice, StepEnded, TurnStatus
from tabwitness.store.records import JournalEntry, TurnRecord

LONGEST_DETAIL = 2000
FOR_THE_USER = ("needs_approval:", "policy_stop:", "unknown:")


@dataclass(frozen=True)
class Ending:
    status: TurnStatus
    text: str
    from_model: bool = False
    can_continue: bool = False
    paused: bool = False
    needs_setup: bool = False


class Slept(BaseException):
    """The computer was asleep, so whatever was about to happen must be thought over."""


class Work(ABC):
    """All its state is in the store, so running it again continues it."""

    SLEEP_SECONDS = 5.0

    def __init__(self, session: Session, turn: TurnRecord) -> None:
        self.session, self.turn = session, turn
        self.last_awake = time.time()

    def check_awake(self) -> None:
        if time.time() - self.last_awake > self.SLEEP_SECONDS:
            raise Slept

    @abstractmethod
    async def run(self, interruption: str | None) -> Ending: ...


def report_step(session: Session, call: str, reply: ToolReply, entries: list[JournalEntry]) -> None:
    # The user hears of a doubt from us, whatever the model makes of it.
    for entry in entries:
        if entry.state == "unknown":
            session.emit(Notice(text=journal.account(entry)))
    did = [entry.summary for entry in entries if entry.state == "ran" and entry.locator]
    detail = reply.text[:LONGEST_DETAIL]
    session.emit(StepEnded(call=call, ok=not reply.is_error, did=did, detail=detail))
