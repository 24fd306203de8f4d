"""What real pages do that makes them hard to see and to operate."""

import io

import pytest
from PIL import Image

from tests.support.client import ref_of
from tests.support.model import call, click, in_order, type_in
from tests.support.waiting import until
from tests.support.web import Response

HIT = "onclick=\"fetch('/hit')\""


def test_things_that_only_a_script_makes_clickable_and_styled_checkboxes(agent, site):
    page = """<div id=plain>Plain</div><div style=cursor:pointer>Pointer</div>
    <input id=box type=checkbox hidden><label for=box>Styled</label>
    <script>plain.addEventListener('click', () => fetch('/hit'))</script>"""
    view = agent("navigate", url=site.page("/", page))
    assert view.splitlines()[1:] == [
        'clickable "Plain" [e1]',
        'clickable "Pointer" [e2]',
        'checkbox "Styled" [e3]',
    ]
    assert '"Styled" [e3] checked' in agent.act(click("Plain"), {"do": "check", "ref": "e3"})
    assert site.received("/hit")


def test_forms_in_nested_frames_of_either_origin(agent, site):
    site.page("/sent", "Received")
    form = "<form action=/sent><input aria-label={0} name=v><button>OK {0}</button></form>"
    far = site.page("/far", form.format("Far"), host="other.test")
    near = site.page("/near", f"{form.format('Near')}<iframe src={far}></iframe>")
    view = agent(
        "navigate", url=site.page("/", f"<iframe src={near} width=500 height=300></iframe>")
    )
    assert '\n    textbox "Far"' in view
    assert "Received" in agent.act(
        {"do": "type", "ref": ref_of(view, "Far"), "text": "1", "submit": True}
    )
    agent.act(type_in("Near", "2"), click("OK Near"))
    assert [(r.host, r.query["v"]) for r in site.received("/sent")] == [
        ("other.test", "1"),
        ("shop.test", "2"),
    ]


def test_a_frame_that_its_parent_has_covered_is_not_clicked(agent, browser, site):
    inner = site.page("/inner", f"<button {HIT}>Go</button>", host="other.test")
    url = site.page("/", f"<iframe src={inner}></iframe><dialog id=d aria-label=Cookies>?</dialog>")
    ref = ref_of(agent("navigate", url=url), "Go")
    browser.page(url).eval("d.showModal()")
    assert "Cookies" in agent.act_fails("covered", {"do": "click", "ref": ref})
    assert not site.received("/hit")


def test_a_combobox_that_makes_its_options_elsewhere_after_a_click(agent, site):
    page = """<div id=c role=combobox aria-label=Size tabindex=0>None</div><script>
    c.onclick = () => setTimeout(() => document.body.insertAdjacentHTML('beforeend',
        '<ul role=listbox onclick="c.textContent = event.target.textContent; this.remove()"><li role=option>S<li role=option>L</ul>'), 100)
    </script>"""
    agent("navigate", url=site.page("/", page))
    assert 'value="L"' in agent.act({"do": "select", "name": "Size", "text": "L"})


def test_an_editor_whose_model_listens_only_to_beforeinput(agent, browser, site):
    page = """<div id=e contenteditable aria-label=Body>old</div><script>let model = 'old';
    e.addEventListener('beforeinput', event => { event.preventDefault(); e.textContent = model = event.data })</script>"""
    agent("navigate", url=(url := site.page("/", page)))
    agent.act(type_in("Body", "new text"))
    assert browser.page(url).eval("model") == "new text"


def test_buttons_that_are_drawn_again_in_another_order(agent, browser, site):
    page = """<div id=l></div><script>draw = names => l.innerHTML = names.map(n => `<button onclick="fetch('/hit/${n}')">${n}</button>`).join('');
    draw(['Keep', 'Drop'])</script>"""
    url = site.page("/", page)
    ref = ref_of(agent("navigate", url=url), "Keep")
    browser.page(url).eval("[l.firstChild.textContent, l.lastChild.textContent] = ['Drop', 'Keep']")
    assert 'is now button "Drop"' in agent.act_fails("stale_ref", {"do": "click", "ref": ref})
    ref = ref_of(agent("take_snapshot"), "Keep")
    browser.page(url).eval("draw(['Drop', 'Keep'])")
    agent.act_fails("stale_ref", {"do": "click", "ref": ref})
    assert len(site.requests) == 1


def test_a_page_that_draws_itself_in_frames_is_read_whole_in_the_background(agent, browser, site):
    page = """<p id=lazy></p><script>let n = 0;
    requestAnimationFrame(function draw() { document.body.append(`row ${n} `); if (++n < 20) requestAnimationFrame(draw) });
    new IntersectionObserver(([entry]) => lazy.append(entry.isIntersecting ? 'seen' : '')).observe(document.body)</script>"""
    url = site.page("/", page)
    view = agent("navigate", url=url)
    assert browser.page(url).eval("document.hidden")
    assert "row 19" in view
    assert "seen" in view
    until(lambda: browser.chrome("scripting.getRegisteredContentScripts") == [])


def test_a_search_leaves_no_script_waiting_for_the_address_of_its_form(agent, browser, site):
    site.page("/search", "Two kettles")
    form = "<form action=/search><input name=q value=kettle><button>Search</button></form>"
    agent("navigate", url=site.page("/", form))
    assert "Two kettles" in agent.act(click("Search"))
    assert browser.chrome("scripting.getRegisteredContentScripts") == []


def test_a_page_that_cannot_draw_hidden_says_so(agent, site):
    page = "<body><script>document.hidden || document.body.append('drawn')</script>"
    assert "only when its tab is visible" in agent("navigate", url=site.page("/", page))


def test_hover_opens_a_css_menu_from_another_origins_sheet(agent, site):
    css = "ul { display: none } @media screen { nav:hover ul { display: block } }"
    sheet = site.route(
        "/menu.css", Response(css, headers={"Content-Type": "text/css"}), "other.test"
    )
    page = f"<link rel=stylesheet href={sheet}><nav>Menu<ul><li><button {HIT}>Inside</button></ul></nav>"
    assert "Inside" not in agent("navigate", url=site.page("/", page))
    assert "Inside" in agent.act({"do": "hover", "name": "Menu"})
    agent.act(click("Inside"))
    assert site.received("/hit")


def test_double_click_right_click_and_a_click_at_a_point(agent, site):
    page = """<body style=margin:0><canvas onclick="out.append(` at ${event.offsetX} ${event.offsetY}`)"></canvas>
    <p ondblclick="out.append(' double')" oncontextmenu="out.append(' right')">Words</p><p id=out></p>"""
    agent("navigate", url=site.page("/", page))
    steps = [{"do": verb, "name": "Words"} for verb in ("double_click", "right_click")]
    assert "double right at 40 30" in agent.act(*steps, {"do": "click", "ref": "40,30"})


@pytest.mark.parametrize("really_clicked", [False, True])
def test_leaving_an_edited_form_is_asked_about_and_never_hangs(
    agent, browser, site, really_clicked
):
    other = site.page("/other", "elsewhere")
    url = site.page(
        "/",
        "<input aria-label=Note oninput=\"onbeforeunload = () => 'sure?'\"><a href=/other>Away</a>",
    )

    def edit():
        agent("open_tab", url=url + f"?{len(site.requests)}", focus=True)
        agent.act(type_in("Note", "draft"))
        browser.page(site.url("/?")).eval("0", gesture=really_clicked)

    edit()
    assert "Leave site?" in agent.act(click("Away"))
    assert "Leave site?" in agent.fails("rejected", "navigate", url=other)
    assert "Leave site?" in agent.fails("rejected", "close_tab")
    assert not site.received("/other")
    assert "elsewhere" in agent.act(click("Away", confirm=True))
    edit()
    assert "elsewhere" in agent("navigate", url=other, confirm=True)
    edit()
    assert "is closed" in agent("close_tab", confirm=True)


def test_dialogs_at_load_or_later_are_reported_and_are_the_pages_own_again_after_release(
    agent, browser, site
):
    agent("navigate", url=(blank := site.page("/blank", "blank")))
    browser.chrome("tabs.update", browser.tab(blank)["id"], {"active": True})
    url = site.page("/", "<script>alert('Welcome')</script>text")
    assert 'dialog: "Welcome"' in agent("navigate", url=url)
    page = browser.page(url)
    assert page.eval("confirm('Later?')") is False
    assert '"Later?". It was declined' in agent("take_snapshot")
    agent.close()
    page.send("Page.enable")
    page.eval("void setTimeout(() => alert('Mine'), 100)")
    assert until(lambda: page.events("Page.javascriptDialogOpening"))[0]["message"] == "Mine"
    page.send("Page.handleJavaScriptDialog", accept=True)


def test_the_log_has_messages_exceptions_and_failed_requests(agent, site):
    page = """<script>console.log('starting', {n: 1})</script><img src=/missing.png><input id=p type=password aria-label=PIN>
    <button onclick="console.log('pin', p.value); fetch('http://nowhere.example/'); nothing()">Go</button>"""
    agent("navigate", url=site.page("/", page))
    assert "nothing is not defined" in agent.act(type_in("PIN", "canary"), click("Go"))
    log = agent("read_log")
    for entry in (
        'log: starting {"n":1}',
        f"request: 404 {site.url('/missing.png')}",
        "request: failed GET http://nowhere.example/",
        "log: pin ••••",
    ):
        assert entry in log


def test_webmcp_tools_are_listed_validated_journalled_and_guarded(agent, browser, site):
    site.page("/booked", "Booked")
    page = """<form toolname=book tooldescription=Books action=/booked><input name=who required><button>OK</button></form><script>
    const inputSchema = {type: 'object', properties: {n: {type: 'integer'}}, required: ['n']};
    document.modelContext.registerTool({name: 'stock', description: 'Counts', inputSchema, annotations: {readOnlyHint: true},
        execute: async ({n}) => ({content: [{type: 'text', text: `${n * 2} left`}]})});
    document.modelContext.registerTool({name: 'order', description: 'Orders', inputSchema, execute: () => fetch('/hit').then(() => 'done')});
    </script>"""
    view = agent("navigate", url=site.page("/", page, host="localhost"))
    assert 'page_tool "stock" read-only "Counts" {"type":"object"' in view
    assert 'page_tool "book" "Books"' in view
    for _ in range(2):
        assert "The tool returned: 6 left" in agent("page_tool", name="stock", arguments={"n": 3})
    assert "integer" in agent.fails(
        "bad_arguments", "page_tool", name="order", arguments={"n": "x"}
    )
    agent.fails("bad_arguments", "page_tool", name="order")
    agent.fails("target_missing", "page_tool", name="steal")
    agent("page_tool", name="order", arguments={"n": 1})
    again = agent.begin("page_tool", name="order", arguments={"n": 1})
    assert "n: 1" in browser.answer(agent, "Don't allow")
    assert again.result().is_error
    assert len(site.received("/hit")) == 1
    assert "not sent until" in agent("page_tool", name="book", arguments={"who": "me"})
    assert "Booked" in agent.act(click("OK"))
    assert site.received("/booked")[0].query == {"who": "me"}


def test_a_screenshot_asks_to_show_a_hidden_tab_and_hides_frames_that_may_not_be_read(
    launch, connect, site
):
    browser = launch(access="<all_urls>")
    agent = connect(browser)
    browser.open(site.page("/own", "<body style=background:red>"))
    frame = site.page("/frame", "<body style=background:lime>", host="blocked.test")
    page = f"""<body style="background:blue;margin:0"><iframe src={frame} width=200 height=200></iframe>
    <button style="position:absolute;left:300px;top:100px;width:100px;height:50px">Go</button>"""
    agent("navigate", url=site.page("/", page))
    refused = agent.begin("screenshot")
    assert "Show this tab" in browser.answer(agent, "Don't allow")
    assert refused.result().jpeg is None
    shooting = agent.begin("screenshot")
    browser.answer(agent, "Allow")
    image = Image.open(io.BytesIO(shooting.result().jpeg))

    def color(x, y):
        return tuple(round(value / 128) for value in image.getpixel((x, y)))

    assert color(600, 400) == (0, 0, 2)
    assert color(100, 100) == (1, 1, 1)
    assert any(image.getpixel((x, 94))[0] > 150 for x in range(300, 315))


def test_actions_pause_in_a_tab_that_the_user_clicks_in(agent, browser, site):
    url = site.page("/", f"<p>words</p><button {HIT}>Go</button>")
    agent("navigate", url=url)
    browser.chrome("tabs.update", browser.tab(url)["id"], {"active": True})
    browser.page(url).click("p")
    assert "words" in agent("take_snapshot")
    acting = agent.begin("act", steps=[click("Go")])
    until(lambda: agent.questions)
    assert not site.received("/hit")
    assert "You are using this tab" in browser.answer(agent, "Allow")
    assert not acting.result().is_error
    assert site.received("/hit")


def test_the_watch_switch_brings_the_focus_to_the_front(chat, browser, site, model):
    anchor = browser.open(site.page("/a", "a"))
    gate = model.gate()
    opens = [call("open_tab", url=site.page(f"/{name}", name), focus=True) for name in "bc"]
    model.script = in_order(opens[0], [gate.wait, opens[1]], "Done.")
    panel = chat()
    panel.say("go")
    until(lambda: len(model.conversations) == 2)
    assert browser.chrome("tabs.get", anchor)["active"]
    panel.click(".strip .watch")
    until(lambda: browser.tab(site.url("/b"))["active"])
    gate.set()
    until(lambda: browser.tab(site.url("/c"))["active"])


def test_a_page_past_the_size_limit_is_refused(agent, site):
    page = "<body hidden><script>document.body.innerHTML = '<i></i>'.repeat(500001)</script>"
    assert "the limit is 500000" in agent.fails("limit", "navigate", url=site.page("/", page))


def test_a_page_that_hangs_is_refused_and_can_be_closed(agent, browser, site):
    url = site.page("/", "fine", host="other.test")
    agent("navigate", url=url)
    browser.page(url).eval("void setTimeout(() => { fetch('/hanging'); for (;;); })")
    until(lambda: site.received("/hanging"))
    assert "has hung" in agent.fails("observer_stale", "take_snapshot")
    assert "is closed" in agent("close_tab")


def test_an_autocomplete_with_no_roles_that_fades_in_by_script(agent, site):
    page = """<input id=f aria-label=Town><ul id=l style=opacity:0></ul><script>
    f.oninput = () => { l.innerHTML = '<li onclick="f.value = this.textContent; this.remove()">Oslo, Norway';
        let shown = 0; const fade = setInterval(() => (l.style.opacity = shown += 0.02) >= 0.2 && clearInterval(fade), 13) }</script>"""
    agent("navigate", url=site.page("/", page))
    assert "Oslo, Norway" in agent.act(type_in("Town", "O"))
    agent("navigate", url="reload")
    assert 'value="Oslo, Norway"' in agent.act({"do": "select", "name": "Town", "text": "Oslo"})


def test_an_unseen_input_gets_its_text_key_by_key(agent, site):
    page = '<input aria-label=Terminal style=opacity:0 onkeydown="out.append(event.key); return false"><p id=out>$ '
    agent("navigate", url=site.page("/", page))
    assert "$ ls -l" in agent.act(type_in("Terminal", "ls -l"))


def test_dragging_over_text_selects_it(agent, site):
    agent(
        "navigate",
        url=site.page("/", "<body style=margin:0><div style=height:40px>Some words</div><p>Others"),
    )
    assert 'Selected text: "Some words"' in agent.act({"do": "drag", "ref": "1,8", "to": "300,8"})


def test_a_new_order_of_the_same_lines_is_a_change(agent, site):
    agent(
        "navigate",
        url=site.page("/", "<p id=a>one<p>two</p><button onclick='this.before(a)'>Sort</button>"),
    )
    assert "two\none" in agent.act(click("Sort"))
