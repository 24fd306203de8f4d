"""One turn in a new session: a task, a routine or the demo. Its result goes to stdout."""

import asyncio
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from tabwitness.cli.connection import Connection, Where
from tabwitness.cli.signals import on_interrupt
from tabwitness.cli.terminal import Terminal, print_table, printable, progress
from tabwitness.protocol import events
from tabwitness.protocol.client import How, RunTask, TaskReply, ToolReply
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.rows import Row
from tabwitness.server.client import BrowserGone
from tabwitness.tools.exports import as_objects, export, format_of

EXIT_STATUS = {"done": 0, "failed": 1, "stopped": 1, "needs_user": 3}
MOST_ROWS_PRINTED = 50


@dataclass(frozen=True)
class Output:
    as_json: bool = False
    export: Path | None = None
    save: str | None = None

    def check(self) -> None:
        """Before the work, so that none of it is done in vain."""
        if self.export:
            format_of(self.export.name)
            if not os.access(self.export if self.export.exists() else self.export.parent, os.W_OK):
                raise SetupError(f"{self.export} cannot be written. Does its folder exist?")


def _print_rows(rows: list[Row]) -> None:
    shown = [row for row in rows if not row.quarantined][:MOST_ROWS_PRINTED]
    fields = list(dict.fromkeys(name for row in shown for name in row.values))

    def cell(row: Row, name: str) -> str:
        mark = " (unverified)" * (name in row.unverified) + " (derived)" * (name in row.derived)
        return "" if row.values.get(name) is None else f"{str(row.values[name])[:60]}{mark}"

    if shown:
        print()
        print_table(
            [
                [*fields, "receipt", "page"],
                *([*(cell(row, name) for name in fields), row.receipt, row.url] for row in shown),
            ]
        )
    if len(rows) > len(shown):
        progress(
            f"{len(rows) - len(shown)} more rows, or quarantined ones, are not shown. "
            "Use --export or --json."
        )


def _report(reply: TaskReply, session: str, output: Output) -> None:
    ended = reply.ended
    if output.as_json:
        rows = as_objects(reply.rows)
        result = {
            "status": ended.status,
            "answer": ended.text,
            "session": session,
            "rows": rows["rows"],
            "usage": ended.usage.model_dump(exclude={"cached_tokens"}, exclude_none=True),
        }
        more = {
            "quarantined": rows["quarantined"],
            "citations": [each.model_dump() for each in ended.citations],
        }
        print(json.dumps(result | {key: value for key, value in more.items() if value}))
    if not ended.from_model and ended.status != "done":
        progress(ended.text)
    elif not output.as_json:
        print(printable(ended.text))
    if not output.as_json:
        for each in ended.citations:
            progress(
                f"[{each.receipt}] {each.url} “{each.quote}”"
                if each.verified
                else f"{each.mark} is unverified."
            )
        _print_rows([] if output.export else reply.rows)
    # A run that failed before its first row must not wipe last week's file.
    if output.export and (reply.rows or ended.status == "done"):
        output.export.write_bytes(export(reply.rows, format_of(output.export.name)))
        doubtful = sum(bool(row.unverified) for row in reply.rows)
        progress(f"Wrote {len(reply.rows)} rows to {output.export}; {doubtful} are unverified.")
    if reply.saving:
        progress(reply.saving)


async def run_turn(
    where: Where, text: str, how: How, output: Output, url: str | None = None
) -> int:
    output.check()
    terminal = Terminal(headless=where.headless)
    connection = Connection(
        where,
        "run",
        " ".join(text.split()),
        has_terminal=terminal.asks_here,
        on_event=terminal.show,
    )
    terminal.send, session = connection.client.send, connection.client.attach.session
    try:
        progress(await connection.open())
        on_interrupt(connection.client.stop_task)
        try:
            reply = await connection.client.request(
                RunTask, text=text, url=url, how=how, save=output.save
            )
        except BrowserGone as gone:
            ended = events.TurnEnded(
                turn="", status="needs_user", text=str(gone), usage=events.Usage()
            )
            reply = TaskReply(ended=ended, rows=[])
        if isinstance(reply, ToolReply):
            raise SetupError(reply.text)
        assert isinstance(reply, TaskReply)
        _report(reply, session, output)
        if how == "demo" and not where.headless and sys.stdin.isatty():
            on_interrupt((looked := asyncio.Event()).set)
            progress("Have a look at the tabs. Ctrl+C closes them.")
            await looked.wait()
    finally:
        await connection.close()
    return 2 if reply.ended.needs_setup else EXIT_STATUS[reply.ended.status] or int(reply.unsaved)
