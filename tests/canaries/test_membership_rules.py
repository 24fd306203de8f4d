"""Random runs of user and agent moves in the real browser, against a model of who may see what."""

import itertools
import re

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support.client import Client
from tests.support.web import html

SESSIONS = st.sampled_from([0, 1])
ANY = st.integers(0, 99)


def test_a_session_sees_exactly_the_tabs_in_its_group(browser, site):
    site.route("/page", lambda request: html(f"secret {request.query['n']}"))
    numbers = itertools.count()

    class Membership(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.agents = [Client(browser), Client(browser)]
            # Each open page's session, or None; and the id that each session has seen it under.
            self.owners = {}
            self.ids = [{}, {}]
            self.opened_by = {}

        def new_url(self):
            return site.url(f"/page?n={next(numbers)}")

        def pick(self, choice):
            return list(self.owners)[choice % len(self.owners)]

        @rule(session=SESSIONS)
        def agent_opens(self, session):
            self.agents[session]("open_tab", url=(url := self.new_url()))
            self.owners[url] = self.opened_by[url] = session

        @rule()
        def user_opens(self):
            browser.open(url := self.new_url(), active=False, index=0)
            self.owners[url] = None

        @precondition(lambda self: any(owner is not None for owner in self.owners.values()))
        @rule(choice=ANY, beside=ANY)
        def user_moves_into_a_group(self, choice, beside):
            members = [url for url, owner in self.owners.items() if owner is not None]
            url, neighbour = self.pick(choice), members[beside % len(members)]
            group = browser.tab(neighbour)["groupId"]
            browser.chrome("tabs.group", {"tabIds": browser.tab(url)["id"], "groupId": group})
            self.owners[url] = self.owners[neighbour]

        @precondition(lambda self: self.owners)
        @rule(choice=ANY, how=st.sampled_from(["ungroup", "lookalike", "pin", "close"]))
        def user_takes(self, choice, how):
            url = self.pick(choice)
            id = browser.tab(url)["id"]
            self.owners[url] = None
            if how == "lookalike":
                group = browser.chrome("tabs.group", {"tabIds": id})
                browser.chrome("tabGroups.update", group, {"title": "Tabwitness"})
            elif how == "pin":
                browser.chrome("tabs.update", id, {"pinned": True})
            elif how == "ungroup":
                browser.chrome("tabs.ungroup", id)
            else:
                browser.chrome("tabs.remove", id)
                del self.owners[url]

        @rule(session=SESSIONS)
        def session_closes(self, session):
            self.agents[session].close()
            self.agents[session], self.ids[session] = Client(browser), {}
            still_open = {tab["url"] for tab in browser.tabs()}
            for url, owner in list(self.owners.items()):
                if url not in still_open:
                    assert owner == session == self.opened_by.get(url)
                    del self.owners[url]
                elif owner == session:
                    self.owners[url] = None

        @invariant()
        def each_sees_its_own(self):
            for session, agent in enumerate(self.agents):
                listed = re.findall(r'^tab (t\d+) ".*" (\S+)', agent("list_tabs"), re.MULTILINE)
                assert {url for _, url in listed} == {
                    u for u, o in self.owners.items() if o == session
                }
                for id, url in listed:
                    assert self.ids[session].setdefault(id, url) == url
                for id, url in self.ids[session].items():
                    reply = agent.begin("read_page", tab_ids=[id]).result()
                    assert ("secret" in reply.text) == ((id, url) in listed)
                    assert reply.is_error or reply.text.endswith(f"secret {url.partition('n=')[2]}")

        def teardown(self):
            for agent in self.agents:
                agent.close()
            browser.tidy()

    quick = settings(
        max_examples=8, stateful_step_count=15, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(Membership, settings=quick)
