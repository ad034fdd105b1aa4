"""What a Windows minidump says about itself. The layouts are those of minidumpapiset.h."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, BinaryIO

from dbgtui.backends.targets.dumps import Crash
from dbgtui.backends.targets.programs import Program
from dbgtui.session.backend.exception_record import ExceptionRecord
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Module

_THREADS, _MODULES, _MEMORY, _EXCEPTION, _SYSTEM, _MEMORY_64 = 3, 4, 5, 6, 7, 9
_MAX_PARAMETERS = 15
_MAX_MODULES = 5_000
_MAX_NAME_BYTES = 4_096
_WINDOWS_PLATFORMS = range(4)
_32_BIT_PROCESSORS = (0, 5)


@dataclass(frozen=True)
class Minidump:
    path: Path
    crash: Crash
    modules: Sequence[Module]
    """The program's comes first."""
    build: tuple[int, int]
    """The program's time stamp and size in memory, by which Windows tells builds apart."""
    is_windows: bool = True

    @property
    def program_name(self) -> str:
        return self.modules[0].name if self.modules else "an unnamed program"

    def program(self, named: Program | None, folders: Sequence[Path]) -> Program | None:
        if named:
            if self.is_windows and _build_of(named) != self.build:
                raise DebugError(
                    f"{self.path.name} is not a dump of this build of {named.path.name}; it came "
                    f"from {self.program_name}, so name the very binary that crashed, or none."
                )
            return named
        paths = (folder / self.program_name for folder in folders)
        found = (Program.at(path) for path in paths if path.is_file())
        return next((each for each in found if _build_of(each) == self.build), None)


def _build_of(program: Program) -> tuple[int, int] | None:
    try:
        (header,) = struct.unpack_from("<I", program.head, 0x3C)
        signature, stamp, size = struct.unpack_from("<4s4xI68xI", program.head, header)
    except struct.error:
        return None
    return (stamp, size) if signature == b"PE\0\0" else None


class _Reader:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path = path
        self._file = file
        self._size = path.stat().st_size

    def reach(self, end: int) -> None:
        if end > self._size:
            raise DebugError(
                f"{self._path.name} is truncated: it has {self._size:,} of at least {end:,} "
                "bytes; copy it again, or make it again."
            )

    def rows(self, layout: str, offset: int, count: int) -> Iterator[tuple[Any, ...]]:
        size = struct.calcsize(layout) * count
        self.reach(offset + size)
        self._file.seek(offset)
        return struct.iter_unpack(layout, self._file.read(size))

    def row(self, layout: str, offset: int) -> tuple[Any, ...]:
        return next(self.rows(layout, offset, 1))

    def counted(self, layout: str, stream: tuple[int, int]) -> Iterator[tuple[Any, ...]]:
        """The rows of a list. Some writers pad the count before them to eight bytes."""
        size, offset = stream
        (count,) = self.row("<I", offset)
        is_padded = size == 8 + count * struct.calcsize(layout)
        return self.rows(layout, offset + (8 if is_padded else 4), count)

    def text(self, offset: int) -> str:
        (length,) = self.row("<I", offset)
        data: bytes = self.row(f"<{min(length, _MAX_NAME_BYTES) or 2}s", offset + 4)[0]
        return data.decode("utf-16-le", errors="replace").replace("\0", "")


def read_minidump(path: Path) -> Minidump:
    with path.open("rb") as file:
        reader = _Reader(path, file)
        count, directory = reader.row("<8xII", 0)
        streams = {
            kind: (size, offset)
            for kind, size, offset in reader.rows("<III", directory, count)
            if kind and size
        }
        if not {_THREADS, _SYSTEM} <= streams.keys():
            raise DebugError(f"{path.name} is damaged: it lists no threads; make it again.")
        reader.reach(max(_ends(reader, streams)))
        processor, platform = reader.row("<H18xI", streams[_SYSTEM][1])
        is_windows = platform in _WINDOWS_PLATFORMS
        crash = Crash()
        if _EXCEPTION in streams:
            bits = 32 if processor in _32_BIT_PROCESSORS else 64
            thread, record = _exception(reader, streams[_EXCEPTION][1], bits)
            # Breakpad writes minidumps on other systems too, where the code is a signal.
            cause = str(record) if is_windows else f"signal {record.code}"
            crash = Crash(cause, record if is_windows else None, thread)
        rows = list(reader.counted("<QI4xII84x", streams[_MODULES])) if _MODULES in streams else []
        modules = [
            Module(PureWindowsPath(image := reader.text(name)).name, image, start, start + size)
            for start, size, _, name in rows[:_MAX_MODULES]
        ]
        build = (rows[0][2], rows[0][1]) if rows else (0, 0)
        return Minidump(path, crash, modules, build, is_windows)


def _ends(reader: _Reader, streams: dict[int, tuple[int, int]]) -> Iterator[int]:
    """Where each part of the dump ends. Stacks and memory lie outside their lists."""
    yield from map(sum, streams.values())
    for stack_size, stack, context_size, context in reader.counted("<32xIIII", streams[_THREADS]):
        yield from (stack + stack_size if stack else 0, context + context_size)
    if _EXCEPTION in streams:
        yield sum(reader.row("<160xII", streams[_EXCEPTION][1]))
    if _MEMORY in streams:
        yield from map(sum, reader.counted("<8xII", streams[_MEMORY]))
    if _MEMORY_64 in streams:
        offset = streams[_MEMORY_64][1]
        count, first = reader.row("<QQ", offset)
        yield first + sum(size for (size,) in reader.rows("<8xQ", offset + 16, count))


def _exception(reader: _Reader, offset: int, bits: int) -> tuple[int, ExceptionRecord]:
    thread, code, flags, address, count, *parameters = reader.row(
        f"<I4xII8xQI4x{_MAX_PARAMETERS}Q", offset
    )
    mask = (1 << bits) - 1  # A 32-bit process has its addresses sign-extended.
    used = tuple(each & mask for each in parameters[:count])
    return thread, ExceptionRecord(code, address & mask, flags, used)
