"""`tabwitness mcp`: one session, whose browser is found or started at the first call."""

import asyncio
import json
from collections.abc import Callable
from typing import Any

from pydantic import Field, ValidationError

from tabwitness.agent.providers import choose_model
from tabwitness.cli.connection import Connection, Where
from tabwitness.cli.signals import on_interrupt
from tabwitness.cli.terminal import in_words
from tabwitness.protocol.base import explain
from tabwitness.protocol.client import RunTask, TaskReply, ToolReply
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.events import Event
from tabwitness.routines.files import list_routines, load_routine, prepare
from tabwitness.server.client import BrowserGone
from tabwitness.server.mcp import Listed, serve_mcp
from tabwitness.settings import load_settings
from tabwitness.tools.registry import CLIENT_TOOLS
from tabwitness.tools.replies import lines
from tabwitness.tools.tool import Arguments, schema_of

MOST_ROW_CHARS = 60_000


class TaskArguments(Arguments):
    task: str
    url: str | None = None


class RoutineArguments(Arguments):
    name: str
    values: dict[str, str] = Field(default_factory=dict)
    rows: list[dict[str, str]] = Field(default_factory=list)


def _list_tools() -> list[Listed]:
    listed = [
        Listed(tool.name, tool.description, tool.schema(), tool.effect)
        for tool in CLIENT_TOOLS.values()
    ]
    try:
        has_model = bool(load_settings().model)
    except SetupError:
        has_model = False
    if has_model:
        about = (
            "Hands a whole task, starting at `url`, to Tabwitness's own agent. Returns its answer."
        )
        listed.append(Listed("run_task", about, schema_of(TaskArguments), "act"))
    if routines := [
        f"{each.name}({', '.join(each.parameters)})" for each in list_routines() if not each.problem
    ]:
        about = (
            "Replays a saved routine, with `values` for its parameters, "
            f"or once for each of `rows`: {'; '.join(routines)}"
        )
        listed.append(Listed("run_routine", about, schema_of(RoutineArguments), "act"))
    return listed


def _turn_for(tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    if tool == "run_task":
        task = TaskArguments.model_validate(arguments)
        return {
            "text": task.task,
            "url": task.url,
            "how": choose_model(load_settings(), in_panel=False),
        }
    run = RoutineArguments.model_validate(arguments)
    replay = prepare(run.name, load_routine(run.name), run.values, run.rows or None)
    return {"text": f"Run the routine “{run.name}”", "url": None, "how": replay}


def _as_reply(done: TaskReply, session: str) -> ToolReply:
    ended, rows, room = done.ended, [], MOST_ROW_CHARS
    for row in done.rows:
        rows.append(
            json.dumps(
                row.model_dump(exclude={"quotes", "seen"}, exclude_defaults=True),
                ensure_ascii=False,
            )
        )
        if (room := room - len(rows[-1])) < 0:
            rows.append(
                f"{len(done.rows) - len(rows)} more rows: tabwitness sessions export {session} "
                "--to FILE.csv"
            )
            break
    sources = [
        f"{each.mark} {each.url if each.verified else 'is unverified'}" for each in ended.citations
    ]
    code = {"done": "", "needs_user": "needs_approval: "}.get(ended.status, "rejected: ")
    return ToolReply(text=lines(code + ended.text, *sources, *rows), is_error=bool(code))


class _Bridge:
    def __init__(self, where: Where) -> None:
        self.connection = Connection(where, "mcp", "", on_event=self._heard)
        self._opening = asyncio.Lock()
        self._listeners: list[Callable[[str], None]] = []

    def _heard(self, event: Event) -> None:
        if words := in_words(event):
            for listener in self._listeners:
                listener(words.strip("· "))

    async def _send(self, client_name: str, tool: str, arguments: dict[str, Any]) -> ToolReply:
        client = self.connection.client
        turn = _turn_for(tool, arguments) if tool in ("run_task", "run_routine") else None
        async with self._opening:
            client.attach.name = client_name[:80]
            which = "" if client.connected else await self.connection.open()
        reply = await (client.request(RunTask, **turn) if turn else client.call(tool, arguments))
        reply = _as_reply(reply, client.attach.session) if isinstance(reply, TaskReply) else reply
        assert isinstance(reply, ToolReply)
        return reply.model_copy(update={"text": lines(reply.text, which)})

    async def call(
        self,
        client_name: str,
        tool: str,
        arguments: dict[str, Any],
        on_progress: Callable[[str], None],
    ) -> ToolReply:
        self._listeners.append(on_progress)
        try:
            return await self._send(client_name, tool, arguments)
        except BrowserGone as gone:
            return ToolReply(text=f"unknown: {gone} Check before you repeat it.", is_error=True)
        except ValidationError as error:
            return ToolReply(text=f"bad_arguments: {explain(error)}.", is_error=True)
        except SetupError as error:
            return ToolReply(text=f"handler_failed: {error}", is_error=True)
        finally:
            self._listeners.remove(on_progress)


async def serve(where: Where) -> None:
    bridge, ending = _Bridge(where), asyncio.Event()
    on_interrupt(ending.set)
    serving = asyncio.create_task(
        serve_mcp(_list_tools, bridge.call, [file.name for file in where.files])
    )
    serving.add_done_callback(lambda _: ending.set())
    await ending.wait()
    await bridge.connection.close()
    if serving.done():
        serving.result()
