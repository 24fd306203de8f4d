"""Each provider's streaming format, as its own documentation gives it.

`read` yields (is a tool result, text) for what came from the user's side. `write` yields the events
of a reply. `signatures` are those of earlier reasoning that a request echoes where it belongs.
"""

import json
import secrets

SIGNATURE = "c2lnbmVkLXRob3VnaHQ="


def _texts(content):
    return [content] if isinstance(content, str) else [p["text"] for p in content if "text" in p]


def _arguments(each):
    return each.arguments if isinstance(each.arguments, str) else json.dumps(each.arguments)


def _reasoning_field(model):
    """Ollama, whose names have a tag, calls it otherwise."""
    return "reasoning" if ":" in model else "reasoning_content"


class ChatCompletions:
    """https://platform.openai.com/docs/api-reference/chat-streaming, with the `reasoning_content`
    of https://api-docs.deepseek.com/guides/thinking_mode and OpenRouter's `reasoning_details`."""

    OVERFLOW = {
        "error": {
            "message": "This model's maximum context length is 8192 tokens.",
            "type": "invalid_request_error",
            "code": "context_length_exceeded",
        }
    }

    @staticmethod
    def read(body):
        for message in body["messages"]:
            if message["role"] in ("user", "tool"):
                yield message["role"] == "tool", "\n".join(_texts(message["content"]))

    @staticmethod
    def signatures(body):
        for message in body["messages"]:
            if message.get("tool_calls"):
                yield from (each.get("signature") for each in message.get("reasoning_details", []))
                if message.get(_reasoning_field(body["model"])):
                    yield SIGNATURE

    @staticmethod
    def pictures(body):
        parts = [
            p for m in body["messages"] if isinstance(m.get("content"), list) for p in m["content"]
        ]
        return [p["image_url"]["url"].partition(",")[2] for p in parts if p["type"] == "image_url"]

    @staticmethod
    def write(model, reply):
        def chunk(delta, finish=None, **more):
            choice = {"index": 0, "delta": delta, "finish_reason": finish}
            fixed = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": model}
            return {**fixed, "provider": "scripted", "choices": [choice], **more}

        yield chunk({"role": "assistant"})
        if reply.thought and "/" in model:
            detail = {"type": "reasoning.text", "text": reply.thought, "signature": SIGNATURE}
            yield chunk(
                {"reasoning_details": [{**detail, "format": "anthropic-claude-v1", "index": 0}]}
            )
        elif reply.thought:
            yield chunk({_reasoning_field(model): reply.thought})
        for word in reply.words:
            yield chunk({"content": word})
        for index, each in enumerate(reply.calls):
            function = {"name": each.name, "arguments": _arguments(each)}
            made = {"index": index, "id": secrets.token_hex(6), "type": "function"}
            yield chunk({"tool_calls": [{**made, "function": function}]})
        usage = {
            "prompt_tokens": 100,
            "completion_tokens": 10,
            "total_tokens": 110,
            "prompt_tokens_details": {"cached_tokens": 60},
        }
        finish = "content_filter" if reply.refused else "tool_calls" if reply.calls else "stop"
        yield chunk({}, finish, usage=usage)
        yield "[DONE]"


class Responses:
    """https://platform.openai.com/docs/api-reference/responses-streaming"""

    OVERFLOW = {
        "error": {
            "message": "Your input exceeds the context window of this model.",
            "type": "invalid_request_error",
            "code": "context_length_exceeded",
        }
    }

    @staticmethod
    def read(body):
        for item in body["input"]:
            if item.get("type") == "function_call_output":
                yield True, "\n".join(_texts(item["output"]))
            elif item.get("role") == "user":
                yield False, "\n".join(_texts(item["content"]))

    @staticmethod
    def signatures(body):
        return [
            item["encrypted_content"] for item in body["input"] if item.get("type") == "reasoning"
        ]

    @staticmethod
    def pictures(body):
        contents = [item.get("content") or item.get("output") for item in body["input"]]
        parts = [part for content in contents if isinstance(content, list) for part in content]
        return [p["image_url"].partition(",")[2] for p in parts if p["type"] == "input_image"]

    @staticmethod
    def write(model, reply):
        response = {"id": "resp_1", "object": "response", "created_at": 1, "model": model}
        yield {"type": "response.created", "response": {**response, "output": []}}
        if reply.thought:
            item = {"type": "reasoning", "id": "rs_1", "summary": []}
            yield {"type": "response.output_item.added", "output_index": 0, "item": item}
            place = {"item_id": "rs_1", "output_index": 0, "summary_index": 0}
            yield {
                "type": "response.reasoning_summary_part.added",
                "part": {"type": "summary_text", "text": ""},
                **place,
            }
            yield {"type": "response.reasoning_summary_text.delta", "delta": reply.thought, **place}
            yield {
                "type": "response.output_item.done",
                "output_index": 0,
                "item": {**item, "encrypted_content": SIGNATURE},
            }
        place = {"item_id": "msg_1", "output_index": 1, "content_index": 0}
        for word in reply.words:
            yield {"type": "response.output_text.delta", "delta": word, "logprobs": [], **place}
        if reply.refused:
            yield {"type": "response.refusal.delta", "delta": "I cannot help.", **place}
            yield {"type": "response.refusal.done", "refusal": "I cannot help.", **place}
        for index, each in enumerate(reply.calls, 2):
            id = secrets.token_hex(6)
            item = {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": each.name}
            added = {"output_index": index, "item": {**item, "arguments": ""}}
            yield {"type": "response.output_item.added", **added}
            delta = {"item_id": item["id"], "output_index": index, "delta": _arguments(each)}
            yield {"type": "response.function_call_arguments.delta", **delta}
        usage = {
            "input_tokens": 100,
            "output_tokens": 10,
            "total_tokens": 110,
            "input_tokens_details": {"cached_tokens": 60},
        }
        done = {**response, "status": "completed", "output": [], "usage": usage}
        yield {"type": "response.completed", "response": done}


class Anthropic:
    """https://docs.anthropic.com/en/api/messages-streaming"""

    OVERFLOW = {
        "type": "error",
        "error": {
            "type": "invalid_request_error",
            "message": "prompt is too long: 9000 tokens > 8192 maximum",
        },
    }

    @staticmethod
    def _blocks(body, role):
        return [block for m in body["messages"] if m["role"] == role for block in m["content"]]

    @classmethod
    def read(cls, body):
        for block in cls._blocks(body, "user"):
            is_result = block["type"] == "tool_result"
            if block["type"] != "image":
                yield is_result, "\n".join(_texts(block["content"] if is_result else [block]))

    @classmethod
    def signatures(cls, body):
        return [b["signature"] for b in cls._blocks(body, "assistant") if b["type"] == "thinking"]

    @classmethod
    def pictures(cls, body):
        blocks = cls._blocks(body, "user")
        inner = [
            b
            for block in blocks
            if isinstance(block.get("content"), list)
            for b in block["content"]
        ]
        return [block["source"]["data"] for block in blocks + inner if block["type"] == "image"]

    @staticmethod
    def write(model, reply):
        message = {"id": "m", "type": "message", "role": "assistant", "model": model, "content": []}
        usage = {"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 1}
        yield {"type": "message_start", "message": {**message, "usage": usage}}
        blocks = []
        if reply.thought:
            deltas = [
                {"type": "thinking_delta", "thinking": reply.thought},
                {"type": "signature_delta", "signature": SIGNATURE},
            ]
            blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
        if reply.has_words:
            blocks.append(
                (
                    {"type": "text", "text": ""},
                    ({"type": "text_delta", "text": word} for word in reply.words),
                )
            )
        for each in reply.calls:
            block = {"type": "tool_use", "id": secrets.token_hex(6), "name": each.name, "input": {}}
            blocks.append((block, [{"type": "input_json_delta", "partial_json": _arguments(each)}]))
        for index, (block, deltas) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        stop = {
            "stop_reason": "refusal" if reply.refused else "tool_use" if reply.calls else "end_turn"
        }
        yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 10}}
        yield {"type": "message_stop"}


class Gemini:
    """https://ai.google.dev/api/generate-content#method:-models.streamgeneratecontent and
    https://ai.google.dev/gemini-api/docs/thought-signatures"""

    OVERFLOW = {
        "error": {
            "code": 400,
            "status": "INVALID_ARGUMENT",
            "message": "The input token count (9000) exceeds the maximum number of tokens allowed (8192).",
        }
    }

    @staticmethod
    def _parts(body, role):
        return [part for c in body["contents"] if c["role"] == role for part in c["parts"]]

    @classmethod
    def read(cls, body):
        for part in cls._parts(body, "user"):
            if "functionResponse" in part:
                yield True, "\n".join(map(str, part["functionResponse"]["response"].values()))
            elif "text" in part:
                yield False, part["text"]

    @classmethod
    def signatures(cls, body):
        return [p.get("thoughtSignature") for p in cls._parts(body, "model") if "functionCall" in p]

    @classmethod
    def pictures(cls, body):
        parts = cls._parts(body, "user")
        parts += [
            inner for part in parts for inner in part.get("functionResponse", {}).get("parts", [])
        ]
        blobs = [part.get("inlineData") or part.get("inline_data") for part in parts]
        return [blob["data"].replace("-", "+").replace("_", "/") for blob in blobs if blob]

    @staticmethod
    def write(model, reply):
        def chunk(parts, **more):
            usage = {
                "promptTokenCount": 100,
                "cachedContentTokenCount": 60,
                "candidatesTokenCount": 10,
                "totalTokenCount": 110,
            }
            candidate = {"content": {"role": "model", "parts": parts}, **more}
            return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}

        if reply.thought:
            yield chunk([{"text": reply.thought, "thought": True}])
        for word in reply.words:
            yield chunk([{"text": word}])
        made = [
            {"functionCall": {"name": each.name, "args": each.arguments}} for each in reply.calls
        ]
        if made and reply.thought:
            made[0]["thoughtSignature"] = SIGNATURE
        yield chunk(made or [{"text": ""}], finishReason="SAFETY" if reply.refused else "STOP")


FORMATS = {
    "/chat/completions": ChatCompletions,
    "/responses": Responses,
    "/messages": Anthropic,
    ":streamGenerateContent": Gemini,
}
