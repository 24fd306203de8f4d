"""The browsers that Tabwitness knows, and where each keeps things. Only the standard library is
used.

https://developer.chrome.com/docs/extensions/develop/concepts/native-messaging#native-messaging-host-location
"""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Brand:
    name: str
    commands: tuple[str, ...]
    application: str
    # Under Program Files or the user's local application data.
    program: str
    # Its user data, under each platform's folder for such things.
    linux: str
    mac: str
    windows: str
    flatpak: str
    snap: str = ""

    @property
    def registry_key(self) -> str:
        return f"Software\\{self.windows}\\NativeMessagingHosts"

    def user_data(self, platform: str) -> Path:
        if platform == "win32":
            return Path(os.environ.get("LOCALAPPDATA", ""), *self.windows.split("\\"), "User Data")
        if platform == "darwin":
            return Path.home() / "Library/Application Support" / self.mac
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / self.linux

    def _found(self) -> list[str]:
        roots = filter(
            None, map(os.environ.get, ("LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"))
        )
        places = [
            *self.commands,
            f"/Applications/{self.application}.app/Contents/MacOS/{self.application}",
            *(f"{root}\\{self.windows}\\Application\\{self.program}" for root in roots),
        ]
        return list(filter(None, map(shutil.which, places)))

    def executable(self) -> str | None:
        return next((path for path in self._found() if not _is_snap(path)), None)

    def confinement(self) -> str | None:
        """Why an installed copy cannot start the host, if there is such a copy."""
        if (Path.home() / ".var/app" / self.flatpak).is_dir():
            kind = "a Flatpak"
        elif (self.snap and (Path.home() / "snap" / self.snap).is_dir()) or any(
            map(_is_snap, self._found())
        ):
            kind = "a Snap"
        else:
            return None
        return (
            f"{self.name} is installed as {kind}. Its sandbox does not let it start a program "
            "outside it, which the host is. Install the browser from a .deb or .rpm package "
            "instead."
        )


def _is_snap(path: str) -> bool:
    """Ubuntu's chromium-browser is a script that starts the Snap."""
    real = Path(path).resolve()
    return real.name == "snap" or (
        real.stat().st_size < 10_000 and b"/snap/bin/" in real.read_bytes()
    )


CHROME = Brand(
    "Google Chrome",
    ("google-chrome", "google-chrome-stable"),
    "Google Chrome",
    "chrome.exe",
    "google-chrome",
    "Google/Chrome",
    "Google\\Chrome",
    "com.google.Chrome",
)
BRAVE = Brand(
    "Brave",
    ("brave-browser", "brave"),
    "Brave Browser",
    "brave.exe",
    "BraveSoftware/Brave-Browser",
    "BraveSoftware/Brave-Browser",
    "BraveSoftware\\Brave-Browser",
    "com.brave.Browser",
    "brave",
)
# Chrome is last, since it takes an extension from a command only over a debugging pipe.
BRANDS = (
    Brand(
        "Chromium",
        ("chromium", "chromium-browser"),
        "Chromium",
        "chrome.exe",
        "chromium",
        "Chromium",
        "Chromium",
        "org.chromium.Chromium",
        "chromium",
    ),
    BRAVE,
    Brand(
        "Microsoft Edge",
        ("microsoft-edge", "microsoft-edge-stable"),
        "Microsoft Edge",
        "msedge.exe",
        "microsoft-edge",
        "Microsoft Edge",
        "Microsoft\\Edge",
        "com.microsoft.Edge",
    ),
    CHROME,
)


def present_brands(platform: str = sys.platform) -> list[Brand]:
    return [brand for brand in BRANDS if brand.user_data(platform).is_dir() or brand.executable()]


def installed_browser() -> str | None:
    return next(filter(None, (brand.executable() for brand in BRANDS)), None)
