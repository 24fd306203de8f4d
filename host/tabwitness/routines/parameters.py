"""Turns the values that a task supplied into a routine's `{{slots}}`."""

import re
from itertools import count
from urllib.parse import unquote_plus, urlsplit

from tabwitness.policy.flow import essence

SHORTEST_PARAMETER = 3


class Parameters:
    def __init__(self, task: str) -> None:
        self.task = task
        self.defaults: dict[str, str] = {}

    def slot_for(self, label: str, value: str, item: dict[str, str]) -> str:
        known = {**self.defaults, **item}
        name = next((name for name in reversed(known) if known[name] == value), None)
        if name is None:
            stem = re.sub(r"[\W_]+", "_", label.casefold()).strip("_")[:30] or "text"
            taken = set(map(essence, known))
            name = next(
                each
                for each in (stem if n == 1 else f"{stem}_{n}" for n in count(1))
                if essence(each) not in taken
            )
            self.defaults[name] = value
        return f"{{{{{name}}}}}"

    def templated(self, text: str, item: dict[str, str]) -> str:
        """With the item's values, and any parameter that is the whole of it, as slots."""
        for name, value in self.defaults.items():
            if value == text and len(value) >= SHORTEST_PARAMETER and value not in item.values():
                return f"{{{{{name}}}}}"
        slots = {
            value: f"{{{{{name}}}}}"
            for name, value in item.items()
            if len(value) >= SHORTEST_PARAMETER or value == text
        }
        pattern = "|".join(map(re.escape, sorted(filter(None, slots), key=len, reverse=True)))
        return (
            re.sub(rf"(?<!\w)(?:{pattern})(?!\w)", lambda found: slots[found[0]], text)
            if pattern
            else text
        )

    def address(self, url: str, item: dict[str, str]) -> str:
        """What the user's task or the item supplied to a query is a parameter."""
        parts = urlsplit(url)
        parts = parts._replace(netloc=parts.netloc.rpartition("@")[2])
        url = parts.geturl()
        if url in item.values():
            return self.slot_for("url", url, item)
        words = re.sub(r"https?://\S+", "", self.task).casefold()

        def slot(found: re.Match[str]) -> str:
            name, value = found["name"], unquote_plus(found["value"])
            asked_for = name and len(value) >= SHORTEST_PARAMETER and value.casefold() in words
            return (
                (name or "") + self.slot_for(name or "", value, item)
                if asked_for or value in item.values()
                else found[0]
            )

        origin = f"{parts.scheme}://{parts.netloc}"
        return origin + re.sub(
            r"(?<=[/?&])(?P<name>[^/?&#=]+=)?(?P<value>[^/?&#]+)", slot, url.removeprefix(origin)
        )
