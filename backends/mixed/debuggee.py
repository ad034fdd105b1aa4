"""The single debuggee that the session sees in the place of the two sides."""

from collections.abc import Mapping
from pathlib import Path

from dbgtui.backends.dap.adapters.native_debuggee import NativeDebuggee
from dbgtui.backends.mixed.breakpoints import MixedBreakpoints
from dbgtui.backends.mixed.frozen import FROZEN
from dbgtui.backends.mixed.moves import MixedMoves
from dbgtui.backends.mixed.process import PythonProcess
from dbgtui.backends.mixed.reader import MixedReader, is_python
from dbgtui.backends.mixed.sides import Sides
from dbgtui.backends.python.debuggee import EngineDebuggee
from dbgtui.session.backend import capabilities
from dbgtui.session.backend.capabilities import Capabilities
from dbgtui.session.backend.language import Language
from dbgtui.session.backend.moving import Reloaded
from dbgtui.session.backend.reading import Halt, LockWait
from dbgtui.session.base.model import Frame, Move

_BREAKPOINTS = (
    capabilities.LINE_BREAKPOINTS,
    capabilities.FUNCTION_BREAKPOINTS,
    capabilities.INSTRUCTION_BREAKPOINTS,
    capabilities.DATA_BREAKPOINTS,
)


class MixedDebuggee:
    def __init__(self, native: NativeDebuggee) -> None:
        self.sides = Sides(native, lambda halt, top: self.moves.judge(halt, top))
        self.reader = MixedReader(self.sides)
        self.breakpoints = MixedBreakpoints(self.sides)
        self.moves: MixedMoves = MixedMoves(self.sides, self.reader, self.breakpoints)

    @property
    def _holding_side(self) -> NativeDebuggee | EngineDebuggee:
        sides = self.sides
        return sides.engine if sides.engine and not sides.is_native.is_set() else sides.native

    @property
    def name(self) -> str:
        return self._holding_side.name

    @property
    def debugger(self) -> str:
        return self._holding_side.debugger

    @property
    def language(self) -> Language:
        return self._holding_side.language

    @property
    def capabilities(self) -> Capabilities:
        """Return the holding side's capabilities, and those that need both sides."""
        offered = self._holding_side.capabilities
        offered.withdraw(capabilities.CHANGE_BREAKPOINTS)
        for kind in _BREAKPOINTS:
            offered.offer(kind, self.breakpoints)
        offered.offer(capabilities.EXCEPTION_BREAKPOINTS, self.breakpoints)
        offered.offer(capabilities.MOVE, self.moves)
        offered.offer(capabilities.ASSIGN, self.reader)
        offered.offer(capabilities.WHOLE_VALUES, self.reader)
        if self._holding_side is self.sides.native:
            offered.offer(capabilities.STEP_INSTRUCTION, self.moves)
            offered.offer(capabilities.LOCKS, self)
            offered.withdraw(capabilities.TABLES, FROZEN)
            offered.withdraw(capabilities.RELOAD, FROZEN)
        else:
            offered.offer(capabilities.CHOOSE_CALL, self)
            offered.offer(capabilities.RELOAD, self)
        return offered

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        return halt

    async def take_engine(self, engine: EngineDebuggee) -> None:
        """Take in an engine that has just started, and send it the breakpoints."""
        told = await engine.client.request("describeInterpreter")
        self.sides.engine, self.sides.process = engine, PythonProcess(engine.pid or 0, told)
        self.breakpoints.forget_deliveries()
        await self.breakpoints.deliver()

    async def lock_wait(self, thread: int, stack: list[Frame]) -> LockWait | None:
        return await self.sides.native.lock_wait(
            thread, [frame for frame in stack if not is_python(frame)]
        )

    async def calls_on_line(self, frame: Frame) -> Mapping[int, str]:
        return await self.sides.live_engine().calls_on_line(frame)

    async def step_into(self, thread: int, target: int) -> None:
        await self.moves.leave_python_stop(Move.IN, thread, await self.reader.frames(thread))
        await self.sides.live_engine().step_into(thread, target)

    async def reload(self, path: Path) -> Reloaded:
        return await self.sides.live_engine().reload(path)

    async def rerun_target(self, frame: Frame, line: int) -> int:
        return await self.sides.live_engine().rerun_target(frame, line)

    async def rerun(self, thread: int, target: int) -> None:
        await self.moves.leave_python_stop(Move.AGAIN, thread, ())
        await self.sides.live_engine().rerun(thread, target)
