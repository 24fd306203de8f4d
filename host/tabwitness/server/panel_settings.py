"""The settings that a panel can change: the model, preferences, site levels and secrets."""

import asyncio
import os

from tabwitness.agent.catalogue import find_offers, list_models
from tabwitness.agent.connections import try_model
from tabwitness.agent.providers import choose_model, save_key
from tabwitness.browser.secrets import save_secret
from tabwitness.protocol import panel as messages
from tabwitness.protocol.client import ModelChoice
from tabwitness.protocol.errors import SetupError
from tabwitness.settings import VARIABLES, Settings, save_model, save_preferences, save_site


async def _trial(settings: Settings, model: str, base_url: str, key: str) -> ModelChoice:
    trial = settings.model_copy(
        update={"model": model.strip(), "base_url": base_url.strip() or None}
    )
    return await asyncio.to_thread(choose_model, trial, in_panel=True, key=key)


async def _connect_model(request: messages.ConnectModel, settings: Settings) -> None:
    choice = await _trial(settings, request.model, request.base_url, request.key)
    for field in "model", "base_url":
        if os.environ.get(name := VARIABLES[field]) not in (None, "", getattr(choice, field)):
            raise SetupError(
                f"The browser was started with {name} set, which wins. Unset it first."
            )
    await try_model(choice)
    if request.key and choice.key:
        await asyncio.to_thread(save_key, choice.model, choice.base_url, choice.key)
    save_model(choice.model, choice.base_url)


async def serve_settings(request: messages.SettingsRequest, settings: Settings) -> messages.ToPanel:
    match request:
        case messages.FindModels():
            return messages.Offers(offers=await find_offers())
        case messages.ListModels():
            choice = await _trial(settings, f"{request.prefix}:any", request.base_url, request.key)
            return messages.Models(prefix=request.prefix, names=await list_models(choice))
        case messages.ConnectModel():
            await _connect_model(request, settings)
        case messages.SetPreferences():
            save_preferences(request.preferences)
        case messages.SetSite():
            save_site(request.site, request.level)
        case messages.SetSecret():
            await asyncio.to_thread(save_secret, request.site, request.name, request.value)
    return messages.Saved(request=request.type)
