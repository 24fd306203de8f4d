"""One contract, against a mock of each provider's wire format."""

import asyncio
import base64
import io
import time

import msgpack
import pytest
from PIL import Image

from tabwitness.agent.catalogue import list_models
from tabwitness.agent.loop import LOOP_TOOLS
from tabwitness.agent.models import Connection
from tabwitness.agent.providers import PROVIDERS
from tabwitness.protocol.client import ModelChoice
from tabwitness.protocol.errors import ModelError, TooMuch
from tabwitness.store.records import ModelReply, Told, ToolResult
from tests.support.model import CUT, OVERFLOW, REFUSED, Thought, as_json, call, in_order, in_turn
from tests.support.wire_formats import SIGNATURE

NAMES = {
    "anthropic": "claude-sonnet-4-6",
    "openai": "gpt-5.2",
    "google": "gemini-3.8-flash",
    "openrouter": "anthropic/claude-sonnet-4.6",
}
LOCAL_NAMES = {"ollama": "scripted:latest", "compatible": "scripted"}
HELLO = [Told(text="hello")]
each_provider = pytest.mark.parametrize("prefix", PROVIDERS)


def choice(model, prefix, key="right-key"):
    url = model.url.removesuffix("/v1") if prefix in ("anthropic", "google") else model.url
    name = (NAMES | LOCAL_NAMES)[prefix]
    return ModelChoice(model=f"{prefix}:{name}", base_url=url, key=key, context_tokens=48_000)


@pytest.fixture
def run():
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture
def connection(model, prefix):
    return Connection(choice(model, prefix))


@pytest.fixture
def complete(run, connection):
    def completing(items, on_text=lambda _: None):
        return run(connection.complete("Be brief.", items, LOOP_TOOLS.values(), on_text))

    return completing


def answered(completion, **more):
    """As a new host has it after a restart: from the store."""
    stored = ModelReply.model_validate(
        msgpack.unpackb(msgpack.packb(completion.reply.model_dump()))
    )
    results = [
        ToolResult(call=c, text=f"result {n}", is_error=False, **more)
        for n, c in enumerate(stored.calls)
    ]
    return [*HELLO, stored, *results]


def jpeg(colour):
    Image.new("RGB", (8, 8), colour).save(output := io.BytesIO(), "JPEG")
    return output.getvalue()


@each_provider
def test_text_streams_and_parallel_calls_are_carried(model, complete):
    model.key = "right-key"
    first = ["Looking at both pages.", call("find", text="one"), call("find", text="two")]
    model.script = in_order(first, lambda conversation: " + ".join(conversation.results))
    completion = complete(HELLO, (drafts := []).append)
    assert drafts == ["Looking ", "Looking at both ", "Looking at both pages."]
    assert ["one" in str(c.arguments) for c in completion.reply.calls] == [True, False]
    assert complete(answered(completion)).reply.text == "result 0 + result 1"


@each_provider
def test_tokens_are_counted_and_priced_where_there_is_a_price(complete, prefix):
    usage = complete(HELLO).usage
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (100, 60, 10)
    assert 0 < usage.cost < 0.001 if prefix in NAMES else usage.cost is None


@each_provider
def test_reasoning_is_shown_and_echoed_back(model, complete):
    model.script = in_order(
        [Thought("The price is further down."), call("find", text="$")], "Done."
    )
    completion = complete(HELLO)
    assert completion.reply.reasoning == "The price is further down."
    assert not completion.reply.text
    complete(answered(completion))
    echoing = model.conversations[-1]
    assert list(echoing.wire.signatures(echoing.body)) == [SIGNATURE]


@each_provider
def test_pictures_arrive_from_the_user_and_from_a_tool(model, complete):
    model.script = in_order(call("screenshot"), "Done.")
    items = answered(complete(HELLO), jpeg=jpeg("red"))
    complete([Told(text="look", pictures=[jpeg("blue")]), *items[1:]])
    assert list(map(base64.b64decode, model.conversations[-1].pictures)) == [
        jpeg("blue"),
        jpeg("red"),
    ]


@pytest.mark.parametrize("prefix", ["anthropic", "openrouter"])
def test_cache_markers_are_sent_where_caching_needs_them(model, complete):
    complete(HELLO)
    assert '"cache_control":{"type":"ephemeral"' in model.requests[-1].body.replace(" ", "")


@each_provider
def test_a_429_is_waited_out(model, complete):
    times = []
    limited = as_json({"error": {"code": 429, "message": "Slow down"}}, 429, **{"Retry-After": "1"})
    model.script = lambda _: (
        times.append(time.monotonic()) or (limited if len(times) == 1 else "OK")
    )
    assert complete(HELLO).reply.text == "OK"
    assert times[1] - times[0] >= 1


@each_provider
@pytest.mark.parametrize("reply", [["The price is $1", CUT], []], ids=["cut", "empty"])
def test_a_cut_or_empty_reply_is_no_answer_and_is_worth_another_try(model, complete, reply):
    model.script = lambda _: reply
    with pytest.raises(ModelError) as raised:
        complete(HELLO)
    assert raised.value.passing


@each_provider
def test_a_refusal_is_named_and_not_tried_again(model, complete):
    model.script = lambda _: [REFUSED]
    with pytest.raises(ModelError, match="refused to answer") as raised:
        complete(HELLO)
    assert not raised.value.passing


@each_provider
def test_an_overflow_lowers_the_context_until_it_cannot(model, complete, connection):
    model.script = lambda _: OVERFLOW
    for tokens in 24_000, 12_000, 6000, 4000:
        with pytest.raises(TooMuch):
            complete(HELLO)
        assert connection.context_tokens == tokens
    with pytest.raises(ModelError, match="too long") as raised:
        complete(HELLO)
    assert not isinstance(raised.value, TooMuch)


@each_provider
def test_a_wrong_key_is_explained(model, complete, run, prefix):
    model.key = "another-key"
    with pytest.raises(ModelError, match=r"refused the API key \(Incorrect API key\)") as raised:
        complete(HELLO)
    assert raised.value.setup
    with pytest.raises(ModelError, match="refused the API key"):
        run(list_models(choice(model, prefix)))


@each_provider
def test_the_models_for_chat_are_listed(model, run, prefix):
    model.key = "right-key"
    assert run(list_models(choice(model, prefix))) == ["newer", "scripted"]


@pytest.mark.parametrize("prefix", ["compatible"])
class TestOtherServers:
    def test_one_is_never_sent_the_key_for_openai(self, model, run, prefix, monkeypatch):
        monkeypatch.setenv("OPENAI_API_KEY", "canary")
        run(Connection(choice(model, prefix, None)).complete("", HELLO, [], lambda _: None))
        assert "canary" not in str(model.requests)

    def test_a_reply_that_is_no_completion_names_the_address(self, model, complete):
        model.script = lambda _: as_json({"hello": 1})
        with pytest.raises(ModelError, match=model.url):
            complete(HELLO)

    def test_one_that_refuses_pictures_is_known_to_be_blind(self, model, complete, connection):
        model.script = in_turn(as_json({"error": {"message": "image input is not supported"}}, 400))
        with pytest.raises(TooMuch):
            complete([Told(text="look", pictures=[jpeg("red")])])
        assert not connection.sees_images
