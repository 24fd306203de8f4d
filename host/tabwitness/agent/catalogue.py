"""Which models there are to choose from, and what a local server lets one of them hold."""

import asyncio
import os
import re
from typing import Any

from tabwitness.agent.providers import PROVIDERS, address_of, key_variable, provider_of
from tabwitness.protocol.client import ModelChoice
from tabwitness.protocol.errors import ModelError
from tabwitness.protocol.panel import Offer

LIST_SECONDS = 15
PROBE_SECONDS = 1
LOAD_SECONDS = 300
OLLAMA_DEFAULT_TOKENS = 4096
NOT_FOR_CHAT = re.compile(
    r"embed|whisper|tts|dall-e|image|audio|moderation|realtime|transcribe|sora"
)
# A name, the prefix that speaks to it, the variable that moves it, and where it is otherwise.
LOCAL_SERVERS = (
    ("Ollama", "ollama", "OLLAMA_HOST", "http://localhost:11434"),
    ("LM Studio", "compatible", "LMSTUDIO_BASE_URL", "http://localhost:1234"),
)


async def _fetch(url: str, seconds: float, headers: dict[str, str], body: object = None) -> Any:
    import httpx2

    try:
        async with httpx2.AsyncClient(timeout=seconds, headers=headers) as client:
            response = await client.request("POST" if body else "GET", url, json=body)
        if response.status_code in (400, 401, 403):
            raise ModelError(
                f"{response.url.host} refused the API key. Check it, and paste it again."
            )
        return response.raise_for_status().json()
    except httpx2.TransportError as error:
        raise ModelError(f"{url} cannot be reached. Check the address and the network.") from error
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise ModelError(
            f"{url} gave no list of models. Check the address, which often ends in /v1."
        ) from error


def _bearer(choice: ModelChoice) -> dict[str, str]:
    return {"Authorization": f"Bearer {choice.key}"} if choice.key else {}


async def list_models(choice: ModelChoice, seconds: float = LIST_SECONDS) -> list[str]:
    """The newest first, where the provider says."""
    key = choice.key or ""
    path, headers = {
        "anthropic": (
            "/v1/models?limit=1000",
            {"x-api-key": key, "anthropic-version": "2023-06-01"},
        ),
        "google": ("/v1beta/models?pageSize=1000", {"x-goog-api-key": key}),
    }.get(provider_of(choice.model).prefix, ("/models", _bearer(choice)))
    url = address_of(choice) + path
    listing = await _fetch(url, seconds, headers)
    try:
        models = (
            listing["models"] if "models" in listing and "data" not in listing else listing["data"]
        )
        names = [
            str(model.get("id") or model["name"]).removeprefix("models/")
            for model in sorted(models or [], key=lambda model: -model.get("created", 0))
            if "generateContent" in model.get("supportedGenerationMethods", ["generateContent"])
            and "tools" in model.get("supported_parameters", ["tools"])
        ]
    except (KeyError, TypeError, AttributeError) as error:
        raise ModelError(f"{url} gave no list of models. Type the model's name.") from error
    return [name for name in names if not NOT_FOR_CHAT.search(name)]


async def _probe(name: str, prefix: str, variable: str, usual: str) -> list[Offer]:
    given = os.environ.get(variable, usual).rstrip("/").removesuffix("/v1")
    # OLLAMA_HOST is often a bare host, or the address that the server binds.
    host = given.replace("0.0.0.0", "localhost")
    port = "" if ":" in host else f":{usual.rpartition(':')[2]}"
    url = f"{host if '://' in host else f'http://{host}{port}'}/v1"
    try:
        await list_models(
            ModelChoice(model=f"{prefix}:any", base_url=url, key=None, context_tokens=0),
            PROBE_SECONDS,
        )
    except ModelError:
        return []
    return [Offer(prefix=prefix, base_url=url, source=name, local=True)]


async def find_offers() -> list[Offer]:
    keys = [
        Offer(prefix=provider.prefix, base_url=None, source=variable, local=False)
        for provider in PROVIDERS.values()
        if (variable := key_variable(provider))
    ]
    servers = await asyncio.gather(*(_probe(*server) for server in LOCAL_SERVERS))
    return [*keys, *(offer for found in servers for offer in found)]


async def ollama_limits(choice: ModelChoice) -> tuple[int, bool]:
    """The context size, which is known only once the model is loaded, and whether it has vision.

    https://docs.ollama.com/context-length
    """
    api, name = f"{address_of(choice).removesuffix('/v1')}/api", choice.model.partition(":")[2]
    headers, about = _bearer(choice), {"model": name}
    try:
        shown = await _fetch(f"{api}/show", LIST_SECONDS, headers, about)
        vision = "vision" in shown.get("capabilities", [])
        if "cloud" in name:
            return choice.context_tokens, vision
        await _fetch(f"{api}/generate", LOAD_SECONDS, headers, about | {"stream": False})
        loaded = (await _fetch(f"{api}/ps", LIST_SECONDS, headers))["models"]
        sizes = [
            each["context_length"]
            for each in loaded
            if each["name"].removesuffix(":latest").casefold()
            == name.removesuffix(":latest").casefold()
        ]
        return int(sizes[0]), vision
    except (ModelError, LookupError, TypeError, AttributeError):
        return OLLAMA_DEFAULT_TOKENS, False
