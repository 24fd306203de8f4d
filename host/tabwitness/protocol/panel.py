"""Between a panel and the host. The worker only relays these."""

from typing import Annotated, Literal

from pydantic import Field

from tabwitness.protocol.base import Message
from tabwitness.protocol.events import Logged, SessionKind, TurnEnded
from tabwitness.protocol.page import File
from tabwitness.protocol.routines import RoutineSummary
from tabwitness.protocol.rows import Item, Row, Tally, Value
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
    """Starts a turn, or corrects the one that runs. The panel repeats it until the log has `id`."""

    type: Literal["send"] = "send"
    id: str
    text: str
    tabs: list[SharedTab]
    files: list[File]
    read_only: bool
    # It goes on with the last turn's task.
    continues: bool


class ListEarlier(Message):
    type: Literal["list_earlier"] = "list_earlier"
    before: int


class Search(Message):
    type: Literal["search"] = "search"
    text: str = Field(max_length=500)


class Rename(Message):
    type: Literal["rename"] = "rename"
    session: str
    name: str


class Delete(Message):
    type: Literal["delete"] = "delete"
    session: str


class ExportChat(Message):
    type: Literal["export_chat"] = "export_chat"
    session: str


class Control(Message):
    type: Literal["control"] = "control"
    action: Literal["stop", "pause", "take_over", "close", "watch", "unwatch"]


class Answer(Message):
    type: Literal["answer"] = "answer"
    question: str
    allow: bool
    # A site, from now on; or the like of this action or text, up to `times` times in this task.
    scope: Literal["once", "always", "task"] = "once"
    times: int = Field(default=1, ge=1, le=10_000)
    # For a question of the model's own.
    text: str = Field(default="", max_length=100_000)


class Reveal(Message):
    type: Literal["reveal"] = "reveal"
    tab: str


class ConnectModel(Message):
    type: Literal["connect_model"] = "connect_model"
    model: str
    base_url: str
    key: str = Field(repr=False)


class ListModels(Message):
    type: Literal["list_models"] = "list_models"
    prefix: str
    base_url: str
    key: str = Field(repr=False)


class FindModels(Message):
    """Looks for keys in the environment, and for servers on this computer."""

    type: Literal["find_models"] = "find_models"


class Preferences(Message):
    instructions: str
    limit: int
    groups: bool
    linger_seconds: float
    max_steps: int
    max_minutes: float
    max_cost: float


class SetPreferences(Message):
    type: Literal["set_preferences"] = "set_preferences"
    preferences: Preferences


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


class ListRows(Message):
    type: Literal["list_rows"] = "list_rows"
    skip: int = Field(ge=0)


class ListItems(Message):
    type: Literal["list_items"] = "list_items"
    batch: str


class ExportRows(Message):
    type: Literal["export_rows"] = "export_rows"
    format: Literal["csv", "xlsx", "json"]


class ShowEvidence(Message):
    """For a cell, `values` is its row, which must still be one record on the page."""

    type: Literal["show_evidence"] = "show_evidence"
    receipt: str
    quote: str
    values: dict[str, Value]
    field: str


class ListRoutines(Message):
    type: Literal["list_routines"] = "list_routines"


class SaveRoutine(Message):
    type: Literal["save_routine"] = "save_routine"
    turn: str
    name: str


class DeleteRoutine(Message):
    type: Literal["delete_routine"] = "delete_routine"
    name: str


class RunRoutine(Message):
    type: Literal["run_routine"] = "run_routine"
    id: str
    # None for the demo.
    name: str | None
    values: dict[str, str]
    rows: File | None


ResultsRequest = ListRows | ListItems | ExportRows | ListRoutines | SaveRoutine | DeleteRoutine
SettingsRequest = ConnectModel | ListModels | FindModels | SetPreferences | SetSite | SetSecret
HistoryRequest = Search | Rename | Delete | ExportChat
FromPanel = Annotated[
    Watch
    | ListEarlier
    | Send
    | Control
    | Answer
    | Reveal
    | ShowEvidence
    | RunRoutine
    | ResultsRequest
    | SettingsRequest
    | HistoryRequest,
    Field(discriminator="type"),
]


class ProviderInfo(Message):
    prefix: str
    label: str
    key_variables: list[str]
    default_url: str | None
    example: str
    # Where a key is made.
    key_page: str | None = None


class Offer(Message):
    """A provider that needs no key pasted. `source` is a variable's name or a server's."""

    prefix: str
    base_url: str | None
    source: str
    local: bool


class Offers(Message):
    type: Literal["offers"] = "offers"
    offers: list[Offer]


class Models(Message):
    type: Literal["models"] = "models"
    prefix: str
    names: list[str]


class SessionSummary(Message):
    id: str
    kind: SessionKind
    name: str
    waiting: bool
    running: bool
    updated: float


class Found(Message):
    type: Literal["found"] = "found"
    text: str
    sessions: list[SessionSummary]


class Download(Message):
    type: Literal["download"] = "download"
    file: File


class Overview(Message):
    type: Literal["overview"] = "overview"
    model: str | None
    base_url: str | None
    providers: list[ProviderInfo]
    sessions: list[SessionSummary]
    warnings: list[str]
    sites: SiteLevels
    secrets: list[SecretName]
    preferences: Preferences
    # What `--profile` takes to mean this browser profile, if it is the user's own.
    profile: str | None


class Backlog(Message):
    type: Literal["backlog"] = "backlog"
    session: str
    name: str
    kind: SessionKind
    # False for a chat that has not begun, or an incognito one that a restart has lost.
    known: bool
    read_only: bool
    tally: Tally
    # The turn that runs, which may have begun before these events.
    running: str | None
    # The latest ones. If they do not follow on from the panel's, they replace them.
    events: list[Logged]


class Earlier(Message):
    type: Literal["earlier"] = "earlier"
    session: str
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


class Rows(Message):
    type: Literal["rows"] = "rows"
    session: str
    skip: int
    rows: list[Row]


class Items(Message):
    type: Literal["items"] = "items"
    batch: str
    items: list[Item]


class Routines(Message):
    type: Literal["routines"] = "routines"
    routines: list[RoutineSummary]


class Saved(Message):
    type: Literal["saved"] = "saved"
    request: str
    text: str = ""


class Refusal(Message):
    type: Literal["refusal"] = "refusal"
    request: str
    text: str


ToPanel = Annotated[
    Overview
    | Backlog
    | Earlier
    | Logged
    | Draft
    | Unstored
    | Strip
    | Offers
    | Models
    | Found
    | Download
    | Rows
    | Items
    | Routines
    | Saved
    | Refusal,
    Field(discriminator="type"),
]
