"""From `setup` to a browser that stays connected."""

import json
import shutil
import subprocess

import pytest

from build import bundle
from tabwitness.install.bundled import extension_folder
from tabwitness.protocol import PROFILE_VARIABLE
from tests.support.home import TABWITNESS
from tests.support.waiting import until


def test_setup_connects_a_browser_and_an_upgrade_mends_itself(launch, home, model):
    home.configure(model)
    with subprocess.Popen(
        [TABWITNESS, "setup", "--wait", "60"],
        env=home.environment,
        stdout=subprocess.PIPE,
        text=True,
    ) as setup:
        assert any("Waiting" in line for line in setup.stdout)
        copy = home.path / "extension"
        build = (copy / "build.txt").read_text()
        browser = launch(host=False, user_data=home.path / ".config/chromium", extension=copy)
        assert "Connected: Chromium" in setup.stdout.read()
    report = home.run("doctor")
    assert report.returncode == 0, report.stdout
    assert "Chrome gives it all sites" in report.stdout

    launcher = home.path / "host/launcher.sh"
    working = launcher.read_text()
    launcher.write_text(working.replace("python=", "python=/gone"))
    for name in "worker.js", "build.txt":
        (copy / name).write_text((copy / name).read_text().replace(build, "older"))
    browser.reload_extension()
    panel = browser.open_panel()
    panel.shows("The Python that runs the host has gone")
    old_worker = browser.worker()
    assert old_worker.eval("BUILD") == "older"
    home.run("setup")
    until(lambda: old_worker.id not in browser.devtools.targets("service_worker", ""))
    assert browser.worker().eval("BUILD") == build
    browser.open_panel().shows("What shall I do?")


def test_a_host_brings_an_older_copy_of_the_extension_up_to_date(launch, home):
    home.run("setup")
    copy = home.path / "extension"
    (copy / "build.txt").write_text("older")
    (copy / "panel.js").write_text("")
    launch()
    assert (copy / "panel.js").read_bytes() == (extension_folder() / "panel.js").read_bytes()


def test_the_own_profile_runs_the_new_worker_after_an_upgrade(launch, tmp_path, monkeypatch):
    sources = tmp_path / "sources"
    for folder in "manifests", "extension/static":
        shutil.copytree(bundle.ROOT / folder, sources / folder)
    (sources / "extension/static/older.txt").write_text("It makes this another build.")
    monkeypatch.setattr(bundle, "ROOT", sources)
    monkeypatch.setattr(bundle, "BUNDLED", tmp_path / "older")
    bundle.bundle(install=False)
    builds = []
    for folder in tmp_path / "older/own-extension", extension_folder(own=True):
        browser = launch(own=True, extension=folder, environment={PROFILE_VARIABLE: "own"})
        builds.append(browser.worker().eval("BUILD"))
        assert builds[-1] == (folder / "build.txt").read_text()
        browser.quit()
    assert len(set(builds)) == 2


def test_doctor_names_a_damaged_store_and_a_refused_key(launch, home, model):
    home.configure(model)
    launch().quit()
    for file in home.profile.glob("store.db*"):
        file.write_bytes(b"not a database" * 100)
    model.key = "right"
    report = home.run("doctor").stdout
    failed = [line.split()[1] for line in report.splitlines() if line.startswith("FAIL")]
    assert failed == ["Registration", "Connection", "Store", "Model"]
    assert report.endswith("Mend this first (registration): Run `tabwitness setup`.\n")


@pytest.mark.parametrize("name", ["google-chrome", "unknown-brand"])
def test_a_browser_that_ignores_the_flag_gets_the_extension_by_its_pipe(home, name):
    chrome = home.path / name
    dropping = 'for each do shift; case $each in --load-extension=*) ;; *) set -- "$@" "$each";; esac; done\nexec'
    chrome.write_text(home.browser.read_text().replace("exec", dropping))
    chrome.chmod(0o755)
    result = home.run("demo", "--headless", "--json", TABWITNESS_BROWSER=str(chrome))
    assert len(json.loads(result.stdout)["rows"]) == 7, result.stderr


def test_with_several_profiles_open_the_user_chooses(launch, home, site):
    first, second = launch(), launch(user_data=home.path / "second", awaited=False)
    panel = second.open_panel()
    panel.click("[aria-label=Settings]")
    (option,) = until(lambda: panel.texts(".listing pre"))
    go = "tool", "navigate", json.dumps({"url": site.page("/", "here")})
    refused = home.run(*go)
    assert (refused.returncode, option.split()[1] in refused.stderr) == (2, True)
    assert home.run(*go, *option.split()).returncode == 0
    assert (len(first.tabs()), len(second.tabs())) == (1, 2)
