"""Operating a page."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import Field

from tabwitness.browser import tabs
from tabwitness.browser.observe import observe
from tabwitness.browser.refs import defuse
from tabwitness.browser.session import Caller
from tabwitness.browser.settling import Coming
from tabwitness.browser.steps import await_text, run_step
from tabwitness.browser.targets import Step
from tabwitness.protocol.addresses import require_web_address
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.page import Effects, Gesture, Spot
from tabwitness.tools import replies
from tabwitness.tools.reading import FindArguments, find
from tabwitness.tools.replies import lines, quoted
from tabwitness.tools.step_arguments import StepArguments
from tabwitness.tools.tool import Arguments, tool

MOST_STEPS = 100
MOST_ERRORS_SHOWN = 3


def _notes_on(effects: Effects) -> Iterator[str]:
    for dialog in effects.dialogs:
        answer = (
            "OK was pressed." if dialog.accepted else 'It was declined; "confirm": true accepts it.'
        )
        yield f"The page showed a dialog: {quoted(dialog.text, 500)}. {answer}"
    for name in effects.downloads:
        yield f"It started a download: {quoted(name)}."
    for error in effects.errors[:MOST_ERRORS_SHOWN]:
        yield f"New in the page's log: {quoted(error, 300)}"
    if effects.result is not None:
        yield f"The tool returned: {defuse(effects.result)}"


class _Acting:
    def __init__(self, caller: Caller, tab_id: str) -> None:
        self.caller, self.tab_id = caller, tab_id
        self.acted = False
        self.last: Effects | None = None
        self.notes: list[str] = []

    async def run(self, step: Step, coming: Coming) -> None:
        self.last = effects = await run_step(self.caller, self.tab_id, step, coming)
        self.acted = True
        if effects:
            self.notes += _notes_on(effects)
            for i, url in enumerate(effects.new_tabs):
                await self.follow(f"{step.id} opens {i}", url)
        tab = self.caller.session.tabs.members.get(self.tab_id)
        if tab and effects and effects.leaving and (aborted := tabs.why_no_page(tab)):
            self.notes.append(aborted)

    async def follow(self, step: str, url: str) -> None:
        """The page wanted a new tab. It gets one by the same path as any other."""
        caller, address = self.caller, require_web_address(url)
        if tabs.room_for_tabs(caller.session) < 1:
            await tabs.load(caller, step, caller.session.tabs.require(self.tab_id), address)
        else:
            opened = await tabs.open_tab(caller, step, address)
            self.notes.append(f"It opened {opened}; switch_focus goes there.")

    def _elsewhere(self, view: str) -> str:
        """A message can appear where the view does not reach."""
        words = view.replace('"', "")
        said = self.last.changes.added_text if self.last and self.last.changes else []
        unseen = [
            text for text in said if any(w not in words for w in text.replace('"', "").split()[:4])
        ]
        return f"Outside the view: {' '.join(map(quoted, unseen[:3]))}" if unseen else ""

    async def report(self) -> str:
        caller = self.caller
        seen = await observe(caller, self.tab_id, replies.VIEW, tries=replies.TRIES_AFTER_LOADING)
        changes = replies.changes_since_last_view(caller, seen)
        replies.remember(caller, seen)
        if self.last and self.last.busy:
            waiting = [
                f"{each.method} {each.url}" for each in self.last.traffic if each.state == "pending"
            ]
            what = quoted(", ".join(waiting), 300) if waiting else "what the action began"
            self.notes.append(f"Still loading: {what}. A wait step can wait for it.")
        if changes is None:
            return lines(replies.whole_view(caller, seen), *self.notes)
        # All but the account of what is further down, which has not changed.
        remarks = seen.left_out.partition("More: ")[0].strip()
        told = lines(changes, remarks, self._elsewhere(seen.text), *self.notes)
        return lines(replies.header(seen), told or "Nothing in the view changed.")

    async def finish(self) -> str:
        try:
            return await self.report()
        except Failure as failure:
            raise Failure(failure.code, f"Every step ran, but then: {failure.message}") from failure

    async def aftermath(self, failure: Failure, step: StepArguments) -> str:
        """What saves the caller a look before its next call."""
        with suppress(Failure):
            if failure.code == "ambiguous" and step.name:
                return str(await find.handler(self.caller, FindArguments(text=step.name[:500])))
            if self.acted or failure.code in ("unknown", "rejected"):
                return await self.report()
        return ""


def _progress(number: int, total: int) -> str:
    ran = {1: "", 2: "Step 1 ran. "}.get(number, f"Steps 1-{number - 1} ran. ")
    rest = " The steps after it did not run." if number < total else ""
    return f"{ran}This was step {number}.{rest}" if total > 1 else ""


class ActArguments(Arguments):
    steps: list[StepArguments] = Field(min_length=1, max_length=MOST_STEPS)


def _summary(arguments: ActArguments) -> str:
    verbs = [step.do.replace("_", "-") for step in arguments.steps]
    return f"Act on the page: {', '.join(verbs) if len(verbs) <= 4 else f'{len(verbs)} steps'}"


def _after(number: int, arguments: ActArguments, caller: Caller) -> Coming:
    if number == len(arguments.steps):
        return replies.VIEW
    following = arguments.steps[number]
    # An upload can be refused for its file's name, and that must wait for its turn.
    if following.do in ("wait", "upload"):
        return None
    return following.steps(number + 1, caller.session)[0]


@tool(ActArguments, "act", _summary)
async def act(caller: Caller, arguments: ActArguments) -> str:
    """Runs steps in order, waits for the page, returns what changed. Batch a whole form in one
    call. A step names its control by `ref`, or by exact `name` (and `role`); `ref` and drag's `to`
    may be "x,y" on a screenshot. `text`: what to type (replaces; sets a slider; `submit` presses
    Enter), the option to select, the key to press (Mod+A), where to scroll (up, down, top, end),
    the file to upload, or what to wait for (or until `gone`). `confirm` accepts a dialog."""
    acting = _Acting(caller, (await replies.focused_tab(caller)).id)
    caller.texts_to_come = [
        step.text for step in arguments.steps if step.do == "type" and step.text
    ]
    for number, given in enumerate(arguments.steps, 1):
        try:
            if given.do == "wait":
                acting.last = None
                await await_text(caller, acting.tab_id, given.text or "", given.gone)
                continue
            steps = given.steps(number, caller.session)
            for step, coming in zip(
                steps, [*steps[1:], _after(number, arguments, caller)], strict=True
            ):
                await acting.run(step, coming)
        except Failure as failure:
            progress = _progress(number, len(arguments.steps))
            aftermath = await acting.aftermath(failure, given)
            raise Failure(failure.code, lines(failure.message, progress, aftermath)) from failure
    return await acting.finish()


class PageToolArguments(Arguments):
    name: str
    arguments: dict[str, Any] = Field(default_factory=dict)


@tool(
    PageToolArguments, "act", lambda arguments: f"Call the page's tool {quoted(arguments.name, 60)}"
)
async def page_tool(caller: Caller, arguments: PageToolArguments) -> str:
    """Calls a tool that the view lists as page_tool."""
    acting = _Acting(caller, (await replies.focused_tab(caller)).id)
    text = json.dumps(arguments.arguments, sort_keys=True)
    gesture = Gesture(verb="page_tool", at=Spot(name=arguments.name), text=text)
    await acting.run(Step("1", gesture), replies.VIEW)
    return await acting.finish()


TOOLS = (act, page_tool)
