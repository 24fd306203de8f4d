"""What else users wait on, and how it grows. These have no peer, and use the scripted model."""

import secrets
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from itertools import pairwise
from pathlib import Path
from statistics import median

import psutil

from tabwitness.protocol import events
from tabwitness.protocol.rows import Row
from tabwitness.store.database import Database
from tabwitness.store.records import RowRecord, SessionRecord, TurnRecord, UserMessage
from tabwitness.store.store import Store
from tests.bench.mcp_client import McpClient
from tests.support.chromium import Chromium
from tests.support.client import Client
from tests.support.home import TABWITNESS, Home
from tests.support.model import Model, call, click, in_order, in_turn
from tests.support.shop import Shop, enrol, read_product, with_helpers
from tests.support.waiting import until
from tests.support.web import Site

COUNTER = "<p id=out>0</p><button onclick='out.textContent++'>More</button>"
WAITS = {}


def measures(function):
    """It yields a title and a figure for each thing that it measures."""
    WAITS[function.__name__.replace("_", " ")] = function
    return function


def timed(work, rounds=5):
    def once():
        began = time.perf_counter()
        work()
        return 1000 * (time.perf_counter() - began)

    return median(once() for _ in range(rounds))


class Rig(ExitStack):
    """A user's browser with a fresh home, a site and a model."""

    def __init__(self):
        super().__init__()
        self.home = Home(Path(self.enter_context(tempfile.TemporaryDirectory())))
        self.site, self.model = self.enter_context(Site()), self.enter_context(Model())
        self.home.configure(self.model)
        self.browser = Chromium(self.home)
        self.callback(self.browser.quit)

    def client(self):
        return self.enter_context(closing(Client(self.browser)))

    def command(self, *arguments):
        result = self.home.run(*arguments, seconds=600)
        assert result.returncode == 0, result.stderr

    @contextmanager
    def store(self):
        with closing(Database(self.home.profile / "store.db")) as database, database.transaction():
            yield Store(database)

    def host(self):
        return psutil.Process(self.browser.host_pid())


def in_panel(panel, action, condition):
    """Milliseconds from an action to the frame that shows its result, by the panel's own clock."""
    return panel.eval(f"""(async () => {{
        const began = performance.now();
        {action};
        do await new Promise(requestAnimationFrame); while (!({condition}));
        return performance.now() - began;
    }})()""")


def saved_chat(store, id, name):
    store.save_session(
        SessionRecord(
            id=id, kind="chat", name=name, browser_run="", updated=time.time(), closed=True
        )
    )


@measures
def idle_host(rig):
    time.sleep(2)
    host = rig.host()
    before = sum(host.cpu_times()[:2])
    time.sleep(10)
    yield "idle host, MiB", host.memory_info().rss / 2**20
    yield "idle host, CPU ms in 10 s", 1000 * (sum(host.cpu_times()[:2]) - before)


@measures
def commands(rig):
    url = rig.site.page("/", "<h1>Kettle</h1><p>Price: $12.50</p>")

    def first_view():
        client = McpClient([TABWITNESS, "mcp"], rig.home.environment, rig.home.path)
        client.initialize()
        assert "Kettle" in client.call("navigate", {"url": url}, 30).text
        rig.callback(client.close)

    yield "MCP start to first view, browser running, ms", timed(first_view)
    rig.command("tool", "navigate", f'{{"url": "{url}"}}')
    yield "`tool take_snapshot`, ms", timed(lambda: rig.command("tool", "take_snapshot"))
    rig.model.script = in_order(call("record", rows=[{"name": "Kettle", "price": 12.5}]), "Done.")
    rig.command("run", "read it", "--url", url, "--save", "price")
    yield (
        "`run`, two model calls, browser running, ms",
        timed(lambda: rig.command("run", "read it", "--url", url)),
    )
    yield (
        "`run --headless`, ms",
        timed(lambda: rig.command("run", "read it", "--url", url, "--headless"), 3),
    )
    yield "`routine run`, one page, ms", timed(lambda: rig.command("routine", "run", "price"))
    yield "`demo --headless`, ms", timed(lambda: rig.command("demo", "--headless"), 3)


@measures
def the_panel(rig):
    rig.browser.open(rig.site.page("/", COUNTER))
    panel, gate = rig.browser.open_panel(), rig.model.gate()
    panel.say("warm up")
    panel.shows("OK")
    sends, stops = [], []
    press = "document.querySelector('[aria-label={}]').click()".format
    for number in range(5):
        rig.model.script = in_turn([f"Answer {number}.", gate.wait])
        panel.fill(".composer textarea", "hello")
        sends.append(
            in_panel(panel, press("Send"), f"document.body.innerText.includes('Answer {number}')")
        )
        stops.append(in_panel(panel, press("Stop"), "!document.querySelector('[aria-label=Stop]')"))
    yield "Send to the answer's first words, ms", median(sends)
    yield "Stop, ms", median(stops)


@measures
def long_history(rig):
    for turns in 1000, 10_000:
        with rig.store() as store:
            for number in range(turns - store.database.execute("SELECT count(*) FROM turns")[0][0]):
                if number % 5 == 0:
                    saved_chat(store, chat := secrets.token_hex(8), f"Chat {number}")
                message = UserMessage(
                    id=secrets.token_hex(8), text=f"find the price of item {number} " * 5
                )
                ended = events.TurnEnded(
                    turn=message.id,
                    status="done",
                    text="It costs little. " * 20,
                    usage=events.Usage(),
                )
                store.save_turn(
                    TurnRecord(
                        id=message.id,
                        session=chat,
                        messages=[message],
                        browser_run="",
                        heartbeat=0,
                        ended=ended,
                    )
                )
        yield (
            f"`sessions list --search`, {turns:,} turns, ms",
            timed(lambda: rig.command("sessions", "list", "--search", "walrus"), 3),
        )

        def restart():
            with rig.browser.new_host():
                time.sleep(0.4)
                rig.browser.kill_host()

        yield f"host restart, {turns:,} turns, ms", timed(restart, 3) - 400
    with rig.store() as store:
        saved_chat(store, "long", "Long")
        for n in range(2000):
            store.events.append("long", events.StepStarted(call=str(n), summary=f"Step {n}"))
            store.events.append(
                "long", events.StepEnded(call=str(n), ok=True, did=[], detail="x" * 2000)
            )
    panel = rig.browser.open_panel()
    panel.click("[aria-label=Chats]")
    yield (
        "open a chat of 2,000 steps, ms",
        in_panel(
            panel,
            "document.querySelector('.pick').click()",
            "document.body.innerText.includes('Step 1999')",
        ),
    )
    frames = panel.eval("""(async () => {
        const log = document.querySelector(".log"), times = [];
        while (log.scrollTop > 0 || document.querySelector(".log > button")) {
            log.scrollTop -= 120;
            times.push(await new Promise(requestAnimationFrame));
        }
        return times;
    })()""")
    gaps = sorted(b - a for a, b in pairwise(frames))
    yield "scrolling it to the top, 95th percentile frame, ms", gaps[len(gaps) * 95 // 100]


@measures
def many_rows(rig):
    client = rig.client()
    for count in 5000, 50_000:
        with rig.store() as store:
            saved_chat(store, f"rows-{count}x", "Rows")
            for n in range(count):
                values = {"name": f"Item {n}", "price": f"${n}.50", "stock": "In stock"}
                row = Row(
                    values=values,
                    quotes=values,
                    url=f"https://shop.test/{n}",
                    receipt="r1",
                    seen=1e9,
                )
                store.rows.append(
                    f"rows-{count}x",
                    RowRecord(row=row, turn=None, call="", whole=None),
                    call="",
                    place=n,
                )
        for kind in "csv", "xlsx":
            exporting = (
                "sessions",
                "export",
                f"rows-{count}x",
                "--to",
                rig.home.path / f"rows.{kind}",
            )
            yield (
                f"export {count:,} rows as {kind}, ms",
                timed(lambda exporting=exporting: rig.command(*exporting), 1),
            )
    for count in 500, 5000:
        rows = [
            {"name": f"Item {n}", "price": f"${n}.50", "stock": "In stock"} for n in range(count)
        ]
        client(
            "navigate",
            url=rig.site.page(
                "/",
                "<table>"
                + "".join(f"<tr><td>{r['name']}<td>{r['price']}<td>In stock" for r in rows),
            ),
        )
        yield (
            f"`record` {count:,} rows of one page, ms",
            timed(lambda rows=rows: client("record", rows=rows), 1),
        )


@measures
def many_sessions(rig):
    url, clients = rig.site.page("/", COUNTER), [rig.client() for _ in range(10)]
    for client in clients:
        client("navigate", url=url)

    def twenty_clicks_each(some):
        for _ in range(20):
            for reply in [client.begin("act", steps=[click("More")]) for client in some]:
                assert not reply.result(60).is_error

    for count in 1, 10:
        yield (
            f"20 clicks in each of {count} sessions at once, ms",
            timed(lambda count=count: twenty_clicks_each(clients[:count]), 3),
        )


@measures
def a_long_turn(rig):
    """A step's time less the same click by a client, so the scripted model counts against us."""
    rig.home.configure(rig.model, turns={"max_steps": 3000})
    url, client = rig.site.page("/", COUNTER), rig.client()
    client("navigate", url=url)
    alone = timed(lambda: client.act(click("More")), 50)
    asked, sizes = [], {}
    page, worker = rig.browser.page(url), rig.browser.worker()

    def heap(target):
        target.send("HeapProfiler.collectGarbage")
        return target.send("Runtime.getHeapUsage")["usedSize"] / 2**20

    def script(_):
        asked.append(time.perf_counter())
        rig.model.requests.clear()
        rig.model.conversations.clear()
        if len(asked) in (200, 1000, 2000):
            sizes[len(asked)] = {
                "host": rig.host().memory_info().rss / 2**20,
                "worker": heap(worker),
                "page": heap(page),
            }
        return call("act", steps=[click("More")]) if len(asked) < 2000 else "Done."

    rig.model.script = script
    assert client.begin_task("count", rig.model).result(900).ended.text == "Done."
    steps = [1000 * (b - a) for a, b in pairwise(asked)]
    yield "a click by a client, ms", alone
    for first in 5, 480:
        yield (
            f"the loop and the scripted model add, steps {first} to {first + 40}, ms",
            median(steps[first : first + 40]) - alone,
        )
    for first, last in pairwise(sizes):
        for part, size in sizes[last].items():
            yield (
                f"growth of the {part} from step {first} to {last}, MiB",
                size - sizes[first][part],
            )


def run_list(rig, helper, **arguments):
    rig.model.script = with_helpers(
        in_order(call("for_each", task="Do it", **arguments), "Done."), helper
    )
    return rig.client().begin_task("go", rig.model)


@measures
def two_hundred_products(rig):
    shop = Shop(rig.site, 200, delay=0.3)
    rig.client().task("warm up", rig.model)
    listing = {"items": [p.sku for p in shop.products], "url": shop.url("/product?sku={{item}}")}
    for tabs in 1, 6:
        rig.home.configure(rig.model, bulk={"tabs": tabs})
        began = time.perf_counter()
        rows = run_list(rig, read_product, **listing).result(900).rows
        yield f"`for_each`, 200 pages at 300 ms, {tabs} tabs, s", time.perf_counter() - began
        assert [(row.url, row.values["price"], row.unverified) for row in rows] == [
            (shop.url_of(p), p.price, []) for p in shop.products
        ]
    rig.command("run", "read them", "--save", "all")
    shop.restock(2)
    calls = len(rig.model.requests)
    yield (
        "the same as a routine on the restyled shop, s",
        timed(
            lambda: rig.command("routine", "run", "all", "--export", rig.home.path / "all.csv"), 1
        )
        / 1000,
    )
    exported = (rig.home.path / "all.csv").read_text()
    assert len(rig.model.requests) == calls
    assert all(
        f'"{p.name}","{p.price}","{p.stock}","verified","{shop.url_of(p)}"' in exported
        for p in shop.products
    )


@measures
def resuming(rig):
    shop, names = Shop(rig.site, 3, delay=0.3), [f"Person {n:03}" for n in range(200)]
    running = run_list(rig, enrol, items=names, url=shop.url("/form"))
    until(lambda: len(shop.enrolled()) >= 100, 300)
    rig.browser.kill_host()
    began = time.perf_counter()
    time.sleep(0.3)
    asked = len(rig.model.requests)
    until(lambda: len(rig.model.requests) > asked, 60)
    yield "host kill to the next model call, ms", 1000 * (time.perf_counter() - began)
    running.result(300)
    assert sorted(each["name"] for each in shop.enrolled()) == names
    yield "submissions on the server, of 200, after that kill", len(shop.enrolled())


def measure_waits(wanted):
    figures = {}
    for name, function in WAITS.items():
        if any(words in name for words in wanted):
            with Rig() as rig:
                for title, figure in function(rig):
                    print(f"{title}: {figure:,.1f}", flush=True)
                    figures[title] = figure
    return figures
