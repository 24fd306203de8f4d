"""Timed tasks. Each returns one sample; the runner interleaves peers and takes medians."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from tests.bench.adapter import Adapter
from tests.bench.mcp_client import Json, Reply
from tests.bench.pages import FORM, SURVEY, Site


@dataclass(frozen=True)
class Page:
    path: str
    prose: str | None  # plain text near the top: absent from a controls-only snapshot
    last: str  # a control at the very end: absent from a partial snapshot
    heavy: bool = False
    render_wait: float = 0.3  # untimed pause for scripts to draw the page


PAGES = {
    "todomvc (React)": Page("/todomvc/index.html", "Double-click to edit", "petehunt", False, 1),
    "swagger-ui (40 ops)": Page("/swagger", "Manages the stock", "delete zones", False, 1),
    "library/index (90 kB)": Page("/docs/library/index.html", "the exact syntax", "Found a bug"),
    "stdtypes (707 kB)": Page(
        "/docs/library/stdtypes.html", "The following sections describe", "Found a bug", True
    ),
    "genindex-all (1.7 MB)": Page("/docs/genindex-all.html", None, "Found a bug", True),
    "5,000-row table": Page("/table", "northern warehouse", "Edit 5000", True),
    "SQLite requirements (1.9 MB)": Page("/sqlite/requirements.html", None, "2015-09-11", True),
    "SQLite SELECT (1.6 MB)": Page(
        "/sqlite/lang_select.html", "used to query the database", "last modified", True
    ),
    # The rows that are held out were added after the tuning. Replace any that is tuned to.
    "held out: Bash's manual (867 kB)": Page(
        "/bash/bashref.html", "a brief description of the features", "yanking text", True
    ),
    "held out: git-config (403 kB)": Page(
        "/git/git-config.html", "Get and set repository", "git(1)", True
    ),
}


def elapsed_ms(since: float) -> float:
    return (time.perf_counter() - since) * 1000


def checked(reply: Reply) -> Reply:
    if reply.is_error:
        raise RuntimeError(reply.text[:200])
    return reply


def require_ref(peer: Adapter, snapshot: str, label: str) -> str:
    if (ref := peer.find_ref(snapshot, label)) is None:
        raise RuntimeError(f"no ref for {label!r} in {snapshot[:200]!r}")
    return ref


def cold_start(peer: Adapter, site: Site) -> Json:
    peer.stop()
    began = time.perf_counter()
    try:
        peer.start(site.url("/idle"))
        require_ref(peer, peer.snapshot().text, "Idle page")
        return {"ms": elapsed_ms(began), "rss_mb": peer.host_rss() / 2**20}
    finally:
        peer.stop()


def first_snapshot(peer: Adapter, site: Site, page: Page) -> Json:
    began = time.perf_counter()
    checked(peer.open(site.url(page.path)))
    open_ms = elapsed_ms(began)
    time.sleep(page.render_wait)
    began = time.perf_counter()
    text = checked(peer.snapshot()).text
    ms = elapsed_ms(began)
    flat = " ".join(text.split())
    return {
        "ms": ms,
        "with_open_ms": open_ms + ms,
        "chars": len(text),
        "reaches_end": page.last in flat,
        "has_prose": page.prose in flat if page.prose else None,
        "rss_mb": peer.host_rss() / 2**20,
        "text": text,
    }


def until_seen(peer: Adapter, act: Callable[[], Reply], wanted: str) -> Json:
    """Act, then take snapshots back to back until the outcome shows."""
    peer.calls = peer.chars = 0
    began = time.perf_counter()
    first_try = seen = wanted in checked(act()).text
    first_ms, calls, chars = elapsed_ms(began), peer.calls, peer.chars
    while not seen:
        if elapsed_ms(began) > first_ms + 5000:
            raise RuntimeError(f"{wanted!r} never appeared")
        seen = wanted in peer.snapshot().text
    return {
        "ms": elapsed_ms(began),
        "first_ms": first_ms,
        "first_try": first_try,
        "calls": calls,
        "chars": chars,
    }


def click_step(
    path: str, label: str = "Press here", wanted: str = "Outcome ready"
) -> Callable[[Adapter, Site], Json]:
    def task(peer: Adapter, site: Site) -> Json:
        peer.open(site.url(path))
        ref = require_ref(peer, peer.snapshot().text, label)
        return until_seen(peer, lambda: peer.step(ref), wanted)

    return task


def form(peer: Adapter, site: Site, path: str = "/form", texts: dict[str, str] = FORM) -> Json:
    peer.open(site.url(path))
    snapshot = peer.snapshot().text
    values = {require_ref(peer, snapshot, label): text for label, text in texts.items()}
    submit = require_ref(peer, snapshot, "Press here")
    return until_seen(peer, lambda: peer.submit_form(values, submit), "Outcome ready")


def survey(peer: Adapter, site: Site) -> Json:
    """New answers each time, since posting the same ones again would be a repeat."""
    return form(peer, site, "/survey", {label: f"at {time.time()}" for label in SURVEY})


def eight_tabs(peer: Adapter, site: Site) -> Json:
    peer.calls = peer.chars = 0
    began = time.perf_counter()
    text = checked(peer.read_tabs([site.url(f"/tab?n={n}") for n in range(8)])).text
    sample = {
        "ms": elapsed_ms(began),
        "first_try": all(f"Content of tab {n}" in text for n in range(8)),
        "calls": peer.calls,
        "chars": peer.chars,
    }
    if not sample["first_try"]:
        raise RuntimeError("some tabs were read before they loaded")
    peer.stop()  # the runner starts a fresh browser, without these tabs
    return sample


# name -> (task, whether it is slow and gets fewer rounds)
STEPS: dict[str, tuple[Callable[[Adapter, Site], Json], bool]] = {
    "click, DOM changes": (click_step("/sync"), False),
    "click, 300 ms fetch": (click_step("/fetch?ms=300"), False),
    "click, 1,500 ms fetch": (click_step("/fetch?ms=1500"), True),  # tells waiting from slowness
    "click a link": (click_step("/link"), False),
    "10-field form": (form, False),
    "15 styled fields, posted by fetch": (survey, False),
    "8 tabs at 500 ms": (eight_tabs, True),
    "unfold SQLite's contents": (
        click_step("/sqlite/wal.html", "Table Of Contents", "▼"),
        False,
    ),
    "held out: a link in Git's tutorial": (
        click_step("/git/gittutorial.html", "git-help(1)", "Display help information"),
        False,
    ),
}
