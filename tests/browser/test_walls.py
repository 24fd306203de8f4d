import pytest

from tests.support.model import click

ARTICLE = (
    "<article>" + "<p>Kettles have been made of steel for a long time now.</p>" * 80 + "</article>"
)
CAPTCHA = '<div class="g-recaptcha" style="height:70px"><button>I am human</button></div>'
SIGN_IN = """<form method=post action=/in><input aria-label=User name=u>
<input aria-label=Password name=p type=password><button>Sign in</button></form>"""
CARD = "<form><label>Card number <input autocomplete=cc-number></label><button>Pay</button></form>"
WALLS = {
    "401": ("marker", 401, "a denial (401"),
    "403": ("marker", 403, "a denial (403"),
    "429": ("marker", 429, "a denial (429"),
    "challenge": (f"<p>marker</p>{CAPTCHA}", 200, "visitor is human"),
    "card": (f"<p>marker</p>{CARD}", 200, "card form"),
}


@pytest.mark.parametrize("wall", WALLS)
def test_a_wall_stops_and_switching_tabs_is_no_way_round(agent, browser, site, wall):
    body, status, what = WALLS[wall]
    url = site.page("/wall", f"{body}<button onclick=\"fetch('/hit')\">Go</button>", status=status)
    replies = [agent.fails("policy_stop", "navigate", url=url)]
    assert what in replies[0]
    replies.append(agent.act_fails("policy_stop", click("Go")))
    agent("open_tab", url=site.page("/fine", "fine"), focus=True)
    replies.append(agent.fails("policy_stop", "switch_focus", tab_id="t1"))
    assert "The focus is still t2" in replies[-1]
    replies.append(agent.fails("policy_stop", "read_page", tab_ids=["t1"]))
    replies.append(agent.fails("policy_stop", "open_tab", url=url, reuse="exact"))
    stored = browser.home.stored("receipts", "session=?", agent.session)
    assert "marker" not in "".join(replies + [receipt.text for receipt in stored])
    assert not site.received("/hit")


@pytest.mark.parametrize("wall", WALLS)
def test_develop_stops_only_at_a_challenge(agent, browser, site, wall):
    browser.home.configure(sites={"develop": ["localhost"]})
    body, status, _ = WALLS[wall]
    reply = agent.begin(
        "navigate", url=site.page("/", body, host="localhost", status=status)
    ).result()
    assert ("marker" in reply.text) == (wall != "challenge")


def test_an_article_with_a_login_box_and_a_captcha_is_no_wall(agent, site):
    comments = f"<form><textarea aria-label=Comment></textarea>{CAPTCHA}</form>"
    page = f"<header>{SIGN_IN}</header>{ARTICLE}{comments}"
    assert "Kettles" in agent("navigate", url=site.page("/", page, host="careful.test"))
    agent.act({"do": "type", "name": "Comment", "text": "Nice"})
    agent.act_fails("policy_stop", click("I am human"))
    assert not agent.questions


def test_entering_credentials_asks_once_where_the_site_is_only_allowed(agent, browser, site):
    site.page("/in", "Welcome")
    steps = [{"do": "type", "name": name, "text": "x"} for name in ("User", "Password")] + [
        click("Sign in")
    ]
    agent("navigate", url=site.page("/", SIGN_IN))
    assert "Welcome" in agent.act(*steps)
    assert '"Password"' in agent("navigate", url=site.url("/", "careful.test"))
    signing_in = agent.begin("act", steps=steps)
    assert "sign-in details on careful.test" in browser.answer(agent, "Allow")
    assert "Welcome" in signing_in.result().text
    assert len(agent.questions) == 1
