import pytest

from tabwitness.agent.providers import choose_model, save_key
from tabwitness.protocol.errors import SetupError
from tabwitness.settings import LiveSettings, Settings, load_settings, save_model


@pytest.fixture(autouse=True)
def config(home):
    with home.active():
        yield home.path / "config.toml"


def test_a_file_saved_on_windows_reads_the_same(config):
    config.write_bytes(b"\xef\xbb\xbf[tabs]\r\nlimit = 3\r\n")
    assert load_settings().tabs.limit == 3


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"[tabs]\nlimt = 3", "tabs.limt"),
        (b"[tabs]\nlimit = 0", "tabs.limit"),
        ("a = 1".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_wrong_file_names_the_cause(config, content, words):
    config.write_bytes(content)
    with pytest.raises(SetupError, match=words):
        load_settings()


def test_a_file_that_breaks_keeps_the_last_good_policy(config):
    config.write_text('[sites]\nblock = ["a.com"]')
    live = LiveSettings()
    config.write_text("[sites]\nblock = oops\n")
    assert live().sites.block == ["a.com"]
    assert "line 2" in live.problem
    config.write_text('[sites]\nblock = ["other.com"]')
    assert (live().sites.block, live.problem) == (["other.com"], None)


def test_saving_a_model_keeps_the_rest_of_the_file(config):
    config.write_text("# mine\n[tabs]\nlimit = 3\n")
    save_model("ollama:qwen3", None)
    assert "# mine" in config.read_text()
    assert (load_settings().model, load_settings().tabs.limit) == ("ollama:qwen3", 3)


def test_a_saved_key_goes_only_to_the_address_that_it_was_saved_for():
    save_key("openai:a", None, "secret")
    assert choose_model(Settings(model="openai:b"), in_panel=True).key == "secret"
    with pytest.raises(SetupError, match="needs an API key"):
        choose_model(
            Settings(model="openai:b", base_url="https://elsewhere.test/v1"), in_panel=True
        )
