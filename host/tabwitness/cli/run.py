"""`tabwitness run`: one task, with its progress on stderr and its answer on stdout."""

import asyncio
import json
import re
import sys
import threading

from tabwitness.agent.providers import choose_model
from tabwitness.cli.connection import Connection, Where
from tabwitness.cli.signals import on_interrupt
from tabwitness.protocol import events
from tabwitness.protocol.addresses import web_address
from tabwitness.protocol.client import RunTask, TaskReply, ToolReply
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.panel import Answer
from tabwitness.server.client import BrowserGone
from tabwitness.settings import load_settings

EXIT_STATUS = {"done": 0, "failed": 1, "stopped": 1, "needs_user": 3}


def printable(text: str) -> str:
    """Pages and models must not be able to send the terminal its control sequences."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def _progress(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


class _Run:
    def __init__(self, task: str, where: Where) -> None:
        self._asks_here = where.headless and sys.stdin.isatty()
        self._question: events.Question | None = None
        name = " ".join(task.split())
        self.connection = Connection(
            where, "run", name, has_terminal=self._asks_here, on_event=self._show
        )
        if self._asks_here:
            threading.Thread(
                target=self._read_answers, args=[asyncio.get_running_loop()], daemon=True
            ).start()

    def _read_answers(self, loop: asyncio.AbstractEventLoop) -> None:
        for line in sys.stdin:
            loop.call_soon_threadsafe(self._answer, line.strip())

    def _answer(self, line: str) -> None:
        if question := self._question:
            allow = bool(line) if question.topic == "ask" else line.lower() in ("y", "yes")
            self.connection.client.send(Answer(question=question.id, allow=allow, text=line))
            self._question = None

    def _show(self, event: events.Event) -> None:
        match event:
            case events.StepStarted():
                _progress(f"· {event.summary}")
            case events.StepEnded(ok=False):
                _progress(f"  {event.detail.splitlines()[0]}")
            case events.ModelSaid() | events.Notice():
                _progress(event.text)
            case events.Question():
                self._question = event
                prompt = "Type your answer." if event.topic == "ask" else "Allow? [y/N]"
                how = prompt if self._asks_here else "Answer in the browser."
                _progress("\n  ".join([f"? {event.title}", *event.details, *event.options, how]))


async def run_task(task: str, url: str | None, where: Where, as_json: bool) -> int:
    if not task.strip():
        raise SetupError("The task is empty. Say what to do, in quotes.")
    if url is not None and not web_address(url):
        raise SetupError(f"--url needs a whole http or https address, not {url!r}.")
    model = choose_model(load_settings(), in_panel=False)
    run = _Run(task, where)
    connection = run.connection
    try:
        _progress(await connection.open())
        on_interrupt(connection.client.stop_task)
        reply = await connection.client.request(RunTask, text=task, url=url, model=model)
        if isinstance(reply, ToolReply):
            raise SetupError(reply.text)
        assert isinstance(reply, TaskReply)
        ended = reply.ended
    except BrowserGone as gone:
        ended = events.TurnEnded(turn="", status="needs_user", text=str(gone), usage=events.Usage())
    finally:
        await connection.close()
    if as_json:
        session, usage = connection.client.attach.session, ended.usage.model_dump(exclude_none=True)
        print(
            json.dumps(
                {
                    "status": ended.status,
                    "answer": ended.text,
                    "session": session,
                    "rows": [],
                    "usage": usage,
                }
            )
        )
    elif ended.from_model:
        print(printable(ended.text))
    if not ended.from_model:
        _progress(ended.text)
    return 2 if ended.needs_setup else EXIT_STATUS[ended.status]
