"""The DevTools protocol, which plays the user. A WebDriver cannot reach the side panel, and its
default switches hide the throttling and popup blocking that users get."""

import base64
import json
import queue
import threading
from contextlib import suppress
from itertools import count

import websocket

from tests.support.waiting import until


class DevToolsError(Exception):
    pass


class DevTools:
    def __init__(self, user_data):
        file = user_data / "DevToolsActivePort"
        port, path = until(lambda: file.exists() and len(x := file.read_text().split()) == 2 and x)
        self._socket = websocket.create_connection(
            f"ws://127.0.0.1:{port}{path}", suppress_origin=True, http_no_proxy=["127.0.0.1"]
        )
        self._ids = count(1)
        self._waiting = {}
        self.events = []
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with suppress(OSError, websocket.WebSocketException):
            while text := self._socket.recv():
                message = json.loads(text)
                if "id" in message:
                    self._waiting[message["id"]].put(message)
                else:
                    self.events.append(message)

    def post(self, method, session=None, **params):
        """Sends without waiting, for a command whose target will not live to answer."""
        id = next(self._ids)
        self._waiting[id] = queue.Queue()
        target = {"sessionId": session} if session else {}
        self._socket.send(json.dumps({"id": id, "method": method, "params": params, **target}))
        return self._waiting[id]

    def send(self, method, session=None, **params):
        reply = self.post(method, session, **params).get(timeout=30)
        if "error" in reply:
            raise DevToolsError(reply["error"])
        return reply["result"]

    def targets(self, kind, prefix):
        """Those whose address starts with the prefix, the shortest address first."""
        infos = sorted(self.send("Target.getTargets")["targetInfos"], key=lambda t: len(t["url"]))
        return [t["targetId"] for t in infos if t["type"] == kind and t["url"].startswith(prefix)]

    def close(self):
        self._socket.abort()
        self._socket.shutdown()


class Pause:
    """A breakpoint, which holds real code at an exact moment with no hook in the product."""

    def __init__(self, target, script, code, condition):
        self.target = target
        lines = [n for n, line in enumerate(script.read_text().splitlines()) if code in line]
        assert len(lines) == 1, f"{code!r} is on {len(lines)} lines of {script.name}"
        self._earlier = len(target.events("Debugger.paused"))
        target.send("Debugger.enable")
        place = {"urlRegex": f"{script.name}$", "lineNumber": lines[0], "condition": condition}
        target.send("Debugger.setBreakpointByUrl", **place)

    def wait(self):
        paused = until(lambda: self.target.events("Debugger.paused")[self._earlier :], 30)
        self._frame = paused[0]["callFrames"][0]["callFrameId"]

    def eval(self, expression):
        options = {"callFrameId": self._frame, "expression": expression, "returnByValue": True}
        result = self.target.send("Debugger.evaluateOnCallFrame", **options)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def end(self):
        # Not awaited: the test may have killed the target.
        self.target.devtools.post("Debugger.disable", self.target.session)


class Target:
    """A page or the worker."""

    def __init__(self, devtools, id):
        self.devtools, self.id = devtools, id
        self.session = devtools.send("Target.attachToTarget", targetId=id, flatten=True)[
            "sessionId"
        ]

    def send(self, method, **params):
        return self.devtools.send(method, self.session, **params)

    def events(self, method):
        mine = [e for e in self.devtools.events if e.get("sessionId") == self.session]
        return [event["params"] for event in mine if event["method"] == method]

    def eval(self, expression, gesture=False):
        options = {"awaitPromise": True, "returnByValue": True, "userGesture": gesture}
        result = self.send("Runtime.evaluate", expression=expression, **options)
        if "exceptionDetails" in result:
            raise DevToolsError(result["result"].get("description", result))
        return result["result"].get("value")

    def loaded(self, prefix):
        def is_loaded():
            # The context goes away when the page that we wait for replaces the blank one.
            with suppress(DevToolsError):
                href, state = self.eval("[location.href, document.readyState]")
                return href.startswith(prefix) and state == "complete"

        until(is_loaded)
        return self

    @property
    def text(self):
        return self.eval("document.body.innerText")

    def shows(self, text, timeout=20):
        try:
            return until(lambda: text in self.text, timeout)
        except TimeoutError:
            raise AssertionError(f"{text!r} is not in:\n{self.text}") from None

    def texts(self, selector):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.eval(f"[...{found}].map(element => element.innerText.trim())")

    def click(self, selector, text=""):
        """A real click, on the last match that has the text. If the layout shifts between aiming
        and pressing, the press is swallowed and it aims again."""
        find = f"""(() => {{
            const found = [...document.querySelectorAll({json.dumps(selector)})].findLast(
                e => e.checkVisibility() && !e.disabled
                    && e.innerText.trim().startsWith({json.dumps(text)}));
            found?.scrollIntoView({{block: "nearest"}});
            const box = found?.getBoundingClientRect();
            window.missed = false;
            window.aiming?.abort();
            window.aiming = new AbortController();
            for (const type of found ? ["mousedown", "click"] : []) addEventListener(type, event => {{
                window.missed ||= !found.contains(event.target) && !found.isSameNode(event.target.control);
                if (missed) event.preventDefault(), event.stopImmediatePropagation();
                if (type === "click") aiming.abort();
            }}, {{capture: true, signal: aiming.signal}});
            return box && [box.x + box.width / 2, box.y + box.height / 2];
        }})()"""
        try:
            x, y = until(lambda: self.eval(find))
        except TimeoutError:
            raise AssertionError(f"no {selector} {text!r} in:\n{self.text}") from None
        where = {"x": x, "y": y, "button": "left", "clickCount": 1}
        self.send("Input.dispatchMouseEvent", type="mousePressed", **where)
        # A click may close its own window, which then never answers.
        released = self.devtools.post(
            "Input.dispatchMouseEvent", self.session, type="mouseReleased", **where
        )
        with suppress(queue.Empty):
            released.get(timeout=2)
            asking = {"expression": "window.aiming?.abort(), window.missed"}
            missed = self.devtools.post("Runtime.evaluate", self.session, **asking).get(timeout=2)
            if missed.get("result", {}).get("result", {}).get("value"):
                self.click(selector, text)

    def fill(self, selector, text):
        self.click(selector)
        self.eval("document.activeElement.select()")
        self.send("Input.insertText", text=text)

    def screenshot(self, file):
        file.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))
