"""Serves MiniWoB++ tasks to an agent and keeps their scores. It is no part of the tests.

    uv pip install --no-deps --target DIR miniwob
    uv run python -m tests.miniwob DIR/miniwob/html

It prints the address of each task. The agent gets those and the tools, and nothing else.
"""

import sys
import threading
from pathlib import Path

from tests.support.web import Site

# Starts one seeded episode with no time pressure, and sends us its reward in place of showing it.
EPISODE = """<script>addEventListener('load', () => setTimeout(() => {
    const seed = new URLSearchParams(location.search).get('seed');
    Math.seedrandom(seed); core.EPISODE_MAX_TIME = 3600000; core.startEpisodeReal();
    for (const id of ['reward-display', 'click-canvas']) document.getElementById(id)?.remove();
    clearInterval(core.CD_TIMER);
    core.endEpisode = reward => {
        navigator.sendBeacon(`/reward?task=${location.pathname.split('/').pop()}&seed=${seed}&reward=${reward}`);
        core.endEpisode = () => {};
        document.body.textContent = 'The episode is over.';
    };
}))</script>"""


def main(folder):
    with Site() as site:
        site.folders["html"] = folder
        site.route("/reward", lambda request: print(*request.query.values(), flush=True) or "")
        # The second, the fourth and so on. The others are kept for checking afterwards.
        for task in sorted((folder / "miniwob").glob("*.html"))[1::2]:
            page = task.read_text() + EPISODE
            print(
                site.route(f"/html/miniwob/{task.name}", page, "127.0.0.1") + "?seed=1", flush=True
            )
        threading.Event().wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
