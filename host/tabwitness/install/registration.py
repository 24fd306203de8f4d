"""Tells a browser where the host is."""

import os
import sys
from pathlib import Path

from tabwitness.install.bundled import extension_id, render
from tabwitness.protocol import HOST_NAME
from tabwitness.settings import data_folder, private_folder, write_private

WINDOWS_BROWSERS = (r"Google\Chrome", "Chromium", r"Microsoft\Edge", r"BraveSoftware\Brave-Browser")


def register_host(user_data: Path) -> None:
    """For the browser that uses this user data folder. Windows has only a key for each browser."""
    windows = sys.platform == "win32"
    folder = private_folder(
        data_folder() / "host" if windows else user_data / "NativeMessagingHosts"
    )
    launcher = folder / ("launcher.bat" if windows else "launcher.sh")
    environment = (
        {"TABWITNESS_HOME": str(data_folder())} if os.environ.get("TABWITNESS_HOME") else {}
    )
    write_private(
        launcher, render(f"{launcher.name}.j2", python=sys.executable, environment=environment)
    )
    launcher.chmod(0o700)
    manifest = folder / f"{HOST_NAME}.json"
    origin = f"chrome-extension://{extension_id()}/"
    write_private(
        manifest,
        render("native-host.json.j2", name=HOST_NAME, launcher=str(launcher), origin=origin),
    )
    if sys.platform == "win32":
        import winreg

        for browser in WINDOWS_BROWSERS:
            key = rf"Software\{browser}\NativeMessagingHosts\{HOST_NAME}"
            winreg.SetValue(winreg.HKEY_CURRENT_USER, key, winreg.REG_SZ, str(manifest))
