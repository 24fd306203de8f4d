"""Builds the two unpacked extensions and puts them, with the templates, inside the package."""

import hashlib
import json
import runpy
import shutil
import tempfile
from pathlib import Path

from jinja2 import StrictUndefined, Template

from build.javascript import ROOT, run_tool

PACKAGE = ROOT / "host/tabwitness"
BUNDLED = PACKAGE / "bundled"
ENTRIES = {
    "worker": "extension/worker/main.ts",
    "page": "extension/page/main.ts",
    "companion": "extension/page/companion/main.ts",
    "schemas": "extension/page/schemas.ts",
    "panel": "extension/panel/main.tsx",
    "style": "extension/panel/style/main.css",
}


def _build(folder: Path, install: bool) -> None:
    protocol = runpy.run_path(str(PACKAGE / "protocol/__init__.py"))
    shutil.copytree(ROOT / "extension/static", folder)
    run_tool(
        "esbuild",
        *(f"{name}={source}" for name, source in ENTRIES.items()),
        "--bundle",
        "--format=iife",
        "--target=chrome132",
        "--log-level=warning",
        f"--define:PROTOCOL_VERSION={protocol['PROTOCOL_VERSION']}",
        f"--define:HOST_NAME={json.dumps(protocol['HOST_NAME'])}",
        f"--outdir={folder}",
        install=install,
    )


def _stamp(folder: Path, manifest: str) -> str:
    """Names the build by its content, on disk and in the worker, which compares the two."""
    digest = hashlib.sha256(manifest.encode())
    for file in sorted(folder.rglob("*.*"), key=Path.as_posix):
        digest.update(file.read_bytes())
    build, worker = digest.hexdigest()[:16], folder / "worker.js"
    worker.write_bytes(f'const BUILD = "{build}";\n'.encode() + worker.read_bytes())
    (folder / "build.txt").write_text(build, "utf-8")
    return build


def bundle(*, install: bool = True) -> None:
    """A browser may have the folders loaded, so they are written over only once the build is
    whole."""
    version = runpy.run_path(str(PACKAGE / "__init__.py"))["__version__"]
    source = (ROOT / "manifests/extension.json.j2").read_text("utf-8")
    manifest = Template(source, undefined=StrictUndefined)
    with tempfile.TemporaryDirectory() as scratch:
        standard, own = Path(scratch, "extension"), Path(scratch, "own-extension")
        _build(standard, install)
        build = _stamp(standard, source + version)
        shutil.copytree(standard, own)
        # Our own profile cannot reload the extension, and Chrome goes on running the worker that
        # it has stored unless both its file's name and the version change.
        worker = (own / "worker.js").rename(own / f"worker-{build}.js").name
        for folder, rendered in {
            standard: manifest.render(own=False, version=version, worker="worker.js"),
            own: manifest.render(
                own=True, version=f"{version}.{int(build[:4], 16)}", worker=worker
            ),
        }.items():
            (folder / "manifest.json").write_text(rendered, "utf-8")
        shutil.copytree(ROOT / "manifests", Path(scratch, "templates"))
        for file in list(BUNDLED.rglob("*.*")):
            if not Path(scratch, file.relative_to(BUNDLED)).exists():
                file.unlink()
        for made in Path(scratch).iterdir():
            shutil.copytree(made, BUNDLED / made.name, dirs_exist_ok=True)


if __name__ == "__main__":
    bundle()
