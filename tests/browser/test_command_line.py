import asyncio
import json
import os
import pty
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tabwitness import __version__
from tests.support.chromium import Controls
from tests.support.client import ref_of
from tests.support.home import TABWITNESS
from tests.support.model import call, in_order
from tests.support.saved_groups import saved_groups
from tests.support.shopping import compare_prices, two_shops
from tests.support.waiting import until

PYTHON_DOCS = Path("/usr/share/doc/python3/html")
with_python_docs = pytest.mark.skipif(not PYTHON_DOCS.is_dir(), reason="needs Debian's python3-doc")


def scripted(model):
    return {"TABWITNESS_MODEL": "compatible:scripted", "TABWITNESS_BASE_URL": model.url}


def test_run_prints_one_object_and_leaves_no_browser(home, site, model):
    task, here, answer = two_shops(site)
    model.script = compare_prices
    done = home.run(
        "run",
        task,
        "--url",
        here,
        "--allow",
        "Other.test",
        "--headless",
        "--json",
        **scripted(model),
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert answer in result.pop("answer").replace("*", "")
    assert result.pop("session") == home.stored("sessions", "closed")[0].id
    usage = {"model_calls": 2, "input_tokens": 200, "output_tokens": 20}
    assert result == {"status": "done", "rows": [], "usage": usage}
    assert "own headless browser" in done.stderr
    assert "· Open http://other.test" in done.stderr
    until(lambda: not home.browsers())


@with_python_docs
def test_run_compares_two_pages_of_the_python_manual(home, site, model):
    site.folders["docs"] = PYTHON_DOCS
    other = site.url("/docs/library/zoneinfo.html", "other.test")

    def answer(conversation):
        return " and ".join(
            re.search(r"New in version (\d\.\d+)", text)[1] for text in conversation.said
        )

    model.script = in_order(call("read_page", urls=[other]), answer)
    here = site.url("/docs/library/tomllib.html")
    done = home.run(
        "run",
        "which is newer?",
        "--url",
        here,
        "--allow",
        "other.test",
        "--headless",
        "--json",
        **scripted(model),
    )
    assert json.loads(done.stdout)["answer"] == "3.11 and 3.9"


@with_python_docs
def test_the_official_mcp_client_works_the_python_manual(home, site):
    site.folders["docs"] = PYTHON_DOCS
    arguments = ["mcp", "--headless", "--allow", "shop.test"]
    server = StdioServerParameters(command=TABWITNESS, args=arguments, env=home.environment)

    async def use():
        async with Client(server) as client:

            async def tool(name, **arguments):
                result = await client.call_tool(name, arguments)
                assert not result.is_error, result.content[0].text
                return result.content[0].text

            assert {"navigate", "act", "find"} <= {
                t.name for t in (await client.list_tools()).tools
            }
            first = await tool("navigate", url=site.url("/docs/library/index.html"))
            assert first.endswith("Using Tabwitness's own headless browser.")
            link = ref_of(await tool("find", text="tomllib"), "tomllib — Parse TOML files")
            assert "New in version 3.11" in await tool("act", steps=[{"do": "click", "ref": link}])
            second = await tool("open_tab", url=site.url("/docs/library/zoneinfo.html"))
            assert second.startswith("tab t2 r")
            assert "New in version 3.9" in await tool("read_page", tab_ids=["t2"])
            refused = await client.call_tool("navigate", {"url": site.url("/", "other.test")})
            assert refused.is_error
            assert refused.content[0].text.startswith("needs_approval: ")

    asyncio.run(use())
    until(lambda: not home.browsers())


def test_headless_runs_go_side_by_side_and_what_would_ask_needs_the_user(home, site, model):
    task, here, _ = two_shops(site)
    model.script = compare_prices

    def run(options):
        return home.run("run", task, "--url", here, "--headless", *options, **scripted(model))

    with ThreadPoolExecutor() as pool:
        allowed, refused = pool.map(run, [["--allow", "other.test"], []])
    assert (allowed.returncode, refused.returncode) == (0, 3)
    assert "--allow other.test" in refused.stdout
    assert len(site.received("/offer")) == 1


def test_a_headless_run_asks_at_its_terminal(home, site, model):
    task, here, answer = two_shops(site)
    model.script = compare_prices
    keyboard, terminal = pty.openpty()
    command = [TABWITNESS, "run", task, "--url", here, "--headless"]
    pipes = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        command, env=home.environment | scripted(model), text=True, **pipes
    ) as run:
        assert any("[y/N]" in line for line in run.stderr)
        os.write(keyboard, b"y\n")
        assert answer in run.stdout.read().replace("*", "")
    os.close(keyboard)
    os.close(terminal)


def test_a_killed_run_takes_its_headless_browser_with_it(home, model):
    model.script = lambda _: model.gate().wait() and ""
    command = [TABWITNESS, "run", "wait", "--headless"]
    with subprocess.Popen(
        command, env=home.environment | scripted(model), stderr=subprocess.DEVNULL
    ) as run:
        until(lambda: model.requests, 40)
        assert home.browsers()
        run.kill()
    until(lambda: not home.browsers())


def test_run_uses_the_users_browser_where_looser_options_are_confirmed(browser, site, model):
    task, here, answer = two_shops(site, there="new.test")
    model.script = compare_prices
    with ThreadPoolExecutor() as pool:
        running = pool.submit(
            browser.home.run, "run", task, "--url", here, "--allow", "new.test", **scripted(model)
        )
        (record,) = until(lambda: browser.home.stored("sessions", "NOT closed"))
        prompt = browser.prompt(record.id)
        prompt.shows("allow new.test")
        assert not site.requests
        prompt.answer("Allow")
    assert answer in running.result().stdout.replace("*", "")
    assert "Using the user's browser." in running.result().stderr
    assert len(browser.tabs()) == 1


def test_start_opens_a_browser_that_is_ready_to_chat(home, display, site, model):
    task, here, answer = two_shops(site)
    model.script = compare_prices
    environment = home.environment | scripted(model) | {"DISPLAY": display}
    with subprocess.Popen(
        [TABWITNESS, "start"], env=environment, stdout=subprocess.PIPE, text=True
    ) as start:
        try:
            assert "The browser is open" in start.stdout.readline()
            user_data = home.profile / "browser"
            browser = Controls(home, user_data)
            browser.open(here)
            panel = browser.open_panel()
            panel.shows("Corner Shop")
            panel.say(task)
            panel.answer("Allow")
            panel.shows(answer)
            assert browser.tabs(active=True)[0]["title"] == "Kettle – Other Shop"
            assert "already open" in home.run("start").stdout
            assert "Close it first" in home.run("reset-profile", "--yes").stderr
            until(lambda: saved_groups(user_data))
            browser.devtools.close()
        finally:
            start.send_signal(signal.SIGINT)
    assert start.returncode == 0
    assert saved_groups(user_data) == []

    declined = home.run("reset-profile", stdin="n\n")
    assert "logins" in declined.stdout
    assert user_data.exists()
    assert home.run("reset-profile", stdin="y\n").returncode == 0
    assert not user_data.exists()
    assert home.stored("sessions")


def test_version_and_extension(home):
    assert home.run("--version").stdout == f"tabwitness {__version__}\n"
    manifest = json.loads(
        Path(home.run("extension").stdout.removesuffix("\n"), "manifest.json").read_text()
    )
    required = {"tabs", "tabGroups", "storage", "nativeMessaging", "sidePanel", "webNavigation"}
    assert set(manifest["permissions"]) == required
    never = {
        "host_permissions",
        "content_scripts",
        "web_accessible_resources",
        "externally_connectable",
    }
    assert not never & manifest.keys()


@pytest.mark.parametrize(
    ("environment", "words"),
    [
        (
            {"TABWITNESS_MODEL": ""},
            "No model is set. Connect one in the panel, or set TABWITNESS_MODEL",
        ),
        ({"TABWITNESS_MODEL": "gpt"}, "Write PREFIX:NAME"),
        ({"TABWITNESS_MODEL": "openai:gpt"}, "set OPENAI_API_KEY"),
        ({"TABWITNESS_BASE_URL": ""}, "Set TABWITNESS_BASE_URL"),
        ({"TABWITNESS_CONTEXT_TOKENS": "lots"}, "TABWITNESS_CONTEXT_TOKENS has a wrong setting"),
        (
            {"TABWITNESS_BROWSER": "/no/chrome"},
            "'/no/chrome' was not found. Point TABWITNESS_BROWSER",
        ),
        ({"TABWITNESS_BROWSER": "", "PATH": ""}, "No browser was found. Install"),
        ({"TABWITNESS_BROWSER": "false"}, "The browser quit at once"),
        ({"TABWITNESS_MODEL": "openai:gpt", "OPENAI_API_KEY": "wrong"}, "refused the API key"),
    ],
)
def test_a_fault_in_the_set_up_is_named_with_its_remedy(home, model, environment, words):
    model.key = "right"
    failed = home.run("run", "hello", "--headless", **scripted(model) | environment)
    assert failed.returncode == 2
    assert words in failed.stderr
    assert "Traceback" not in failed.stderr


def test_a_browser_that_never_starts_the_host_is_named(home, model):
    home.browser.write_text(home.browser.read_text().replace('"$@"', '"$@" --disable-extensions'))
    failed = home.run("run", "hello", "--headless", **scripted(model))
    assert failed.returncode == 2
    assert "the Tabwitness host did not" in failed.stderr


def test_develop_is_for_loopback_only(home):
    failed = home.run("mcp", "--develop", "example.com")
    assert failed.returncode == 2
    assert "loopback" in failed.stderr
