"""Tools for the built-in loop alone."""

from tabwitness.browser.session import Caller
from tabwitness.tools.tool import Arguments, tool


class CompleteArguments(Arguments):
    answer: str
    success: bool | None = None


@tool(CompleteArguments, "read", lambda _: "Finish")
async def task_complete(caller: Caller, arguments: CompleteArguments) -> str:
    """Ends the task with the answer for the user, in Markdown. Set `success` to false if the task
    was not done."""
    return "The answer was given to the user."
