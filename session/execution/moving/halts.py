"""Deciding whether a debugger's halt is a stop.

A debugger halts for every hit of a breakpoint and at the end of every step. The user is shown only
some of those: a hit count may not be met, a logpoint only logs, and a step may have ended in a
library that it is to skip.
"""

from dbgtui.session.backend.breakpoints import BreakpointSpec
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.base.model import DEBUGGER, Move, Reason
from dbgtui.session.breakpoints.breakpoint import Breakpoint, TemporaryBreakpoint
from dbgtui.session.breakpoints.operations import Breakpoints
from dbgtui.session.execution.moving.stepping import PendingStep
from dbgtui.session.execution.state.output import Output
from dbgtui.session.execution.state.process import Stop
from dbgtui.session.execution.state.watched import Watched
from dbgtui.session.source.locations import Data, Line


class HaltJudge:
    def __init__(self, breakpoints: Breakpoints, output: Output) -> None:
        self._breakpoints = breakpoints
        self._table = breakpoints.table
        self._output = output
        self._watched: dict[Breakpoint, Watched | None] = {}

    async def before_move(self, stop: Stop) -> None:
        """Note what each data breakpoint's value is, so that its next hit can tell the old one."""
        for breakpoint in self._table:
            spec, binding = breakpoint.spec, breakpoint.bindings.get(stop.process.debuggee)
            if (
                isinstance(spec.location, Data)
                and spec.frame
                and binding
                and not binding.filters_hits
            ):
                if breakpoint not in self._watched:
                    expression = spec.location.expression
                    self._watched[breakpoint] = await Watched.at(stop, expression, spec.frame)
                if watched := self._watched[breakpoint]:
                    await watched.read(stop)

    async def wants_stop(self, stop: Stop, halt: Halt, step: PendingStep | None) -> bool:
        """Say whether a halt is a stop. Also count and log its hits, and fill in `stop`."""
        if halt.goes_on_by:
            return False
        if halt.reason is Reason.BREAKPOINT:
            return await self._breakpoint_stops(stop, halt)
        return not (halt.reason is Reason.STEP and step and step.goes_on_from(stop.stack))

    def log(self, breakpoint: Breakpoint, text: str) -> None:
        if isinstance(breakpoint, TemporaryBreakpoint) and breakpoint.on_log:
            breakpoint.on_log(text)
        else:
            self._output.write_aside(f"[log {breakpoint.id}] {text}")

    async def _breakpoint_stops(self, stop: Stop, halt: Halt) -> bool:
        place = Line(stop.frame.path, stop.frame.line) if stop.frame.path else None
        there = self._table.involved(halt.breakpoints, place)
        involved = [breakpoint for breakpoint in there if breakpoint.is_for(stop.process.debuggee)]
        if halt.condition_error:
            stop.detail = _failed(halt.condition_error)
        if temporary := next(
            (breakpoint for breakpoint in involved if isinstance(breakpoint, TemporaryBreakpoint)),
            None,
        ):
            stop.reason = temporary.reason
            return temporary.spec.log_message is None or await self._hit_stops(
                temporary, stop, halt
            )
        for breakpoint in involved:
            if await self._hit_stops(breakpoint, stop, halt):
                stop.breakpoint = stop.breakpoint or breakpoint
        # A breakpoint that is not ours, such as breakpoint() in the program, always stops.
        return stop.breakpoint is not None or (halt.breakpoints is None and not involved)

    async def _hit_stops(self, breakpoint: Breakpoint, stop: Stop, halt: Halt) -> bool:
        spec, binding = breakpoint.spec, breakpoint.bindings.get(stop.process.debuggee)
        if binding and binding.filters_hits:
            self._table.count_hit(breakpoint)
            return True
        if watched := self._watched.get(breakpoint):
            if watched.is_local and await watched.frame_in(stop) is None:
                # The local has gone, and its memory now belongs to something else.
                await self._breakpoints.remove(DEBUGGER, breakpoint)
                return False
            old = await watched.read(stop)
        try:
            if not await _meets_condition(stop, spec, halt):
                return False
        except EvaluationError as error:
            # A condition that fails is neither true nor false, so its hit does not count.
            if spec.log_message:
                self.log(breakpoint, _failed(str(error)))
                return False
            stop.detail = _failed(str(error))
            return True
        self._table.count_hit(breakpoint)
        if spec.hit_condition and not spec.hit_condition.admits(breakpoint.hits):
            return False
        if spec.log_message:
            self.log(breakpoint, await stop.fill_in(spec.log_message))
        elif isinstance(spec.location, Data):
            stop.breakpoint = breakpoint
            if watched and watched.value:
                was = f", and was {old}" if old not in ("", watched.value) else ""
                stop.detail = f"{watched.expression} is now {watched.value}{was}"
        return spec.log_message is None or breakpoint.hits == spec.last_hit


async def _meets_condition(stop: Stop, spec: BreakpointSpec, halt: Halt) -> bool:
    """Test a condition that the debugger could not. Raise an error if either has failed at it."""
    if not spec.condition:
        return True
    if halt.condition_error:
        raise EvaluationError(halt.condition_error)
    is_ours = stop.process.debuggee.language.is_beyond_debugger(spec.condition, spec.location)
    return await stop.is_true(spec.condition) if is_ours else True


def _failed(error: str) -> str:
    return f"Its condition failed: {error}"


async def carry_on(stop: Stop, halt: Halt, step: PendingStep | None) -> Stop | Move:
    """Return the move that goes on from a halt that is no stop, or the stop if a step is done."""
    if halt.must_stop:
        return Stop(stop.snapshot, stop.thread, Reason.STEP, stop.stack)
    if halt.goes_on_by or step is None:
        return halt.goes_on_by or Move.CONTINUE
    stack = await stop.snapshot.stack(step.thread)
    mid_line = halt.reason is Reason.STEP or halt.thread != step.thread
    if move := step.next_move(stack, mid_line=mid_line):
        return move
    return Stop(stop.snapshot, stop.process.thread(step.thread), Reason.STEP, stack)
