"""A practice site on loopback, and the routine that shows the product on it with no model."""

import random
import threading
import time
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from urllib.parse import parse_qsl

from tabwitness.browser.session import Session
from tabwitness.protocol.routines import Replay
from tabwitness.routines.files import parse_routine, prepare

HERE = files("tabwitness.routines")
# Slow enough to watch the tabs load side by side.
DELAY_SECONDS = 0.8
LONGEST_FORM = 2000
# New each time, so that the table can only have come from the pages.
TEAS = {
    name: {"price": f"${random.uniform(4, 19):.2f}", "stock": f"{random.randint(2, 60)} tins"}
    for name in ("Assam", "Sencha", "Oolong", "Rooibos", "Darjeeling", "Chamomile")
}


class _Shop(BaseHTTPRequestHandler):
    def _show(self, page: str, title: str, **values: str) -> None:
        import jinja2

        template = jinja2.Template((HERE / "practice.html.j2").read_text("utf-8"), autoescape=True)
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(template.render(page=page, title=title, teas=TEAS, **values).encode())

    def do_GET(self) -> None:
        if (tea := self.path.removeprefix("/tea/").title()) in TEAS:
            time.sleep(DELAY_SECONDS)
            self._show("tea", tea, tea=tea)
        elif self.path == "/reserve":
            self._show("form", "Reserve a tea")
        else:
            self._show("list", "Practice tea shop")

    def do_POST(self) -> None:
        length = min(abs(int(self.headers.get("Content-Length", 0))), LONGEST_FORM)
        form = dict(parse_qsl(self.rfile.read(length).decode(errors="replace")))
        if form.get("tea") in TEAS:
            self._show("reserved", "Thank you", tea=form["tea"], customer=form.get("name", ""))
        else:
            self.send_error(400)

    def log_message(self, format: str, *values: object) -> None:
        pass


@cache
def _site() -> str:
    """It lives as long as the host, so that the table's receipts can still be followed."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Shop)
    threading.Thread(target=server.serve_forever, args=[3600], daemon=True).start()
    return f"127.0.0.1:{server.server_port}"


def prepare_demo(session: Session) -> Replay:
    session.record.options.trust.append(_site())
    routine = parse_routine("The demo", (HERE / "demo.toml").read_text("utf-8"))
    return prepare("demo", routine, {"site": f"http://{_site()}"})
