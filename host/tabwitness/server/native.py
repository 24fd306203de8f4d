"""What Chrome starts. It answers the handshake before it imports anything slow."""

import json
import os

from tabwitness import __version__
from tabwitness.protocol import PROTOCOL_VERSION
from tabwitness.server.framing import BrokenStream, Wire, take_standard_streams
from tabwitness.server.upgrading import build_to_run


def _await_hello(wire: Wire) -> bytes | None:
    while (frame := wire.read()) is not None:
        try:
            hello = json.loads(frame)
            kind, theirs = hello["type"], int(hello["protocol"])
        except (ValueError, TypeError, KeyError, RecursionError):
            kind = None
        if kind != "hello":
            wire.fault("The first frame must be a hello, in JSON.", fatal=False)
            continue
        versions = {"protocol": PROTOCOL_VERSION, "version": __version__, "build": build_to_run()}
        wire.write(json.dumps({"type": "welcome", **versions}))
        if theirs == PROTOCOL_VERSION:
            return frame
        remedy = (
            "Reload the extension at chrome://extensions"
            if theirs < PROTOCOL_VERSION
            else "Upgrade Tabwitness"
        )
        mismatch = f"The extension speaks protocol {theirs} and the host {PROTOCOL_VERSION}"
        wire.fault(f"{mismatch}. {remedy}.", fatal=True)
        break
    return None


def main() -> None:
    wire = Wire(*take_standard_streams())
    try:
        hello = _await_hello(wire)
    except BrokenStream as error:
        wire.fault(str(error), fatal=True)
        hello = None
    if hello is not None:
        from tabwitness.server.host import serve

        # `doctor` only wants to know that the host can get this far.
        if json.loads(hello).get("trial"):
            wire.write('{"type": "ready"}')
        else:
            serve(wire, hello)
    # Crash-only: nothing that matters is in memory, so there is nothing to wind down.
    os._exit(0)


if __name__ == "__main__":
    main()
