"""What a session has read on each site, taken from its receipts when it is first needed."""

import re
from collections import defaultdict

from tabwitness.policy.flow import essence
from tabwitness.policy.layout import OUR_WORDS
from tabwitness.policy.sites import site_of
from tabwitness.protocol.addresses import web_address
from tabwitness.store.store import Store

ADDRESS = re.compile(r"https?://[^\s<>\"]+")


class Readings:
    def __init__(self, store: Store, session: str) -> None:
        self._store, self._session = store, session
        self._receipts_taken = 0
        self._lines: defaultdict[str, set[str]] = defaultdict(set)
        self._essences: defaultdict[str, str] = defaultdict(str)
        self._addresses: set[str] = set()

    def _add(self, site: str, lines: list[str]) -> None:
        fresh = [line for line in dict.fromkeys(lines) if line not in self._lines[site]]
        self._lines[site].update(fresh)
        text = "\n".join(fresh)
        self._addresses.update(ADDRESS.findall(text))
        self._essences[site] += essence(OUR_WORDS.sub("", text))

    def _catch_up(self) -> None:
        for receipt in self._store.receipts.after(self._session, self._receipts_taken):
            self._receipts_taken += 1
            address = web_address(receipt.url)
            if not address or not receipt.text:
                continue
            framed = set()
            for site, text in receipt.framed.items():
                self._add(site, lines := [line.strip() for line in text.splitlines()])
                framed.update(lines)
            own = [line for line in map(str.strip, receipt.text.splitlines()) if line not in framed]
            self._addresses.add(address.url)
            self._add(
                site_of(address), [receipt.title, address.url.removeprefix(address.origin), *own]
            )

    def by_site(self) -> dict[str, str]:
        self._catch_up()
        return dict(self._essences)

    def showed_address(self, url: str) -> bool:
        self._catch_up()
        return url in self._addresses
