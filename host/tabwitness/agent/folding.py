"""Replaces old steps with what must outlast them. No model is asked, so nothing is made up."""

import json
import re
from collections.abc import Iterable

from tabwitness.browser.session import Session
from tabwitness.store.records import Fold, ModelReply, Told, ToolResult, TranscriptItem
from tabwitness.tools.replies import lines

BYTES_PER_TOKEN = 3
PICTURE_BYTES = 1500 * BYTES_PER_TOKEN
# The fence, the ids and the wire format's own words.
ITEM_BYTES = 130
LONGEST_OLD_MESSAGE = 1000
MOST_ROWS_SHOWN = 200


def size_of(item: TranscriptItem) -> int:
    if isinstance(item, ModelReply):
        texts, pictures = [item.reasoning, *(str(call.arguments) for call in item.calls)], 0
    elif isinstance(item, Told):
        texts, pictures = [item.page], len(item.pictures)
    else:
        texts, pictures = [], bool(item.jpeg)
    return ITEM_BYTES + pictures * PICTURE_BYTES + sum(len(t.encode()) for t in (item.text, *texts))


def latest(texts: Iterable[str], most_bytes: int) -> list[str]:
    """As many of the last ones as fit."""
    kept = []
    for text in reversed(list(texts)):
        if (most_bytes := most_bytes - len(text.encode()) - 1) < 0:
            break
        kept.append(text)
    return kept[::-1]


def _clip(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"


def _step_line(result: ToolResult) -> str:
    call = result.call
    given = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
    if call.name == "task_complete":
        return f"You answered: {_clip(given, LONGEST_OLD_MESSAGE)}"
    return f"{call.name} {_clip(given, 140)} → {_clip(result.text.partition(chr(10))[0], 140)}"


def _take_in(folded: Fold, item: TranscriptItem) -> None:
    if isinstance(item, Told):
        if item.origin == "task":
            folded.earlier += [_clip(text, LONGEST_OLD_MESSAGE) for text in folded.current]
            folded.current = []
        if item.origin != "us":
            folded.current.append(item.text)
    elif isinstance(item, ModelReply):
        if not item.calls:
            folded.steps.append(f"You answered: {_clip(item.text, LONGEST_OLD_MESSAGE)}")
    elif item.call.name == "ask_user" and not item.is_error:
        folded.current.append(item.text)
        folded.steps.append(_step_line(item))
    else:
        folded.outcomes += item.outcomes
        folded.steps.append(_step_line(item))


def _section(title: str, entries: list[str]) -> str:
    return lines(f"{title}:", *entries) if entries else ""


def _rows(session: Session, most_bytes: int) -> str:
    count = session.store.rows.count(session.id)
    rows = [each.row for each in session.store.rows.after(session.id, count - MOST_ROWS_SHOWN)]
    texts = (
        f"{row.receipt} "
        f"{json.dumps(row.values, ensure_ascii=False)}{' (unverified)' * bool(row.unverified)}"
        for row in rows
    )
    return _section(
        f"The user's table keeps all {count} rows that you recorded. The last",
        latest(texts, most_bytes) or ["…"] * bool(count),
    )


def _in_full(item: TranscriptItem) -> str:
    if isinstance(item, ToolResult):
        return f"{item.call.name} {item.call.arguments} →\n{item.text}"
    return item.page if isinstance(item, Told) else item.text


def fold(
    before: Fold, items: list[TranscriptItem], room: int, session: Session | None, *, lossless: bool
) -> Fold:
    """With no `session`, as for a sub-task, its notes and rows are left out."""
    folded = before.model_copy(deep=True, update={"count": before.count + len(items)})
    for item in items:
        _take_in(folded, item)
    folded.whole = [*folded.whole, *filter(None, map(_in_full, items))] if lossless else []
    folded.earlier = latest(folded.earlier, room // 12)
    folded.steps = latest(folded.steps, min(room // 12, 3000))
    outcomes = latest(folded.outcomes, room // 6)
    dropped = folded.outcomes[: len(folded.outcomes) - len(outcomes)]
    # One that is in doubt is never dropped.
    doubts = [text for text in dropped if re.search(r"may or may not have been done\.$", text)]
    folded.outcomes = doubts + outcomes
    folded.outcomes_dropped += len(dropped) - len(doubts)
    more = f" (after {folded.outcomes_dropped} more that were done)" * bool(folded.outcomes_dropped)
    folded.told = Told(
        text=lines(
            "Earlier steps were folded to save room. This is what remains of them.",
            _section("The user's earlier messages", folded.earlier),
            _section("The user's task, and what they added to it", folded.current),
        ),
        page=lines(
            _section("Your notes", session.record.notes if session else []),
            _rows(session, room // 10) if session else "",
            _section(f"Actions that were sent{more}", folded.outcomes),
            _section("Your last steps before those that follow", folded.whole or folded.steps),
        ),
    )
    return folded
