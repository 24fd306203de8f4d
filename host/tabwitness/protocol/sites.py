"""The levels that a user gives sites."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from tabwitness.protocol.addresses import is_loopback, site_pattern
from tabwitness.protocol.base import Message

Level = Literal["block", "ask", "allow", "trust", "develop"]


def _site(text: str) -> str:
    site_pattern(text)
    return text


def _loopback_site(text: str) -> str:
    if not is_loopback(site_pattern(text).host):
        raise ValueError(f"{text!r} is not on this computer; develop is for loopback hosts only")
    return text


Site = Annotated[str, AfterValidator(_site)]


class SiteLevels(Message):
    block: list[Site] = Field(default_factory=list)
    ask: list[Site] = Field(default_factory=list)
    allow: list[Site] = Field(default_factory=list)
    trust: list[Site] = Field(default_factory=list)
    develop: list[Annotated[str, AfterValidator(_loopback_site)]] = Field(default_factory=list)
