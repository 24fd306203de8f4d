"""Gets a machine that has only Python 3.11 ready: uv, the project's packages and a browser.

It runs before anything is installed, so it uses only the standard library.
"""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
UV_HOME = ROOT / ".uv"


def can_use_apt() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0 and shutil.which("apt-get") is not None


def apt_install(*packages: str) -> None:
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    for command in ["update"], ["install", "--yes", "--no-install-recommends", *packages]:
        subprocess.run(["apt-get", "-qq", *command], env=environment, check=True, stdout=sys.stderr)


def find_uv() -> str:
    scripts = UV_HOME / ("Scripts" if os.name == "nt" else "bin")
    if found := shutil.which("uv") or shutil.which("uv", path=scripts):
        return found
    print("Installing uv…", file=sys.stderr)
    try:
        import ensurepip  # noqa: F401
    except ImportError:
        # Debian ships it apart from Python.
        if not can_use_apt():
            sys.exit("This Python has no pip. Install uv (or python3-venv), and run this again.")
        apt_install("python3-venv")
    venv.create(UV_HOME, with_pip=True)
    subprocess.run([scripts / "python", "-m", "pip", "install", "--quiet", "uv"], check=True)
    return str(scripts / "uv")


def ensure_browser(uv: str) -> None:
    sys.path.append(str(ROOT / "host"))
    from tabwitness.install.browsers import installed_browser

    if os.environ.get("TABWITNESS_BROWSER") or installed_browser():
        return
    print("Installing a browser…", file=sys.stderr)
    if can_use_apt():
        apt_install("chromium", "fonts-dejavu-core", "fonts-noto-color-emoji")
        return
    fetch = (
        "import json; from selenium.webdriver.common.selenium_manager import SeleniumManager as M;"
        "print(json.dumps(M().binary_paths(['--browser', 'chrome', '--force-browser-download'])))"
    )
    command = [uv, "run", "--no-project", "--with", "selenium", "python", "-c", fetch]
    fetched = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if fetched.returncode:
        sys.exit("No browser could be downloaded. Install Chromium, or set TABWITNESS_BROWSER.")
    os.environ["TABWITNESS_BROWSER"] = json.loads(fetched.stdout)["browser_path"]


def run_in_project(*command: str) -> NoReturn:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Tabwitness needs Python 3.11 or later.")
    uv = find_uv()
    ensure_browser(uv)
    os.chdir(ROOT)
    python = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable], check=True)
    pinned = ["--python", str(python), "--constraints", "constraints.txt"]
    subprocess.run(
        [uv, "pip", "install", "--quiet", *pinned, "--editable", ".", "--group", "dev"], check=True
    )
    program = [str(python.with_name(command[0])), *command[1:]]
    if os.name == "nt":
        sys.exit(subprocess.call(program))
    os.execv(program[0], program)
