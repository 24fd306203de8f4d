"""`tool` and `sessions`, and MCP clients side by side."""

import asyncio
import json

import pytest
from mcp import Client, StdioServerParameters

from tests.support.client import ref_of
from tests.support.home import TABWITNESS
from tests.support.waiting import until


def test_a_shell_session_and_its_browser_outlive_each_call(home, site):
    url = site.page("/", "<p>Price: $5.00</p><button onclick=\"fetch('/hit')\">Go</button>")

    def tool(name, *options, status=0, **arguments):
        result = home.run("tool", name, json.dumps(arguments), "--session", "work", *options)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout

    try:
        assert tool("navigate", "--headless", url=url, status=3).endswith("own headless browser.\n")
        view = tool("navigate", "--allow", "shop.test", url=url)
        tool("act", steps=[{"do": "click", "ref": ref_of(view, "Go")}])
        tool("record", rows=[{"price": "$5.00"}])
        tool("screenshot", "--picture", home.path / "it.jpg")
        tool("find", status=2)
        assert (len(site.received("/hit")), (home.path / "it.jpg").read_bytes()[:2]) == (
            1,
            b"\xff\xd8",
        )
        assert "open" in home.run("sessions", "list").stdout.splitlines()[1]
    finally:
        assert home.run("sessions", "close", "work").returncode == 0
    until(lambda: not home.browsers())

    (listed,) = json.loads(home.run("sessions", "list", "--json").stdout)["sessions"]
    assert (listed["name"], listed["state"], listed["rows"]) == ("work", "closed", 1)
    assert (
        'Click button "Go": this was done.' in home.run("sessions", "show", listed["id"][:6]).stdout
    )
    trail = json.loads(home.run("sessions", "export", "work").stdout)
    assert "Price: $5.00" in trail["receipts"][trail["rows"][0]["receipt"]]["text"]
    home.run("sessions", "export", "work", "--to", home.path / "rows.csv")
    assert "$5.00" in (home.path / "rows.csv").read_text()
    assert home.run("sessions", "delete", "work").returncode == 0
    assert "There is no session 'work'" in home.run("sessions", "show", "work").stderr


def test_in_the_users_browser_a_later_option_is_confirmed_there(browser, site):
    browser.home.configure(turns={"client_wait_seconds": 0.2})
    go = "tool", "navigate", json.dumps({"url": site.page("/", "words", host="new.test")})
    browser.home.run("tool", "list_tabs")
    assert browser.home.run(*go, "--trust", "new.test").returncode == 3
    (record,) = browser.home.stored("sessions", "NOT closed")
    browser.prompt(record.id).answer("Allow")
    until(lambda: not browser.home.stored("sessions", "NOT closed")[0].proposed)
    assert "words" in browser.home.run(*go).stdout
    browser.home.run("sessions", "delete", "default")
    until(lambda: len(browser.tabs()) == 1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["navigate", "{url"], "not JSON"),
        (["navigate", "[]"], "one JSON object"),
        (["find", "--session", "../x"], "cannot name a session"),
    ],
)
def test_wrong_usage_starts_no_browser(home, arguments, words):
    result = home.run("tool", *arguments, "--headless")
    assert (result.returncode, words in result.stderr, home.browsers()) == (2, True, [])


def test_mcp_clients_have_a_group_each_and_can_cancel(browser, site):
    gate = site.gate()
    site.route("/slow", lambda _: gate.wait() and "")
    url = site.page(
        "/",
        "<button onclick=\"fetch('/slow')\">A</button><button onclick=\"fetch('/b')\">B</button>",
    )
    server = StdioServerParameters(command=TABWITNESS, args=["mcp"], env=browser.home.environment)

    async def use():
        async with Client(server) as one:
            assert "run_task" not in [tool.name for tool in (await one.list_tools()).tools]
            async with Client(server) as other:
                for client in one, other:
                    await client.call_tool("navigate", {"url": url})
                assert len(await asyncio.to_thread(browser.groups)) == 2
                steps = [{"do": "click", "name": name} for name in "AB"]
                acting = asyncio.create_task(one.call_tool("act", {"steps": steps}))
                await asyncio.to_thread(until, lambda: site.received("/slow"))
                acting.cancel()
                await asyncio.wait([acting])
                listed = await one.call_tool("list_tabs", {})
                assert listed.content[0].text.count("tab t") == 1
                gate.set()
            await asyncio.to_thread(until, lambda: len(browser.groups()) == 1)

    asyncio.run(use())
    assert not site.received("/b")
    until(lambda: not browser.groups())
