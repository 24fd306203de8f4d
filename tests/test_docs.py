"""The manual's examples, run as they stand against a local shop in place of example.com."""

import asyncio
import json
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tabwitness.settings import Settings
from tests.support.home import TABWITNESS
from tests.support.model import call, click, in_order, type_in
from tests.support.shop import Shop, cards_in

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def with_command(home):
    return home.environment | {"PATH": f"{Path(TABWITNESS).parent}:{home.environment['PATH']}"}


def at(shop, text):
    return text.replace("https://example.com", shop.url("")).replace(" example.com", " shop.test")


def agent(conversation):
    enrolling = in_order(
        call("act", steps=[type_in("Name", "Ada"), type_in("E-mail", "a@a.test"), click("Enrol")]),
        "Done.",
    )
    listing = in_order(call("read_page"), lambda c: call("record", rows=cards_in(c.last)), "Done.")
    return (enrolling if conversation.text.startswith("Enrol") else listing)(conversation)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page, "sh")], ids=lambda page: page.name
)
def test_the_commands_work(page, home, site, model):
    shop, model.script = Shop(site, 5), agent
    home.configure(model, sites={})
    script = at(shop, "".join(examples(page, "sh")))
    ran = subprocess.run(
        ["sh", "-ec", script],
        cwd=home.path,
        env=with_command(home),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_the_routine_replays(home, site):
    shop = Shop(site, 25)
    (home.path / "routines").mkdir()
    (home.path / "routines/it.toml").write_text(
        at(shop, *examples(ROOT / "docs/routines.md", "toml"))
    )
    result = home.run("routine", "run", "it", "--headless", "--allow", "shop.test", "--json")
    rows = json.loads(result.stdout)["rows"]
    assert [row["values"] for row in rows] == [
        {"name": p.name, "price": p.price} for p in shop.products
    ]
    documented = json.loads(examples(ROOT / "docs/commands.md", "json")[0])
    assert rows[0].keys() == documented["rows"][0].keys()


def test_the_settings_are_all_there_with_their_defaults():
    (text,) = examples(ROOT / "docs/settings.md", "toml")
    assert Settings.model_validate(tomllib.loads(text)) == Settings()
    tables = [value for _, value in Settings() if hasattr(value, "model_dump")]
    assert all(
        re.search(rf"^(# |\[)?{name}\b", text, re.M)
        for each in (Settings(), *tables)
        for name, _ in each
    )


def test_each_mcp_configuration_starts_the_server(home):
    async def tools(entry):
        async with Client(
            StdioServerParameters(
                command=entry["command"], args=entry["args"], env=with_command(home)
            )
        ) as client:
            return {tool.name for tool in (await client.list_tools()).tools}

    manual = (ROOT / "docs/tools.md").read_text()
    for text in examples(ROOT / "docs/commands.md", "json")[1:]:
        (servers,) = json.loads(text).values()
        assert all(f"| `{name}` |" in manual for name in asyncio.run(tools(servers["tabwitness"])))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(errors="ignore"), re.M)
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
        ]
