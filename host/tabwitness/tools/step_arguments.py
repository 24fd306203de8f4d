"""One step of `act`, as a caller writes it."""

from typing import Literal, Self

from pydantic import model_validator

from tabwitness.browser.session import Session
from tabwitness.browser.targets import Step
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.page import File, Gesture, Spot, Verb
from tabwitness.tools.tool import Arguments

DIRECTIONS = ("up", "down", "top", "end")


def files_named(session: Session, text: str) -> list[File]:
    given = session.files
    names = [text] if text in given else [name.strip() for name in text.split(",")]
    if not given.keys() >= set(names):
        offered = ", ".join(given) or "none (they attach one, or use --file)"
        raise Failure("blocked", f"Only files that the user gave can be uploaded: {offered}.")
    return [given[name].file for name in names]


class StepArguments(Arguments):
    do: Literal[Verb, "wait"]
    ref: str | None = None
    name: str | None = None
    role: str | None = None
    text: str | None = None
    to: str | None = None
    append: bool = False
    prepend: bool = False
    submit: bool = False
    gone: bool = False
    confirm: bool = False

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        verb, aimed = self.do, self.ref or self.name
        faults = {
            f"{verb} needs a ref or a name": not aimed and verb not in ("press", "scroll", "wait"),
            "type needs text": verb == "type" and self.text is None,
            f"{verb} needs some text": verb in ("select", "press", "wait") and not self.text,
            "scroll needs text: up, down, top or end": verb == "scroll"
            and self.text not in DIRECTIONS
            and (self.text or not aimed),
            "drag, and only drag, needs to": (verb == "drag") != bool(self.to),
            "append, prepend and submit go with type": verb != "type"
            and (self.append or self.prepend or self.submit),
            "give append or prepend, not both": self.append and self.prepend,
        }
        if fault := next((fault for fault, found in faults.items() if found), None):
            raise ValueError(fault)
        return self

    def steps(self, number: int, session: Session) -> list[Step]:
        """Submitting is a step of its own, judged with the values that typing left."""
        assert self.do != "wait"
        at = Spot() if self.ref else Spot(name=self.name, role=self.role)
        gesture = Gesture(verb=self.do, at=at, text=self.text or "", confirm=self.confirm)
        if self.append or self.prepend:
            gesture.place = "append" if self.append else "prepend"
        files = files_named(session, self.text or "") if self.do == "upload" else []
        enter = Gesture(verb="press", at=at, text="Enter", confirm=self.confirm)
        first = Step(str(number), gesture, self.ref, self.to, files)
        return [first, Step(f"{number} submit", enter, self.ref)] if self.submit else [first]
