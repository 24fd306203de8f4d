"""Real libraries from npm, in visible and hidden tabs, each judged by its own `state()`."""

import json
import re
from pathlib import Path

import pytest

from build.javascript import run_tool
from tests.support.client import ref_of
from tests.support.model import click, type_in

HERE = Path(__file__).parent
START = "\n".join(f"line {n}" for n in range(200))
MAC = {
    "userAgent": "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) Chrome/156.0.0.0 Safari/537.36",
    "platform": "MacIntel",
}


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    options = [
        "--bundle",
        "--minify",
        "--jsx=automatic",
        "--tsconfig-raw={}",
        "--loader:.ttf=empty",
        "--log-level=error",
    ]
    run_tool("esbuild", "pages/*.jsx", *options, f"--outdir={folder}", folder=HERE)
    return folder


@pytest.fixture(params=["hidden", "visible"])
def visit(request, agent, browser, site, bundles):
    """Opens a library's page. Returns its view, and a function that gives the library's state."""
    site.folders["bundles"] = bundles

    def open_page(library, mac=False):
        name, _, query = library.partition("?")
        agent("navigate", url=site.page("/blank", "blank"))
        page = browser.page(site.url("/blank"))
        if request.param == "visible":
            browser.chrome("tabs.update", browser.tab(site.url("/blank"))["id"], {"active": True})
        if mac:
            page.send("Emulation.setUserAgentOverride", **MAC)
        style = (
            f"<link rel=stylesheet href=/bundles/{name}.css>" * (bundles / f"{name}.css").exists()
        )
        body = f"<div id=root></div><script>START = {json.dumps(START)}</script><script src=/bundles/{name}.js></script>"
        view = agent("navigate", url=f"{site.page('/', style + body)}?{query}")
        assert page.eval("document.visibilityState") == request.param
        assert page.eval("navigator.platform").startswith("Mac") == mac
        return view, lambda: page.eval("state()")

    return open_page


@pytest.mark.parametrize("mac", [False, True], ids=["linux", "mac"])
@pytest.mark.parametrize(
    "library", ["prosemirror", "lexical", "quill", "codemirror", "monaco", "monaco?textarea"]
)
def test_editors(visit, agent, library, mac):
    view, state = visit(library, mac)
    editor = {"do": "type", "ref": re.search(r"textbox[^\[\n]*\[(e\d+)\]", view)[1]}
    agent.act(
        editor | {"text": " last", "append": True}, editor | {"text": "first ", "prepend": True}
    )
    assert state() == f"first {START} last"
    text = 'call("a", [1]) {\nnext <b>line'
    agent.act(editor | {"text": text})
    assert state() == text
    agent.act(editor | {"text": ""})
    assert state() == ""


def select(name, text):
    return {"do": "select", "name": name, "text": text}


def test_react_select(visit, agent):
    _, state = visit("react-select")
    agent.act(select("Fruit", "Cherry"), select("Remote", "Date"))
    assert state() == {"fruit": "Cherry", "remote": "Date"}
    assert "no one option" in agent.act_fails("rejected", select("Fruit", "Mango"))


def test_mui(visit, agent):
    view, state = visit("mui")
    size = re.search(r'combobox "Size[^"]*" \[(e\d+)\]', view)[1]
    agent.act(
        {"do": "select", "ref": size, "text": "Large"},
        select("City", "Paris"),
        {"do": "check", "name": "Gift"},
        type_in("Volume", "35"),
        click("Details"),
        type_in("Note", "hello"),
        click("Done"),
        {"do": "uncheck", "name": "Gift"},
    )
    assert state() == {
        "size": "Large",
        "city": "Paris",
        "gift": False,
        "volume": 35,
        "open": False,
        "note": "hello",
    }


def test_radix(visit, agent):
    _, state = visit("radix")
    reply = agent.act(
        select("Size", "Large"),
        click("Actions"),
        click("Archive"),
        {"do": "right_click", "name": "A file"},
        click("Rename"),
        {"do": "check", "name": "Alerts"},
        type_in("Volume", "25"),
        {"do": "hover", "name": "Author"},
    )
    assert "Joined in 2020" in reply
    assert state() == {
        "size": "Large",
        "archived": True,
        "renamed": True,
        "alerts": True,
        "volume": [25],
    }


def test_flatpickr(visit, agent):
    _, state = visit("flatpickr")
    assert "calendar" in agent.act_fails("rejected", type_in("Day", "2027-03-09"))
    agent.act(click("Day"), select("Month", "March"), click("March 9, 2027"))
    assert state() == "2027-03-09"


def test_imask(visit, agent):
    _, state = visit("imask")
    assert "(555) 123-4567" in agent.act(type_in("Phone", "5551234567"))
    assert state() == "5551234567"
    agent.act_fails("rejected", type_in("Phone", "letters"))


@pytest.mark.parametrize("library", ["sortable", "sortable?pointer", "dnd-kit"])
def test_sortable_lists(visit, agent, library):
    _, state = visit(library)
    agent.act({"do": "drag", "name": "One", "to": "Three"})
    assert state() == ["Two", "Three", "One", "Four"]
    agent.act({"do": "drag", "name": "Four", "to": "Two"})
    assert state() == ["Four", "Two", "Three", "One"]


def test_a_virtual_list(visit, agent):
    view, state = visit("virtual")
    assert "may hold only the rows near" in view
    assert re.findall(r"Row (\d+)", agent("read_page")) == [str(n) for n in range(500)]
    agent.act({"do": "click", "ref": ref_of(agent("find", text="Row 400"), "Row 400")})
    assert state() == [400]
