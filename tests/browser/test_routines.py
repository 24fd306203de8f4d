"""Saving a turn as a routine, and replaying it with no model on a site that has moved on."""

import asyncio
import json
import re

import pytest
from mcp import Client, StdioServerParameters

from tabwitness.tools.sheets import sheets_in
from tests.support.home import TABWITNESS
from tests.support.model import call, click, in_order, in_turn, type_in
from tests.support.shop import Shop, cards_in, read_product, with_helpers
from tests.support.waiting import until


@pytest.fixture
def home(browser, model):
    """The shared browser's, so that no command has to start one."""
    browser.home.configure(model)
    yield browser.home
    for file in browser.home.path.glob("routines/*"):
        file.unlink()


def save(home, name, *options):
    saved = home.run("run", "do it", "--save", name, *options)
    assert saved.returncode == 0, saved.stderr
    return (home.path / f"routines/{name}.toml").read_text()


def replay(home, *arguments, status=0):
    result = home.run("routine", "run", *arguments, "--json")
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


def table_of(products):
    return sorted((p.name, p.price, p.stock) for p in products)


def rows_of(result):
    assert not any(row["unverified"] for row in result["rows"])
    return sorted(tuple(row["values"].values()) for row in result["rows"])


ENROLLING = in_order(
    call("act", steps=[type_in("Name", "Ada"), type_in("E-mail", "ada@a.test"), click("Enrol")]),
    "Done.",
)


def test_a_list_with_pages_replays_on_a_restyled_shop_with_new_prices(home, site, model):
    shop = Shop(site, 45)
    page = [call("read_page"), lambda c: call("record", rows=cards_in(c.last))]
    turn = call("act", steps=[click("Next")])
    model.script = in_turn(*page, turn, *page, turn, *page, "Done.")
    text = save(home, "prices", "--url", shop.url("/list"))
    assert text.count("[[steps]]") == 2
    assert shop.products[0].price not in text
    shop.count = 61
    shop.restock(2)
    calls = len(model.requests)
    result = replay(home, "prices", "--export", home.path / "out.xlsx")
    assert rows_of(result) == table_of(shop.products)
    assert "61 rows from 4 pages. The end of the list was reached." in result["answer"]
    assert (result["usage"]["model_calls"], len(model.requests)) == (0, calls)
    assert len(sheets_in("out.xlsx", (home.path / "out.xlsx").read_bytes())["Rows"]) == 62


def test_a_for_each_replays_and_takes_other_items_from_a_file(home, site, model):
    shop = Shop(site, 12)
    main = in_order(
        call(
            "for_each",
            task="Read it",
            items=[p.sku for p in shop.products[:8]],
            url=shop.url("/product?sku={{item}}"),
        ),
        "Done.",
    )
    model.script = with_helpers(main, read_product)
    save(home, "stock")
    shop.restock(3)
    assert rows_of(replay(home, "stock")) == table_of(shop.products[:8])
    (home.path / "skus.csv").write_text("\ufeffWanted;\n\nITEM;Note\nSKU010;x\n;\nSKU011;y\n")
    assert rows_of(replay(home, "stock", "--rows", home.path / "skus.csv")) == table_of(
        shop.products[10:]
    )


def test_a_form_takes_parameters_and_rows_through_the_same_policy(home, browser, site, model):
    shop = Shop(site, 3)
    model.script = ENROLLING
    save(home, "enrol", "--url", shop.url("/form"))
    assert re.search(r"enrol +name, e_mail", home.run("routine", "list").stdout)
    shop.restock(2)
    replay(home, "enrol", "--set", "name={{e_mail}}")
    (home.path / "people.csv").write_text("Email;Name\nb@a.test;Bo\nc@a.test;Cy, Jr.\n")
    replay(home, "enrol", "--rows", home.path / "people.csv")
    assert sorted(map(tuple, map(sorted, map(dict.values, shop.enrolled())))) == [
        ("Ada", "ada@a.test"),
        ("Bo", "b@a.test"),
        ("Cy, Jr.", "c@a.test"),
        ("ada@a.test", "{{e_mail}}"),
    ]

    (home.path / "people.csv").write_text("Mail;Name\nb@a.test;Bo\n")
    assert (
        "no column e_mail"
        in home.run("routine", "run", "enrol", "--rows", home.path / "people.csv").stderr
    )
    assert "no parameter 'nmae'" in home.run("routine", "run", "enrol", "--set", "nmae=x").stderr
    unasked = replay(home, "enrol", "--block", "shop.test", status=1)
    assert "blocked shop.test" in unasked["answer"]
    assert len(shop.enrolled()) == 4


def test_the_button_of_the_same_product_is_found_whatever_the_order(home, site, model):
    shop = Shop(site, 5)
    third = lambda c: call(
        "act", steps=[{"do": "click", "ref": re.findall(r'"Add" \[(e\d+)', c.last)[1]}]
    )
    model.script = in_order(third, "Done.")
    save(home, "add", "--url", shop.url("/list"))
    shop.restock(2)
    replay(home, "add")
    assert [request.query["sku"] for request in site.received("/add")] == ["SKU001"] * 2
    del shop.products[1:]
    assert 'Step 2 (Click button "Add")' in replay(home, "add", status=1)["answer"]
    assert len(site.received("/add")) == 2


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ("<h1>Kettle</h1><p>Ask us</p>", "price was not found"),
        ("<h1>Kettle</h1><div>Price: $1.00 or Price: $2.00</div>", "price matches twice"),
    ],
)
def test_a_value_that_is_gone_or_there_twice_stops_the_routine(home, site, model, changed, cause):
    model.script = in_order(call("record", rows=[{"name": "Kettle", "price": 12.5}]), "Done.")
    save(home, "price", "--url", site.page("/", "<h1>Kettle</h1><p>Price: $12.50</p>"))
    site.page("/", changed)
    result = replay(home, "price", status=1)
    assert re.search(rf"Step 2 \(Read name, price\).*{cause}", result["answer"])
    assert result["rows"] == []


def test_a_routine_holds_no_password(home, site, model):
    form = "<form method=post action=/in><input aria-label=User name=u><input aria-label=Password type=password name=p><button>Sign in</button></form>"
    site.page("/in", "Welcome")
    model.script = in_order(
        call(
            "act",
            steps=[type_in("User", "ada"), type_in("Password", "hunter2-secret", submit=True)],
        ),
        "Done.",
    )
    saved = home.run(
        "run",
        "sign in with hunter2-secret",
        "--url",
        site.page("/", form, host="localhost"),
        "--save",
        "in",
    )
    assert "The password is not kept" in saved.stderr
    assert "hunter2" not in home.run("routine", "show", "in").stdout
    assert "stored no {{secret:password}}" in replay(home, "in", status=1)["answer"]
    home.run("secret", "localhost", "password", stdin="another-secret\n")
    replay(home, "in")
    home.run("secret", "localhost", "password", "--delete")
    assert [request.form["p"] for request in site.received("/in")] == [
        "hunter2-secret",
        "another-secret",
    ]


def test_mistakes_are_named_before_any_work(home, model):
    (home.path / "routines").mkdir(exist_ok=True)
    (home.path / "routines/bad.toml").write_text('format = 1\n[[steps]]\ndo = "open"\n')
    for arguments, words in [
        (["routine", "run", "bad"], "step 1.open.url: Field required"),
        (["routine", "run", "none"], "There is no routine 'none'. There are: bad."),
        (["routine", "show", "../config"], "cannot name a routine"),
        (["run", "x", "--save", "bad"], "already"),
        (["run", "x", "--export", "rows.pdf"], "must end in"),
        (["run", "x", "--export", "/no/such/rows.csv"], "cannot be written"),
    ]:
        result = home.run(*arguments)
        assert (result.returncode, words in result.stderr) == (2, True), result.stderr
    assert not model.requests


def test_the_panel_saves_and_runs_one_and_the_agent_carries_on(home, chat, browser, site, model):
    shop = Shop(site, 3)
    model.script = ENROLLING
    browser.open(shop.url("/form"))
    panel = chat()
    panel.say("enrol Ada")
    panel.click("[aria-label='Save as a routine']")
    panel.fill(".saving input", "Enrol someone")
    panel.click(".saving button")
    panel.shows("Its parameters: name, e_mail")
    site.route("/form", shop.form(None).replace(">Enrol<", ">Join<"))
    panel.click("[aria-label=Routines]")
    panel.click(".pick", "Enrol someone")
    panel.fill("[name=name]", "Bo")
    panel.click("button", "Run")
    panel.shows('Step 4 (Click button "Enrol"): No button is named "Enrol"')
    model.script = in_order(call("act", steps=[click("Join")]), "Joined.")
    panel.click("button", "Let the agent carry on")
    panel.shows("Joined.")
    assert "The routine stopped. Step 4" in model.conversations[-1].text
    assert until(lambda: shop.enrolled()[1:]) == [{"name": "Bo", "email": "ada@a.test"}]


def test_an_mcp_client_runs_routines_and_tasks_with_progress(home, site, model):
    shop = Shop(site, 3)
    model.script = ENROLLING
    save(home, "enrol", "--url", shop.url("/form"))
    heard = []

    async def note(progress, total, message):
        heard.append(message)

    async def use():
        async with Client(
            StdioServerParameters(command=TABWITNESS, args=["mcp"], env=home.environment)
        ) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert "enrol(name, e_mail)" in tools["run_routine"].description
            assert (
                tools["find"].annotations.read_only_hint,
                tools["act"].annotations.destructive_hint,
            ) == (True, True)
            rows = [{"name": "Bo", "e_mail": "b@a.test"}]
            ran = await client.call_tool(
                "run_routine", {"name": "enrol", "rows": rows}, progress_callback=note
            )
            assert "1 of 1 items are done" in ran.content[0].text
            model.script = lambda conversation: (
                "It says Enrol." if "Enrol" in conversation.last else "?"
            )
            done = await client.call_tool(
                "run_task", {"task": "what is here?", "url": shop.url("/form")}
            )
            assert done.content[0].text == "It says Enrol."

    asyncio.run(use())
    assert "For each item: 1 items" in heard
    assert shop.enrolled()[-1] == {"name": "Bo", "email": "b@a.test"}
