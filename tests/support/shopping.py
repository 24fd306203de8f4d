"""The main job: compare the price here with the one at another address."""

import re
import secrets

from tests.support.model import call


def two_shops(site, there="other.test"):
    """Returns the task, the page to start on and the right answer. Only the pages hold the prices."""
    cheap, dear = (
        f"${dollars + secrets.randbelow(20)}.{secrets.randbelow(90) + 10}" for dollars in (20, 50)
    )
    product = "<body style='font:16px system-ui;margin:48px'><h1>Steel kettle</h1><p>Price: {}</p><button>Add to basket</button>"
    here = site.page("/kettle", product.format(dear), "Kettle – Corner Shop")
    other = site.page("/offer", product.format(cheap), "Kettle – Other Shop", there)
    return f"compare the price here with the one at {other}", here, f"{cheap} there, {dear} here"


def compare_prices(conversation):
    if not conversation.results:
        address = re.search(r"the one at (\S+)", conversation.text)[1]
        return [
            "I have this price. Opening the other shop.",
            call("open_tab", url=address, focus=True),
        ]
    prices = re.findall(r"Price: (\S+)", conversation.text)
    if len(prices) < 2:
        return f"I could not see the other price. {conversation.last.splitlines()[1]}"
    return call("task_complete", answer=f"The kettle is **{prices[1]}** there, {prices[0]} here.")
