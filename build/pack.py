"""Makes what is handed out, in dist/: `uv run python -m build.pack [--key KEY.pem]`."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from build.bundle import bundle
from build.javascript import ROOT
from build.prepare import find_uv
from tabwitness import __version__
from tabwitness.install.bundled import extension_folder, id_of_key
from tabwitness.install.own_browser import AS_ROOT, find_browser
from tabwitness.protocol.errors import SetupError
from tabwitness.settings import load_settings


def write_zip(target: Path) -> None:
    """The same sources give the same bytes. The Web Store assigns the id, and refuses a `key`."""
    folder = extension_folder()
    with zipfile.ZipFile(target, "w") as archive:
        for name in sorted(
            file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()
        ):
            data = (folder / name).read_bytes()
            if name == "manifest.json":
                manifest = {key: value for key, value in json.loads(data).items() if key != "key"}
                data = json.dumps(manifest, indent=2).encode()
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)


def write_crx(archive: Path, key: Path, target: Path) -> str:
    """Returns the extension's id, which follows from the key."""
    from cryptography.hazmat.primitives import serialization as keys

    try:
        private = keys.load_pem_private_key(key.read_bytes(), None)
    except (OSError, ValueError, TypeError) as error:
        raise SetupError(
            f"{key} is not a private key in PEM with no password. "
            "`openssl genrsa -out key.pem 2048` makes one."
        ) from error
    with tempfile.TemporaryDirectory() as scratch:
        folder, plain = Path(scratch, "extension"), Path(scratch, "key.pem")
        shutil.unpack_archive(archive, folder)
        plain.write_bytes(
            private.private_bytes(keys.Encoding.PEM, keys.PrivateFormat.PKCS8, keys.NoEncryption())
        )
        options = [
            f"--pack-extension={folder}",
            f"--pack-extension-key={plain}",
            f"--user-data-dir={scratch}/profile",
        ]
        packing = subprocess.run(
            [find_browser(load_settings()), *options, "--no-message-box", *AS_ROOT],
            capture_output=True,
            text=True,
            check=False,
        )
        if not (made := folder.with_suffix(".crx")).exists():
            raise SetupError(f"The browser made no CRX: {packing.stderr.strip()[-300:]}")
        shutil.copy(made, target)
    return id_of_key(
        private.public_key().public_bytes(keys.Encoding.DER, keys.PublicFormat.SubjectPublicKeyInfo)
    )


def pack(output: Path, key: Path | None) -> None:
    output.mkdir(parents=True, exist_ok=True)
    bundle()
    write_zip(archive := output / f"tabwitness-{__version__}.zip")
    if key:
        id = write_crx(archive, key, archive.with_suffix(".crx"))
        print(f"The CRX's id is {id}. Its users run: tabwitness setup --extension-id {id}")
    subprocess.run(
        [find_uv(), "build", "--quiet", "--wheel", "--out-dir", output], cwd=ROOT, check=True
    )
    print(*sorted(output.glob(f"tabwitness-{__version__}*")), sep=os.linesep)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--key", type=Path, help="an RSA private key, to sign a CRX with")
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="where to put them")
    arguments = parser.parse_args()
    try:
        pack(arguments.out.resolve(), arguments.key)
    except SetupError as error:
        sys.exit(str(error))
