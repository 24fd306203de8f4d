"""Every provider, behind one module. It takes seconds to import, so import it when needed."""

import importlib
import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic_ai import exceptions, messages
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from tabwitness.agent.catalogue import ollama_limits
from tabwitness.agent.providers import address_of, provider_of
from tabwitness.protocol.client import ModelChoice
from tabwitness.protocol.errors import ModelError, TooMuch
from tabwitness.protocol.events import Usage
from tabwitness.store.records import ModelReply, Told, ToolCall, TranscriptItem
from tabwitness.tools.tool import Tool

# The module under pydantic_ai.models and pydantic_ai.providers, and the class in each.
CLASSES = {
    "anthropic": ("anthropic", "AnthropicModel", "AnthropicProvider"),
    "openai": ("openai", "OpenAIResponsesModel", "OpenAIProvider"),
    "google": ("google", "GoogleModel", "GoogleProvider"),
    "openrouter": ("openrouter", "OpenRouterModel", "OpenRouterProvider"),
    "ollama": ("ollama", "OllamaModel", "OllamaProvider"),
    "compatible": ("openai", "OpenAIChatModel", "OpenAIProvider"),
}
SETTINGS = ModelSettings(max_retries=3, timeout=300, cache=True)
# Otherwise half a reply from a Chat Completions server would pass for a whole one.
PROFILE = {"openai_chat_streaming_requires_finish_reason": True}
LEAST_CONTEXT_TOKENS = 4000
TOO_LONG = re.compile(
    r"context (length|size|window)|too long|too many tokens|exceeds the maximum number of tokens",
    re.IGNORECASE,
)
NO_VISION = re.compile(r"image|vision|multimodal", re.IGNORECASE)


@dataclass(frozen=True)
class Completion:
    reply: ModelReply
    usage: Usage


def _with_pictures(text: str, pictures: list[bytes]) -> Any:
    images = [messages.BinaryContent(jpeg, media_type="image/jpeg") for jpeg in pictures]
    return [text, *images] if images else text


@lru_cache(maxsize=128)
def _as_it_was_sent(raw: bytes) -> messages.ModelMessage:
    """Every request repeats the replies since the last fold."""
    return messages.ModelMessagesTypeAdapter.validate_json(raw)[0]


def _to_message(item: TranscriptItem) -> messages.ModelMessage:
    if isinstance(item, ModelReply):
        return _as_it_was_sent(item.raw)
    if isinstance(item, Told):
        return messages.ModelRequest(
            [messages.UserPromptPart(_with_pictures(item.text, item.pictures))]
        )
    content = _with_pictures(item.text, [item.jpeg] if item.jpeg else [])
    return messages.ModelRequest([messages.ToolReturnPart(item.call.name, content, item.call.id)])


def _history(instructions: str, items: Sequence[TranscriptItem]) -> list[messages.ModelMessage]:
    """Neighbouring requests are joined: the results of parallel calls must come in one."""
    history: list[messages.ModelMessage] = [
        messages.ModelRequest([messages.SystemPromptPart(instructions)])
    ]
    for message in map(_to_message, items):
        last = history[-1]
        if isinstance(message, messages.ModelRequest) and isinstance(last, messages.ModelRequest):
            last.parts = [*last.parts, *message.parts]
        else:
            history.append(message)
    return history


def _cost_of(response: messages.ModelResponse) -> float | None:
    with suppress(LookupError, ValueError, AssertionError):
        cost = response.usage.cost
        return float(response.cost().total_price if cost is None else cost)
    return None


def _completion(response: messages.ModelResponse, priced: bool) -> Completion:
    calls = [
        ToolCall(id=c.tool_call_id, name=c.tool_name, arguments=c.args or {})
        for c in response.tool_calls
    ]
    raw = messages.ModelMessagesTypeAdapter.dump_json([response])
    used = response.usage
    return Completion(
        ModelReply(
            text=(response.text or "").strip(),
            reasoning=(response.thinking or "").strip(),
            calls=calls,
            raw=raw,
        ),
        Usage(
            model_calls=1,
            input_tokens=used.input_tokens,
            output_tokens=used.output_tokens,
            cached_tokens=used.cache_read_tokens,
            cost=_cost_of(response) if priced else None,
        ),
    )


def _providers_words(error: Exception) -> str:
    body: Any = getattr(error, "body", None) or str(error)
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return (body if isinstance(body, str) else json.dumps(body))[:300]


class Connection:
    def __init__(self, choice: ModelChoice) -> None:
        self.choice = choice
        self._provider = provider_of(choice.model)
        self._address = address_of(choice)
        module, model_class, provider_class = CLASSES[self._provider.prefix]
        # With no key of ours, the client would send OPENAI_API_KEY to whatever server this is.
        provider = getattr(
            importlib.import_module(f"pydantic_ai.providers.{module}"), provider_class
        )(api_key=choice.key or "none", base_url=self._address)
        make = getattr(importlib.import_module(f"pydantic_ai.models.{module}"), model_class)
        self._model: Model = make(
            choice.model.partition(":")[2], provider=provider, profile=PROFILE
        )
        # Both are lowered when the server shows that they were too hopeful.
        self.context_tokens = min(
            choice.context_tokens, self._model.context_window or choice.context_tokens
        )
        known_blind = self._model.profile.get("supports_image_input") is False
        self.sees_images = not known_blind if choice.vision is None else choice.vision

    async def learn_limits(self) -> str | None:
        """Ollama cuts a prompt that is too long and says nothing. Returns advice for the user."""
        if self._provider.prefix != "ollama":
            return None
        tokens, vision = await ollama_limits(self.choice)
        self.context_tokens = min(self.choice.context_tokens, tokens)
        self.sees_images = vision if self.choice.vision is None else self.choice.vision
        return (
            f"Ollama gives this model only {tokens} tokens, so pages come in small pieces. "
            "Raise its context length (OLLAMA_CONTEXT_LENGTH) to 32000 or more."
            if tokens < min(8000, self.choice.context_tokens)
            else None
        )

    async def complete(
        self,
        instructions: str,
        items: Sequence[TranscriptItem],
        tools: Iterable[Tool[Any]],
        on_text: Callable[[str], None],
    ) -> Completion:
        """`on_text` gets all of the text so far, each time that it grows."""
        definitions = [
            ToolDefinition(
                name=t.name,
                description=t.description,
                parameters_json_schema=t.schema(),
                strict=False,
            )
            for t in tools
        ]
        text = ""
        try:
            async with model_request_stream(
                self._model,
                _history(instructions, items),
                model_settings=SETTINGS,
                model_request_parameters=ModelRequestParameters(function_tools=definitions),
            ) as stream:
                async for event in stream:
                    match event:
                        case messages.PartStartEvent(part=messages.TextPart(content=more)):
                            on_text(text := text + more)
                        case messages.PartDeltaEvent(
                            delta=messages.TextPartDelta(content_delta=more)
                        ):
                            on_text(text := text + more)
                response = stream.get()
        except Exception as error:
            raise self._adapt(error, items) or self._explain(error) from error
        if response.finish_reason == "content_filter":
            raise ModelError("The provider refused to answer this request.")
        if response.finish_reason == "length":
            raise ModelError("The model's reply was cut off at its length limit.")
        if response.finish_reason is None and response.parts:
            raise ModelError(f"The reply from {self._address} broke off halfway.", passing=True)
        completion = _completion(response, priced=bool(self._provider.key_variables))
        if not completion.reply.text and not completion.reply.calls:
            raise ModelError(f"The model at {self._address} sent an empty reply.", passing=True)
        return completion

    def _adapt(self, error: Exception, items: Sequence[TranscriptItem]) -> ModelError | None:
        """Lowers a limit that the server has refused, so that the next request fits."""
        words = _providers_words(error)
        status = getattr(error, "status_code", None)
        if isinstance(error, exceptions.ModelContextWindowExceededError) or (
            status in (400, 413) and TOO_LONG.search(words)
        ):
            can_shrink = self.context_tokens > LEAST_CONTEXT_TOKENS
            self.context_tokens = max(LEAST_CONTEXT_TOKENS, self.context_tokens // 2)
            message = f"The request is too long for {self.choice.model}. Choose a larger model."
            return TooMuch(message) if can_shrink else ModelError(message)
        had_pictures = any(
            getattr(item, "pictures", None) or getattr(item, "jpeg", None) for item in items
        )
        if had_pictures and status in (400, 404, 415, 422, 500) and NO_VISION.search(words):
            self.sees_images = False
            return TooMuch(f"{self.choice.model} cannot see pictures.")
        return None

    def _explain(self, error: Exception) -> ModelError:
        label, address, model = self._provider.label, self._address, self.choice.model
        words = _providers_words(error)
        if self.choice.key:
            words = words.replace(self.choice.key, "…")
        status = getattr(error, "status_code", None)
        if status in (401, 403) or isinstance(error, exceptions.ModelAuthenticationError):
            variable = "".join(f", or set {name}" for name in self._provider.key_variables[:1])
            remedy = f"Enter a valid key in the panel's model settings{variable}."
            return ModelError(f"{address} refused the API key ({words}). {remedy}", setup=True)
        if status == 404:
            remedy = "Check the model's name, and the address, which often ends in /v1."
            return ModelError(f"{address} does not know {model} ({words}). {remedy}", setup=True)
        if status == 429:
            return ModelError(f"{label} is limiting your requests ({words}). Wait, then continue.")
        if status:
            return ModelError(
                f"{label} answered with status {status}: {words}", passing=status == 200
            )
        if isinstance(error, exceptions.ModelConnectionError):
            return ModelError(
                f"{address} cannot be reached ({words}). Check the address and the network.",
                passing=True,
            )
        remedy = "Check the address, which often ends in /v1."
        return ModelError(f"{address} gave no usable reply ({words}). {remedy}", passing=True)
