"""Giving tabs back: after a turn, and when a session closes."""

from tests.support.model import call, in_order
from tests.support.saved_groups import saved_groups
from tests.support.waiting import until


def layout(browser):
    titles = {group["id"]: (group["title"], group["color"]) for group in browser.groups()}
    return [(tab["url"], tab["pinned"], titles.get(tab["groupId"])) for tab in browser.tabs()]


def test_released_tabs_get_back_their_pin_place_and_group(chat, browser, site, model):
    names = ["Pinned", "Pinned too", "Alone", "Plain", "Among", "Others", "Last"]
    ids = {
        n: browser.open(site.page(f"/{i}", n, n), pinned="Pinned" in n) for i, n in enumerate(names)
    }
    for title, members in {"One": ["Alone"], "Two": ["Among", "Others"]}.items():
        group = browser.chrome("tabs.group", {"tabIds": [ids[name] for name in members]})
        browser.chrome("tabGroups.update", group, {"title": title, "color": "pink"})
    before = layout(browser)
    gate = model.gate()
    model.script = lambda _: gate.wait() and "Done."
    panel = chat(tabs={"linger_seconds": 0})
    panel.click("button", "Add tabs")
    for name in "Among", "Alone":
        panel.click(".picker label", name)
    panel.eval("document.querySelector('.picker input').click()")
    panel.say("go")
    until(lambda: model.conversations)
    ours = next(group for group in browser.groups() if "Tabwitness" in group["title"])
    assert {tab["title"] for tab in browser.tabs(groupId=ours["id"])} == {
        "Last",
        "Among",
        "Alone",
        "Pinned",
    }
    gate.set()
    panel.shows("Done.")
    until(lambda: layout(browser) == before)


def test_a_turn_closes_no_tab_and_the_next_regroups_those_left_alone(chat, browser, site, model):
    browser.open(site.page("/anchor", "anchor"))
    urls = [site.page(f"/{name}", name) for name in ("kept", "navigated", "regrouped")]
    model.script = in_order([call("open_tab", url=url) for url in urls], "Done.")
    panel = chat(tabs={"linger_seconds": 1})
    panel.say("open them")
    browser.titled("✅ Tabwitness")
    browser.titled()
    assert len(browser.tabs()) == 5
    browser.chrome("tabs.update", browser.tab(urls[1])["id"], {"url": site.page("/elsewhere", "x")})
    browser.tab(site.url("/elsewhere"))
    browser.chrome("tabs.group", {"tabIds": browser.tab(urls[2])["id"]})
    panel.say("again")
    until(lambda: len(model.conversations) == 3)
    listing = model.conversations[-1].last
    assert f'tab t2 "Test" {urls[0]}' in listing
    assert "t3 has left the group" in listing
    assert "t4 has left the group" in listing


def test_closing_closes_only_what_the_agent_opened_and_nobody_needs(agent, browser, site):
    agent("navigate", url=site.page("/unsent", "<input aria-label=Note>"))
    agent.act({"do": "type", "name": "Note", "text": "a draft"})
    for name in "seen", "unseen":
        agent("open_tab", url=site.page(f"/{name}", name))
    users = browser.open(site.page("/users", "users"), active=False)
    browser.chrome("tabs.group", {"tabIds": users, "groupId": browser.groups()[0]["id"]})
    browser.chrome("tabs.update", browser.tab(site.url("/seen"))["id"], {"active": True})
    browser.chrome("tabs.update", browser.tabs()[0]["id"], {"active": True})
    agent.close()
    assert browser.groups() == []
    assert {tab["url"].rpartition("/")[2] for tab in browser.tabs()} == {
        "about:blank",
        "unsent",
        "seen",
        "users",
    }


def test_the_user_closes_a_session_from_the_panel(chat, browser, site, model):
    browser.open(site.page("/anchor", "anchor"))
    model.script = in_order(call("open_tab", url=site.page("/opened", "x")), "Done.")
    panel = chat()
    panel.say("go")
    panel.shows("Done.")
    panel.click("[aria-label^='Close this session']")
    until(lambda: len(browser.tabs()) == 2)
    assert browser.tab(site.url("/anchor"))["groupId"] == -1
    assert "Done." in panel.text


def test_an_idle_session_closes_but_not_while_it_waits_for_the_user(browser, connect, site):
    browser.home.configure(tabs={"idle_minutes": 0.02})
    waiting, idle = connect(browser, name="Waiting"), connect(browser, name="Idle")
    waiting("navigate", url=site.page("/a", "a"))
    asking = waiting.begin("navigate", url=site.url("/a", "new.test"))
    until(lambda: waiting.questions)
    asking.cancel()
    idle("navigate", url=site.page("/b", "b"))
    browser.titled("✋ Tabwitness")
    assert browser.chrome("action.getBadgeText", {}) == "1"
    browser.answer(waiting, "Don't allow")
    browser.titled()
    assert "b" in idle("navigate", url=site.url("/b"))


def test_a_client_that_vanishes_has_its_session_closed(agent, browser, site):
    agent("navigate", url=site.page("/a", "a"))
    agent.vanish()
    until(lambda: len(browser.tabs()) == 1)


def test_with_no_session_open_a_new_page_runs_none_of_our_code(agent, browser, site):
    url = site.page("/a", "a")

    def our_scripts():
        page = browser.page(url)
        page.send("Debugger.enable")
        parsed = [script["url"] for script in page.events("Debugger.scriptParsed")]
        return [address for address in parsed if address.startswith("chrome-extension:")]

    agent("navigate", url=url)
    assert our_scripts()
    agent.vanish()
    until(lambda: len(browser.tabs()) == 1)
    browser.open(url)
    assert our_scripts() == []


def test_no_saved_group_chip_is_left_behind(launch, connect, display, site):
    browser = launch(display=display)
    closing_its_tab, closing = connect(browser), connect(browser)
    for client in closing_its_tab, closing:
        client("navigate", url=site.page("/a", "a"))
    until(lambda: len(saved_groups(browser.user_data)) == 2)
    closing_its_tab("close_tab")
    closing.close()
    browser.quit()
    assert saved_groups(browser.user_data) == []
