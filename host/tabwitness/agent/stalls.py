"""Notices a model that goes round in circles, or whose steps change nothing."""

import re

from tabwitness.policy.repeats import digest
from tabwitness.store.records import ToolResult

WARN_AFTER = 3
STOP_AFTER = 8
# New for every reply and every load, so they say nothing of progress.
OUR_IDS = re.compile(r"\b[ter]\d+\b")
WARNING = (
    f"Your last {WARN_AFTER} steps failed, changed nothing or showed what you had seen before. "
    "Do not repeat them. Try another way, or end the task and say what stopped you."
)


class Stalls:
    def __init__(self) -> None:
        self._seen: set[str] = set()
        self.in_a_row = 0

    def _is_news(self, result: ToolResult) -> bool:
        # A step that may have written is progress, even if the page then looks as it did.
        gist = digest(
            result.call.name,
            OUR_IDS.sub("", result.text),
            result.outcomes and str(result.call.arguments),
        )
        known = gist in self._seen
        self._seen.add(gist)
        return (
            not known
            and not result.is_error
            and (bool(result.outcomes) or not result.text.endswith("Nothing in the view changed."))
        )

    def note(self, results: list[ToolResult]) -> None:
        """Takes the results of one reply's calls."""
        news = [result for result in results if self._is_news(result)]
        self.in_a_row = 0 if news else self.in_a_row + 1
