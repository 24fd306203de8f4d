"""What a reply waits for, and what it does not."""

import time

import pytest

from tests.support.model import click


@pytest.fixture(params=["hidden", "visible"])
def show(request, agent, browser, site):
    def open_page(page):
        url = site.page("/", page)
        agent("navigate", url=url)
        if request.param == "visible":
            browser.chrome("tabs.update", browser.tab(url)["id"], {"active": True})

    return open_page


def test_a_request_that_does_not_end_is_named_in_the_reply(agent, site):
    site.route("/poll", lambda _: site.gate().wait() and "")
    agent("navigate", url=site.page("/", "<button onclick=\"fetch('/poll')\">Go</button>"))
    assert f'Still loading: "GET {site.url("/poll")}"' in agent.act(click("Go"))


def test_a_ticker_or_an_animation_that_the_click_starts_is_not_waited_for(agent, site):
    page = """<button onclick="start()">Go</button><p id=out></p><script>function start() {
        (function tick() { out.textContent = Date.now(); setTimeout(tick, 100) })();
        (function frame() { requestAnimationFrame(frame) })();
        out.animate({rotate: '1turn'}, {duration: 500, iterations: Infinity}) }</script>"""
    agent("navigate", url=site.page("/", page))
    assert "Still loading" not in agent.act(click("Go"))


def test_what_follows_a_transition_is_in_the_reply(agent, site, show):
    page = """<button id=b style="transition: opacity .9s" onclick="b.style.opacity = 0.5">Go</button>
    <script>b.addEventListener('transitionend', () => setTimeout(() => b.replaceWith('Faded'), 80))</script>"""
    show(page)
    assert "Faded" in agent.act(click("Go"))


def test_what_scrolling_makes_a_feed_load_is_in_the_reply(agent, site, show):
    site.route("/more", lambda _: time.sleep(0.1) or "The next posts")
    page = """<div style="height:5000px"></div><p id=end>End</p><script>
    new IntersectionObserver(async ([{isIntersecting}]) => {
        if (isIntersecting) end.textContent = await (await fetch('/more')).text() }).observe(end)</script>"""
    show(page)
    assert "The next posts" in agent.act({"do": "scroll", "text": "end"})
