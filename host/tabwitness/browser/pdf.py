"""The text of a PDF, parsed in a process of its own: a site's file may hang or crash it."""

import asyncio
import sys

PARSE_SECONDS = 20
MOST_PAGES = 2000


async def pdf_text(data: bytes) -> str | None:
    """None if it cannot be parsed in time."""
    pipes = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-I", __file__, stdin=pipes, stdout=pipes, stderr=asyncio.subprocess.DEVNULL
    )
    try:
        text, _ = await asyncio.wait_for(process.communicate(data), PARSE_SECONDS)
    except TimeoutError:
        return None
    finally:
        if process.returncode is None:
            process.kill()
    return None if process.returncode else text.decode().rstrip()


def _extract() -> None:
    import pypdfium2

    document = pypdfium2.PdfDocument(sys.stdin.buffer.read())
    for number in range(min(len(document), MOST_PAGES)):
        text = document[number].get_textpage().get_text_bounded()
        lines = ("".join(filter(str.isprintable, line)) for line in text.splitlines())
        page = "\n".join(filter(None, lines)) or "(no text, perhaps a scan)"
        sys.stdout.buffer.write(f"## Page {number + 1} of {len(document)}\n{page}\n".encode())


if __name__ == "__main__":
    _extract()
