"""What a minidump says about itself."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from dbgtui.backends.targets.dumps import Crash
from dbgtui.backends.targets.minidump.causes import APPLE, WINDOWS, cause_of
from dbgtui.backends.targets.minidump.stacks import PROCESSORS, X64, Processor, ThreadStack
from dbgtui.backends.targets.minidump.streams import Stream, Streams
from dbgtui.backends.targets.programs import Program
from dbgtui.session.backend.exception_record import ExceptionRecord
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Module

_MAX_PARAMETERS = 15
_MAX_MODULES = 5_000
_MAX_STACK_BYTES = 256 * 1024


@dataclass(frozen=True)
class Minidump:
    path: Path
    crash: Crash
    modules: Sequence[Module]
    """The first module is the program itself."""
    build: tuple[int, int]
    """Windows tells builds apart by these two: the program's time stamp and its size in memory."""
    platform: int
    processor: Processor | None
    thread_names: Mapping[int, str]

    @property
    def is_windows(self) -> bool:
        return self.platform in WINDOWS

    @property
    def keeps_frame_pointers(self) -> bool:
        """Tell whether frames are linked by frame pointers. On x64, only Apple demands that."""
        return self.processor is not X64 or self.platform in APPLE

    def module_at(self, address: int) -> Module | None:
        for module in self.modules:
            if (module.start or 0) <= address < (module.end or 0):
                return module
        return None

    def has_memory_at(self, address: int) -> bool:
        with self.path.open("rb") as file:
            regions = Streams(self.path, file).regions()
            return any(start <= address < start + size for start, size, _ in regions)

    def stack_of(self, thread: int) -> ThreadStack | None:
        """Return a thread's stack, or None if its processor is unknown or it has no registers."""
        if self.processor is None:
            return None
        with self.path.open("rb") as file:
            streams, word = Streams(self.path, file), self.processor.word
            contexts = {row[0]: row[1:] for row in streams.listed("<I36xII", Stream.THREADS)}
            # The list of threads has the crashed thread as it was while writing the dump.
            if thread == self.crash.thread:
                contexts[thread] = streams.row("<160xII", streams.start(Stream.EXCEPTION))
            size, offset = contexts.get(thread, (0, 0))
            if size < max(self.processor.registers) + word:
                return None
            pc, sp, fp = (
                int.from_bytes(streams.data(offset + field, word), "little")
                for field in self.processor.registers
            )
            return ThreadStack(pc, sp, fp, _memory_from(sp, streams), word)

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
        return next((program for program in found if _build_of(program) == self.build), None)


def _build_of(program: Program) -> tuple[int, int] | None:
    try:
        (header,) = struct.unpack_from("<I", program.head, 0x3C)
        signature, stamp, size = struct.unpack_from("<4s4xI68xI", program.head, header)
    except struct.error:
        return None
    return (stamp, size) if signature == b"PE\0\0" else None


def _memory_from(address: int, streams: Streams) -> bytes:
    for start, size, offset in streams.regions():
        if start <= address < start + size:
            skipped = address - start
            return streams.data(offset + skipped, min(size - skipped, _MAX_STACK_BYTES))
    return b""


def read_minidump(path: Path) -> Minidump:
    with path.open("rb") as file:
        streams = Streams(path, file)
        if Stream.THREADS not in streams or Stream.SYSTEM not in streams:
            raise DebugError(f"{path.name} is damaged: it lists no threads; make it again.")
        streams.check_whole()
        architecture, platform = streams.row("<H18xI", streams.start(Stream.SYSTEM))
        processor = PROCESSORS.get(architecture)
        crash = _crash(streams, platform, processor) if Stream.EXCEPTION in streams else Crash()
        rows = list(streams.listed("<QI4xII84x", Stream.MODULES))
        modules = [
            Module(PureWindowsPath(image := streams.text(name)).name, image, start, start + size)
            for start, size, _, name in rows[:_MAX_MODULES]
        ]
        build = (rows[0][2], rows[0][1]) if rows else (0, 0)
        names = {
            thread: streams.text(name)
            for thread, name in streams.listed("<IQ", Stream.THREAD_NAMES)
        }
        return Minidump(path, crash, modules, build, platform, processor, names)


def _crash(streams: Streams, platform: int, processor: Processor | None) -> Crash:
    thread, code, flags, address, count, *parameters = streams.row(
        f"<I4xII8xQI4x{_MAX_PARAMETERS}Q", streams.start(Stream.EXCEPTION)
    )
    # A 32-bit process has its addresses sign-extended.
    mask = 256 ** (processor.word if processor else 8) - 1
    used = tuple(parameter & mask for parameter in parameters[:count])
    record = ExceptionRecord(code, address & mask, flags, used)
    return Crash(cause_of(record, platform), record if platform in WINDOWS else None, thread)
