"""What a session has found, and where."""

from typing import Literal

from pydantic import Field

from tabwitness.protocol.base import Message

Value = str | bool | int | float | None


class Row(Message):
    values: dict[str, Value]
    # Fields that the page did not show, or that belong to different records on it.
    unverified: list[str] = Field(default_factory=list)
    # Fields that the caller says it computed.
    derived: list[str] = Field(default_factory=list)
    # For each verified field, the page's words around it.
    quotes: dict[str, str] = Field(default_factory=dict)
    # All None for a quarantined row, whose page could not be established.
    url: str | None = None
    receipt: str | None = None
    seen: float | None = None

    @property
    def quarantined(self) -> bool:
        return self.receipt is None


class Tally(Message):
    rows: int = 0
    unverified: int = 0
    quarantined: int = 0


class Citation(Message):
    # As it stands in the answer.
    mark: str
    receipt: str
    verified: bool
    quote: str = ""
    url: str = ""
    title: str = ""
    seen: float | None = None


ItemState = Literal["waiting", "running", "done", "failed", "unknown"]


class Item(Message):
    """One of a list that is worked through."""

    number: int
    values: dict[str, str]
    url: str | None
    state: ItemState = "waiting"
    # Its result, or why it failed.
    note: str = ""
    lane: int = 0
    attempt: int = 0

    @property
    def label(self) -> str:
        return ", ".join(filter(None, self.values.values()))[:100]
