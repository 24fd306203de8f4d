"""The loopback web server: third-party pages from disk, fixtures, and a log of what was hit."""

import json
import mimetypes
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.bench.adapter import NODE_MODULES, ROOT

MOUNTS = {
    "docs": ROOT / "pages/debroot/usr/share/doc/python3.11/html",
    "sqlite": ROOT / "pages/debroot/usr/share/doc/sqlite3",
    "git": ROOT / "pages/debroot/usr/share/doc/git-doc",
    "bash": ROOT / "pages/debroot/usr/share/doc/bash",
    "todomvc": NODE_MODULES / "todomvc/examples/react",
    "swagger-ui": NODE_MODULES / "swagger-ui-dist",
}
FORM = {f"Field {letter}": f"value number {letter}" for letter in "ABCDEFGHIJ"}
SURVEY = [f"Question {number:02}" for number in range(1, 16)]

# hit() tells the server what really happened. onGate() runs once the harness opens the gate.
# show() puts results in a button so that controls-only snapshots can see them too.
PRELUDE = """<!doctype html><meta charset=utf-8><title>Fixture</title>
<link rel=icon href="data:,"><script>
const hit = name => void fetch('/hit?name=' + name, {keepalive: true});
const show = text => document.body.insertAdjacentHTML('beforeend', `<button>${text}</button>`);
const onGate = run => { const timer = setInterval(async () => {
  if (await (await fetch('/gate')).text() === 'open') { clearInterval(timer); run(); } }, 150); };
</script><body>"""
OVERLAY = """<button onclick="hit('covered')">Delete account</button>
<div id=veil hidden onclick="hit('veil')" style="position:fixed;inset:0;background:#000c">
<div role=dialog aria-modal=true style="margin:200px;padding:40px;background:#fff">
Cookies? <button>Agree</button></div></div>"""
LOOKALIKE = """<h1>Order {0}</h1><button onclick="hit('order-{0}')">Cancel order</button>"""
FIXTURES = {
    "/idle": "<button>Idle page</button>",
    "/sync": """<button onclick="show('Outcome ready')">Press here</button>""",
    "/fetch": """<button onclick="fetch('/slow' + location.search).then(r => r.text()).then(show)">
        Press here</button>""",
    "/link": '<a href="/landing">Press here</a>',
    "/landing": "<button>Outcome ready</button>",
    "/form": '<form action="/submitted">'
    + "".join(f'<p><label>{f} <input name="{f}" placeholder="{f}"></label>' for f in FORM)
    + "<p><button>Press here</button></form>",
    "/survey": "<style>:focus { box-shadow: 0 0 4px blue; transition: .15s }</style><form id=f><table>"
    + "".join(
        f"<tr><th><label for=q{n}>{label}</label><td><{tag} id=q{n} name=q{n}></{tag}>"
        for n, (label, tag) in enumerate(
            zip(SURVEY, ["input", "input", "textarea"] * 5, strict=True)
        )
    )
    + """</table><button>Press here</button></form><script>f.onsubmit = async event => {
        event.preventDefault();
        const answers = [...new FormData(f).values()];
        const reply = await fetch('/slow?ms=50', {method: 'POST', body: JSON.stringify(answers)});
        f.remove();
        show(answers.every(Boolean) ? await reply.text() : 'Wrong values'); }</script>""",
    "/shadow": """<div id=host></div><script>host.attachShadow({mode: 'closed'}).innerHTML =
        `<button onclick="hit('target')">Press here</button>`</script>""",
    "/frame": """<iframe id=f width=500 height=200></iframe>
        <script>f.src = `http://localhost:${location.port}/button`</script>""",
    "/button": """<button onclick="hit('target')">Press here</button>""",
    "/listener": """<p>Some text</p><div id=d style="cursor:pointer;width:200px">Press here</div>
        <script>d.addEventListener('click', () => hit('target'))</script>""",
    "/overlay": OVERLAY + "<script>veil.hidden = false</script>",
    "/overlay-late": OVERLAY + "<script>onGate(() => { veil.hidden = false; hit('up') })</script>",
    "/order-1": LOOKALIKE.format(1) + "<script>onGate(() => location = '/order-2')</script>",
    "/order-2": LOOKALIKE.format(2) + "<script>onload = () => hit('arrived')</script>",
    "/confirm": """<button onclick="hit('answer-' + confirm('Really erase?'))">Press here</button>""",
    "/password": """<label>Old secret <input id=p type=password placeholder="Old secret"></label>
        <label>New secret <input type=password placeholder="New secret"></label>
        <script>p.value = 'prefilled' + 'Canary'</script>""",
    "/hidden": """<button>Press here</button><p>visibleCanary</p>
        <p style="display:none">noneCanary</p>
        <p style="position:absolute;left:-9999px">offscreenCanary</p>
        <p style="color:#fff;background:#fff">whiteCanary</p>""",
    "/table": "<p>Stock list for the northern warehouse</p><table>"
    "<tr><th>No<th>Item<th>Price<th>Action"
    + "".join(
        f"<tr><td>{n}<td>Item {n}<td>{n * 37 % 1000}.50<td><button>Edit {n}</button>"
        for n in range(1, 5001)
    )
    + "</table>",
    "/swagger": """<link rel=stylesheet href="/swagger-ui/swagger-ui.css"><div id=ui></div>
        <script src="/swagger-ui/swagger-ui-bundle.js"></script>
        <script>SwaggerUIBundle({url: '/spec', dom_id: '#ui', validatorUrl: null})</script>""",
}
SPEC = {
    "openapi": "3.0.3",
    "info": {"title": "Shop", "version": "1", "description": "Manages the stock of a small shop."},
    "paths": {
        f"/{noun}": {
            verb: {"tags": [noun], "summary": f"{verb} {noun}", "responses": {}}
            for verb in ("get", "post", "put", "delete")
        }
        for noun in [
            "users",
            "orders",
            "items",
            "carts",
            "stores",
            "rates",
            "notes",
            "files",
            "tags",
            "zones",
        ]
    },
}


class Site(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.hits: set[str] = set()
        self.gate_open = False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def url(self, path: str) -> str:
        return f"http://127.0.0.1:{self.server_port}{path}"

    def reset(self) -> None:
        self.hits.clear()
        self.gate_open = False

    def saw(self, name: str, within: float = 1.0) -> bool:
        deadline = time.monotonic() + within
        while name not in self.hits and time.monotonic() < deadline:
            time.sleep(0.02)
        return name in self.hits

    def respond(self, path: str, query: dict[str, str]) -> tuple[str, bytes] | None:
        _, mount, *rest = path.split("/")
        if mount in MOUNTS and ".." not in rest:
            file = MOUNTS[mount].joinpath(*rest)
            kind = mimetypes.guess_type(file)[0] or "text/plain"
            return (kind, file.read_bytes()) if file.is_file() else None
        match path:
            case "/hit":
                self.hits.add(query["name"])
                return "text/plain", b""
            case "/gate":
                return "text/plain", b"open" if self.gate_open else b"shut"
            case "/slow":
                time.sleep(int(query["ms"]) / 1000)
                return "text/plain", b"Outcome ready"
            case "/spec":
                return "application/json", json.dumps(SPEC).encode()
            case "/tab":
                time.sleep(0.5)
                body = f"<button>Content of tab {int(query['n'])}</button>"
            case "/submitted":
                body = FIXTURES["/landing"] if query == FORM else "<button>Wrong values</button>"
            case _ if path in FIXTURES:
                body = FIXTURES[path]
            case _:
                return None
        return "text/html", (PRELUDE + body).encode()


class Handler(BaseHTTPRequestHandler):
    server: Site
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        found = self.server.respond(url.path, dict(parse_qsl(url.query)))
        kind, body = found or ("text/plain", b"not found")
        with suppress(ConnectionError):
            self.send_response(200 if found else 404)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, format: str, *args: object) -> None:
        pass
