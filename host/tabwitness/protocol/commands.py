"""What the host asks of the worker."""

from typing import Annotated, Any, Literal

from pydantic import Field

from tabwitness.protocol.base import AnsweredBy, Message, Nothing
from tabwitness.protocol.page import Act, Finding, Outcome, PageQuery, Ticket
from tabwitness.protocol.tabs import ChildFrame, Color, Roster, Status


class Retain(Message, AnsweredBy[Nothing]):
    """Releases the tabs of every session but these."""

    op: Literal["retain"] = "retain"
    sessions: list[str]


class Declare(Message, AnsweredBy[Nothing]):
    """Makes a session known, or says how its group should now look."""

    op: Literal["declare"] = "declare"
    session: str
    name: str
    status: Status
    color: Color | None
    grouped: bool
    window: int | None
    incognito: bool
    asking: bool
    # Whether its question needs a window of its own, since no panel shows it.
    prompt_window: bool


class Access(Message):
    origins: list[str]


class ListAccess(Message, AnsweredBy[Access]):
    op: Literal["list_access"] = "list_access"


class Joined(Message):
    keys: list[str]


class Join(Message, AnsweredBy[Joined]):
    """Takes in the tabs that the user chose, and former members that they have left alone."""

    op: Literal["join"] = "join"
    session: str
    tab_ids: list[int]


class ListTabs(Message, AnsweredBy[Roster]):
    op: Literal["list_tabs"] = "list_tabs"
    session: str
    # First wakes this member and waits until it is not navigating.
    await_tab: str | None = None
    wait_ms: int = 0


class Release(Message, AnsweredBy[Nothing]):
    op: Literal["release"] = "release"
    session: str
    closing: bool


class ShowTab(Message, AnsweredBy[Nothing]):
    op: Literal["show_tab"] = "show_tab"
    session: str
    tab: str
    for_user: bool


class HandBack(Message, AnsweredBy[Nothing]):
    """The user has finished with a tab that they touched."""

    op: Literal["hand_back"] = "hand_back"
    session: str
    tab: str


class Picture(Message):
    # None if Chrome wants access to all sites first.
    base64: str | None


class Capture(Message, AnsweredBy[Picture]):
    op: Literal["capture"] = "capture"
    session: str
    tab: str
    document: str


class PageAnswer(Message):
    """The worker adds who really answered, as Chrome names the port's other end."""

    tab: str
    frame: int
    document: str
    answer: Any


class AskPage(Message, AnsweredBy[PageAnswer]):
    op: Literal["ask_page"] = "ask_page"
    session: str
    tab: str
    frame: int
    document: str
    request: PageQuery


class ChildFrames(Message):
    frames: list[ChildFrame]


class MapFrames(Message, AnsweredBy[ChildFrames]):
    op: Literal["map_frames"] = "map_frames"
    session: str
    tab: str
    frame: int
    document: str


class OpenTab(Message):
    kind: Literal["open_tab"] = "open_tab"
    url: str


class Load(Message):
    kind: Literal["load"] = "load"
    tab: str
    url: str
    confirm: bool


class Revisit(Message):
    kind: Literal["revisit"] = "revisit"
    tab: str
    document: str
    to: Literal["back", "forward", "reload"]
    confirm: bool


class CloseTab(Message):
    kind: Literal["close_tab"] = "close_tab"
    tab: str
    confirm: bool


class Operate(Message):
    kind: Literal["operate"] = "operate"
    tab: str
    frame: int
    document: str
    act: Act
    # Where it is expected to lead, so that our scripts can be there from the start.
    onward: str | None


Deed = Annotated[OpenTab | Load | Revisit | CloseTab | Operate, Field(discriminator="kind")]


class Perform(Message, AnsweredBy[Outcome]):
    """The only command that acts. The worker notes the ticket in its ledger first."""

    op: Literal["perform"] = "perform"
    session: str
    ticket: Ticket
    deed: Deed


class Recall(Message, AnsweredBy[Finding]):
    """Asks what became of an action, and bars it if it has not started."""

    op: Literal["recall"] = "recall"
    session: str
    ticket: Ticket
    browser_run: str
    tab: str | None
    frame: int
    instance: str | None


Command = Annotated[
    Retain
    | Declare
    | ListAccess
    | Join
    | ListTabs
    | Release
    | ShowTab
    | HandBack
    | Capture
    | AskPage
    | MapFrames
    | Perform
    | Recall,
    Field(discriminator="op"),
]
