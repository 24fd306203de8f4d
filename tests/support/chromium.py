"""A person's own browser: the standard manifest, and the real host registered with it."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tabwitness.install.bundled import extension_folder, extension_id
from tabwitness.install.registration import register_host
from tabwitness.server import profiles
from tests.support.devtools import DevTools, DevToolsError, Pause, Target
from tests.support.waiting import until

ORIGIN = f"chrome-extension://{extension_id()}"
PANEL = f"{ORIGIN}/panel.html"
ALL_SITES = "*://*/*"
# The line of the worker that sends a command's result to the host.
REPLYING = 'from.postMessage({ type: "reply", id, ...result })'


class Panel(Target):
    def say(self, text):
        self.fill(".composer textarea", text)
        self.click(".composer [type=submit]")

    def answer(self, button):
        self.click(".question button", button)

    def choose(self, selector, value):
        """A native list's popup is no part of the page, so it cannot be clicked."""
        self.eval(f"""{{const list = document.querySelector({json.dumps(selector)});
            list.value = {json.dumps(value)}; list.dispatchEvent(new Event("change"))}}""")

    def attach(self, *files):
        chooser = self.send("Runtime.evaluate", expression="document.querySelector('[type=file]')")
        files = list(map(str, files))
        self.send("DOM.setFileInputFiles", files=files, objectId=chooser["result"]["objectId"])

    def wear(self, theme):
        """Also makes it as narrow as a side panel gets."""
        self.send(
            "Emulation.setEmulatedMedia",
            features=[{"name": "prefers-color-scheme", "value": theme}],
        )
        self.send(
            "Emulation.setDeviceMetricsOverride",
            width=320,
            height=640,
            deviceScaleFactor=1,
            mobile=False,
        )

    def press(self, key, code=0, **more):
        for kind in "keyDown", "keyUp":
            self.send(
                "Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code, **more
            )


class Controls:
    """What a person can do with a running browser."""

    def __init__(self, home, user_data):
        self.home, self.user_data = home, user_data
        self.devtools = DevTools(user_data)
        self._worker = None

    def worker(self):
        (id,) = until(lambda: self.devtools.targets("service_worker", ORIGIN))
        if self._worker is None or self._worker.id != id:
            self._worker = Target(self.devtools, id)
            until(lambda: self._worker.eval("Boolean(globalThis.chrome?.tabs)"))
        return self._worker

    def chrome(self, function, *arguments):
        """Calls the browser's own API, as the user's hands would work its tab strip."""
        return self.worker().eval(f"chrome.{function}(...{json.dumps(arguments)})")

    def tabs(self, **query):
        return self.chrome("tabs.query", query)

    def tab(self, url):
        (tab,) = until(lambda: [tab for tab in self.tabs() if tab["url"] == url])
        return tab

    def groups(self):
        return self.chrome("tabGroups.query", {})

    def titled(self, *titles):
        with suppress(TimeoutError):
            until(lambda: sorted(group["title"] for group in self.groups()) == sorted(titles))
        groups = self.groups()
        assert sorted(group["title"] for group in groups) == sorted(titles)
        return groups

    def open(self, url, **properties):
        id = self.chrome("tabs.create", {"url": url, **properties})["id"]
        until(lambda: self.chrome("tabs.get", id)["status"] == "complete")
        return id

    def page(self, url):
        return Target(self.devtools, until(lambda: self.devtools.targets("page", url))[0]).loaded(
            url
        )

    @contextmanager
    def temporary_page(self, url):
        id = self.devtools.send("Target.createTarget", url=url, background=True)["targetId"]
        try:
            yield Target(self.devtools, id).loaded(url)
        finally:
            self.devtools.send("Target.closeTarget", targetId=id)
            until(lambda: id not in self.devtools.targets("page", ""))

    def skip_prompt_for(self, pattern):
        """Chrome's own prompt has no DevTools handle. After this, a request needs none."""
        self.manage("addHostPermission", extension_id(), pattern)

    def grant(self, pattern):
        self.skip_prompt_for(pattern)
        with self.temporary_page(f"{ORIGIN}/manifest.json") as page:
            wanted = {"permissions": ["scripting", "alarms"], "origins": [pattern]}
            assert page.eval(f"chrome.permissions.request({json.dumps(wanted)})", gesture=True)

    def open_panel(self, window=None):
        window = window or self.chrome("windows.getAll")[0]["id"]
        before = set(self.devtools.targets("page", PANEL))
        with self.temporary_page(f"{ORIGIN}/manifest.json") as page:
            page.eval(f"chrome.sidePanel.open({{windowId: {window}}})", gesture=True)
            (id,) = until(lambda: set(self.devtools.targets("page", PANEL)) - before)
        panel = Panel(self.devtools, id).loaded(PANEL)
        # It slides in, and a click would miss until it has stopped.
        widths = []
        until(
            lambda: (
                widths.append(panel.eval("innerWidth"))
                or (widths[-1] > 300 and widths[-6:] == widths[-1:] * 6)
            )
        )
        return panel

    def close_panels(self):
        for window in self.chrome("windows.getAll", {"windowTypes": ["normal"]}):
            self.chrome("sidePanel.close", {"windowId": window["id"]})
        until(lambda: not self.devtools.targets("page", PANEL))

    def prompt(self, session):
        """The small window in which a client's session asks."""
        url = f"{PANEL}?session={session}"
        (id,) = until(lambda: self.devtools.targets("page", url))
        return Panel(self.devtools, id).loaded(url)

    def answer(self, client, button):
        prompt = self.prompt(client.session)
        question = until(lambda: prompt.texts(".question"))[0]
        answers = sum(event.kind == "answered" for event in client.events)
        prompt.answer(button)
        until(lambda: sum(event.kind == "answered" for event in client.events) > answers)
        until(lambda: prompt.id not in self.devtools.targets("page", PANEL))
        return question

    def close_session(self, id):
        with self.temporary_page(f"{PANEL}?session={id}") as page:
            watch = {"type": "watch", "session": id, "after": 0, "window": 0, "incognito": False}
            messages = json.dumps([watch, {"type": "control", "action": "close"}])
            page.eval(f"""window.port = chrome.runtime.connect({{name: "panel"}});
                {messages}.forEach(message => port.postMessage(message))""")
            until(lambda: self.home.stored("sessions", "id=? AND closed", id))
        # The host marks it closed first, and only then does the worker close or give back its tabs.
        until(lambda: id not in dict(self.chrome("storage.local.get")["mirror"]["sessions"]))

    def host_pid(self):
        def serving():
            folders = list(self.home.path.glob("profiles/*"))
            endpoint = folders and profiles.published(folders[0])
            return (
                endpoint and endpoint.address and Path(endpoint.address).exists() and endpoint.pid
            )

        return until(serving, 40)

    @contextmanager
    def new_host(self):
        before = self.host_pid()
        yield
        until(lambda: self.host_pid() != before, 40)

    @contextmanager
    def worker_paused_at(self, code, condition=""):
        pause = Pause(self.worker(), extension_folder() / "worker.js", code, condition)
        try:
            yield pause
        finally:
            pause.end()

    def kill_host(self):
        os.kill(self.host_pid(), signal.SIGKILL)

    def evict_worker(self):
        id = self.worker().id
        self.devtools.send("Target.closeTarget", targetId=id)
        # While a debugger is attached, Chrome holds the next worker at its start.
        with suppress(DevToolsError):
            self.devtools.send("Target.detachFromTarget", sessionId=self._worker.session)
        self._worker = None

    def manage(self, function, *arguments):
        """What the buttons of chrome://extensions do."""
        with self.temporary_page("chrome://extensions/") as page:
            page.eval(f"chrome.developerPrivate.{function}(...{json.dumps(arguments)})")

    def reload_extension(self):
        old = self.worker().id
        self.manage("reload", extension_id())
        until(lambda: old not in self.devtools.targets("service_worker", ORIGIN))

    @contextmanager
    def armed(self, fault):
        """Gives the fault as a function that takes effect at once."""
        if fault != "reload_extension":
            yield getattr(self, fault)
            return
        worker = self.worker()
        reload = {"expression": "chrome.runtime.reload()"}
        yield lambda: self.devtools.post("Runtime.evaluate", worker.session, **reload)

    def allow_incognito(self):
        with self.new_host():
            allowing = {"extensionId": extension_id(), "incognitoAccess": True}
            self.manage("updateExtensionConfiguration", allowing)


class Chromium(Controls):
    def __init__(
        self,
        home,
        *,
        access=ALL_SITES,
        own=False,
        host=True,
        awaited=True,
        display=None,
        environment=(),
        user_data=None,
        extension=None,
    ):
        user_data = user_data or home.path / "user data"
        user_data.mkdir(parents=True, exist_ok=True)
        if host:
            with home.active():
                register_host(user_data)
        (user_data / "DevToolsActivePort").unlink(missing_ok=True)
        command = [
            home.browser,
            f"--user-data-dir={user_data}",
            f"--load-extension={extension or extension_folder(own=own)}",
            "--no-first-run",
            "--enable-features=WebMCP",
            "--window-size=1280,800",
            "--window-position=0,0",
            *([] if display else ["--headless=new"]),
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
            "about:blank",
        ]
        self.process = subprocess.Popen(
            command,
            env=home.environment | ({"DISPLAY": display} if display else {}) | dict(environment),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        super().__init__(home, user_data)
        self.worker()
        # Without developer mode, an unpacked extension that reloads is turned off.
        self.manage("updateProfileConfiguration", {"inDeveloperMode": True})
        if access and not own:
            self.grant(access)
        if host and awaited:
            self.host_pid()

    def runs(self):
        return self.process.poll() is None

    def quit(self, kill=False):
        family = psutil.Process(self.process.pid).children(recursive=True) if self.runs() else []
        if kill:
            self.process.kill()
        else:
            self.process.terminate()
        self.process.wait(20)
        deadline = time.monotonic() + 3
        for process in family:
            with suppress(psutil.NoSuchProcess):
                while not kill and process.status() != "zombie" and time.monotonic() < deadline:
                    time.sleep(0.02)
                process.kill()
        self.devtools.close()

    def tidy(self):
        """Back to one blank tab, for the next test."""
        self.close_panels()
        old = [tab["id"] for tab in self.tabs()]
        window = self.chrome("windows.getAll", {"windowTypes": ["normal"]})[0]["id"]
        self.open("about:blank", windowId=window)
        self.worker().eval(f"Promise.allSettled({old}.map(id => chrome.tabs.remove(id)))")
        until(lambda: len(self.tabs()) == 1)
        self.devtools.events.clear()
