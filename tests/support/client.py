"""The product's own socket client, made blocking."""

import asyncio
import re
import threading
from contextlib import suppress

from tabwitness.protocol.client import Leave, ModelChoice, RunTask
from tabwitness.protocol.panel import Answer
from tabwitness.protocol.sites import SiteLevels
from tabwitness.server.client import BrowserGone, HostClient, await_host, new_attach

LOOP = asyncio.new_event_loop()
threading.Thread(target=LOOP.run_forever, daemon=True).start()


def start(coroutine):
    return asyncio.run_coroutine_threadsafe(coroutine, LOOP)


def ref_of(text, name):
    found = re.search(rf'"{re.escape(name)}" \[(e\d+)\]', text)
    assert found, f"no control {name!r} in:\n{text}"
    return found[1]


class Client:
    def __init__(self, browser, name="tests", kind="mcp", files=(), **sites):
        attach = new_attach(kind, name)
        attach.sites, attach.files = SiteLevels(**sites), list(files)
        self.session, self.events = attach.session, []
        self.host = HostClient(attach, self.events.append)

        async def connect():
            folder = browser.home.profile
            self.host.start(await await_host(folder, 20, browser.runs), folder, browser.runs)

        start(connect()).result()

    def begin(self, tool, /, **arguments):
        return start(self.host.call(tool, arguments))

    def begin_task(self, task, model, /, url=None, **choosing):
        choice = ModelChoice(
            **{
                "model": "compatible:m",
                "base_url": model.url,
                "key": None,
                "context_tokens": 48_000,
            }
            | choosing
        )
        return start(self.host.request(RunTask, text=task, url=url, how=choice))

    def task(self, *arguments, **options):
        reply = self.begin_task(*arguments, **options).result(170)
        assert reply.type == "task_reply", reply.text
        return reply.ended

    def __call__(self, tool, /, **arguments):
        reply = self.begin(tool, **arguments).result(90)
        assert not reply.is_error, reply.text
        return reply.text

    def fails(self, code, tool, /, **arguments):
        reply = self.begin(tool, **arguments).result(90)
        assert reply.is_error, reply.text
        assert reply.text.startswith(f"{code}: "), reply.text
        return reply.text

    def act(self, *steps):
        return self("act", steps=list(steps))

    def act_fails(self, code, *steps):
        return self.fails(code, "act", steps=list(steps))

    @property
    def questions(self):
        return [event for event in self.events if event.kind == "question"]

    def answer(self, question):
        LOOP.call_soon_threadsafe(self.host.send, Answer(question=question.id, allow=True))

    def vanish(self):
        start(self.host.disconnect()).result()

    def close(self):
        with suppress(BrowserGone):
            start(self.host.request(Leave, everything=False)).result(60)
        self.vanish()
