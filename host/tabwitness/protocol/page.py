"""The fixed set of requests that a page script answers.

A page numbers its refs from 1 and writes them into text between U+0001 and U+0002; the host
turns them into the session's refs. A frame's place is its slot between U+0003 and U+0002.
"""

from typing import Annotated, Any, Literal

from pydantic import Field

from tabwitness.protocol.base import AnsweredBy, Message, Nothing
from tabwitness.protocol.errors import Problem

MOST_FILE_MIB = 25

Verb = Literal[
    "click",
    "double_click",
    "right_click",
    "hover",
    "type",
    "select",
    "check",
    "uncheck",
    "press",
    "scroll",
    "drag",
    "upload",
]


class Signs(Message):
    """What a page shows of being a wall. The host judges them."""

    status: int
    password: bool
    card: bool
    captcha: bool
    fields: int
    prose_chars: int


class PageState(Message):
    instance: str
    token: str
    url: str
    title: str
    ready: Literal["loading", "interactive", "complete"]
    ref_count: int
    signs: Signs


class Perception(Message):
    page: PageState
    text: str
    left_out: str
    # Which lines belong together; see policy/layout.py.
    layout: str = ""
    # In base64, in place of the text, when the document is a PDF.
    pdf: str | None = None


class Perceive(Message, AnsweredBy[Perception]):
    op: Literal["perceive"] = "perceive"
    mode: Literal["state", "view", "find", "main", "whole", "layout", "log", "boxes", "selection"]
    start: int | None = None
    query: str = ""
    links: bool = False
    budget_tokens: int = 0
    wait_ms: int = 0


class Locator(Message):
    """Names a control in a way that outlives its ref."""

    role: str
    name: str
    context: str


class FormFacts(Message):
    method: str
    action: str
    search: bool
    has_file: bool


class FieldValue(Message):
    label: str
    value: str


class Target(Message):
    """An element, and what operating it would set off."""

    page: PageState
    ref: int
    role: str
    name: str
    # What names the row or card that it is in, by which a routine tells it from its twins.
    row: str
    # For Enter in a field these describe the form's button, which is what really gets pressed.
    locator: Locator
    hints: str
    activates: bool
    # A page tool that the page does not mark as read-only.
    writes: bool
    submits: FormFacts | None
    link: str | None
    values: list[FieldValue]
    amounts: list[str]
    secret: bool
    credentials: bool
    # It is a search field, or in a search form.
    searches: bool
    guarded: Literal["card", "captcha"] | None
    # A digest of the above and of the hidden fields. The page acts only while it still holds.
    seal: str
    # Earlier actions during which a request began that the main-world companion did not report.
    strayed: list[str]


class Spot(Message):
    """An element by ref or by name, or a point of the viewport. With none, wherever the keys go."""

    ref: int | None = None
    name: str | None = None
    role: str | None = None
    # Set by a routine, which also overlooks a price that has changed in the name.
    row: str | None = None
    x: float | None = None
    y: float | None = None


class Gesture(Message):
    """For `page_tool`, the spot's name is the tool's, and `text` is its arguments as JSON."""

    verb: Literal[Verb, "page_tool"]
    at: Spot = Field(default_factory=Spot)
    to: Spot | None = None
    text: str = ""
    place: Literal["replace", "append", "prepend"] = "replace"
    confirm: bool = False


class Resolve(Message, AnsweredBy[Target]):
    op: Literal["resolve"] = "resolve"
    gesture: Gesture


class Ticket(Message):
    id: str
    expires_ms: float


class Outcome(Message):
    """`ran` is false only when it is certain that nothing was done."""

    ran: bool
    problem: Problem | None = None
    tab: str | None = None


class File(Message):
    name: str
    media_type: str
    base64: str = Field(repr=False)


class Act(Message, AnsweredBy[Outcome]):
    op: Literal["act"] = "act"
    ticket: Ticket
    instance: str
    token: str
    ref: int
    seal: str
    gesture: Gesture
    files: list[File]
    # The text holds a stored secret, so the field's value is never shown again.
    conceal: bool


class Travel(Message, AnsweredBy[Outcome]):
    op: Literal["travel"] = "travel"
    ticket: Ticket
    to: Literal["back", "forward", "reload"]


class Traffic(Message):
    """A request that an action set off. `method` is empty if it is not known."""

    method: str
    url: str
    beacon: bool
    graphql_query: bool
    state: Literal["pending", "ok", "failed"]


class Dialog(Message):
    kind: Literal["alert", "confirm", "prompt", "leave"]
    text: str
    accepted: bool


class Changes(Message):
    mutated: bool
    added_text: list[str]
    alerted: bool
    items_changed: bool
    values_changed: bool


class Effects(Message):
    """What followed the last action."""

    leaving: bool
    busy: bool
    # Why the control does not hold what the action put in it.
    rejected: str | None
    traffic: list[Traffic]
    dialogs: list[Dialog]
    new_tabs: list[str]
    errors: list[str]
    downloads: list[str]
    # What a page tool returned.
    result: str | None
    # None if the script did not watch the action, as after a restart.
    changes: Changes | None


class Settled(Message):
    effects: Effects
    # The answer to the request that came with it. None if that failed, or the page was not at rest.
    ahead: Any


class Settle(Message, AnsweredBy[Settled]):
    """May be sent right behind its action, and fails unless that goes well."""

    op: Literal["settle"] = "settle"
    action: str
    wait_ms: int
    # What the host would ask next, which saves it a round trip.
    ahead: Perceive | Resolve | None = None


class AwaitText(Message, AnsweredBy[Nothing]):
    op: Literal["await_text"] = "await_text"
    text: str
    gone: bool
    wait_ms: int


class Highlight(Message, AnsweredBy[Nothing]):
    op: Literal["highlight"] = "highlight"
    line: str
    # Among the lines that say the same.
    nth: int


class Finding(Message):
    """What became of an action. With no outcome, nobody can tell."""

    outcome: Outcome | None


class RecallAction(Message, AnsweredBy[Finding]):
    op: Literal["recall_action"] = "recall_action"
    action: str
    instance: str


class Invalidate(Message, AnsweredBy[Nothing]):
    op: Literal["invalidate"] = "invalidate"


class AnnounceFrames(Message, AnsweredBy[Nothing]):
    op: Literal["announce_frames"] = "announce_frames"


class UnsentInput(Message):
    present: bool


class CheckInput(Message, AnsweredBy[UnsentInput]):
    op: Literal["check_input"] = "check_input"


class Objection(Message):
    objects: bool


class CheckLeaving(Message, AnsweredBy[Objection]):
    """Whether the page would ask "Leave site?". With `confirm`, it is kept from asking."""

    op: Literal["check_leaving"] = "check_leaving"
    confirm: bool


class AimAtFrame(Message, AnsweredBy[Nothing]):
    """Brings a child frame on to the screen, or fails because something covers it."""

    op: Literal["aim_at_frame"] = "aim_at_frame"
    slot: str


# The host may pass these to a page as they are. The rest act, or are the worker's own.
PageQuery = Annotated[
    Perceive | Resolve | Settle | AwaitText | Highlight | Invalidate, Field(discriminator="op")
]
PageRequest = Annotated[
    Perceive
    | Resolve
    | Settle
    | AwaitText
    | Highlight
    | Invalidate
    | Act
    | Travel
    | RecallAction
    | AnnounceFrames
    | CheckInput
    | CheckLeaving
    | AimAtFrame,
    Field(discriminator="op"),
]
