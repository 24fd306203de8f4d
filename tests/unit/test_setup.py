"""Each platform's paths and registry writes, on a temporary home."""

import json
import sys
from types import SimpleNamespace

import pytest

from tabwitness.install import registration
from tabwitness.install.browsers import BRANDS
from tabwitness.install.bundled import extension_id
from tabwitness.install.checks import check_handshake
from tests.support.home import Home

FOLDERS = {
    "linux": [
        f".config/{each}"
        for each in ("chromium", "BraveSoftware/Brave-Browser", "microsoft-edge", "google-chrome")
    ],
    "darwin": [
        f"Library/Application Support/{each}"
        for each in ("Chromium", "BraveSoftware/Brave-Browser", "Microsoft Edge", "Google/Chrome")
    ],
}
STORE_ID = "abcdefghijklmnop" * 2


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "Zoë's $home 100%")


@pytest.mark.parametrize("platform", FOLDERS)
def test_each_browser_gets_a_manifest_where_it_looks(home, platform):
    manifests = [
        home.path / folder / "NativeMessagingHosts/org.tabwitness.host.json"
        for folder in FOLDERS[platform]
    ]
    with home.active():
        registration.remember([STORE_ID], [])
        for brand in BRANDS * 2:
            registration.register_brand(brand, platform)
        for manifest in manifests:
            launcher, origins = registration.launcher_in(manifest)
            assert origins == [f"chrome-extension://{each}/" for each in (extension_id(), STORE_ID)]
        assert check_handshake(launcher).remedy is None
        registration.unregister(platform)
    assert not any(each.exists() for each in [*manifests, launcher])


def test_windows_gets_a_registry_key_for_each_browser(home, monkeypatch):
    keys = {}

    def query(root, key):
        if (root, key) not in keys:
            raise FileNotFoundError
        return keys[root, key]

    # Only Windows has this module.
    winreg = SimpleNamespace(
        HKEY_CURRENT_USER="HKCU",
        REG_SZ=1,
        QueryValue=query,
        SetValue=lambda root, key, kind, value: keys.update({(root, key): value}),
        DeleteKey=lambda root, key: keys.pop((root, key)),
    )
    monkeypatch.setitem(sys.modules, "winreg", winreg)
    with home.active():
        for brand in BRANDS:
            registration.register_brand(brand, "win32")
        makers = "Chromium", r"BraveSoftware\Brave-Browser", r"Microsoft\Edge", r"Google\Chrome"
        manifest = home.path / "host/org.tabwitness.host.json"
        assert keys == {
            ("HKCU", rf"Software\{each}\NativeMessagingHosts\org.tabwitness.host"): str(manifest)
            for each in makers
        }
        assert json.loads(manifest.read_bytes())["path"] == str(home.path / "host/launcher.bat")
        assert "100%%" in (home.path / "host/launcher.bat").read_text()
        registration.unregister("win32")
    assert keys == {}


@pytest.mark.parametrize(
    ("folder", "kind"),
    [
        (".var/app/com.google.Chrome", "Google Chrome is installed as a Flatpak"),
        ("snap/chromium", "Chromium is installed as a Snap"),
    ],
)
def test_a_confined_browser_is_told_why_it_cannot_work(home, folder, kind):
    (home.path / folder).mkdir(parents=True)
    for command, status in ("setup", 2), ("doctor", 1):
        result = home.run(command, PATH="")
        assert result.returncode == status
        assert (
            f"{kind}. Its sandbox does not let it start a program" in result.stdout + result.stderr
        )


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        ("python=", "python=/gone", "The Python that runs the host has gone"),
        ("#!/bin/sh\n", "#!/bin/sh\necho Welcome\n", "Something wrote to the host's output"),
        ("#!/bin/sh\n", "#!/bin/sh\nuname >&2 || exit\n", "The host does not start"),
        ("#!/bin/sh", "#!/gone/sh", "does not run"),
        (
            "-m tabwitness.server.native",
            "-c 'import tabwitness as t; t.__version__ = \"0.0.1\"; import tabwitness.server.native as n; n.main()'",
            "starts host 0.0.1",
        ),
    ],
    ids=["upgraded away", "prints", "needs a PATH", "cannot run", "another version"],
)
def test_doctor_names_each_fault_of_the_launcher_and_setup_mends_it(home, old, new, finding):
    assert home.run("setup").returncode == 0
    launcher = home.path / "host/launcher.sh"
    launcher.write_text(launcher.read_text().replace(old, new))
    report = home.run("doctor").stdout
    assert finding in next(line for line in report.splitlines() if line.startswith("FAIL"))
    assert "tabwitness setup" in report.splitlines()[-1]
    home.run("setup")
    assert check_handshake(launcher).remedy is None


def test_what_prints_while_python_starts_does_no_harm(home):
    home.run("setup")
    launcher = home.path / "host/launcher.sh"
    noisy = "-c 'print(\"hello\", flush=True); import tabwitness.server.native as n; n.main()'"
    launcher.write_text(launcher.read_text().replace("-m tabwitness.server.native", noisy))
    assert check_handshake(launcher).remedy is None


def test_uninstall_keeps_the_users_data_unless_asked(home):
    home.configure()
    home.run("setup")
    home.run("secret", "shop.test", "pin", stdin="12345\n")
    assert home.run("extension").stdout.strip() == str(home.path / "extension")
    home.run("uninstall")
    assert not list(home.path.rglob("org.tabwitness.host.json"))
    assert not (home.path / "extension").exists()
    assert home.run("uninstall", "--purge", stdin="n\n").returncode == 1
    assert (home.path / "keys.json").exists()
    home.run("uninstall", "--purge", "--yes")
    assert {file.name for file in home.path.iterdir()} == {"browser.sh", ".config"}


def test_the_extension_goes_where_a_file_picker_reaches(home):
    assert f"{home.path}/Tabwitness Extension\n" in home.run("setup", TABWITNESS_HOME="").stdout
    assert "not an extension's id" in home.run("setup", "--extension-id", "nope").stderr
