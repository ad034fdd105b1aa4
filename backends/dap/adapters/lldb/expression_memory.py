"""The memory that LLDB takes in a process for its expressions.

On Linux, lldb-server gets that memory by making a thread step through a call of mmap. If a signal
is pending, the step takes the signal and the call never runs. The program then loses the signal,
and LLDB keeps the call's number as the address, which breaks every later expression. Our pause is
such a signal, and so is the SIGWINCH of a resized pane.
"""

from dbgtui.backends.dap.adapters.lldb.reader import LldbReader
from dbgtui.backends.targets import attaching

_RESERVING_COMMANDS = (
    # An interpreted expression takes the pages for results and for the interpreter's stack.
    "expression -l c -- (void)0",
    # A definition takes the pages for compiled code and constants, and runs nothing.
    'expression -l c --top-level -- const char *__dbgtui_pages(void) { return "pages"; }',
)


class ExpressionMemory:
    def __init__(self, reader: LldbReader) -> None:
        self._reader = reader
        self._reserved_in: int | None = None

    async def reserve(self, pid: int, thread: int) -> None:
        """Have LLDB take its memory now, unless it has, or a signal waits for the halted thread."""
        if self._reserved_in == pid:
            return
        if not attaching.deliverable_signals(attaching.signal_masks(thread)):
            self._reserved_in = pid
            for command in _RESERVING_COMMANDS:
                await self._reader.raw_command(command, None)
