"""Screenshots of members, with the refs drawn on and whatever must not be seen painted over."""

import asyncio
import base64
import io
import re
from dataclasses import dataclass

from tabwitness.browser import tabs
from tabwitness.browser.guard import ask_once
from tabwitness.browser.observe import Observation, observe
from tabwitness.browser.session import Caller
from tabwitness.protocol.commands import Capture
from tabwitness.protocol.errors import Failure
from tabwitness.protocol.events import Question
from tabwitness.protocol.page import Perceive

BOX = re.compile(r"( *)(\w+) (-?\d+) (-?\d+) (\d+) (\d+)(.*)")
BOXES = Perceive(mode="boxes")
INK = (200, 0, 80)


@dataclass(frozen=True)
class Box:
    label: str
    left: int
    top: int
    right: int
    bottom: int


def _boxes(text: str) -> list[Box]:
    """A frame's boxes are indented under it, and relative to it."""
    boxes: list[Box] = []
    frames: list[Box] = []
    for indent, label, *numbers, rest in BOX.findall(text):
        x, y, width, height = map(int, numbers)
        del frames[len(indent) // 2 :]
        if frames:
            x, y = x + frames[-1].left, y + frames[-1].top
        # A frame that was not read, for whatever reason, is not shown either.
        box = Box("secret" if ": " in rest else label, x, y, x + width, y + height)
        if not frames or label == "secret" or frames[-1].top <= y < frames[-1].bottom:
            boxes.append(box)
        if label == "frame":
            frames.append(box)
    return boxes


def _draw(jpeg: bytes, boxes: list[Box]) -> bytes:
    from PIL import Image, ImageDraw

    screen = boxes[0]
    # In CSS pixels, so that a point on the picture is the same point of the page.
    image = Image.open(io.BytesIO(jpeg)).convert("RGB").resize((screen.right, screen.bottom))
    pen = ImageDraw.Draw(image)
    for box in boxes:
        if box.label == "secret":
            pen.rectangle((box.left, box.top, box.right, box.bottom), fill="grey")
    for box in boxes:
        if re.fullmatch(r"e\d+", box.label):
            pen.rectangle((box.left, box.top, box.right, box.bottom), outline=INK)
            corner = box.left + 1, max(0, box.top - 11)
            pen.rectangle(pen.textbbox(corner, box.label, stroke_width=1), fill=INK)
            pen.text(corner, box.label, fill="white")
    output = io.BytesIO()
    image.save(output, "JPEG", quality=80)
    return output.getvalue()


async def _bring_to_front(caller: Caller, tab_id: str) -> None:
    session = caller.session
    if session.browser.kind == "user" and not session.record.watching:
        title = "Show this tab, so that Tabwitness can see it?"
        details = [
            session.tabs.require(tab_id).member.title,
            "Chrome draws only the tab that is in front.",
        ]
        await ask_once(
            caller, Question(topic="show", title=title, details=details), f"show {tab_id}"
        )
    await tabs.show_now(session, tab_id)


async def take_picture(caller: Caller, tab_id: str) -> tuple[Observation, bytes]:
    session = caller.session
    for _ in range(3):
        seen = await observe(caller, tab_id, BOXES)
        member = session.tabs.require(tab_id).member
        if not member.active:
            await _bring_to_front(caller, tab_id)
            continue
        command = Capture(session=session.id, tab=member.key, document=seen.generation.document)
        if picture := (await session.browser.link.call(command)).base64:
            # A card field or a frame may have moved or appeared meanwhile, so both looks count.
            after = _boxes((await observe(caller, tab_id, BOXES)).text)
            boxes = [*_boxes(seen.text), *(box for box in after if box.label == "secret")]
            return seen, await asyncio.to_thread(_draw, base64.b64decode(picture), boxes)
        question = Question(
            topic="access",
            title="Let Tabwitness take screenshots?",
            details=[
                "Chrome allows that only with access to all sites. Your site settings still apply."
            ],
            origins=["<all_urls>"],
        )
        await ask_once(caller, question, "screenshots")
    raise Failure("no_access", f"{tab_id} could not be captured. Use take_snapshot.")
