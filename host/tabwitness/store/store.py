"""Typed access to the tables. Records are msgpack; columns hold only what is searched by."""

from functools import cache
from typing import Any, Generic, TypeVar

import msgpack
from pydantic import TypeAdapter

from tabwitness.protocol.base import Message
from tabwitness.protocol.client import ToolReply
from tabwitness.protocol.events import Event
from tabwitness.store.database import Database
from tabwitness.store.records import (
    JournalEntry,
    QuestionRecord,
    Receipt,
    RefSpan,
    SessionRecord,
    TranscriptItem,
    TurnRecord,
)

R = TypeVar("R", bound=Message)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


class Table(Generic[R]):
    def __init__(self, database: Database, name: str, kind: Any) -> None:
        self._database, self._name, self._kind = database, name, kind

    def put(self, record: R, **columns: object) -> None:
        names = [*columns, "record"]
        self._database.execute(
            f"INSERT INTO {self._name} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
            f" ON CONFLICT DO UPDATE SET {', '.join(f'{n}=excluded.{n}' for n in names)}",
            *columns.values(),
            msgpack.packb(record.model_dump()),
        )

    def where(self, clause: str, *values: object) -> list[R]:
        rows = self._database.execute(f"SELECT record FROM {self._name} WHERE {clause}", *values)
        return [_adapter(self._kind).validate_python(msgpack.unpackb(row[0])) for row in rows]

    def first(self, clause: str, *values: object) -> R | None:
        return next(iter(self.where(f"{clause} LIMIT 1", *values)), None)


class Log(Table[R]):
    """Records that a session numbers from 1, with no gaps."""

    def append(self, session: str, record: R) -> int:
        query = f"SELECT coalesce(max(number), 0) + 1 FROM {self._name} WHERE session=?"
        number: int = self._database.execute(query, session)[0][0]
        self.put(record, session=session, number=number)
        return number

    def get(self, session: str, number: int) -> R | None:
        return self.first("session=? AND number=?", session, number)

    def after(self, session: str, number: int) -> list[R]:
        return self.where("session=? AND number>? ORDER BY number", session, number)


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.transaction = database.transaction
        self.sessions = Table[SessionRecord](database, "sessions", SessionRecord)
        self.events = Log[Event](database, "events", Event)
        self.transcript = Log[TranscriptItem](database, "transcript", TranscriptItem)
        self.results = Log[ToolReply](database, "results", ToolReply)
        self.receipts = Log[Receipt](database, "receipts", Receipt)
        self.refs = Table[RefSpan](database, "refs", RefSpan)
        self.turns = Table[TurnRecord](database, "turns", TurnRecord)
        self.questions = Table[QuestionRecord](database, "questions", QuestionRecord)
        self.journal = Table[JournalEntry](database, "journal", JournalEntry)

    def save_session(self, record: SessionRecord) -> None:
        self.sessions.put(record, id=record.id, updated=record.updated, closed=record.closed)

    def save_turn(self, turn: TurnRecord) -> None:
        self.turns.put(turn, id=turn.id, session=turn.session, running=turn.ended is None)

    def save_question(self, session: str, record: QuestionRecord) -> None:
        columns = {"id": record.question.id, "key": record.key, "state": record.state}
        self.questions.put(record, session=session, **columns)

    def save_entry(self, session: str, entry: JournalEntry) -> None:
        self.journal.put(
            entry,
            id=entry.ticket.id,
            session=session,
            call=entry.call,
            identity=entry.identity,
            tab=entry.tab,
            state=entry.state,
        )

    def forget_closed_before(self, time: float) -> None:
        self.database.execute("DELETE FROM sessions WHERE closed AND updated<?", time)
