"""History, settings, first run, and how the panel serves people who differ."""

import json
import re
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

import tabwitness
from tabwitness.install.bundled import extension_folder
from tabwitness.protocol import events
from tabwitness.store.database import Database
from tabwitness.store.records import SessionRecord
from tabwitness.store.store import Store
from tests.support.chromium import PANEL
from tests.support.model import call, click, in_order
from tests.support.tour import THEMES, tour
from tests.support.waiting import until

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"


def test_chats_are_searched_renamed_exported_resumed_and_deleted(chat, browser, model):
    model.script = lambda c: (
        "A Walrus <img src=x>." if "animal" in c.last else f"Said {len(c.said)}."
    )
    panel = chat()
    panel.say("name an animal")
    panel.shows("Walrus")
    panel.click("[aria-label='New chat']")
    panel.say("something else")
    panel.shows("Said 1.")

    panel.click("[aria-label=Chats]")
    panel.fill("[type=search]", "WALRUS name")
    until(lambda: panel.texts(".pick span") == ["name an animal"])
    panel.click("[aria-label='Rename name an animal']")
    panel.fill(".listed input", "Zoo 动物")
    panel.click(".listed button", "Save")
    panel.click("[aria-label='Export Zoo 动物']")
    exported = browser.home.downloaded("Zoo*.md").decode()
    assert re.search("name an animal.*A Walrus &lt;img", exported, re.S)

    panel.click(".pick", "Zoo")
    panel.say("and again")
    panel.shows("Said 2.")
    panel.click("[aria-label=Chats]")
    panel.click("[aria-label='Delete Zoo 动物']")
    panel.click("button", "Delete")
    until(lambda: "Zoo" not in panel.text)
    until(
        lambda: (
            not any(
                b"Walrus" in file.read_bytes() for file in browser.home.profile.glob("store.db*")
            )
        )
    )
    assert "something else" in panel.texts(".pick span")


def test_a_hidden_chat_that_needs_the_user_is_marked(chat, browser, model):
    gate = model.gate()
    model.script = in_order([gate.wait, call("ask_user", question="Which?")], "Thanks.")
    panel = chat()
    panel.say("first")
    panel.shows("Thinking")
    panel.click("[aria-label='New chat']")
    gate.set()
    until(lambda: panel.texts(".dotted"))
    panel.click("[aria-label=Chats]")
    panel.shows("Needs you")
    panel.click(".pick", "first")
    panel.shows("Which?")


def test_preferences_are_saved_and_reach_the_model(chat, browser, model):
    panel = chat()
    panel.click("[aria-label=Settings]")
    panel.fill("[name=instructions]", 'Answer in "German" {always}.')
    panel.fill("[name=limit]", "3")
    panel.click("[name=groups]")
    panel.click("#preferences button", "Save")
    panel.shows("Saved")
    assert "[tabs]\nlimit = 3\ngroups = false" in (browser.home.path / "config.toml").read_text()
    panel.click("[aria-label=Settings]")
    panel.say("hello")
    panel.shows("OK")
    assert 'Answer in "German" {always}.' in model.conversations[-1].body["messages"][0]["content"]


def test_first_run_offers_a_key_in_the_environment_and_local_servers(launch, home, model):
    (home.path / "config.toml").unlink()
    found = {
        "OLLAMA_HOST": f"127.0.0.1:{model.server_port}",
        "LMSTUDIO_BASE_URL": model.url,
        "GEMINI_API_KEY": "canary",
    }
    panel = launch(environment=found).open_panel()
    panel.shows("Use LM Studio, running on this computer")
    assert "Use the key in GEMINI_API_KEY" in panel.texts(".offer")
    panel.click(".offer", "Use Ollama")
    until(lambda: panel.texts("[name=model] option"))
    panel.click("button", "Connect")
    panel.shows("What shall I do?")
    assert '"ollama:newer"' in (home.path / "config.toml").read_text()
    assert "canary" not in str(model.requests)


def test_a_long_chat_opens_on_its_end_and_scrolls_back(chat, browser):
    with closing(Database(browser.home.profile / "store.db")) as database:
        store = Store(database)
        with store.transaction():
            store.save_session(
                SessionRecord(
                    id="long", kind="chat", name="Long", browser_run="", updated=4e9, closed=True
                )
            )
            for n in range(2000):
                store.events.append("long", events.StepStarted(call=str(n), summary=f"Step {n}"))
                store.events.append(
                    "long", events.StepEnded(call=str(n), ok=True, did=[], detail="x" * 2000)
                )
    panel = chat()
    panel.click("[aria-label=Chats]")
    panel.click(".pick", "Long")
    panel.shows("Step 1999")
    assert len(panel.texts(".step")) == 100
    top_step = "document.elementFromPoint(100, 200).closest('.log > *')?.innerText.trim()"
    before = panel.eval(f"document.querySelector('.log').scrollTop = 12, {top_step}")
    until(lambda: len(panel.texts(".step")) == 200)
    assert panel.eval(top_step) == before
    assert panel.texts(".step")[::199] == ["Step 1800", "Step 1999"]


def test_every_state_fits_320_px_and_passes_axe_in_both_themes(launch, home, site, model):
    faults = []
    for name, panel in tour(launch, home, site, model):
        if not panel.eval("Boolean(window.axe)"):
            panel.eval(AXE.read_text())
        for theme in THEMES:
            panel.wear(theme)
            found = panel.eval("axe.run({preload: false}).then(({violations}) => violations)")
            faults += [
                (name, theme, f["id"], f["nodes"][0]["html"])
                for f in found
                if f["impact"] in ("serious", "critical")
            ]
        overflowing = "[...document.querySelectorAll('body, .sheet, .log, .composer, header')].some(e => e.scrollWidth > e.clientWidth)"
        faults += [(name, "overflows")] if panel.eval(overflowing) else []
    assert faults == []


def test_the_panel_speaks_chinese_cards_and_steps_included(launch, home, site, model):
    home.configure(model)
    browser = launch(environment={"LANGUAGE": "zh_CN"})
    site.page("/order", "Thanks")
    browser.open(
        site.page(
            "/",
            "<form method=post action=/order><button>Buy on time</button></form>",
            host="careful.test",
        )
    )
    model.script = in_order(call("act", steps=[click("Buy on time")]), "好了")
    panel = browser.open_panel()
    if panel.eval("chrome.i18n.getUILanguage()") != "zh-CN":
        pytest.skip("needs the browser's Chinese translation")
    panel.shows("需要我做什么？")
    panel.say("买")
    panel.shows('在 careful.test 上点击 button "Buy on time"吗？')
    panel.answer("允许")
    panel.shows("好了")
    assert panel.texts(".step")[0] == "查看页面"


def test_both_languages_have_every_message_and_the_hosts_are_still_its_words():
    english, chinese = (
        json.loads((extension_folder() / f"_locales/{each}/messages.json").read_bytes())
        for each in ("en", "zh_CN")
    )
    slots = lambda catalogue: {
        key: set(re.findall(r"\$\d", each["message"])) for key, each in catalogue.items()
    }
    assert slots(english) == slots(chinese)
    source = "".join(
        file.read_text() for file in Path(tabwitness.__file__).parent.rglob("*.py")
    ).lower()
    sentences = [
        each["message"].lower() for key, each in english.items() if key.startswith("host_")
    ]
    pieces = {
        piece.strip(" .?:")
        for sentence in sentences
        for piece in re.split(r"\$\d|: this ", sentence)
    }
    assert {piece for piece in pieces if piece not in source} == set()


@pytest.mark.parametrize(
    ("protocol", "title"), [(0, "host is too old"), (99, "extension is too old")]
)
def test_a_host_of_another_version_is_named(launch, home, protocol, title):
    browser = launch()
    launcher = next(home.path.glob("**/launcher.sh"))
    other = f"-c 'import tabwitness.protocol as p; p.PROTOCOL_VERSION = {protocol}; from tabwitness.server.native import main; main()'"
    mended = launcher.read_text()
    launcher.write_text(mended.replace("-m tabwitness.server.native", other))
    panel = browser.open_panel()
    browser.kill_host()
    panel.shows(title)
    launcher.write_text(mended)
    panel.shows("Connect a model")


def test_the_keyboard_shortcut_opens_the_panel(launch, display):
    browser = launch(display=display)
    keys = ["xdotool", "mousemove", "600", "400", "click", "1", "key", "alt+shift+k"]
    subprocess.run(keys, env={"DISPLAY": display, "PATH": "/usr/bin:/bin"}, check=True)
    assert until(lambda: browser.devtools.targets("page", PANEL))


def test_the_first_screen_offers_the_demo_with_no_model(launch):
    browser = launch()
    panel = browser.open_panel()
    panel.click("button", "See a demo")
    panel.shows("Rows: 7 · all verified", 40)
    panel.shows("Reserved for Demo customer")
    (group,) = browser.titled("✅ Tabwitness")
    assert len(browser.tabs(groupId=group["id"])) == 2
