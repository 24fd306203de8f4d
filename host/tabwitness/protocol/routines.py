"""A routine, as its file holds it. docs/routines.md describes the format."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from tabwitness.protocol.base import Message
from tabwitness.protocol.page import Verb


class Written(Message):
    # People write `text = 5` as readily as `text = "5"`.
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Way(Written):
    """One way to a field's value: a place, and what to take from it. With no place, anywhere."""

    column: str | None = None
    label: str | None = None
    role: Literal["heading", "link", "address", "page", "rest"] | None = None
    element: str | None = None
    among: list[str] = Field(default_factory=list)
    value: str | None = None
    # `price` is an amount without its currency.
    take: Literal["text", "amount", "price", "number"] = "text"


class Control(Written):
    role: str | None = None
    name: str | None = None
    row: str = ""


class Open(Written):
    do: Literal["open"]
    url: str
    tab: int = 1


class Go(Written):
    do: Literal["back", "forward", "reload"]
    tab: int = 1


class Action(Control):
    do: Literal[Verb, "page_tool"]
    text: str = ""
    place: Literal["replace", "append", "prepend"] = "replace"
    to: str | None = None
    confirm: bool = False
    tab: int = 1
    # The number that later steps give the tab that this opens.
    opens: int | None = None


class Extract(Written):
    do: Literal["extract"]
    fields: dict[str, list[Way]] = Field(min_length=1)
    # A row for each card or table row, in place of one for the page.
    repeats: bool = False
    first: int | None = Field(default=None, ge=1)
    only: dict[str, list[str]] = Field(default_factory=dict)
    next: Control | None = None
    most_pages: int = Field(default=1000, ge=1, le=10_000)
    main_only: bool = False
    tab: int = 1


Simple = Annotated[Open | Go | Action | Extract, Field(discriminator="do")]


class Each(Written):
    do: Literal["each"]
    url: str | None = None
    items: list[dict[str, str]] = Field(default_factory=list)
    steps: list[Simple]


RoutineStep = Annotated[Open | Go | Action | Extract | Each, Field(discriminator="do")]


class Routine(Written):
    format: Literal[1]
    description: str = ""
    # With the value that each has unless another is set.
    parameters: dict[str, str] = Field(default_factory=dict)
    steps: list[RoutineStep] = Field(min_length=1, max_length=1000)


class Replay(Message):
    """A copy of the routine with its values and rows in place, so that an edit cannot change a
    run."""

    name: str
    routine: Routine


class RoutineSummary(Message):
    name: str
    description: str
    parameters: dict[str, str]
    # Why its file cannot be used.
    problem: str | None = None
