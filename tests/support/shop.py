"""A shop of any size. It can change its prices and be restyled, as a real one is by next week."""

import json
import random
import re
import time
from dataclasses import dataclass

from tests.support.model import call, click, type_in
from tests.support.web import html

KINDS = ["kettle", "toaster", "lamp", "stool", "teapot", "clock", "vase", "tray"]
MAKES = ["Steel", "Oak", "Copper", "Glass", "Slate"]
PER_PAGE = 20


@dataclass
class Product:
    sku: str
    name: str
    price: str
    stock: str


class Shop:
    def __init__(self, site, count, host="shop.test", delay=0):
        self.site, self.host, self.delay, self.count = site, host, delay, count
        self.restock(1, restyled=False)
        for path, page in {
            "/list": self.listing,
            "/product": self.product,
            "/form": self.form,
        }.items():
            site.route(path, self._slow(page))
        site.page("/enrol", "<h1>Enrolled</h1>")

    def _slow(self, page):
        return lambda request: time.sleep(self.delay) or html(page(request))

    def restock(self, seed, restyled=True):
        chance, self.restyled = random.Random(seed), restyled
        cents = chance.sample(range(500, 99_999), self.count)
        self.products = [
            Product(
                f"SKU{n:03}",
                f"{MAKES[n % 5]} {KINDS[n % 8]} no. {n}",
                f"${cents[n] / 100:.2f}",
                chance.choice(["In stock", "Sold out"]),
            )
            for n in range(self.count)
        ]

    def url(self, path):
        return self.site.url(path, self.host)

    def url_of(self, product):
        return self.url(f"/product?sku={product.sku}")

    def card(self, p):
        link = f"<a href='/product?sku={p.sku}'>{p.name}</a>"
        if self.restyled:
            return f"<li id=x{random.random()}><div><div><em class=z1>{p.stock}</em></div><button onclick=\"fetch('/add?sku={p.sku}')\">Add</button><div><strong>{p.price}</strong></div></div><h4>{link}</h4></li>"
        return f"<div class=card><h3>{link}</h3><p class=price>{p.price}</p><p class=stock>{p.stock}</p><button onclick=\"fetch('/add?sku={p.sku}')\">Add</button></div>"

    def listing(self, request):
        page = int(request.query.get("page", 0))
        shown = self.products[page * PER_PAGE :][:PER_PAGE]
        cards = "".join(map(self.card, shown[::-1] if self.restyled else shown))
        more = f"<a href='/list?page={page + 1}'>Next</a>" * ((page + 1) * PER_PAGE < self.count)
        grid = (
            f"<nav>{more}</nav><section><ul>{cards}</ul></section>"
            if self.restyled
            else f"<div class=grid>{cards}</div>"
        )
        return f"<header>Free delivery over $1000.00</header><main><h1>All products</h1>{grid}<p>{more}</p></main>"

    def product(self, request):
        (at,) = [n for n, p in enumerate(self.products) if p.sku == request.query["sku"]]
        p, related = self.products[at], "".join(self.card(self.products[at - n]) for n in (1, 2))
        facts = (
            f"<section><dl><dt>Stock</dt><dd><i>{p.stock}</i></dd><dt>Price</dt><dd>{p.price}</dd></dl><div><h1>{p.name}</h1></div></section>"
            if self.restyled
            else f"<h1>{p.name}</h1><p>Price: <b>{p.price}</b></p><p>Stock: {p.stock}</p>"
        )
        return f"<header>Free delivery over $1000.00</header><main>{facts}<h2>Also bought</h2><ul>{related}</ul></main>"

    def form(self, request):
        fields = [
            "<label>Name <input name=name></label>",
            "<label>E-mail <input name=email></label>",
        ]
        inner = (
            "".join(f"<div><p>{field}</div>" for field in fields[::-1])
            if self.restyled
            else "".join(fields)
        )
        return f"<form method=post action=/enrol>{inner}<button id=b{random.random()}>Enrol</button></form>"

    def enrolled(self):
        return [request.form for request in self.site.received("/enrol", "POST")]


def item_of(conversation):
    """None outside a sub-task."""
    found = re.search(r"The item: (.*)", conversation.said[0])
    return found and json.loads(found[1])


def with_helpers(main, helper):
    return lambda conversation: (helper if item_of(conversation) else main)(conversation)


def read_product(conversation):
    view = conversation.said[0]
    name, price, stock = (
        re.search(pattern, view)[1]
        for pattern in (r'heading "(.*)"', r"Price: (\S+)", r"Stock: (.*)")
    )
    return [
        call("record", rows=[{"name": name, "price": price, "stock": stock}]),
        call("task_complete", answer=price),
    ]


def enrol(conversation):
    if "Enrolled" in conversation.last:
        return call("task_complete", answer="Enrolled.")
    if conversation.results:
        return call("task_complete", answer=conversation.results[0], success=False)
    (name,) = item_of(conversation).values()
    return call("act", steps=[type_in("Name", name), click("Enrol")])


def cards_in(text):
    found = re.findall(r"### (.*)\n(\$.*)\n(.*)", text)
    return [{"name": name, "price": price, "stock": stock} for name, price, stock in found]
