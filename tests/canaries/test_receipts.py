"""No value is ever attributed to the wrong page."""

import random
import re

from tests.support.chromium import REPLYING
from tests.support.client import ref_of
from tests.support.model import call, click, in_order
from tests.support.waiting import until
from tests.support.web import html


def receipts(browser, agent):
    return browser.home.stored("receipts", "session=? ORDER BY number", agent.session)


def test_lookalike_pages_are_told_apart_and_a_closed_one_gives_no_price(agent, browser, site):
    prices = iter(["$10", "$99"])
    url = site.route("/item", lambda _: html(f"<h1>Kettle</h1>{next(prices)}", "Kettle"))
    agent("navigate", url=url)
    agent("open_tab", url=url)
    assert "$99" in agent("switch_focus", tab_id="t2")
    assert "$10" in agent("switch_focus", tab_id="t1")
    browser.chrome("tabs.remove", browser.tabs()[-1]["id"])
    reply = agent.fails("target_missing", "switch_focus", tab_id="t2")
    assert reply.startswith("target_missing: t2 is closed. The focus is still t1. Open tabs: t1.")
    assert "$" not in reply
    assert receipts(browser, agent)[-1].verdict == "target_missing"


def test_a_stored_receipt_holds_the_whole_transition(agent, browser, site):
    agent("navigate", url=site.page("/a", "alpha"))
    agent("open_tab", url=site.page("/b", "beta"))
    name = agent("switch_focus", tab_id="t2").split()[2]
    receipt = receipts(browser, agent)[int(name[1:]) - 1]
    frame = browser.chrome(
        "webNavigation.getFrame", {"tabId": browser.tab(site.url("/b"))["id"], "frameId": 0}
    )
    (observed,) = receipt.observed
    assert (receipt.before.tab, receipt.requested.tab, receipt.resolved.tab) == ("t1", "t2", "t2")
    assert observed.document == receipt.resolved.generation.document == frame["documentId"]
    assert observed.token
    assert (receipt.session, receipt.caller, receipt.tool) == (agent.session, "mcp", "switch_focus")
    assert receipt.browser_version.startswith("Chrome/")
    assert receipt.began < receipt.ended
    assert (receipt.handler_result, receipt.host_and_worker_agree) == ("ok", True)
    assert (receipt.readiness, receipt.policy, receipt.verdict) == ("complete", "trust", "verified")
    assert (receipt.navigations, receipt.text) == ([], "beta")


def test_the_log_holds_origins_and_hashes_only(agent, browser, site):
    agent(
        "navigate", url=site.page("/private-path", "private words", "Private title") + "?private=1"
    )
    agent.act_fails("target_missing", click("Private button"))
    log = (browser.home.profile / "host.log").read_text()
    assert f"navigate verified {site.url('')} " in log
    assert "private" not in log.lower()


def test_a_handler_that_returns_nothing_is_a_failure(agent, browser, site):
    agent("navigate", url=site.page("/a", "alpha"))
    agent("open_tab", url=site.page("/b", "beta"))
    with browser.worker_paused_at(REPLYING, "command.op === 'ask_page'") as pause:
        switching = agent.begin("switch_focus", tab_id="t2")
        pause.wait()
        pause.eval("result.answer.answer = undefined")
    assert switching.result().text.startswith("handler_failed: ")
    assert receipts(browser, agent)[-1].verdict == "handler_failed"
    assert "alpha" in agent("take_snapshot")


def test_an_old_roster_that_arrives_late_changes_neither_host_nor_strip(chat, browser, site, model):
    browser.open(site.page("/a", "alpha", "Alpha"))
    panel = chat()
    panel.say("one")
    browser.titled("✅ Tabwitness")
    with browser.worker_paused_at("port?.postMessage(frame)", "frame.type === 'roster'") as pause:
        browser.page(site.url("/a")).eval("document.title = 'Alpha 2'")
        pause.wait()
        pause.eval("globalThis.again = tellHost.bind(null, frame); globalThis.tell = tellPanels")
        session = pause.eval("frame.roster.session")
    model.script = in_order(call("open_tab", url=site.page("/b", "beta", "Beta")), "Opened.")
    panel.say("two")
    panel.shows("Opened.")
    old_strip = {"type": "strip", "session": session, "sequence": 1, "color": "red", "pills": []}
    browser.worker().eval(f"again(); tell({old_strip})")
    # A click crosses the same ports after them, so both have arrived when it has worked.
    panel.click(".pill", "Beta")
    until(lambda: browser.tab(site.url("/b"))["active"])
    assert panel.texts(".pill") == ["Alpha 2", "Beta"]
    # Had the host believed it, it would have taken Beta for closed, and named it anew.
    panel.say("three")
    until(lambda: model.conversations[-1].last.startswith("three"))
    assert 'tab t2 "Beta"' in model.conversations[-1].last


def test_a_failure_in_the_strip_leaves_the_chat_alone(chat, browser, site, model):
    browser.open(site.page("/a", "alpha"))
    panel = chat()
    with browser.worker_paused_at(
        "panels.get(id)?.postMessage(message)", "message.type === 'strip'"
    ) as pause:
        panel.say("one")
        pause.wait()
        pause.eval("message.pills = [null, null]; message.sequence = 1e9")
    model.script = lambda _: "Still working."
    browser.titled("✅ Tabwitness")
    panel.say("two")
    panel.shows("Still working.")
    assert panel.texts(".strip") == []


def test_a_page_that_rewrites_its_address_on_every_key_stays_usable(agent, site):
    page = """<input aria-label=Query oninput="history.replaceState(0, '', '?q=' + this.value)">
    <button onclick="fetch('/hit' + location.search)">Go</button>"""
    view = agent("navigate", url=site.page("/", page))
    field, button = ref_of(view, "Query"), ref_of(view, "Go")
    keys = [{"do": "press", "ref": field, "text": key} for key in "abcdef"]
    assert "?q=abcdef" in agent.act(*keys, {"do": "click", "ref": button})
    assert [request.query for request in site.received("/hit")] == [{"q": "abcdef"}]


def test_a_target_that_navigates_at_once_is_read_where_it_ends(agent, site):
    site.page("/end", "the end", "End")
    site.page("/middle", "the middle<script>onload = () => location.replace('/end')</script>")
    start = site.page("/start", "the start<script>location.replace('/middle')</script>")
    assert re.fullmatch(
        rf'tab t1 r\d+ "End" {site.url("/end")}\nthe end', agent("open_tab", url=start, focus=True)
    )


def test_a_cache_restore_is_a_new_generation_and_the_cached_page_takes_no_click(
    agent, browser, site
):
    page = """<script>onpageshow = e => e.persisted && fetch('/restored')</script>
    <button onclick="fetch('/hit' + location.pathname)">Go</button>"""
    ref = ref_of(agent("navigate", url=site.page("/a", page)), "Go")
    before = receipts(browser, agent)[-1].observed[0]
    agent("navigate", url=site.page("/b", page))
    agent.act_fails("stale_ref", {"do": "click", "ref": ref})
    agent("navigate", url="back")
    until(lambda: site.received("/restored"))
    after = receipts(browser, agent)[-1].observed[0]
    assert after.document == before.document
    assert after.token != before.token
    assert not site.received("/hit/a")
    agent.act({"do": "click", "ref": ref})
    assert (len(site.received("/hit/a")), len(site.received("/hit/b"))) == (1, 0)


def test_a_wall_after_a_valid_switch_stops_the_next_call(agent, browser, site):
    agent("navigate", url=site.page("/a", "alpha"))
    agent("open_tab", url=site.page("/b", "<button onclick=\"fetch('/hit')\">Go</button>"))
    ref = ref_of(agent("switch_focus", tab_id="t2"), "Go")
    browser.page(site.url("/b")).eval(
        "document.body.insertAdjacentHTML('beforeend', '<p class=h-captcha>?')"
    )
    agent.act_fails("policy_stop", {"do": "click", "ref": ref})
    agent.fails("policy_stop", "take_snapshot")
    assert not site.received("/hit")


def test_a_thousand_switches_among_navigating_tabs_attribute_nothing_wrongly(agent, browser, site):
    """Each document says which tab it is in and how many came before it, as its address does."""

    def page(request):
        tab, n = request.query["tab"], int(request.query["n"])
        return html(f"<p>value {tab}-{n}</p>", f"title {tab}-{n}")

    site.route("/page", page)
    for tab in range(1, 5):
        agent("open_tab", url=site.url(f"/page?tab={tab}&n=0"))
    chrome_ids = [tab["id"] for tab in browser.tabs()[1:]]
    chance, worker, documents = random.Random(20270102), browser.worker(), set()
    for n in range(1, 1001):
        tab = chance.randint(1, 4)
        if chance.random() < 0.2:
            moved = chance.choice([tab, chance.randint(1, 4)])
            go = f"chrome.tabs.update({chrome_ids[moved - 1]}, {{url: '{site.url(f'/page?tab={moved}&n={n}')}'}})"
            worker.eval(f"void setTimeout(() => {go}, {chance.randint(0, 12)})")
        reply = agent.begin("switch_focus", tab_id=f"t{tab}").result()
        if reply.is_error:
            assert reply.text.startswith("generation_changed: ")
            assert "value" not in reply.text
            continue
        shown = re.fullmatch(
            rf'tab t{tab} r\d+ "title {tab}-(\d+)" \S+tab={tab}&n=\1\nvalue {tab}-\1', reply.text
        )
        assert shown, reply.text
        documents.add((tab, shown[1]))
    assert len(documents) > 100
    verified = [r for r in receipts(browser, agent) if r.verdict == "verified" and r.text]
    assert len({(r.observed[0].document, r.text) for r in verified}) == len(
        {r.text for r in verified}
    )
    assert any(r.navigations or r.verdict == "generation_changed" for r in receipts(browser, agent))
