"""A TABWITNESS_HOME, and the environment that points at it."""

import atexit
import os
import shlex
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import psutil
import tomlkit

from tabwitness.install.browsers import installed_browser
from tabwitness.store.database import Database
from tabwitness.store.store import Store
from tests.support.waiting import until

TABWITNESS = str(Path(sys.executable).with_name("tabwitness"))
# Any other name fails to resolve, so a test reaches nothing but its own servers.
ISOLATION = [
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, "
    "EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--no-proxy-server",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--password-store=basic",
    "--remote-debugging-port=0",
]
SITES = {
    "trust": ["shop.test", "other.test", "localhost", "127.0.0.1"],
    "allow": ["careful.test", "bank.test", "evil.test"],
    "block": ["blocked.test"],
}
# A port of ours where nothing listens, so that looking for a local model finds none of the user's.
_reserved = socket.socket()
_reserved.bind(("127.0.0.1", 0))
atexit.register(_reserved.close)
NOBODY = f"http://127.0.0.1:{_reserved.getsockname()[1]}"
BROWSER = os.environ.get("TABWITNESS_BROWSER") or installed_browser()


class Home:
    def __init__(self, path):
        assert BROWSER, "No browser was found. `python build/test.py` installs one."
        self.path = path
        path.mkdir(exist_ok=True)
        self.browser = path / "browser.sh"
        self.browser.write_text(f'#!/bin/sh\nexec {shlex.join([BROWSER, *ISOLATION])} "$@"\n')
        self.browser.chmod(0o755)
        # No test may find a real key or model, or touch a real keyring.
        foreign = ("TABWITNESS_", "ANTHROPIC_", "OPENAI_", "GOOGLE_", "GEMINI_", "OPENROUTER_")
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(foreign)},
            "TABWITNESS_HOME": str(path),
            "TABWITNESS_BROWSER": str(self.browser),
            "OLLAMA_HOST": NOBODY,
            "LMSTUDIO_BASE_URL": NOBODY,
            # Downloads go here.
            "HOME": str(path),
            "XDG_CONFIG_HOME": str(path / ".config"),
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        }

    def active(self):
        return patch.dict(os.environ, self.environment, clear=True)

    def configure(self, model=None, /, **settings):
        chosen = {"model": "compatible:scripted", "base_url": model.url} if model else {}
        draft = self.path / "draft.toml"
        draft.write_text(tomlkit.dumps({**chosen, "sites": SITES, **settings}))
        draft.replace(self.path / "config.toml")

    def run(self, *arguments, stdin="", seconds=120, **environment):
        return subprocess.run(
            [TABWITNESS, *arguments],
            env=self.environment | environment,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=seconds,
        )

    def browsers(self):
        processes = psutil.process_iter(["cmdline"])
        return [
            p
            for p in processes
            if f"--user-data-dir={self.path}" in " ".join(p.info["cmdline"] or ())
        ]

    def downloaded(self, pattern):
        (file,) = until(
            lambda: [f for f in self.path.glob(f"**/Downloads/{pattern}") if f.stat().st_size]
        )
        data = file.read_bytes()
        file.unlink()
        return data

    @property
    def profile(self):
        (folder,) = self.path.glob("profiles/*")
        return folder

    def stored(self, table, clause="1", *values):
        with closing(Database(self.profile / "store.db")) as database:
            return getattr(Store(database), table).where(clause, *values)
