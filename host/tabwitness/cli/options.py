"""What several commands share: the options that choose a browser, and the exit on a set-up
fault."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from tabwitness.cli.connection import Where

Sites = list[str] | None
Json = Annotated[bool, typer.Option("--json", help="Print the result as one object.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
Export = Annotated[
    Path | None, typer.Option(dir_okay=False, help="Write the rows to this .csv, .xlsx or .json.")
]
PANEL = "Browser and sites"


@contextmanager
def setup_errors_exit() -> Iterator[None]:
    from tabwitness.protocol.errors import SetupError

    try:
        yield
    except (SetupError, OSError) as error:
        from tabwitness.cli.terminal import progress

        progress(f"tabwitness: {error}")
        raise typer.Exit(2) from error


def _option(*names: str, help: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=PANEL, **more)


def _where(
    own_browser: Annotated[
        bool,
        _option("--own-browser", help="Use Tabwitness's own browser, even if yours is connected."),
    ] = False,
    headless: Annotated[
        bool, _option("--headless", help="Use a throwaway browser with no window and no logins.")
    ] = False,
    profile: Annotated[
        str | None,
        _option(metavar="ID", help="Which of your browser profiles, if several are open."),
    ] = None,
    allow: Annotated[
        Sites, _option(metavar="HOST", help="Read and use this site without asking.")
    ] = None,
    trust: Annotated[
        Sites, _option(metavar="HOST", help="Also buy, send and sign in there without asking.")
    ] = None,
    develop: Annotated[
        Sites, _option(metavar="HOST", help="Your own app on this computer: almost nothing asks.")
    ] = None,
    block: Annotated[Sites, _option(metavar="HOST", help="Never open or read this site.")] = None,
    file: Annotated[
        list[Path] | None,
        _option(
            exists=True, dir_okay=False, help="A file to attach, which may be uploaded to a page."
        ),
    ] = None,
) -> "Where":
    from pydantic import ValidationError

    from tabwitness.cli.connection import Where
    from tabwitness.cli.files import load_files
    from tabwitness.protocol.sites import SiteLevels

    try:
        sites = SiteLevels(
            allow=allow or [], trust=trust or [], develop=develop or [], block=block or []
        )
    except ValidationError as error:
        fault = error.errors()[0]
        message = fault["msg"].removeprefix("Value error, ")
        raise typer.BadParameter(message, param_hint=f"--{fault['loc'][0]}") from error
    if profile and (own_browser or headless):
        raise typer.BadParameter(
            "it names a browser of yours, not Tabwitness's own", param_hint="--profile"
        )
    return Where(own_browser, headless, sites, load_files(file or []), profile)


def command(app: typer.Typer, name: str | None = None) -> Callable[[Callable[..., Any]], None]:
    """Registers a command, which may return its exit status. One whose first parameter is `where`
    gets the options that choose a browser."""

    def register(function: Callable[..., Any]) -> None:
        own = dict(inspect.signature(function).parameters)
        shared = inspect.signature(_where).parameters if own.pop("where", None) else {}

        @wraps(function)
        def run(**given: Any) -> None:
            with setup_errors_exit():
                where = [_where(**{key: given.pop(key) for key in shared})] if shared else []
                raise typer.Exit(function(*where, **given) or 0)

        parameters = [*own.values(), *shared.values()]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        app.command(name)(run)

    return register
