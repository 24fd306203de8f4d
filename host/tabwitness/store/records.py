"""What is stored. A change that old files would not satisfy needs a migration in schema.py."""

from typing import Annotated, Any, Literal

from pydantic import Field

from tabwitness.protocol.base import Message
from tabwitness.protocol.events import Question, SessionKind, TurnEnded, Usage
from tabwitness.protocol.page import File, Gesture, Locator, Outcome, Ticket
from tabwitness.protocol.panel import SharedTab
from tabwitness.protocol.routines import Replay
from tabwitness.protocol.rows import Row, Tally
from tabwitness.protocol.sites import SiteLevels
from tabwitness.protocol.tabs import Color, Generation, Status

Verdict = Literal[
    "verified",
    "target_missing",
    "handler_failed",
    "observer_stale",
    "generation_changed",
    "policy_stop",
    "unknown",
]


class SessionRecord(Message):
    id: str
    kind: SessionKind
    name: str
    browser_run: str
    updated: float = 0
    closed: bool = False
    incognito: bool = False
    window: int | None = None
    color: Color | None = None
    status: Status = "idle"
    # The user wants the focused tab in front.
    watching: bool = False
    options: SiteLevels = Field(default_factory=SiteLevels)
    # Options that loosen the policy, until the user has confirmed them.
    proposed: SiteLevels | None = None
    allowed_sites: list[str] = Field(default_factory=list)
    sign_in_sites: list[str] = Field(default_factory=list)
    # For each site, the text from elsewhere that the user has let into it.
    cleared: dict[str, list[str]] = Field(default_factory=dict)
    read_only: bool = False
    tally: Tally = Field(default_factory=Tally)
    # What the model asked to keep.
    notes: list[str] = Field(default_factory=list)
    # From the worker's key to our tab id.
    tab_ids: dict[str, str] = Field(default_factory=dict)
    tabs_named: int = 0
    anchor: str | None = None
    # From a caller's name to its tab id.
    focus: dict[str, str] = Field(default_factory=dict)


class Place(Message):
    tab: str
    generation: Generation | None = None
    # The worker's name for the tab, which the journal uses.
    key: str | None = None


class Receipt(Message):
    attempt: str
    session: str
    turn: str | None
    caller: str
    tool: str
    tool_version: str
    browser_version: str
    before: Place | None
    requested: Place
    resolved: Place | None = None
    # One for each frame that was read back, the top frame first.
    observed: list[Generation] = Field(default_factory=list)
    began: float
    ended: float = 0
    handler_result: str = ""
    host_and_worker_agree: bool | None = None
    readiness: str | None = None
    navigations: list[str] = Field(default_factory=list)
    policy: str | None = None
    verdict: Verdict = "unknown"
    url: str = ""
    title: str = ""
    text: str = ""
    layout: str = ""
    # The parts of the text that frames of other sites showed.
    framed: dict[str, str] = Field(default_factory=dict)


class RefSpan(Message):
    """A run of the session's refs that stands for a run of one page script's."""

    first: int
    local_first: int
    count: int
    generation: Generation


class Doing(Message):
    """An action in a page, in words that a routine can replay."""

    gesture: Gesture
    # A password was typed as it stood, and its text is not kept.
    secret: bool = False


class JournalEntry(Message):
    ticket: Ticket
    call: str
    step: str
    summary: str
    turn: str | None
    began: float
    browser_run: str
    tab: str | None = None
    frame: int = 0
    instance: str | None = None
    receipt: str | None = None
    url: str = ""
    # An address, or back, forward or reload.
    going_to: str | None = None
    doing: Doing | None = None
    locator: Locator | None = None
    identity: str | None = None
    consequential: bool = False
    form_method: str | None = None
    grant: str | None = None
    state: Literal["begun", "ran", "not_sent", "unknown"] = "begun"
    outcome: Outcome | None = None
    wrote: bool = False
    progress: bool = False
    declined: bool = False

    @property
    def may_have_changed_something(self) -> bool:
        return self.state == "unknown" or (
            self.state == "ran" and not self.declined and (self.consequential or self.wrote)
        )


class RowRecord(Message):
    row: Row
    turn: str | None
    call: str
    # The receipt of its whole page, from which a routine learns where its values are.
    whole: str | None


class BatchRecord(Message):
    id: str
    # The same for the same task and items.
    key: str
    # The call that works on it, which is the latest of those that have.
    call: str
    turn: str | None
    title: str
    # The template of its items' addresses.
    url: str | None
    began: float
    rows_before: int
    finished: bool = False


class QuestionRecord(Message):
    """An allowed question that is not yet used is a grant."""

    question: Question
    key: str
    # The key that it takes if the user allows the like of it for the whole task.
    wide_key: str | None = None
    uses_left: int = 1
    reply: str = ""
    site: str | None
    turn: str | None
    expires: float
    state: Literal["pending", "allowed", "denied", "expired", "used"] = "pending"


class Attachment(Message):
    file: File
    # Empty for a file that can only be uploaded or looked at.
    text: str = ""
    jpeg: bytes | None = Field(default=None, repr=False)
    # Text that was selected on a page is the page's, not the user's.
    from_page: bool = False


class UserMessage(Message):
    id: str
    text: str
    tabs: list[SharedTab] = Field(default_factory=list)
    files: list[str] = Field(default_factory=list)


class TurnRecord(Message):
    """While `ended` is unset, this is the marker that a new host resumes from."""

    id: str
    session: str
    # The task, then the corrections, and how many of them the model has been told.
    messages: list[UserMessage]
    told: int = 0
    # The turn whose task this one goes on with.
    continues: str | None = None
    # Set if it replays a routine, and asks no model.
    replay: Replay | None = None
    url: str | None = None
    browser_run: str
    heartbeat: float
    resumptions: int = 0
    seconds: float = 0
    steps: int = 0
    usage: Usage = Field(default_factory=Usage)
    ended: TurnEnded | None = None

    @property
    def task(self) -> str:
        return self.messages[0].text


class Told(Message):
    """What the user, or we on their behalf, told the model. `page` is untrusted."""

    role: Literal["told"] = "told"
    text: str
    page: str = ""
    pictures: list[bytes] = Field(default_factory=list, repr=False)
    # The user's own words, which outlast every fold. A task starts a turn; a correction does not.
    origin: Literal["task", "correction", "us"] = "us"


class ToolCall(Message):
    id: str
    name: str
    arguments: dict[str, Any] | str


class ModelReply(Message):
    role: Literal["model"] = "model"
    text: str
    reasoning: str = ""
    calls: list[ToolCall]
    # As the provider library wrote it, with the signatures that later requests must echo.
    raw: bytes


class ToolResult(Message):
    role: Literal["tool"] = "tool"
    call: ToolCall
    text: str
    is_error: bool
    jpeg: bytes | None = None
    # The journal's account of each of its actions that may have changed something on a site.
    outcomes: list[str] = Field(default_factory=list)


TranscriptItem = Annotated[Told | ModelReply | ToolResult, Field(discriminator="role")]


class Fold(Message):
    """What stands in for the first `count` items of a transcript."""

    count: int = 0
    # The user's words in earlier turns, and in the latest one that was folded.
    earlier: list[str] = Field(default_factory=list)
    current: list[str] = Field(default_factory=list)
    outcomes: list[str] = Field(default_factory=list)
    outcomes_dropped: int = 0
    steps: list[str] = Field(default_factory=list)
    # Steps that were folded only for their number, with all that they showed.
    whole: list[str] = Field(default_factory=list)
    # As the model gets it. It is fixed, so that requests extend each other until the next fold.
    told: Told | None = None
