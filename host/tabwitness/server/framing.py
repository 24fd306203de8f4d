"""Native messaging's wire: a 32-bit length, then JSON. Only the standard library is used here.

https://developer.chrome.com/docs/extensions/develop/concepts/native-messaging
"""

import json
import os
import struct
import sys
from typing import BinaryIO

LENGTH = struct.Struct("=I")
# Chrome closes the port on one byte more than 1 MiB, and itself sends at most 64 MiB.
LARGEST_OUT = 1024 * 1024
LARGEST_IN = 64 * 1024 * 1024
# Escaped as JSON, a character takes at most six bytes.
CHUNK_CHARS = (LARGEST_OUT - 100) // 6


class BrokenStream(Exception):
    """No later frame can be found after this."""


def take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Takes stdin and stdout, so that no print, in Python or in C, can reach the other end."""
    source, sink = os.dup(0), int(os.environ.pop("TABWITNESS_WIRE", 0)) or os.dup(1)
    os.set_inheritable(sink, False)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    if sys.platform == "win32":
        import msvcrt

        for descriptor in source, sink:
            msvcrt.setmode(descriptor, os.O_BINARY)
    return os.fdopen(source, "rb"), os.fdopen(sink, "wb")


class Wire:
    def __init__(self, source: BinaryIO, sink: BinaryIO) -> None:
        self._source, self._sink = source, sink

    def read(self) -> bytes | None:
        """None at the end of input."""
        prefix = self._source.read(LENGTH.size)
        if len(prefix) < LENGTH.size:
            return None
        (length,) = LENGTH.unpack(prefix)
        if length > LARGEST_IN:
            raise BrokenStream(f"A frame claims {length} bytes; the limit is {LARGEST_IN}.")
        body = self._source.read(length)
        return body if len(body) == length else None

    def _write(self, body: bytes) -> None:
        self._sink.write(LENGTH.pack(len(body)) + body)

    def write(self, text: str) -> None:
        body = text.encode()
        if len(body) <= LARGEST_OUT:
            self._write(body)
        else:
            for start in range(0, len(text), CHUNK_CHARS):
                end = start + CHUNK_CHARS
                chunk = {"type": "chunk", "text": text[start:end], "last": end >= len(text)}
                self._write(json.dumps(chunk, ensure_ascii=False).encode())
        self._sink.flush()

    def fault(self, message: str, *, fatal: bool) -> None:
        self.write(json.dumps({"type": "fault", "message": message, "fatal": fatal}))
