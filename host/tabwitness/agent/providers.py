"""Which model to use, and with which key. Nothing heavy is imported here."""

import os

from tabwitness.protocol.addresses import web_address
from tabwitness.protocol.client import ModelChoice
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.panel import ProviderInfo
from tabwitness.settings import Settings
from tabwitness.store import vault

PROVIDERS = {
    provider.prefix: provider
    for provider in (
        ProviderInfo(
            prefix="anthropic",
            label="Anthropic",
            default_url="https://api.anthropic.com",
            example="claude-sonnet-4-6",
            key_variables=["ANTHROPIC_API_KEY"],
            key_page="https://console.anthropic.com/settings/keys",
        ),
        ProviderInfo(
            prefix="openai",
            label="OpenAI",
            default_url="https://api.openai.com/v1",
            example="gpt-5.2",
            key_variables=["OPENAI_API_KEY"],
            key_page="https://platform.openai.com/api-keys",
        ),
        ProviderInfo(
            prefix="google",
            label="Google",
            default_url="https://generativelanguage.googleapis.com",
            example="gemini-3.8-flash",
            key_variables=["GEMINI_API_KEY", "GOOGLE_API_KEY"],
            key_page="https://aistudio.google.com/apikey",
        ),
        ProviderInfo(
            prefix="openrouter",
            label="OpenRouter",
            default_url="https://openrouter.ai/api/v1",
            example="openai/gpt-5.2",
            key_variables=["OPENROUTER_API_KEY"],
            key_page="https://openrouter.ai/settings/keys",
        ),
        ProviderInfo(
            prefix="ollama",
            label="Ollama",
            default_url="http://localhost:11434/v1",
            example="qwen3",
            key_variables=[],
        ),
        ProviderInfo(
            prefix="compatible",
            label="Other (Chat Completions)",
            default_url=None,
            example="my-model",
            key_variables=[],
        ),
    )
}


def provider_of(model: str | None) -> ProviderInfo:
    if not model:
        raise SetupError(
            "No model is set. Connect one in the panel, or set TABWITNESS_MODEL "
            "(such as anthropic:claude-sonnet-4-6) and the provider's key."
        )
    prefix, _, name = model.partition(":")
    if prefix not in PROVIDERS or not name.strip():
        raise SetupError(
            f"{model!r} is not a model. Write PREFIX:NAME, with one of {', '.join(PROVIDERS)}."
        )
    return PROVIDERS[prefix]


def address_of(choice: ModelChoice) -> str:
    provider = provider_of(choice.model)
    address = (choice.base_url or provider.default_url or "").rstrip("/")
    return f"{address.removesuffix('/v1')}/v1" if provider.prefix == "ollama" else address


def _account(provider: ProviderInfo, base_url: str | None) -> str:
    """A saved key is bound to its address, so changing the address never sends it elsewhere."""
    return f"{provider.prefix} {(base_url or provider.default_url or '').rstrip('/')}"


def key_variable(provider: ProviderInfo) -> str | None:
    """The variable that holds its key, if one does."""
    # Linux builds of Chromium set these two for their own services, and the host inherits them.
    foreign = "GOOGLE_API_KEY" if "GOOGLE_DEFAULT_CLIENT_ID" in os.environ else None
    return next(
        (name for name in provider.key_variables if os.environ.get(name) and name != foreign), None
    )


def save_key(model: str, base_url: str | None, key: str) -> None:
    vault.save(_account(provider_of(model), base_url), key)


def choose_model(settings: Settings, *, in_panel: bool, key: str | None = None) -> ModelChoice:
    """A key entered in the panel wins there; on the command line, the environment does."""
    provider, base_url = provider_of(settings.model), settings.base_url
    assert settings.model
    if not base_url and not provider.default_url:
        raise SetupError("A compatible model needs its server's address. Set TABWITNESS_BASE_URL.")
    if base_url and not web_address(base_url):
        raise SetupError(f"{base_url!r} is not a whole address, like http://localhost:1234/v1.")
    from_environment = os.environ.get(key_variable(provider) or "")
    key = key or (None if in_panel else from_environment)
    key = (key or vault.load(_account(provider, base_url)) or from_environment or "").strip()
    if provider.key_variables and not key:
        raise SetupError(
            f"{provider.label} needs an API key. Enter one in the panel, "
            f"or set {provider.key_variables[0]}."
        )
    if not (key.isascii() and key.isprintable()):
        raise SetupError("The API key has characters that no key has. Copy it again.")
    return ModelChoice(
        model=settings.model,
        base_url=base_url,
        key=key or None,
        context_tokens=settings.context_tokens,
        vision=settings.vision,
    )
