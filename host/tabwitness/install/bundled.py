"""What the build put inside the package: the two extensions and the templates."""

import base64
import hashlib
import json
import shlex
from pathlib import Path

from tabwitness.protocol.errors import SetupError
from tabwitness.server.upgrading import BUNDLED


def extension_folder(*, own: bool = False) -> Path:
    """Our own profile's copy has site access from the start, since nobody may be there to click."""
    folder = BUNDLED / ("own-extension" if own else "extension")
    if not (folder / "manifest.json").is_file():
        raise SetupError(f"The extension is missing from {folder}. Install Tabwitness again.")
    return folder


def id_of_key(public_key: bytes) -> str:
    """Chrome's rule: the start of the key's SHA-256, with hex digits written as a to p."""
    digest = hashlib.sha256(public_key).hexdigest()[:32]
    return digest.translate(str.maketrans("0123456789abcdef", "abcdefghijklmnop"))


def extension_id() -> str:
    key = json.loads((extension_folder() / "manifest.json").read_bytes())["key"]
    return id_of_key(base64.b64decode(key))


def render(template: str, **values: object) -> str:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(BUNDLED / "templates"),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
    )
    templates.filters["shell"] = shlex.quote
    return templates.get_template(template).render(**values)
