"""Uploads, downloads and PDFs."""

import base64
import re

from tabwitness.protocol.page import File
from tests.support.model import click
from tests.support.pdf import one_page_pdf
from tests.support.web import Response


def test_only_files_that_the_user_gave_are_uploaded(browser, connect, site):
    agent = connect(
        browser,
        files=[
            File(
                name="a, b.txt", media_type="text/plain", base64=base64.b64encode(b"hello").decode()
            )
        ],
    )
    site.page("/sent", "Received")
    page = """<form method=post enctype=multipart/form-data action=/sent><input type=file name=f aria-label=File><button>OK</button></form>
    <section><div><div><div><p ondragover="return false" ondrop="this.append(event.dataTransfer.files[0].name)">Drop here</div></div></div></section>"""
    agent("navigate", url=site.page("/", page))
    assert "Use upload" in agent.act_fails("rejected", click("File"))
    assert "a, b.txt" in agent.act_fails(
        "blocked", {"do": "upload", "name": "File", "text": "/etc/hosts"}
    )
    assert "Drop herea, b.txt" in agent.act(
        {"do": "upload", "name": "Drop here", "text": "a, b.txt"}
    )
    agent.act({"do": "upload", "name": "File", "text": "a, b.txt"}, click("OK"))
    assert re.search(r'filename="a, b.txt".*hello', site.received("/sent")[0].body, re.DOTALL)


def test_downloads_are_reported_by_name(launch, connect, site):
    agent = connect(launch(own=True))
    site.route(
        "/export",
        Response("a,b", headers={"Content-Disposition": "attachment; filename=report.csv"}),
    )
    page = "<a href=/export>Export</a> <a download=notes.txt href=data:,x>Notes</a>"
    agent("navigate", url=site.page("/", page))
    assert 'It started a download: "notes.txt"' in agent.act(click("Notes"))
    # Chrome holds a tab's second download until the user allows it.
    agent("open_tab", url=site.url("/", "other.test"), focus=True)
    assert 'It started a download: "report.csv"' in agent.act(click("Export"))


def test_a_pdf_is_read_in_one_call(agent, site):
    pdf = {"Content-Type": "application/pdf"}
    url = site.route("/bill.pdf", Response(one_page_pdf("Total due: 42.10"), headers=pdf))
    assert "Total due: 42.10" in agent("navigate", url=url)
    assert agent("read_page").endswith("## Page 1 of 1\nTotal due: 42.10")
    assert agent("find", text="total").endswith("\nPage 1 of 1: Total due: 42.10")
    broken = site.route("/broken.pdf", Response("%PDF-1.4 oops", headers=pdf))
    assert "damaged" in agent.fails("handler_failed", "read_page", urls=[broken])
