"""Sessions as the command line finds them: in every profile's store, whether or not its host
runs."""

import json
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from tabwitness.cli.hosts import ask_host
from tabwitness.cli.terminal import print_table, progress
from tabwitness.protocol.client import End
from tabwitness.protocol.errors import SetupError
from tabwitness.server import history, profiles
from tabwitness.settings import data_folder
from tabwitness.store.database import Database
from tabwitness.store.records import SessionRecord
from tabwitness.store.store import Store
from tabwitness.tools.exports import export

SHORTEST_ID = 4
LOCK_SECONDS = 3


@dataclass(frozen=True)
class Found:
    folder: Path
    store: Store
    record: SessionRecord


def _stores() -> Iterator[tuple[Path, Store]]:
    for folder in profiles.all_folders():
        if (file := folder / "store.db").exists():
            try:
                yield folder, Store(Database.for_reading(file))
            except SetupError as error:
                progress(str(error))


def print_sessions(search: str, most: int, as_json: bool) -> None:
    found = [
        (record, folder.name)
        for folder, store in _stores()
        for record in store.search(search, most, only_chats=False)
    ]
    listed = [
        {
            "id": record.id,
            "last_used": time.strftime("%Y-%m-%d %H:%M", time.localtime(record.updated)),
            "kind": record.kind,
            "state": "closed" if record.closed else "open",
            "profile": profile[:12],
            "rows": record.tally.rows,
            "name": record.name,
        }
        for record, profile in sorted(found, key=lambda each: -each[0].updated)[:most]
    ]
    if as_json:
        print(json.dumps({"sessions": listed}))
    elif listed:
        print_table(
            [list(listed[0]), *([str(each["id"])[:8], *list(each.values())[1:]] for each in listed)]
        )
    else:
        progress("There are none.")


def find_session(given: str) -> Found:
    stores = list(_stores())
    named = [
        Found(folder, store, record)
        for folder, store in stores
        for record in store.sessions.where("kind='shell' AND words=?", given.casefold())
        if record.name == given
    ]
    if named:
        return max(named, key=lambda found: (not found.record.closed, found.record.updated))
    clause = "id>=? AND id<? LIMIT 2", given, f"{given}~"
    matches = [
        Found(folder, store, record)
        for folder, store in stores
        for record in store.sessions.where(*clause)
    ]
    if len(matches) != 1 or len(given) < SHORTEST_ID:
        cause = "Give more of the id than" if matches else "There is no session"
        raise SetupError(f"{cause} {given[:60]!r}. `tabwitness sessions list` has them all.")
    return matches[0]


def exported(found: Found, suffix: str) -> bytes:
    if suffix == ".json":
        return json.dumps(history.audit_trail(found.store, found.record)).encode()
    if suffix == ".md":
        return history.as_markdown(found.store, found.record).encode()
    if suffix not in (".csv", ".xlsx"):
        raise SetupError("--to must end in .json, .md, .csv or .xlsx.")
    return export(found.store.table(found.record.id), suffix[1:])


async def end_session(found: Found, *, delete: bool) -> None:
    record = found.record
    found.store.database.close()
    if not await ask_host(found.folder, End, session=record.id, delete=delete):
        try:
            with (
                FileLock(found.folder / "host.lock").acquire(timeout=LOCK_SECONDS),
                closing(Database(found.folder / "store.db")) as database,
            ):
                record.closed = True
                Store(database).save_session(record)
                if delete:
                    Store(database).delete_session(record.id)
        except Timeout as error:
            raise SetupError("Its browser is starting. Try again in a moment.") from error
    for pointer in (data_folder() / "shell").glob("*.json"):
        if record.id in pointer.read_text("utf-8"):
            pointer.unlink()
