"""Writing entries and texts into the ring, and waiting for dbgtui when it is full.

The ring has one area for entries and one for texts, and an entry refers to a text by its place.
When either area is full, a lap ends: the program waits until dbgtui has emptied the ring, and then
starts at the front again. A text is written only once in an epoch, which is a run of laps that
dbgtui ends when it wants to be able to drop the older ones.
"""

from __future__ import annotations

from _struct import Struct
from collections.abc import Callable
from mmap import mmap
from os import kill
from sys import platform
from time import sleep
from typing import Any

from .. import layout
from ..layout import HEADER_BYTES, LONGEST_TEXT, TEXT_BYTES

pack: Callable[[int, int, int], bytes] = Struct("<IIq").pack
pack_mark: Callable[[int, int], bytes] = Struct("<II8x").pack
pack_with_mark: Callable[[int, int, int, int, int], bytes] = Struct("<IIqII8x").pack
_FIRST_ENTRY = HEADER_BYTES + TEXT_BYTES
_WAIT_SECONDS = 0.0005
_WAITS_PER_CHECK = 2_000


class RingClosed(Exception):
    """dbgtui has stopped emptying the ring, so nothing more can be recorded."""


def reraise_if_from_handler(error: Exception) -> None:
    """Raise an error again if it comes from a signal's handler, as its deeper traceback shows."""
    if error.__traceback__ and error.__traceback__.tb_next:
        raise error


def _is_gone(pid: int) -> bool:
    if platform == "win32":
        return False  # On Windows, any signal would end the process.
    try:
        kill(pid, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


class Entries:
    """The writer of one ring. Whoever calls its methods holds the writer's lock."""

    def __init__(self, ring: mmap, host: int) -> None:
        self.ring = ring
        self.epoch = 0
        self._header: Any = memoryview(ring)[:HEADER_BYTES].cast("Q")
        self._host = host
        self._laps = self._text_end = 0
        self._texts: dict[int, int] = {}
        """The place of each text that has been written is kept by its hash."""
        ring.seek(_FIRST_ENTRY)

    def write(self, entries: bytes) -> None:
        """Append entries. One `mmap.write` claims and fills their place with no thread switch."""
        while True:
            try:
                self.ring.write(entries)
                return
            except ValueError as error:
                reraise_if_from_handler(error)
            self._finish_lap()

    def _finish_lap(self) -> None:
        header, lap, waits = self._header, self._laps, 0
        self.ring.seek(0, 2)
        header[layout.LAPS_FILLED] = lap + 1
        while header[layout.LAPS_EMPTIED] <= lap:
            waits += 1
            if header[layout.IS_CLOSED] or (not waits % _WAITS_PER_CHECK and _is_gone(self._host)):
                raise RingClosed
            sleep(_WAIT_SECONDS)
        if self._laps != lap:
            return  # A signal's handler has logged meanwhile, and has begun the next lap.
        self._laps, self._text_end = lap + 1, 0
        self.ring.seek(_FIRST_ENTRY)
        if self.epoch != header[layout.EPOCH]:
            self.epoch = header[layout.EPOCH]
            self._texts.clear()

    def add_text(self, data: bytes) -> int:
        """Return the text's place among all that this process has written."""
        if self._text_end + len(data) + 1 > TEXT_BYTES or self.ring.tell() == len(self.ring):
            self._finish_lap()
        start = self._text_end
        self._text_end = end = start + len(data) + 1
        self.ring[HEADER_BYTES + start : HEADER_BYTES + end] = data + b"\xff"
        self._header[layout.TEXT_END] = self._text_end
        return self._laps * TEXT_BYTES + start

    def place_of(self, text: str, length: int, longest: int = LONGEST_TEXT) -> int:
        """Return a text's place, and write the text if it is new. A text that is cut ends with a
        byte that UTF-8 never has, followed by its whole length."""
        head = text if length <= longest else text[:longest]
        key = hash(head) if length <= longest else hash(head) ^ length
        place = self._texts.get(key)
        if place is None:
            data = head.encode("utf-8", "surrogatepass")
            place = self.add_text(data + b"\xfc%d" % length if length > len(head) else data)
            if len(self._texts) >= layout.MOST_TEXTS:
                self._texts.clear()
            self._texts[key] = place
        return place
