import re
import time

import pytest

from tests.support.model import click
from tests.support.waiting import until
from tests.support.web import html


def test_a_new_tab_takes_the_focus_only_when_asked(agent, site):
    agent("navigate", url=site.page("/a", "alpha"))
    assert re.match(r'tab t2 r\d+ "Beta"', agent("open_tab", url=site.page("/b", "beta", "Beta")))
    assert "alpha" in agent("take_snapshot")
    assert "gamma" in agent("open_tab", url=site.page("/c", "gamma"), focus=True)
    assert "gamma" in agent("take_snapshot")


@pytest.mark.parametrize(
    ("reuse", "matching", "other"),
    [
        ("exact", "/list?page=2", "/list"),
        ("origin+path", "/list?page=9", "/lis"),
        ("includes", "/list?page", "/list?page=3"),
        ("origin", "/anything", None),
    ],
)
def test_a_reused_tab_becomes_the_focus_and_is_not_navigated(agent, site, reuse, matching, other):
    agent("navigate", url=site.page("/home", "home", host="other.test"))
    agent("open_tab", url=site.page("/list", "the list") + "?page=2")
    reply = agent("open_tab", url=site.url(matching), reuse=reuse)
    assert reply.startswith("tab t2 ")
    assert "reused" in reply
    assert "the list" in agent("take_snapshot")
    assert len(site.requests) == 2
    unlike = site.url(other) if other else site.url("/list", "localhost")
    assert agent("open_tab", url=unlike, reuse=reuse).startswith("tab t3 ")


def test_reuse_is_checked_by_the_policy_and_needs_a_whole_address(agent, site):
    agent("navigate", url=site.page("/list", "the list"))
    agent.fails("bad_arguments", "open_tab", url="list", reuse="includes")
    agent.fails("blocked", "open_tab", url=site.url("/", "blocked.test"), reuse="origin")


def test_wait_and_settle(agent, site):
    gate = site.gate()
    slow = site.route("/slow", lambda _: gate.wait() and "at last")
    assert agent("open_tab", url=slow, wait=False, focus=True).startswith(f'tab t1 "" {slow}')
    gate.set()
    assert "at last" in agent("take_snapshot")
    late = site.page("/late", "<script>setTimeout(() => document.title = 'Late', 500)</script>")
    assert '"Late"' in agent("open_tab", url=late, settle_ms=2200)


def test_internal_pages_are_listed_only_when_asked_for(agent, browser, site):
    agent("navigate", url=site.page("/a", "alpha"))
    internal = browser.open("chrome://version/")
    browser.chrome("tabs.group", {"tabIds": internal, "groupId": browser.groups()[0]["id"]})
    assert "chrome://" not in agent("list_tabs")
    assert "chrome://version" in agent("list_tabs", include_internal=True)
    assert "no web page" in agent("switch_focus", tab_id="t2")
    agent.fails("no_access", "take_snapshot")
    assert agent("navigate", url=site.url("/a")).startswith("tab t2 ")


def test_closing_the_focus_picks_no_successor(agent, browser, site):
    agent("navigate", url=site.page("/a", "alpha"))
    agent("open_tab", url=site.page("/b", "beta"), focus=True)
    assert agent("close_tab") == "tab t2 is closed. No tab has the focus now. Open tabs: t1."
    assert len(browser.tabs()) == 2
    for tool, arguments in (
        ("take_snapshot", {}),
        ("act", {"steps": [click("x")]}),
        ("navigate", {"url": site.url()}),
    ):
        assert agent.fails("no_focus", tool, **arguments).endswith("Open tabs: t1.")
    assert agent("open_tab", url=site.url("/b")).startswith("tab t3 ")


def test_the_focus_is_read_and_not_the_active_tab(agent, browser, site):
    url = site.page("/a", "alpha")
    agent("navigate", url=url)
    agent("open_tab", url=site.page("/b", "beta"))
    browser.chrome("tabs.update", browser.tab(site.url("/b"))["id"], {"active": True})
    assert browser.page(url).eval("document.hidden")
    assert "alpha" in agent("take_snapshot")


def test_the_tab_tools_work_with_no_site_access(launch, connect, site):
    browser = launch(access=None)
    agent = connect(browser)
    assert re.match(
        r"tab t1 r\d+ ", first := agent("navigate", url=site.page("/a", "alpha", "Alpha"))
    )
    assert "alpha" not in first
    agent("open_tab", url=site.page("/b", "beta", "Beta"))
    assert re.match(r"tab t2 r\d+ ", agent("switch_focus", tab_id="t2"))
    until(lambda: '"Alpha"' in agent("list_tabs"))
    agent("close_tab", tab_id="t1")
    assert not agent.questions
    browser.skip_prompt_for("*://*.shop.test/*")
    looking = agent.begin("take_snapshot")
    assert "Chrome has not given it access" in browser.answer(agent, "Allow")
    assert "beta" in looking.result().text


def test_a_member_that_lands_on_a_blocked_site_is_not_read(agent, site):
    # On a busy machine, a page that comes at once can replace the old one before that has answered.
    secret = html("secret words", "Secret title")
    blocked = site.route("/secret", lambda _: time.sleep(0.3) or secret, host="blocked.test")
    page = f"<a href={blocked}>Link</a><button onclick=\"location='{blocked}'\">Script</button>"
    agent("navigate", url=site.page("/", page))
    agent.act_fails("blocked", click("Link"))
    assert not site.received("/secret")
    replies = agent.act_fails("blocked", click("Script")) + agent.fails("blocked", "read_page")
    assert "ecret" not in replies + agent("list_tabs")


def test_a_member_that_strays_to_a_blocked_site_in_the_background_is_stopped(agent, browser, site):
    blocked = site.page("/secret", "secret words", host="blocked.test")
    agent("navigate", url=(url := site.page("/", "fine")))
    users = browser.open(site.url("/secret?own", "blocked.test"))
    browser.chrome("tabs.group", {"tabIds": users, "groupId": browser.groups()[0]["id"]})
    member = browser.tab(url)["id"]
    browser.page(url).eval(f"location = '{blocked}'")
    until(lambda: browser.chrome("tabs.get", member)["url"] == "about:blank")
    assert "went to blocked.test" in agent.fails("blocked", "take_snapshot")
    assert "blocked.test" in browser.chrome("tabs.get", users)["url"]


def test_a_client_cannot_answer_its_own_question(agent, browser, site):
    going = agent.begin("navigate", url=site.page("/", "x", host="new.test"))
    (question,) = until(lambda: agent.questions)
    agent.answer(question)
    browser.answer(agent, "Don't allow")
    assert going.result().text.startswith("blocked: ")
    assert not site.requests
