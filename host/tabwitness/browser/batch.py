"""What the callers that share a list of items have in common."""

import asyncio
from dataclasses import dataclass, field

from tabwitness.protocol.rows import Item
from tabwitness.store.records import BatchRecord


@dataclass
class Batch:
    record: BatchRecord
    items: list[Item]
    # One question at a time, so that its answer can cover the items behind it.
    asking: asyncio.Lock = field(default_factory=asyncio.Lock)

    def thread(self, item: Item) -> str:
        """What the ids of an item's calls start with."""
        return f"{self.record.id} item {item.number} try {item.attempt}"

    def place(self, item: Item | None) -> float:
        return self.record.rows_before + (item.number if item else 0) / (len(self.items) + 1)

    def unfinished(self) -> list[Item]:
        return [item for item in self.items if item.state in ("waiting", "running")]
