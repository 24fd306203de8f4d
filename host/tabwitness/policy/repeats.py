"""The repeat guard: stops a model from doing again what no crash would."""

import hashlib
import json
from dataclasses import dataclass
from typing import Literal

from tabwitness.policy import wording
from tabwitness.policy.sites import site_of
from tabwitness.protocol.addresses import Address
from tabwitness.protocol.page import Effects, Gesture, Target
from tabwitness.protocol.sites import Level

READS = ("GET", "HEAD", "OPTIONS")
Reason = Literal["unknown", "consequential", "no_progress"]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def identity_of(address: Address, target: Target, gesture: Gesture) -> str:
    """The same for a click on a form's button and for Enter in its field, whatever the ref."""
    pressed = target.activates and (
        gesture.verb.endswith("click") or gesture.text.lower() == "enter"
    )
    how = "" if pressed else (gesture.verb, gesture.place, "" if target.secret else gesture.text)
    values = [(field.label, field.value) for field in target.values]
    return digest(site_of(address), address.path, target.locator.model_dump(), how, values)


def may_have_written(effects: Effects) -> bool:
    return any(
        request.method not in READS and not request.beacon and not request.graphql_query
        for request in effects.traffic
    )


def was_declined(effects: Effects) -> bool:
    declined = any(not dialog.accepted for dialog in effects.dialogs)
    return declined and not effects.leaving and not may_have_written(effects)


def showed_progress(effects: Effects) -> bool:
    """A message alone is none, since "saved" and "timed out" look alike in a foreign language."""
    changes = effects.changes
    if changes is None or changes.alerted:
        return False
    if any(request.state != "ok" and request.method not in READS for request in effects.traffic):
        return False
    said = [*changes.added_text, *(dialog.text for dialog in effects.dialogs)]
    # Ten new rows may well mention an error; a message is short.
    if len(said) <= 3 and any(wording.TROUBLE.search(text) for text in said):
        return False
    return changes.items_changed or changes.values_changed or len(changes.added_text) > 3


@dataclass(frozen=True)
class Earlier:
    """The last time that the same action was sent."""

    unknown: bool
    consequential: bool
    wrote: bool
    # Progress that was shown, and that no reload has since wiped from the page.
    progress: bool


def reason_to_ask(earlier: Earlier, level: Level) -> Reason | None:
    if earlier.unknown:
        return "unknown"
    if level == "develop":
        return None
    if earlier.consequential:
        return "consequential"
    return "no_progress" if earlier.wrote and not earlier.progress else None
