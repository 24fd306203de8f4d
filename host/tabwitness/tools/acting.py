"""Operating a page."""

from contextlib import suppress
from typing import Literal, Self

from pydantic import Field, model_validator

from tabwitness.browser import tabs
from tabwitness.browser.observe import observe
from tabwitness.browser.session import Caller
from tabwitness.browser.steps import Done, Step, await_text, run_step
from tabwitness.protocol.addresses import require_web_address
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.page import Gesture, Verb
from tabwitness.tools import replies
from tabwitness.tools.replies import lines, quoted
from tabwitness.tools.tool import Arguments, tool

MOST_STEPS = 100
DIRECTIONS = ("up", "down", "top", "end")


class StepArguments(Arguments):
    do: Literal[Verb, "wait"]
    ref: str | None = None
    name: str | None = None
    role: str | None = None
    text: str | None = None
    append: bool = False
    prepend: bool = False
    submit: bool = False
    gone: bool = False
    confirm: bool = False

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        aimed = self.ref or self.name
        if not aimed and self.do not in ("press", "scroll", "wait"):
            raise ValueError(f"{self.do} needs a ref or a name")
        if (
            self.text is None
            if self.do == "type"
            else self.do in ("select", "press", "wait") and not self.text
        ):
            raise ValueError(f"{self.do} needs text")
        if self.do == "scroll" and self.text not in DIRECTIONS and (self.text or not aimed):
            raise ValueError("scroll needs text: up, down, top or end")
        if self.do != "type" and (self.append or self.prepend or self.submit):
            raise ValueError("append, prepend and submit go with type")
        if self.append and self.prepend:
            raise ValueError("give append or prepend, not both")
        return self

    def steps(self, number: int) -> list[Step]:
        """Submitting is a step of its own, judged with the values that typing left."""
        assert self.do != "wait"
        place: Literal["append", "prepend", "replace"]
        place = "append" if self.append else "prepend" if self.prepend else "replace"
        gestures = [Gesture(verb=self.do, text=self.text or "", place=place, confirm=self.confirm)]
        if self.submit:
            gestures.append(Gesture(verb="press", text="Enter", confirm=self.confirm))
        name = None if self.ref else self.name
        return [
            Step(f"{number}.{i}", gesture, self.ref, name, self.role)
            for i, gesture in enumerate(gestures)
        ]


class ActArguments(Arguments):
    steps: list[StepArguments] = Field(min_length=1, max_length=MOST_STEPS)


def _summary(arguments: ActArguments) -> str:
    verbs = [step.do.replace("_", "-") for step in arguments.steps]
    return f"Act on the page: {', '.join(verbs) if len(verbs) <= 4 else f'{len(verbs)} steps'}"


class _Acting:
    def __init__(self, caller: Caller, tab_id: str) -> None:
        self.caller, self.tab_id = caller, tab_id
        self.done: list[Done] = []
        self.notes: list[str] = []

    async def run(self, number: int, arguments: StepArguments) -> None:
        if arguments.do == "wait":
            await await_text(self.caller, self.tab_id, arguments.text or "", arguments.gone)
            return
        for step in arguments.steps(number):
            done = await run_step(self.caller, self.tab_id, step)
            self.done.append(done)
            for dialog in done.effects.dialogs if done.effects else ():
                answer = (
                    "OK was pressed."
                    if dialog.accepted
                    else 'It was declined; "confirm": true accepts it.'
                )
                self.notes.append(f"The page showed a dialog: {quoted(dialog.text, 500)}. {answer}")
            for i, url in enumerate(done.effects.new_tabs if done.effects else ()):
                await self.follow(f"{step.id} opens {i}", url)

    async def follow(self, step: str, url: str) -> None:
        """The page wanted a new tab. It gets one by the same path as any other."""
        caller, address = self.caller, require_web_address(url)
        if tabs.room_for_tabs(caller.session) < 1:
            await tabs.load(caller, step, caller.session.tabs.require(self.tab_id), address)
        else:
            opened = await tabs.open_tab(caller, step, address)
            self.notes.append(f"It opened {opened}; switch_focus goes there.")

    async def report(self) -> str:
        caller = self.caller
        seen = await observe(caller, self.tab_id, replies.VIEW, tries=replies.TRIES_AFTER_LOADING)
        changes = replies.changes_since_last_view(caller, seen)
        replies.remember(caller, seen)
        effects = [done.effects for done in self.done if done.effects]
        if effects and effects[-1].busy:
            self.notes.append("The page is still loading something. A wait step can wait for it.")
        if changes is None:
            return lines(replies.whole_view(seen), *self.notes)
        words = seen.text.replace('"', "")
        said = [text for each in effects if each.changes for text in each.changes.added_text]
        elsewhere = [
            quoted(text)
            for text in said
            if not all(word in words for word in text.replace('"', "").split()[:4])
        ]
        if elsewhere:
            self.notes.append(f"Outside the view, the page now shows: {' '.join(elsewhere[:3])}")
        return lines(
            replies.header(seen), lines(changes, *self.notes) or "Nothing in the view changed."
        )


def _progress(number: int, total: int) -> str:
    ran = {1: "", 2: "Step 1 ran. "}.get(number, f"Steps 1-{number - 1} ran. ")
    rest = " The steps after it did not run." if number < total else ""
    return f"{ran}This was step {number}.{rest}" if total > 1 else ""


@tool(ActArguments, "act", _summary)
async def act(caller: Caller, arguments: ActArguments) -> str:
    """Runs steps in order, waits for the page, returns what changed. Batch a whole form in one
    call. A step names its control by `ref`, or by exact `name` (and `role`). `text`: what to type
    (replaces; `submit` presses Enter), the option to select, the key to press (Mod+A), where to
    scroll (up, down, top, end), or what to wait for (or until `gone`). `confirm` accepts a
    dialog."""
    acting = _Acting(caller, (await replies.focused_tab(caller)).id)
    for number, step in enumerate(arguments.steps, 1):
        try:
            await acting.run(number, step)
        except Failure as failure:
            state = ""
            if acting.done or failure.code in ("unknown", "rejected"):
                with suppress(Failure):
                    state = await acting.report()
            progress = _progress(number, len(arguments.steps))
            raise Failure(failure.code, lines(failure.message, progress, state)) from failure
    try:
        return await acting.report()
    except Failure as failure:
        raise Failure(failure.code, f"Every step ran, but then: {failure.message}") from failure


TOOLS = (act,)
