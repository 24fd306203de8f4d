"""Tells browsers where the host is, and takes that back."""

import json
import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from tabwitness.install.browsers import BRANDS, BRAVE, CHROME, Brand
from tabwitness.install.bundled import extension_id, render
from tabwitness.protocol import HOST_NAME
from tabwitness.protocol.base import Message
from tabwitness.protocol.errors import SetupError
from tabwitness.server.upgrading import COPY_VARIABLE, build_in
from tabwitness.settings import data_folder, private_folder, write_private

MANIFEST = f"{HOST_NAME}.json"


class Installation(Message):
    """What `setup` was given, so that running it again keeps it and `uninstall` finds it."""

    extension_ids: list[str] = Field(default_factory=list)
    user_data: list[Path] = Field(default_factory=list)


def host_folder() -> Path:
    return data_folder() / "host"


def extension_copy() -> Path:
    """Not among the platform's data folders, which a file picker hides."""
    return (
        data_folder() / "extension"
        if os.environ.get("TABWITNESS_HOME")
        else Path.home() / "Tabwitness Extension"
    )


def installation() -> Installation:
    with suppress(OSError, ValidationError):
        return Installation.model_validate_json((host_folder() / "setup.json").read_bytes())
    return Installation()


def remember(extension_ids: list[str], user_data: list[Path]) -> None:
    if wrong := [each for each in extension_ids if not re.fullmatch("[a-p]{32}", each)]:
        raise SetupError(f"{wrong[0]!r} is not an extension's id, which is 32 letters from a to p.")
    known = installation()
    known.extension_ids = list(dict.fromkeys([*known.extension_ids, *extension_ids]))
    known.user_data = list(
        dict.fromkeys([*known.user_data, *(each.resolve() for each in user_data)])
    )
    write_private(host_folder() / "setup.json", known.model_dump_json())


def allowed_origins() -> list[str]:
    return [
        f"chrome-extension://{each}/" for each in (extension_id(), *installation().extension_ids)
    ]


def _write_launcher(folder: Path, platform: str) -> Path:
    """It names its Python in full, since a browser gives the host almost no PATH."""
    launcher = private_folder(folder) / ("launcher.bat" if platform == "win32" else "launcher.sh")
    environment = {COPY_VARIABLE: str(extension_copy())}
    if os.environ.get("TABWITNESS_HOME"):
        environment["TABWITNESS_HOME"] = str(data_folder())
    write_private(
        launcher, render(f"{launcher.name}.j2", python=sys.executable, environment=environment)
    )
    launcher.chmod(0o700)
    return launcher


def _write_manifest(folder: Path, launcher: Path) -> Path:
    text = render(
        "native-host.json.j2", name=HOST_NAME, launcher=str(launcher), origins=allowed_origins()
    )
    write_private(folder / MANIFEST, text)
    return folder / MANIFEST


def _registry() -> Any:
    return __import__("winreg")


def _manifest_folders(brand: Brand, platform: str) -> list[Path]:
    # On macOS, Brave looks where Chrome does.
    readers = [brand, CHROME] if (brand, platform) == (BRAVE, "darwin") else [brand]
    return [each.user_data(platform) / "NativeMessagingHosts" for each in readers]


def register_brand(brand: Brand, platform: str = sys.platform) -> None:
    launcher = _write_launcher(host_folder(), platform)
    if platform == "win32":
        registry, manifest = _registry(), _write_manifest(host_folder(), launcher)
        key = f"{brand.registry_key}\\{HOST_NAME}"
        registry.SetValue(registry.HKEY_CURRENT_USER, key, registry.REG_SZ, str(manifest))
    else:
        for folder in _manifest_folders(brand, platform):
            _write_manifest(folder, launcher)


def register_host(user_data: Path, platform: str = sys.platform) -> None:
    """For the browser that uses this user data folder. Windows has only a key for each brand."""
    if platform == "win32":
        for brand in BRANDS:
            register_brand(brand, platform)
    else:
        folder = user_data / "NativeMessagingHosts"
        _write_manifest(folder, _write_launcher(folder, platform))


def manifest_of(brand: Brand, platform: str = sys.platform) -> Path | None:
    """The one that this browser would read."""
    if platform != "win32":
        return _manifest_folders(brand, platform)[-1] / MANIFEST
    registry = _registry()
    with suppress(OSError):
        return Path(
            registry.QueryValue(registry.HKEY_CURRENT_USER, f"{brand.registry_key}\\{HOST_NAME}")
        )
    return None


def launcher_in(manifest: Path) -> tuple[Path, list[str]]:
    """And the origins that may start it."""
    written = json.loads(manifest.read_bytes())
    return Path(written["path"]), written["allowed_origins"]


def unregister(platform: str = sys.platform) -> list[str]:
    """Returns what it removed."""
    removed = []
    folders = [each / "NativeMessagingHosts" for each in installation().user_data]
    files = [folder / name for folder in folders for name in (MANIFEST, "launcher.sh")]
    for brand in BRANDS:
        if platform != "win32":
            files += [folder / MANIFEST for folder in _manifest_folders(brand, platform)]
        elif manifest_of(brand, platform):
            _registry().DeleteKey(
                _registry().HKEY_CURRENT_USER, key := f"{brand.registry_key}\\{HOST_NAME}"
            )
            removed.append(f"HKEY_CURRENT_USER\\{key}")
    for file in filter(Path.exists, files):
        file.unlink()
        removed.append(str(file))
    for folder in host_folder(), extension_copy():
        if folder.is_dir() and (folder == host_folder() or build_in(folder)):
            shutil.rmtree(folder)
            removed.append(str(folder))
    return removed
