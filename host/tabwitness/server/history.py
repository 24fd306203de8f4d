"""Past sessions: finding, renaming, exporting and deleting them."""

import re
import time
from typing import Any

from tabwitness.browser.journal import account
from tabwitness.protocol import events
from tabwitness.protocol.errors import SetupError
from tabwitness.store.records import SessionRecord
from tabwitness.store.store import Store
from tabwitness.tools.exports import as_objects

LONGEST_NAME = 80


def as_name(text: str) -> str:
    if not text.strip():
        raise SetupError("A name cannot be empty.")
    return " ".join(text.split())[:LONGEST_NAME]


def file_name(record: SessionRecord, suffix: str) -> str:
    stem = re.sub(r"[\W_]+", "-", record.name).strip("-")[:50]
    return f"{stem or 'tabwitness'}.{suffix}"


def _plain(text: str) -> str:
    """A page's words must not become a link, a picture or HTML in whatever shows the file."""
    return re.sub(r"([\\`*_<>\[\]#|])", r"\\\1", text)


def _inert(markdown: str) -> str:
    return markdown.replace("<", "&lt;").replace("![", "!\\[")


def _usage_line(usage: events.Usage) -> str:
    cost = "" if usage.cost is None else f", ${usage.cost:.4f}"
    return f"{usage.input_tokens} tokens in, {usage.output_tokens} out{cost}"


def _paragraph(event: events.Event) -> str | None:
    match event:
        case events.TurnStarted() | events.Corrected():
            files = f"\n\nFiles: {_plain(', '.join(event.files))}" if event.files else ""
            return f"## You\n\n{_plain(event.text)}{files}\n\n## Tabwitness"
        case events.ModelSaid():
            return _inert(event.text)
        case events.StepStarted():
            return f"- {_plain(event.summary)}"
        case events.StepEnded():
            notes = event.did if event.ok else [*event.did, event.detail.partition("\n")[0]]
            return "\n".join(f"  - {_plain(note)}" for note in notes)
        case events.Question():
            return f"- Asked: {_plain(' '.join([event.title, *event.details]))}"
        case events.Answered():
            return f"  - {_plain(event.text) or event.answer}"
        case events.Notice():
            return f"- {_plain(event.text)}"
        case events.TurnEnded():
            text = _inert(event.text) if event.from_model else _plain(event.text)
            return f"{text}\n\n*{event.status}; {_usage_line(event.usage)}*"
    return None


def as_markdown(store: Store, record: SessionRecord) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(record.updated))
    text = f"# {_plain(record.name)}\n\nSession {record.id}, last used {when}."
    in_list = False
    for paragraph in filter(None, map(_paragraph, store.events.after(record.id, 0))):
        listed = paragraph.startswith(("- ", "  - "))
        text += ("\n" if in_list and listed else "\n\n") + paragraph
        in_list = listed
    actions = [
        f"- {time.strftime('%H:%M:%S', time.localtime(entry.began))} {_plain(account(entry))}"
        for entry in store.journal.where("session=? ORDER BY rowid", record.id)
    ]
    return "\n".join([text, *(["", "## Journal", "", *actions] if actions else []), ""])


def audit_trail(store: Store, record: SessionRecord) -> dict[str, Any]:
    """Everything but the files that were attached, and the requests to the model."""
    receipts = enumerate(store.receipts.after(record.id, 0), 1)
    return {
        "session": record.model_dump(mode="json"),
        "events": [event.model_dump(mode="json") for event in store.events.after(record.id, 0)],
        "journal": [
            entry.model_dump(mode="json")
            for entry in store.journal.where("session=? ORDER BY rowid", record.id)
        ],
        "receipts": {
            f"r{n}": receipt.model_dump(mode="json", exclude={"layout"}) for n, receipt in receipts
        },
        **as_objects(store.table(record.id)),
    }
