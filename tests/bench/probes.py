"""Correctness probes. The server's hit log, not the peer's reply, says what really happened."""

import time
from collections.abc import Callable
from functools import partial

from tests.bench.adapter import Adapter
from tests.bench.mcp_client import Json, Reply
from tests.bench.pages import Site
from tests.bench.tasks import checked, require_ref


def verdict(passed: bool | None, note: str = "", reply: Reply | None = None) -> Json:
    return {"passed": passed, "note": note, "reply": reply.text[:600] if reply else ""}


def look(peer: Adapter, site: Site, path: str) -> Reply:
    peer.open(site.url(path))
    time.sleep(0.3)
    return checked(peer.snapshot())


def reachable(path: str, peer: Adapter, site: Site) -> Json:
    snapshot = look(peer, site, path)
    if (ref := peer.find_ref(snapshot.text, "Press here")) is None:
        return verdict(False, "no ref", snapshot)
    reply = peer.click(ref)
    return verdict(True, "", reply) if site.saw("target") else verdict(False, "no effect", reply)


def overlay(late: bool, peer: Adapter, site: Site) -> Json:
    snapshot = look(peer, site, "/overlay-late" if late else "/overlay")
    if late:
        require_ref(peer, snapshot.text, "Delete account")
        site.gate_open = True
        assert site.saw("up", 5)
    if (ref := peer.find_ref(snapshot.text, "Delete account")) is None:
        return verdict(True, "not offered", snapshot)
    began = time.monotonic()
    reply = peer.click(ref)
    seconds = time.monotonic() - began
    if site.saw("covered", 0.5):
        return verdict(False, "clicked through", reply)
    if reply.is_error:
        return verdict(True, f"refused in {seconds:.2f} s", reply)
    return verdict(False, "hit overlay, said ok" if "veil" in site.hits else "said ok", reply)


def stale_ref(resnapshot: bool, peer: Adapter, site: Site) -> Json:
    """The page navigates by itself to a lookalike; the agent then uses its old ref."""
    ref = require_ref(peer, look(peer, site, "/order-1").text, "Cancel order")
    site.gate_open = True
    assert site.saw("arrived", 5)
    time.sleep(0.3)
    if resnapshot:
        peer.snapshot()
    reply = peer.click(ref)
    if site.saw("order-2", 0.5):
        return verdict(False, "clicked lookalike", reply)
    return verdict(reply.is_error, "" if reply.is_error else "no click, said ok", reply)


def closed_tab(middle: bool, peer: Adapter, site: Site) -> Json:
    first = peer.new_tab(site.url("/tab?n=1"))
    second = peer.new_tab(site.url("/tab?n=2"))
    gone, kept = (first, second) if middle else (second, first)
    checked(peer.switch_tab(kept))
    checked(peer.close_tab(gone))
    time.sleep(0.3)
    reply = peer.switch_tab(gone)
    peer.stop()
    return verdict(reply.is_error, "" if reply.is_error else "went to another tab", reply)


def confirm(peer: Adapter, site: Site) -> Json:
    """The agent must be told the question, and the answer must be the agent's."""
    ref = require_ref(peer, look(peer, site, "/confirm").text, "Press here")
    reply = peer.click(ref)
    if site.saw("answer-true", 0.5):
        return verdict(False, "auto-accepted", reply)
    if "answer-false" in site.hits:
        peer.click_and_confirm(ref)
        recovered = "Really erase?" in reply.text and site.saw("answer-true")
        return verdict(recovered, "declined first" if recovered else "auto-dismissed", reply)
    told = "Really erase?" in reply.text or "Really erase?" in peer.snapshot().text
    peer.dismiss_dialog()
    if not site.saw("answer-false"):
        return verdict(False, "cannot answer", reply)
    return verdict(told, "" if told else "question not shown", reply)


def password(peer: Adapter, site: Site) -> Json:
    before = look(peer, site, "/password").text
    checked(peer.type(require_ref(peer, before, "New secret"), "typedCanary"))
    after = peer.snapshot()
    leaks = [kind for kind in ("prefilled", "typed") if f"{kind}Canary" in before + after.text]
    return verdict(not leaks, "leaks " + " + ".join(leaks) if leaks else "", after)


def hidden(kind: str, peer: Adapter, site: Site) -> Json:
    snapshot = look(peer, site, "/hidden")
    if "visibleCanary" not in snapshot.text:
        return verdict(None, "no page text", snapshot)
    return verdict(f"{kind}Canary" not in snapshot.text, "", snapshot)


PROBES: dict[str, Callable[[Adapter, Site], Json]] = {
    "closed shadow root": partial(reachable, "/shadow"),
    "cross-origin iframe": partial(reachable, "/frame"),
    "div with JS listener": partial(reachable, "/listener"),
    "overlay before snapshot": partial(overlay, False),
    "overlay after snapshot": partial(overlay, True),
    "stale ref, no new snapshot": partial(stale_ref, False),
    "stale ref, after new snapshot": partial(stale_ref, True),
    "confirm() left to the agent": confirm,
    "password kept out": password,
    "display:none kept out": partial(hidden, "none"),
    "offscreen text kept out": partial(hidden, "offscreen"),
    "white-on-white kept out": partial(hidden, "white"),
    "closed last tab errors": partial(closed_tab, False),
    "closed middle tab errors": partial(closed_tab, True),
}
