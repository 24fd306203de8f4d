"""A session's event log. The panel and the command line are views of it."""

from typing import Annotated, Literal

from pydantic import Field

from tabwitness.protocol.base import Message

SessionKind = Literal["chat", "run", "mcp"]
TurnStatus = Literal["done", "failed", "stopped", "needs_user"]


class Usage(Message):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class TurnStarted(Message):
    kind: Literal["turn_started"] = "turn_started"
    turn: str
    text: str


class ModelSaid(Message):
    kind: Literal["model_said"] = "model_said"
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


class Question(Message):
    kind: Literal["question"] = "question"
    id: str = ""
    topic: Literal[
        "site", "access", "options", "sign_in", "action", "repeat", "flow", "show", "hand_back"
    ]
    title: str
    details: list[str]
    # Match patterns that the Allow click also requests from Chrome.
    origins: list[str] = Field(default_factory=list)


class Answered(Message):
    kind: Literal["answered"] = "answered"
    id: str
    answer: Literal["allowed", "denied", "expired"]


class Notice(Message):
    kind: Literal["notice"] = "notice"
    text: str


class TurnEnded(Message):
    kind: Literal["turn_ended"] = "turn_ended"
    turn: str
    status: TurnStatus
    text: str
    can_continue: bool = False
    # The text is the model's Markdown, not a message of ours.
    from_model: bool = False
    # It failed for the model's settings, which the user must mend.
    needs_setup: bool = False
    usage: Usage


Event = Annotated[
    TurnStarted | ModelSaid | StepStarted | StepEnded | Question | Answered | Notice | TurnEnded,
    Field(discriminator="kind"),
]


class Logged(Message):
    type: Literal["logged"] = "logged"
    session: str
    sequence: int
    event: Event
