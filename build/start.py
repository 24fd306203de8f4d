"""Sets everything up and opens the product: `python3 build/start.py`."""

import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parent.parent)

from build.prepare import run_in_project

run_in_project("tabwitness", "start")
