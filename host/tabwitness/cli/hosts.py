"""The hosts that are running, and one-off requests to one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabwitness.protocol import client as messages
from tabwitness.protocol.errors import SetupError
from tabwitness.server import profiles
from tabwitness.server.client import HostClient, new_attach, try_dial


@dataclass(frozen=True)
class Running:
    folder: Path
    browser: str

    @property
    def is_users(self) -> bool:
        return not self.folder.name.startswith((profiles.OWN_PROFILE, profiles.HEADLESS_PREFIX))

    def __str__(self) -> str:
        return f"{self.browser} (profile {self.folder.name[: 8 if self.is_users else None]})"


async def running_hosts() -> list[Running]:
    found = []
    for folder in profiles.all_folders():
        if (endpoint := profiles.published(folder)) and (channel := await try_dial(folder)):
            channel.close()
            found.append(Running(folder, endpoint.browser))
    return found


async def ask_host(
    folder: Path, kind: type[messages.Numbered], **fields: Any
) -> messages.Value | None:
    """None if it is not running."""
    if not (channel := await try_dial(folder)):
        return None
    client = HostClient(new_attach("run", "command line"))
    client.start(channel, folder, lambda: True)
    try:
        reply = await client.request(kind, **fields)
    finally:
        await client.disconnect()
    if isinstance(reply, messages.ToolReply) and reply.is_error:
        raise SetupError(reply.text)
    return reply
