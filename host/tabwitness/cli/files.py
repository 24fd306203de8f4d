"""The files that a user gives a session. No other file can be uploaded."""

import base64
import mimetypes
from pathlib import Path

from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.page import MOST_FILE_MIB, File


def read_limited(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(MOST_FILE_MIB * 2**20 + 1)
    if len(data) > MOST_FILE_MIB * 2**20:
        raise SetupError(f"{path} has more than {MOST_FILE_MIB} MiB.")
    return data


def load_files(paths: list[Path]) -> list[File]:
    if sum(path.stat().st_size for path in paths) > MOST_FILE_MIB * 2**20:
        raise SetupError(f"The files together may have at most {MOST_FILE_MIB} MiB.")
    if len({path.name for path in paths}) < len(paths):
        raise SetupError("Two of the files have the same name. Rename one.")
    return [
        File(
            name=path.name,
            media_type=mimetypes.guess_type(path)[0] or "application/octet-stream",
            base64=base64.b64encode(read_limited(path)).decode(),
        )
        for path in paths
    ]
