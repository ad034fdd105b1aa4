"""A process under lldb-dap: its events and its moves."""

import asyncio
import dataclasses
import re
import sys

from dbgtui.backends.dap.adapters.lldb.breakpoints import LldbBreakpoints
from dbgtui.backends.dap.adapters.lldb.expression_memory import ExpressionMemory
from dbgtui.backends.dap.adapters.lldb.machine import LldbMachine, LldbSymbols
from dbgtui.backends.dap.adapters.lldb.prologues import NativeUnderLldb, Prologues
from dbgtui.backends.dap.adapters.lldb.reader import LldbReader
from dbgtui.backends.dap.adapters.native_debuggee import NativeDebuggee, call_expression
from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.commands import DapCommandLine
from dbgtui.backends.dap.connection import DapRun
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.targets import attaching
from dbgtui.session.backend import capabilities
from dbgtui.session.backend.capabilities import Capabilities
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import Frame, Move, Reason
from dbgtui.session.source.locations import Function, Line

FORK = "fork"
"""LLDB does not report a fork, so we break on this function."""
_TRAP = "dbgtui_trap"
_FORKING = re.compile(r"\w*fork")
_SANITIZER_DIES = re.compile(r"[AMT]sanDie|__[amt]san::\(anonymous|__(?:t|ub)san_on_report")
_HANDLING = {
    "stop": "-s true -p true",
    "pass": "-s false -n false -p true",
    "drop": "-s false -n false -p false",
    "hold": "-s true -p false",
}


class LldbDebuggee(NativeDebuggee):
    reader: LldbReader
    language = NativeUnderLldb()
    reader_type = LldbReader
    commands_type = DapCommandLine
    breakpoints_type = LldbBreakpoints
    machine_type = LldbMachine
    start_defaults = {"enableAutoVariableSummaries": True, "commandEscapePrefix": "`"}
    # lldb-dap gives no reason in the dump of a healthy process.
    event_defaults = {"stopped": {"reason": "pause"}}
    survives_unknown_requests = False  # lldb-dap 19 aborts on an unknown request.
    may_lose_a_pause = True
    throw_arguments = (("$arg1", "$arg2"),)

    def __init__(self, name: str, link: Link, run: DapRun) -> None:
        super().__init__(name, link, run)
        self._is_stepping = False
        self._last_signal = ""
        self._steps: dict[int, Move] = {}
        """This table has the step that was last asked for, by its thread."""
        self._prologues = Prologues(self.reader)
        self._expression_memory = ExpressionMemory(self.reader)
        self._at_breakpoint: dict[int, int | None] = {}
        """This table has the address of the breakpoint where each thread has halted."""
        self._comes_back_to: dict[int, int | None] = {}

    def correct_capabilities(self, offered: Capabilities) -> None:
        # lldb-dap 19 has no requests for these, so they are done by commands.
        offered.offer(capabilities.INSTRUCTION_BREAKPOINTS, self.breakpoints)
        offered.offer(capabilities.READ_MEMORY, self.machine)
        offered.offer(capabilities.WRITE_MEMORY, self.machine)
        offered.offer(capabilities.STEP_INSTRUCTION, self)
        offered.offer(capabilities.REGISTERS, self.reader)
        offered.offer(capabilities.VECTOR_REGISTERS, self.reader)
        offered.offer(capabilities.WHOLE_VALUES, self.reader)
        offered.offer(capabilities.TUNE, self)
        offered.offer(capabilities.LOCKS, self)
        offered.offer(capabilities.SYMBOLS, LldbSymbols(self.reader))
        offered.withdraw(capabilities.COMPLETIONS)  # LLDB completes commands, not names.

    @staticmethod
    def tuning_commands(launch: Launch) -> list[str]:
        side = launch.follow_fork
        follow = [f"settings set target.process.follow-fork-mode {side}"] if side else []
        return follow + [
            f"process handle {n} {_HANDLING[handling]}" for n, handling in launch.signals.items()
        ]

    async def demangled_type(self, name: str) -> str:
        command = f"language cplusplus demangle _ZTS{name.lstrip('*')}"
        return (await self.reader.raw_command(command, None)).rpartition("typeinfo name for ")[2]

    async def set_traps(self, addresses: frozenset[int]) -> None:
        await self.reader.raw_command(f"breakpoint delete {_TRAP}", None)
        for address in addresses:
            await self.reader.checked(f"breakpoint set --address {address:#x} -N {_TRAP}")

    async def call(self, thread: int, function: str, *arguments: int) -> int:
        await self.reader.checked(f"thread select -t {thread}")
        answer = await self.reader.checked(
            f"expression -l c++ -f decimal -- {call_expression(function, arguments)}"
        )
        return int(answer.rpartition("=")[2])

    async def request_pause(self) -> None:
        # LLDB stops all threads whichever is named, and cannot always list them while they run.
        await self.client.request("pause", {"threadId": 0})

    def on_output(self, category: str, text: str) -> None:
        # Only errors and warnings are shown. lldb-dap also echoes our commands, reports each start
        # and exit, and finds fault with the debug information of system libraries.
        if category == "stdout":
            super().on_output(category, text)
        elif complaints := re.findall(r"^(?:error|warning): (?!.*DW_TAG_).*", text, re.MULTILINE):
            self.run.listener.noticed(" ".join(complaints))

    def on_event(self, event: str, body: Json) -> None:
        if event == "stopped" and "threadId" in body:  # lldb-dap 21 does not report new threads.
            self.listener.thread_started(body["threadId"])
        super().on_event(event, body)

    async def prepare_to_leave(self) -> None:
        # A watchpoint that is left behind kills the program, and can be removed only at a stop.
        if any(number < 0 for number in self.breakpoints.ids):
            if not self.is_halted:
                await self.pause()
            while not self.is_halted:
                await asyncio.sleep(0.01)
            await self.breakpoints.clear()

    def halt_of(self, body: Json) -> Halt:
        self.reader.forget_frame()
        halt, description = super().halt_of(body), body.get("description") or ""
        self._is_stepping &= halt.reason is not Reason.STEP
        name = description.removeprefix("signal ").partition(":")[0]
        is_signal = name.startswith("SIG")
        is_caught = is_signal and name in attaching.signal_masks(self.pid or 0)["SigCgt"]
        self._last_signal = name if is_signal and not is_caught else ""
        if watchpoint := re.match(r"(?:watchpoint|data breakpoint) (\d+)", description):
            hit = self.breakpoints.ours_among([-int(watchpoint[1])])
            return Halt(Reason.BREAKPOINT, halt.thread, breakpoints=hit)
        if description.startswith("signal SIGSTOP"):
            return self.halt_for_sigstop(halt.thread) or Halt(Reason.PAUSE, halt.thread)
        return dataclasses.replace(halt, detail=halt.detail.removeprefix("signal "))

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        thread = halt.thread
        # An attached process is left as it is. At its entry, a thread may still be inside `exec`.
        if not self.run.launch.is_attach and halt.reason is not Reason.ENTRY:
            await self._reserve_expression_memory(thread)
        if halt.reason is Reason.BREAKPOINT:
            self._at_breakpoint[thread] = top.address
            if self._comes_back_to.get(thread) == top.address:
                del self._comes_back_to[thread]
                step = self._steps.get(thread)
                return Halt(Reason.STEP, thread, goes_on_by=step) if step else Halt.passing(thread)
        if first := await self._prologues.taken_up(halt, top):
            return first
        halt = await self._with_every_hit(halt, top)
        if self._wants_arguments(halt) and await self._prologues.put_off(halt, top):
            return Halt(Reason.STEP, thread, goes_on_by=Move.CONTINUE)
        if (
            halt.reason is Reason.BREAKPOINT
            and not halt.breakpoints
            and _FORKING.fullmatch(top.function)
        ):
            self.note_fork()
            return Halt.passing(halt.thread)
        # Our own breakpoint makes the stop for a sanitizer's report.
        if _SANITIZER_DIES.search(top.function):
            return Halt.passing(halt.thread)
        return await super().clarify(halt, top)

    async def _reserve_expression_memory(self, thread: int) -> None:
        launch = self.run.launch
        if sys.platform == "linux" and self.pid and not (launch.address or launch.dump):
            await self._expression_memory.reserve(self.pid, thread)

    async def _with_every_hit(self, halt: Halt, top: Frame) -> Halt:
        """Find the breakpoints that were hit. LLDB names only the first at an address."""
        breakpoints = self.breakpoints
        if not halt.breakpoints or len(breakpoints.placed_at(top, breakpoints.placed)) < 2:
            return halt
        threads = await self.reader.raw_command("thread list", None)
        own = re.search(rf"tid = {halt.thread},.*stop reason = breakpoint (.*)", threads)
        named = breakpoints.ours_among(map(int, re.findall(r"(\d+)\.\d", own[1]))) if own else None
        if not named or named == halt.breakpoints:
            return halt
        return dataclasses.replace(halt, breakpoints=await breakpoints.met_in(top, named))

    def _wants_arguments(self, halt: Halt) -> bool:
        if halt.reason is Reason.STEP:
            return self._steps.get(halt.thread) is not Move.INSTRUCTION
        specs = (self.breakpoints.placed.get(number) for number in halt.breakpoints or ())
        return any(placed and isinstance(placed[0].location, Line | Function) for placed in specs)

    def _runs_a_handler_first(self, thread: int) -> bool:
        """Return whether a thread will first handle a signal that came during the stop.

        SIGWINCH is one, which comes when the program is lent the terminal.
        """
        if not self.pid or self.run.launch.address:
            return False
        masks = attaching.signal_masks(thread)
        names = attaching.deliverable_signals(masks) & masks["SigCgt"]
        handling = dict.fromkeys(("SIGINT", "SIGTRAP"), "hold") | self._signals
        return any(handling.get(name) not in ("drop", "hold") for name in names)

    async def ending(self) -> Ending:
        """Return how the program ended. lldb-dap gives a fatal signal's number as the exit code."""
        by_signal = Ending.signalled(self.exit_code or 0)
        is_that = self._last_signal and by_signal.text.endswith(f" {self._last_signal}")
        return by_signal if is_that else await super().ending()

    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None:
        if any(spec.condition for spec, _ in self.breakpoints.placed.values()):
            await self._reserve_expression_memory(thread)
        # LLDB would take the return from a signal's handler for another hit.
        left, self._at_breakpoint = self._at_breakpoint, {}
        self._comes_back_to |= {
            halted: left[halted] for halted in left if self._runs_a_handler_first(halted)
        }
        self._steps = {} if move is Move.CONTINUE else {thread: move}
        if self._is_stepping:  # LLDB would still finish a step that a breakpoint cut short.
            await self.reader.raw_command("thread plan discard 1", None)
        self.is_halted, self._is_stepping = False, move is not Move.CONTINUE
        if move is Move.INSTRUCTION and not self.flags.get("supportsSteppingGranularity"):
            await self.reader.checked(f"thread select -t {thread}")
            await self.reader.checked("thread step-inst")
        else:
            await super().resume(move, thread, into_libraries=into_libraries)
