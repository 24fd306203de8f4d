"""Every try to reach a page leaves a receipt. Only a verified one is shown to the caller."""

import asyncio
import hashlib
import logging
import secrets
import time
from types import TracebackType
from typing import Self, get_args

from tabwitness import __version__
from tabwitness.browser.roster import Tab
from tabwitness.browser.session import Caller
from tabwitness.protocol.addresses import web_address
from tabwitness.protocol.errors import Code, Failure
from tabwitness.protocol.tabs import Generation
from tabwitness.store.records import Place, Receipt, Verdict

log = logging.getLogger(__name__)

VERDICTS: dict[Code, Verdict] = {
    **{verdict: verdict for verdict in get_args(Verdict)},
    "not_member": "target_missing",
    "no_focus": "target_missing",
    "stale_ref": "generation_changed",
    "blocked": "policy_stop",
    "needs_approval": "policy_stop",
    "no_access": "policy_stop",
}


def _place(caller: Caller, tab_id: str) -> Place:
    tab = caller.session.tabs.members.get(tab_id)
    return Place(tab=tab_id, generation=tab.generation if tab else None)


def _log(name: str, receipt: Receipt) -> None:
    address = web_address(receipt.url)
    origin = address.origin if address else "-"
    digest = hashlib.sha256(receipt.url.encode()).hexdigest()[:12]
    words = receipt.session[:8], name, receipt.tool, receipt.verdict, origin, digest
    log.info("%s %s %s %s %s %s", *words)


class Attempt:
    """Collects what one try saw. Leaving it without `mint` stores why it failed."""

    def __init__(self, caller: Caller, tab_id: str) -> None:
        self.caller = caller
        session = caller.session
        self.receipt = Receipt(
            attempt=secrets.token_hex(8),
            session=session.id,
            turn=caller.turn,
            caller=session.record.kind,
            tool=caller.tool,
            tool_version=__version__,
            browser_version=session.browser.hello.browser,
            before=_place(caller, caller.focus) if caller.focus else None,
            requested=_place(caller, tab_id),
            began=time.time(),
        )

    def resolve(self, tab: Tab) -> None:
        receipt = self.receipt
        last = (receipt.resolved or receipt.requested).generation
        if last and last.document != tab.member.document:
            receipt.navigations.append(tab.member.document)
        receipt.resolved = Place(tab=tab.id, generation=tab.generation, key=tab.member.key)
        receipt.url = tab.member.url

    def observe(self, generation: Generation) -> None:
        if generation not in self.receipt.observed:
            self.receipt.observed.append(generation)

    def mint(self) -> str:
        return self._store("verified", "ok")

    def _store(self, verdict: Verdict, result: str) -> str:
        receipt, session = self.receipt, self.caller.session
        receipt.verdict, receipt.handler_result, receipt.ended = verdict, result, time.time()
        name = f"r{session.store.save_receipt(receipt)}"
        if not session.record.incognito:
            # An action or a reply is about to leave, and need not wait for the log.
            asyncio.get_running_loop().call_soon(_log, name, receipt)
        return name

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        if error:
            # The cause may be a change that the worker has yet to report.
            tabs = self.caller.session.tabs
            tabs.outdate(tabs.sequence)
        if self.receipt.ended or error is None:
            return
        self.receipt.text, self.receipt.title, self.receipt.framed = "", "", {}
        self.receipt.layout = ""
        if not isinstance(error, Failure):
            self._store("unknown", type(error).__name__)
        elif error.code != "store_failed":
            if error.code == "generation_changed":
                self.receipt.host_and_worker_agree = False
            self._store(VERDICTS.get(error.code, "handler_failed"), error.code)
