"""The extra move past the prologue of a function that is written on one line.

LLDB takes a prologue to end where the line changes, unless the compiler marks its end, which gcc
does not. So LLDB stops at such a function's first instruction, before the arguments are stored.
"""

import contextlib
import re
from pathlib import Path

from dbgtui.backends.dap.adapters.lldb.reader import LldbReader
from dbgtui.backends.dap.adapters.native_expressions import Native
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Frame, Reason
from dbgtui.session.source.locations import Function, Line, Location
from dbgtui.session.source.reading import read_source

_CODE_AFTER_BRACE = re.compile(
    r"(?!\W*(?:if|else|for|while|switch)\b)(?:.*[)\]][\w\s<>:&*-]*|\s*)\{\s*[^\s/]"
)
_NAME = "dbgtui_prologue"
_FUNCTION = re.compile(r"Function: .*range = \[(0x\w+)-(0x\w+)\)")
_LINE_ENTRY = re.compile(r"LineEntry: \[(0x\w+)-(0x\w+)\)")


class NativeUnderLldb(Native):
    def is_beyond_debugger(self, condition: str, location: Location) -> bool:
        """Take over the conditions that LLDB might test before the arguments are stored."""
        is_short = isinstance(location, Line) and _may_open_a_body(location.path, location.line)
        is_at_risk = is_short or isinstance(location, Function)
        return is_at_risk or super().is_beyond_debugger(condition, location)


def _may_open_a_body(path: Path, line: int) -> bool:
    with contextlib.suppress(DebugError, IndexError):
        return bool(_CODE_AFTER_BRACE.match(read_source(path)[line - 1][:1_000]))
    return False


class Prologues:
    """The halts that are put off until their threads reach the end of a prologue."""

    def __init__(self, reader: LldbReader) -> None:
        self._reader = reader
        self._ends: set[int] = set()
        """We have set a breakpoint of our own at each of these addresses."""
        self._put_off: dict[int, tuple[int, Halt]] = {}
        """This table has each thread's end of the prologue, and the halt to report there."""

    async def put_off(self, halt: Halt, top: Frame) -> bool:
        """Return whether the thread is in a prologue, and if so set a breakpoint at its end."""
        if (end := await self._end_of(top)) is None:
            return False
        if end not in self._ends:
            await self._reader.checked(f"breakpoint set --address {end:#x} -N {_NAME}")
            self._ends.add(end)
        self._put_off[halt.thread] = end, halt
        return True

    async def taken_up(self, halt: Halt, top: Frame) -> Halt | None:
        """Return the halt to report, or None if this halt is not at a breakpoint of our own."""
        if top.address not in self._ends or halt.reason is not Reason.BREAKPOINT:
            return None
        own = halt if halt.breakpoints else Halt.passing(halt.thread)
        end, first = self._put_off.get(halt.thread, (None, own))
        if end != top.address:
            return own
        del self._put_off[halt.thread]
        if not self._put_off:
            await self._reader.raw_command(f"breakpoint delete {_NAME}", None)
            self._ends.clear()
        return first

    async def _end_of(self, top: Frame) -> int | None:
        """Return the end of the frame's prologue: as in gdb, the line table's first row."""
        if not (top.path and top.address and _may_open_a_body(top.path, top.line)):
            return None
        command = f"image lookup --verbose --address {top.address:#x}"
        found = await self._reader.raw_command(command, None)
        function, row = _FUNCTION.search(found), _LINE_ENTRY.search(found)
        if function and row and row[1] == function[1] and row[2] != function[2]:
            return int(row[2], 16) if "DW_OP_fbreg" in found else None
        return None
