"""Opens the file safely, and runs statements on it durably."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from tabwitness.protocol.errors import Failure, SetupError
from tabwitness.store.schema import MIGRATIONS

DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
SYNC_SECONDS = 0.05


def _is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in DAMAGE


class Database:
    def __init__(self, file: Path | None, migrations: Sequence[str] = MIGRATIONS) -> None:
        """With no file, nothing touches the disk."""
        self.warning: str | None = None
        self.on_damage: Callable[[], None] = lambda: None
        self._due: asyncio.TimerHandle | None = None
        self._marker = file.with_name(f"{file.name}.is-damaged") if file else None
        try:
            version = self._version_of(file) if file else 0
            if version > len(migrations):
                raise SetupError(
                    f"{file} was written by a newer Tabwitness (format {version}; this one reads "
                    f"up to {len(migrations)}). Upgrade Tabwitness. The file was not touched."
                )
            self._connection = sqlite3.connect(file or ":memory:", isolation_level=None)
            self._connection.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON;"
                "PRAGMA foreign_keys=ON; PRAGMA temp_store=MEMORY; PRAGMA secure_delete=ON;"
                # The system caches the file too. A larger cache only makes the host grow with use.
                "PRAGMA cache_size=-256;"
            )
            for number, script in enumerate(migrations[version:], version + 1):
                self._connection.executescript(
                    f"BEGIN; {script} PRAGMA user_version={number}; COMMIT;"
                )
            self._connection.execute("PRAGMA synchronous=NORMAL")
        except sqlite3.Error as error:
            if hasattr(self, "_connection"):
                self._connection.close()
            raise SetupError(f"{file} cannot be opened: {error}. Is the disk full?") from error

    @classmethod
    def for_reading(cls, file: Path) -> Self:
        """Beside the host that writes it, so nothing is migrated, mended or set aside."""
        database = cls(None, ())
        database._connection.close()
        try:
            database._connection = sqlite3.connect(
                f"{file.as_uri()}?mode=ro", uri=True, isolation_level=None
            )
            version = database._connection.execute("PRAGMA user_version").fetchone()[0]
        except sqlite3.Error as error:
            raise SetupError(f"{file} cannot be read: {error}.") from error
        if version != len(MIGRATIONS):
            database.close()
            remedy = "Upgrade Tabwitness" if version > len(MIGRATIONS) else "Open its browser once"
            raise SetupError(f"{file} has format {version}, not {len(MIGRATIONS)}. {remedy}.")
        return database

    def _version_of(self, file: Path) -> int:
        assert self._marker
        if not file.exists():
            return 0
        if not self._marker.exists():
            try:
                with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as reader:
                    reader.execute("SELECT count(*) FROM sqlite_schema").fetchall()
                    return int(reader.execute("PRAGMA user_version").fetchone()[0])
            except sqlite3.Error as error:
                if not _is_damage(error):
                    raise
        aside = file.with_name(f"damaged-{time.time_ns()}-{file.name}")
        for suffix in "-wal", "-shm", "":
            if (part := Path(f"{file}{suffix}")).exists():
                part.rename(f"{aside}{suffix}")
        self._marker.unlink(missing_ok=True)
        self.warning = f"The history was damaged. It was set aside as {aside}, and a new one begun."
        return 0

    def execute(self, statement: str, *values: object) -> list[Any]:
        try:
            return self._connection.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            if self._marker and _is_damage(error):
                self._marker.touch()
                self.on_damage()
            raise Failure(
                "store_failed", f"The journal cannot be written ({error}). Free some disk space."
            ) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Returns once it, and all before it, would outlast a power cut. A statement outside one
        outlasts any crash but that. Never await inside one: every session shares the connection."""
        if self._connection.in_transaction:
            yield
            return
        self.execute("PRAGMA synchronous=FULL")
        changes = self._connection.total_changes
        try:
            self.execute("BEGIN IMMEDIATE")
            yield
            self.execute("COMMIT")
            # SQLite syncs only for a transaction that changed something.
            if self._due and self._connection.total_changes > changes:
                self._due.cancel()
                self._due = None
        finally:
            self._connection.rollback()
            self._connection.execute("PRAGMA synchronous=NORMAL")

    def sync_soon(self) -> None:
        """What has been written goes to the disk with the next transaction, or very soon."""
        self._due = self._due or asyncio.get_running_loop().call_later(SYNC_SECONDS, self._sync)

    def _sync(self) -> None:
        self._due = None
        # The next entry fails too if this does, and that stops its action.
        with suppress(Failure), self.transaction():
            ((version,),) = self.execute("PRAGMA user_version")
            self.execute(f"PRAGMA user_version={version}")

    def close(self) -> None:
        self._connection.close()
