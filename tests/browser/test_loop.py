"""Long tasks, small models, and models that get stuck."""

import json
import os
from itertools import pairwise

import pytest

from tests.support.model import CUT, OVERFLOW, Call, as_json, call, click, in_order, in_turn


def article(number, paragraphs=300):
    words = "The harbour council met on {0} and agreed, after a long debate, to mend pier {1}."
    body = "".join(f"<p>{words.format(f'day {number}', n)}</p>" for n in range(paragraphs))
    return f"<main><h1>Minutes {number}</h1>{body}<p>In the end, the ferry was sold.</p></main>"


def prompt_of(conversation):
    return json.dumps([conversation.body["tools"], conversation.body["messages"]])


@pytest.fixture
def archive(site):
    site.route("/minutes", lambda request: article(request.query["n"]))
    return lambda number: site.url(f"/minutes?n={number}")


def test_fifty_steps_stay_cacheable_and_keep_what_matters(agent, site, model, archive):
    form = site.page("/", "<form method=post action=/order><button>Place order</button></form>")
    site.page("/order", "Thank you")
    opening = [
        call("remember", text="The code is OTTER."),
        call("act", steps=[click("Place order")]),
    ]
    reading = [[call("navigate", url=archive(n)), call("read_page")][n % 2] for n in range(48)]
    model.script = in_turn(*opening, *reading, "Done.")
    assert agent.task("Read the minutes for me, please.", model, form).text == "Done."

    prompts = list(map(prompt_of, model.conversations))
    repeated = sum(len(os.path.commonprefix(pair)) for pair in pairwise(prompts))
    assert len(prompts) == 51
    assert repeated / sum(map(len, prompts)) >= 0.8
    assert max(len(request.body) for request in model.requests) < 200_000
    last = model.conversations[-1].text
    assert "day 2 " not in last
    for survivor in "Read the minutes for me, please.", "OTTER", '"Place order": this was done':
        assert survivor in last


def test_an_8k_model_gets_fewer_tools_and_requests_that_fit(agent, model, archive):
    reading = [[call("navigate", url=archive(n)), call("read_page")] for n in range(1, 7)]
    model.script = in_turn(*reading, "Done.")
    assert agent.task("Read on.", model, archive(0), context_tokens=8000).text == "Done."
    assert max(len(request.body) for request in model.requests) < 8000 * 3
    assert "open_tab" not in model.conversations[0].tools
    assert all("Read on." in conversation.text for conversation in model.conversations)
    assert "day 6" in model.conversations[-1].last


def test_a_task_that_cannot_fit_says_so(agent, model):
    ended = agent.task("word " * 10_000, model, context_tokens=8000)
    assert (ended.status, model.conversations) == ("failed", [])
    assert "too long for the model's context" in ended.text


@pytest.mark.parametrize("paragraphs", [200, 3000])
def test_a_summary_takes_one_call_and_has_the_last_paragraph(agent, site, model, paragraphs):
    model.script = lambda c: "Sold." if "ferry was sold" in c.last else call("read_page")
    ended = agent.task("Summarise this page", model, site.page("/", article(1, paragraphs)))
    assert (ended.text, ended.usage.model_calls) == ("Sold.", 1)
    first = model.conversations[0].last
    assert "[anchor] [focus]" in first
    assert ("read_page cursor=" in first) == (paragraphs == 3000)


def test_ollamas_context_size_and_blindness_are_respected(agent, model, archive):
    model.loaded_tokens, model.capabilities = 4096, ["tools"]
    model.script = in_turn(call("read_page"), call("navigate", url=archive(2)), "Done.")
    assert agent.task("Read on.", model, archive(1), model="ollama:scripted").text == "Done."
    assert max(len(request.body) for request in model.requests) < 4096 * 3
    assert any("OLLAMA_CONTEXT_LENGTH" in getattr(event, "text", "") for event in agent.events)


@pytest.mark.parametrize(("capabilities", "offered"), [([], False), (["vision"], True)])
def test_only_a_model_with_vision_is_offered_screenshots(agent, model, capabilities, offered):
    model.capabilities = capabilities
    agent.task("hello", model, model="ollama:scripted")
    assert ("screenshot" in model.conversations[0].tools) == offered


def test_an_overflow_and_a_cut_stream_are_got_over(agent, model, archive):
    too_long = lambda conversation: len(prompt_of(conversation)) > 20_000
    after = in_turn(["Half an ans", CUT], [], "Whole.")
    model.script = lambda conversation: OVERFLOW if too_long(conversation) else after(conversation)
    assert agent.task("Read.", model, archive(1)).text == "Whole."


def test_a_server_error_ends_the_turn_with_the_providers_words(agent, model):
    model.script = lambda _: as_json({"error": {"message": "No credit left"}}, 402)
    ended = agent.task("hello", model)
    assert (ended.status, ended.can_continue) == ("failed", True)
    assert "No credit left" in ended.text


@pytest.mark.parametrize(
    "round_and_round",
    [
        [call("act", steps=[click("Nothing")])],
        [call("find", text="a"), call("take_snapshot")],
        [call("switch_focus", tab_id="t9")],
    ],
    ids=["no effect", "a circle", "failing"],
)
def test_a_stuck_model_is_warned_and_then_stopped(agent, site, model, round_and_round):
    model.script = in_turn(*round_and_round * 20)
    ended = agent.task("go", model, site.page("/", "<button>Nothing</button>"))
    assert ended.status == "failed"
    assert "not done" in ended.text
    assert "Last tried:" in ended.text
    assert 8 <= ended.usage.model_calls <= 10
    assert model.conversations[-1].text.count("Do not repeat them") == 1


def test_coming_back_to_a_list_again_and_again_is_not_being_stuck(agent, model, archive):
    visits = [
        step
        for n in range(1, 11)
        for step in (call("navigate", url=archive(n)), call("navigate", url=archive(0)))
    ]
    model.script = in_turn(*visits, "Done.")
    assert agent.task("go", model, archive(0)).text == "Done."
    assert not any("Do not repeat them" in c.text for c in model.conversations)


@pytest.mark.parametrize(
    ("malformed", "advice"),
    [
        (Call("find", '{"text": "unclosed'), "Invalid JSON"),
        (call("browse", url="x"), "There is no tool 'browse'. Use navigate"),
        (call("find", query="x"), "find takes: text"),
        (call("act", steps=[{"do": "type", "ref": "e1"}]), "type needs text"),
    ],
)
def test_a_malformed_call_is_told_how_to_mend_it(agent, model, malformed, advice):
    model.script = in_order(malformed, "Mended.")
    assert agent.task("go", model).text == "Mended."
    assert advice in model.conversations[-1].last


@pytest.mark.parametrize(
    "budget", [{"max_cost": 0.0005}, {"max_minutes": 0.01}], ids=["cost", "time"]
)
def test_a_budget_pauses_the_turn(agent, browser, site, model, budget):
    browser.home.configure(turns=budget)
    model.script = lambda c: call(
        "open_tab", url=site.page(f"/{len(c.results)}", "a"), settle_ms=400
    )
    ended = agent.task("go", model, model="openai:gpt-5.2", key="k")
    assert (ended.status, ended.can_continue) == ("needs_user", True)
    assert ended.text.startswith(
        "Paused after $0.00" if "max_cost" in budget else "Paused after 0.01 minutes"
    )
    assert ended.usage.model_calls < 6


def test_nobody_is_asked_in_a_headless_run(home, model):
    home.configure(model)
    model.script = in_order(call("ask_user", question="Which size?"), "I need the size.")
    result = home.run("run", "buy shoes", "--headless")
    assert (result.returncode, result.stdout) == (3, "I need the size.\n")
