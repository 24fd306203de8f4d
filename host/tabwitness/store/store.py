"""Typed access to the tables. Records are msgpack; columns hold only what is searched by."""

from collections.abc import Iterator
from functools import cache
from typing import Any, Generic, TypeVar

import msgpack
from pydantic import TypeAdapter

from tabwitness.protocol.base import Message
from tabwitness.protocol.client import ToolReply
from tabwitness.protocol.events import Event, Logged
from tabwitness.protocol.rows import Item, Row
from tabwitness.protocol.tabs import Generation
from tabwitness.store.database import Database
from tabwitness.store.records import (
    Attachment,
    BatchRecord,
    Fold,
    JournalEntry,
    QuestionRecord,
    Receipt,
    RefSpan,
    RowRecord,
    SessionRecord,
    TranscriptItem,
    TurnRecord,
)

R = TypeVar("R", bound=Message)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _name_of(generation: Generation) -> str:
    return f"{generation.document} {generation.token}"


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

    def each(self, clause: str, *values: object) -> Iterator[R]:
        """Parses only those that are taken."""
        rows = self._database.execute(f"SELECT record FROM {self._name} WHERE {clause}", *values)
        return (_adapter(self._kind).validate_python(msgpack.unpackb(row[0])) for row in rows)

    def where(self, clause: str, *values: object) -> list[R]:
        return list(self.each(clause, *values))

    def first(self, clause: str, *values: object) -> R | None:
        return next(self.each(f"{clause} LIMIT 1", *values), None)


class Log(Table[R]):
    """Records that a session numbers from 1, with no gaps."""

    def count(self, session: str) -> int:
        query = f"SELECT coalesce(max(number), 0) FROM {self._name} WHERE session=?"
        return int(self._database.execute(query, session)[0][0])

    def append(self, session: str, record: R, **columns: object) -> int:
        number = self.count(session) + 1
        self.put(record, session=session, number=number, **columns)
        return number

    def get(self, session: str, number: int) -> R | None:
        return self.first("session=? AND number=?", session, number)

    def after(self, session: str, number: int, most: int = -1) -> list[R]:
        return self.where("session=? AND number>? ORDER BY number LIMIT ?", session, number, most)


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.transaction = database.transaction
        self.sessions = Table[SessionRecord](database, "sessions", SessionRecord)
        self.events = Log[Event](database, "events", Event)
        self.transcript = Table[TranscriptItem](database, "transcript", TranscriptItem)
        self.folds = Table[Fold](database, "folds", Fold)
        self.attachments = Table[Attachment](database, "attachments", Attachment)
        self.results = Log[ToolReply](database, "results", ToolReply)
        self.receipts = Log[Receipt](database, "receipts", Receipt)
        self.rows = Log[RowRecord](database, "rows", RowRecord)
        self.batches = Table[BatchRecord](database, "batches", BatchRecord)
        self.items = Table[Item](database, "items", Item)
        self.refs = Table[RefSpan](database, "refs", RefSpan)
        self.turns = Table[TurnRecord](database, "turns", TurnRecord)
        self.questions = Table[QuestionRecord](database, "questions", QuestionRecord)
        self.journal = Table[JournalEntry](database, "journal", JournalEntry)

    def save_session(self, record: SessionRecord) -> None:
        self.sessions.put(
            record,
            id=record.id,
            updated=record.updated,
            closed=record.closed,
            kind=record.kind,
            words=record.name.casefold(),
        )

    def save_turn(self, turn: TurnRecord) -> None:
        said = [*(message.text for message in turn.messages), turn.ended.text if turn.ended else ""]
        self.turns.put(
            turn,
            id=turn.id,
            session=turn.session,
            running=turn.ended is None,
            words="\n".join(said).casefold(),
        )

    def save_receipt(self, receipt: Receipt) -> int:
        generation = _name_of(receipt.observed[0]) if receipt.text else None
        return self.receipts.append(receipt.session, receipt, generation=generation)

    def receipts_of(self, session: str, generation: Generation, most: int) -> list[int]:
        """The numbers of the latest that hold text."""
        query = (
            "SELECT number FROM receipts WHERE session=? AND generation=? ORDER BY number DESC "
            "LIMIT ?"
        )
        return [row[0] for row in self.database.execute(query, session, _name_of(generation), most)]

    def table(
        self, session: str, skip: int = 0, most: int = -1, *, turn: str | None = None
    ) -> list[Row]:
        clause = "session=? ORDER BY place, number LIMIT ? OFFSET ?"
        return [
            each.row
            for each in self.rows.where(clause, session, most, skip)
            if turn in (None, each.turn)
        ]

    def last_turn(self, session: str) -> TurnRecord | None:
        return self.turns.first("session=? ORDER BY rowid DESC", session)

    def logged(self, session: str, after: int, most: int = -1) -> list[Logged]:
        return [
            Logged(session=session, sequence=number, event=event)
            for number, event in enumerate(self.events.after(session, after, most), after + 1)
        ]

    def search(self, text: str, most: int, *, only_chats: bool) -> list[SessionRecord]:
        """The latest sessions that have every word in their name, their messages or answers."""
        words = text.casefold().split()[:20]
        has = " AND (instr(words, ?) OR id IN (SELECT session FROM turns WHERE instr(words, ?)))"
        return self.sessions.where(
            f"(kind='chat' OR NOT ?){has * len(words)} ORDER BY updated DESC LIMIT ?",
            only_chats,
            *(word for word in words for _ in range(2)),
            most,
        )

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

    def delete_session(self, session: str) -> None:
        self.database.execute("DELETE FROM sessions WHERE id=?", session)
        # The write-ahead log would keep the deleted pages readable until it was next reused.
        self.database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def forget_closed_before(self, time: float) -> None:
        self.database.execute("DELETE FROM sessions WHERE closed AND updated<?", time)
