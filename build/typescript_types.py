"""Writes the extension's types from the protocol models. With `--check`, only compares them."""

import json
import sys
from typing import Any, get_args

from pydantic import create_model

from build.javascript import ROOT, run_tool
from tabwitness.protocol.base import BareFields, Message, answer_type
from tabwitness.protocol.commands import Command
from tabwitness.protocol.frames import HostFrame, WorkerFrame
from tabwitness.protocol.page import PageRequest

TARGET = ROOT / "extension/shared/protocol.ts"
BANNER = "// Generated from host/tabwitness/protocol by `python -m build.typescript_types`."


def answers(name: str, requests: Any) -> type[Message]:
    """A model that maps each request's `op` to the type of its answer."""
    members = get_args(get_args(requests)[0])
    fields: Any = {kind.model_fields["op"].default: answer_type(kind) for kind in members}
    model: type[Message] = create_model(name, __base__=Message, **fields)
    return model


def generate() -> str:
    roots: Any = {
        "host_frame": HostFrame,
        "worker_frame": WorkerFrame,
        "page_request": PageRequest,
        "command_answers": answers("CommandAnswers", Command),
        "page_answers": answers("PageAnswers", PageRequest),
    }
    schema = create_model("Protocol", __base__=Message, **roots).model_json_schema(
        mode="serialization", schema_generator=BareFields
    )
    types = run_tool("json2ts", "--bannerComment", BANNER, stdin=json.dumps(schema))
    assert types
    return types


if __name__ == "__main__":
    if "--check" not in sys.argv:
        TARGET.write_text(generate(), "utf-8")
    elif TARGET.read_text("utf-8") != generate():
        sys.exit(f"{TARGET.name} is out of date. Run `uv run python -m build.typescript_types`.")
