"""Other ways to look at a page than its text."""

from tabwitness.browser.observe import observe
from tabwitness.browser.pictures import take_picture
from tabwitness.browser.session import Caller
from tabwitness.protocol.client import ToolReply
from tabwitness.protocol.page import Perceive
from tabwitness.tools.replies import focused_tab, header, lines
from tabwitness.tools.tool import Arguments, tool

LONGEST_LOG = 8000


@tool(Arguments, "read", lambda _: "Take a screenshot")
async def screenshot(caller: Caller, arguments: Arguments) -> ToolReply:
    """A picture of the screen with the refs drawn on it, for what text cannot show."""
    seen, jpeg = await take_picture(caller, (await focused_tab(caller)).id)
    return ToolReply(text=header(seen), jpeg=jpeg)


@tool(Arguments, "read", lambda _: "Read the page's log")
async def read_log(caller: Caller, arguments: Arguments) -> str:
    """The page's console messages, exceptions and failed requests."""
    seen = await observe(caller, (await focused_tab(caller)).id, Perceive(mode="log"))
    latest = seen.text if len(seen.text) <= LONGEST_LOG else f"…{seen.text[-LONGEST_LOG:]}"
    return lines(header(seen), latest or "Nothing was logged.")


TOOLS = (screenshot, read_log)
