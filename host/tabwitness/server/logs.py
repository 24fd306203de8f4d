"""The host's rotating log. It holds origins and hashes, never addresses, titles or page text."""

import logging
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any


class _WithoutMessages(logging.Formatter):
    """An exception's message may quote a page, so only its type and place are kept."""

    def formatException(self, ei: Any) -> str:
        kind, _, frames = ei
        return f"{''.join(traceback.format_tb(frames))}{kind.__name__}"


def log_to(folder: Path) -> None:
    handler = RotatingFileHandler(
        folder / "host.log", maxBytes=1_000_000, backupCount=3, encoding="utf-8"
    )
    handler.setFormatter(_WithoutMessages("%(asctime)s %(levelname)s %(name)s %(message)s"))
    # Libraries log requests and addresses, so only our own records are written.
    logging.getLogger().addHandler(logging.NullHandler())
    ours = logging.getLogger("tabwitness")
    ours.addHandler(handler)
    ours.setLevel(logging.INFO)
