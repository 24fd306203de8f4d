"""`tabwitness sessions`."""

from pathlib import Path
from typing import Annotated

import typer

from tabwitness.cli.options import Json, Yes, command

app = typer.Typer(
    no_args_is_help=True, help="The history and audit trail of every browser profile."
)
Session = Annotated[
    str, typer.Argument(help="The start of its id, or the name given to --session.")
]


@command(app, "list")
def list_all(
    search: Annotated[
        str, typer.Option(help="Only those with these words in a message or answer.")
    ] = "",
    most: Annotated[int, typer.Option(min=1, help="How many to list.")] = 30,
    as_json: Json = False,
) -> None:
    """List sessions, the latest first."""
    from tabwitness.cli import stores

    stores.print_sessions(search, most, as_json)


@command(app)
def show(session: Session) -> None:
    """Print a session's messages and steps, and its journal of actions."""
    from tabwitness.cli import stores
    from tabwitness.cli.terminal import printable
    from tabwitness.server.history import as_markdown

    found = stores.find_session(session)
    print(printable(as_markdown(found.store, found.record)), end="")


@command(app)
def export(
    session: Session,
    to: Annotated[
        Path | None,
        typer.Option(
            dir_okay=False,
            help="A .json for everything, a .md for the chat, or a .csv or .xlsx for the rows.",
        ),
    ] = None,
) -> None:
    """Write a session out. With no --to, print its whole audit trail as JSON."""
    from tabwitness.cli import stores

    data = stores.exported(stores.find_session(session), to.suffix.lower() if to else ".json")
    if to:
        to.write_bytes(data)
    else:
        print(data.decode())


@command(app)
def close(session: Session) -> None:
    """Close a session and the tabs that it opened. Its history stays."""
    import asyncio

    from tabwitness.cli import stores

    asyncio.run(stores.end_session(stores.find_session(session), delete=False))


@command(app)
def delete(session: Session, yes: Yes = False) -> None:
    """Close a session, and delete its history for good."""
    import asyncio
    import sys

    from tabwitness.cli import stores
    from tabwitness.cli.terminal import printable

    found = stores.find_session(session)
    if sys.stdin.isatty() and not yes:
        typer.confirm(printable(f"Delete “{found.record.name}” for good?"), abort=True)
    asyncio.run(stores.end_session(found, delete=True))
