"""Turns a file that the user gave into what a model can take: text, or a picture."""

import asyncio
import base64
import binascii
import csv
import io
from pathlib import PurePath

from tabwitness.browser.pdf import pdf_text
from tabwitness.browser.session import Session
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.page import MOST_FILE_MIB, File
from tabwitness.store.records import Attachment
from tabwitness.tools.sheets import WORKBOOKS, decode, sheets_in

MOST_FILES = 20
LONGEST_SIDE = 1568
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff")
TEXTS = (".txt", ".csv", ".tsv", ".md", ".json", ".xml", ".html", ".log", ".yaml", ".yml", ".toml")


def _jpeg(name: str, data: bytes) -> bytes:
    from PIL import Image, ImageOps

    try:
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise SetupError(f"{name} is damaged or too large to open as a picture.") from error
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    output = io.BytesIO()
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    on_white.convert("RGB").save(output, "JPEG", quality=85)
    return output.getvalue()


def _workbook_text(name: str, data: bytes) -> str:
    output = io.StringIO()
    for title, rows in sheets_in(name, data).items():
        output.write(f"## Sheet {title}\n")
        csv.writer(output, lineterminator="\n").writerows(filter(any, rows))
    return output.getvalue()


async def _read(file: File) -> Attachment:
    name, suffix = file.name, PurePath(file.name).suffix.lower()
    try:
        data = base64.b64decode(file.base64, validate=True)
    except binascii.Error as error:
        raise SetupError(f"{name} did not arrive whole. Attach it again.") from error
    if suffix in PICTURES:
        return Attachment(file=file, jpeg=await asyncio.to_thread(_jpeg, name, data))
    if suffix in WORKBOOKS:
        return Attachment(file=file, text=await asyncio.to_thread(_workbook_text, name, data))
    if suffix == ".pdf":
        # One that is locked can still be uploaded, and the model is told that it has no text.
        return Attachment(file=file, text=await pdf_text(data) or "")
    is_text = suffix in TEXTS or file.media_type.startswith("text/")
    return Attachment(file=file, text=decode(name, data) if is_text else "")


async def attach(session: Session, files: list[File]) -> list[str]:
    """All of them or none. A file replaces an earlier one of the same name."""
    if (
        len(files) > MOST_FILES
        or sum(len(f.base64) for f in files) * 3 // 4 > MOST_FILE_MIB * 2**20 + 100
    ):
        raise SetupError(f"A message may have {MOST_FILES} files, and {MOST_FILE_MIB} MiB in all.")
    attachments = [await _read(file) for file in files]
    for attachment in attachments:
        attachment.text = session.browser.secrets.scrub(attachment.text)
        session.attach(attachment)
    return [file.name for file in files]
