"""Finding a thread's callers when the binaries, and so their unwind tables, are missing."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Processor:
    word: int
    registers: tuple[int, int, int]
    """A saved context has the instruction, stack and frame pointers at these offsets."""


X64 = Processor(8, (248, 152, 160))
_ARM64 = Processor(8, (264, 256, 240))
PROCESSORS = {
    0: Processor(4, (184, 196, 180)),
    5: Processor(4, (64, 56, 48)),
    9: X64,
    12: _ARM64,
    0x8003: _ARM64,
}


@dataclass(frozen=True)
class ThreadStack:
    pc: int
    sp: int
    fp: int
    memory: bytes
    """The memory starts at `sp`."""
    word: int

    def _at(self, address: int) -> int | None:
        offset = address - self.sp
        if not 0 <= offset <= len(self.memory) - self.word:
            return None
        return int(struct.unpack_from("<Q" if self.word == 8 else "<I", self.memory, offset)[0])

    def by_frame_pointers(self, is_code: Callable[[int], bool]) -> Iterator[int]:
        """Yield return addresses, each of which follows the caller's frame pointer in a frame."""
        frame = self.fp
        while (caller := self._at(frame + self.word)) and is_code(caller):
            yield caller
            if (outer := self._at(frame) or 0) <= frame:
                return
            frame = outer

    def by_scanning(self, start: int, is_code: Callable[[int], bool]) -> Iterator[int]:
        """Yield each word that could be a return address. Some are left over from earlier calls."""
        for address in range(start, self.sp + len(self.memory), self.word):
            if (value := self._at(address)) and is_code(value):
                yield value
