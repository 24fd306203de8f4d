"""The sessions that a panel lists, and what it can do to one."""

import base64
import mimetypes

from tabwitness.browser.sessions import Sessions
from tabwitness.protocol import panel as messages
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.page import File
from tabwitness.server import history
from tabwitness.server.turns import Turns
from tabwitness.store.records import SessionRecord

MOST_LISTED = 100


def listed(sessions: Sessions, incognito: bool, text: str = "") -> list[SessionRecord]:
    """An incognito window and an ordinary one never see each other's sessions."""
    stored = [] if incognito else sessions.store.search(text, MOST_LISTED, only_chats=True)
    records = {record.id: record for record in stored}
    for id, session in sessions.open.items():
        found = (
            id in records
            or not text
            or (incognito and session.store.search(text, 1, only_chats=True))
        )
        if session.record.incognito == incognito and found:
            records[id] = session.record
    return sorted(records.values(), key=lambda record: -record.updated)


def summaries(sessions: Sessions, incognito: bool, text: str = "") -> list[messages.SessionSummary]:
    def summary(record: SessionRecord) -> messages.SessionSummary:
        session = sessions.open.get(record.id)
        waiting = record.status == "waiting" or bool(session and session.pending_questions())
        running = record.status == "running"
        return messages.SessionSummary(
            id=record.id,
            kind=record.kind,
            name=record.name,
            waiting=waiting,
            running=running,
            updated=record.updated,
        )

    return list(map(summary, listed(sessions, incognito, text)))


def download(name: str, data: bytes) -> messages.Download:
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return messages.Download(
        file=File(name=name, media_type=kind, base64=base64.b64encode(data).decode())
    )


async def serve_history(
    request: messages.HistoryRequest, sessions: Sessions, turns: Turns, incognito: bool
) -> messages.ToPanel:
    if isinstance(request, messages.Search):
        return messages.Found(
            text=request.text, sessions=summaries(sessions, incognito, request.text)
        )
    record, session = sessions.stored(request.session), sessions.open.get(request.session)
    if not record or record.incognito != incognito:
        raise SetupError("That chat is no longer there.")
    store = sessions.store_of(record.id)
    match request:
        case messages.ExportChat():
            return download(
                history.file_name(record, "md"), history.as_markdown(store, record).encode()
            )
        case messages.Rename():
            record.name = history.as_name(request.name)
            store.save_session(record)
            if session:
                session.declare()
        case messages.Delete():
            await turns.delete(record.id)
    return messages.Saved(request=request.type)
