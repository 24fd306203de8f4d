import time

import pytest

from tests.support.client import ref_of
from tests.support.model import click, type_in
from tests.support.web import Response, Site

FORM = """<form method=post action=/sent><label>Name <input name=name value=old></label>
<label>Note <textarea name=note>a</textarea></label><label>Day <input type=date name=day></label>
<label>Size <select name=size><option>Small<option value=L>Large</select></label>
<label><input type=checkbox name=gift> Gift</label><button>Go</button></form>"""


def test_one_call_fills_and_sends_a_form(agent, site):
    site.page("/sent", "Thank you")
    agent("navigate", url=site.page("/", FORM))
    reply = agent.act(
        type_in("Name", "Zoë 😀"),
        type_in("Note", "b\nc", append=True),
        type_in("Note", ">", prepend=True),
        type_in("Day", "2027-02-03"),
        {"do": "select", "name": "Size", "text": "large"},
        {"do": "check", "name": "Gift"},
        click("Go"),
    )
    assert "Thank you" in reply
    (sent,) = site.received("/sent")
    assert sent.form == {
        "name": "Zoë 😀",
        "note": ">ab\r\nc",
        "day": "2027-02-03",
        "size": "L",
        "gift": "on",
    }


def test_enter_submits_a_form(agent, site):
    site.page("/sent", "Thank you")
    agent("navigate", url=site.page("/", FORM))
    assert "Thank you" in agent.act(type_in("Name", "new", submit=True))
    assert [request.form["name"] for request in site.received("/sent")] == ["new"]


def test_a_key_reaches_the_focused_element(agent, site):
    page = """<input aria-label=First><input aria-label=Second><p id=log></p>
    <script>onkeydown = e => { if (e.ctrlKey) log.textContent = 'chord ' + e.key }</script>"""
    agent("navigate", url=site.page("/", page))
    keys = [{"do": "press", "text": key} for key in ("Tab", "x", "y", "Backspace", "Mod+K")]
    reply = agent.act(click("First"), *keys)
    assert '"Second" [e2] value="x"' in reply
    assert "chord k" in reply


def test_the_reply_is_what_changed(agent, site):
    page = """<h1>List</h1><p>one<p id=b>two<p>three<p>four</p>
    <button onclick="b.textContent='2'">Change</button><p><button>Nothing</button>"""
    agent("navigate", url=site.page("/", page))
    assert agent.act(click("Change")).splitlines()[1:] == ["+ 2", "- two"]
    assert agent.act(click("Nothing")).splitlines()[1:] == ["Nothing in the view changed."]


def test_the_reply_waits_for_the_request_that_the_click_began(agent, site):
    site.route("/slow", lambda _: time.sleep(0.8) or "arrived")
    site.route("/poll", lambda _: site.gate().wait() and "")
    page = """<button onclick="setTimeout(async () => out.append(await (await fetch('/slow')).text()), 200)"
    >Load</button><p id=out></p><script>setTimeout(() => fetch('/poll'), 300); setInterval(() => {}, 20)</script>"""
    agent("navigate", url=site.page("/", page))
    reply = agent.act(click("Load"))
    assert "arrived" in reply
    assert "Still loading" not in reply


def test_scrolling_moves_the_view_or_the_scroller_that_is_named(agent, site):
    rows = "".join(f"<p>row {n}</p>" for n in range(600))
    page = f'<div style="height:200px;overflow:auto">{rows}</div><div style="height:9000px"></div><p>bottom'
    view = agent("navigate", url=site.page("/", page))
    assert "row 599" not in view
    assert "row 599" in agent.act({"do": "scroll", "ref": "e1", "text": "end"})
    assert "bottom" in agent.act({"do": "scroll", "text": "end"})


def test_a_failure_says_which_steps_ran(agent, site):
    agent("navigate", url=site.page("/", FORM))
    size = {"do": "select", "name": "Size", "text": "Huge"}
    reply = agent.act_fails("rejected", type_in("Name", "new"), size, click("Go"))
    assert '"Small", "Large"' in reply
    assert "Step 1 ran. This was step 2. The steps after it did not run." in reply
    assert not site.received("/sent")


def test_a_step_is_judged_by_the_page_as_the_step_before_left_it(agent, site):
    page = """<button onclick="fetch('/slow').then(() => next.href = '/new')">Prepare</button>
    <a id=next href=/old>Next</a>"""
    site.route("/slow", lambda _: time.sleep(0.2) or "")
    site.page("/new", "the new one")
    agent("navigate", url=site.page("/", page))
    assert "the new one" in agent.act(click("Prepare"), click("Next"))


def test_a_step_after_a_link_is_for_the_page_that_it_led_to(agent, site):
    button = (
        "<button onclick=\"this.replaceWith('Pressed on ' + location.pathname)\">Press</button>"
    )
    site.route("/b", lambda _: time.sleep(0.2) or button)
    agent("navigate", url=site.page("/a", f"<a href=/b>On</a> {button}"))
    assert "Pressed on /b" in agent.act(click("On"), click("Press"))


def test_a_later_step_that_is_wrong_fails_only_in_its_turn(agent, site):
    agent("navigate", url=site.page("/", FORM))
    for code, step in {
        "stale_ref": {"do": "click", "ref": "e999"},
        "target_missing": click("Nowhere"),
        "blocked": {"do": "upload", "name": "Name", "text": "nothing.txt"},
    }.items():
        reply = agent.act_fails(code, type_in("Name", code), step)
        assert "Step 1 ran. This was step 2." in reply
        assert f'value="{code}"' in reply


def test_a_value_that_the_page_undoes_is_an_error(agent, site):
    page = """<select aria-label=Size onchange="setTimeout(() => this.selectedIndex = 0)"><option>S<option>L</select>
    <input aria-label=Code maxlength=3>"""
    agent("navigate", url=site.page("/", page))
    assert 'is now "S"' in agent.act_fails(
        "rejected", {"do": "select", "name": "Size", "text": "L"}
    )
    assert 'now holds "123"' in agent.act_fails("rejected", type_in("Code", "12345"))


def test_typing_fires_change_once(agent, site):
    page = "<input aria-label=A onchange=\"fetch('/changed')\"><input aria-label=B>"
    agent("navigate", url=site.page("/", page))
    agent.act(type_in("A", "x"), type_in("B", "y"))
    assert len(site.received("/changed")) == 1


def test_a_covered_control_is_not_clicked(agent, browser, site):
    page = """<button onclick="fetch('/hit')">Delete</button>
    <div id=veil hidden aria-label=Cookies role=dialog style="position:fixed;inset:0;background:#0008"></div>"""
    url = site.page("/", page)
    ref = ref_of(agent("navigate", url=url), "Delete")
    browser.page(url).eval("veil.hidden = false")
    assert 'dialog "Cookies"' in agent.act_fails("covered", {"do": "click", "ref": ref})
    assert "Delete" not in agent("take_snapshot")
    assert not site.received("/hit")


def test_a_recycled_row_makes_its_ref_stale(agent, browser, site):
    url = site.page(
        "/", "<ul><li><span id=who>Ann</span> <button onclick=\"fetch('/hit')\">Drop</button></ul>"
    )
    ref = ref_of(agent("navigate", url=url), "Drop")
    browser.page(url).eval("who.textContent = 'Bob'")
    assert "Bob" in agent.act_fails("stale_ref", {"do": "click", "ref": ref})
    assert not site.received("/hit")


def test_a_name_must_match_exactly_one_control(agent, site):
    agent(
        "navigate", url=site.page("/", "<li>Ann <button>Edit</button><li>Bob <button>Edit</button>")
    )
    assert 'Bob button "Edit" [e2]' in agent.act_fails("ambiguous", click("Edit"))
    agent.act_fails("target_missing", click("Save"))


def test_a_dialog_is_declined_and_reported_unless_confirmed(agent, site):
    page = "<button onclick=\"confirm('Really erase?') && fetch('/erase', {method: 'POST'})\">Delete</button>"
    agent("navigate", url=site.page("/", page))
    assert '"Really erase?". It was declined' in agent.act(click("Delete"))
    assert not site.received("/erase")
    agent.act(click("Delete", confirm=True))
    assert len(site.received("/erase")) == 1


def test_wait_follows_the_page(agent, site):
    page = "<button onclick=\"setTimeout(() => this.replaceWith('Ready'), 2200); this.append('…')\">Start</button>"
    agent("navigate", url=site.page("/", page))
    assert "Ready" in agent.act(click("Start"), {"do": "wait", "text": "ready"})


def test_back_forward_and_reload(agent, site):
    site.page("/b", "second")
    agent("navigate", url=site.page("/a", "first <a href=/b>On</a>"))
    agent.act(click("On"))
    assert "first" in agent("navigate", url="back")
    assert "second" in agent("navigate", forward=True)
    assert "no page to go forward to" in agent.fails("rejected", "navigate", url="forward")
    site.page("/b", "changed")
    assert "changed" in agent("navigate", url="reload")


def test_a_page_that_does_not_load_is_an_error_and_the_tab_stays_usable(agent, site):
    with Site() as closed:
        nobody_there = closed.url()
    assert "ERR_CONNECTION_REFUSED" in agent.fails("load_failed", "navigate", url=nobody_there)
    assert "fine" in agent("navigate", url=site.page("/", "fine"))
    agent.fails("load_failed", "navigate", url=site.route("/empty", Response(status=204)))
    assert "fine" in agent("take_snapshot")


@pytest.mark.parametrize(
    ("tool", "arguments", "code", "words"),
    [
        ("navigate", {"url": "shop.test"}, "bad_arguments", "whole address"),
        ("navigate", {"url": "file:///etc/hosts"}, "blocked", "Only http"),
        ("navigate", {"url": "javascript:alert(1)"}, "blocked", "Only http"),
        ("navigate", {}, "bad_arguments", "give one of"),
        ("act", {"steps": [{"do": "jump"}]}, "bad_arguments", "steps.0.do"),
        ("act", {"steps": [{"do": "type", "ref": "e1"}]}, "bad_arguments", "type needs text"),
        ("act", {"steps": [click("x")] * 101}, "bad_arguments", "at most 100"),
        ("find", {"query": "x"}, "bad_arguments", "find takes: text"),
        ("take_snapshot", {}, "no_focus", "Use navigate"),
        ("fly", {}, "bad_arguments", "no tool 'fly'"),
    ],
)
def test_a_bad_call_names_the_cause(agent, tool, arguments, code, words):
    assert words in agent.fails(code, tool, **arguments)


def test_every_step_is_journalled_with_its_receipt_and_locator(agent, browser, site):
    page = "<li>Ann <button>Edit</button></li><label>PIN <input type=password></label>"
    agent("navigate", url=site.page("/", page))
    agent.act(click("Edit"), type_in("PIN", "canary"))
    opened, clicked, typed = browser.home.stored(
        "journal", "session=? ORDER BY rowid", agent.session
    )
    assert [entry.state for entry in (opened, clicked, typed)] == ["ran"] * 3
    assert clicked.locator.model_dump() == {"role": "button", "name": "Edit", "context": "Ann"}
    (receipt,) = browser.home.stored(
        "receipts", "session=? AND number=?", agent.session, clicked.receipt[1:]
    )
    assert receipt.observed[0].instance == clicked.instance
    assert "canary" not in typed.model_dump_json()
