"""Makes model connections off the event loop, since the first one imports for seconds."""

import asyncio
from functools import lru_cache
from typing import TYPE_CHECKING

from tabwitness.protocol.client import ModelChoice
from tabwitness.store.records import Told

if TYPE_CHECKING:
    from tabwitness.agent.models import Connection

_importing = asyncio.Lock()


@lru_cache(maxsize=4)
def _connect(choice_json: str) -> "Connection":
    from tabwitness.agent.models import Connection

    return Connection(ModelChoice.model_validate_json(choice_json))


async def connect(choice: ModelChoice) -> "Connection":
    async with _importing:
        return await asyncio.to_thread(_connect, choice.model_dump_json())


async def try_model(choice: ModelChoice) -> None:
    connection = await connect(choice)
    await connection.complete("Answer in one word.", [Told(text="Say OK.")], [], lambda _: None)
