"""What is handed out, built from a copy of the checkout and used far from it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import zipfile
from contextlib import suppress
from pathlib import Path

import deno
import pytest
from cryptography.hazmat.primitives import serialization as keys
from cryptography.hazmat.primitives.asymmetric import rsa

from build.prepare import find_uv
from tabwitness.install.bundled import id_of_key
from tests.support.chromium import Controls
from tests.support.devtools import DevToolsError
from tests.support.shopping import compare_prices, two_shops
from tests.support.waiting import until

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    copy = tmp_path_factory.mktemp("checkout")
    listed = subprocess.check_output(
        ["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, text=True
    )
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    subprocess.run(
        "git init -q && git add -A && git -c user.name=t -c user.email=t@t.test commit -qm copy",
        shell=True,
        cwd=copy,
        check=True,
    )
    return copy


def python_in(checkout, *arguments):
    environment = os.environ | {"PYTHONPATH": str(checkout / "host")}
    subprocess.run([sys.executable, *arguments], cwd=checkout, env=environment, check=True)


@pytest.fixture(scope="module")
def packed(checkout):
    key = rsa.generate_private_key(65537, 2048)
    (checkout / "key.pem").write_bytes(
        key.private_bytes(
            keys.Encoding.PEM, keys.PrivateFormat.TraditionalOpenSSL, keys.NoEncryption()
        )
    )
    python_in(checkout, "-m", "build.pack", "--key", "key.pem")
    return {file.suffix: file for file in (checkout / "dist").iterdir()} | {"key": key}


@pytest.fixture(scope="module")
def no_node(tmp_path_factory):
    folder = tmp_path_factory.mktemp("path")
    for program in Path("/usr/bin").iterdir():
        if not program.name.startswith(("node", "npm", "npx")):
            (folder / program.name).symlink_to(program)
    return {"PATH": str(folder)}


def test_the_zip_is_reproducible_with_icons_and_no_key(checkout, packed):
    with zipfile.ZipFile(packed[".zip"]) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        assert "key" not in manifest
        assert set(manifest["icons"].values()) <= set(archive.namelist())
    again = "from build.pack import *; bundle(); write_zip(Path('again.zip'))"
    python_in(checkout, "-c", again)
    assert (checkout / "again.zip").read_bytes() == packed[".zip"].read_bytes()


def test_the_crx_is_signed_with_the_given_key(packed):
    crx = packed[".crx"].read_bytes()
    assert crx.startswith(b"Cr24\3\0\0\0")
    assert (
        packed["key"]
        .public_key()
        .public_bytes(keys.Encoding.DER, keys.PublicFormat.SubjectPublicKeyInfo)
        in crx
    )


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_demo_and_a_task_with_no_node(
    checkout, packed, no_node, home, site, model, tmp_path, source
):
    uv, wanted = find_uv(), packed[".whl"] if source == "wheel" else f"git+file://{checkout}"
    places = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    installing = [
        uv,
        "tool",
        "install",
        "--quiet",
        "--python",
        sys.executable,
        "--constraints",
        ROOT / "constraints.txt",
        wanted,
    ]
    subprocess.run(installing, env=os.environ | no_node | places, cwd=tmp_path, check=True)

    def run(*arguments):
        command = [tmp_path / "bin/tabwitness", *arguments, "--headless", "--json"]
        return json.loads(
            subprocess.check_output(command, env=home.environment | no_node, cwd=tmp_path)
        )

    demo = run("demo")
    assert (len(demo["rows"]), demo["usage"]["model_calls"]) == (7, 0)
    assert not any(row["unverified"] for row in demo["rows"])
    home.configure(model)
    task, here, answer = two_shops(site)
    model.script = compare_prices
    assert answer in run("run", task, "--url", here)["answer"].replace("*", "")


def test_setup_connects_a_browser_that_has_the_zips_contents(packed, home, tmp_path):
    shutil.unpack_archive(packed[".zip"], folder := tmp_path / "unzipped")
    # With no key, Chrome names an unpacked extension by its path, as a store would by its own key.
    assert home.run("setup", "--extension-id", id_of_key(bytes(folder.resolve()))).returncode == 0
    options = [
        f"--user-data-dir={home.path}/.config/chromium",
        f"--load-extension={folder}",
        "--headless=new",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    with subprocess.Popen(
        [home.browser, *options], env=home.environment, stderr=subprocess.DEVNULL
    ) as browser:
        try:
            assert "Connected" in home.run("setup", "--wait", "30").stdout
        finally:
            browser.terminate()


def test_the_dev_command_reloads_the_extension_and_the_host(checkout, packed, home, display):
    # The host must be the copy's too, and the launcher starts Python with no PYTHONPATH.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", checkout / ".venv"], check=True)
    (packages,) = checkout.glob(".venv/lib/*/site-packages")
    (packages / "copy.pth").write_text(f"{checkout / 'host'}\n{sysconfig.get_path('purelib')}")
    # Deno keeps its downloads under the real home, and its program beside the real Python.
    (checkout / ".venv/bin/deno").symlink_to(deno.find_deno_bin())
    environment = home.environment | {"DISPLAY": display, "HOME": str(Path.home())}
    command = [checkout / ".venv/bin/python", "-m", "build.dev"]
    with subprocess.Popen(
        command, cwd=checkout, env=environment, stdout=subprocess.PIPE, text=True
    ) as dev:
        try:
            assert "Watching" in dev.stdout.readline()
            browser = Controls(home, home.profile / "browser")

            def marked():
                with suppress(DevToolsError, ValueError):
                    return browser.worker().eval("globalThis.edited")

            with browser.new_host(), (checkout / "extension/worker/main.ts").open("a") as source:
                source.write("Object.assign(globalThis, { edited: true });\n")
            until(marked)
            browser.devtools.close()
        finally:
            dev.send_signal(signal.SIGTERM)
