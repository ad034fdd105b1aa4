"""The code that tells why a process under gdb or lldb-dap stopped, and what it waits for."""

import contextlib
import dataclasses
import re
import time
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from dbgtui.backends.dap.adapters import last_words
from dbgtui.backends.dap.adapters.native import RUST_PANIC
from dbgtui.backends.dap.adapters.native_expressions import Native, NativeReader
from dbgtui.backends.dap.adapters.pause_signal import PauseSignal
from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.connection import DapRun
from dbgtui.backends.dap.debuggee import DapDebuggee
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.reader import parse_address
from dbgtui.backends.system.mappings import mapped_files
from dbgtui.backends.targets import attaching
from dbgtui.session.backend.reading import Halt, LockWait
from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import Frame, Move, Reason

_LOCKING = re.compile(r"pthread_mutex_(?:timed|clock)?lock")
_OWNER_OFFSET = 8
"""In the GNU C library, a mutex has its owner's thread id after its state and its count."""
_DEEPEST_BASE = 8
_FORKED = (
    "the program has forked, and only the {} is followed; for the other, "
    "set follow_fork, or use :fork {} before it forks"
)


class NativeDebuggee(DapDebuggee):
    reader: NativeReader
    language = Native()
    halts_on_attach = True
    throw_arguments: ClassVar[tuple[tuple[str, str], ...]]
    """These pairs of expressions are tried in turn for the thrown object and its type_info."""

    def __init__(self, name: str, link: Link, run: DapRun) -> None:
        super().__init__(name, link, run)
        self._has_told_of_fork = False
        self._born = time.time()
        self._checked_sources: set[Path] = set()
        self._followed = run.launch.follow_fork
        self._signals = dict(run.launch.signals)
        self._pause_signal = PauseSignal()

    @staticmethod
    @abstractmethod
    def tuning_commands(launch: Launch) -> list[str]:
        """Return the commands that choose the side of a fork to follow, and what signals do."""

    @abstractmethod
    async def demangled_type(self, name: str) -> str: ...

    @abstractmethod
    async def request_pause(self) -> None:
        """Have the debugger pause a process that we cannot signal ourselves."""

    @abstractmethod
    async def set_traps(self, addresses: frozenset[int]) -> None:
        """Replace the breakpoints that are ours, and that the session knows nothing of."""

    @abstractmethod
    async def call(self, thread: int, function: str, *arguments: int) -> int:
        """Call a C function of the program's, while its other threads run and hit nothing."""

    async def show_python_objects_as_pointers(self) -> None:
        """Switch off the debugger's own printers for Python's objects, if it has any."""

    async def tune(self, launch: Launch) -> None:
        self._signals |= launch.signals
        self._followed = launch.follow_fork or self._followed
        for command in self.tuning_commands(launch):
            await self.reader.raw_command(command, None)

    async def interrupt(self) -> None:
        would_stop = self._signals.get("SIGSTOP", "hold") == "hold"
        is_local = not self.run.launch.address
        if not (self.pid and is_local and would_stop and self._pause_signal.send(self.pid)):
            await self.request_pause()

    def halt_for_sigstop(self, thread: int) -> Halt | None:
        """Return what a halt for SIGSTOP means, if the signal is our pause."""
        if not self._pause_signal.claim():
            return None
        return Halt.passing(thread) if self._pause_signal.is_stale else Halt(Reason.PAUSE, thread)

    def on_event(self, event: str, body: Json) -> None:
        if event == "stopped":
            self._pause_signal.withdraw()
        super().on_event(event, body)

    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None:
        self._pause_signal.is_stale = True
        await super().resume(move, thread, into_libraries=into_libraries)

    def note_fork(self) -> None:
        self.run.listener.lost_sight()
        self.has_left_first_process |= self._followed == "child"
        if not self._has_told_of_fork:
            self._has_told_of_fork = True
            side = self._followed
            self.run.listener.noticed(
                _FORKED.format(side, "parent" if side == "child" else "child")
            )

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        self._check_age(top)
        is_ours = halt.reason in (Reason.BREAKPOINT, Reason.EXCEPTION) and not halt.breakpoints
        if not is_ours:
            return halt
        output = self.run.recent_output()
        if RUST_PANIC in top.function:
            return Halt(Reason.EXCEPTION, halt.thread, last_words.panic_message(output))
        if last_words.SANITIZER_HOOK in top.function:
            return Halt(Reason.EXCEPTION, halt.thread, last_words.sanitizer_report(output))
        if "__cxa_rethrow" in top.function and last_words.uncaught_exception(output):
            return Halt.passing(halt.thread)  # The C++ library rethrows to print its message.
        if "__cxa_" in top.function:
            return Halt(Reason.EXCEPTION, halt.thread, await self._thrown(top))
        if halt.detail.startswith("SIGABRT") and (cause := last_words.uncaught_exception(output)):
            return dataclasses.replace(halt, detail=f"{halt.detail}\n{cause}")
        return (
            Halt.passing(halt.thread) if self._is_ignored(halt.detail.partition(":")[0]) else halt
        )

    def _check_age(self, frame: Frame) -> None:
        """Warn if a source file was edited between the build and the launch.

        The session reports later edits. This works only on Linux, which lists the mapped binaries.
        """
        if frame.path and not frame.is_library and frame.path not in self._checked_sources:
            self._checked_sources.add(frame.path)
            files = mapped_files(self.pid).items()
            with contextlib.suppress(OSError, StopIteration):
                built = (
                    next(file for file, span in files if (frame.address or 0) in span)
                    .stat()
                    .st_mtime
                )
                if built < frame.path.stat().st_mtime < self._born:
                    self.run.listener.noticed(
                        f"{frame.path.name} is newer than the program, so its lines may be off; "
                        "build it again"
                    )

    def _is_ignored(self, name: str) -> bool:
        """Return whether the program ignores a signal for which the user has made no choice."""
        if name in self._signals or name in ("SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL"):
            return False
        return name != "SIGABRT" and name in attaching.signal_masks(self.pid or 0)["SigIgn"]

    async def _thrown(self, top: Frame) -> str:
        """Describe a throw by the Itanium ABI, since libstdc++ may have no debug information."""
        for thrown, type_info in self.throw_arguments if "cxa_throw" in top.function else ():
            with contextlib.suppress(EvaluationError):
                address, info = await self._number(thrown, top), await self._number(type_info, top)
                name = await self.demangled_type(await self._text(f"*(char **){info + 8}", top))
                if not await self._is_standard(info, top):
                    return f"{name} is thrown"
                what = f"(*(const char *(***)(void *)){address})[2]((void *){address})"
                return f"{name} is thrown: {await self._text(what, top)}"
        return "C++ exception"

    async def _is_standard(self, type_info: int, top: Frame) -> bool:
        """Return whether a type derives singly from std::exception, and so has `what`."""
        with contextlib.suppress(EvaluationError):
            for _ in range(_DEEPEST_BASE):
                if await self._text(f"*(char **){type_info + 8}", top) == "St9exception":
                    return True
                kind = await self._text(f"*(char **)((*(char ***){type_info})[-1] + 8)", top)
                if "si_class" not in kind:
                    break
                type_info = await self._number(f"*(void **){type_info + 16}", top)
        return False

    async def _number(self, expression: str, frame: Frame) -> int:
        text = (await self.reader.evaluate_as_it_is(f"(unsigned long)({expression})", frame)).value
        return parse_address(text) or int(text)

    async def _text(self, expression: str, frame: Frame) -> str:
        text = (await self.reader.evaluate_as_it_is(expression, frame)).value
        return text.partition('"')[2].removesuffix('"')

    async def lock_wait(self, thread: int, stack: list[Frame]) -> LockWait | None:
        """Return the mutex that a thread waits for, which is the first argument of its futex."""
        if not any(_LOCKING.search(frame.function) for frame in stack[:6]):
            return None
        for register in ("$rdi", "$x0"):
            with contextlib.suppress(DebugError, ValueError):
                mutex = await self._number(register, stack[0])
                owner = await self._number(f"*(int *){mutex + _OWNER_OFFSET}", stack[0])
                return LockWait(mutex, owner) if owner else None
        return None


def call_expression(function: str, arguments: Sequence[int]) -> str:
    """Return a call in C that works without debug information for the function."""
    types = ", ".join("long" for _ in arguments) or "void"
    return f"((long (*)({types})){function})({', '.join(map(str, arguments))})"
