"""Opt-in: `TABWITNESS_TEST_MODEL=ollama:NAME uv run pytest tests/test_local_model.py`.

It proves the wire format against a real server. It says nothing of how well a model does tasks.
"""

import json
import os

import pytest

MODEL = os.environ.get("TABWITNESS_TEST_MODEL")


@pytest.mark.skipif(not MODEL, reason="set TABWITNESS_TEST_MODEL to run a real local model")
@pytest.mark.timeout(900)
def test_a_real_local_model_calls_a_tool_and_takes_its_result(home, site):
    address = {"base_url": url} if (url := os.environ.get("TABWITNESS_TEST_BASE_URL")) else {}
    home.configure(**address, turns={"max_steps": 2}, context_tokens=8000)
    page = site.page("/kettle", "<h1>Steel kettle</h1><p>Price: $24.50</p>")
    task = f"Use the navigate tool to open {page}"
    result = home.run("run", task, "--headless", "--json", seconds=880, TABWITNESS_MODEL=MODEL)
    usage = json.loads(result.stdout)["usage"]
    assert site.received("/kettle"), result.stderr
    assert usage["model_calls"] == 2, result.stdout
    assert usage["input_tokens"] > 1000
