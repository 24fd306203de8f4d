"""Sets everything up and runs the tests: `python3 build/test.py [PYTEST OPTION ...]`."""

import shutil
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parent.parent)

from build.prepare import apt_install, can_use_apt, run_in_project

# Without these, the tests that need a real window, Chinese or others' pages are skipped.
PRESENT = {
    "xvfb": shutil.which("Xvfb"),
    "xdotool": shutil.which("xdotool"),
    "chromium-l10n": Path("/usr/lib/chromium/locales/zh-CN.pak").exists(),
    "python3-doc": Path("/usr/share/doc/python3/html/index.html").exists(),
}

if (missing := [package for package, present in PRESENT.items() if not present]) and can_use_apt():
    apt_install(*missing)
run_in_project("pytest", "--numprocesses=2", "--dist=loadfile", *sys.argv[1:])
