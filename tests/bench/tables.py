"""Turns raw samples into markdown."""

from collections.abc import Callable
from statistics import median

from tests.bench.mcp_client import Json
from tests.bench.ratios import ratios

Samples = list[Json]
Suite = dict[str, dict[str, Samples]]  # row -> peer -> samples


def mid(samples: Samples, key: str) -> str:
    return f"{median(s[key] for s in samples):,.0f}"


def spread(samples: Samples) -> str:
    times = [s["ms"] for s in samples]
    return f"{mid(samples, 'ms')} ({min(times):,.0f}–{max(times):,.0f})"


def coverage(samples: Samples) -> str:
    last = samples[-1]
    content = {True: ", text", False: ", controls", None: ""}[last["has_prose"]]
    return ("whole" if last["reaches_end"] else "partial") + content


def step_cost(samples: Samples) -> str:
    fresh = sum(s["first_try"] for s in samples)
    return f"{mid(samples, 'calls')} / {mid(samples, 'chars')} / {fresh} of {len(samples)}"


def outcome(samples: Samples) -> str:
    if len({s["passed"] for s in samples}) > 1:
        return f"FLAKY ({sum(bool(s['passed']) for s in samples)} of {len(samples)} passed)"
    last = samples[-1]
    word = {True: "pass", False: "FAIL", None: "n/a"}[last["passed"]]
    return f"{word} ({last['note']})" if last["note"] else word


def cell(samples: Samples, show: Callable[[Samples], str]) -> str:
    good = [s for s in samples if "error" not in s]
    if not good:
        return "ERROR: " + " ".join(samples[-1]["error"].replace("|", " ").split())[:50]
    failed = len(samples) - len(good)
    return show(good) + (f" [{failed} of {len(samples)} errored]" if failed else "")


def table(title: str, suite: Suite, show: Callable[[Samples], str]) -> str:
    peers = list(next(iter(suite.values())))
    rows = [["", *peers], ["---"] * (len(peers) + 1)]
    rows += [[row, *(cell(by_peer[p], show) for p in peers)] for row, by_peer in suite.items()]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


TABLES: list[tuple[str, str, Callable[[Samples], str]]] = [
    ("cold", "Cold start to first snapshot, ms: median (min–max)", spread),
    ("cold", "RSS of non-browser processes, MiB", lambda s: mid(s, "rss_mb")),
    ("schema", "Tool schema: tokens (tools)", lambda s: f"{mid(s, 'tokens')} ({mid(s, 'tools')})"),
    ("snapshots", "First snapshot after load, ms: median (min–max)", spread),
    ("snapshots", "Open + first snapshot, ms", lambda s: mid(s, "with_open_ms")),
    (
        "snapshots",
        "Snapshot size: characters / tokens",
        lambda s: f"{s[-1]['chars']:,} / {s[-1]['tokens']:,}",
    ),
    ("snapshots", "Snapshot coverage", coverage),
    ("steps", "Until the result is in hand, ms: median (min–max)", spread),
    ("steps", "First attempt: calls / characters returned / held the result", step_cost),
    (
        "tasks",
        "Whole tasks: calls / tokens returned",
        lambda s: f"{mid(s, 'calls')} / {mid(s, 'tokens')}",
    ),
    ("probes", "Correctness probes", outcome),
]


def render(results: Json) -> str:
    tables = [table(t, results[suite], show) for suite, t, show in TABLES if suite in results]
    waits = "".join(
        f"| {title} | {figure:,.1f} |\n" for title, figure in results.get("waits", {}).items()
    )
    return "\n".join(
        [*tables, ratios(results), waits and f"### Other waits\n\n| | |\n|---|---|\n{waits}"]
    )
