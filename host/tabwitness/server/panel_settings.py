"""The settings that a panel can change: the model, site levels and secrets."""

import asyncio
import os

from tabwitness.agent.connections import try_model
from tabwitness.agent.providers import choose_model, save_key
from tabwitness.browser.secrets import save_secret
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.panel import ConnectModel, SetSecret, SetSite
from tabwitness.settings import VARIABLES, Settings, save_model, save_site

SettingsChange = ConnectModel | SetSite | SetSecret


async def _connect_model(request: ConnectModel, settings: Settings) -> None:
    wanted = {"model": request.model.strip(), "base_url": request.base_url.strip() or None}
    for field, value in wanted.items():
        if os.environ.get(VARIABLES[field]) not in (None, "", value):
            name = VARIABLES[field]
            raise SetupError(
                f"The browser was started with {name} set, which wins. Unset it first."
            )
    trial = settings.model_copy(update=wanted)
    choice = await asyncio.to_thread(choose_model, trial, in_panel=True, key=request.key)
    await try_model(choice)
    if request.key and choice.key:
        await asyncio.to_thread(save_key, choice.model, choice.base_url, choice.key)
    save_model(choice.model, choice.base_url)


async def change_settings(request: SettingsChange, settings: Settings) -> None:
    match request:
        case ConnectModel():
            await _connect_model(request, settings)
        case SetSite():
            save_site(request.site, request.level)
        case SetSecret():
            await asyncio.to_thread(save_secret, request.site, request.name, request.value)
