"""The commands. Each imports what it needs only when it runs."""

import gc
import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tabwitness import __version__
from tabwitness.cli import routines, sessions
from tabwitness.cli.options import Export, Json, Yes, command

if TYPE_CHECKING:
    from tabwitness.cli.connection import Where

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.add_typer(routines.app, name="routine")
app.add_typer(sessions.app, name="sessions")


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
    # At the usual threshold, a third of the time that imports take goes on collecting garbage.
    gc.set_threshold(50_000)
    # A page's text must not end a finished run in a terminal that lacks its characters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


@command(app)
def start() -> None:
    """Open a browser with Tabwitness's own profile, ready to chat."""
    import asyncio

    from tabwitness.cli import own_profile

    asyncio.run(own_profile.start())


@command(app)
def setup(
    extension_id: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Also accept this id, as a store assigns one."),
    ] = None,
    user_data_dir: Annotated[
        list[Path] | None,
        typer.Option(
            file_okay=False, help="Also a browser that is started with this --user-data-dir."
        ),
    ] = None,
    wait: Annotated[
        float | None,
        typer.Option(
            min=0,
            metavar="SECONDS",
            help="How long to wait for a browser. Default: 600 at a terminal, else 0.",
            show_default=False,
        ),
    ] = None,
) -> int:
    """Connect your own browser: register the host, and put the extension where you can load it."""
    import asyncio

    from tabwitness.cli import installing

    seconds = wait if wait is not None else 600 * sys.stdin.isatty()
    return asyncio.run(installing.setup(extension_id or [], user_data_dir or [], seconds))


@command(app)
def doctor() -> int:
    """Check each link from the browser to the model, and say how to mend the first broken one."""
    import asyncio

    from tabwitness.cli.doctor import doctor

    return asyncio.run(doctor())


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
def tool(
    where: "Where",
    name: Annotated[
        str | None, typer.Argument(help="The tool. With none, they are listed.")
    ] = None,
    arguments: Annotated[
        str, typer.Argument(help="One JSON object, or - to read it from standard input.")
    ] = "{}",
    session: Annotated[
        str, typer.Option(help="It and its tabs stay until `sessions close`, or an idle hour.")
    ] = "default",
    picture: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Where screenshot puts its JPEG.")
    ] = None,
) -> int:
    """Make one tool call, such as: tabwitness tool navigate '{"url": "https://example.com"}'."""
    import asyncio

    if name is None:
        from tabwitness.tools.registry import CLIENT_TOOLS

        for each in CLIENT_TOOLS.values():
            typer.echo(
                f"{each.name}({', '.join(each.arguments.model_fields)})\n    {each.description}"
            )
        return 0
    from tabwitness.cli.shell import call_tool

    return asyncio.run(call_tool(where, name, arguments, session, picture))


@command(app)
def secret(
    site: Annotated[str, typer.Argument(help="The one site that it may be typed on.")],
    name: Annotated[str, typer.Argument(help="Models and routines type it as {{secret:NAME}}.")],
    delete: Annotated[bool, typer.Option("--delete", help="Delete it instead.")] = False,
) -> None:
    """Store a password for a site. It is asked for, or read from standard input."""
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
    from tabwitness.install.registration import extension_copy
    from tabwitness.server.upgrading import build_in

    current = build_in(extension_copy()) == build_in(extension_folder())
    typer.echo(extension_copy() if current else extension_folder())


@command(app)
def reset_profile(yes: Yes = False) -> None:
    """Wipe Tabwitness's own browser profile, and the logins in it."""
    from tabwitness.cli import own_profile

    own_profile.reset_profile(yes)


@command(app)
def uninstall(
    purge: Annotated[
        bool, typer.Option("--purge", help="Also delete chats, routines, settings and keys.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Undo `setup`. Your data stays unless you give --purge."""
    import asyncio

    from tabwitness.cli import installing

    asyncio.run(installing.uninstall(purge, yes))
