"""Addresses and site patterns, read the way Chrome reads them (https://url.spec.whatwg.org)."""

import ipaddress
import re
from dataclasses import dataclass
from functools import lru_cache

from pydantic_core import Url, ValidationError

from tabwitness.protocol.errors import Failure

LONGEST_ADDRESS = 32_000


@dataclass(frozen=True)
class Address:
    url: str
    scheme: str
    host: str
    port: int
    path: str

    @property
    def origin(self) -> str:
        usual = self.port == {"http": 80, "https": 443}[self.scheme]
        return f"{self.scheme}://{self.host}" + ("" if usual else f":{self.port}")


@lru_cache(maxsize=256)
def web_address(text: str) -> Address | None:
    """None for anything but a whole http or https address."""
    try:
        url = Url(text)
    except ValidationError:
        return None
    if url.scheme not in ("http", "https") or not url.host or url.port is None:
        return None
    return Address(str(url), url.scheme, url.host.rstrip("."), url.port, url.path or "/")


def require_web_address(text: str) -> Address:
    if len(text) > LONGEST_ADDRESS:
        raise Failure("limit", f"An address may have at most {LONGEST_ADDRESS} characters.")
    if address := web_address(text):
        return address
    if re.match(r"\s*(?!https?:)[a-z][a-z-]*:(?!\d)", text, re.IGNORECASE):
        raise Failure("blocked", "Only http and https addresses can be opened.")
    raise Failure("bad_arguments", f"{text[:80]!r} is not a whole address, like https://a.com/.")


def ip_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        ip = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None
    return getattr(ip, "ipv4_mapped", None) or ip


def is_loopback(host: str) -> bool:
    ip = ip_of(host)
    return ip.is_loopback if ip else host.rpartition(".")[2] == "localhost"


@dataclass(frozen=True)
class SitePattern:
    host: str
    port: int | None


@lru_cache(maxsize=4096)
def site_pattern(text: str) -> SitePattern:
    """Takes a site as people type it: `Example.com`, `https://example.com/`, `*.example.com`."""
    authority = re.split(r"[/?#]", re.sub(r"^(https?://)?(\*\.)?", "", text.strip().lower()))[0]
    if authority.count(":") > 1 and "[" not in authority:
        authority = f"[{authority}]"
    address = web_address(f"http://{authority}")
    if not address or not re.fullmatch(r"[\w-]+(\.[\w-]+)*|\[.*\]", address.host):
        raise ValueError(f"{text!r} is not a site; write one like example.com or localhost:3000")
    return SitePattern(address.host, address.port if re.search(r":\d+$", authority) else None)
