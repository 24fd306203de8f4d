"""The benchmark: `uv run python -m tests.bench [--peers ...] [--suites ...] [--rows ...]`.

It runs Tabwitness and its peers through MCP on the same pages, interleaved. It needs Debian, Node 20
and uv, and installs the peers in ~/.cache/peerbench (or $PEERBENCH_WORK) the first time.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tests.bench import tasks
from tests.bench.adapter import CHROMIUM, ROOT, Adapter, adopt_orphans
from tests.bench.mcp_client import Json, PeerDown
from tests.bench.pages import MOUNTS, Site
from tests.bench.peers import ADAPTERS
from tests.bench.probes import PROBES
from tests.bench.tables import Samples, render
from tests.bench.waits import measure_waits
from tests.bench.whole_tasks import WHOLE_TASKS

SUITES = ("cold", "snapshots", "steps", "probes", "tasks", "waits")
COUNT_TOKENS = """const {countTokens} = require('gpt-tokenizer/encoding/o200k_base');
const texts = JSON.parse(require('fs').readFileSync(0, 'utf8'));
console.log(JSON.stringify(texts.map(text => countTokens(text))))"""


def attempt(peer: Adapter, site: Site, task: Callable[[Adapter, Site], Json]) -> Json:
    """One sample. The peer is left on a tiny page, so it is idle while others are timed."""
    site.reset()
    try:
        if not peer.running and task is not tasks.cold_start:
            peer.start(site.url("/idle"))
            peer.snapshot()
            time.sleep(0.5)
        sample = task(peer, site)
    except (RuntimeError, AssertionError) as error:
        peer.stop()
        return {"error": str(error), "hung": isinstance(error, PeerDown)}
    try:
        if peer.running:
            tasks.checked(peer.open(site.url("/idle")))
    except RuntimeError:
        peer.stop()
    return sample | {"load": os.getloadavg()[0]}


def interleave(
    label: str, peers: list[Adapter], site: Site, task: Callable[[Adapter, Site], Json], rounds: int
) -> dict[str, Samples]:
    """Every peer once per round, starting from a different one. A hang is not retried."""
    samples: dict[str, Samples] = {peer.name: [] for peer in peers}
    began = time.monotonic()
    for number in range(rounds):
        shift = number % len(peers)
        for peer in peers[shift:] + peers[:shift]:
            if not any(sample.get("hung") for sample in samples[peer.name]):
                samples[peer.name].append(attempt(peer, site, task))
    print(f"{label}: {time.monotonic() - began:.0f} s", file=sys.stderr, flush=True)
    return samples


def schema(peer: Adapter, site: Site) -> Json:
    keys = ("name", "description", "inputSchema")
    tools = [{key: tool.get(key, "") for key in keys} for tool in peer.tool_schema()]
    return {"tools": len(tools), "text": json.dumps(tools, separators=(",", ":"))}


def file_texts(suite: str, row: str, by_peer: dict[str, Samples], out: Path) -> None:
    """Count each peer's last text in tokens and move it from the samples to a file."""
    for name, samples in by_peer.items():
        texts = [(sample, sample.pop("text")) for sample in samples if "text" in sample]
        if texts:
            sample, text = texts[-1]
            counted = subprocess.check_output(
                ["node", "-e", COUNT_TOKENS],
                input=json.dumps([text]),
                text=True,
                cwd=ROOT / "peers",
            )
            sample["tokens"] = json.loads(counted)[0]
            stem = "".join(c if c.isalnum() else "_" for c in f"{suite} {row} {name}")
            (out / "texts" / f"{stem}.txt").write_text(text)


def main() -> None:
    names = [adapter.name for adapter in ADAPTERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="+", choices=names, default=names)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--rows", nargs="+", default=[""], help="only rows containing one of these")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--step-rounds", type=int, default=15, help="quick steps, which vary most")
    parser.add_argument("--slow-rounds", type=int, default=3, help="huge pages, 8 tabs")
    parser.add_argument("--probe-rounds", type=int, default=1)
    parser.add_argument("--out", type=Path, default=ROOT / "results")
    args = parser.parse_args()

    plan: list[tuple[str, str, Callable[[Adapter, Site], Json], int]] = [
        ("cold", "small page", tasks.cold_start, args.rounds),
        ("schema", "default tools", schema, 1),
    ]
    for row, (task, slow) in tasks.STEPS.items():
        plan.append(("steps", row, task, args.slow_rounds if slow else args.step_rounds))
    plan += [("probes", row, probe, args.probe_rounds) for row, probe in PROBES.items()]
    plan += [("tasks", row, task, 1) for row, task in WHOLE_TASKS.items()]
    for row, page in tasks.PAGES.items():
        rounds = args.slow_rounds if page.heavy else args.rounds
        plan.append(("snapshots", row, partial(tasks.first_snapshot, page=page), rounds))

    if not all(folder.exists() for folder in MOUNTS.values()):
        subprocess.run(["sh", Path(__file__).with_name("install_peers.sh")], check=True)
    adopt_orphans()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    (args.out / "texts").mkdir(parents=True, exist_ok=True)
    site = Site()
    peers = [adapter() for adapter in ADAPTERS if adapter.name in args.peers]
    browser = subprocess.run(
        [CHROMIUM, "--version"], capture_output=True, text=True, check=True
    ).stdout
    results: Json = {
        "versions": {"browser": browser.strip(), **{p.name: p.version() for p in peers}}
    }
    began = time.monotonic()
    try:
        for suite, row, task, rounds in plan:
            group = "cold" if suite == "schema" else suite
            entrants = [peer for peer in peers if group in peer.suites]
            if group not in args.suites or not entrants or not any(r in row for r in args.rows):
                continue
            by_peer = interleave(f"{suite}/{row}", entrants, site, task, rounds)
            file_texts(suite, row, by_peer, args.out)
            results.setdefault(suite, {})[row] = by_peer
            results["seconds"] = round(time.monotonic() - began)
            (args.out / "results.json").write_text(json.dumps(results, indent=1))
            (args.out / "results.md").write_text(render(results))
    finally:
        for peer in peers:
            peer.stop()
    if "waits" in args.suites:
        results["waits"] = measure_waits(args.rows)
        (args.out / "results.json").write_text(json.dumps(results, indent=1))
        (args.out / "results.md").write_text(render(results))
    print(render(results))
    print(f"JSON: {args.out / 'results.json'}")


if __name__ == "__main__":
    main()
