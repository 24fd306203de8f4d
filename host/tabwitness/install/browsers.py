"""Finds a browser on this machine. Only the standard library is used here."""

import os
import shutil
from pathlib import Path

# Branded Chrome is not among them, because it ignores --load-extension.
CANDIDATES = (
    "chromium",
    "chromium-browser",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"%LOCALAPPDATA%\Chromium\Application\chrome.exe",
    "brave-browser",
    "/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
    r"%PROGRAMFILES%\BraveSoftware\Brave-Browser\Application\brave.exe",
    "microsoft-edge",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    r"%PROGRAMFILES(X86)%\Microsoft\Edge\Application\msedge.exe",
)


def installed_browser() -> str | None:
    found = (shutil.which(os.path.expandvars(candidate)) for candidate in CANDIDATES)
    # A snap is confined, and cannot start the host.
    return next((path for path in found if path and Path(path).resolve().name != "snap"), None)
