"""What the model has been told and has said, and the part of it that fits a request.

Between folds a request only extends the one before, so providers serve most of it from cache.
"""

from functools import cache
from importlib.resources import files

from tabwitness.agent.folding import fold, size_of
from tabwitness.browser.session import Session
from tabwitness.policy.repeats import digest
from tabwitness.protocol.errors import ModelError
from tabwitness.store.records import Fold, ModelReply, Told, ToolCall, ToolResult, TranscriptItem

MAIN_THREAD = "main"
# The provider's client goes over every item of every request, so many small ones are made one.
MOST_ITEMS = 80
CUT = "(Cut to fit the model's context. Ask for less at a time.)"
UNSEEN = "(A picture was left out, since this model cannot see.)"


@cache
def _instructions() -> str:
    return files("tabwitness.agent").joinpath("instructions.md").read_text("utf-8")


def _with_page_cut(item: TranscriptItem, most_bytes: int) -> TranscriptItem:
    field = "page" if isinstance(item, Told) else "text"
    page = b"" if isinstance(item, ModelReply) else getattr(item, field).encode()
    if len(page) <= most_bytes:
        return item
    kept = page[: max(0, most_bytes - len(CUT) - 1)].decode(errors="ignore")
    return item.model_copy(update={field: f"{kept}\n{CUT}"})


def _without_pictures(item: TranscriptItem) -> TranscriptItem:
    if isinstance(item, Told) and item.pictures:
        return item.model_copy(update={"pictures": [], "text": f"{item.text}\n{UNSEEN}"})
    if isinstance(item, ToolResult) and item.jpeg:
        return item.model_copy(update={"jpeg": None, "text": f"{item.text}\n{UNSEEN}"})
    return item


def _squeezed(items: list[TranscriptItem], room: int) -> list[TranscriptItem]:
    """Cuts the longest pages first, for one step that is too large by itself."""
    longest = room
    while sum(map(size_of, cut := [_with_page_cut(item, longest) for item in items])) > room:
        if longest < 200:
            raise ModelError(
                "The task is too long for the model's context. Shorten it, attach the long part "
                "as a file, or choose a larger model."
            )
        longest = longest * 9 // 10
    return cut


class Transcript:
    """The chat's own, or that of one item of a `for_each`."""

    def __init__(self, session: Session, thread: str = MAIN_THREAD) -> None:
        self._session, self._store = session, session.store
        self._key = {"session": session.id, "thread": thread}
        self._thread = thread
        clause = "session=? AND thread=?"
        self._fold = self._store.folds.first(clause, session.id, thread) or Fold()
        # Those since the last fold.
        self.items = self._store.transcript.where(
            f"{clause} AND number>? ORDER BY number", session.id, thread, self._fold.count
        )
        # A page cannot close a fence whose name it cannot guess.
        self._fence = f"page-{digest('fence', session.id)[:8]}"
        standing = session.browser.settings().instructions.strip()
        self.instructions = _instructions().replace("{fence}", self._fence) + (
            f"\nThe user's standing instructions\n{standing}\n" if standing else ""
        )

    def append(self, item: TranscriptItem) -> None:
        self._store.transcript.put(item, number=self._fold.count + len(self.items) + 1, **self._key)
        self.items.append(item)

    def last_step(self) -> tuple[ModelReply | None, list[ToolResult]]:
        """The last reply and its results so far, unless the model has been told something since."""
        results: list[ToolResult] = []
        for item in reversed(self.items):
            if not isinstance(item, ToolResult):
                return item if isinstance(item, ModelReply) else None, results[::-1]
            results.append(item)
        return None, []

    def unanswered(self) -> list[tuple[str, ToolCall]]:
        """The last reply's calls that have no result yet, each with an id that a restart keeps."""
        reply, results = self.last_step()
        number = self._fold.count + len(self.items) - len(results)
        calls = enumerate(reply.calls if reply else [])
        return [(f"{self._thread} {number} call {i}", call) for i, call in calls][len(results) :]

    def has_shown(self, text: str) -> bool:
        return any(isinstance(item, Told) and text in item.page for item in self.items)

    def _fenced(self, item: TranscriptItem) -> TranscriptItem:
        def fence(text: str) -> str:
            return f"<{self._fence}>\n{text.replace(self._fence, 'page')}\n</{self._fence}>"

        if isinstance(item, ToolResult) and (item.call.name != "ask_user" or item.is_error):
            return item.model_copy(update={"text": fence(item.text)})
        if isinstance(item, Told) and item.page:
            return Told(text=f"{item.text}\n\n{fence(item.page)}", pictures=item.pictures)
        return item

    def _fold_old_steps(self, room: int, *, lossless: bool) -> None:
        """Keeps the last step, and as many before it as fit a sixth of the room."""
        starts = [at for at, item in enumerate(self.items) if not isinstance(item, ToolResult)]
        # What we add after a step, such as a warning, must not push that step out.
        cut = max((at for at in starts if getattr(self.items[at], "origin", "") != "us"), default=0)
        for at in reversed(starts):
            kept = self.items[at:]
            if at < cut and sum(map(size_of, kept)) <= room // 6 and len(kept) <= MOST_ITEMS // 6:
                cut = at
        if cut:
            session = self._session if self._thread == MAIN_THREAD else None
            folded = fold(self._fold, self.items[:cut], room, session, lossless=lossless)
            self._store.folds.put(folded, **self._key)
            self._fold, self.items = folded, self.items[cut:]

    def _shown(self) -> list[TranscriptItem]:
        return [*filter(None, [self._fold.told]), *self.items]

    def request(self, room: int, *, pictures: bool) -> list[TranscriptItem]:
        """`room` is in bytes of UTF-8, which follow tokens in any script."""
        size = sum(map(size_of, self._shown()))
        if size > room or len(self.items) > MOST_ITEMS:
            self._fold_old_steps(room, lossless=size < room * 3 // 4)
        shown = self._shown() if pictures else list(map(_without_pictures, self._shown()))
        if sum(map(size_of, shown)) > room:
            # What has survived the folds is never cut.
            survivors = shown[: bool(self._fold.told)]
            left = room - sum(map(size_of, survivors))
            shown = survivors + _squeezed(shown[len(survivors) :], left)
        return list(map(self._fenced, shown))
