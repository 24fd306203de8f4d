"""What travels over native messaging."""

from typing import Annotated, Any, Literal

from pydantic import Field

from tabwitness.protocol.base import Message
from tabwitness.protocol.commands import Command
from tabwitness.protocol.errors import Problem
from tabwitness.protocol.panel import FromPanel, ToPanel
from tabwitness.protocol.tabs import Roster


class Hello(Message):
    type: Literal["hello"] = "hello"
    protocol: int
    version: str
    profile: str
    browser_run: str
    browser: str
    brand: str = "Chromium"


class Reply(Message):
    type: Literal["reply"] = "reply"
    id: int
    answer: Any = None
    problem: Problem | None = None


class RosterChanged(Message):
    type: Literal["roster"] = "roster"
    roster: Roster


class RosterStale(Message):
    """Sent at once on any change. Rosters up to this sequence no longer say how things are."""

    type: Literal["stale"] = "stale"
    session: str
    sequence: int


class PanelSaid(Message):
    type: Literal["from_panel"] = "from_panel"
    panel: int
    # None when the panel has closed.
    message: FromPanel | None


WorkerFrame = Annotated[
    Hello | Reply | RosterChanged | RosterStale | PanelSaid, Field(discriminator="type")
]


class Welcome(Message):
    type: Literal["welcome"] = "welcome"
    protocol: int
    version: str
    # The extension's build that goes with this host, if the worker may reload itself to get it.
    build: str


class Ready(Message):
    type: Literal["ready"] = "ready"


class Fault(Message):
    """A frame could not be used or, if `fatal`, the host cannot serve at all."""

    type: Literal["fault"] = "fault"
    message: str
    fatal: bool


class Request(Message):
    type: Literal["request"] = "request"
    id: int
    command: Command


class TellPanel(Message):
    type: Literal["to_panel"] = "to_panel"
    panel: int
    message: ToPanel


class Chunk(Message):
    """A piece of the JSON text of a frame that is too large for Chrome."""

    type: Literal["chunk"] = "chunk"
    text: str
    last: bool


HostFrame = Annotated[
    Welcome | Ready | Fault | Request | TellPanel | Chunk, Field(discriminator="type")
]
