"""The one registry, and the one entrance to it that every caller uses."""

import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from pydantic import ValidationError

from tabwitness.browser.guard import confirm_options
from tabwitness.browser.session import Caller
from tabwitness.protocol.base import explain
from tabwitness.protocol.client import ToolReply
from tabwitness.protocol.errors import Code, Failure
from tabwitness.tools import acting, inspecting, navigation, reading, recording
from tabwitness.tools.replies import lines, tab_line
from tabwitness.tools.tool import Tool

log = logging.getLogger(__name__)

Tools = dict[str, Tool[Any]]


def by_name(*tools: Tool[Any]) -> Tools:
    return {tool.name: tool for tool in tools}


CLIENT_TOOLS = by_name(
    *navigation.TOOLS, *reading.TOOLS, *acting.TOOLS, *inspecting.TOOLS, *recording.TOOLS
)
ABOUT_A_TAB: tuple[Code, ...] = (
    "target_missing",
    "not_member",
    "no_focus",
    "generation_changed",
    "observer_stale",
    "handler_failed",
    "load_failed",
    "no_access",
    "policy_stop",
)
RawArguments = dict[str, Any] | str


def validate(tools: Tools, name: str, arguments: RawArguments) -> tuple[Tool[Any], Any]:
    if name not in tools:
        raise Failure("bad_arguments", f"There is no tool {name[:40]!r}. Use {', '.join(tools)}.")
    tool = tools[name]
    try:
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        return tool, tool.arguments.model_validate_json(text or "{}")
    except ValidationError as error:
        takes = ", ".join(tool.arguments.model_fields)
        raise Failure("bad_arguments", f"{explain(error)}. {name} takes: {takes}.") from error


def summarise(tools: Tools, name: str, arguments: RawArguments) -> str:
    try:
        tool, valid = validate(tools, name, arguments)
    except Failure:
        return f"Call {name[:40]}"
    return tool.summary(valid)[:200]


def news_of_tabs(caller: Caller) -> str:
    """What has happened to the group since the caller last heard."""
    tabs, anchor = caller.session.tabs, caller.session.record.anchor
    known, caller.known_tabs = caller.known_tabs, set(tabs.members)
    if known is None or caller.batch:
        return ""
    joined = [
        tab for tab in tabs.members.values() if tab.id not in known and tab.id != caller.focus
    ]
    return lines(
        *(
            f"Note: {tabs.fate(id)}{' (it was the anchor)' if id == anchor else ''}."
            for id in sorted(known - tabs.members.keys())
        ),
        *(f"Note: new in the group: {tab_line(caller, tab)}" for tab in joined),
    )


@asynccontextmanager
async def calling(caller: Caller, call: str, tool: str) -> AsyncIterator[None]:
    """Running a call again under the same id repeats none of its actions."""
    session = caller.session
    async with caller.lock:
        caller.call, caller.tool = call, tool
        caller.repeated = bool(
            session.store.journal.first("session=? AND call=?", session.id, call)
        )
        caller.has_asked, caller.texts_to_come = False, []
        await confirm_options(caller)
        yield


async def run_tool(
    caller: Caller, tools: Tools, call: str, name: str, arguments: RawArguments
) -> ToolReply:
    try:
        tool, valid = validate(tools, name, arguments)
        async with calling(caller, call, name):
            result = await tool.handler(caller, valid)
        reply = ToolReply(text=result) if isinstance(result, str) else result
        return reply.model_copy(update={"text": lines(reply.text, news_of_tabs(caller))})
    except Failure as failure:
        first, _, rest = str(failure).partition("\n")
        listing = f" {caller.session.tabs.listing()}" if failure.code in ABOUT_A_TAB else ""
        return ToolReply(text=lines(first + listing, rest, news_of_tabs(caller)), is_error=True)
    except Exception:
        log.exception("%s failed", name)
        text = "unknown: Tabwitness itself failed; its log has the cause. Look before you retry."
        return ToolReply(text=text, is_error=True)
