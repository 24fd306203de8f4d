"""The commands. Each imports what it needs only when it runs."""

from typing import TYPE_CHECKING, Annotated

import typer

from tabwitness import __version__
from tabwitness.cli import routines
from tabwitness.cli.options import Export, Json, Yes, command

if TYPE_CHECKING:
    from tabwitness.cli.connection import Where

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.add_typer(routines.app, name="routine")


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"tabwitness {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """A browser agent that stays in its tab group and never submits twice."""


@command(app)
def start() -> None:
    """Open a browser with Tabwitness's own profile, ready to chat."""
    import asyncio

    from tabwitness.cli import own_profile

    asyncio.run(own_profile.start())


@command(app)
def demo(where: "Where", export: Export = None, as_json: Json = False) -> int:
    """Replay a routine on a bundled practice site. It needs no model and no key."""
    import asyncio

    from tabwitness.cli.run import Output, run_turn

    return asyncio.run(run_turn(where, "Demo", "demo", Output(as_json, export)))


@command(app)
def run(
    where: "Where",
    task: Annotated[str, typer.Argument(help="What to do, in your own words.")],
    url: Annotated[
        str | None, typer.Option(help="The page to start on. Its site is allowed.")
    ] = None,
    export: Export = None,
    save: Annotated[
        str | None, typer.Option(metavar="NAME", help="Save it as a routine once it is done.")
    ] = None,
    as_json: Json = False,
) -> int:
    """Run one task. Exit status: 0 done, 1 failed, 2 wrong usage or set-up, 3 needs you."""
    import asyncio

    from tabwitness.agent.providers import choose_model
    from tabwitness.cli.run import Output, run_turn
    from tabwitness.protocol.addresses import web_address
    from tabwitness.protocol.errors import SetupError
    from tabwitness.routines.files import require_free
    from tabwitness.settings import load_settings

    if not task.strip():
        raise SetupError("The task is empty. Say what to do, in quotes.")
    if url is not None and not web_address(url):
        raise SetupError(f"--url needs a whole http or https address, not {url!r}.")
    if save is not None:
        require_free(save)
    model = choose_model(load_settings(), in_panel=False)
    return asyncio.run(run_turn(where, task, model, Output(as_json, export, save), url))


@command(app)
def mcp(where: "Where") -> None:
    """Serve the tools over MCP on standard input and output."""
    import asyncio

    from tabwitness.cli.mcp import serve

    asyncio.run(serve(where))


@command(app)
def secret(
    site: Annotated[str, typer.Argument(help="The one site that it may be typed on.")],
    name: Annotated[str, typer.Argument(help="Models and routines type it as {{secret:NAME}}.")],
    delete: Annotated[bool, typer.Option("--delete", help="Delete it instead.")] = False,
) -> None:
    """Store a password for a site. It is asked for, or read from standard input."""
    import sys

    from tabwitness.browser.secrets import save_secret

    def value() -> str:
        return (
            str(typer.prompt("Value", hide_input=True))
            if sys.stdin.isatty()
            else sys.stdin.readline().rstrip("\r\n")
        )

    save_secret(site, name, None if delete else value())


@command(app)
def extension() -> None:
    """Print the folder of the unpacked extension."""
    from tabwitness.install.bundled import extension_folder

    typer.echo(extension_folder())


@command(app)
def reset_profile(yes: Yes = False) -> None:
    """Wipe Tabwitness's own browser profile, and the logins in it."""
    from tabwitness.cli import own_profile

    own_profile.reset_profile(yes)
