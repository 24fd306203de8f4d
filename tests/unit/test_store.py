import asyncio
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import msgpack
import pytest

from tabwitness.protocol.errors import Failure, SetupError
from tabwitness.protocol.events import Notice
from tabwitness.store.database import SYNC_SECONDS, Database
from tabwitness.store.records import SessionRecord
from tabwitness.store.schema import MIGRATIONS
from tabwitness.store.store import Store


def session(id, **fields):
    return SessionRecord(id=id, kind="chat", name=id, browser_run="r", **fields)


@pytest.fixture
def file(tmp_path):
    with closing(Database(tmp_path / "store.db")) as database:
        store = Store(database)
        store.save_session(session("s"))
        for n in range(200):
            store.events.append("s", Notice(text=f"event {n} " * 50))
    return tmp_path / "store.db"


@pytest.mark.parametrize("next_up", ["nothing", "an empty transaction", "an entry"])
def test_a_write_that_is_to_be_synced_soon_is_synced_once(file, next_up):
    statements = []

    async def write(database):
        store = Store(database)
        store.save_session(session("t"))
        database._connection.set_trace_callback(statements.append)
        database.sync_soon()
        if next_up != "nothing":
            with database.transaction():
                if next_up == "an entry":
                    store.save_session(session("u"))
        await asyncio.sleep(2 * SYNC_SECONDS)

    with closing(Database(file)) as database:
        asyncio.run(write(database))
    # SQLite syncs at the commit of a transaction that wrote, when it is set to.
    durable = re.findall(r"synchronous=FULL(.*?)COMMIT", " ".join(statements))
    assert sum("INSERT" in each or "user_version=" in each for each in durable) == 1
    assert version_of(file) == len(MIGRATIONS)


def version_of(file):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def test_migrations_run_forward_once_and_keep_the_records(file):
    later = [*MIGRATIONS, "ALTER TABLE events ADD note;", "UPDATE events SET note='moved';"]
    for _ in range(2):
        with closing(Database(file, later)) as database:
            assert len(Store(database).events.where("note='moved'")) == 200
    assert version_of(file) == len(later)


def test_a_migration_that_fails_leaves_the_file_as_it_was(file):
    with pytest.raises(SetupError):
        Database(file, [*MIGRATIONS, "DELETE FROM events; nonsense;"])
    assert version_of(file) == len(MIGRATIONS)
    with closing(Database(file)) as database:
        assert len(Store(database).events.after("s", 0)) == 200


def test_a_newer_file_is_refused_untouched(file):
    Database(file, [*MIGRATIONS, "CREATE TABLE future (x);"]).close()
    before = file.read_bytes()
    with pytest.raises(SetupError, match="newer Tabwitness"):
        Database(file)
    assert file.read_bytes() == before


def test_damage_that_shows_only_later_sets_the_file_aside_at_the_next_start(file):
    whole = file.read_bytes()
    damaged = whole[:-20_000] + b"\xff" * 20_000
    file.write_bytes(damaged)
    with closing(Database(file)) as database:
        database.on_damage = lambda: told.append(True)
        told = []
        with pytest.raises(Failure):
            Store(database).events.after("s", 0)
        assert told
    with closing(Database(file)) as database:
        (aside,) = file.parent.glob("damaged-*.db")
        assert str(aside) in database.warning
        assert aside.read_bytes() == damaged
        assert Store(database).sessions.where("1") == []


def test_a_transaction_that_fails_stores_nothing(file):
    with closing(Database(file)) as database:
        store = Store(database)

        def write_one_good_and_one_bad():
            with store.transaction():
                store.events.append("s", Notice(text="good"))
                store.events.append("no such session", Notice(text="bad"))

        with pytest.raises(Failure):
            write_one_good_and_one_bad()
        assert store.events.after("s", 200) == []


def test_retention_forgets_only_old_closed_sessions_with_all_that_is_theirs(file):
    with closing(Database(file)) as database:
        store = Store(database)
        for record in (
            session("s", closed=True, updated=1),
            session("open", updated=1),
            session("new", closed=True, updated=9),
        ):
            store.save_session(record)
        store.forget_closed_before(5)
        assert {record.id for record in store.sessions.where("1")} == {"open", "new"}
        assert store.events.where("1") == []


def holds(read, stored):
    """New fields may have appeared, and nothing else may differ."""
    if isinstance(stored, dict):
        return all(key in read and holds(read[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(read) == len(stored) and all(map(holds, read, stored))
    return read == stored


def test_a_history_in_the_first_format_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "store.db")) as connection:
        connection.executescript(Path(__file__).with_name("format-1.sql").read_text())
        names = connection.execute("SELECT name FROM sqlite_master WHERE type='table'").fetchall()
        stored = {
            name: [
                msgpack.unpackb(record)
                for (record,) in connection.execute(f"SELECT record FROM {name} ORDER BY rowid")
            ]
            for (name,) in names
        }
    with closing(Database(tmp_path / "store.db")) as database:
        for name, records in stored.items():
            read = getattr(Store(database), name).where("true ORDER BY rowid")
            assert records
            assert holds([record.model_dump() for record in read], records), name
