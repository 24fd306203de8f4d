"""Web servers on loopback. What they received is what really happened."""

import mimetypes
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    host: str
    path: str
    query: dict
    headers: dict
    body: str

    @property
    def form(self):
        return dict(parse_qsl(self.body))


@dataclass
class Response:
    # Text, bytes, or an iterator of text that is streamed.
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


def html(body, title="Test"):
    head = f'<meta charset=utf-8><title>{title}</title><link rel=icon href="data:,">'
    return f"<!doctype html>{head}{body}"


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        sent = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
        if len(sent) < length:
            # The sender was killed.
            return
        body = sent.decode(errors="replace")
        headers = {name.lower(): value for name, value in self.headers.items()}
        host = headers["host"].rpartition(":")[0]
        request = Request(self.command, host, url.path, dict(parse_qsl(url.query)), headers, body)
        self.server.requests.append(request)
        response = self.server.respond(request)
        response = response if isinstance(response, Response) else Response(response)
        whole = isinstance(response.body, str | bytes)
        with suppress(ConnectionError):
            self.send_response(response.status)
            for header in ({"Content-Type": "text/html; charset=utf-8"} | response.headers).items():
                self.send_header(*header)
            self.end_headers()
            for piece in [response.body] if whole else response.body:
                self.wfile.write(piece.encode() if isinstance(piece, str) else piece)

    do_POST = do_PUT = do_DELETE = do_GET

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []
        self._gates = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def gate(self):
        """An event for a route to wait on. It opens at the latest when the server closes."""
        self._gates.append(threading.Event())
        return self._gates[-1]

    def __exit__(self, *_):
        for gate in self._gates:
            gate.set()
        self.shutdown()
        self.server_close()


class Site(Server):
    """The browser maps every *.test name here."""

    def __init__(self):
        super().__init__()
        self.routes = {}
        self.folders = {}

    def url(self, path="/", host="shop.test"):
        return f"http://{host}:{self.server_port}{path}"

    def route(self, path, response, host="shop.test"):
        self.routes[path] = response
        return self.url(path, host)

    def page(self, path, body, title="Test", host="shop.test", status=200):
        return self.route(path, Response(html(body, title), status), host)

    def received(self, path, method=None):
        return [r for r in self.requests if r.path == path and method in (None, r.method)]

    def respond(self, request):
        if (route := self.routes.get(request.path)) is not None:
            return route(request) if callable(route) else route
        _, mount, *rest = request.path.split("/")
        if mount in self.folders and (file := self.folders[mount].joinpath(*rest)).is_file():
            kind = mimetypes.guess_type(file)[0] or "text/plain"
            return Response(file.read_bytes(), headers={"Content-Type": kind})
        return Response(html("Not found"), 404)
