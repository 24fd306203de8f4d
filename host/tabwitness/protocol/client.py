"""Between the host and a local client (`run`, `mcp`), as msgpack over the local socket."""

from typing import Annotated, Any, Literal

from pydantic import Field

from tabwitness.protocol.base import Message
from tabwitness.protocol.events import Logged, TurnEnded
from tabwitness.protocol.page import File
from tabwitness.protocol.panel import Answer
from tabwitness.protocol.routines import Replay
from tabwitness.protocol.rows import Row
from tabwitness.protocol.sites import SiteLevels


class ModelChoice(Message):
    model: str
    base_url: str | None
    key: str | None = Field(repr=False)
    context_tokens: int
    # None leaves it to what is known of the model.
    vision: bool | None = None


ClientKind = Literal["run", "mcp", "shell"]
How = ModelChoice | Replay | Literal["demo"]


class Attach(Message):
    """First on every connection. The client names its session, so attaching again is harmless."""

    type: Literal["attach"] = "attach"
    protocol: int
    session: str
    kind: ClientKind
    name: str
    sites: SiteLevels
    files: list[File] = Field(default_factory=list)
    has_terminal: bool
    # The last event that it has had. None means that it wants only those to come.
    after: int | None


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
    how: How
    # Saves it as a routine of this name, if it is done.
    save: str | None = None


class Cancel(Message):
    type: Literal["cancel"] = "cancel"
    number: int


class Leave(Message):
    """Closes the session or, before the browser is made to quit, all of them."""

    type: Literal["leave"] = "leave"
    number: int
    everything: bool


class End(Message):
    """Closes some other session, for the user at the command line."""

    type: Literal["end"] = "end"
    number: int
    session: str
    delete: bool


class Outlast(Message):
    """Is answered when that session has closed, or has not opened in good time."""

    type: Literal["outlast"] = "outlast"
    number: int
    session: str


class Inspect(Message):
    type: Literal["inspect"] = "inspect"
    number: int


Numbered = Call | RunTask | Leave | End | Outlast | Inspect
FromClient = Annotated[Attach | Cancel | Answer | Numbered, Field(discriminator="type")]


class ToolReply(Message):
    type: Literal["tool_reply"] = "tool_reply"
    text: str
    is_error: bool = False
    jpeg: bytes | None = Field(default=None, repr=False)


class TaskReply(Message):
    type: Literal["task_reply"] = "task_reply"
    ended: TurnEnded
    # What the turn recorded.
    rows: list[Row]
    # What became of saving it, and whether that failed.
    saving: str = ""
    unsaved: bool = False


class Left(Message):
    type: Literal["left"] = "left"
    browser_in_use: bool


class Inspected(Message):
    type: Literal["inspected"] = "inspected"
    host_version: str
    extension_version: str
    origins: list[str]


Value = ToolReply | TaskReply | Left | Inspected


class Result(Message):
    type: Literal["result"] = "result"
    number: int
    value: Annotated[Value, Field(discriminator="type")]


class Rejected(Message):
    type: Literal["rejected"] = "rejected"
    message: str


ToClient = Annotated[Result | Logged | Rejected, Field(discriminator="type")]
