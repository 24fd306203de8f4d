"""Reads a tab: all its frames under one receipt, and never two documents as one."""

import asyncio
import base64
import re
from dataclasses import dataclass

from tabwitness.browser.guard import admit, ask_for_access, stop_at, stop_at_wall
from tabwitness.browser.pdf import pdf_text
from tabwitness.browser.reach import (
    LOAD_MS,
    Reached,
    arrived,
    ask_page,
    child_frames,
    frame_generation,
    reach,
    require_in,
    shows_web_page,
    stale,
    witness,
)
from tabwitness.browser.receipts import Attempt
from tabwitness.browser.refs import Ref
from tabwitness.browser.roster import Tab
from tabwitness.browser.session import Caller
from tabwitness.policy.sites import site_of
from tabwitness.policy.walls import wall_of
from tabwitness.protocol.addresses import Address, web_address
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.page import Perceive, Perception
from tabwitness.protocol.tabs import ChildFrame, Generation

FRAME_MARK = re.compile("\x03(\\w+) ([^\x02]*)\x02")
MOST_FRAMES = 12
DEEPEST_FRAME = 4
FRAME_TOKENS = 300
FRAME_LOAD_MS = 1500
STATE = Perceive(mode="state")


@dataclass(frozen=True)
class Observation:
    generation: Generation
    receipt: str
    url: str
    title: str
    text: str
    left_out: str


async def _with_pdf_text(perception: Perception, request: Perceive) -> Perception:
    text = await pdf_text(base64.b64decode(perception.pdf or ""))
    if text is None:
        raise Failure(
            "handler_failed", "The PDF cannot be read: it is damaged, locked or too large."
        )
    if request.mode == "find":
        page, matches = "", []
        for line in text.splitlines():
            page = line.removeprefix("## ") if line.startswith("## Page ") else page
            matches += [f"{page}: {line}"] if request.query.casefold() in line.casefold() else []
        text = "\n".join(matches)
    room = 2 * request.budget_tokens or len(text)
    more = "More: this is a PDF, and read_page has all of it." if len(text) > room else ""
    return Perception(page=perception.page, text=text[:room], left_out=more)


class _Reading:
    def __init__(self, attempt: Attempt, reached: Reached) -> None:
        self.attempt, self.caller, self.reached = attempt, attempt.caller, reached
        self.frames_left = MOST_FRAMES

    async def perceive(self, where: Generation, request: Perceive) -> Perception:
        perception = await ask_page(self.caller, self.reached.tab, where, request)
        if where.frame == 0:
            stop_at_wall(self.reached.tab, perception.page, self.reached.level)
        else:
            address = web_address(perception.page.url) or self.reached.address
            level = await admit(self.caller, address)
            stop_at(wall_of(perception.page), perception.page, level, "It")
        return perception

    async def frame(
        self, where: Generation, request: Perceive, address: Address, depth: int = 0
    ) -> tuple[str, str]:
        perception = await self.perceive(where, request)
        page = perception.page
        if request.start is not None and page.instance != where.instance:
            raise Failure("stale_ref", "The ref is from before a restart. Take a new snapshot.")
        generation = witness(self.attempt, where, page)
        address = web_address(page.url) or address
        publish = self.caller.session.refs.publish
        if perception.pdf is not None:
            perception = await _with_pdf_text(perception, request)
            perception.text = self.caller.session.browser.secrets.scrub(perception.text)
        if perception.layout:
            self.attempt.receipt.layout += f"{perception.layout}\n"
        text = publish(perception.text, generation, page.ref_count)
        if (site := site_of(address)) != site_of(self.reached.address):
            framed = self.attempt.receipt.framed
            framed[site] = f"{framed.get(site, '')}\n{text}"
        if marks := list(FRAME_MARK.finditer(text)):
            children = await child_frames(self.caller, self.reached.tab, where)
            share = max(FRAME_TOKENS, (request.budget_tokens - len(text) // 3) // len(marks))
            inner = request.model_copy(
                update={"start": None, "budget_tokens": share, "wait_ms": FRAME_LOAD_MS}
            )
            # A view that starts at a frame is how a caller says that it needs that frame.
            if request.start is not None and "\n" not in text[: marks[0].start()]:
                children = await self.open_up(marks[0], children, where)
            filled = await asyncio.gather(
                *(self.child(mark, children, inner, address, depth + 1) for mark in marks)
            )
            text = FRAME_MARK.sub(lambda _: filled.pop(0), text)
        return text, publish(perception.left_out, generation, page.ref_count)

    async def open_up(
        self, mark: re.Match[str], children: list[ChildFrame], parent: Generation
    ) -> list[ChildFrame]:
        child = _child_at(mark, children)
        if address := web_address(child.url if child else mark[2]):
            await admit(self.caller, address)
            children = await child_frames(self.caller, self.reached.tab, parent)
            if not _child_at(mark, children):
                await ask_for_access(self.caller, address)
                children = await child_frames(self.caller, self.reached.tab, parent)
        return children

    async def child(
        self,
        mark: re.Match[str],
        children: list[ChildFrame],
        request: Perceive,
        parent: Address,
        depth: int,
    ) -> str:
        child = _child_at(mark, children)
        address = web_address(child.url if child else mark[2]) or parent
        level = self.caller.session.level(address)
        if level == "block":
            return f" {address.host}: blocked"
        if level == "ask" or not child:
            return f" {address.host}: no access yet; take_snapshot with this ref asks the user"
        self.frames_left -= 1
        if depth > DEEPEST_FRAME or self.frames_left < 0:
            return f" {address.host}: not read; take_snapshot with this ref reads it"
        try:
            where = frame_generation(self.reached.tab, child)
            parts = await self.frame(where, request, address, depth)
        except Failure as failure:
            if failure.code in ("not_member", "target_missing", "store_failed"):
                raise
            return f" {address.host}: not read. {failure.message}"
        lines = "\n".join(parts).strip().splitlines()
        return f" {address.host}" + "".join(f"\n  {line}" for line in lines)

    async def tab(self, request: Perceive, start: Ref | None) -> tuple[str, str]:
        top = self.reached.tab.generation
        if start and start.generation.frame != 0:
            witness(self.attempt, top, (await self.perceive(top, STATE)).page)
        try:
            parts = await self.frame(
                start.generation if start else top, request, self.reached.address
            )
        except Failure as failure:
            gone = start and start.generation.frame != 0 and failure.code == "generation_changed"
            raise stale(start) if start and gone else failure from None
        first, *others = self.attempt.receipt.observed
        if others and (await self.perceive(top, STATE)).page.token != first.token:
            raise Failure("generation_changed", "The page changed while its frames were read.")
        return parts


def _child_at(mark: re.Match[str], children: list[ChildFrame]) -> ChildFrame | None:
    return next((child for child in children if child.slot == mark[1]), None)


def _without_script(attempt: Attempt, tab: Tab, note: str) -> Observation:
    receipt = attempt.receipt
    attempt.observe(tab.generation)
    receipt.title, receipt.readiness = tab.member.title, "committed"
    receipt.host_and_worker_agree = True
    return Observation(tab.generation, attempt.mint(), receipt.url, receipt.title, "", note)


def once_loaded(request: Perceive, start: Ref | None = None) -> Perceive:
    """The request as `observe` sends it."""
    return request.model_copy(update={"wait_ms": LOAD_MS, "start": start.local if start else None})


async def _observe_once(
    attempt: Attempt, request: Perceive, start: Ref | None, need_script: bool
) -> Observation:
    receipt = attempt.receipt
    reached = await reach(attempt, need_script=need_script)
    tab = reached.tab
    if start:
        require_in(start, tab)
    if tab.member.access:
        reading = _Reading(attempt, reached)
        receipt.text, left_out = await reading.tab(once_loaded(request, start), start)
    else:
        note = "Chrome has not given access to this site. take_snapshot asks the user for it."
        return _without_script(attempt, tab, note)
    return Observation(
        receipt.observed[0], attempt.mint(), receipt.url, receipt.title, receipt.text, left_out
    )


async def observe_blank(caller: Caller, tab_id: str) -> Observation | None:
    """A tab-level receipt for an error page or one of the browser's own. None for any other."""
    tab = caller.session.tabs.members.get(tab_id)
    if not tab or tab.member.navigating or shows_web_page(tab):
        return None
    with Attempt(caller, tab_id) as attempt:
        tab = await arrived(attempt)
        if shows_web_page(tab):
            raise Failure("generation_changed", f"{tab_id} has just navigated. Try again.")
        if address := web_address(tab.member.url):
            attempt.receipt.policy = await admit(caller, address)
        return _without_script(attempt, tab, "It shows no web page. navigate can load one in it.")


async def observe(
    caller: Caller,
    tab_id: str,
    request: Perceive,
    *,
    start: Ref | None = None,
    need_script: bool = True,
    tries: int = 2,
) -> Observation:
    """Without `need_script`, a site that Chrome keeps from us gives a receipt and no text."""
    while True:
        tries -= 1
        try:
            with Attempt(caller, tab_id) as attempt:
                return await _observe_once(attempt, request, start, need_script)
        except Failure as failure:
            if failure.code != "generation_changed" or not tries:
                raise
