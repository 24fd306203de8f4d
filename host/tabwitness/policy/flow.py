"""Whether text that is about to enter one site was read on another."""

import base64
import codecs
import html
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import unquote, unquote_plus, urlsplit

# Any shared run of RUN + STRIDE - 1 letters and digits is found, at a fraction of a full scan.
RUN = 9
STRIDE = 4
SHORTEST_VALUE = 4
CODE = re.compile(r"\d{5,}|\b(?=[a-z]*\d)[a-z\d]{6,}\b", re.IGNORECASE)
DECODERS: dict[str, Callable[[str], bytes]] = {
    r"[A-Za-z\d+/_-]{6,}": lambda run: base64.urlsafe_b64decode(
        f"{run.replace('+', '-').replace('/', '_')}==="
    ),
    r"(?:[\da-fA-F]{2}[ :]?){4,}": lambda run: bytes.fromhex(run.replace(":", "")),
    r"[A-Za-z2-7]{8,}": lambda run: base64.b32decode(run.upper().ljust(-(-len(run) // 8) * 8, "=")),
    r"(?:\d{2,3}[ ,-]){3,}\d{2,3}": lambda run: bytes(map(int, re.findall(r"\d+", run))),
}


def essence(text: str) -> str:
    """Case, spacing, punctuation and look-alike widths hide nothing."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def _decodings(text: str) -> Iterator[str]:
    yield unquote_plus(text)
    yield html.unescape(text)
    yield re.sub(r"\\(?:u00|x)([\da-fA-F]{2})", lambda code: chr(int(code[1], 16)), text)
    for pattern, decode in DECODERS.items():
        for run in re.findall(pattern, text)[:200]:
            try:
                decoded = decode(run).decode()
            except ValueError:
                continue
            if decoded.replace("\n", "").isprintable():
                yield decoded


def readings_of(text: str) -> set[str]:
    """The text, and what it would be under the usual encodings, two deep."""
    once = {text, *_decodings(text)}
    twice = once.union(*map(_decodings, once))
    return twice | {each[::-1] for each in twice} | {codecs.encode(each, "rot13") for each in twice}


@dataclass(frozen=True)
class Outgoing:
    text: str
    # A field's or a parameter's whole value, which counts however short. The rest of an address is
    # made of common words, so there only a long run or a code does.
    is_value: bool = True


def parts_of_address(url: str, site: str) -> list[Outgoing]:
    parts = urlsplit(url)
    before_site = parts.netloc.rpartition(site.partition(":")[0])[0]
    pairs = [pair.partition("=") for pair in re.split("[&;]", parts.query) if pair]
    others = [before_site, *parts.path.split("/"), parts.fragment, *(name for name, _, _ in pairs)]
    return [
        *(Outgoing(unquote(text), is_value=False) for text in others if text),
        *(Outgoing(unquote(value)) for _, _, value in pairs if value),
    ]


def comes_from(outgoing: Outgoing, source: str, is_innocent: Callable[[str], bool]) -> bool:
    """`source` is the essence of a site's text. The user's and the destination's is innocent."""
    runs: set[str] = set()
    for reading in readings_of(outgoing.text):
        whole = essence(reading)
        short = {*map(essence, CODE.findall(reading)), *([whole] if outgoing.is_value else [])}
        if any(
            len(each) >= SHORTEST_VALUE and each in source and not is_innocent(each)
            for each in short
        ):
            return True
        runs.update(whole[at : at + RUN] for at in range(len(whole) - RUN + 1))
    shared = runs and runs.intersection(
        source[at : at + RUN] for at in range(0, len(source), STRIDE)
    )
    return not all(map(is_innocent, shared))
