"""Between a panel and the host. The worker only relays these."""

from typing import Annotated, Literal

from pydantic import Field

from tabwitness.protocol.base import Message
from tabwitness.protocol.events import Logged, SessionKind, TurnEnded
from tabwitness.protocol.sites import Level, SiteLevels
from tabwitness.protocol.tabs import Color


class Watch(Message):
    """Sent on every connection. With no session, the host picks the window's latest chat."""

    type: Literal["watch"] = "watch"
    session: str | None
    after: int
    window: int
    incognito: bool


class SharedTab(Message):
    id: int
    url: str


class Send(Message):
    """The panel repeats this until the turn shows in the log; `turn` makes that harmless."""

    type: Literal["send"] = "send"
    turn: str
    text: str
    tabs: list[SharedTab]
    read_only: bool


class Control(Message):
    type: Literal["control"] = "control"
    action: Literal["stop", "close", "watch", "unwatch"]


class Answer(Message):
    type: Literal["answer"] = "answer"
    question: str
    allow: bool
    # A site, from now on; or the like of this action or text, up to `times` times in this task.
    scope: Literal["once", "always", "task"] = "once"
    times: int = Field(default=1, ge=1, le=1000)


class Reveal(Message):
    type: Literal["reveal"] = "reveal"
    tab: str


class ConnectModel(Message):
    type: Literal["connect_model"] = "connect_model"
    model: str
    base_url: str
    key: str


class SetSite(Message):
    type: Literal["set_site"] = "set_site"
    site: str
    # None takes it off every list.
    level: Level | None


class SecretName(Message):
    site: str
    name: str


class SetSecret(SecretName):
    type: Literal["set_secret"] = "set_secret"
    # None deletes it.
    value: str | None = Field(repr=False)


FromPanel = Annotated[
    Watch | Send | Control | Answer | Reveal | ConnectModel | SetSite | SetSecret,
    Field(discriminator="type"),
]


class ProviderInfo(Message):
    prefix: str
    label: str
    key_variables: list[str]
    default_url: str | None
    example: str


class SessionSummary(Message):
    id: str
    kind: SessionKind
    name: str
    waiting: bool


class Overview(Message):
    type: Literal["overview"] = "overview"
    model: str | None
    base_url: str | None
    providers: list[ProviderInfo]
    sessions: list[SessionSummary]
    warnings: list[str]
    sites: SiteLevels
    secrets: list[SecretName]


class Backlog(Message):
    type: Literal["backlog"] = "backlog"
    session: str
    kind: SessionKind
    # False for a chat that has not begun, or an incognito one that a restart has lost.
    known: bool
    read_only: bool
    events: list[Logged]


class Draft(Message):
    """The model's reply so far. It is not logged; the finished text is."""

    type: Literal["draft"] = "draft"
    session: str
    text: str


class Unstored(Message):
    """The end of a turn that the log has no room for."""

    type: Literal["unstored"] = "unstored"
    session: str
    event: TurnEnded


class Pill(Message):
    tab: str
    title: str
    url: str
    anchor: bool
    focus: bool


class Strip(Message):
    type: Literal["strip"] = "strip"
    session: str
    sequence: int
    color: Color | None
    pills: list[Pill]
    watching: bool


class Saved(Message):
    type: Literal["saved"] = "saved"
    request: str


class Refusal(Message):
    type: Literal["refusal"] = "refusal"
    request: str
    text: str


ToPanel = Annotated[
    Overview | Backlog | Logged | Draft | Unstored | Strip | Saved | Refusal,
    Field(discriminator="type"),
]
