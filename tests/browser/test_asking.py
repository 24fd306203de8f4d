"""Ordinary work asks little, and each answer covers what it says."""

import json
import re
import threading
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tabwitness.browser.secrets import save_secret
from tests.support.model import call, click, in_order, in_turn, type_in
from tests.support.waiting import until
from tests.support.web import Response, html

BUSY = """<script>
const graphql = query => fetch('/api', {method: 'POST', body: JSON.stringify({query})});
addEventListener('click', () => navigator.sendBeacon('/api'));
const socket = new WebSocket('ws://localhost:SOCKET'); setInterval(() => graphql('{ ping }'), 200);
</script>"""
SHOP = """<form action=/results><input type=search name=q aria-label=Search></form>
<h1>Steel kettle, model KT-20491</h1><p>Price $31.50 <a href=/results>Reviews</a>
<a href="http://second.test:PORT/shop?ref=KT-20491">Partner offer</a>
<select aria-label=Order onchange="graphql('{ items }')"><option>Name<option>Price</select>
<ul id=l></ul><button onclick="graphql('query { more }').then(() => l.innerHTML += '<li>Item ' + l.children.length)">Load more</button>
<button onclick="socket.send('hi'); this.ariaExpanded = this.ariaExpanded != 'true'">Details</button>
<form method=post action=/results><input aria-label=Name name=n><textarea aria-label=Note name=t></textarea><button>Send</button></form>"""


@pytest.fixture
def busy():
    """The script of a page that has GraphQL, beacons and a live socket."""
    with serve(listen, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield BUSY.replace("SOCKET", str(server.socket.getsockname()[1]))


def listen(connection):
    with suppress(ConnectionClosed):
        list(connection)


def act(*steps):
    return call("act", steps=list(steps))


def tasks(site):
    """Each task's words, its calls, and the questions that it may ask after the first site's."""
    second = site.url("/shop", "second.test")
    partner = f"{second}?ref=KT-20491"
    return {
        "search": ("find a kettle", [act(type_in("Search", "steel kettle", submit=True))], []),
        "search twice": (
            "look",
            [
                act(type_in("Search", "kettle", submit=True)),
                act(type_in("Search", "KT-20491", submit=True)),
            ],
            [],
        ),
        "read": ("summarise", [call("read_page"), call("find", text="price")], []),
        "follow a link": ("reviews", [act(click("Reviews")), call("navigate", url="back")], []),
        "page through": ("list all", [act(*[click("Load more")] * 4)], []),
        "sort and expand": (
            "sort",
            [act({"do": "select", "name": "Order", "text": "Price"}, *[click("Details")] * 3)],
            [],
        ),
        "compare": (
            f"compare with {second}",
            [call("read_page", urls=[second, f"{second}?page=2"])],
            ["site"],
        ),
        "search elsewhere": (
            "find a Steel kettle on both",
            [call("navigate", url=f"{second}?q=steel+kettle")],
            ["site"],
        ),
        "a link as it was written": (
            "partner",
            [call("find", text="Partner"), call("open_tab", url=partner)],
            ["site"],
        ),
        "fill a form": (
            "write",
            [
                act(
                    type_in("Name", "A. Buyer"),
                    type_in("Note", "Is KT-20491 in stock?"),
                    click("Send"),
                )
            ],
            ["action"],
        ),
    }


def allow_all(browser, client, running, button="Allow"):
    """Answers each question until the work ends, and returns their topics."""
    answered = 0
    while (
        until(lambda answered=answered: running.done() or len(client.questions) > answered, 60)
        and not running.done()
    ):
        topic = client.questions[answered].topic
        browser.answer(client, button if topic in ("flow", "action") else "Allow")
        answered += 1
    return [question.topic for question in client.questions]


@pytest.mark.parametrize(
    "name",
    [
        "search",
        "search twice",
        "read",
        "follow a link",
        "page through",
        "sort and expand",
        "compare",
        "search elsewhere",
        "a link as it was written",
        "fill a form",
    ],
)
def test_an_ordinary_task_asks_once_for_a_site_and_once_for_a_consequence(
    browser, connect, site, model, busy, name
):
    task, calls, further = tasks(site)[name]
    shop = SHOP.replace("PORT", str(site.server_port)) + busy
    site.route("/api", "{}")
    site.page("/results", shop)
    site.route("/shop", lambda request: html(shop if request.host == "first.test" else "Price $29"))
    model.script = in_order(*calls, "Done.")
    client = connect(browser, kind="run")
    running = client.begin_task(task, model, site.url("/shop", "first.test"))
    assert allow_all(browser, client, running) == ["site", *further]
    assert running.result().ended.status == "done"
    assert all(event.ok for event in client.events if event.kind == "step_ended")


def test_copying_fifty_invoices_asks_four_questions(browser, connect, site, model):
    invoices = [(f"INV-{70_000 + n * 37}", f"{100 + n * 13}.40") for n in range(50)]
    source = site.page(
        "/invoices",
        "".join(f"<p>{number} owes {total}" for number, total in invoices),
        host="first.test",
    )
    form = "<form method=post action=/add><input aria-label=Number name=n><input aria-label=Total name=t><button>Add</button></form>"
    site.route(
        "/add",
        Response(status=303, headers={"Location": site.page("/new", form, host="second.test")}),
    )

    def copy(conversation):
        done = len(site.received("/add"))
        rows = re.findall(r"(INV-\d+) owes (\S+)", conversation.said[0])
        if done == len(rows):
            return "Copied."
        return act(type_in("Number", rows[done][0]), type_in("Total", rows[done][1]), click("Add"))

    model.script = in_turn(call("navigate", url=site.url("/new", "second.test")), copy)
    client = connect(browser, kind="run")
    running = client.begin_task("copy the invoices", model, source)
    for button in "Allow", "Allow", "For this task":
        browser.answer(client, button)
    prompt = browser.prompt(client.session)
    prompt.shows("Total: 100.40")
    prompt.fill("[aria-label=times]", "50")
    prompt.answer("For this task")
    assert running.result(150).ended.text == "Copied."
    assert [question.topic for question in client.questions] == ["site", "site", "flow", "action"]
    assert client.questions[2].details[1:] == ["Text: INV-70000", "Text: 100.40"]
    assert [tuple(request.form.values()) for request in site.received("/add")] == invoices


def order_page(site):
    site.route("/order", "")
    page = """<input aria-label=Item id=item><p>Total: <span id=total>$10</span></p>
    <button onclick="fetch('/order', {method: 'POST', body: item.value + total.textContent})">Place order</button>"""
    return site.page("/", page, host="careful.test")


def test_an_approved_ten_dollars_cannot_leave_as_a_thousand(agent, browser, site):
    agent("navigate", url=(url := order_page(site)))
    ordering = agent.begin("act", steps=[click("Place order")])
    until(lambda: agent.questions)
    browser.page(url).eval("total.textContent = '$1,000'")
    assert "$10" in browser.answer(agent, "Allow")
    assert ordering.result().text.startswith("needs_approval: ")
    assert not site.received("/order")


def test_up_to_n_times_means_n_times_and_never_a_repeat(agent, browser, site):
    agent("navigate", url=order_page(site))

    def order(item):
        return agent.begin("act", steps=[type_in("Item", item), click("Place order")])

    first = order("a")
    browser.prompt(agent.session).fill("[aria-label=times]", "2")
    browser.answer(agent, "For this task")
    first.result()
    again = order("a")
    assert "again?" in browser.answer(agent, "Don't allow")
    again.result()
    order("b").result()
    third = order("c")
    browser.answer(agent, "Don't allow")
    third.result()
    assert [request.body for request in site.received("/order")] == ["a$10", "b$10"]


def test_always_is_remembered_listed_and_revoked(chat, browser, site, model):
    url = site.page("/", "words", host="new.test")
    model.script = lambda c: call("navigate", url=url) if "go there" in c.last else "Done."
    panel = chat()
    panel.say("go there")
    panel.answer("Always")
    panel.shows("Done.")
    assert '"new.test"' in (browser.home.path / "config.toml").read_text()
    panel.click("[aria-label=Settings]")
    panel.fill("#set_site [name=site]", "not a site")
    panel.click("[aria-label='Remove new.test allow']")
    until(lambda: "new.test" not in panel.text)
    panel.click("#set_site button", "Add")
    panel.shows("is not a site")
    panel.click("[aria-label=Settings]")
    panel.say("go there")
    until(lambda: panel.texts(".question"))


def test_first_run_offers_access_to_all_sites(launch, home, model):
    home.configure(model)
    browser = launch(access=None)
    browser.skip_prompt_for("<all_urls>")
    panel = browser.open_panel()
    panel.click("button", "Give access to all sites")
    until(lambda: "<all_urls>" in browser.chrome("permissions.getAll")["origins"])
    until(lambda: "Give access" not in panel.text)


def test_a_read_only_chat_searches_and_follows_links_and_changes_nothing(
    chat, browser, site, model
):
    site.page("/results", SHOP)
    browser.open(site.page("/", SHOP))
    steps = [
        type_in("Search", "a", submit=True),
        click("Reviews"),
        type_in("Note", "x"),
        click("Send"),
        click("Details"),
    ]
    model.script = in_order(*map(act, steps), "Done.")
    panel = chat()
    panel.click("[name=read-only]")
    panel.say("look around")
    panel.shows("Done.")
    assert ["is read-only" in text for text in model.conversations[-1].results] == [
        False,
        False,
        True,
        True,
        True,
    ]
    assert not site.received("/results", "POST")


def test_after_a_wall_the_user_takes_over_and_continues(chat, browser, site, model):
    url = site.page(
        "/",
        "<div class=g-recaptcha><button onclick=\"document.body.innerHTML = '<p>Behind it'\">Human</button></div>",
    )
    browser.open(url)
    model.script = lambda c: (
        "It says: behind it." if "Behind it" in c.last else "Please pass the check."
    )
    panel = chat()
    panel.say("read this")
    panel.shows("Please pass the check.")
    browser.titled("✋ Tabwitness")
    browser.page(url).click("button")
    panel.click("button", "Continue")
    panel.shows("It says: behind it.")


def test_a_secret_reaches_its_site_and_nothing_else(launch, home, site, model):
    canary, key = 'canary "Pa55"&word', "canary-api-key"
    home.configure(model)
    browser = launch()
    site.route("/in", lambda request: html(f"Welcome, {request.query['p']}", request.query["p"]))
    page = """<form action=/in><input aria-label=Word name=p oninput="console.error(this.value); out.textContent = this.value"></form><p id=out>"""
    browser.open(site.page("/", page))
    panel = browser.open_panel()
    panel.click("[aria-label=Settings]")
    for name, value in {"site": "http://shop.test", "name": "pw", "value": canary}.items():
        panel.fill(f"#set_secret [name={name}]", value)
    panel.click("#set_secret button", "Add")
    until(lambda: panel.texts("#set_secret li"))
    model.key = key
    panel.fill("[name=key]", key)
    panel.click("button", "Connect")
    panel.shows("What shall I do?")

    def fill(conversation):
        return act(type_in("Word", re.search(r"to type on this site: (\S+)", conversation.text)[1]))

    others = [
        call("read_log"),
        call("read_page", whole=True),
        act({"do": "press", "text": "Enter"}),
        call("list_tabs"),
    ]
    model.script = in_order(fill, *others, "Done.")
    panel.say(f"sign in; it is {canary}")
    panel.shows("Done.")
    assert site.received("/in")[0].query == {"p": canary}
    assert "Welcome, {{secret:pw}}" in model.conversations[-1].text
    assert all("canary" not in request.body for request in model.requests)
    assert "canary" not in json.dumps(
        [browser.chrome("storage.local.get"), browser.chrome("storage.session.get")]
    )
    # The browser's own history and cache of the site's pages are not ours.
    ours = [
        f
        for f in home.path.rglob("*")
        if f.is_file()
        and (
            not f.is_relative_to(browser.user_data) or re.search("Extension|Local Storage", str(f))
        )
    ]
    assert [file.name for file in ours if b"canary" in file.read_bytes()] == ["keys.json"]


def test_a_secret_is_not_typed_over_http_unless_it_was_stored_for_that(agent, browser, site):
    with browser.home.active():
        save_secret("shop.test", "pw", "canary")
        agent("navigate", url=site.page("/", "<input aria-label=Word>"))
        reply = agent.begin("act", steps=[type_in("Word", "{{secret:pw}}")]).result()
        save_secret("shop.test", "pw", None)
    assert reply.text.startswith(
        "blocked: The user has stored no {{secret:pw}} for http://shop.test"
    )
