"""Every value has a witness: recording rows, and citing receipts."""

import csv
import io
import re

import pytest

from tests.support.model import call, in_order, type_in
from tests.support.shop import Shop
from tests.support.waiting import until

GOODS = [
    ("Kettle", "$12.99", "In stock"),
    ("Toaster", "$30.00", "Sold out"),
    ("Lamp", "$112.99", "In stock"),
]
LISTS = {
    "table": ("<table><tr><th>Name<th>Price<th>Stock{}</table>", "<tr><td>{}<td>{}<td>{}"),
    "cards": ("<div>{}</div>", "<div class='card'><h3>{}</h3><p>{}</p><p>{}</p></div>"),
    "price first": (
        "<section>{}</section>",
        "<article><div>{1}</div><div>{2}</div><a href=#>{0}</a></article>",
    ),
    "one line each": ("<ul>{}</ul>", "<li>{} – {} – {}"),
    "spans": ("<ul>{}</ul>", "<li><span>{}</span><span class=p>{}</span> <span>{}</span>"),
    "no wrappers": ("{}", "<h2>{}</h2><p>{}</p><p>{}</p>"),
    "line breaks": ("<p>{}</p>", "{} {} {}<br>"),
    "whole card a link": (
        "<div>{}</div>",
        "<a href=# style='display:block'><h3>{}</h3><p>{}</p><p>{}</p></a>",
    ),
    "nested rows": (
        "{}",
        "<div class=row><div class=col><div class=c><h3>{}</h3><p>{}</p><p>{}</p></div></div></div>",
    ),
}
PRODUCTS = {
    "paragraphs": "<h1>Kettle</h1><p>Price: $12.99</p><p>Delivery: $3.00</p><p>Stock: In stock</p>",
    "properties": "<table><tr><th>Name<td>Kettle<tr><th>Price<td>$12.99<tr><th>Stock<td>In stock</table>",
    "terms": "<h1>Kettle</h1><dl><dt>Price<dd>$12.99<dt>Delivery<dd>$3.00<dt>Stock<dd>In stock</dl>",
    "columns": "<div class=row><div class=col><h1>Kettle</h1><p>Boils.</p></div><div class=col><b>$12.99</b><div>In stock</div><button>Buy</button></div></div>",
    "comparison": "<table><tr><td><th>Kettle<th>Toaster<tr><th>Cost<td>$12.99<td>$30.00<tr><th>Here<td>In stock<td>Sold out</table>",
}
RELATED = "<h2>Also bought</h2><ul><li><h3>Toaster</h3><p>$30.00<p>Sold out<li><h3>Lamp</h3><p>$112.99<p>In stock</ul>"


def row(name, price, stock=None):
    return {"name": name, "price": price, "stock": stock}


def faulty(reply):
    return [int(number) for number in re.findall(r"^Row (\d+)", reply, re.M)]


@pytest.mark.parametrize("kind", LISTS)
def test_a_row_must_come_from_one_record_of_a_list(agent, site, kind):
    outer, inner = LISTS[kind]
    listing = outer.format("".join(inner.format(*each) for each in GOODS))
    url = site.page(
        "/",
        f"<header>Free delivery over $50.00. <label><input type=checkbox> In stock</label></header><main>{listing}</main>",
    )
    true = [*(row(*each) for each in GOODS), row("kettle", 12.99)]
    false = [
        row("Kettle", "$30.00"),
        row("Toaster", "$12.99"),
        row("Toaster", "$30.00", "In stock"),
        row("Lamp", 12.99),
        row("Kettle", "$50.00"),
        row("Kettle", "$13.99"),
    ]
    agent("navigate", url=url)
    assert faulty(agent("record", rows=true + false)) == [5, 6, 7, 8, 9, 10]
    closed = re.search(r" (r\d+) ", agent("read_page", urls=[url]))[1]
    assert faulty(agent("record", rows=true + false, receipt=closed)) == [5, 6, 7, 8, 9, 10]


@pytest.mark.parametrize("kind", PRODUCTS)
def test_one_products_page_is_one_record_and_its_neighbours_are_not(agent, site, kind):
    agent(
        "navigate",
        url=site.page("/", f"<header>Free delivery over $50.00</header>{PRODUCTS[kind]}{RELATED}"),
    )
    assert faulty(
        agent(
            "record",
            rows=[
                row(*GOODS[0]),
                row("Kettle", "$112.99"),
                row("Lamp", "$12.99"),
                row("Kettle", "$112.99", "In stock"),
                row("Kettle", "$30.00", "Sold out"),
            ],
        )
    ) == [2, 3, 4, 5]


def test_a_receipt_is_checked_after_its_page_has_gone_and_against_no_other(agent, browser, site):
    first = re.search(r" (r\d+) ", agent("navigate", url=site.page("/a", "<p>Price: $10.00</p>")))[
        1
    ]
    agent(
        "navigate",
        url=site.page("/b", "<p>Price: $20.00</p><p hidden>$5.00</p><input aria-label=Search>"),
    )
    agent.act(type_in("Search", "$1.00"))
    rows = [
        {"price": 10, "_receipt": first},
        {"price": 20, "_receipt": first},
        {"price": 10},
        {"price": 5},
        {"price": 1},
        {"price": 20, "twice": 40, "_derived": ["twice"]},
        {"price": 20, "_receipt": "r999"},
    ]
    reply = agent("record", rows=rows)
    assert faulty(reply) == [2, 3, 4, 5, 7]
    assert "Row 7 is quarantined" in reply
    kept = [
        each.row for each in browser.home.stored("rows", "session=? ORDER BY number", agent.session)
    ]
    assert (kept[0].url, kept[0].receipt, kept[0].quotes) == (
        site.url("/a"),
        first,
        {"price": "Price: $10.00"},
    )
    assert (kept[5].derived, kept[5].unverified, kept[6].url) == (["twice"], [], None)


def test_what_find_showed_is_checked_against_the_whole_page(agent, site):
    shop = Shop(site, 20)
    agent("navigate", url=shop.url("/list"))
    last, other = shop.products[-1], shop.products[-2]
    found = re.search(r" (r\d+) ", agent("find", text=last.name))[1]
    rows = [
        row(last.name, last.price) | {"link": shop.url_of(last)},
        row(last.name, other.price),
        {"name": last.name, "link": shop.url_of(other)},
    ]
    assert faulty(agent("record", rows=rows, receipt=found)) == [2, 3]


def test_nothing_is_recorded_from_a_wall_or_with_bad_arguments(agent, site):
    assert "quarantined" in agent("record", rows=[{"a": 1}])
    agent.fails("bad_arguments", "record", rows=[{"a": {"nested": 1}}])
    agent.fails("policy_stop", "navigate", url=site.page("/", "Price 12", status=403))
    agent.fails("policy_stop", "record", rows=[{"price": 12}])


def test_a_citation_leads_to_its_words_or_says_that_they_have_gone(chat, browser, site, model):
    page = "<h1>Kettle</h1><p style='margin-top:3000px'>Price: <b>{}</b> today</p>"
    other = site.page("/kettle", page.format("$12.50"))

    def answer(conversation):
        receipt = re.search(r" (r\d+) ", conversation.last)[1]
        return f'It costs $12.50 [{receipt} "Price: $12.50"]. So $12.50 it is [{receipt}]. It was $9 [{receipt}] or free [r999].'

    model.script = in_order(call("read_page", urls=[other]), answer)
    panel = chat()
    panel.say("price?")
    panel.shows("It costs")
    assert panel.texts(".citation") == ["1", "2", "⚠ Unverified", "⚠ Unverified"]
    panel.click(".citation", "2")
    assert until(lambda: panel.texts("blockquote")) == ["Price: $12.50 today"]
    shown = browser.page(other)
    assert until(lambda: shown.eval("[...CSS.highlights.get('tabwitness') ?? []].map(String)")) == [
        "Price: $12.50 today"
    ]
    assert shown.eval("scrollY") > 2000
    assert browser.tab(other)["active"]
    shown.eval("document.querySelector('b').textContent = '$12.505'")
    panel.click(".citation", "1")
    panel.shows("The page has changed")


def test_rows_appear_in_the_panel_and_export_with_their_sources(chat, browser, site, model):
    url = site.page("/", "<table><tr><td>=Kettle<td>$12.99<tr><td>&lt;i>Toaster<td>$30.00</table>")
    browser.open(url)
    gate = model.gate()
    rows = [row("=Kettle", "$12.99"), row("<i>Toaster", "$31.00")]
    model.script = in_order(call("record", rows=rows), [gate.wait, "Done."])
    panel = chat()
    panel.say("list them")
    panel.shows("Rows: 2 · 1 unverified")
    assert until(lambda: panel.texts("td button")) == [
        "=Kettle",
        "$12.99",
        "<i>Toaster",
        "⚠ $31.00",
    ]
    gate.set()
    panel.shows("Done.")
    panel.click("td button", "$12.99")
    until(lambda: browser.page(url).eval("CSS.highlights.size"))
    panel.click("[aria-label='Export as csv']")
    table = list(
        csv.DictReader(io.StringIO(browser.home.downloaded("list-them.csv").decode("utf-8-sig")))
    )
    assert [(each["name"], each["_status"], each["_url"]) for each in table] == [
        ("'=Kettle", "verified", url),
        ("<i>Toaster", "unverified: price", url),
    ]
    assert table[0]["_quote price"] == "'=Kettle | $12.99"
