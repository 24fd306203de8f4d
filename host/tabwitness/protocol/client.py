"""Between the host and a local client (`run`, `mcp`), as msgpack over the local socket."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from tabwitness.protocol.addresses import is_loopback, site_pattern
from tabwitness.protocol.base import Message
from tabwitness.protocol.events import Logged, TurnEnded
from tabwitness.protocol.page import File
from tabwitness.protocol.panel import Answer


def _site(text: str) -> str:
    site_pattern(text)
    return text


def _loopback_site(text: str) -> str:
    if not is_loopback(site_pattern(text).host):
        raise ValueError(f"{text!r} is not on this computer; develop is for loopback hosts only")
    return text


Site = Annotated[str, AfterValidator(_site)]


class SiteLevels(Message):
    block: list[Site] = Field(default_factory=list)
    ask: list[Site] = Field(default_factory=list)
    allow: list[Site] = Field(default_factory=list)
    trust: list[Site] = Field(default_factory=list)
    develop: list[Annotated[str, AfterValidator(_loopback_site)]] = Field(default_factory=list)


class ModelChoice(Message):
    model: str
    base_url: str | None
    key: str | None = Field(repr=False)
    context_tokens: int


class Attach(Message):
    """First on every connection. The client names its session, so attaching again is harmless."""

    type: Literal["attach"] = "attach"
    protocol: int
    session: str
    kind: Literal["run", "mcp"]
    name: str
    sites: SiteLevels
    files: list[File] = Field(default_factory=list)
    has_terminal: bool
    after: int


class Call(Message):
    """A number that the host has seen before gets the same result and is not run again."""

    type: Literal["call"] = "call"
    number: int
    tool: str
    arguments: dict[str, Any]


class RunTask(Message):
    type: Literal["run_task"] = "run_task"
    number: int
    text: str
    url: str | None
    model: ModelChoice


class Cancel(Message):
    type: Literal["cancel"] = "cancel"
    number: int


class Leave(Message):
    """Closes the session or, before the browser is made to quit, all of them."""

    type: Literal["leave"] = "leave"
    number: int
    everything: bool


Numbered = Call | RunTask | Leave
FromClient = Annotated[
    Attach | Call | RunTask | Cancel | Answer | Leave, Field(discriminator="type")
]


class ToolReply(Message):
    type: Literal["tool_reply"] = "tool_reply"
    text: str
    is_error: bool = False
    jpeg: bytes | None = Field(default=None, repr=False)


class TaskReply(Message):
    type: Literal["task_reply"] = "task_reply"
    ended: TurnEnded


class Left(Message):
    type: Literal["left"] = "left"
    browser_in_use: bool


class Result(Message):
    type: Literal["result"] = "result"
    number: int
    value: Annotated[ToolReply | TaskReply | Left, Field(discriminator="type")]


class Rejected(Message):
    type: Literal["rejected"] = "rejected"
    message: str


ToClient = Annotated[Result | Logged | Rejected, Field(discriminator="type")]
