"""The target of a cdb or kd, in the session's terms."""

import asyncio
import contextlib
import dataclasses

from dbgtui.backends.cdb import grammar
from dbgtui.backends.cdb.breakpoints import CdbBreakpoints
from dbgtui.backends.cdb.engine import SETTLING_SECONDS, Engine
from dbgtui.backends.cdb.frames import FrameSwitcher, ThreadFrame
from dbgtui.backends.cdb.machine import CdbMachine
from dbgtui.backends.cdb.monitor import TargetMonitor
from dbgtui.backends.cdb.reader import CdbReader
from dbgtui.backends.cdb.run import CdbRun
from dbgtui.backends.cdb.variables import CdbVariables
from dbgtui.backends.command_line import is_clearly_command
from dbgtui.backends.languages import CFamily
from dbgtui.backends.path_map import PathMap
from dbgtui.backends.targets.dumps import CANNOT_RUN
from dbgtui.session.backend import capabilities
from dbgtui.session.backend.capabilities import Capabilities
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Frame, Move

_LEAVING_SECONDS = 3
_LEAVE_THE_SERVER = "\x02"
# `l+t` makes a step a line long, and `l-t` an instruction.
_MOVES = {
    Move.CONTINUE: "g",
    Move.OVER: "l+t; p",
    Move.IN: "l+t; t",
    Move.OUT: "gu",
    Move.INSTRUCTION: "l-t; t",
}


class WinDbgCpp(CFamily):
    """C++ as cdb's `dx` evaluates it."""

    def as_test(self, expression: str) -> str:
        return expression  # `is_true` reads whatever number or pointer `dx` answers with.


class CdbDebuggee:
    name = "the target"
    language = WinDbgCpp()
    debugger = "cdb"

    def __init__(self, run: CdbRun, paths: PathMap, timeout: float) -> None:
        self._run = run
        self.has_quit = False
        self.listener = run.listener.add_process(self)
        self.engine = Engine(timeout)
        self.frames = FrameSwitcher(self.engine)
        variables = CdbVariables(self.frames)
        self.reader = CdbReader(self.engine, self.frames, variables, paths)
        self.breakpoints = CdbBreakpoints(self.engine, variables, paths, self.listener)
        self.monitor = TargetMonitor(run, self.engine, self.frames, self.breakpoints, self.listener)
        self.capabilities = self._capabilities(CdbMachine(self.engine, variables))

    def _capabilities(self, machine: CdbMachine) -> Capabilities:
        """SYMBOLS is not offered, because cdb has `x`, `ln` and `dt` of its own."""
        offered = Capabilities(self.debugger)
        offered.offer(capabilities.MOVE, self)
        offered.offer(capabilities.STEP_INSTRUCTION, self)
        offered.offer(capabilities.LINE_BREAKPOINTS, self.breakpoints)
        offered.offer(capabilities.FUNCTION_BREAKPOINTS, self.breakpoints)
        offered.offer(capabilities.INSTRUCTION_BREAKPOINTS, self.breakpoints)
        offered.offer(capabilities.DATA_BREAKPOINTS, self.breakpoints)
        offered.offer(capabilities.EXCEPTION_BREAKPOINTS, self.breakpoints)
        offered.offer(capabilities.ASSIGN, self.reader)
        offered.offer(capabilities.REGISTERS, self.reader)
        offered.offer(capabilities.READ_MEMORY, machine)
        offered.offer(capabilities.WRITE_MEMORY, machine)
        offered.offer(capabilities.DISASSEMBLE, machine)
        offered.offer(capabilities.MODULES, machine)
        offered.offer(capabilities.COMMAND_LINE, self)
        offered.offer(capabilities.WINDBG, self.frames)
        offered.withdraw(
            capabilities.DAP_REQUESTS, "cdb does not speak DAP; send it WinDbg's commands."
        )
        if self._run.dump:
            offered.withdraw(capabilities.MOVE, CANNOT_RUN)
        return offered

    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None:
        if move is not Move.CONTINUE:
            await self.frames.move(_MOVES[move], thread, may_go_on=True)
        else:  # After an exception's second chance, `g` would only raise it again.
            go = "gn" if self.monitor.event.is_second_chance else "g"
            await self.frames.move(go, None, may_go_on=True)

    async def pause(self) -> None:
        await self.engine.break_in()

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        """Test the conditions ourselves, so that they are C++ and a faulty one is reported."""
        if not halt.breakpoints:
            return halt
        hits, detail = [], ""
        for key in halt.breakpoints:
            placed, value = self.breakpoints.placed.get(key), "true"
            try:
                if placed and placed.condition:
                    value = (await self.reader.evaluate(placed.condition, top)).value
            except DebugError as error:
                if self.engine.is_busy:
                    raise
                detail = f"Its condition failed: {error}"
            if value.partition(" ")[0] not in ("false", "0", "0x0"):
                hits.append(key)
        return dataclasses.replace(halt, breakpoints=hits, detail=detail)

    async def run(self, command: str, frame: Frame | None) -> str:
        grammar.check(command, is_shared=bool(self._run.launch.connect))
        thread_frame = frame.handle if frame and isinstance(frame.handle, ThreadFrame) else None
        self.has_quit = grammar.quits(command)
        if self.has_quit or (grammar.moves(command) and not self._run.dump):
            await self.frames.move(
                command,
                thread_frame.thread if thread_frame else None,
                may_go_on=grammar.only_goes(command),
            )
            return ""
        answer = await self.frames.run(command, thread_frame)
        await self.monitor.catch_up()
        return answer

    def may_change_stack(self, command: str) -> bool:
        return False  # The monitor looks at the stack after every command, and reports a change.

    def is_clearly_command(self, text: str) -> bool:
        return text.startswith((".", "!", "~")) or is_clearly_command(text)

    async def let_go(self) -> None:
        """Leave a shared WinDbg as we found it, and any other target running."""
        launch, engine, busy_period = self._run.launch, self.engine, self.engine.busy_period
        is_between = busy_period.may_go_on or (self.monitor.may_pass and self.listener.is_running)
        was_running = busy_period.is_move if engine.is_busy else is_between
        self.monitor.is_leaving = True
        self._run.listener.leaving()
        with contextlib.suppress(DebugError, TimeoutError):
            async with asyncio.timeout(_LEAVING_SECONDS):
                if was_running and (launch.pid is not None or self.breakpoints.has_own):
                    await engine.break_in()
                    while engine.is_busy:
                        await asyncio.sleep(0.01)
                await self.breakpoints.remove_own()
        if engine.is_busy:
            return
        engine.heeded = engine.interruptions
        with contextlib.suppress(DebugError):
            if launch.pid is not None or launch.kernel or was_running:
                await engine.move("g" if launch.pid is None else "qd", may_go_on=False)
            else:
                # `q` is never sent, because it may end the session for every client.
                engine.write(_LEAVE_THE_SERVER)
            await asyncio.sleep(SETTLING_SECONDS)
