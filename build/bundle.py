"""Builds the two unpacked extensions and puts them, with the templates, inside the package."""

import json
import runpy
import shutil

from jinja2 import StrictUndefined, Template

from build.javascript import ROOT, run_tool

PACKAGE = ROOT / "host/tabwitness"
BUNDLED = PACKAGE / "bundled"
ENTRIES = {
    "worker": "extension/worker/main.ts",
    "page": "extension/page/main.ts",
    "companion": "extension/page/companion/main.ts",
    "panel": "extension/panel/main.tsx",
    "style": "extension/panel/style/main.css",
}


def bundle() -> None:
    version = runpy.run_path(str(PACKAGE / "__init__.py"))["__version__"]
    protocol = runpy.run_path(str(PACKAGE / "protocol/__init__.py"))
    standard, own = BUNDLED / "extension", BUNDLED / "own-extension"
    shutil.rmtree(BUNDLED, ignore_errors=True)
    shutil.copytree(ROOT / "extension/static", standard)
    run_tool(
        "esbuild",
        *(f"{name}={source}" for name, source in ENTRIES.items()),
        "--bundle",
        "--format=iife",
        "--target=chrome132",
        "--log-level=warning",
        f"--define:PROTOCOL_VERSION={protocol['PROTOCOL_VERSION']}",
        f"--define:HOST_NAME={json.dumps(protocol['HOST_NAME'])}",
        f"--outdir={standard}",
    )
    shutil.copytree(standard, own)
    source = (ROOT / "manifests/extension.json.j2").read_text("utf-8")
    manifest = Template(source, undefined=StrictUndefined)
    for folder in standard, own:
        rendered = manifest.render(version=version, own=folder is own)
        (folder / "manifest.json").write_text(rendered, "utf-8")
    shutil.copytree(ROOT / "manifests", BUNDLED / "templates")


if __name__ == "__main__":
    bundle()
