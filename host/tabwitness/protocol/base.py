"""What all messages share."""

from typing import Any, Generic, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.json_schema import GenerateJsonSchema

AnswerT = TypeVar("AnswerT", bound="Message")


class Message(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        defer_build=True,
        json_schema_serialization_defaults_required=True,
    )


class Nothing(Message):
    pass


class AnsweredBy(Generic[AnswerT]):
    """Marks a request with the type of its answer, for mypy and the generated TypeScript."""


def answer_type(request: type) -> Any:
    bases = request.__orig_bases__  # type: ignore[attr-defined]
    return next(get_args(base)[0] for base in bases if get_origin(base) is AnsweredBy)


class BareFields(GenerateJsonSchema):
    """Leaves out titles and defaults, which cost a model tokens and clutter generated types."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])


def explain(error: ValidationError) -> str:
    """The first few faults, without the values, which may be private."""
    faults = (
        (".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, "))
        for fault in error.errors()[:3]
    )
    return "; ".join(f"{place}: {what}" if place else what for place, what in faults)
