"""One sub-task for each item of a list, each with a tab and a small context of its own."""

import base64
import json
from collections.abc import Callable
from typing import Any

from pydantic import Field

from tabwitness.agent import briefing
from tabwitness.agent.dialogue import Dialogue
from tabwitness.agent.transcript import Transcript
from tabwitness.browser.session import Caller
from tabwitness.protocol.addresses import web_address
from tabwitness.protocol.client import ModelChoice
from tabwitness.protocol.errors import Failure, ModelError, SetupError
from tabwitness.protocol.rows import Item
from tabwitness.store.records import Told, ToolCall
from tabwitness.tools import bulk
from tabwitness.tools.conversing import task_complete
from tabwitness.tools.registry import CLIENT_TOOLS, by_name
from tabwitness.tools.replies import lines
from tabwitness.tools.sheets import read_table
from tabwitness.tools.templates import SLOT, fill
from tabwitness.tools.tool import Arguments, Tool, tool
from tabwitness.tools.work import Ending, Work

MOST_STEPS = 20
MOST_CONTENT_BYTES = 6000
MOST_ANSWERS_TOLD = 4000
TOOLS = by_name(
    *(
        CLIENT_TOOLS[name]
        for name in ("navigate", "take_snapshot", "find", "read_page", "act", "page_tool", "record")
    ),
    task_complete,
)
BRIEF = (
    "Do this for the one item below, in your own tab; others do the other items. "
    "Put your last call and task_complete in one reply, with an answer of one line."
)


class EachArguments(Arguments):
    task: str = Field(min_length=1, max_length=10_000)
    items: list[str] = Field(default_factory=list, max_length=bulk.MOST_ITEMS)
    file: str | None = None
    url: str | None = None


def _items(caller: Caller, arguments: EachArguments) -> list[Item]:
    records = [{"item": text} for text in arguments.items]
    if name := arguments.file:
        if records or name not in caller.session.files:
            raise Failure(
                "bad_arguments",
                "Give items, or one of the user's files: "
                f"{', '.join(caller.session.files) or 'none'}.",
            )
        try:
            data = base64.b64decode(caller.session.files[name].file.base64)
            records = read_table(name, data, SLOT.findall(arguments.url or ""))
        except SetupError as error:
            raise Failure("bad_arguments", str(error)) from error
    template = arguments.url or (
        "{{item}}"
        if records and all(web_address(each.get("item", "")) for each in records)
        else None
    )
    arguments.url = template
    return [
        Item(
            number=number,
            values=values,
            url=fill(template, values, address=True) if template else None,
        )
        for number, values in enumerate(records, 1)
    ]


async def _do_item(work: Work, choice: ModelChoice, lane: Caller) -> str:
    assert lane.batch and lane.item
    thread = lane.batch.thread(lane.item)
    transcript = Transcript(work.session, thread)
    dialogue = Dialogue(work, lane, transcript, TOOLS, choice)
    await dialogue.room()
    if not transcript.items:
        view = await dialogue.call(
            f"{thread} look", ToolCall(id="", name="take_snapshot", arguments={})
        )
        item = f"The item: {json.dumps(lane.item.values, ensure_ascii=False)}"
        page = lines(
            item, f"\n{view.text}", await briefing.main_content(dialogue, view, MOST_CONTENT_BYTES)
        )
        transcript.append(
            Told(text=f"{lane.batch.record.title}\n\n{BRIEF}", page=page, origin="task")
        )
    await dialogue.run_calls()
    for _ in range(MOST_STEPS):
        if dialogue.ending():
            break
        await dialogue.step()
    ending = dialogue.ending() or Ending("failed", f"It was not done after {MOST_STEPS} steps.")
    if ending.status != "done":
        raise Failure(
            "needs_approval" if ending.status == "needs_user" else "rejected", ending.text
        )
    return ending.text


def for_each_tool(
    work: Work, choice: ModelChoice, over_budget: Callable[[], Ending | None]
) -> Tool[Any]:
    async def do(lane: Caller) -> str:
        if spent := over_budget():
            raise bulk.Halt(spent.text)
        try:
            return await _do_item(work, choice, lane)
        except ModelError as error:
            raise bulk.Halt(str(error)) from error

    @tool(EachArguments, "act", lambda arguments: f"For each item: {arguments.task}")
    async def for_each(caller: Caller, arguments: EachArguments) -> str:
        """Does `task` for each of `items`, or each row of an attached CSV or xlsx `file`, much
        faster than you can. Items that are addresses, or that fill `url` ({{item}} or {{column}}),
        run side by side from that page; others one by one in the focused tab. Helpers see only
        `task` and their item, so say what to `record`. With no items, goes on with an unfinished
        list."""
        items = _items(caller, arguments)
        batch = bulk.open_batch(caller, arguments.task, arguments.url, items)
        account = await bulk.run_batch(caller, batch, do)
        tally = caller.session.record.tally
        answers = lines(
            *(f"{item.label}: {item.note}" for item in batch.items if item.state == "done")
        )
        return lines(
            account,
            f"The user's table has {tally.rows} rows, {tally.unverified} of them unverified."
            * bool(tally.rows),
            answers
            if len(answers) <= MOST_ANSWERS_TOLD
            else f"{answers[:MOST_ANSWERS_TOLD]}… (cut)",
        )

    return for_each
