"""Requests to the worker, and their replies."""

import asyncio
import itertools
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, cast

from pydantic import ValidationError

from tabwitness.browser.secrets import Secrets
from tabwitness.protocol.base import AnsweredBy, AnswerT, Message, answer_type, explain
from tabwitness.protocol.commands import Command, ListAccess
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.frames import Hello, Reply, Request
from tabwitness.settings import LiveSettings

log = logging.getLogger(__name__)

# The worker times its own waits. This is for a worker that has stopped answering.
TIMEOUT_SECONDS = 90.0


def parse_answer(request: AnsweredBy[AnswerT], answer: Any) -> AnswerT:
    try:
        return cast(AnswerT, answer_type(type(request)).model_validate(answer))
    except ValidationError as error:
        message = f"The browser gave no usable answer ({explain(error)}). Try again."
        raise Failure("handler_failed", message) from error


class Link:
    def __init__(self, send: Callable[[Message], None], secrets: Secrets) -> None:
        self._send, self._scrub = send, secrets.scrub
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Reply]] = {}

    def notify(self, command: AnsweredBy[AnswerT]) -> int:
        """Sends without waiting. Commands reach the worker in the order that they were sent."""
        number = next(self._ids)
        self._send(Request.model_construct(id=number, command=cast(Command, command)))
        return number

    async def call(self, command: AnsweredBy[AnswerT], timeout: float = TIMEOUT_SECONDS) -> AnswerT:
        number = self.notify(command)
        future = self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(timeout):
                reply = await future
        except TimeoutError as error:
            raise Failure("observer_stale", "The browser did not answer in time.") from error
        finally:
            del self._waiting[number]
        if reply.problem:
            raise Failure(reply.problem.code, self._scrub(reply.problem.message))
        return parse_answer(command, self._scrub(reply.answer))

    def receive(self, reply: Reply) -> None:
        future = self._waiting.get(reply.id)
        if future and not future.done():
            future.set_result(reply)
        elif reply.problem:
            log.info("request %d, which nobody awaits, failed: %s", reply.id, reply.problem.code)


# The user's own browser, the one that `tabwitness start` opens, or a throwaway one.
BrowserKind = Literal["user", "own", "headless"]


@dataclass(frozen=True)
class Browser:
    link: Link
    hello: Hello
    kind: BrowserKind
    settings: LiveSettings
    secrets: Secrets

    async def site_access(self) -> list[str]:
        return (await self.link.call(ListAccess())).origins
