"""The commands and their options. Each imports what it needs only when it runs."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tabwitness import __version__

if TYPE_CHECKING:
    from tabwitness.cli.connection import Where

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

Sites = list[str] | None
OwnBrowser = Annotated[
    bool,
    typer.Option("--own-browser", help="Use Tabwitness's own browser, even if yours is connected."),
]
Headless = Annotated[
    bool, typer.Option("--headless", help="Use a throwaway browser with no window and no logins.")
]
Allow = Annotated[
    Sites, typer.Option(metavar="HOST", help="Read and use this site without asking.")
]
Trust = Annotated[
    Sites, typer.Option(metavar="HOST", help="Also buy, send and sign in there without asking.")
]
Develop = Annotated[
    Sites, typer.Option(metavar="HOST", help="Your own app on this computer: almost nothing asks.")
]
Block = Annotated[Sites, typer.Option(metavar="HOST", help="Never open or read this site.")]
Files = Annotated[
    list[Path] | None,
    typer.Option(exists=True, dir_okay=False, help="A file that may be uploaded to a page."),
]


@contextmanager
def _setup_errors_exit() -> Iterator[None]:
    from tabwitness.protocol.errors import SetupError

    try:
        yield
    except (SetupError, OSError) as error:
        typer.echo(f"tabwitness: {error}", err=True)
        raise typer.Exit(2) from error


def _where(own_browser: bool, headless: bool, files: list[Path] | None, **levels: Sites) -> "Where":
    from pydantic import ValidationError

    from tabwitness.cli.connection import Where
    from tabwitness.cli.files import load_files
    from tabwitness.protocol.sites import SiteLevels

    try:
        sites = SiteLevels(**{level: hosts or [] for level, hosts in levels.items()})
    except ValidationError as error:
        fault = error.errors()[0]
        message = fault["msg"].removeprefix("Value error, ")
        raise typer.BadParameter(message, param_hint=f"--{fault['loc'][0]}") from error
    with _setup_errors_exit():
        return Where(own_browser, headless, sites, load_files(files or []))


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


@app.command()
def start() -> None:
    """Open a browser with Tabwitness's own profile, ready to chat."""
    from tabwitness.cli import own_profile

    with _setup_errors_exit():
        asyncio.run(own_profile.start())


@app.command()
def run(
    task: Annotated[str, typer.Argument(help="What to do, in your own words.")],
    url: Annotated[
        str | None, typer.Option(help="The page to start on. Its site is allowed.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the result as one object.")
    ] = False,
    own_browser: OwnBrowser = False,
    headless: Headless = False,
    allow: Allow = None,
    trust: Trust = None,
    develop: Develop = None,
    block: Block = None,
    file: Files = None,
) -> None:
    """Run one task. Exit status: 0 done, 1 failed, 2 wrong usage or set-up, 3 needs you."""
    from tabwitness.cli.run import run_task

    where = _where(
        own_browser, headless, file, allow=allow, trust=trust, develop=develop, block=block
    )
    with _setup_errors_exit():
        status = asyncio.run(run_task(task, url, where, as_json))
    raise typer.Exit(status)


@app.command()
def mcp(
    own_browser: OwnBrowser = False,
    headless: Headless = False,
    allow: Allow = None,
    trust: Trust = None,
    develop: Develop = None,
    block: Block = None,
    file: Files = None,
) -> None:
    """Serve the tools over MCP on standard input and output."""
    from tabwitness.cli.mcp import serve

    asyncio.run(
        serve(
            _where(
                own_browser, headless, file, allow=allow, trust=trust, develop=develop, block=block
            )
        )
    )


@app.command()
def extension() -> None:
    """Print the folder of the unpacked extension."""
    from tabwitness.install.bundled import extension_folder

    with _setup_errors_exit():
        typer.echo(extension_folder())


@app.command()
def reset_profile(
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Wipe Tabwitness's own browser profile, and the logins in it."""
    from tabwitness.cli import own_profile

    with _setup_errors_exit():
        own_profile.reset_profile(yes)
