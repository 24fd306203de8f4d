"""Pages that are for the person, not the agent."""

import re
from typing import Literal

from tabwitness.protocol.page import PageState
from tabwitness.protocol.sites import Level

Wall = Literal["denial", "challenge", "card"]

DENIALS = {401: "401 Unauthorized", 403: "403 Forbidden", 429: "429 Too Many Requests"}
# A page with more running text than this is about something else, whatever box it also has.
CHALLENGE_PROSE = 600
ARTICLE_PROSE = 3000
CHALLENGE_TITLE = re.compile(
    r"(just a moment|attention required|checking your browser|are you (a )?(human|robot)"
    r"|verify (that )?you are (a )?human|human verification|robot check)\W*($|\|)",
    re.IGNORECASE,
)


def wall_of(page: PageState) -> Wall | None:
    signs = page.signs
    only_a_captcha = signs.captcha and signs.fields == 0 and signs.prose_chars < CHALLENGE_PROSE
    if only_a_captcha or CHALLENGE_TITLE.match(page.title):
        return "challenge"
    if signs.status in DENIALS:
        return "denial"
    return "card" if signs.card and signs.prose_chars < ARTICLE_PROSE else None


def stops(wall: Wall, level: Level) -> bool:
    return wall == "challenge" or level != "develop"


def describe_wall(wall: Wall, page: PageState) -> str:
    if wall == "denial":
        return f"a denial ({DENIALS[page.signs.status]})"
    return "a payment card form" if wall == "card" else "a check that the visitor is human"
