"""The local socket, for this user alone: a Unix socket in a private folder, or a named pipe."""

import asyncio
import os
import secrets
import struct
import sys
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgpack

from tabwitness.protocol.base import Message

LENGTH = struct.Struct("!I")
LARGEST_MESSAGE = 64 * 1024 * 1024


class Channel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    def send(self, message: Message) -> None:
        if not self._writer.is_closing():
            body = msgpack.packb(message.model_dump())
            self._writer.write(LENGTH.pack(len(body)) + body)

    async def receive(self) -> Any:
        """Raises EOFError when the other end has gone, and ValueError for what is not a message."""
        try:
            (length,) = LENGTH.unpack(await self._reader.readexactly(LENGTH.size))
            if length > LARGEST_MESSAGE:
                raise ValueError(f"a message may have at most {LARGEST_MESSAGE} bytes")
            return msgpack.unpackb(await self._reader.readexactly(length))
        except ConnectionError as error:
            raise EOFError from error

    def close(self) -> None:
        self._writer.close()


async def listen(serve: Callable[[Channel], Awaitable[None]]) -> str:
    async def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await serve(Channel(reader, writer))

    if sys.platform == "win32":
        address = rf"\\.\pipe\tabwitness-{secrets.token_hex(16)}"
        loop = asyncio.get_running_loop()
        assert isinstance(loop, asyncio.ProactorEventLoop)
        await loop.start_serving_pipe(
            lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader(), accept), address
        )
    else:
        # Not in the profile's folder, whose path can be longer than a socket's may be.
        address = str(Path(tempfile.mkdtemp(prefix="tabwitness-"), secrets.token_hex(2)))
        await asyncio.start_unix_server(accept, address)
        Path(address).chmod(0o600)
    return address


def remove(address: str) -> None:
    with suppress(OSError):
        Path(address).unlink()
        Path(address).parent.rmdir()


async def dial(address: str) -> Channel:
    if sys.platform == "win32":
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
        assert isinstance(loop, asyncio.ProactorEventLoop)
        pipe, protocol = await loop.create_pipe_connection(
            lambda: asyncio.StreamReaderProtocol(reader), address
        )
        return Channel(reader, asyncio.StreamWriter(pipe, protocol, reader, loop))
    # Once a dead host's folder is cleaned away, another user could make one of the same name.
    if Path(address).parent.stat().st_uid != os.getuid():
        raise PermissionError(address)
    return Channel(*await asyncio.open_unix_connection(address))
