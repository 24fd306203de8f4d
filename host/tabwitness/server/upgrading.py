"""Keeps the user's copy of the extension in step with the host. Only the standard library is used.

The worker reloads itself when its folder holds the host's build and it is running another.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from tabwitness.protocol import PROFILE_VARIABLE

BUNDLED = Path(__file__).resolve().parent.parent / "bundled"
# The launcher names the user's copy in this variable.
COPY_VARIABLE = "TABWITNESS_EXTENSION"
STAMP = "build.txt"


def build_in(folder: Path) -> str:
    try:
        return (folder / STAMP).read_text("utf-8")
    except OSError:
        return ""


def copy_extension(folder: Path) -> None:
    source = BUNDLED / "extension"
    # The stamp goes last, so that a copy that was cut short is made again.
    shutil.copytree(source, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(STAMP))
    shutil.copy(source / STAMP, folder)


def build_to_run() -> str:
    """Brings the user's copy up to date. Returns the build that the worker should reload into."""
    build, copy = build_in(BUNDLED / "extension"), os.environ.get(COPY_VARIABLE)
    if copy and build_in(Path(copy)) not in ("", build):
        # If it cannot be written, the panel and `doctor` say what to do.
        with suppress(OSError):
            copy_extension(Path(copy))
    # In our own browser Developer mode is off, and an extension that reloads itself is turned off.
    return "" if os.environ.get(PROFILE_VARIABLE) else build
