"""A session's event log. The panel and the command line are views of it."""

from typing import Annotated, Literal

from pydantic import Field

from tabwitness.protocol.base import Message
from tabwitness.protocol.rows import Citation, Tally

SessionKind = Literal["chat", "run", "mcp", "shell"]
TurnStatus = Literal["done", "failed", "stopped", "needs_user"]


class Usage(Message):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    # The part of the input that the provider read from its cache.
    cached_tokens: int = 0
    # In US dollars. None where the model's price is not known.
    cost: float | None = None

    def add(self, more: "Usage") -> None:
        self.model_calls += more.model_calls
        self.input_tokens += more.input_tokens
        self.output_tokens += more.output_tokens
        self.cached_tokens += more.cached_tokens
        if more.cost is not None:
            self.cost = (self.cost or 0) + more.cost


class TurnStarted(Message):
    kind: Literal["turn_started"] = "turn_started"
    turn: str
    text: str
    files: list[str] = Field(default_factory=list)


class Corrected(Message):
    """A message that the user sent while the turn ran."""

    kind: Literal["corrected"] = "corrected"
    id: str
    text: str
    files: list[str] = Field(default_factory=list)


class ModelSaid(Message):
    kind: Literal["model_said"] = "model_said"
    text: str


class Reasoned(Message):
    kind: Literal["reasoned"] = "reasoned"
    text: str


class StepStarted(Message):
    kind: Literal["step_started"] = "step_started"
    call: str
    summary: str


class StepEnded(Message):
    kind: Literal["step_ended"] = "step_ended"
    call: str
    ok: bool
    # The journal's words for the actions that ran.
    did: list[str]
    detail: str


class Recorded(Message):
    kind: Literal["recorded"] = "recorded"
    tally: Tally


class Progress(Message):
    kind: Literal["progress"] = "progress"
    batch: str
    total: int
    done: int
    failed: int
    unknown: int


class Question(Message):
    kind: Literal["question"] = "question"
    id: str = ""
    topic: Literal[
        "site",
        "access",
        "options",
        "sign_in",
        "action",
        "repeat",
        "flow",
        "show",
        "hand_back",
        "ask",
    ]
    title: str
    details: list[str]
    # Match patterns that the Allow click also requests from Chrome.
    origins: list[str] = Field(default_factory=list)
    # How many items of a list one answer can cover.
    items: int = 0
    # Answers that the model suggests for a question of its own, whose topic is "ask".
    options: list[str] = Field(default_factory=list)


class Answered(Message):
    kind: Literal["answered"] = "answered"
    id: str
    answer: Literal["allowed", "denied", "expired"]
    text: str = ""


class Notice(Message):
    kind: Literal["notice"] = "notice"
    text: str


class TurnEnded(Message):
    kind: Literal["turn_ended"] = "turn_ended"
    turn: str
    status: TurnStatus
    text: str
    can_continue: bool = False
    # The user paused it, to look or to take over.
    paused: bool = False
    # The text is the model's Markdown, not a message of ours.
    from_model: bool = False
    # It failed for the model's settings, which the user must mend.
    needs_setup: bool = False
    citations: list[Citation] = Field(default_factory=list)
    # The routine that it replayed, if it was no model's work.
    routine: str | None = None
    usage: Usage


Event = Annotated[
    TurnStarted
    | Corrected
    | ModelSaid
    | Reasoned
    | StepStarted
    | StepEnded
    | Recorded
    | Progress
    | Question
    | Answered
    | Notice
    | TurnEnded,
    Field(discriminator="kind"),
]


class Logged(Message):
    type: Literal["logged"] = "logged"
    session: str
    sequence: int
    event: Event
