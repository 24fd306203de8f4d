"""`tabwitness mcp`: one session, whose browser is found or started at the first call."""

import asyncio
import os
from typing import Any

from tabwitness.cli.connection import Connection, Where
from tabwitness.cli.signals import on_interrupt
from tabwitness.protocol.client import ToolReply
from tabwitness.protocol.errors import SetupError
from tabwitness.server.client import BrowserGone
from tabwitness.server.mcp import serve_mcp


async def serve(where: Where) -> None:
    connection = Connection(where, "mcp", "")
    opening = asyncio.Lock()

    async def call(client_name: str, tool: str, arguments: dict[str, Any]) -> ToolReply:
        try:
            async with opening:
                connection.client.attach.name = client_name[:80]
                which = None if connection.client.connected else await connection.open()
            reply = await connection.client.call(tool, arguments)
        except BrowserGone as gone:
            return ToolReply(text=f"unknown: {gone} Check before you repeat it.", is_error=True)
        except SetupError as error:
            return ToolReply(text=f"handler_failed: {error}", is_error=True)
        return reply.model_copy(update={"text": f"{reply.text}\n{which}"}) if which else reply

    ending = asyncio.Event()
    on_interrupt(ending.set)
    serving = asyncio.create_task(serve_mcp(call, [file.name for file in where.files]))
    serving.add_done_callback(lambda _: ending.set())
    await ending.wait()
    await connection.close()
    if not serving.done():
        # The library's thread is blocked on standard input, and would keep the process alive.
        os._exit(0)
    serving.result()
