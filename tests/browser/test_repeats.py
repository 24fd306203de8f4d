"""The repeat guard, both ways, on a site that is trusted and so asks nothing else."""

import pytest

from tests.support.model import click
from tests.support.waiting import until
from tests.support.web import Response

HELPERS = """<p id=out></p><script>
const post = (body = '') => fetch('/write', {method: 'POST', body, keepalive: true});
const say = text => out.textContent = text;
let n = 1;
</script>"""
ASKS = {
    "thank you": (
        "Place order",
        "<button onclick=\"post().then(() => say('Thank you'))\">Place order</button>",
    ),
    "no request seen": (
        "Pay now",
        "<button onclick=\"new Image().src = '/write?' + n++\">Pay now</button>",
    ),
    "timed out": (
        "Save",
        "<input value=x><button onclick=\"post().then(() => say('The request timed out'))\">Save</button>",
    ),
    "timed out, in Finnish": (
        "Tallenna",
        "<button onclick=\"post().then(() => say('Aikakatkaisu'))\">Tallenna</button>",
    ),
    "an error in a list": (
        "Save",
        "<ul id=l role=alert></ul><button onclick=\"post().then(() => l.innerHTML += '<li>Virhe')\">Save</button>",
    ),
    "nothing shown": ("Apply", '<button onclick="post()">Apply</button>'),
    "a posted form, in Thai": (
        "ตกลง",
        "<form method=post action=/write target=f><input name=a value=1><button>ตกลง</button></form><iframe name=f></iframe>",
    ),
    "a name in the markup": (
        "ยืนยัน",
        "<button id=placeOrder onclick=\"post().then(() => say('Order ' + n++))\">ยืนยัน</button>",
    ),
    "a GraphQL mutation": (
        "Apply",
        "<button onclick=\"post(JSON.stringify({query: 'mutation { add }'}))\">Apply</button>",
    ),
    "a fetch that hides": (
        "Apply",
        """<iframe id=f hidden></iframe><button onclick="f.contentWindow.fetch.call(window, '/write', {method: 'POST'})">Apply</button>""",
    ),
}
GOES_ON = {
    "next page": (
        "Next",
        "<a id=a onclick=\"post()\">Next</a><script>a.href = location.search + '?more'</script>",
    ),
    "next page by a posted form": (
        "Next page",
        "<form method=post action=/write><input type=hidden name=p value=2><button>Next page</button></form>",
    ),
    "load more by POST": (
        "Lataa lisää",
        "<ul id=l><li>Item 0</ul><button onclick=\"post().then(() => l.innerHTML += '<li>Item ' + n++)\">Lataa lisää</button>",
    ),
    "a GraphQL refresh": (
        "Update",
        "<button onclick=\"post(JSON.stringify({query: 'query { stock }'}))\">Update</button>",
    ),
    "a stepper": (
        "+",
        '<span id=q>1</span><button onclick="post().then(() => q.textContent = ++n)">+</button>',
    ),
    "a stepper with a field": (
        "+",
        '<input id=q value=1><button onclick="post().then(() => q.value = ++n)">+</button>',
    ),
    "a beacon": ("Details", "<button onclick=\"navigator.sendBeacon('/write')\">Details</button>"),
    "a search that posts": (
        "Go",
        "<form method=post action=/write><input type=search name=q value=a><button>Go</button></form>",
    ),
}


def assert_asks(agent, browser, tool, **arguments):
    repeating = agent.begin(tool, **arguments)
    assert " again?" in browser.answer(agent, "Don't allow")
    assert repeating.result().text.startswith("blocked: ")


@pytest.mark.parametrize("case", ASKS)
def test_a_repeat_asks(agent, browser, site, case):
    name, body = ASKS[case]
    site.page("/write", "Done")
    agent("navigate", url=site.page("/", body + HELPERS))
    agent.act(click(name))
    assert not agent.questions
    assert_asks(agent, browser, "act", steps=[click(name)])
    assert len(site.received("/write")) == 1


@pytest.mark.parametrize("case", GOES_ON)
def test_a_repeat_goes_on(agent, site, case):
    name, body = GOES_ON[case]
    site.page("/write", body + HELPERS)
    agent("navigate", url=site.page("/", body + HELPERS))
    agent.act(*[click(name)] * 3)
    if case == "a beacon":
        # The reply does not wait for one.
        until(lambda: len(site.received("/write", "POST")) >= 3)
    assert len(site.received("/write", "POST")) == 3


def test_traffic_that_was_there_before_is_no_write(agent, browser, site):
    site.route("/write", "")
    url = site.page("/", f"<button>Details</button>{HELPERS}<script>setInterval(post, 30)</script>")
    agent("navigate", url=url)
    browser.chrome("tabs.update", browser.tab(url)["id"], {"active": True})
    until(lambda: len(site.received("/write")) > 10)
    before = len(site.received("/write"))
    agent.act(*[click("Details")] * 4)
    assert len(site.received("/write")) > before


def test_the_same_button_on_another_row_is_another_action(agent, browser, site):
    site.route("/write", "")
    row = "<div><b>{0}</b> <button onclick=\"post('{0}'); this.after(' timed out')\">Buy</button></div>"
    agent("navigate", url=site.page("/", row.format("Kettle") + row.format("Teapot") + HELPERS))
    agent.act({"do": "click", "ref": "e1"}, {"do": "click", "ref": "e2"})
    assert_asks(agent, browser, "act", steps=[{"do": "click", "ref": "e1"}])
    assert [request.body for request in site.received("/write")] == ["Kettle", "Teapot"]


def test_it_sees_through_a_new_tab_a_new_ref_and_enter_but_not_new_values(agent, browser, site):
    site.route(
        "/write", Response(status=303, headers={"Location": site.page("/thanks", "Thank you")})
    )
    url = site.page(
        "/",
        "<form method=post action=/write><input aria-label=Item name=i><button>OK</button></form>",
    )

    def fill(text, **more):
        agent("open_tab", url=f"{url}?visit={len(site.requests)}", focus=True)
        return {"do": "type", "name": "Item", "text": text, **more}

    agent.act(fill("kettle"), click("OK"))
    agent("navigate", url="reload")
    agent.act(fill("teapot"), click("OK"))
    assert_asks(agent, browser, "act", steps=[fill("kettle", submit=True)])
    assert [request.form["i"] for request in site.received("/write")] == ["kettle", "teapot"]


def test_the_text_of_an_editor_is_one_of_the_values(agent, browser, site):
    site.route("/write", "")
    page = "<div contenteditable id=e aria-label=Body>.</div><button onclick='post(e.innerText)'>Send</button>"
    agent("navigate", url=site.page("/", page + HELPERS))

    def send(text):
        return [{"do": "type", "name": "Body", "text": text}, click("Send")]

    agent.act(*send("one"), *send("two"))
    assert_asks(agent, browser, "act", steps=send("one"))
    assert [request.body for request in site.received("/write")] == ["one", "two"]


def test_a_write_whose_progress_a_reload_has_wiped_asks(agent, browser, site):
    site.route("/write", "")
    page = "<ul id=l></ul><button onclick=\"post().then(() => l.innerHTML = '<li>Varaus 1')\">Varaa</button>"
    agent("navigate", url=site.page("/", page + HELPERS))
    agent.act(click("Varaa"))
    agent("navigate", url="reload")
    assert_asks(agent, browser, "act", steps=[click("Varaa")])


def test_reloading_the_result_of_a_post_asks(agent, browser, site):
    site.page("/write", "Thank you")
    form = "<form method={0} action=/write><input name=i value=1><button>By {0}</button></form>"
    url = site.page("/", form.format("get") + form.format("post"))
    agent("navigate", url=url)
    agent.act(click("By get"))
    agent("navigate", url="reload")
    agent("navigate", url=url)
    agent.act(click("By post"))
    assert_asks(agent, browser, "navigate", url="reload")
    assert len(site.received("/write", "POST")) == 1
    reloading = agent.begin("navigate", url="reload")
    browser.answer(agent, "Allow")
    assert "Thank you" in reloading.result().text
    assert len(site.received("/write", "POST")) == 2
    assert_asks(agent, browser, "navigate", url="reload")


def test_develop_lets_a_known_repeat_through(agent, browser, site):
    browser.home.configure(sites={"develop": ["localhost"]})
    site.route("/write", "")
    agent("navigate", url=site.page("/", ASKS["thank you"][1] + HELPERS, host="localhost"))
    agent.act(click("Place order"), click("Place order"))
    assert len(site.received("/write")) == 2
