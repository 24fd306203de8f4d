"""Takes the README's picture, of a real window after a task: `uv run python -m tests.screenshot`."""

import tempfile
import time
from pathlib import Path

from PIL import ImageGrab

from tests.support.chromium import Chromium
from tests.support.display import virtual_display
from tests.support.home import Home
from tests.support.model import Model
from tests.support.shopping import compare_prices, two_shops
from tests.support.web import Site

with (
    tempfile.TemporaryDirectory() as folder,
    Site() as site,
    Model() as model,
    virtual_display() as display,
):
    home = Home(Path(folder))
    home.configure(model, sites={})
    task, here, answer = two_shops(site)
    model.script = compare_prices
    browser = Chromium(home, display=display)
    try:
        browser.open(here)
        browser.chrome("tabs.remove", browser.tabs()[0]["id"])
        panel = browser.open_panel()
        panel.shows("Corner Shop")
        panel.say(task)
        panel.answer("Allow")
        panel.shows(answer)
        # The tab strip is still animating.
        time.sleep(1)
        ImageGrab.grab(xdisplay=display).save(
            Path(__file__).parent.parent / "docs/panel.png", optimize=True
        )
    finally:
        browser.quit()
