"""A local client's end: numbers its calls, and sends them again to the next host if one dies."""

import asyncio
import itertools
import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from tabwitness.protocol import PROTOCOL_VERSION
from tabwitness.protocol import client as messages
from tabwitness.protocol.client import Value
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.events import Event, Logged
from tabwitness.protocol.panel import Answer
from tabwitness.protocol.sites import SiteLevels
from tabwitness.server import profiles, sockets

MESSAGE: TypeAdapter[messages.ToClient] = TypeAdapter(messages.ToClient)
# With no page or panel to wake it, an evicted worker sleeps until its 30 s alarm.
RECONNECT_SECONDS = 40.0


class BrowserGone(Exception):
    def __init__(self) -> None:
        super().__init__(
            "The browser closed before it answered. "
            "Whatever was under way may or may not have been done."
        )


def new_attach(kind: messages.ClientKind, name: str) -> messages.Attach:
    return messages.Attach(
        protocol=PROTOCOL_VERSION,
        session=secrets.token_hex(16),
        kind=kind,
        name=name[:80],
        sites=SiteLevels(),
        has_terminal=False,
        after=None if kind == "shell" else 0,
    )


async def try_dial(folder: Path) -> sockets.Channel | None:
    endpoint = profiles.published(folder)
    try:
        return await sockets.dial(endpoint.address) if endpoint and endpoint.address else None
    except OSError:
        return None


async def await_host(
    folder: Path, seconds: float, browser_runs: Callable[[], bool]
) -> sockets.Channel | None:
    deadline = time.monotonic() + seconds
    while not (channel := await try_dial(folder)):
        if (endpoint := profiles.published(folder)) and endpoint.problem:
            raise SetupError(endpoint.problem)
        if time.monotonic() > deadline or not browser_runs():
            return None
        await asyncio.sleep(0.02)
    return channel


class HostClient:
    def __init__(
        self, attach: messages.Attach, on_event: Callable[[Event], None] = lambda _: None
    ) -> None:
        self.attach, self._on_event = attach, on_event
        # A shell's session has one client after another, whose numbers must not meet.
        self._numbers = itertools.count(time.time_ns() // 1000 if attach.kind == "shell" else 1)
        self._pending: dict[int, tuple[messages.Numbered, asyncio.Future[Value]]] = {}
        self._channel: sockets.Channel | None = None
        self._listening: asyncio.Task[None] | None = None

    @property
    def connected(self) -> bool:
        return self._listening is not None and not self._listening.done()

    def start(
        self, channel: sockets.Channel, folder: Path, browser_runs: Callable[[], bool]
    ) -> None:
        self._listening = asyncio.create_task(self._listen(channel, folder, browser_runs))

    async def _listen(
        self, first: sockets.Channel, folder: Path, browser_runs: Callable[[], bool]
    ) -> None:
        channel: sockets.Channel | None = first
        failure: Exception = BrowserGone()
        try:
            while channel:
                await self._converse(channel)
                channel = await await_host(folder, RECONNECT_SECONDS, browser_runs)
        except SetupError as error:
            failure = error
        for _, future in self._pending.values():
            if not future.done():
                future.set_exception(failure)

    async def _converse(self, channel: sockets.Channel) -> None:
        self._channel = channel
        channel.send(self.attach)
        for request, _ in self._pending.values():
            channel.send(request)
        try:
            while True:
                self._receive(MESSAGE.validate_python(await channel.receive()))
        except EOFError:
            return
        finally:
            self._channel = None
            channel.close()

    def _receive(self, message: messages.ToClient) -> None:
        if isinstance(message, messages.Rejected):
            raise SetupError(message.message)
        if isinstance(message, Logged):
            self.attach.after = message.sequence
            self._on_event(message.event)
        elif (pending := self._pending.get(message.number)) and not pending[1].done():
            pending[1].set_result(message.value)

    def send(self, message: Answer | messages.Cancel | messages.Numbered) -> None:
        if self._channel:
            self._channel.send(message)

    async def request(self, kind: type[messages.Numbered], **fields: Any) -> Value:
        if not self.connected:
            raise BrowserGone
        request = kind(number=next(self._numbers), **fields)
        future: asyncio.Future[Value] = asyncio.get_running_loop().create_future()
        self._pending[request.number] = request, future
        try:
            self.send(request)
            return await future
        except asyncio.CancelledError:
            self.send(messages.Cancel(number=request.number))
            raise
        finally:
            del self._pending[request.number]

    def stop_task(self) -> None:
        """The request stays pending, and is answered with how the turn ended."""
        for number in self._pending:
            self.send(messages.Cancel(number=number))

    async def call(self, tool: str, arguments: dict[str, Any]) -> messages.ToolReply:
        reply = await self.request(messages.Call, tool=tool, arguments=arguments)
        assert isinstance(reply, messages.ToolReply)
        return reply

    async def disconnect(self) -> None:
        if self._listening:
            self._listening.cancel()
            await asyncio.wait([self._listening])
