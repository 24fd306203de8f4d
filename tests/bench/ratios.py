"""Tabwitness against the best peer of the same run, row by row."""

from statistics import median

from tests.bench.tasks import PAGES

HUGE = [title for title, page in PAGES.items() if page.heavy]
VIEW_PEERS = ("browser-use lib",)


def figure(samples, key):
    values = [sample[key] for sample in samples if key in sample]
    return median(values) if values else None


def counts(suite, samples):
    """A step counts only if its first reply held the result."""
    good = [sample for sample in samples if "error" not in sample]
    return bool(good) and (suite != "steps" or all(sample["first_try"] for sample in good))


def is_whole(name, samples):
    return (
        samples[-1].get("reaches_end")
        and samples[-1].get("has_prose") is not False
        and "-i" not in name
    )


def rows(results):
    """Yields a title, a suite and row, the figure's key, our entrant and a test for rivals."""
    anyone = lambda *_: True
    for row in results.get("steps", {}):
        yield f"{row}, ms", "steps", row, "ms", "tabwitness", anyone
    for row in filter(HUGE.__contains__, results.get("snapshots", {})):
        yield (
            f"view of {row}, ms",
            "snapshots",
            row,
            "ms",
            "tabwitness",
            lambda name, _: name in VIEW_PEERS,
        )
        yield f"open and view {row}, ms", "snapshots", row, "with_open_ms", "tabwitness", anyone
        yield f"whole {row}, ms", "snapshots", row, "ms", "tabwitness whole", is_whole
        yield f"whole {row}, tokens", "snapshots", row, "tokens", "tabwitness whole", is_whole
    yield "tool schema, tokens", "schema", "default tools", "tokens", "tabwitness", anyone
    yield "cold start, ms", "cold", "small page", "ms", "tabwitness", anyone
    for row in results.get("tasks", {}):
        yield f"{row}, calls", "tasks", row, "calls", "tabwitness", anyone
        yield f"{row}, tokens", "tasks", row, "tokens", "tabwitness", anyone


def ratios(results):
    lines = [
        "### Against the best peer\n",
        "| | Tabwitness | Best peer | Peer ÷ ours |",
        "|---|---|---|---|",
    ]
    for title, suite, row, key, entrant, is_rival in rows(results):
        by_peer = results.get(suite, {}).get(row, {})
        rivals = {
            name: value
            for name, samples in by_peer.items()
            if not name.startswith("tabwitness")
            and counts(suite, samples)
            and is_rival(name, samples)
            and (value := figure(samples, key))
        }
        if rivals and counts(suite, by_peer.get(entrant, [])):
            ours, best = figure(by_peer[entrant], key), min(rivals, key=rivals.get)
            lines.append(
                f"| {title} | {ours:,.0f} | {rivals[best]:,.0f} ({best}) | {rivals[best] / ours:.2f} |"
            )
    peaks = {}
    for suite in "cold", "snapshots":
        for by_peer in results.get(suite, {}).values():
            for name, samples in by_peer.items():
                peaks[name] = max(
                    peaks.get(name, 0), *(sample.get("rss_mb", 0) for sample in samples)
                )
    listing = ", ".join(f"{name} {peak:.0f}" for name, peak in peaks.items())
    return "\n".join([*lines, f"\nPeak MiB outside the browser: {listing}\n"])
