"""A process under gdb: its events and its moves."""

import asyncio
import dataclasses

from dbgtui.backends.dap.adapters.gdb.breakpoints import GdbBreakpoints
from dbgtui.backends.dap.adapters.gdb.commands import GdbCommandLine
from dbgtui.backends.dap.adapters.gdb.machine import GdbMachine, GdbSymbols
from dbgtui.backends.dap.adapters.gdb.reader import GdbReader
from dbgtui.backends.dap.adapters.native_debuggee import NativeDebuggee, call_expression
from dbgtui.backends.dap.client import Link, RequestError
from dbgtui.backends.dap.connection import DapRun
from dbgtui.backends.dap.framing import Json
from dbgtui.session.backend import capabilities
from dbgtui.session.backend.capabilities import Capabilities
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import Frame, Move, Reason

ON_OUR_TERMINAL = "dbgtuiTerminal"
"""This start argument tells `GdbDebuggee` that the program's output does not come through gdb."""
HAS_ITS_CORE = "dbgtuiCore"
"""This start argument says that gdb has opened a core already, so no attach request is sent."""
_HANDLING = {
    "stop": "stop pass",
    "pass": "noprint pass",
    "drop": "noprint nopass",
    "hold": "stop nopass",
}
_CALL_SECONDS = 0.3
"""A run that is over this soon may be a function call in an expression, which is not a move."""


class GdbDebuggee(NativeDebuggee):
    reader: GdbReader
    commands: GdbCommandLine
    reader_type = GdbReader
    commands_type = GdbCommandLine
    breakpoints_type = GdbBreakpoints
    machine_type = GdbMachine
    throw_arguments = (("$_probe_arg0", "$_probe_arg1"), ("$rdi", "$rsi"), ("$x0", "$x1"))
    # Some versions of gdb run the program without waiting for configurationDone.
    is_configured_first = True

    def __init__(self, name: str, link: Link, run: DapRun) -> None:
        super().__init__(name, link, run)
        self._call_timer: asyncio.TimerHandle | None = None
        """gdb reports a function call in a command as a run. This timer tells the two apart."""
        self._has_terminal = True
        self._has_thread = asyncio.Event()

    def correct_capabilities(self, offered: Capabilities) -> None:
        offered.offer(capabilities.REGISTERS, self.reader)
        offered.offer(capabilities.VECTOR_REGISTERS, self.reader)
        offered.offer(capabilities.WHOLE_VALUES, self.reader)
        offered.offer(capabilities.SYMBOLS, GdbSymbols(self.reader))
        offered.offer(capabilities.DATA_BREAKPOINTS, self.breakpoints)
        offered.offer(capabilities.STEP_BACK, self)
        offered.offer(capabilities.TUNE, self)
        offered.offer(capabilities.LOCKS, self)
        offered.withdraw(capabilities.COMPLETIONS)  # gdb completes commands, not names.

    @staticmethod
    def tuning_commands(launch: Launch) -> list[str]:
        follow = [f"set follow-fork-mode {launch.follow_fork}"] if launch.follow_fork else []
        return follow + [
            f"handle {name} {_HANDLING[handling]}" for name, handling in launch.signals.items()
        ]

    async def demangled_type(self, name: str) -> str:
        text = await self.reader.raw_command(f"demangle -l c++ -- _ZTS{name.lstrip('*')}", None)
        return text.strip().removeprefix("typeinfo name for ")

    async def set_traps(self, addresses: frozenset[int]) -> None:
        await self.reader.ask("set_traps", list(addresses))

    async def call(self, thread: int, function: str, *arguments: int) -> int:
        expression = call_expression(function, arguments)
        return int(await self.reader.ask_calling("call_in_c", thread, expression))

    async def show_python_objects_as_pointers(self) -> None:
        await self.reader.ask("drop_python_printers")

    async def start(self, arguments: Json) -> None:
        self._has_terminal = bool(arguments.pop(ON_OUR_TERMINAL, False))
        if not arguments.pop(HAS_ITS_CORE, False):
            await super().start(arguments)
            return
        await self.introduce()
        await self.configure()
        self.on_event(
            "stopped", {"reason": "attach", "threadId": await self.reader.ask("selected_thread")}
        )

    async def until_started(self) -> None:
        """gdb answers before it forks. If its child got a signal before `exec`, each would wait for
        the other for ever."""
        await self._has_thread.wait()

    async def configure(self) -> None:
        await self.reader.load_scripts()
        if await self.reader.ask("runs_at_launch"):
            self.flags["supportsConfigurationDoneRequest"] = False
        if self.run.stop_on_entry and not self.run.launch.is_attach:
            await self.reader.ask("stop_before_main")
        await super().configure()

    def on_event(self, event: str, body: Json) -> None:
        reason = body.get("reason")
        if event in ("thread", "stopped"):
            self._has_thread.set()
        if event == "dbgtuiFork":
            self.note_fork()
        elif event == "continued":
            if not (self._call_timer or self.reader.is_calling):
                self._call_timer = asyncio.get_running_loop().call_later(
                    _CALL_SECONDS, self._report_running
                )
        elif event != "stopped":
            super().on_event(event, body)
        elif self.reader.is_calling and reason != "breakpoint":
            pass  # gdb has unwound the call, whether it returned, crashed or timed out.
        elif reason == "function call" and not self.commands.program_runs.is_set():
            self._cancel_call_timer()
        else:
            if self._call_timer or self.reader.is_calling:
                self._report_running()
            self.commands.program_runs.clear()
            super().on_event(event, body)

    def _cancel_call_timer(self) -> None:
        if self._call_timer:
            self._call_timer.cancel()
            self._call_timer = None

    def _report_running(self) -> None:
        self._cancel_call_timer()
        self.kill_watch.stop()
        self.commands.program_runs.set()
        self.listener.resumed()

    def on_output(self, category: str, text: str) -> None:
        # gdb's own messages come as `stdout`, and are dropped if the program has a terminal.
        if not self._has_terminal:
            super().on_output(category, text)

    def halt_of(self, body: Json) -> Halt:
        halt = super().halt_of(body)
        match body["reason"]:
            case "signal":
                return Halt(Reason.EXCEPTION, halt.thread)
            case "breakpoint" if self.run.stop_on_entry and not (
                self.has_halted or halt.breakpoints
            ):
                return Halt(Reason.PAUSE, halt.thread)
            case "no-history":
                return Halt(Reason.PAUSE, halt.thread, "The recording goes no further.")
        return halt

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        facts = await self.reader.ask("stop")
        self.pid = facts.get("pid") or self.pid  # The id changes when a fork's child is followed.
        self.kill_watch.start(self.pid)
        if facts.get("signal-name") == "SIGSTOP" and (ours := self.halt_for_sigstop(halt.thread)):
            return ours
        # gdb 14 calls a stop a step even if a signal has cut the step short.
        is_unexpected = facts.get("signal-name") not in (None, "", "SIGINT", "SIGTRAP")
        if is_unexpected and halt.reason is Reason.STEP:
            halt = Halt(Reason.EXCEPTION, halt.thread)
        if halt.reason is Reason.EXCEPTION:
            detail = ": ".join(filter(None, map(facts.get, ("signal-name", "signal-meaning"))))
            if "fault-address" in facts:
                detail += f" (fault address: {facts['fault-address']})"
            return await super().clarify(dataclasses.replace(halt, detail=detail), top)
        if "condition-error" in facts:
            return dataclasses.replace(halt, condition_error=facts["condition-error"])
        return await super().clarify(halt, top)

    async def ending(self) -> Ending:
        # gdb's event gives 0 when the program has no exit code.
        code, number = await self.reader.ask("exit_status")
        if number:
            return Ending.signalled(number)
        if code is not None:
            return Ending.exited(code)
        if self.has_halted:
            return Ending("ended")
        return Ending("gdb could not start the program; its output says why.", failed=True)

    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None:
        try:
            await super().resume(move, thread, into_libraries=into_libraries)
        except RequestError as error:
            # One thread may end the program before gdb has resumed the others. The exit event
            # follows.
            if "No such process" not in str(error):
                raise

    async def request_pause(self) -> None:
        await self.client.request("pause", {"threadId": 1})

    async def check_recorded(self) -> None:
        if not await self.reader.ask("is_recording"):
            raise DebugError(
                "gdb steps back only through a recording; run the command `record` first."
            )

    async def step_back(self, thread: int) -> None:
        await self.reader.ask("select", thread, 0)
        await self.commands.run("reverse-next", None)
