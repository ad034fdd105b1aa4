"""A process's strings, output and declarations. An entry names a text by its place in their stream.

Bytes that never occur in UTF-8 mark the end of a text, a cut and a mask. Masking keeps every
length, so it changes no entry.
"""

import bisect
import functools
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from urllib.parse import quote, quote_plus

from dbgtui.session.base.masking import MASK, credentials_in, pieces_in, places_of
from dbgtui.session.recording.store.records import Record

END, PADDING, MASKED, CUT, SEPARATOR = b"\xff", b"\xfe", b"\xfd", b"\xfc", b"\xfb"
_REACH = 256
"""This many more bytes are removed before a cut, since half a credential cannot be recognised."""
_SURE_START = 32
_UNFINISHED_CHARACTER = re.compile(rb"[\xc2-\xf4][\x80-\xbf]{0,3}\Z")


@dataclass(frozen=True, eq=False)
class Block:
    """A stretch of the stream of texts, which is in memory or in a record on disk."""

    start: int
    size: int
    content: Record | bytes

    @property
    def data(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else _data_of(self)


@functools.lru_cache(maxsize=16)
def _data_of(block: Block) -> bytes:
    assert isinstance(block.content, Record)
    return block.content.blob(0)


class Texts:
    def __init__(self) -> None:
        self.blocks: list[Block] = []

    def block_at(self, place: int) -> Block | None:
        blocks = self.blocks
        index = bisect.bisect_right(blocks, place, key=lambda block: block.start) - 1
        return (
            blocks[index]
            if index >= 0 and place - blocks[index].start < blocks[index].size
            else None
        )

    def at(self, place: int, until: bytes = END) -> bytes | None:
        """Return the text that starts at a place, or None if it has been dropped."""
        if (block := self.block_at(place)) is None:
            return None
        data, start = block.data, place - block.start
        return data[start : data.index(until, start)]

    def places_of(self, text: str) -> Iterator[int]:
        whole = text.encode("utf-8", "surrogatepass") + END
        for block in self.blocks:
            data, at = block.data, -1
            while (at := data.find(whole, at + 1)) >= 0:
                if not at or data[at - 1 : at] == END:
                    yield block.start + at


def decoded(raw: bytes, secrets: Collection[bytes] = ()) -> tuple[str, int]:
    """Return a text, and how many characters were cut from its end."""
    head, is_cut, length = raw.partition(CUT)
    if is_cut or any(secret in raw for secret in secrets):
        head = with_masks(raw, secrets, masks_credentials=bool(is_cut)).partition(CUT)[0]
    pieces = head.replace(PADDING, b"").split(MASKED)
    if is_cut:
        pieces[-1] = _UNFINISHED_CHARACTER.sub(b"", pieces[-1])
    text = MASK.join(_characters(piece) for piece in pieces)
    return text, max(int(length) - len(text), 1) if length.isdigit() else 0


def _characters(data: bytes) -> str:
    try:
        return data.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:  # A mask has begun or ended inside a character.
        return data.decode("utf-8", "replace")


@functools.lru_cache(maxsize=1_000)
def spellings_of(secret: bytes) -> frozenset[bytes]:
    """Return a secret as it is, and as `repr`, `lower`, JSON, a URL and logged bytes spell it."""
    text = secret.decode("utf-8", "surrogateescape")
    # `repr` escapes a quote only if the string has quotes of both kinds.
    quoted = [
        repr(text)[1:-1],
        repr(f'{text}"')[1:-2],
        repr(secret)[2:-1],
        repr(secret + b'"')[2:-2],
    ]
    in_json = [json.dumps(text, ensure_ascii=is_ascii)[1:-1] for is_ascii in (True, False)]
    in_url = [quote(secret), quote(secret, safe=""), quote_plus(secret)]
    others = (*quoted, *in_json, *in_url, text.strip() or text, text, secret.decode("latin-1"))
    if not text.isalpha():  # A word in another case would hide names and code too.
        others += (text.lower(), text.upper())
    return frozenset([secret, *(other.encode("utf-8", "surrogatepass") for other in others)])


def with_masks(data: bytes, secrets: Collection[bytes], *, masks_credentials: bool = True) -> bytes:
    text, masked = data.decode("latin-1"), bytearray(data)
    spans = credentials_in(text) if masks_credentials else []
    spans += pieces_in(text, [secret.decode("latin-1") for secret in secrets])
    for secret in secrets:
        for start in places_of(secret[:_SURE_START].decode("latin-1"), text):
            found = data[start : start + len(secret)].partition(CUT)[0]
            if secret.startswith(found):
                spans.append(range(start, start + len(found)))
    for span in spans:
        masked[span.start : span.stop] = MASKED.ljust(len(span), PADDING)
    for cut in places_of(CUT.decode("latin-1"), text):
        start = max(cut - _REACH, data.rfind(END, 0, cut) + 1)
        masked[start:cut] = PADDING * (cut - start)
    return bytes(masked)
