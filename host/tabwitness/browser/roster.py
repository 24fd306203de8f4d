"""A session's tabs under our own ids, as the worker last reported them."""

import re
from dataclasses import dataclass

from tabwitness.protocol.errors import Failure
from tabwitness.protocol.tabs import Generation, Member, Roster
from tabwitness.store.records import SessionRecord


@dataclass(frozen=True)
class Tab:
    id: str
    member: Member

    @property
    def generation(self) -> Generation:
        """All that can be known of it where no page script runs."""
        return Generation(tab=self.id, frame=0, document=self.member.document)


class Tabs:
    def __init__(self, record: SessionRecord) -> None:
        self._record = record
        self.sequence = 0
        self._stale_up_to = 0
        self.members: dict[str, Tab] = {}
        self.away: set[str] = set()

    def name(self, key: str) -> str:
        record = self._record
        if key not in record.tab_ids:
            record.tabs_named += 1
            record.tab_ids[key] = f"t{record.tabs_named}"
        return record.tab_ids[key]

    def apply(self, roster: Roster) -> bool:
        """Returns False for a slow old roster that a newer one has overtaken."""
        if roster.sequence < self.sequence:
            return False
        self.sequence = roster.sequence
        ids = self._record.tab_ids
        known = {*self.away, *self.members}
        tabs = [Tab(self.name(member.key), member) for member in roster.members]
        self.members = {tab.id: tab for tab in sorted(tabs, key=lambda tab: int(tab.id[1:]))}
        self.away = {ids[key] for key in roster.away if key in ids} - self.members.keys()
        closed = known - self.away - self.members.keys()
        self._record.tab_ids = {key: id for key, id in ids.items() if id not in closed}
        self._record.color = roster.color or self._record.color
        return True

    def outdate(self, sequence: int) -> None:
        """Rosters up to this one no longer say how things are."""
        self._stale_up_to = max(self._stale_up_to, sequence)

    def settled(self, tab_id: str) -> bool:
        """Whether nothing has changed since the tab was listed as ready to be asked."""
        tab = self.members.get(tab_id) if self.sequence > self._stale_up_to else None
        if tab is None:
            return False
        member = tab.member
        return member.access and not (member.navigating or member.asleep or member.load_error)

    def listing(self) -> str:
        return f"Open tabs: {', '.join(self.members) or 'none'}."

    def fate(self, tab_id: str) -> str:
        if tab_id in self.away:
            return f"{tab_id} has left the group"
        named = re.fullmatch(r"t([1-9]\d{0,8})", tab_id)
        existed = named and int(named[1]) <= self._record.tabs_named
        return f"{tab_id} is closed" if existed else f"There is no tab {tab_id[:20]!r}"

    def require(self, tab_id: str) -> Tab:
        if tab := self.members.get(tab_id):
            return tab
        raise Failure(
            "not_member" if tab_id in self.away else "target_missing", f"{self.fate(tab_id)}."
        )
