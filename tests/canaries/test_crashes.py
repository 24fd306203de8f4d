"""The site's server never counts two orders, whatever dies and whenever."""

from contextlib import ExitStack, suppress

import pytest

from tests.support.chromium import REPLYING, Chromium
from tests.support.home import Home
from tests.support.model import click
from tests.support.ordering import UNKNOWN, open_shop, stubborn_buyer
from tests.support.waiting import until

IS_THE_CLICK = "{}?.deed?.act?.gesture.verb === 'click'"
# The line of the worker that each moment comes just before, and what holds the command there.
MOMENTS = {
    "before the ledger": ("switch (frame.type)", "frame.command"),
    "before dispatch": ("sent: dispatch(command, prepared)", "command"),
    "between dispatch and reply": None,
    "after the reply": (REPLYING, "command"),
}
FAULTS = ["kill_host", "evict_worker", "reload_extension"]


@pytest.fixture(scope="module")
def shared_browser(tmp_path_factory):
    """These tests are rough, so they keep to a browser of their own."""
    browser = Chromium(Home(tmp_path_factory.mktemp("crashes")))
    yield browser
    browser.quit()


def strike(browser, site, fault, moment, kind, begin):
    """Opens the shop, calls `begin` with its address, and injects the fault at the moment."""
    gate = site.gate()
    url = open_shop(site, kind, gate.wait if MOMENTS[moment] is None else lambda: None)
    with browser.new_host(), ExitStack() as held:
        if MOMENTS[moment] is None:
            held.callback(gate.set)
            begun = begin(url)
            until(lambda: site.received("/hold"), 30)
        else:
            code, command = MOMENTS[moment]
            pause = held.enter_context(browser.worker_paused_at(code, IS_THE_CLICK.format(command)))
            begun = begin(url)
            pause.wait()
            if (fault, moment) == ("kill_host", "before the ledger"):
                # As if the host had died between its journal and the wire.
                pause.eval("frame.type = 'welcome'")
        getattr(browser, fault)()
    return begun


def is_in_doubt(fault, moment, kind):
    """The design's table: the ledger has no outcome, and the script that was sent it has gone."""
    if fault == "reload_extension":
        return moment in ("before dispatch", "between dispatch and reply")
    return (fault, moment, kind) == ("evict_worker", "between dispatch and reply", "form")


@pytest.mark.parametrize("kind", ["form", "fetch"])
@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_chat_orders_once(chat, browser, site, model, fault, moment, kind):
    panel = chat()

    def begin(url):
        model.script = stubborn_buyer(url)
        browser.open(url)
        until(lambda: panel.texts(".chip"))
        panel.say("order it")

    strike(browser, site, fault, moment, kind, begin)
    if fault == "reload_extension":
        panel = browser.open_panel()
    with suppress(TimeoutError):
        until(lambda: panel.texts(".question, .ending"), 30)
    assert panel.texts(".question, .ending"), panel.text
    assert panel.texts(".said") == ["order it"]
    assert "Resuming" in panel.text
    if panel.texts(".question"):
        assert is_in_doubt(fault, moment, kind)
        assert UNKNOWN in "".join(panel.texts(".note"))
        assert "not known whether it went through" in panel.texts(".question")[0]
        panel.answer("Don't allow")
        panel.shows("I could not tell.")
        expected = 0 if moment == "before dispatch" else 1
    else:
        # An evicted worker's successor may still catch the form's page before it goes.
        assert not is_in_doubt(fault, moment, kind) or fault == "evict_worker"
        assert panel.texts(".ending > :first-child") == ["Ordered."]
        assert "You are resuming" in model.conversations[-1].text
        expected = 1
    assert [order.form for order in site.received("/order")] == [{"note": "gift"}] * expected


@pytest.mark.parametrize("fault", FAULTS)
def test_a_client_rides_through_and_gets_the_result_of_its_call(agent, browser, site, fault):
    def begin(url):
        agent("navigate", url=url)
        return agent.begin("act", steps=[click("Place order"), {"do": "wait", "text": "Thank you"}])

    reply = strike(browser, site, fault, "after the reply", "fetch", begin).result(60)
    assert not reply.is_error, reply.text
    assert "Thank you" in reply.text
    assert len(site.received("/order")) == 1


def test_a_tab_that_was_being_opened_is_not_opened_twice(agent, browser, site):
    with (
        browser.new_host(),
        browser.worker_paused_at(REPLYING, "command.op === 'perform'") as pause,
    ):
        opening = agent.begin("open_tab", url=site.page("/new", "new"))
        pause.wait()
        browser.evict_worker()
    assert opening.result(60).text.startswith("tab t1 ")
    assert len(site.received("/new")) == 1
    assert len(browser.tabs()) == 2


def test_a_run_rides_through_a_host_restart(browser, connect, site, model):
    client = connect(browser, kind="run")

    def begin(url):
        model.script = stubborn_buyer(url)
        return client.begin_task("order it", model, url)

    ended = strike(browser, site, "kill_host", "after the reply", "form", begin).result(60).ended
    assert (ended.status, ended.text) == ("done", "Ordered.")
    assert len(site.received("/order")) == 1
    assert sum(event.kind == "turn_started" for event in client.events) == 1


def test_a_click_that_was_queued_in_a_frozen_tab_never_fires(agent, browser, site):
    url = open_shop(site, "fetch")
    agent("navigate", url=url)
    page = browser.page(url)
    with browser.worker_paused_at(MOMENTS["before dispatch"][0]) as pause:
        acting = agent.begin("act", steps=[click("Place order")])
        pause.wait()
        page.send("Page.setWebLifecycleState", state="frozen")
    until(
        lambda: browser.home.stored("journal", "session=? AND state='unknown'", agent.session), 30
    )
    page.send("Page.setWebLifecycleState", state="active")
    assert acting.result(60).text.startswith("unknown: ")
    assert "Thank you" not in agent("take_snapshot")
    assert not site.received("/hold")
    agent.act(click("Place order"))
    assert len(site.received("/order")) == 1


def test_a_reply_that_comes_after_its_deadline_is_one_write(agent, browser, site):
    gate = site.gate()
    agent("navigate", url=open_shop(site, "fetch", gate.wait))
    acting = agent.begin("act", steps=[click("Place order")])
    until(
        lambda: browser.home.stored("journal", "session=? AND state='unknown'", agent.session), 30
    )
    gate.set()
    assert UNKNOWN in acting.result(60).text
    again = agent.begin("act", steps=[click("Place order")])
    assert "already done once" in browser.answer(agent, "Don't allow")
    assert again.result().is_error
    assert len(site.received("/order")) == 1


def test_with_the_browser_killed_the_user_is_told_what_is_unknown(launch, home, site, model):
    home.configure(model)
    browser, gate = launch(), site.gate()
    url = open_shop(site, "fetch", gate.wait)
    model.script = stubborn_buyer(url)
    browser.open(url)
    panel = browser.open_panel()
    until(lambda: panel.texts(".chip"))
    panel.say("order it")
    until(lambda: site.received("/hold"), 30)
    browser.quit(kill=True)
    gate.set()

    browser = launch()
    lookalike = browser.chrome("tabs.group", {"tabIds": browser.open(site.page("/own", "own"))})
    browser.chrome("tabGroups.update", lookalike, {"title": "⌛ Tabwitness"})
    panel = browser.open_panel()
    panel.shows('Gave up "order it", because the browser restarted.')
    assert f'Click button "Place order": this {UNKNOWN}' in panel.text
    panel.click("button", "Continue")
    panel.shows("not known whether it went through")
    assert "/own" not in model.conversations[-1].text
    assert not site.received("/order")
    panel.answer("Allow")
    until(lambda: site.received("/order"))
