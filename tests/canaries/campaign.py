"""Injects faults at seeded random moments into chats that place orders. It is no part of the tests.

uv run python -m tests.canaries.campaign [--faults 500] [--seed 1]
"""

import argparse
import random
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.support.chromium import Chromium
from tests.support.home import Home
from tests.support.model import Model, call, click
from tests.support.ordering import CHECKOUTS, HOLD, UNKNOWN
from tests.support.waiting import until
from tests.support.web import Site, html

FAULTS = ["kill_host", "evict_worker", "reload_extension"]
# A turn has moved on when it has called the model again, or has come to one of these.
WAITS = ("turn_ended", "question")


def careful_buyer(conversation):
    """Goes by the page. It orders again only when it cannot see that the order went through."""
    note = re.search(r"order (\S+)", conversation.said[0])[1]
    if "The user answered no" in conversation.text:
        return call("task_complete", answer="I could not tell.", success=False)
    if f"Ordered: {note}" in conversation.last:
        return call("task_complete", answer="Ordered.")
    in_doubt = UNKNOWN in conversation.last or '"Place order": this was done' in conversation.last
    if "Thank you" in conversation.last or in_doubt:
        address = re.search(r"(http://\S+)/checkout", conversation.said[0])[1]
        return call("read_page", urls=[f"{address}/orders?note={note}"])
    return call("act", steps=[{"do": "type", "name": "Note", "text": note}, click("Place order")])


class Campaign:
    def __init__(self, browser, site, model, seed):
        self.browser, self.site, self.model = browser, site, model
        self.chance = random.Random(seed)
        self.panel = browser.open_panel()
        self.counts, self.delays = Counter(), []
        self.turn_seconds = 0.0
        site.route("/hold", "")
        site.route("/order", lambda _: time.sleep(0.05) or html("Thank you"))
        site.route("/orders", lambda request: html(self.listing(request.query["note"])))
        model.script = careful_buyer

    def orders(self, note):
        return sum(request.form["note"] == note for request in self.site.received("/order"))

    def listing(self, note):
        return f"Ordered: {note}" if self.orders(note) else "No order."

    def events(self, note):
        sessions = self.browser.home.stored("sessions", "1 ORDER BY updated DESC LIMIT 1")
        if not sessions or sessions[0].name != f"order {note}":
            return []
        return self.browser.home.stored("events", "session=? ORDER BY number", sessions[0].id)

    def begin(self, note):
        kind = self.chance.choice(list(CHECKOUTS))
        self.browser.open(self.site.page("/checkout", HOLD + CHECKOUTS[kind], note))
        self.panel.click("[aria-label='New chat']")
        self.panel.shows("What shall I do?")
        until(lambda: self.panel.texts(".chip") == [note])
        self.panel.say(f"order {note}")
        until(lambda: self.panel.texts(".said"))

    def finish(self, note):
        """Returns whether the turn finished with no help."""
        until(lambda: self.panel.texts(".question, .ending"), 60)
        helped = self.panel.texts(".ending > :first-child") != ["Ordered."]
        if helped:
            print(f"\n{note} needed the user:\n{self.panel.text}", file=sys.stderr)
        self.counts["duplicates"] += self.orders(note) > 1
        self.counts["wrongly reported"] += not helped and self.orders(note) != 1
        self.counts["lost messages"] += self.panel.texts(".said") != [f"order {note}"]
        for record in self.browser.home.stored("sessions", "NOT closed"):
            self.browser.close_session(record.id)
        self.browser.chrome("tabs.remove", [tab["id"] for tab in self.browser.tabs()[1:]])
        return not helped

    def calibrate(self, note):
        """Times an undisturbed turn, which is the span that the faults are spread over."""
        self.begin(note)
        began = time.monotonic()
        until(lambda: self.panel.texts(".ending"), 60)
        self.turn_seconds = time.monotonic() - began
        assert self.finish(note)

    def round(self, note):
        fault = self.chance.choice(FAULTS)
        with self.browser.new_host(), self.browser.armed(fault) as strike:
            self.begin(note)
            time.sleep(self.chance.uniform(0, self.turn_seconds))
            struck = time.monotonic()
            strike()
        self.panel = self.browser.open_panel() if fault == "reload_extension" else self.panel

        def moved_on():
            asked_again = any(
                note in c.said[0] and "resuming" in c.text for c in self.model.conversations[-3:]
            )
            return asked_again or any(event.kind in WAITS for event in self.events(note))

        until(moved_on, 60)
        delay = time.monotonic() - struck
        interrupted = any(event.kind == "notice" for event in self.events(note))
        finished = self.finish(note)
        if interrupted:
            self.delays.append(delay)
            self.counts.update([fault, "finished with no help" if finished else "needed the user"])
        else:
            self.counts["faults outside a turn, not counted"] += 1
            # The first of these also loads the model's library, which is no part of a usual turn.
            for name in "cold", "warm":
                self.calibrate(f"{note}-{name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Site() as site, Model() as model:
        home = Home(Path(folder))
        home.configure(model)
        browser = Chromium(home)
        try:
            campaign = Campaign(browser, site, model, options.seed)
            for name in "cold", "warm":
                campaign.calibrate(name)
            for number in range(3 * options.faults):
                if len(campaign.delays) == options.faults:
                    break
                campaign.round(f"n{number}")
                print(f"\r{len(campaign.delays)} faults", end="", file=sys.stderr, flush=True)
        finally:
            browser.quit()
    counts, median = campaign.counts, statistics.median(campaign.delays)
    print(f"\nseed {options.seed}, a turn takes {campaign.turn_seconds:.2f} s")
    for name, count in sorted(counts.items()):
        print(f"{name}: {count}")
    print(f"fault to next step: median {median:.2f} s, longest {max(campaign.delays):.2f} s")
    harm = counts["duplicates"] + counts["lost messages"] + counts["wrongly reported"]
    return harm > 0 or counts["finished with no help"] < 0.98 * options.faults or median >= 3


if __name__ == "__main__":
    sys.exit(main())
