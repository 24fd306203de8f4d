"""Tools for the built-in loop alone."""

from typing import Annotated

from pydantic import Field, StringConstraints

from tabwitness.browser.questions import ask, use_grant
from tabwitness.browser.refs import defuse
from tabwitness.browser.session import Caller
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.events import Question
from tabwitness.store.records import Attachment
from tabwitness.tools.replies import lines, quoted
from tabwitness.tools.tool import Arguments, tool

MOST_NOTE_BYTES = 12_000
FILE_PIECE_CHARS = 12_000
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


class AskArguments(Arguments):
    question: Words
    options: list[Words] = Field(default_factory=list, max_length=8)


@tool(AskArguments, "read", lambda _: "Ask you a question")
async def ask_user(caller: Caller, arguments: AskArguments) -> str:
    """Asks the user what only they can tell, and waits. `options` are likely answers. Never ask for
    a password, or for permission to act."""
    session = caller.session
    question = Question(
        topic="ask", title=arguments.question, details=[], options=arguments.options
    )
    grant = await ask(caller, question, f"ask {caller.call}")
    answered = session.store.questions.first("id=?", grant)
    assert answered
    use_grant(session, grant)
    return f"The user answered: {answered.reply}"


class RememberArguments(Arguments):
    text: Words
    replace: bool = False


@tool(RememberArguments, "read", lambda arguments: f"Note {quoted(arguments.text, 80)}")
async def remember(caller: Caller, arguments: RememberArguments) -> str:
    """Keeps a note that you will still have when old pages are dropped. `replace` drops your other
    notes."""
    record = caller.session.record
    notes = list(dict.fromkeys([*([] if arguments.replace else record.notes), arguments.text]))
    most = min(MOST_NOTE_BYTES, (caller.room or 0) // 3 or MOST_NOTE_BYTES)
    if len("".join(notes).encode()) > most:
        advice = "Write one shorter note with replace, and keep data with record."
        raise Failure(
            "limit", lines(f"Notes may have {most} bytes in all. {advice}", *record.notes)
        )
    record.notes = notes
    caller.session.save()
    return f"Noted. You have {len(notes)}."


def file_piece(attachment: Attachment, start: int, size: int) -> str:
    text, end = attachment.text, start + size
    if end < len(text):
        end = max(text.rfind("\n", start + size // 2, end), 0) or end
    more = f"More: {len(text) - end} characters. read_file start={end} goes on."
    return lines(defuse(text[start:end]), more if end < len(text) else "")


class FileArguments(Arguments):
    name: str
    start: int = Field(default=0, ge=0)


@tool(FileArguments, "read", lambda arguments: f"Read {arguments.name}")
async def read_file(caller: Caller, arguments: FileArguments) -> str:
    """Reads a file that the user attached, from the character `start` on."""
    files = caller.session.files
    if arguments.name not in files:
        raise Failure("bad_arguments", f"The user's files are: {', '.join(files) or 'none'}.")
    size = min(FILE_PIECE_CHARS, caller.room or FILE_PIECE_CHARS)
    return file_piece(files[arguments.name], arguments.start, size) or "There is no text there."


class CompleteArguments(Arguments):
    answer: str
    success: bool | None = None


@tool(CompleteArguments, "read", lambda _: "Finish")
async def task_complete(caller: Caller, arguments: CompleteArguments) -> str:
    """Ends the task with the answer for the user, in Markdown. Set `success` to false if the task
    was not done."""
    return "The answer was given to the user."


TOOLS = (ask_user, remember, read_file, task_complete)
