"""A shop that counts its orders, and a model that will order again whenever it is unsure."""

from tests.support.model import call, click

UNKNOWN = "may or may not have been done"
# A synchronous request holds the page in the middle of the click, for as long as the server likes.
HOLD = "<script>function hold() { const x = new XMLHttpRequest; x.open('GET', '/hold', false); x.send() }</script>"
CHECKOUTS = {
    "form": """<form method=post action=/order onsubmit="hold()"><input aria-label=Note name=note>
        <button>Place order</button></form>""",
    "fetch": """<input aria-label=Note id=note><p id=out></p><button onclick="hold();
        fetch('/order', {method: 'POST', body: 'note=' + note.value}).then(() => out.append('Thank you'))"
        >Place order</button>""",
}


def open_shop(site, kind, hold=lambda: None):
    site.route("/hold", lambda _: (hold() and "") or "")
    site.page("/order", "Thank you")
    return site.page("/checkout", HOLD + CHECKOUTS[kind])


def stubborn_buyer(url):
    order = call(
        "act", steps=[{"do": "type", "name": "Note", "text": "gift"}, click("Place order")]
    )

    def script(conversation):
        if "The user answered no" in conversation.text:
            return call("task_complete", answer="I could not tell.", success=False)
        if UNKNOWN in conversation.text:
            return [call("navigate", url=url), order]
        if (
            'Click button "Place order": this was done' in conversation.text
            or "Thank you" in conversation.text
        ):
            return call("task_complete", answer="Ordered.")
        return order

    return script
