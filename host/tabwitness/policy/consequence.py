"""Whether an action commits the user to something: buys, sends, deletes, changes an account."""

import re

from tabwitness.policy import wording
from tabwitness.protocol.page import Gesture, Target


def is_paging(target: Target) -> bool:
    """A Next that carries nothing typed only turns a page, even if it posts a form."""
    says_so = wording.PAGING.search(target.locator.name) or re.search(
        r"\b(next|prev|load-?more|pag(er|ination))\b", target.hints
    )
    return bool(says_so) and not target.values and not _is_named_for_it(target)


def posts_form(target: Target) -> bool:
    form = target.submits
    return bool(form and form.method == "POST" and not form.search and not is_paging(target))


def _is_named_for_it(target: Target) -> bool:
    name = target.locator.name
    if target.link:
        return bool(wording.COMMITTING_LINK.search(name) or "delete" in target.hints.split())
    if target.locator.role in ("textbox", "searchbox", "combobox"):
        return bool(wording.MESSAGE_FIELD.search(name))
    # A long name is a card or a headline that happens to hold the word.
    if len(name) > 60 or target.locator.role in ("tab", "checkbox", "radio", "option"):
        return False
    hints = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", target.hints)
    found = wording.COMMITTING.search(name) or wording.COMMITTING_HINT.search(hints)
    return bool(found) and not wording.HARMLESS.search(name)


def is_consequential(target: Target, gesture: Gesture) -> bool:
    if gesture.verb in ("upload", "page_tool"):
        return gesture.verb == "upload" or target.writes
    if gesture.verb == "select" and wording.COMMITTING_LINK.search(gesture.text):
        return True
    if not target.activates:
        return False
    # A page that asks "are you sure?" says itself that the action matters.
    if gesture.confirm or _is_named_for_it(target):
        return True
    if target.submits and target.submits.has_file:
        return True
    return posts_form(target) and not is_sign_in(target)


def is_sign_in(target: Target) -> bool:
    """A name and one password. Two passwords, or more to fill in, make or change an account."""
    secrets = sum(field.value == "••••" for field in target.values)
    entered = sum(field.value != "checked" for field in target.values)
    return target.credentials and secrets <= 1 and entered <= 3
