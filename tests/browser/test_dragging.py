"""Real drags, with a real pointer on a real window's tab strip."""

import os
import subprocess
import time

import pytest

from tests.support.waiting import until

STRIP_Y = 20
# Where the tabs are in a 1280 px window that has three: blank, the member with its group, the user's.
MEMBER_X, USERS_X, BEYOND_X = 480, 720, 1000


@pytest.fixture
def strip(launch, connect, display, site):
    browser = launch(display=display)
    agent = connect(browser)
    agent("navigate", url=site.page("/member", "the member"))
    browser.open(site.page("/users", "the user's page"))

    def pointer(*words):
        subprocess.run(
            ["xdotool", *map(str, words)], env=os.environ | {"DISPLAY": display}, check=True
        )

    def hold_and_move(start, end):
        # The strip animates after every change, and a press on a moving tab misses.
        time.sleep(0.6)
        pointer("mousemove", start, STRIP_Y, "mousedown", 1)
        for step in range(1, 21):
            pointer("mousemove", start + (end - start) * step // 20, STRIP_Y, "sleep", 0.02)

    yield browser, agent, hold_and_move, lambda: pointer("mouseup", 1)
    pointer("mouseup", 1)


def test_a_tab_dragged_in_is_adopted_and_dragged_out_is_detached(strip, site):
    browser, agent, hold_and_move, let_go = strip
    hold_and_move(USERS_X, MEMBER_X)
    let_go()
    until(lambda: "/users" in agent("list_tabs"))
    assert "the user's page" in agent("switch_focus", tab_id="t2")
    assert browser.tab(site.url("/users"))["index"] == 1
    hold_and_move(MEMBER_X, BEYOND_X)
    let_go()
    until(lambda: "/users" not in agent("list_tabs"))
    agent.fails("not_member", "take_snapshot")
    assert browser.tab(site.url("/users"))


def test_an_edit_during_a_drag_waits_for_it_to_end(strip, site):
    browser, agent, hold_and_move, let_go = strip
    hold_and_move(USERS_X, BEYOND_X)
    attempt = "chrome.tabs.create({active: false}).catch(String)"
    assert "cannot be edited" in browser.worker().eval(attempt)
    opening = agent.begin("open_tab", url=site.page("/new", "new"))
    until(lambda: browser.home.stored("journal", "state='begun'"))
    let_go()
    assert opening.result().text.startswith("tab t2 ")
    assert browser.tab(site.url("/new"))["groupId"] == browser.groups()[0]["id"]
    assert len(site.received("/new")) == 1
