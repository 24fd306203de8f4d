"""A scripted model behind a real socket, in each provider's streaming format.

A script is a function from the conversation that was sent to a reply: text, a call, or a list of
those. It knows nothing that the request does not hold.
"""

import json
import re
from dataclasses import dataclass

from tests.support.web import Response, Server
from tests.support.wire_formats import FORMATS

# Parts of a reply: the stream ends here with no warning; the provider refuses; the request is too long.
CUT, REFUSED, OVERFLOW = object(), object(), object()


@dataclass
class Call:
    name: str
    arguments: object


def call(name, /, **arguments):
    return Call(name, arguments)


def type_in(name, text, **more):
    return {"do": "type", "name": name, "text": text, **more}


def click(name, **more):
    return {"do": "click", "name": name, **more}


@dataclass
class Conversation:
    """`said` is what came from the user's side; `results` are the tool results among it."""

    said: list
    results: list
    body: dict
    wire: type

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body["tools"]]

    @property
    def pictures(self):
        return self.wire.pictures(self.body)

    @property
    def text(self):
        return "\n".join(self.said)

    @property
    def last(self):
        return self.said[-1]


@dataclass
class Thought:
    text: str


class Reply:
    def __init__(self, parts):
        self.parts = parts
        self.calls = [part for part in parts if isinstance(part, Call)]
        self.thought = "".join(part.text for part in parts if isinstance(part, Thought))
        self.has_words = any(isinstance(part, str) for part in parts)
        self.refused = REFUSED in parts

    @property
    def words(self):
        """A function among the parts runs when the stream gets there."""
        for part in self.parts:
            if part is CUT:
                raise ConnectionAbortedError
            if callable(part):
                part()
            elif isinstance(part, str):
                yield from (part[at : at + 8] for at in range(0, len(part), 8))


def as_json(body, status=200, **headers):
    return Response(json.dumps(body), status, {"Content-Type": "application/json", **headers})


def _event(data):
    named = f"event: {data['type']}\n" if isinstance(data, dict) and "type" in data else ""
    return f"{named}data: {data if isinstance(data, str) else json.dumps(data)}\n\n"


def in_order(*replies):
    """A script that goes by the number of tool results that it has been sent."""

    def script(conversation):
        reply = replies[min(len(conversation.results), len(replies) - 1)]
        return reply(conversation) if callable(reply) else reply

    return script


def in_turn(*replies):
    """A script that gives each reply once, and then repeats the last."""
    left = list(replies)

    def script(conversation):
        reply = left.pop(0) if len(left) > 1 else left[0]
        return reply(conversation) if callable(reply) else reply

    return script


class Model(Server):
    def __init__(self):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = lambda _: "OK"
        self.key = None
        self.conversations = []
        # What Ollama's own API says of the model.
        self.loaded_tokens, self.capabilities = 32_768, ["tools", "vision"]

    def _catalogue(self, request):
        listed = [
            {"id": "scripted", "created": 1},
            {"id": "text-embedding", "created": 2},
            {"id": "newer", "created": 3},
        ]
        named = {"newer": "generateContent", "scripted": "generateContent", "other": "embedContent"}
        return {
            "/v1/models": {"data": listed},
            "/v1beta/models": {
                "models": [
                    {"name": f"models/{name}", "supportedGenerationMethods": [how]}
                    for name, how in named.items()
                ]
            },
            "/api/show": {"capabilities": self.capabilities},
            "/api/generate": {"done_reason": "load"},
            "/api/ps": {
                "models": [{"name": "scripted:latest", "context_length": self.loaded_tokens}]
            },
        }.get(request.path)

    def respond(self, request):
        if self.key and not any(value.endswith(self.key) for value in request.headers.values()):
            return as_json({"error": {"message": "Incorrect API key"}}, 401)
        if listing := self._catalogue(request):
            return as_json(listing)
        wire = next((w for ending, w in FORMATS.items() if request.path.endswith(ending)), None)
        if wire is None:
            return as_json({"error": {"message": "No such route"}}, 404)
        body = json.loads(request.body)
        sent = list(wire.read(body))
        conversation = Conversation(
            [text for _, text in sent], [t for result, t in sent if result], body, wire
        )
        self.conversations.append(conversation)
        reply = self.script(conversation) if body.get("tools") else "OK"
        if isinstance(reply, Response):
            return reply
        if reply is OVERFLOW:
            return as_json(wire.OVERFLOW, 400)
        name = body.get("model") or re.search(r"models/(.*):", request.path)[1]
        events = wire.write(name, Reply(reply if isinstance(reply, list) else [reply]))
        return Response(map(_event, events), headers={"Content-Type": "text/event-stream"})
