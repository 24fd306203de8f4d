"""What comes with a message, so that the model can often answer with no call at all."""

import base64
from contextlib import suppress

from tabwitness.agent.dialogue import Dialogue
from tabwitness.browser.observe import observe
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.page import File, Perceive
from tabwitness.store.records import Attachment, ToolCall, ToolResult
from tabwitness.tools.conversing import file_piece
from tabwitness.tools.registry import news_of_tabs
from tabwitness.tools.replies import header, lines, tab_list

MOST_CONTENT_BYTES = 36_000
SELECTION = "selection.txt"


def _characters(text: str, most_bytes: int) -> int:
    return most_bytes * len(text) // max(1, len(text.encode()))


async def look(
    dialogue: Dialogue, call_id: str, url: str | None = None
) -> tuple[str, ToolResult | None]:
    """The tab list and, after a blank line, the view of the focused tab."""
    caller = dialogue.caller
    await dialogue.session.refresh()
    news = news_of_tabs(caller)
    seen = None
    if url or caller.focus in dialogue.session.tabs.members:
        name, arguments = ("navigate", {"url": url}) if url else ("take_snapshot", {})
        seen = await dialogue.call(call_id, ToolCall(id="", name=name, arguments=dict(arguments)))
    if url and caller.focus and dialogue.watched:
        dialogue.session.record.anchor = caller.focus
    listing = tab_list(caller)
    tabs_now = f"Your tabs:\n{listing}" if listing else "You have no tabs. navigate opens one."
    return lines(news, tabs_now, f"\n{seen.text}" if seen else ""), seen


async def main_content(dialogue: Dialogue, view: ToolResult | None, most_bytes: int) -> str:
    """Of a page that the view does not hold whole. Past the budget, its start and its end."""
    caller = dialogue.caller
    if not view or view.is_error or "\nMore: " not in view.text or not caller.focus:
        return ""
    with suppress(Failure):
        seen = await observe(caller, caller.focus, Perceive(mode="main"))
        text, most = seen.text, _characters(seen.text, min(most_bytes, MOST_CONTENT_BYTES))
        head, tail = text, ""
        if len(text) > most:
            end, start = most * 3 // 4, len(text) - most // 4
            gap = f"(… {start - end} characters. read_page cursor={seen.receipt}:{end} has them.)"
            head, tail = text[:end], f"{gap}\n{text[start:]}"
        if dialogue.transcript.has_shown(head):
            return "Its main content is as you were shown before."
        return lines("Its main content:", header(seen), head, tail)
    return ""


async def attach_selection(dialogue: Dialogue, view: ToolResult | None) -> list[str]:
    """What the user had selected on the page becomes a file like any other."""
    caller = dialogue.caller
    if not view or view.is_error or "\nSelected text: " not in view.text or not caller.focus:
        return []
    with suppress(Failure):
        if text := (await observe(caller, caller.focus, Perceive(mode="selection"))).text:
            data = base64.b64encode(text.encode()).decode()
            file = File(name=SELECTION, media_type="text/plain", base64=data)
            dialogue.session.attach(Attachment(file=file, text=text, from_page=True))
            return [SELECTION]
    return []


def describe_files(attachments: list[Attachment], most_bytes: int) -> str:
    def describe(attachment: Attachment) -> str:
        name, text = attachment.file.name, attachment.text
        source = "selected this on the page" if attachment.from_page else "attached this"
        share = _characters(text, min(most_bytes, MOST_CONTENT_BYTES) // len(attachments))
        content = file_piece(attachment, 0, share) if text else ""
        unread = "It is the picture." if attachment.jpeg else "It has no text that can be read."
        return f"File {name} (the user {source}; act can upload it):\n{content or unread}"

    return "\n".join(map(describe, attachments))
