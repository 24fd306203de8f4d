"""Which site an address belongs to, and the level that the user has given it."""

from functools import cache, lru_cache
from typing import Any

from tabwitness.protocol.addresses import Address, ip_of, site_pattern
from tabwitness.protocol.sites import Level, SiteLevels

STRICTEST_FIRST: tuple[Level, ...] = ("block", "ask", "allow", "trust", "develop")


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


@lru_cache(maxsize=1024)
def _registered_domain(host: str) -> str | None:
    # The suffix list would mangle an IP address or a bare name.
    if ip_of(host) or "." not in host:
        return None
    domain: str | None = _suffixes().privatesuffix(host)
    return domain


def site_of(address: Address) -> str:
    """The registered domain. Machines without one run unrelated services, told apart by port."""
    return _registered_domain(address.host) or f"{address.host}:{address.port}"


def chrome_pattern(address: Address) -> str:
    """https://developer.chrome.com/docs/extensions/develop/concepts/match-patterns"""
    domain = _registered_domain(address.host)
    return f"*://*.{domain}/*" if domain else f"*://{address.host}/*"


def _closeness(site: str, address: Address, level: Level) -> int:
    """Zero if the site does not cover the address; higher the more exactly it names it."""
    pattern = site_pattern(site)
    if pattern.port not in (None, address.port):
        return 0
    if pattern.host != address.host:
        if not address.host.endswith(f".{pattern.host}"):
            return 0
        # Under a public suffix such as github.io, each name has another owner.
        if level not in ("block", "ask") and not _registered_domain(pattern.host):
            return 0
    return 2 * len(pattern.host) + (pattern.port is not None)


def covers(site: str, address: Address) -> bool:
    return _closeness(site, address, "allow") > 0


def _level_in(levels: SiteLevels, address: Address) -> Level | None:
    best: Level | None = None
    closest = 0
    for level in STRICTEST_FIRST:
        for site in getattr(levels, level):
            if (closeness := _closeness(site, address, level)) > closest:
                if level == "block":
                    return level
                best, closest = level, closeness
    return best


def level_of(
    address: Address, configured: SiteLevels, options: SiteLevels, allowed: list[str]
) -> Level:
    """`options` and `allowed` are one session's: its client's flags and its user's answers."""
    lasting = _level_in(configured, address)
    if lasting == "block":
        return lasting
    level = _level_in(options, address) or lasting or "ask"
    return "allow" if level == "ask" and site_of(address) in allowed else level


def loosenings(options: SiteLevels) -> list[str]:
    return [f"{level} {site}" for level in STRICTEST_FIRST[2:] for site in getattr(options, level)]
