"""`for_each`: side by side, polite, durable, and asking once."""

import threading
import time

from tests.support.model import call, click, in_order, in_turn, type_in
from tests.support.shop import Shop, enrol, item_of, read_product, with_helpers
from tests.support.waiting import until
from tests.support.web import Response, html


def for_each(**arguments):
    return in_order(
        call("for_each", task="Do it", **arguments), lambda conversation: conversation.results[0]
    )


def test_every_cell_traces_to_its_page_and_planted_values_are_flagged(agent, browser, site, model):
    shop = Shop(site, 40)

    def sometimes_lying(conversation):
        number, (recording, _) = (
            int(item_of(conversation)["item"][3:]),
            (reply := read_product(conversation)),
        )
        lies = {
            3: "$1.23",
            7: shop.products[number - 1].price,
            9: shop.products[number].price[:-1] + "7" * 2,
        }
        if number % 10 in lies:
            recording.arguments["rows"][0]["price"] = lies[number % 10]
        return reply

    model.script = with_helpers(
        for_each(items=[p.sku for p in shop.products], url=shop.url("/product?sku={{item}}")),
        sometimes_lying,
    )
    reply = agent.begin_task("prices", model).result(170)
    assert "40 of 40 items are done" in reply.ended.text
    assert "The end of the list was reached" in reply.ended.text
    assert reply.ended.usage.model_calls == 42
    for number, (row, product) in enumerate(zip(reply.rows, shop.products, strict=True)):
        assert row.url == shop.url_of(product)
        assert ("price" in row.unverified) == (number % 10 in (3, 7, 9))
        assert row.unverified or all(
            getattr(product, name) in row.quotes[name] for name in row.values
        )
    assert (
        max(len(request.body) for request in model.requests if "The item:" in request.body) < 12_000
    )
    assert len(browser.tabs()) == 1


def test_a_site_gets_no_more_than_its_limit_and_a_429_is_waited_out(agent, browser, site, model):
    browser.home.configure(bulk={"tabs_per_site": 3})
    lock, now, most, times = threading.Lock(), [0], [0], []

    def page(request):
        with lock:
            now[0] += 1
            most[0] = max(most[0], now[0])
            times.append(time.monotonic())
            refusing = (
                request.query["n"] == "6"
                and len([r for r in site.requests if r.query.get("n") == "6"]) < 3
            )
        time.sleep(0.2)
        with lock:
            now[0] -= 1
        return Response(html("Slow down" if refusing else "Fine"), 429 if refusing else 200)

    url = site.route("/page", page)
    model.script = with_helpers(
        for_each(items=[f"{url}?n={n}" for n in range(9)]), lambda _: "Read."
    )
    assert "9 of 9 items are done" in agent.task("go", model).text
    assert most[0] == 3
    sixes = [
        at
        for at, request in zip(times, site.received("/page"), strict=True)
        if request.query["n"] == "6"
    ]
    assert len(sixes) == 3
    assert sixes[1] - sixes[0] >= 1
    assert sixes[2] - sixes[1] >= 1.4


def test_items_with_no_address_go_one_by_one_in_the_focused_tab(agent, browser, site, model):
    url = site.page(
        "/",
        "<input aria-label=Name id=n><button onclick=\"fetch('/add?n=' + n.value)\">Add</button>",
    )
    adding = lambda c: (
        call("task_complete", answer="No such name", success=False)
        if item_of(c)["item"] == "b"
        else [
            call("act", steps=[type_in("Name", item_of(c)["item"]), click("Add")]),
            call("task_complete", answer="Added"),
        ]
    )
    model.script = with_helpers(for_each(items=["a", "b", "c"]), adding)
    text = agent.task("go", model, url).text
    assert [request.query["n"] for request in site.received("/add")] == ["a", "c"]
    assert "Item 2 (b) failed: rejected: No such name" in text
    assert len(site.received("/")) == 1


def test_one_approval_covers_the_list_and_progress_shows(chat, browser, site, model, tmp_path):
    shop = Shop(site, 3, host="careful.test")
    (tmp_path / "people.csv").write_text(
        "Our members\n\nName\n" + "".join(f"Person {n}\n" for n in range(9))
    )
    model.script = with_helpers(
        for_each(file="people.csv", url=shop.url("/form?for={{name}}")), enrol
    )
    panel = chat()
    panel.attach(tmp_path / "people.csv")
    panel.shows("people.csv")
    panel.say("enrol them")
    panel.shows("Items: Person 0; Person 1")
    assert not shop.enrolled()
    panel.answer("Allow once for each of the 9 items")
    panel.shows("9 of 9 done")
    assert sorted(each["name"] for each in shop.enrolled()) == [f"Person {n}" for n in range(9)]
    assert len(panel.texts(".answered b")) == 1
    panel.click(".progress summary")
    panel.shows("done Person 8")


def test_one_no_covers_the_list(chat, site, model):
    shop = Shop(site, 3, host="careful.test")
    model.script = with_helpers(for_each(items=list("abcdefgh"), url=shop.url("/form")), enrol)
    panel = chat()
    panel.say("enrol them")
    panel.answer("Don't allow")
    panel.shows("0 of 8 done · 8 failed")
    assert not shop.enrolled()


def test_a_host_kill_halfway_repeats_no_submission(agent, browser, site, model):
    shop = Shop(site, 3)
    names = [f"Person {n:02}" for n in range(40)]
    model.script = with_helpers(for_each(items=names, url=shop.url("/form")), enrol)
    running = agent.begin_task("enrol them", model)
    until(lambda: len(shop.enrolled()) >= 20, 90)
    browser.kill_host()
    assert "40 of 40 items are done" in running.result(120).ended.text
    assert sorted(each["name"] for each in shop.enrolled()) == names


def test_a_paused_list_goes_on_from_where_it_was(chat, site, model):
    shop, gate = Shop(site, 3), model.gate()
    names = [f"Person {n:02}" for n in range(10)]
    slow = lambda c: [gate.wait, enrol(c)] if item_of(c)["item"] >= "Person 04" else enrol(c)
    main = in_turn(
        call("for_each", task="Enrol", items=names, url=shop.url("/form")),
        call("for_each", task="Enrol"),
        "All in.",
    )
    model.script = with_helpers(main, slow)
    panel = chat()
    panel.say("enrol them")
    panel.shows("4 of 10 done")
    panel.click("button", "Pause")
    panel.shows("Paused.")
    gate.set()
    panel.click("button", "Hand back")
    panel.shows("All in.")
    assert "The end of the list was not reached: 6 wait." in model.conversations[-1].text
    assert sorted(each["name"] for each in shop.enrolled()) == names
