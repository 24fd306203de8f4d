"""Members, as the worker reports them."""

from typing import Literal

from tabwitness.protocol.base import Message

Color = Literal["grey", "blue", "red", "yellow", "green", "pink", "purple", "cyan", "orange"]
Status = Literal["idle", "running", "waiting", "done", "failed"]


class Member(Message):
    # Chrome's tab id changes when a tab is discarded; the key does not.
    key: str
    url: str
    title: str
    document: str
    navigating: bool
    asleep: bool
    # Chrome's code for why the last load gave no page.
    load_error: str | None
    # The document is a form's own result, so loading it again may send the form again.
    from_form: bool
    # The user has typed or clicked in it, and has not yet said that we may go on.
    touched: bool
    active: bool
    # It came to this document as a member, and not by the user's hand.
    strayed: bool
    # The file that the last load saved, if it gave that in place of a page.
    download: str | None
    # Whether Chrome lets us run a script there.
    access: bool


class Roster(Message):
    session: str
    # Drawn when the worker starts to look, so a slow old roster can be told from a new one.
    sequence: int
    color: Color | None
    members: list[Member]
    # Keys of former members that are still open.
    away: list[str]


class ChildFrame(Message):
    slot: str | None
    frame: int
    document: str
    url: str


class Generation(Message):
    tab: str
    frame: int
    document: str
    instance: str | None = None
    token: str | None = None
