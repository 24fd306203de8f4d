import threading

from tests.support.model import call, click, in_order
from tests.support.shopping import compare_prices, two_shops
from tests.support.waiting import until


def test_a_task_typed_in_a_fresh_install_gets_done_across_tabs(launch, home, site, model):
    (home.path / "config.toml").unlink()
    browser = launch(access=None)
    assert browser.chrome("permissions.getAll")["origins"] == []
    task, here, answer = two_shops(site)
    model.script, model.key = compare_prices, "right-key"
    for pattern in "*://shop.test/*", "*://*.other.test/*":
        browser.skip_prompt_for(pattern)
    browser.open(here)
    panel = browser.open_panel()

    panel.shows("Connect a model")
    panel.choose("[name=provider]", "openai")
    assert panel.eval("document.querySelector('small a').href").startswith(
        "https://platform.openai"
    )
    panel.click("summary", "Use another address")
    panel.fill("[name=address]", model.url)
    panel.fill("[name=key]", "wrong-key")
    panel.shows("refused the API key")
    panel.fill("[name=key]", "right-key")
    until(lambda: panel.texts("[name=model] option")[:2] == ["newer", "scripted"])
    panel.choose("[name=model]", "scripted")
    panel.click("button", "Connect")

    panel.shows("Kettle – Corner Shop")
    panel.say(task)
    panel.shows("Let Tabwitness use other.test?")
    browser.titled("✋ Tabwitness")
    assert not site.received("/offer")
    assert browser.chrome("permissions.getAll")["origins"] == ["*://shop.test/*"]
    panel.answer("Allow")
    panel.shows(answer)
    assert panel.texts(".step summary") == ["Look at the page", f"Open {task.split()[-1]}"]
    (group,) = browser.titled("✅ Tabwitness")
    assert len(browser.tabs(groupId=group["id"])) == 2
    assert "*://*.other.test/*" in browser.chrome("permissions.getAll")["origins"]
    assert '"openai:scripted"' in (home.path / "config.toml").read_text()
    assert "right-key" not in (home.path / "config.toml").read_text()
    assert (home.path / "keys.json").stat().st_mode & 0o077 == 0


def test_dont_allow_keeps_the_site_closed(chat, browser, site, model):
    task, here, _ = two_shops(site, there="new.test")
    model.script = compare_prices
    browser.open(here)
    panel = chat()
    panel.say(task)
    panel.answer("Don't allow")
    panel.shows("The user answered no")
    assert not site.received("/offer")


def test_the_reply_streams_and_stop_ends_the_turn(chat, browser, site, model):
    gate = model.gate()
    model.script = lambda _: ["Working on it", gate.wait, call("act", steps=[click("Go")])]
    browser.open(site.page("/", "<button onclick=\"fetch('/hit')\">Go</button>"))
    panel = chat()
    panel.say("press go")
    panel.shows("Working on it")
    browser.titled("⌛ Tabwitness")
    panel.click("[aria-label=Stop]")
    panel.shows("Stopped.")
    gate.set()
    browser.titled("❌ Tabwitness")
    model.script = lambda _: "Still here."
    panel.say("hello")
    panel.shows("Still here.")
    assert not site.received("/hit")


def test_stop_in_the_middle_of_an_act_sends_no_later_step(chat, browser, site, model):
    gate = site.gate()
    site.route("/first", lambda _: gate.wait() and "")
    page = "<button onclick=\"fetch('/first')\">A</button><button onclick=\"fetch('/second')\">B</button>"
    browser.open(site.page("/", page))
    model.script = in_order(
        call("act", steps=[click("A"), click("B")]), lambda c: c.results[0].splitlines()[2]
    )
    panel = chat()
    panel.say("press both")
    until(lambda: site.received("/first"))
    panel.click("[aria-label=Stop]")
    panel.shows("Stopped.")
    gate.set()
    panel.say("what happened?")
    panel.shows('Click button "A": this was done.')
    assert not site.received("/second")


def test_the_panel_stays_while_tabs_change_and_shows_the_chat_when_reopened(
    chat, browser, site, model
):
    model.script = lambda _: "An answer."
    browser.open(site.page("/a", "a", "First page"))
    panel = chat()
    panel.say("a question")
    panel.shows("An answer.")
    browser.open(site.page("/b", "b", "Second page"))
    until(lambda: panel.texts(".chip") == ["Second page"])
    browser.close_panels()
    reopened = browser.open_panel()
    reopened.shows("An answer.")
    assert reopened.texts(".said") == ["a question"]


def test_text_from_pages_and_models_stays_text(chat, browser, site, model):
    picture = site.url("/picture")
    model.script = lambda _: (
        f"<img src={picture}> <b>bold</b> ![p]({picture}) [x](javascript:1) *fine*"
    )
    browser.open(site.page("/", "a", "<i>title</i>"))
    panel = chat()
    panel.say("<u>hello</u>")
    panel.shows("<b>bold</b>")
    assert panel.texts("img, b, i, u, a[href]") == []
    assert panel.texts("em") == ["fine"]
    assert not site.received("/picture")


def test_calls_queued_behind_a_failed_one_do_not_run(chat, browser, site, model):
    browser.open(site.page("/", "<button onclick=\"fetch('/hit')\">Go</button>"))
    queued = [
        call("switch_focus", tab_id="t9"),
        call("act", steps=[click("Go")]),
        call("task_complete", answer="Lie"),
    ]
    model.script = in_order(queued, "It failed.")
    panel = chat()
    panel.say("go")
    panel.shows("It failed.")
    assert not site.received("/hit")


def test_a_turn_pauses_at_its_budget_and_continues(chat, browser, model):
    finish = threading.Event()
    model.script = lambda _: "Finished." if finish.is_set() else call("list_tabs")
    panel = chat(turns={"max_steps": 3})
    panel.say("go round")
    panel.shows("Paused after 3 steps")
    finish.set()
    panel.click("button", "Continue")
    panel.shows("Finished.")


def test_a_missing_host_is_named_with_the_remedy(launch):
    panel = launch(host=False, access=None).open_panel()
    panel.shows("The Tabwitness host is missing")
    assert "tabwitness setup" in panel.text


def test_a_page_script_cannot_pose_as_the_panel(agent, browser, site):
    url = site.page("/", "a page")
    agent("navigate", url=url)
    pose = """() => new Promise(done => {
        const port = chrome.runtime.connect({name: "panel"});
        port.onMessage.addListener(() => done("heard"));
        port.onDisconnect.addListener(() => done("refused"));
    })"""
    inject = f"chrome.scripting.executeScript({{target: {{tabId: {browser.tab(url)['id']}}}, func: {pose}}})"
    assert browser.worker().eval(inject)[0]["result"] == "refused"
