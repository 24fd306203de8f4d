"""Three tasks, each done with the fewest calls that a product's tools allow."""

from tests.bench.pages import FORM
from tests.bench.tasks import checked, require_ref

COMPARED = ["tomllib", "zoneinfo", "graphlib", "secrets"]


def arrive(peer, url, wanted):
    """No snapshot is taken if opening the page showed it."""
    text = checked(peer.open(url)).text
    for _ in range(20):
        if wanted in text and peer.shows_refs(text):
            return text
        text = peer.snapshot().text
    raise RuntimeError(f"{wanted!r} never appeared")


def finish(peer, reply, wanted):
    for _ in range(20):
        if wanted in checked(reply).text:
            return
        reply = peer.snapshot()
    raise RuntimeError(f"{wanted!r} never appeared")


def fill_in_a_form(peer, site):
    view = arrive(peer, site.url("/form"), "Press here")
    values = {require_ref(peer, view, label): text for label, text in FORM.items()}
    finish(peer, peer.submit_form(values, require_ref(peer, view, "Press here")), "Outcome ready")


def compare_four_pages(peer, site):
    """In which version each module was added."""
    text = checked(
        peer.read_tabs([site.url(f"/docs/library/{name}.html") for name in COMPARED])
    ).text
    if missing := [
        version for version in ("3.11", "3.9", "3.6") if f"New in version {version}" not in text
    ]:
        raise RuntimeError(f"its reading lacks the text about {missing[0]}")


def open_an_operation(peer, site):
    view = arrive(peer, site.url("/swagger"), "post users")
    finish(peer, peer.step(require_ref(peer, view, "post users")), "Try it out")


def counted(task):
    def sample(peer, site):
        peer.calls, peer.replies = 0, []
        task(peer, site)
        result = {"calls": peer.calls, "text": "\n".join(peer.replies)}
        peer.stop()
        return result

    return sample


WHOLE_TASKS = {
    "fill in a form": counted(fill_in_a_form),
    "compare four pages": counted(compare_four_pages),
    "open an API operation": counted(open_an_operation),
}
