import shutil
from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests.support.chromium import Chromium
from tests.support.client import Client
from tests.support.display import virtual_display
from tests.support.home import Home
from tests.support.model import Model
from tests.support.web import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def model():
    with Model() as server:
        yield server


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture(scope="session")
def shared_browser(tmp_path_factory):
    browser = Chromium(Home(tmp_path_factory.mktemp("shared")))
    yield browser
    browser.quit()


@pytest.fixture
def browser(shared_browser):
    shared_browser.home.configure()
    yield shared_browser
    shared_browser.tidy()


@pytest.fixture
def launch(home):
    """Starts browsers of the test's own, on `home`."""
    with ExitStack() as stack:

        def start(**options):
            browser = Chromium(home, **options)
            stack.callback(browser.quit)
            return browser

        home.configure()
        yield start


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def attach(browser, **options):
            client = Client(browser, **options)
            stack.callback(client.close)
            return client

        yield attach


@pytest.fixture
def agent(browser, connect):
    return connect(browser)


@pytest.fixture
def chat(browser, model):
    """Opens the side panel on a new chat, with the scripted model connected."""
    panels = []

    def open_chat(**settings):
        browser.home.configure(model, **settings)
        panels.append(browser.open_panel())
        panels[-1].click("[aria-label='New chat']")
        panels[-1].shows("What shall I do?")
        return panels[-1]

    yield open_chat
    for record in browser.home.stored("sessions", "NOT closed"):
        browser.close_session(record.id)


@pytest.fixture(scope="session")
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    with virtual_display() as name:
        yield name
