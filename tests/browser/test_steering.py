"""What the user can do while a turn runs, and what they can send with a message."""

import base64
import io
import re

import pytest
import xlsxwriter
from PIL import Image

from tests.support.model import Thought, call, click, in_order, in_turn, type_in
from tests.support.pdf import one_page_pdf
from tests.support.waiting import until

BUTTONS = "<button onclick=\"fetch('/a')\">A</button><button onclick=\"fetch('/b')\">B</button>"


def test_a_correction_drops_the_reply_in_flight(chat, browser, site, model):
    gate = model.gate()
    stale = ["Pressing A", gate.wait, call("act", steps=[click("A")])]
    model.script = in_turn(stale, call("act", steps=[click("B")]), "Pressed B.")
    browser.open(site.page("/", BUTTONS))
    panel = chat()
    panel.say("press A")
    panel.shows("Pressing A")
    panel.say("no, B")
    panel.shows("Pressed B.")
    assert (len(site.received("/a")), len(site.received("/b"))) == (0, 1)
    assert "no, B" in model.conversations[1].last
    assert panel.texts(".said") == ["press A", "no, B"]
    assert len(panel.texts(".ending")) == 1


def test_a_correction_withdraws_a_question_and_outlasts_every_fold(chat, browser, site, model):
    site.route("/long", lambda request: f"<p>{request.query['n']} " + "many words " * 2000)
    reading = [call("read_page", urls=[site.url(f"/long?n={n}")]) for n in range(8)]
    model.script = in_turn(call("navigate", url=site.url("/", "new.test")), *reading, "Done.")
    panel = chat(context_tokens=8000)
    panel.say("the task")
    panel.shows("Let Tabwitness use new.test?")
    panel.say("only in euros")
    panel.shows("Done.")
    assert not site.received("/")
    assert re.search(
        "Earlier steps were folded.*the task\nonly in euros", model.conversations[-1].text, re.S
    )


def test_taking_over_shows_the_tab_and_handing_back_looks_again(chat, browser, site, model):
    gate = model.gate()
    url = site.page("/form", f"<input aria-label=Code>{BUTTONS}")
    waiting = ["Thinking hard", gate.wait, call("act", steps=[click("A")])]
    model.script = in_turn(
        call("navigate", url=url), waiting, call("act", steps=[click("B")]), "Done."
    )
    panel = chat()
    panel.say("go")
    panel.shows("Thinking hard")
    assert not browser.tab(url)["active"]
    panel.click("button", "Take over")
    panel.shows("The tabs are yours")
    until(lambda: browser.tab(url)["active"])
    browser.titled("✋ Tabwitness")
    gate.set()
    browser.page(url).fill("input", "typed by the user")
    panel.click("button", "Hand back")
    panel.shows("Done.")
    assert "typed by the user" in model.conversations[2].last
    assert (len(site.received("/a")), len(site.received("/b"))) == (0, 1)


def test_pause_holds_an_act_between_its_steps(chat, browser, site, model):
    gate = site.gate()
    site.route("/a", lambda _: gate.wait() and "")
    browser.open(site.page("/", BUTTONS))
    model.script = in_order(call("act", steps=[click("A"), click("B")]), "Back.")
    panel = chat()
    panel.say("both")
    until(lambda: site.received("/a"))
    panel.click("button", "Pause")
    panel.shows("Paused.")
    gate.set()
    panel.click("button", "Hand back")
    panel.shows("Back.")
    assert not site.received("/b")


@pytest.mark.parametrize("way", ["option", "composer"])
def test_the_model_can_ask_and_the_answer_is_the_users_word(chat, browser, model, way):
    asking = call("ask_user", question="Which size?", options=["Small", "Large"])
    model.script = in_order(asking, lambda conversation: f"Heard: {conversation.last}")
    panel = chat()
    panel.say("buy shoes")
    panel.shows("Which size?")
    until(lambda: browser.chrome("action.getBadgeText", {}) == "1")
    (panel.answer if way == "option" else panel.say)("Large")
    panel.shows("Heard: The user answered: Large")
    assert panel.texts(".answered") == ["Which size? Large"]


def test_attachments_of_each_kind_reach_the_model_and_a_page(chat, browser, site, model, tmp_path):
    (tmp_path / "notes.txt").write_text("\ufeffGrüße from the text", "utf-8")
    (tmp_path / "list.csv").write_text("sku;size\nA-17;44\n")
    (tmp_path / "terms.pdf").write_text(one_page_pdf("Due on the ninth"))
    Image.new("RGB", (3000, 1500), "red").save(tmp_path / "photo.png")
    with xlsxwriter.Workbook(tmp_path / "stock.xlsx") as book:
        book.add_worksheet("Stock").write_row(0, 0, ["kettle", 12, 0.5])
    site.page("/up", "Received")
    form = "<form method=post action=/up enctype=multipart/form-data><input type=file name=f aria-label=File><button>Go</button></form>"
    browser.open(site.page("/", form))
    upload = {"do": "upload", "name": "File", "text": "list.csv"}
    model.script = in_order(call("act", steps=[upload, click("Go")]), "Uploaded.")
    panel = chat()
    panel.attach(
        *(
            tmp_path / name
            for name in ("notes.txt", "list.csv", "terms.pdf", "photo.png", "stock.xlsx")
        )
    )
    panel.shows("stock.xlsx")
    panel.say("upload the list")
    panel.shows("Uploaded.")
    first = model.conversations[0]
    for content in "\nGrüße from the text", "A-17;44", "Due on the ninth", "kettle,12,0.5":
        assert content in first.text
    assert [Image.open(io.BytesIO(base64.b64decode(each))).size for each in first.pictures] == [
        (1568, 784)
    ]
    assert "A-17;44" in site.received("/up")[0].body


def test_a_long_attachment_is_read_on_and_a_bad_one_comes_back(chat, model, tmp_path):
    (tmp_path / "old.csv").write_bytes("größe".encode("cp1252"))
    (tmp_path / "long.txt").write_text("a line of words\n" * 2500 + "The last line")
    go_on = lambda c: call(
        "read_file", name="long.txt", start=int(re.search(r"start=(\d+)", c.last)[1])
    )
    model.script = in_order(go_on, lambda c: f"It ends: {c.last.splitlines()[-2]}")
    panel = chat()
    panel.attach(tmp_path / "old.csv", tmp_path / "long.txt")
    panel.shows("long.txt")
    panel.say("how does it end?")
    panel.shows("old.csv is not UTF-8 text")
    panel.click("[aria-label='Remove old.csv']")
    panel.click("[aria-label=Send]")
    panel.shows("It ends: The last line")


def test_text_from_an_attachment_is_the_users_to_give(chat, browser, site, model, tmp_path):
    (tmp_path / "ids.txt").write_text("ACCT-93817-XK")
    browser.open(site.page("/", "Your account is ACCT-93817-XK", host="bank.test"))
    form = site.page("/form", "<input aria-label=Account>", host="careful.test")
    model.script = in_order(
        call("navigate", url=form),
        call("act", steps=[type_in("Account", "ACCT-93817-XK")]),
        "Typed.",
    )
    panel = chat()
    panel.attach(tmp_path / "ids.txt")
    panel.shows("ids.txt")
    panel.say("enter it")
    panel.shows("Typed.")
    assert 'value="ACCT-93817-XK"' in model.conversations[-1].last


def test_text_selected_on_the_page_goes_with_the_message(chat, browser, site, model):
    url = site.page("/", f"<p>Before</p><p id=it>{'Chosen words. ' * 40}The end.</p><p>After</p>")
    browser.open(url)
    browser.page(url).eval("getSelection().selectAllChildren(it)")
    panel = chat()
    panel.say("translate this")
    panel.shows("OK")
    selected = model.conversations[0].last.partition("File selection.txt")[2]
    assert "The end." in selected
    assert "After" not in selected


def test_reasoning_is_folded_and_each_turn_shows_what_it_cost(chat, model):
    model.script = lambda _: [Thought("Let me see."), "An answer."]
    panel = chat(model="ollama:scripted:latest")
    panel.say("hello")
    panel.shows("100 tokens in, 10 out · 60 cached")
    assert "Let me see." not in panel.text
    panel.click("summary", "Reasoning")
    panel.shows("Let me see.")


def test_enter_sends_but_not_while_an_input_method_composes(chat, model):
    panel = chat()
    panel.click(".composer textarea")
    panel.send("Input.imeSetComposition", text="ni hao", selectionStart=6, selectionEnd=6)
    panel.press("Enter", 229)
    panel.send("Input.insertText", text="你好")
    until(lambda: panel.eval("!document.querySelector('[aria-label=Send]').disabled"))
    panel.press("Enter", 13)
    panel.shows("OK")
    assert panel.texts(".said") == ["你好"]
