"""A session as a terminal shows it: progress on stderr and, where nobody else can be, its
questions."""

import asyncio
import re
import sys
import threading
from collections.abc import Callable, Sequence

from tabwitness.protocol import events
from tabwitness.protocol.panel import Answer


def printable(text: str) -> str:
    """Pages and models must not be able to send the terminal its control sequences."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def progress(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def print_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[" ".join(printable(str(cell)).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def in_words(event: events.Event) -> str | None:
    match event:
        case events.StepStarted():
            return f"· {event.summary}"
        case events.StepEnded(ok=False):
            return f"  {event.detail.splitlines()[0]}"
        case events.ModelSaid() | events.Notice():
            return event.text
        case events.Progress():
            troubled = event.failed + event.unknown
            return f"  {event.done} of {event.total} done" + f", {troubled} not" * bool(troubled)
        case events.Question():
            return "\n  ".join([f"? {event.title}", *event.details, *event.options])
    return None


class Terminal:
    def __init__(self, *, headless: bool) -> None:
        self.asks_here = headless and sys.stdin.isatty()
        self.send: Callable[[Answer], None] = lambda _: None
        self._question: events.Question | None = None
        if self.asks_here:
            loop = asyncio.get_running_loop()
            threading.Thread(target=self._read_answers, args=[loop], daemon=True).start()

    def _read_answers(self, loop: asyncio.AbstractEventLoop) -> None:
        for line in sys.stdin:
            loop.call_soon_threadsafe(self._answer, line.strip())

    def _answer(self, line: str) -> None:
        if question := self._question:
            for_all = line.lower() in ("a", "all") and question.items > 0
            allow = (
                bool(line) if question.topic == "ask" else for_all or line.lower() in ("y", "yes")
            )
            self.send(
                Answer(
                    question=question.id,
                    allow=allow,
                    text=line,
                    scope="task" if for_all else "once",
                )
            )
            self._question = None

    def show(self, event: events.Event) -> None:
        if words := in_words(event):
            progress(words)
        if isinstance(event, events.Question):
            self._question = event
            for_all = f", or a for all {event.items} items" * bool(event.items)
            prompt = "Type your answer." if event.topic == "ask" else f"Allow? [y/N]{for_all}"
            progress(f"  {prompt if self.asks_here else 'Answer in the browser.'}")
