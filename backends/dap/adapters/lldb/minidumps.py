"""A minidump under LLDB, whose stacks end at the first module that it has no binary for."""

import dataclasses
import itertools
import re
from collections.abc import Mapping, Sequence

from dbgtui.backends.dap.adapters.lldb.debuggee import LldbDebuggee
from dbgtui.backends.dap.adapters.lldb.machine import LldbMachine, LldbSymbols
from dbgtui.backends.dap.adapters.lldb.reader import LldbReader
from dbgtui.backends.dap.connection import DapConnection
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.reader import FrameHandle
from dbgtui.backends.targets.minidump.dump import Minidump
from dbgtui.backends.targets.minidump.stacks import ThreadStack
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Frame, Page, Variable

_UNNAMED = "??"
_MOST_FRAMES = 1_000
_MOST_GUESSES = 64
_HEADER_BYTES = 0x100
_WRITABLE_SECTION = re.compile(r"Address: .*[._](?:data|bss|common|tls) \+ \d+\)")
_LINE_ENTRY = re.compile(r"LineEntry: \[.*?\): (.+?):(\d+)(?::\d+)?$", re.MULTILINE)


class MinidumpReader(LldbReader):
    """A reader that continues a stack, by frame pointers or by guessing, where LLDB gives up."""

    def __init__(self, connection: DapConnection) -> None:
        super().__init__(connection)
        assert isinstance(self.run.dump, Minidump)
        self._dump = self.run.dump
        self._stacks: dict[int, Sequence[Frame]] = {}

    async def threads(self) -> Mapping[int, str]:
        names = self._dump.thread_names
        return {
            thread: names.get(thread) or name for thread, name in (await super().threads()).items()
        }

    def frame_of(self, row: Json, thread: int) -> Frame:
        frame = super().frame_of(row, thread)
        if frame.function != _UNNAMED:
            return frame
        return dataclasses.replace(frame, origin=self._place_of(frame.address or 0))

    def _place_of(self, address: int) -> str:
        """Return an address as a module and an offset, which are the same in every run."""
        module = self._dump.module_at(address)
        return f"{module.name}+{address - (module.start or 0):#x}" if module else ""

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        if thread not in self._stacks:
            unwound = await super().stack(thread, 0, _MOST_FRAMES)
            if unwound.remaining:  # LLDB has had no trouble with a stack this deep.
                return await super().stack(thread, start, count)
            self._stacks[thread] = await self._completed(thread, list(unwound.items))
        return Page.cut(self._stacks[thread], start, count)

    async def _completed(self, thread: int, frames: list[Frame]) -> list[Frame]:
        stack = self._dump.stack_of(thread)
        top = frames[0].address if frames else None
        # LLDB has another top frame when it has found the x86 registers of a WOW64 process.
        if stack is None or (top and top != stack.pc):
            return frames
        if stack.pc and not top:
            # LLDB takes no registers from a context whose writer has left its flags unset.
            frames = [await self._frame_at(stack.pc, (thread, 0), is_guess=False)]
        elif frames[-1].function != _UNNAMED or (self._dump.keeps_frame_pointers and frames[1:]):
            return frames
        # Past the last frame that LLDB can name, only the next one came from unwind tables.
        named = [n for n, frame in enumerate(frames) if frame.function != _UNNAMED]
        frames = frames[: named[-1] + 2 if named else 1]
        is_guess, callers = await self._callers(stack, frames)
        for address in callers:
            frames.append(await self._frame_at(address, (thread, len(frames)), is_guess=is_guess))
        return frames

    async def _callers(self, stack: ThreadStack, frames: list[Frame]) -> tuple[bool, list[int]]:
        """Return whether we had to guess, and the return addresses beyond the last of `frames`."""

        def is_code(address: int) -> bool:
            module = self._dump.module_at(address)
            return module is not None and address - (module.start or 0) > _HEADER_BYTES

        if self._dump.keeps_frame_pointers and (chain := list(stack.by_frame_pointers(is_code))):
            return False, chain[:_MOST_FRAMES]
        start = await LldbMachine(self).address_of("$sp", frames[-1]) if frames[1:] else stack.sp
        return True, list(itertools.islice(stack.by_scanning(start, is_code), _MOST_GUESSES))

    async def _frame_at(self, address: int, key: tuple[int, int], *, is_guess: bool) -> Frame:
        place = self._place_of(address)
        frame = Frame(key, _UNNAMED, None, 0, place, True, address, is_guess=is_guess)
        call = address - 1 if key[1] else address  # A return address may be on the next line.
        symbol = await LldbSymbols(self).containing(call)
        if symbol is None:
            return frame
        frame = dataclasses.replace(frame, function=symbol.name)
        details = await self.raw_command(f"image lookup --verbose --address {call:#x}", None)
        if entry := _LINE_ENTRY.search(details):
            origin, path = entry[1], self.run.path_map.local_file(entry[1])
            is_library = self.is_library(origin, path)
            return dataclasses.replace(
                frame, path=path, line=int(entry[2]), origin=origin, is_library=is_library
            )
        return frame

    def handle_of(self, frame: Frame) -> FrameHandle:
        if not isinstance(frame.handle, FrameHandle):
            raise DebugError("Only this frame's address is known; choose another to look into.")
        return frame.handle

    async def scopes(self, frame: Frame) -> list[Variable]:
        """Return no scopes for a frame that we added, since its registers are unknown."""
        return await super().scopes(frame) if isinstance(frame.handle, FrameHandle) else []


class MinidumpMachine(LldbMachine):
    async def read_within_page(self, address: int, count: int) -> bytes:
        """Give no data where LLDB would read a variable's first value from the binary."""
        dump = self.reader.run.dump
        assert isinstance(dump, Minidump)
        if dump.module_at(address) and not dump.has_memory_at(address):
            place = await self.reader.raw_command(f"image lookup --address {address:#x}", None)
            if _WRITABLE_SECTION.search(place):
                return b""
        return await super().read_within_page(address, count)


class MinidumpDebuggee(LldbDebuggee):
    machine_type = MinidumpMachine
    reader_type = MinidumpReader
