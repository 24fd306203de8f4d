"""Runs npm's tools through Deno, which comes from PyPI, so that no Node is needed.

As a command: `python -m build.javascript TOOL [ARGUMENT ...]`.
"""

import os
import subprocess
import sys
from pathlib import Path

import deno

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = {
    "biome": "npm:@biomejs/biome",
    "esbuild": "npm:esbuild",
    "json2ts": "npm:json-schema-to-typescript/json2ts",
    "tsc": "npm:typescript/tsc",
}


def _deno(*arguments: str, folder: Path, stdin: str | None = None) -> str | None:
    environment = {"DENO_NO_UPDATE_CHECK": "1", "DENO_TLS_CA_STORE": "system,mozilla", **os.environ}
    return subprocess.run(
        [deno.find_deno_bin(), *arguments],
        cwd=folder,
        env=environment,
        input=stdin,
        stdout=None if stdin is None else subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout


def run_tool(
    tool: str, *arguments: str, folder: Path = ROOT, stdin: str | None = None, install: bool = True
) -> str | None:
    """Returns the tool's output when it is given input; otherwise the output goes to ours."""
    if install:
        _deno("install", "--quiet", folder=folder)
    return _deno(
        "run", "--quiet", "--allow-all", PACKAGES[tool], *arguments, folder=folder, stdin=stdin
    )


if __name__ == "__main__":
    try:
        run_tool(*sys.argv[1:])
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
