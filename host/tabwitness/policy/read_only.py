"""What a read-only chat may still do: move about and search."""

from tabwitness.policy.consequence import is_consequential, is_paging
from tabwitness.protocol.page import Gesture, Target


def only_reads(target: Target, gesture: Gesture) -> bool:
    if gesture.verb in ("scroll", "hover"):
        return True
    if is_consequential(target, gesture):
        return False
    if gesture.verb == "page_tool":
        return not target.writes
    if not target.activates:
        return target.searches and gesture.verb in ("type", "click", "select")
    opens = target.locator.role == "tab" or (is_paging(target) and not target.submits)
    return bool(target.link or opens or (target.submits and target.submits.search))
