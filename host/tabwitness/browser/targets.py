"""From the way that a step names its element to that element, in whichever frame it is."""

import re
from dataclasses import dataclass, field

from tabwitness.browser.observe import DEEPEST_FRAME
from tabwitness.browser.reach import (
    Reached,
    ask_page,
    child_frames,
    frame_generation,
    require_in,
    stale,
)
from tabwitness.browser.refs import Ref
from tabwitness.browser.session import Caller
from tabwitness.protocol.addresses import web_address
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.page import File, Gesture, Resolve, Spot, Target
from tabwitness.protocol.tabs import Generation

POINT = re.compile(r"\s*(\d{1,5}(?:\.\d+)?)\s*,\s*(\d{1,5}(?:\.\d+)?)\s*")
REF = re.compile(r"\[?e\d+\]?")


@dataclass(frozen=True)
class Step:
    """As the caller gave it. `ref` is a ref or a point; `to` may also be a name."""

    id: str
    gesture: Gesture
    ref: str | None = None
    to: str | None = None
    files: list[File] = field(default_factory=list)


@dataclass(frozen=True)
class Resolved:
    where: Generation
    # With the page's own refs in place of the session's.
    gesture: Gesture
    target: Target


def _spot(caller: Caller, reached: Reached, given: str) -> tuple[Spot, Ref | None]:
    if point := POINT.fullmatch(given):
        return Spot(x=float(point[1]), y=float(point[2])), None
    ref = caller.session.refs.look_up(given)
    require_in(ref, reached.tab)
    return Spot(ref=ref.local), ref


async def _named_in_frames(
    caller: Caller, reached: Reached, parent: Generation, gesture: Gesture, depth: int = 1
) -> list[Resolved]:
    found = []
    for child in await child_frames(caller, reached.tab, parent):
        address = web_address(child.url) or reached.address
        if child.slot is None or caller.session.level(address) in ("ask", "block"):
            continue
        where = frame_generation(reached.tab, child)
        try:
            target = await ask_page(caller, reached.tab, where, Resolve(gesture=gesture))
            found.append(Resolved(where, gesture, target))
        except Failure as failure:
            if failure.code != "target_missing":
                raise
            if depth < DEEPEST_FRAME:
                found += await _named_in_frames(caller, reached, where, gesture, depth + 1)
    return found


async def _resolve_at(
    caller: Caller, reached: Reached, gesture: Gesture, ref: Ref | None
) -> Resolved:
    tab, last = reached.tab, caller.last_frame
    where = ref.generation if ref else tab.generation
    if (
        gesture.verb == "press"
        and gesture.at == Spot()
        and last
        and last.tab == tab.id
        and last.frame
    ):
        where = last
    try:
        return Resolved(
            where, gesture, await ask_page(caller, tab, where, Resolve(gesture=gesture))
        )
    except Failure as failure:
        caller.last_frame = None
        if ref and failure.code == "generation_changed":
            raise stale(ref) from failure
        if not gesture.at.name or failure.code != "target_missing":
            raise
        found = await _named_in_frames(caller, reached, where, gesture)
        if len(found) > 1:
            raise Failure(
                "ambiguous", f"Several frames have {gesture.at.name!r}. Give a ref."
            ) from None
        if not found:
            raise
        return found[0]


def _in_page_terms(
    caller: Caller, reached: Reached, step: Step
) -> tuple[Gesture, Ref | None, Ref | None]:
    gesture, ref, onto = step.gesture.model_copy(), None, None
    if step.ref:
        gesture.at, ref = _spot(caller, reached, step.ref)
    if step.to and (POINT.fullmatch(step.to) or REF.fullmatch(step.to)):
        gesture.to, onto = _spot(caller, reached, step.to)
    elif step.to:
        gesture.to = Spot(name=step.to)
    return gesture, ref, onto


def resolve_ahead(caller: Caller, reached: Reached, step: Step, frame: int) -> Resolve | None:
    """The request that `resolve` will begin with, if it is for this frame."""
    try:
        gesture, ref, _ = _in_page_terms(caller, reached, step)
    except Failure:
        return None
    return Resolve(gesture=gesture) if (ref.generation.frame if ref else 0) == frame else None


async def resolve(caller: Caller, reached: Reached, step: Step) -> Resolved:
    gesture, ref, onto = _in_page_terms(caller, reached, step)
    resolved = await _resolve_at(caller, reached, gesture, ref)
    if onto and onto.generation.frame != resolved.where.frame:
        raise Failure("bad_arguments", "A drag cannot go from one frame to another.")
    for each in filter(None, [ref, onto]):
        if each.generation.instance != resolved.target.page.instance:
            raise stale(each)
    return resolved
