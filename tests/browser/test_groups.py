"""What a session's group looks like, and who is in it."""

import pytest

from tests.support.client import ref_of
from tests.support.model import call, click, in_order
from tests.support.waiting import until

COLORS = ["blue", "red", "yellow", "green", "pink", "purple", "cyan", "orange"]


def group_of(browser, url):
    return browser.chrome("tabGroups.get", browser.tab(url)["groupId"])


def test_sessions_have_their_own_groups_and_cannot_see_each_other(browser, connect, site):
    first, second = connect(browser, name="First"), connect(browser, name="A very long client name")
    first("navigate", url=site.page("/a", "alpha"))
    browser.titled("Tabwitness")
    second("navigate", url=site.page("/b", "beta"))
    groups = browser.titled("Tabwitness · First", "Tabwitness · A very long client…")
    assert len({group["color"] for group in groups}) == 2
    assert "/b" not in first("list_tabs")
    first.fails("target_missing", "switch_focus", tab_id="t2")
    assert "reused" not in first("open_tab", url=site.url("/b"), reuse="exact")
    second.close()
    browser.titled("Tabwitness")


def test_colours_go_round_and_skip_those_in_use(browser, connect, site):
    users = browser.chrome("tabs.group", {"tabIds": browser.open(site.page("/own", "own"))})
    browser.chrome("tabGroups.update", users, {"color": "green"})
    colors = []
    for _ in range(8):
        client = connect(browser)
        client("navigate", url=site.page("/a", "a"))
        colors.append(group_of(browser, site.url("/a"))["color"])
        client.close()
    free = [color for color in COLORS if color != "green"]
    start = free.index(colors[0])
    assert colors == (free * 3)[start : start + 8]


def test_a_colour_or_title_that_the_user_sets_stays(chat, browser, site, model):
    browser.open(site.page("/", "a"))
    panel = chat(tabs={"linger_seconds": 2})
    panel.say("one")
    (group,) = browser.titled("✅ Tabwitness")
    browser.chrome("tabGroups.update", group["id"], {"color": "grey", "title": "Mine"})
    model.script = lambda _: "Second answer."
    panel.say("two")
    panel.shows("Second answer.")
    assert [(g["title"], g["color"]) for g in browser.groups()] == [("Mine", "grey")]
    browser.titled()
    panel.say("three")
    assert browser.titled("✅ Tabwitness")[0]["color"] == "grey"


def test_a_group_that_the_user_names_tabwitness_is_never_claimed(agent, browser, site):
    users = browser.chrome("tabs.group", {"tabIds": browser.open(site.page("/own", "own"))})
    browser.chrome("tabGroups.update", users, {"title": "Tabwitness"})
    agent("navigate", url=site.page("/a", "a"))
    with browser.new_host():
        browser.evict_worker()
    assert "/own" not in agent("list_tabs")
    agent.close()
    assert [group["id"] for group in browser.groups()] == [users]


def test_a_tab_moved_in_is_adopted_and_one_moved_out_is_detached(agent, browser, site):
    agent("navigate", url=site.page("/a", "alpha"))
    users = browser.open(site.page("/b", "beta"))
    browser.chrome("tabs.group", {"tabIds": users, "groupId": browser.groups()[0]["id"]})
    assert "beta" in agent("switch_focus", tab_id="t2")
    browser.chrome("tabs.ungroup", users)
    reply = agent.fails("not_member", "take_snapshot")
    assert "Open tabs: t1." in reply
    assert "beta" not in reply
    agent.fails("not_member", "close_tab", tab_id="t2")
    agent.close()
    assert browser.tab(site.url("/b"))


def test_a_tab_moved_out_in_the_middle_of_an_act_gets_no_later_step(agent, browser, site):
    gate = site.gate()
    site.route("/first", lambda _: gate.wait() and "")
    page = """
    <button onclick="fetch('/first')">A</button><button onclick="fetch('/second')">B</button>"""
    url = site.page("/", page)
    agent("navigate", url=url)
    acting = agent.begin("act", steps=[click("A"), click("B")])
    until(lambda: site.received("/first"))
    browser.chrome("tabs.ungroup", browser.tab(url)["id"])
    reply = acting.result().text
    gate.set()
    assert reply.startswith('not_member: Click button "A": this was done.')
    assert not site.received("/second")


def test_a_tab_moved_to_another_of_our_groups_changes_session(browser, connect, site):
    first, second = connect(browser), connect(browser)
    ref = ref_of(first("navigate", url=site.page("/a", "<button>Alpha</button>")), "Alpha")
    second("navigate", url=site.page("/b", "beta"))
    move = {
        "tabIds": browser.tab(site.url("/a"))["id"],
        "groupId": group_of(browser, site.url("/b"))["id"],
    }
    browser.chrome("tabs.group", move)
    first.act_fails("not_member", {"do": "click", "ref": ref})
    assert "Alpha" in second("switch_focus", tab_id="t2")


def test_tabs_and_popups_that_a_member_opens_join_it(agent, browser, site):
    for name in "link", "script", "popup":
        site.page(f"/{name}", f"the {name} page")
    page = """<a href=/link target=_blank>Link</a><button onclick="window.open('/script')">Script</button>
    <button id=popup onclick="window.open('/popup', '', 'width=400,height=300')">Popup</button>"""
    url = site.page("/", page)
    users = browser.open(site.page("/own", "own"))
    agent("navigate", url=url)
    assert "It opened t2" in agent.act(click("Link"))
    assert "It opened t3" in agent.act(click("Script"))
    assert browser.tabs(active=True)[0]["id"] == users
    page = browser.page(url)
    page.eval("popup.click()", gesture=True)
    until(lambda: "/popup" in agent("list_tabs"))
    assert "the popup page" in agent("switch_focus", tab_id="t4")
    assert len(browser.tabs(groupId=browser.groups()[0]["id"])) == 3
    assert browser.chrome("tabs.get", users)["groupId"] == -1


def test_a_tab_that_the_users_own_tab_opens_does_not_join(agent, browser, site):
    agent("navigate", url=site.page("/a", "a"))
    browser.open(site.page("/own", "own"))
    browser.page(site.url("/own")).eval(
        f"void window.open('{site.page('/child', 'c')}')", gesture=True
    )
    browser.tab(site.url("/child"))
    assert "/child" not in agent("list_tabs")


def test_a_group_keeps_its_members_when_it_moves_to_another_window(agent, browser, site):
    agent("navigate", url=site.page("/a", "alpha"))
    window = browser.chrome("windows.create", {"url": "about:blank"})["id"]
    browser.chrome("tabGroups.move", browser.groups()[0]["id"], {"windowId": window, "index": -1})
    assert "alpha" in agent("take_snapshot")
    agent("open_tab", url=site.page("/b", "beta"))
    (group,) = browser.groups()
    assert (group["windowId"], len(browser.tabs(groupId=group["id"]))) == (window, 2)


def test_a_discarded_member_keeps_its_id_and_is_loaded_again(launch, connect, site):
    browser = launch()
    agent = connect(browser)
    ref = ref_of(agent("navigate", url=site.page("/a", "<button>Alpha</button>")), "Alpha")
    browser.chrome("tabs.discard", browser.tab(site.url("/a"))["id"])
    assert browser.tab(site.url("/a"))["discarded"]
    assert agent("take_snapshot").startswith("tab t1 ")
    agent.act_fails("stale_ref", {"do": "click", "ref": ref})


def test_a_member_that_froze_in_a_collapsed_group_is_woken(launch, connect, site):
    browser = launch()
    agent = connect(browser)
    url = site.page("/a", "<button onclick=\"fetch('/hit')\">Go</button>")
    agent("navigate", url=url)
    browser.chrome("tabGroups.update", browser.groups()[0]["id"], {"collapsed": True})
    assert "Go" in agent("take_snapshot")
    until(lambda: browser.tab(url)["frozen"], 60)
    agent.act(click("Go"))
    assert len(site.received("/hit")) == 1


def test_the_tab_limit_and_single_tab_mode(agent, browser, site):
    browser.home.configure(tabs={"limit": 2})
    agent("navigate", url=site.page("/", "<a href=/b target=_blank>Link</a>"))
    assert agent("read_page", urls=[site.page("/b", "beta")] * 3).count("beta") == 3
    opened = agent("open_tab", url=site.url("/b")).split()[1]
    assert "The tab limit is 2" in agent.fails("limit", "open_tab", url=site.url("/b"))
    agent("close_tab", tab_id=opened)
    browser.home.configure(tabs={"limit": 1})
    assert "Use navigate" in agent.fails("limit", "open_tab", url=site.url("/b"))
    assert "beta" in agent.act(click("Link"))
    assert len(browser.tabs()) == 2


def test_with_groups_off_membership_is_still_enforced(browser, connect, site):
    browser.home.configure(tabs={"groups": False})
    browser.open(site.page("/own", "own"))
    agent = connect(browser)
    assert "alpha" in agent("navigate", url=site.page("/a", "alpha"))
    assert browser.groups() == []
    assert "/own" not in agent("list_tabs")
    agent.fails("target_missing", "read_page", tab_ids=["t2"])


@pytest.mark.parametrize("how", ["tabs.remove", "tabs.ungroup"])
def test_the_chat_outlives_its_anchor_and_the_model_is_told(chat, browser, site, model, how):
    anchor = browser.open(site.page("/a", "alpha"))
    gate = model.gate()
    opening = call("open_tab", url=site.page("/b", "beta"), focus=True)
    model.script = in_order(opening, [gate.wait, call("take_snapshot")], "Carried on.")
    panel = chat()
    panel.say("go")
    until(lambda: len(model.conversations) == 2 and panel.texts(".pill.is-anchor"))
    browser.chrome(how, anchor)
    # Otherwise the model's next call can reach the host before the news does.
    until(lambda: not panel.texts(".pill.is-anchor"))
    gate.set()
    panel.shows("Carried on.")
    assert "(it was the anchor)" in model.conversations[-1].last
    assert "beta" in model.conversations[-1].last


def test_only_the_tabs_in_the_composer_join_and_the_first_is_the_anchor(chat, browser, site, model):
    browser.open(site.page("/a", "alpha", "Alpha"))
    far = browser.chrome(
        "windows.create", {"url": site.page("/b", "beta", "Beta"), "focused": False}
    )
    home_window = browser.tab(site.url("/a"))["windowId"]
    browser.open(site.page("/c", "private", "Current"), windowId=home_window)
    model.script = in_order(call("close_tab", tab_id="t1"), "Done.")
    panel = chat()
    panel.click("[aria-label='Do not share Current']")
    panel.click("button", "Add tabs")
    panel.click(".picker label", "Beta")
    panel.click(".picker label", "Alpha")
    assert panel.texts(".chip") == ["Beta", "Alpha"]
    assert browser.groups() == []
    panel.say("go")
    panel.shows("Done.")
    sent = model.conversations[-1].text
    assert f"{site.url('/b')} [anchor] [focus]" in sent
    assert "t1 is the anchor, which is never closed" in sent
    assert "/c" not in sent
    groups = browser.titled("✅ Tabwitness", "✅ Tabwitness")
    assert {group["windowId"] for group in groups} == {home_window, far["id"]}
    assert groups[0]["color"] == groups[1]["color"]


def test_the_strip_shows_members_and_a_click_shows_the_tab(chat, browser, site, model):
    browser.open(site.page("/a", "alpha", "Alpha"))
    panel = chat()
    panel.say("one")
    browser.titled("✅ Tabwitness")
    assert panel.texts(".strip") == []
    model.script = in_order(call("open_tab", url=site.page("/b", "b", "Beta"), focus=True), "Done.")
    panel.say("two")
    panel.shows("Done.")
    assert panel.texts(".pill") == ["Alpha", "Beta"]
    assert panel.texts(".pill.is-anchor") == ["Alpha"]
    assert panel.texts(".pill[aria-current=true]") == ["Beta"]
    assert not browser.tab(site.url("/b"))["active"]
    panel.click(".pill", "Beta")
    until(lambda: browser.tab(site.url("/b"))["active"])
