"""What the model has been told and has said, and the part of it that fits a request."""

from importlib.resources import files

from tabwitness.browser.session import Session
from tabwitness.policy.repeats import digest
from tabwitness.store.records import ModelReply, Told, ToolCall, ToolResult, TranscriptItem

CHARS_PER_TOKEN = 3
# The instructions, the tool schemas and room for the reply.
RESERVED_TOKENS = 2500
PICTURE_CHARS = 1500 * CHARS_PER_TOKEN


def _size(item: TranscriptItem) -> int:
    if isinstance(item, ModelReply):
        return len(item.text) + sum(len(str(call.arguments)) for call in item.calls)
    return len(item.text) + (
        len(item.page) if isinstance(item, Told) else PICTURE_CHARS * bool(item.jpeg)
    )


def _with_page_cut(item: TranscriptItem, keep: int, note: str) -> TranscriptItem:
    field = "page" if isinstance(item, Told) else "text"
    page = "" if isinstance(item, ModelReply) else getattr(item, field)
    if len(page) <= keep + len(note):
        return item
    return item.model_copy(update={field: f"{page[:keep]}\n{note}"})


class Transcript:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.items = session.store.transcript.after(session.id, 0)
        # A page cannot close a fence whose name it cannot guess.
        self._fence = f"page-{digest('fence', session.id)[:8]}"
        self._thinned = 0
        text = files("tabwitness.agent").joinpath("instructions.md").read_text("utf-8")
        self.instructions = text.format(fence=self._fence)

    def append(self, item: TranscriptItem) -> None:
        self._session.store.transcript.append(self._session.id, item)
        self.items.append(item)

    def unanswered(self) -> list[tuple[str, ToolCall]]:
        """The last reply's calls that have no result yet, each with an id that a restart keeps."""
        for at in range(len(self.items) - 1, -1, -1):
            if isinstance(reply := self.items[at], ModelReply):
                calls = [(f"reply {at} call {i}", call) for i, call in enumerate(reply.calls)]
                return calls[len(self.items) - at - 1 :]
            if isinstance(reply, Told):
                break
        return []

    def _fenced(self, item: TranscriptItem) -> TranscriptItem:
        def fence(text: str) -> str:
            return f"<{self._fence}>\n{text.replace(self._fence, 'page')}\n</{self._fence}>"

        if isinstance(item, ToolResult):
            return item.model_copy(update={"text": fence(item.text)})
        if isinstance(item, Told) and item.page:
            return Told(text=f"{item.text}\n\n{fence(item.page)}")
        return item

    def request(self, context_tokens: int) -> list[TranscriptItem]:
        """Old pages go in batches, so that between batches each request extends the one before."""
        room = (context_tokens - RESERVED_TOKENS) * CHARS_PER_TOKEN
        items = self.items

        def thinned(item: TranscriptItem) -> TranscriptItem:
            if isinstance(item, ToolResult) and item.jpeg:
                return item.model_copy(
                    update={"jpeg": None, "text": f"{item.text}\n(The picture was dropped.)"}
                )
            return _with_page_cut(item, 150, "(The rest was dropped to save room.)")

        shown = [*map(thinned, items[: self._thinned]), *items[self._thinned :]]
        size = sum(map(_size, shown))
        if size > room:
            latest = max(
                (at for at, item in enumerate(items) if isinstance(item, ModelReply)), default=0
            )
            while size > room // 2 and self._thinned < latest:
                at = self._thinned
                shown[at] = thinned(items[at])
                size -= _size(items[at]) - _size(shown[at])
                self._thinned += 1
            if size > room:
                fresh = shown[latest:]
                share = max(500, (room - size + sum(map(_size, fresh))) // len(fresh))
                note = "(Cut to fit the model's context. Ask for less at a time.)"
                shown[latest:] = [_with_page_cut(item, share, note) for item in fresh]
        return [self._fenced(item) for item in shown]
