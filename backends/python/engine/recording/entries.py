"""The entries of a recording, and the files that take them to dbgtui.

An entry is a subject, a word and a value. The subject is a frame or an object. The word is a site's
number and a kind. docs/recording-format.md says what each kind means.
"""

from __future__ import annotations

from _struct import pack
from os import O_CREAT, O_WRONLY, close, rename, sep, write
from os import open as open_descriptor
from time import monotonic_ns
from typing import Any

from ..base.wire import encode

LINE, AGAIN, VALUE, WRITE, CHANGE, CALL, RESUME, RAISE, END, ASSIGN = range(10)
OUTPUT, SEEN, CHANGED, FIELDS, OWNER, CALLER = range(10, 16)
KINDS = 32
_BINARY = 0x8000 if sep == "\\" else 0


def word_of(site: int, kind: int) -> int:
    return site * KINDS + kind


def write_chunk(folder: str, about: dict[str, Any], entries: list[Any]) -> None:
    """`entries` is flat, three items for each. The file gets its name only when it is whole."""
    values = encode(entries[2::3])
    del entries[2::3]
    data = b"\n".join((encode(about), values, pack(f"<{len(entries)}Q", *entries)))
    path = f"{folder}{sep}{monotonic_ns():020}-{about['process']}"
    try:
        descriptor = open_descriptor(f"{path}.part", O_WRONLY | O_CREAT | _BINARY, 0o600)
        try:
            while data:
                data = data[write(descriptor, data) :]
        finally:
            close(descriptor)
        rename(f"{path}.part", f"{path}.chunk")
    except OSError:
        return  # dbgtui has gone or the disk is full. dbgtui notices a chunk that is missing.
