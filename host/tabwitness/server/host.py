"""The host of one browser profile, from the handshake to the end of input."""

import asyncio
import json
import logging
import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from tabwitness import __version__
from tabwitness.browser.link import Browser, BrowserKind, Link
from tabwitness.browser.secrets import Secrets
from tabwitness.browser.sessions import Sessions
from tabwitness.protocol import PROFILE_VARIABLE
from tabwitness.protocol.base import Message, explain
from tabwitness.protocol.errors import Failure, Problem, SetupError
from tabwitness.protocol.frames import (
    Hello,
    PanelSaid,
    Ready,
    Reply,
    RosterChanged,
    RosterStale,
    WorkerFrame,
)
from tabwitness.server import profiles, sockets
from tabwitness.server.clients import Clients
from tabwitness.server.framing import BrokenStream, Wire
from tabwitness.server.logs import log_to
from tabwitness.server.panels import Panels
from tabwitness.server.turns import Turns
from tabwitness.settings import LiveSettings
from tabwitness.store.database import Database
from tabwitness.store.store import Store

log = logging.getLogger(__name__)

FRAME: TypeAdapter[WorkerFrame] = TypeAdapter(WorkerFrame)
# Chrome kills the previous host 2 s after its port closes.
LOCK_SECONDS = 4


def _kind_of(own_name: str | None) -> BrowserKind:
    if not own_name:
        return "user"
    return "headless" if own_name.startswith(profiles.HEADLESS_PREFIX) else "own"


class Host:
    def __init__(self, wire: Wire, hello: Hello, folder: Path, kind: BrowserKind) -> None:
        self._wire, self._folder = wire, folder
        self._address: str | None = None
        secrets = Secrets()
        self._link = Link(self._send, secrets)
        browser = Browser(self._link, hello, kind, LiveSettings(), secrets)
        database = Database(folder / "store.db")
        database.on_damage = self._exit
        self._sessions = Sessions(browser, Store(database))
        self._turns = Turns(self._sessions)
        self._panels = Panels(self._sessions, self._turns, self._send)
        self._clients = Clients(self._sessions, self._turns)

    def _send(self, message: Message) -> None:
        try:
            self._wire.write(message.model_dump_json())
        except BrokenPipeError:
            self._exit()

    def _exit(self) -> NoReturn:
        # The endpoint's file stays: clients tell a host that is restarting by it.
        if self._address:
            sockets.remove(self._address)
        os._exit(0)

    def _reject(self, frame: bytes, error: ValidationError) -> None:
        """Says what was wrong, and fails the request that the frame was meant to answer."""
        message = f"The host could not use a frame: {explain(error)}."
        log.warning("a frame of %d bytes was rejected: %s", len(frame), error.errors()[0]["type"])
        self._wire.fault(message, fatal=False)
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            problem = Problem(code="handler_failed", message=message)
            self._link.receive(Reply(id=json.loads(frame)["id"], problem=problem))

    def _receive(self, frame: bytes) -> None:
        try:
            match message := FRAME.validate_json(frame):
                case Reply():
                    self._link.receive(message)
                case RosterChanged():
                    self._sessions.roster_changed(message.roster)
                case RosterStale():
                    if session := self._sessions.open.get(message.session):
                        session.tabs.outdate(message.sequence)
                case PanelSaid():
                    self._panels.receive(message.panel, message.message)
                case Hello():
                    self._wire.fault("The handshake is over.", fatal=False)
        except ValidationError as error:
            self._reject(frame, error)
        except Exception:
            log.exception("a frame's handler failed")

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        """On a thread, since Windows cannot wait on a standard stream."""
        try:
            while (frame := self._wire.read()) is not None:
                loop.call_soon_threadsafe(self._receive, frame)
        except BrokenStream as error:
            log.error("%s", error)
            message = str(error)
            loop.call_soon_threadsafe(lambda: self._wire.fault(message, fatal=True))
        loop.call_soon_threadsafe(self._exit)

    async def run(self) -> None:
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()
        await self._sessions.restore()
        self._turns.resume_chats()
        self._clients.expect_return()
        self._address = await sockets.listen(self._clients.serve)
        profiles.publish(
            self._folder,
            profiles.Endpoint(
                pid=os.getpid(), address=self._address, browser=self._sessions.browser.hello.brand
            ),
        )
        self._send(Ready())
        await asyncio.Event().wait()


def serve(wire: Wire, hello_frame: bytes) -> None:
    os.umask(0o077)
    own_name = os.environ.get(PROFILE_VARIABLE)
    folder = None
    try:
        hello = Hello.model_validate_json(hello_frame)
        wanted = profiles.profile_folder(own_name or hello.profile)
        lock = FileLock(wanted / "host.lock")
        lock.acquire(timeout=LOCK_SECONDS, poll_interval=0.02)
        folder = wanted
        log_to(folder)
        log.info("host %s started for %s", __version__, hello.browser)
        if (previous := profiles.published(folder)) and previous.address:
            sockets.remove(previous.address)
        asyncio.run(Host(wire, hello, folder, _kind_of(own_name)).run())
    except Timeout:
        wire.fault(
            "Another Tabwitness host serves this profile. Close the other browser.", fatal=True
        )
    except ValidationError as error:
        wire.fault(f"The handshake is not valid: {explain(error)}.", fatal=True)
    except (SetupError, Failure, OSError) as error:
        log.exception("the host cannot serve")
        wire.fault(str(error), fatal=True)
        if folder:
            profiles.publish(folder, profiles.Endpoint(pid=os.getpid(), problem=str(error)))
