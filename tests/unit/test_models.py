import asyncio

import pytest

from tabwitness.agent.models import Connection
from tabwitness.agent.providers import PROVIDERS
from tabwitness.protocol.client import ModelChoice
from tabwitness.protocol.errors import ModelError
from tabwitness.store.records import Told, ToolResult
from tabwitness.tools.registry import LOOP_TOOLS
from tests.support.model import call, in_order
from tests.support.web import Response


def connect(model, prefix, key="right-key"):
    name = "maker/model" if prefix == "openrouter" else "model"
    url = model.url.removesuffix("/v1") if prefix in ("anthropic", "google") else model.url
    return Connection(
        ModelChoice(model=f"{prefix}:{name}", base_url=url, key=key, context_tokens=48_000)
    )


async def complete(connection, items, drafts=None):
    on_text = (drafts if drafts is not None else []).append
    return await connection.complete("Be brief.", items, LOOP_TOOLS.values(), on_text)


@pytest.mark.parametrize("prefix", PROVIDERS)
def test_each_provider_streams_text_and_carries_parallel_calls(model, prefix):
    model.key = "right-key"
    first = ["Looking at both pages.", call("find", text="one"), call("find", text="two")]
    model.script = in_order(first, lambda conversation: " + ".join(conversation.results))

    async def converse():
        connection, drafts = connect(model, prefix), []
        items = [Told(text="compare")]
        completion = await complete(connection, items, drafts)
        assert drafts == ["Looking ", "Looking at both ", "Looking at both pages."]
        assert (completion.usage.input_tokens, completion.usage.output_tokens) == (100, 10)
        items.append(completion.reply)
        for n, each in enumerate(completion.reply.calls):
            assert ("one", "two")[n] in str(each.arguments)
            items.append(ToolResult(call=each, text=f"result {n}", is_error=False))
        return (await complete(connection, items)).reply.text

    assert asyncio.run(converse()) == "result 0 + result 1"


@pytest.mark.parametrize("prefix", PROVIDERS)
def test_each_provider_explains_a_wrong_key(model, prefix):
    model.key = "right-key"
    with pytest.raises(ModelError, match=r"refused the API key \(Incorrect API key\)") as raised:
        asyncio.run(complete(connect(model, prefix, "wrong"), [Told(text="hello")]))
    assert raised.value.setup


def test_a_compatible_server_is_never_sent_the_key_for_openai(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "canary")
    asyncio.run(complete(connect(model, "compatible", None), [Told(text="hello")]))
    assert "canary" not in str(model.requests)


def test_a_reply_that_is_no_completion_names_the_address(model):
    model.script = lambda _: Response('{"hello": 1}', headers={"Content-Type": "application/json"})
    with pytest.raises(ModelError, match=model.url):
        asyncio.run(complete(connect(model, "compatible"), [Told(text="hello")]))
