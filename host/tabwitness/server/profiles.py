"""A folder for each browser profile: its store, lock, log and the address of its running host."""

import re
from pathlib import Path

from pydantic import ValidationError

from tabwitness.protocol.base import Message
from tabwitness.protocol.errors import SetupError
from tabwitness.settings import data_folder, private_folder, write_private

OWN_PROFILE = "own"
HEADLESS_PREFIX = "headless-"


class Endpoint(Message):
    pid: int
    address: str | None = None
    browser: str = ""
    # Why the host cannot serve, for a client that is waiting for it.
    problem: str | None = None


def profiles_folder() -> Path:
    return private_folder(private_folder(data_folder()) / "profiles")


def all_folders() -> list[Path]:
    return sorted(path for path in (data_folder() / "profiles").glob("*") if path.is_dir())


def profile_folder(name: str) -> Path:
    if not re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
        raise SetupError(f"{name[:80]!r} is not a profile's name.")
    return private_folder(profiles_folder() / name)


def publish(folder: Path, endpoint: Endpoint) -> None:
    write_private(folder / "endpoint.json", endpoint.model_dump_json())


def unpublish(folder: Path) -> None:
    (folder / "endpoint.json").unlink(missing_ok=True)


def published(folder: Path) -> Endpoint | None:
    try:
        return Endpoint.model_validate_json((folder / "endpoint.json").read_bytes())
    except (OSError, ValidationError):
        return None
