"""The one table of error codes."""

from typing import Literal

from tabwitness.protocol.base import Message

Code = Literal[
    "ambiguous",
    "bad_arguments",
    "blocked",
    "covered",
    "generation_changed",
    "handler_failed",
    "limit",
    "load_failed",
    "needs_approval",
    "no_access",
    "no_focus",
    "not_member",
    "observer_stale",
    "policy_stop",
    "rejected",
    "stale_ref",
    "store_failed",
    "target_missing",
    "unknown",
]


class Problem(Message):
    code: Code
    message: str


class Failure(Exception):
    """A call that did not do what was asked. The message gives the cause and the next step."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code: Code = code
        self.message = message


class SetupError(Exception):
    """Something the user must mend before anything can run. The message says how."""


class ModelError(Exception):
    """The model gave no reply. `passing` is worth another try; `setup` needs the user."""

    def __init__(self, message: str, *, passing: bool = False, setup: bool = False) -> None:
        super().__init__(message)
        self.passing, self.setup = passing, setup


class TooMuch(ModelError):
    """The model refused a request's size or its pictures. The next one is built without them."""
