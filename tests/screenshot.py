"""Takes the README's picture, of a real window after a task: `uv run python -m tests.screenshot`.

With a folder as its argument, it puts every state of the panel there instead, in both themes.
"""

import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from PIL import ImageGrab

from tests.support.chromium import Chromium
from tests.support.display import virtual_display
from tests.support.home import Home
from tests.support.model import Model
from tests.support.shopping import compare_prices, two_shops
from tests.support.tour import THEMES, tour
from tests.support.web import Site


def every_state(folder, launch, home, site, model):
    folder.mkdir(parents=True, exist_ok=True)
    for number, (name, panel) in enumerate(tour(launch, home, site, model)):
        for theme in THEMES:
            panel.wear(theme)
            panel.screenshot(folder / f"{theme} {number:02} {name}.png")


def readme_picture(display, launch, site, model):
    task, here, answer = two_shops(site)
    model.script = compare_prices
    browser = launch(display=display)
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
        Path(__file__).parents[1] / "docs/panel.png", optimize=True
    )


with ExitStack() as stack:
    home = Home(Path(stack.enter_context(tempfile.TemporaryDirectory())))
    site, model = stack.enter_context(Site()), stack.enter_context(Model())
    display = stack.enter_context(virtual_display())
    home.configure(model, sites={})

    def launch(**options):
        browser = Chromium(home, **options)
        stack.callback(browser.quit)
        return browser

    if len(sys.argv) > 1:
        every_state(Path(sys.argv[1]), launch, home, site, model)
    else:
        readme_picture(display, launch, site, model)
