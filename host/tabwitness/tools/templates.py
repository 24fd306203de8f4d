"""`{{name}}` in a text or an address. A value is put in once, and never read as a template."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from tabwitness.protocol.errors import Failure
from tabwitness.tools.sheets import column_key

# A colon is left out, since `{{secret:NAME}}` is filled in only at the page.
SLOT = re.compile(r"\{\{\s*([^{}:]+?)\s*\}\}")


def fill(template: str, values: Mapping[str, str], *, address: bool = False) -> str:
    by_key = {column_key(name): value for name, value in values.items()}

    def value_of(slot: re.Match[str]) -> str:
        if (value := by_key.get(column_key(slot[1]))) is None:
            raise Failure(
                "bad_arguments", f"{slot[0]} has no value. There are: {', '.join(values)}."
            )
        return quote(value, safe="") if address and slot.start() else value

    return SLOT.sub(value_of, template)
