"""Secrets that the user stored for a site. Everything but the page itself sees a placeholder."""

import json
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, quote_plus

from tabwitness.policy.sites import covers
from tabwitness.protocol.addresses import Address, is_loopback, site_pattern
from tabwitness.protocol.errors import Failure, SetupError
from tabwitness.protocol.panel import SecretName
from tabwitness.store import vault

PLACEHOLDER = re.compile(r"\{\{secret:([\w-]+)\}\}")
SHORTEST = 4
# Fields that are ours and not a page's. A short secret could match inside them by chance.
NOT_TEXT = {
    *("base64", "pdf", "seal", "token", "instance", "document", "slot", "strayed"),
    *("session", "tab", "key", "keys", "away", "color", "code", "kind", "method", "ready", "state"),
}


@dataclass(frozen=True)
class Secret:
    site: str
    name: str
    value: str = field(repr=False)

    @property
    def placeholder(self) -> str:
        return f"{{{{secret:{self.name}}}}}"

    def belongs_on(self, address: Address) -> bool:
        private = address.scheme == "https" or is_loopback(address.host)
        return covers(self.site, address) and (private or self.site.startswith("http://"))


def _account(site: str, name: str) -> str:
    return f"secret {name} {site}"


def secret_names() -> list[SecretName]:
    parts = (account.split(" ", 2) for account in vault.accounts() if account.startswith("secret "))
    return [SecretName(name=name, site=site) for _, name, site in parts]


def save_secret(site: str, name: str, value: str | None) -> None:
    """None deletes it."""
    if value is None:
        vault.delete(_account(site, name))
        return
    try:
        site_pattern(site)
    except ValueError as error:
        raise SetupError(f"{error}.") from error
    if not re.fullmatch(r"[\w-]{1,40}", name):
        raise SetupError("A secret's name is up to 40 letters, digits, - and _.")
    if not SHORTEST <= len(value) <= 4000:
        raise SetupError(f"A secret has between {SHORTEST} and 4000 characters.")
    vault.save(_account(site.strip().lower(), name), value)


class Secrets:
    def __init__(self) -> None:
        self._file = vault.vault_file()
        self._stamp: int | None = None
        self._secrets: list[Secret] = []

    def _current(self) -> list[Secret]:
        stamp = self._file.stat().st_mtime_ns if self._file.exists() else None
        if stamp != self._stamp:
            try:
                loaded = [
                    (each, vault.load(_account(each.site, each.name))) for each in secret_names()
                ]
                found = [Secret(each.site, each.name, value) for each, value in loaded if value]
            except SetupError as error:
                # Without the values, nothing could be kept out of a reply.
                raise Failure("no_access", str(error)) from error
            self._secrets, self._stamp = sorted(found, key=lambda each: -len(each.value)), stamp
        return self._secrets

    def placeholders_for(self, address: Address) -> list[str]:
        return [secret.placeholder for secret in self._current() if secret.belongs_on(address)]

    def fill(self, text: str, address: Address) -> str:
        def value(placeholder: re.Match[str]) -> str:
            for secret in self._current():
                if secret.name == placeholder[1] and secret.belongs_on(address):
                    return secret.value
            raise Failure(
                "blocked", f"The user has stored no {placeholder[0]} for {address.origin}."
            )

        return PLACEHOLDER.sub(value, text)

    def scrub(self, data: Any) -> Any:
        """Takes the values out of whatever came from the browser, as typed or as in an address."""
        forms = {
            form: secret.placeholder
            for secret in self._current()
            for form in (
                secret.value,
                quote(secret.value, safe=""),
                quote_plus(secret.value),
                json.dumps(secret.value, ensure_ascii=False)[1:-1],
            )
        }
        if not forms:
            return data
        pattern = re.compile("|".join(map(re.escape, forms)))

        def scrubbed(node: Any) -> Any:
            if isinstance(node, str):
                return pattern.sub(lambda found: forms[found[0]], node)
            if isinstance(node, dict):
                return {
                    key: value if key in NOT_TEXT else scrubbed(value)
                    for key, value in node.items()
                }
            return [scrubbed(each) for each in node] if isinstance(node, list) else node

        return scrubbed(data)
