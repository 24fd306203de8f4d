"""The files that a user gives a session. No other file can be uploaded."""

import base64
import mimetypes
from pathlib import Path

from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.page import MOST_FILE_MIB, File


def load_files(paths: list[Path]) -> list[File]:
    if sum(path.stat().st_size for path in paths) > MOST_FILE_MIB * 2**20:
        raise SetupError(f"The files together may have at most {MOST_FILE_MIB} MiB.")
    if len({path.name for path in paths}) < len(paths):
        raise SetupError("Two of the files have the same name. Rename one.")
    return [
        File(
            name=path.name,
            media_type=mimetypes.guess_type(path)[0] or "application/octet-stream",
            base64=base64.b64encode(path.read_bytes()).decode(),
        )
        for path in paths
    ]
