"""Another process's memory, which Linux lets an ancestor of that process read."""

import struct
from pathlib import Path

from dbgtui.session.base.errors import DebugError

WORD = 8


class UnreadableError(DebugError):
    def __init__(self) -> None:
        super().__init__("Python's memory makes no sense here; it may have been overwritten.")


class Memory:
    def __init__(self, pid: int) -> None:
        self.pid = pid

    def read(self, address: int, count: int) -> bytes:
        try:
            with Path(f"/proc/{self.pid}/mem").open("rb", buffering=0) as file:
                file.seek(address)
                data = file.read(count)
        except (OSError, OverflowError, ValueError):
            raise UnreadableError from None
        if len(data) != count:
            raise UnreadableError
        return data

    def number(self, layout: str, address: int) -> int:
        return int(struct.unpack(layout, self.read(address, struct.calcsize(layout)))[0])

    def word(self, address: int) -> int:
        return self.number("Q", address)

    def words(self, address: int, count: int) -> list[int]:
        return list(memoryview(self.read(address, count * WORD)).cast("Q"))

    def thread_ids(self) -> list[int]:
        return sorted(int(task.name) for task in Path(f"/proc/{self.pid}/task").glob("*"))
