"""Turns and questions across restarts and sleep."""

import os
import resource
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from tests.support.model import call, click, in_order
from tests.support.ordering import open_shop, stubborn_buyer
from tests.support.waiting import until


def sleep_host(browser, seconds=6):
    """To the host, being stopped is the computer sleeping: the wall clock jumps."""
    pid = browser.host_pid()
    os.kill(pid, signal.SIGSTOP)
    time.sleep(seconds)
    os.kill(pid, signal.SIGCONT)


def start_order(chat, browser, site, model, **settings):
    """Gets as far as the question before the order."""
    url = open_shop(site, "fetch").replace("shop.test", "careful.test")
    model.script = stubborn_buyer(url)
    browser.open(url)
    panel = chat(**settings)
    panel.say("order it")
    panel.shows('Click button "Place order" on careful.test?')
    return panel, url


@pytest.mark.parametrize(
    ("button", "ending", "orders"),
    [("Allow", "Ordered.", 1), ("Don't allow", "I could not tell.", 0)],
)
def test_a_waiting_question_survives_a_restart(chat, browser, site, model, button, ending, orders):
    panel, _ = start_order(chat, browser, site, model)
    browser.kill_host()
    panel.shows("Resuming")
    assert "Note: gift" in until(lambda: panel.texts(".question"))[0]
    until(lambda: not panel.texts(".banner"))
    panel.answer(button)
    panel.shows(ending)
    assert len(panel.texts(".answered")) == 1
    assert len(site.received("/order")) == orders


def test_a_grant_is_for_the_values_that_were_shown(chat, browser, site, model):
    panel, url = start_order(chat, browser, site, model)
    browser.page(url).eval("note.value = 'swapped'")
    panel.answer("Allow")
    panel.shows("Ordered.")
    assert "Another question is needed" in model.conversations[1].last
    assert [order.form for order in site.received("/order")] == [{"note": "gift"}]


def test_a_question_that_expires_fails_closed(chat, browser, site, model):
    model.script = in_order(
        call("navigate", url=site.page("/", "x", host="new.test")), lambda c: c.last.splitlines()[1]
    )
    panel = chat(turns={"question_minutes": 0.02})
    panel.say("go")
    panel.shows("did not answer in time")
    assert "Not answered" in panel.text
    assert not site.requests


def test_a_late_allow_never_acts_and_grants_one_identical_retry(agent, browser, site):
    agent("navigate", url=open_shop(site, "fetch").replace("shop.test", "careful.test"))
    browser.home.configure(turns={"client_wait_seconds": 0.2})
    assert "has not answered yet" in agent.act_fails("needs_approval", click("Place order"))
    browser.home.configure()
    with browser.new_host():
        browser.kill_host()
    browser.answer(agent, "Allow")
    agent("take_snapshot")
    assert not site.received("/order")
    agent.act(click("Place order"))
    third = agent.begin("act", steps=[click("Place order")])
    browser.answer(agent, "Don't allow")
    assert third.result().is_error
    assert len(site.received("/order")) == 1


def test_after_two_resumptions_the_panel_names_the_task_and_offers_continue(chat, browser, model):
    gate = model.gate()
    model.script = lambda _: gate.wait() and "Finished."
    panel = chat()
    panel.say("a doomed task")
    for requests in 1, 2, 3:
        until(lambda requests=requests: len(model.requests) == requests, 30)
        browser.kill_host()
    panel.shows('Gave up "a doomed task", because it was interrupted 3 times.')
    gate.set()
    panel.click("button", "Continue")
    panel.shows("Finished.")


def test_a_turn_is_not_resumed_after_its_time_limit(chat, browser, model):
    model.script = lambda _: model.gate().wait() and ""
    panel = chat(turns={"resume_minutes": 0.001})
    panel.say("an old task")
    until(lambda: model.requests, 30)
    browser.kill_host()
    panel.shows('Gave up "an old task", because it was interrupted for more than')
    assert len(model.requests) == 1


def test_an_evicted_worker_comes_back_with_the_panel_closed(chat, browser, site, model):
    browser.open(site.page("/", "a page"))
    model.script = lambda c: "Finished." if "resuming" in c.text else model.gate().wait() and ""
    panel = chat()
    panel.say("go")
    until(lambda: model.requests, 30)
    (group,) = browser.groups()
    browser.close_panels()
    browser.evict_worker()
    until(lambda: len(model.conversations) == 2)
    assert "a page" in model.conversations[-1].last
    assert browser.titled("✅ Tabwitness")[0]["id"] == group["id"]


def test_a_message_sent_while_the_host_is_down_arrives_once(chat, browser, model):
    panel = chat()
    pid = browser.host_pid()
    os.kill(pid, signal.SIGSTOP)
    panel.say("do not lose me")
    until(lambda: panel.texts(".unsent"))
    os.kill(pid, signal.SIGKILL)
    until(lambda: panel.texts(".ending"), 30)
    assert panel.texts(".said") == ["do not lose me"]


def test_stop_pressed_while_the_host_is_down_still_stops_the_turn(chat, browser, model):
    model.script = lambda _: model.gate().wait() and ""
    panel = chat()
    panel.say("go")
    until(lambda: model.requests, 30)
    pid = browser.host_pid()
    os.kill(pid, signal.SIGSTOP)
    panel.click("[aria-label=Stop]")
    os.kill(pid, signal.SIGKILL)
    panel.shows("Stopped.")


def test_after_a_sleep_the_model_is_asked_again_and_the_gap_is_not_counted(chat, browser, model):
    def script(conversation):
        if "The computer slept" not in conversation.text:
            model.gate().wait()
        return "Finished." if conversation.results else call("list_tabs")

    model.script = script
    panel = chat(turns={"max_minutes": 0.1})
    panel.say("go")
    until(lambda: model.requests, 30)
    sleep_host(browser)
    panel.shows("Finished.")


def test_after_a_long_sleep_an_unused_grant_is_void(chat, browser, site, model):
    panel, _ = start_order(chat, browser, site, model, turns={"resume_minutes": 0.05})
    pid = browser.host_pid()
    os.kill(pid, signal.SIGSTOP)
    panel.answer("Allow")
    sleep_host(browser)
    panel.shows('Gave up "order it"')
    panel.click("button", "Continue")
    until(lambda: panel.texts(".question"))
    assert not site.received("/order")


def test_a_full_disk_stops_the_action_before_it_is_sent(agent, browser, site):
    agent("navigate", url=open_shop(site, "fetch"))
    pid, unlimited = browser.host_pid(), resource.RLIM_INFINITY
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, unlimited))
    try:
        assert "Nothing was sent" in agent.act_fails("store_failed", click("Place order"))
    finally:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert not site.received("/hold")
    assert "Thank you" in agent.act(click("Place order"))


def test_a_store_that_is_damaged_or_newer_is_explained_in_the_panel(launch, home):
    launch().quit()
    store = home.profile / "store.db"
    with closing(sqlite3.connect(store)) as database:
        database.execute("PRAGMA user_version=99")
    newer = store.read_bytes()
    browser = launch(awaited=False)
    panel = browser.open_panel()
    panel.shows("written by a newer Tabwitness")
    assert store.read_bytes() == newer
    store.write_bytes(b"not a database" * 100)
    panel.shows("The history was damaged. It was set aside")
    (aside,) = home.profile.glob("damaged-*.db")
    assert aside.read_bytes() == b"not a database" * 100


def test_an_incognito_chat_leaves_nothing_and_is_not_resumed(launch, home, site, model):
    home.configure(model)
    browser = launch()
    browser.allow_incognito()
    url = open_shop(site, "fetch") + "?canary"
    window = browser.chrome("windows.create", {"url": url, "incognito": True})["id"]
    order = call(
        "act", steps=[{"do": "type", "name": "Note", "text": "canary"}, click("Place order")]
    )
    model.script = in_order(order, lambda _: model.gate().wait() and "")
    panel = browser.open_panel(window)
    until(lambda: panel.texts(".chip"))
    panel.say("canary task")
    until(lambda: len(model.requests) == 2, 30)
    assert len(site.received("/order")) == 1
    browser.titled("⌛ Tabwitness")
    stored = browser.chrome("storage.local.get")
    assert stored.keys() == {"profile", "mirror"}
    assert stored["mirror"]["sessions"] == stored["mirror"]["members"] == []
    assert panel.eval("localStorage.length") == 0
    assert home.stored("sessions") == []
    for file in home.profile.iterdir():
        assert b"canary" not in file.read_bytes()
        assert b"shop.test" not in file.read_bytes()
    browser.kill_host()
    panel.shows("What shall I do?")
    browser.titled()
    assert len(model.requests) == 2
