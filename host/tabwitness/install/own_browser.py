"""Starts a browser of our own: the lasting profile in a window, or a throwaway one with none."""

import itertools
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tabwitness.install.browsers import BRANDS, installed_browser
from tabwitness.install.bundled import extension_folder
from tabwitness.install.devtools_pipe import Pipe
from tabwitness.install.registration import register_host
from tabwitness.protocol import PROFILE_VARIABLE
from tabwitness.protocol.errors import SetupError
from tabwitness.server import profiles
from tabwitness.settings import Settings

FLAGS = (
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    "--hide-crash-restore-bubble",
)
HEADLESS_FLAGS = (
    "--headless=new",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--password-store=basic",
    "--use-mock-keychain",
    # Keeps a tab's frame for its next page on the same site. No page can tell, and it loads sooner.
    "--disable-features=RenderDocument",
)
# Chrome paints its toolbar and tab strip even when headless, which costs a tenth of each page load.
# A kiosk has neither. It fills the screen, whose size only Linux lets us set in every version.
HEADLESS_WINDOW = (
    ("--kiosk", "--screen-info={1280x800}", "--ozone-override-screen-size=1280,800")
    if sys.platform == "linux"
    else ("--window-size=1280,900",)
)
# Chrome refuses to start as root with its sandbox on.
AS_ROOT = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
BRANDED = re.compile(r"google-chrome|Google Chrome(?! for Testing)|Google.Chrome.Application")
QUIT_SECONDS = 5


def user_data_of(folder: Path) -> Path:
    return folder / "browser"


def find_browser(settings: Settings) -> str:
    if settings.browser:
        if found := shutil.which(Path(settings.browser).expanduser()):
            return str(found)
        raise SetupError(
            f"The browser {settings.browser!r} was not found. Point TABWITNESS_BROWSER "
            "(or `browser` in config.toml) at a Chromium-based browser's executable."
        )
    if found := installed_browser():
        return found
    raise SetupError(
        " ".join(filter(None, (brand.confinement() for brand in BRANDS)))
        or "No browser was found. Install Chrome, Edge or Brave, or set TABWITNESS_BROWSER."
    )


class OwnBrowser:
    def __init__(self, settings: Settings, *, headless: bool, by_pipe: bool) -> None:
        """`by_pipe` is for a browser that ignores --load-extension, as Google Chrome does."""
        executable = find_browser(settings)
        self.by_pipe = by_pipe or bool(BRANDED.search(executable))
        if (
            sys.platform == "linux"
            and not headless
            and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
        ):
            raise SetupError("There is no display to open a browser on. Use --headless.")
        self._headless = headless
        self._held = ExitStack()
        self.folder = (
            self._free_headless_folder()
            if headless
            else profiles.profile_folder(profiles.OWN_PROFILE)
        )
        user_data = user_data_of(self.folder)
        if headless:
            shutil.rmtree(user_data, ignore_errors=True)
        profiles.unpublish(self.folder)
        register_host(user_data)
        self.log = self.folder / "browser.log"
        loading = (
            "--enable-unsafe-extension-debugging"
            if self.by_pipe
            else f"--load-extension={extension_folder(own=True)}"
        )
        command = [executable, f"--user-data-dir={user_data}", loading, *FLAGS, *AS_ROOT]
        command += [*HEADLESS_FLAGS, *HEADLESS_WINDOW, "about:blank"] if headless else []
        with self.log.open("wb") as log:
            options: dict[str, Any] = {
                "env": {**os.environ, PROFILE_VARIABLE: self.folder.name},
                "stdin": subprocess.DEVNULL,
                "stdout": log,
                "stderr": log,
                # Ctrl+C is for us: the groups must be dissolved before the browser quits.
                "start_new_session": True,
            }
            self._pipe = Pipe(command, **options) if headless or self.by_pipe else None
            self._process = (
                self._pipe.process if self._pipe else subprocess.Popen(command, **options)
            )

    def load_extension(self) -> None:
        if self._pipe and self.by_pipe:
            self._pipe.load_extension(extension_folder(own=True))

    def _free_headless_folder(self) -> Path:
        for number in itertools.count(1):
            folder = profiles.profile_folder(f"{profiles.HEADLESS_PREFIX}{number}")
            with suppress(Timeout):
                self._held.enter_context(
                    FileLock(folder / "browser.lock", thread_local=False).acquire(timeout=0)
                )
                return folder
        raise AssertionError

    def runs(self) -> bool:
        return self._process.poll() is None

    def why_no_host(self) -> str:
        if not self.runs():
            return (
                f"The browser quit at once, with status {self._process.returncode}. See {self.log}."
            )
        return (
            "The browser started, but the Tabwitness host did not. Either the browser did not load "
            "the extension, which a policy can forbid, or "
            f"it could not run the host. See {self.log}."
        )

    def quit(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(QUIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        if self._pipe:
            self._pipe.close()
        profiles.unpublish(self.folder)
        if self._headless:
            shutil.rmtree(user_data_of(self.folder), ignore_errors=True)
        self._held.close()
