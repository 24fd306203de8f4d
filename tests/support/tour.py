"""Takes the panel through each of its states, for the accessibility test and for screenshots."""

import os
import signal

from tests.support.model import Thought, call, click, in_turn, type_in
from tests.support.shop import Shop, read_product, with_helpers
from tests.support.waiting import until

THEMES = ("light", "dark")
ANSWER = """The **steel kettle** is cheapest at the corner shop.

| Shop | Price |
|---|---|
| Corner Shop | $24.50 |
| Other Shop | $31.00 |

- I placed one order, for `KT-17`.
- [Returns](https://shop.test/returns) are free for 30 days."""
CHECKOUT = """<h1>Steel kettle</h1><p>Price: $24.50</p><form method=post action=/order>
    <label>Colour <input name=colour></label><button>Place order</button></form>"""


def _lists_and_routines(panel, site, model):
    shop = Shop(site, 4)
    model.script = with_helpers(
        in_turn(
            call(
                "for_each",
                task="Read its price",
                items=[product.sku for product in shop.products],
                url=shop.url("/product?sku={{item}}"),
            ),
            "Here are the four prices.",
        ),
        read_product,
    )
    panel.say("Now price the four things on my list")
    panel.shows("Here are the four")
    panel.click(".progress summary")
    yield "a list and its rows", panel
    panel.click("td button", shop.products[1].price)
    until(lambda: panel.texts("blockquote"))
    yield "evidence", panel
    panel.click("[aria-label='Save as a routine']")
    panel.fill(".saving input", "Prices")
    yield "saving a routine", panel
    panel.click(".saving button")
    panel.shows("Saved as")
    panel.click("[aria-label=Routines]")
    panel.click(".pick", "Prices")
    yield "routines", panel


def tour(launch, home, site, model):
    """Yields the name of each state, and the panel in it."""
    (home.path / "config.toml").unlink()
    browser = launch(environment={"OLLAMA_HOST": model.url, "ANTHROPIC_API_KEY": "unused"})
    site.page("/order", "<h1>Thank you</h1>", "Order placed")
    other = site.page(
        "/offer", "<h1>Steel kettle</h1><p>Price: $31.00</p>", "Kettle – Other Shop", "other.test"
    )
    browser.open(site.page("/kettle", CHECKOUT, "Kettle – Corner Shop"))
    panel = browser.open_panel()
    panel.shows("Use Ollama")
    yield "first run", panel
    panel.click(".offer", "Use Ollama")
    until(lambda: panel.texts("[name=model] option"))
    panel.choose("[name=model]", "scripted")
    yield "models listed", panel
    panel.click("button", "Connect")
    panel.shows("What shall I do?")
    (home.path / "wish list.csv").write_text("kettle\n")
    panel.attach(home.path / "wish list.csv")
    panel.click("button", "Add tabs")
    panel.shows("wish list.csv")
    yield "welcome", panel

    gate = model.gate()
    model.script = in_turn(
        [
            Thought("I need the other price first."),
            "Opening the other shop.",
            call("open_tab", url=other),
        ],
        call("find", text=""),
        call("ask_user", question="Which colour would you like?", options=["Silver", "Matt black"]),
        call("act", steps=[type_in("Colour", "Silver"), click("Place order")]),
        ["The **steel kettle** is cheapest", gate.wait],
        ANSWER,
    )
    panel.say("Buy the kettle wherever it is cheaper")
    panel.shows("use other.test?")
    yield "site question", panel
    panel.answer("Allow")
    panel.shows("Which colour")
    yield "the model asks", panel
    panel.answer("Silver")
    panel.shows('"Place order" on shop.test?')
    yield "action question", panel
    panel.answer("Allow")
    panel.shows("is cheapest")
    yield "streaming", panel
    panel.click("button", "Pause")
    panel.shows("Hand back")
    yield "paused", panel
    panel.click("button", "Hand back")
    panel.shows("Returns")
    panel.click(".step summary", "Look")
    yield "answer", panel
    yield from _lists_and_routines(panel, site, model)

    panel.click("[aria-label=Chats]")
    panel.click("[aria-label^=Delete]")
    yield "chats", panel
    panel.click("[aria-label=Settings]")
    panel.shows("Standing instructions")
    yield "settings", panel
    panel.eval("document.querySelector('.sheet').scrollTo(0, 9999)")
    yield "settings, lower", panel
    panel.click("[aria-label=Settings]")

    launcher = next(home.path.glob("**/launcher.sh"))
    launcher.write_text("#!/bin/sh\nread -r never < " + str(pipe := home.path / "pipe") + "\n")
    os.mkfifo(pipe)
    os.kill(browser.host_pid(), signal.SIGKILL)
    panel.shows("is restarting")
    yield "restarting", panel
    next(home.path.glob("**/org.tabwitness.host.json")).unlink()
    pipe.write_text("\n")
    panel.shows("host is missing")
    yield "host missing", panel
