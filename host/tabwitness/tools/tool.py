"""What a tool is."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Literal, TypeVar

from pydantic import ConfigDict

from tabwitness.browser.session import Caller
from tabwitness.protocol.base import BareFields, Message
from tabwitness.protocol.client import ToolReply


class Arguments(Message):
    # Models write "text": 5 as readily as "text": "5".
    model_config = ConfigDict(coerce_numbers_to_str=True, str_max_length=200_000)


A = TypeVar("A", bound=Arguments)
Handler = Callable[[Caller, A], Awaitable[str | ToolReply]]
# "browse" moves about and changes nothing on a site; "act" may.
Effect = Literal["read", "browse", "act"]


class _Compact(BareFields):
    """The schemas go out with every request, so they say only what a model needs."""

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])


def _inline(node: Any, definitions: dict[str, Any]) -> Any:
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _inline(definitions[node["$ref"].rpartition("/")[2]], definitions)
    unsaid = ("$defs", "title", "additionalProperties", "maxLength", "minLength", "minItems")
    return {key: _inline(value, definitions) for key, value in node.items() if key not in unsaid}


@cache
def schema_of(arguments: type[Arguments]) -> dict[str, Any]:
    schema = arguments.model_json_schema(schema_generator=_Compact)
    inlined: dict[str, Any] = _inline(schema, schema.get("$defs", {}))
    return inlined


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    effect: Effect
    # The call in plain words, for the person watching.
    summary: Callable[[A], str]
    handler: Handler[A]

    def schema(self) -> dict[str, Any]:
        return schema_of(self.arguments)


def tool(
    arguments: type[A], effect: Effect, summary: Callable[[A], str]
) -> Callable[[Handler[A]], Tool[A]]:
    """The handler's name and docstring are the tool's."""

    def define(handler: Handler[A]) -> Tool[A]:
        description = " ".join((handler.__doc__ or "").split())
        return Tool(handler.__name__, description, arguments, effect, summary, handler)

    return define
