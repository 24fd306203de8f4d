"""A scripted model behind a real socket, in each provider's streaming format.

A script is a function from the conversation that was sent to a reply: text, a call, or a list of
those. It knows nothing that the request does not hold.
"""

import json
import secrets
from dataclasses import dataclass

from tests.support.web import Response, Server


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

    @property
    def text(self):
        return "\n".join(self.said)

    @property
    def last(self):
        return self.said[-1]


def _texts(content):
    return [content] if isinstance(content, str) else [p["text"] for p in content if "text" in p]


def _words(text):
    return [text[at : at + 8] for at in range(0, len(text), 8)]


def _arguments(each):
    return each.arguments if isinstance(each.arguments, str) else json.dumps(each.arguments)


class ChatCompletions:
    """https://platform.openai.com/docs/api-reference/chat-streaming"""

    @staticmethod
    def read(body):
        for message in body["messages"]:
            if message["role"] in ("user", "tool"):
                yield message["role"] == "tool", "\n".join(_texts(message["content"]))

    @staticmethod
    def write(text, calls):
        def chunk(delta, finish=None, **more):
            choice = {"index": 0, "delta": delta, "finish_reason": finish}
            fixed = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
            return {**fixed, "provider": "scripted", "choices": [choice], **more}

        yield chunk({"role": "assistant"})
        for word in text:
            yield chunk({"content": word})
        for index, each in enumerate(calls):
            function = {"name": each.name, "arguments": _arguments(each)}
            made = {"index": index, "id": secrets.token_hex(6), "type": "function"}
            yield chunk({"tool_calls": [{**made, "function": function}]})
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        yield chunk({}, "tool_calls" if calls else "stop", usage=usage)
        yield "[DONE]"


class Responses:
    """https://platform.openai.com/docs/api-reference/responses-streaming"""

    @staticmethod
    def read(body):
        for item in body["input"]:
            if item.get("type") == "function_call_output":
                yield True, "\n".join(_texts(item["output"]))
            elif item.get("role") == "user":
                yield False, "\n".join(_texts(item["content"]))

    @staticmethod
    def write(text, calls):
        response = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m"}
        yield {"type": "response.created", "response": {**response, "output": []}}
        place = {"item_id": "msg_1", "output_index": 0, "content_index": 0, "logprobs": []}
        for word in text:
            yield {"type": "response.output_text.delta", "delta": word, **place}
        for index, each in enumerate(calls, 1):
            id = secrets.token_hex(6)
            item = {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": each.name}
            added = {"output_index": index, "item": {**item, "arguments": ""}}
            yield {"type": "response.output_item.added", **added}
            delta = {"item_id": item["id"], "output_index": index, "delta": _arguments(each)}
            yield {"type": "response.function_call_arguments.delta", **delta}
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        done = {**response, "status": "completed", "output": [], "usage": usage}
        yield {"type": "response.completed", "response": done}


class Anthropic:
    """https://docs.anthropic.com/en/api/messages-streaming"""

    @staticmethod
    def read(body):
        for message in body["messages"]:
            for block in message["content"] if message["role"] == "user" else ():
                is_result = block["type"] == "tool_result"
                yield is_result, "\n".join(_texts(block["content"] if is_result else [block]))

    @staticmethod
    def write(text, calls):
        message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": []}
        usage = {"input_tokens": 100, "output_tokens": 1}
        yield {"type": "message_start", "message": {**message, "usage": usage}}
        words = [{"type": "text_delta", "text": word} for word in text]
        blocks = [({"type": "text", "text": ""}, words)] if words else []
        for each in calls:
            block = {"type": "tool_use", "id": secrets.token_hex(6), "name": each.name, "input": {}}
            blocks.append((block, [{"type": "input_json_delta", "partial_json": _arguments(each)}]))
        for index, (block, deltas) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        stop = {"stop_reason": "tool_use" if calls else "end_turn"}
        yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 10}}
        yield {"type": "message_stop"}


class Gemini:
    """https://ai.google.dev/api/generate-content#method:-models.streamgeneratecontent"""

    @staticmethod
    def read(body):
        for content in body["contents"]:
            for part in content["parts"] if content["role"] == "user" else ():
                if "functionResponse" in part:
                    yield True, "\n".join(part["functionResponse"]["response"].values())
                else:
                    yield False, part["text"]

    @staticmethod
    def write(text, calls):
        def chunk(parts, **more):
            usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
            candidate = {"content": {"role": "model", "parts": parts}, **more}
            return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "m"}

        for word in text:
            yield chunk([{"text": word}])
        made = [{"functionCall": {"name": each.name, "args": each.arguments}} for each in calls]
        yield chunk(made or [{"text": ""}], finishReason="STOP")


FORMATS = {
    "/chat/completions": ChatCompletions,
    "/responses": Responses,
    "/messages": Anthropic,
    ":streamGenerateContent": Gemini,
}


def _event(data):
    named = f"event: {data['type']}\n" if isinstance(data, dict) and "type" in data else ""
    return f"{named}data: {data if isinstance(data, str) else json.dumps(data)}\n\n"


def in_order(*replies):
    """A script that goes by the number of tool results that it has been sent."""

    def script(conversation):
        reply = replies[min(len(conversation.results), len(replies) - 1)]
        return reply(conversation) if callable(reply) else reply

    return script


class Model(Server):
    def __init__(self):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = lambda _: "OK"
        self.key = None
        self.conversations = []

    def respond(self, request):
        json_type = {"Content-Type": "application/json"}
        wire = next((w for ending, w in FORMATS.items() if request.path.endswith(ending)), None)
        if wire is None:
            return Response('{"error": {"message": "No such route"}}', 404, json_type)
        if self.key and not any(value.endswith(self.key) for value in request.headers.values()):
            return Response('{"error": {"message": "Incorrect API key"}}', 401, json_type)
        body = json.loads(request.body)
        sent = list(wire.read(body))
        conversation = Conversation([text for _, text in sent], [t for result, t in sent if result])
        self.conversations.append(conversation)
        reply = self.script(conversation) if body.get("tools") else "OK"
        if isinstance(reply, Response):
            return reply
        parts = reply if isinstance(reply, list) else [reply]
        calls = [part for part in parts if isinstance(part, Call)]

        def words():
            """A function among the parts runs when the stream gets there."""
            for part in parts:
                if callable(part):
                    part()
                elif isinstance(part, str):
                    yield from _words(part)

        events = map(_event, wire.write(words(), calls))
        return Response(events, headers={"Content-Type": "text/event-stream"})
