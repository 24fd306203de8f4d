"""A chat's rows and lists, and the routines that a panel can save and delete."""

import asyncio

from tabwitness.browser.sessions import Sessions
from tabwitness.protocol import panel as messages
from tabwitness.protocol.errors import SetupError
from tabwitness.routines import files
from tabwitness.routines.recording import save_turn_as
from tabwitness.server.history import file_name
from tabwitness.server.panel_history import download
from tabwitness.tools.exports import export

PAGE_OF_ROWS = 100
MOST_ITEMS_LISTED = 500


async def serve_results(
    request: messages.ResultsRequest, sessions: Sessions, session: str
) -> messages.ToPanel:
    store, record = sessions.store_of(session), sessions.stored(session)
    match request:
        case messages.ListRows():
            rows = store.table(session, request.skip, PAGE_OF_ROWS)
            return messages.Rows(session=session, skip=request.skip, rows=rows)
        case messages.ListItems():
            items = store.items.where(
                "session=? AND batch=? ORDER BY number", session, request.batch
            )
            items.sort(key=lambda item: item.state not in ("failed", "unknown"))
            return messages.Items(batch=request.batch, items=items[:MOST_ITEMS_LISTED])
        case messages.ExportRows() | messages.SaveRoutine() if not record:
            raise SetupError("That chat is no longer there.")
        case messages.ExportRows() if record:
            data = await asyncio.to_thread(export, store.table(session), request.format)
            return download(file_name(record, request.format), data)
        case messages.SaveRoutine():
            return messages.Saved(
                request=request.type, text=save_turn_as(store, request.turn, request.name.strip())
            )
        case messages.DeleteRoutine():
            files.existing(request.name).unlink()
    return messages.Routines(routines=files.list_routines())
