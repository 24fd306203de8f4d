"""The links from a browser to its host, each checked as the browser would use it."""

import json
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tabwitness import __version__
from tabwitness.install import registration
from tabwitness.install.browsers import BRANDS, present_brands
from tabwitness.install.bundled import extension_folder
from tabwitness.protocol import PROTOCOL_VERSION
from tabwitness.server.framing import LENGTH
from tabwitness.server.upgrading import build_in

HANDSHAKE_SECONDS = 20
SET_UP = "Run `tabwitness setup`."
# All that a browser can be relied on to pass on.
KEPT_VARIABLES = ("HOME", "USERPROFILE", "SYSTEMROOT", "COMSPEC", "LOCALAPPDATA", "APPDATA")


@dataclass(frozen=True)
class Check:
    link: str
    finding: str
    # Set if the link is broken.
    remedy: str | None = None


def _frames(output: bytes) -> Iterator[dict[str, object]]:
    while output:
        (length,) = LENGTH.unpack(output[: LENGTH.size].ljust(LENGTH.size))
        yield json.loads(output[LENGTH.size : LENGTH.size + length])
        output = output[LENGTH.size + length :]


def check_handshake(launcher: Path) -> Check:
    hello = json.dumps({"type": "hello", "protocol": PROTOCOL_VERSION, "trial": True}).encode()
    environment = {"PATH": ""} | {
        name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ
    }
    try:
        ran = subprocess.run(
            [launcher],
            input=LENGTH.pack(len(hello)) + hello,
            env=environment,
            capture_output=True,
            timeout=HANDSHAKE_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Check("Launcher", f"{launcher} does not run: {error}", SET_UP)
    try:
        frames = {frame["type"]: frame for frame in _frames(ran.stdout)}
    except (ValueError, KeyError, TypeError):
        finding = (
            "Something wrote to the host's output, which breaks the connection: "
            f"{ran.stdout[:80]!r}"
        )
        return Check("Handshake", finding, f"Remove what prints from {launcher}. {SET_UP}")
    version = frames.get("welcome", {}).get("version")
    if version not in (None, __version__):
        return Check(
            "Versions", f"The browser starts host {version}, and this is {__version__}.", SET_UP
        )
    if "fault" in frames:
        return Check("Launcher", str(frames["fault"]["message"]), SET_UP)
    if "ready" not in frames:
        words = ran.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return Check(
            "Handshake",
            f"The host does not start: {words or 'it says nothing'}",
            f"Install Tabwitness again. {SET_UP}",
        )
    return Check("Handshake", f"Host {version} starts and answers, even with an empty PATH.")


def check_registration(needed: bool) -> Iterator[Check]:
    """It is not `needed` by someone who uses only Tabwitness's own browser."""
    manifests = {brand.name: registration.manifest_of(brand) for brand in present_brands()}
    for folder in registration.installation().user_data:
        manifests[str(folder)] = folder / "NativeMessagingHosts" / registration.MANIFEST
    registered = {name: file for name, file in manifests.items() if file and file.is_file()}
    for reason in filter(None, (brand.confinement() for brand in BRANDS)):
        finding, _, remedy = reason.rpartition(". ")
        yield (Check("Browser", reason) if registered else Check("Browser", f"{finding}.", remedy))
    if not manifests:
        yield Check(
            "Browser",
            "No browser that can run the host was found.",
            "Install Chrome, Chromium, Edge or Brave.",
        )
    launchers = set()
    for name in manifests:
        if name not in registered:
            yield Check(
                "Registration",
                f"The host is not registered with {name}.",
                SET_UP if needed and not registered else None,
            )
            continue
        try:
            launcher, origins = registration.launcher_in(registered[name])
        except (OSError, ValueError, KeyError, TypeError):
            yield Check("Registration", f"{registered[name]} is damaged.", SET_UP)
            continue
        launchers.add(launcher)
        if set(registration.allowed_origins()) <= set(origins):
            yield Check("Registration", f"The host is registered with {name}.")
        else:
            yield Check(
                "Registration", f"{name} does not let the extension start the host.", SET_UP
            )
    yield from map(check_handshake, launchers)
    if registered:
        copy = registration.extension_copy()
        current = build_in(copy) == build_in(extension_folder())
        fine = current or registration.installation().extension_ids
        yield Check(
            "Extension",
            f"{copy} is {'up to date' if current else 'missing or old'}.",
            None if fine else SET_UP,
        )
