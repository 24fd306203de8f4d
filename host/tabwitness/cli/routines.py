"""`tabwitness routine`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tabwitness.cli.options import Export, Json, command

if TYPE_CHECKING:
    from tabwitness.cli.connection import Where

app = typer.Typer(no_args_is_help=True, help="Saved tasks, which run again with no model.")
Name = Annotated[str, typer.Argument(help="The routine's name.")]


@command(app, "list")
def list_all() -> None:
    """List the routines and their parameters."""
    from tabwitness.cli.terminal import print_table, progress
    from tabwitness.routines.files import list_routines

    routines = list_routines()
    print_table(
        [
            [each.name, ", ".join(each.parameters), each.problem or each.description]
            for each in routines
        ]
    )
    if not routines:
        progress("There are none. Save one with: tabwitness run TASK --save NAME")


@command(app)
def show(name: Name) -> None:
    """Print a routine's file, and on stderr where to edit it."""
    from tabwitness.cli.terminal import printable, progress
    from tabwitness.routines.files import existing
    from tabwitness.tools.sheets import decode

    progress(str(file := existing(name)))
    print(printable(decode(str(file), file.read_bytes())), end="")


@command(app)
def delete(name: Name) -> None:
    """Delete a routine."""
    from tabwitness.routines.files import existing

    existing(name).unlink()


@command(app)
def run(
    where: "Where",
    name: Name,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Set a parameter.")
    ] = None,
    rows: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Run for each row of this CSV or xlsx."),
    ] = None,
    export: Export = None,
    as_json: Json = False,
) -> int:
    """Replay a routine. Exit status: 0 done, 1 failed, 2 wrong usage or set-up, 3 needs you."""
    import asyncio

    from tabwitness.cli.files import read_limited
    from tabwitness.cli.run import Output, run_turn
    from tabwitness.routines.files import load_routine, prepare

    if malformed := [each for each in settings or [] if "=" not in each]:
        raise typer.BadParameter(f"write NAME=VALUE, not {malformed[0]!r}", param_hint="--set")
    if rows and export and export.exists() and rows.samefile(export):
        raise typer.BadParameter("it would overwrite the file of --rows", param_hint="--export")
    values = dict(each.split("=", 1) for each in settings or [])
    replay = prepare(
        name, load_routine(name), values, (rows.name, read_limited(rows)) if rows else None
    )
    return asyncio.run(
        run_turn(where, f"Run the routine “{name}”", replay, Output(as_json, export))
    )
