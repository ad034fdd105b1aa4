"""Running on while recording expressions at one place, and stepping until one is true."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from dbgtui.session.backend import BreakpointSpec
from dbgtui.session.breakpoints import DESTINATION_ID
from dbgtui.session.control import Control
from dbgtui.session.errors import DebugError, EvaluationError
from dbgtui.session.hits import LogMessage
from dbgtui.session.locations import Exceptions, Line, Location
from dbgtui.session.model import Actor, Move, Reason
from dbgtui.session.permissions import Errand, current_errand, tell_progress
from dbgtui.session.run import Shared
from dbgtui.session.stop import Stop, Thread
from dbgtui.session.text import clip, plural

_BETWEEN_VALUES = "\x1f"
_LONGEST_VALUE = 200
_PAUSE_SECONDS = 3
_FALSE = re.compile(r"[Ff]alse|(?:0x)?0+(?: .*)?")


@dataclass
class Trace:
    expressions: Sequence[str]
    rows: list[list[str]] = field(default_factory=list)
    trouble: str = ""

    def add(self, line: str) -> None:
        self.rows.append([clip(each, _LONGEST_VALUE) for each in line.split(_BETWEEN_VALUES)])


@dataclass
class Steps:
    taken: int = 0
    has_come_true: bool = False
    failure: str = ""
    """Why the expression could not be evaluated, if it never could."""


async def _is_true(stop: Stop, expression: str) -> bool:
    test = stop.snapshot.debuggee.extras.as_test(expression)
    return not _FALSE.fullmatch((await stop.snapshot.watch(test, stop.frame)).variable.value)


async def _check_syntax(stop: Stop, expression: str) -> None:
    try:
        await _is_true(stop, expression)
    except EvaluationError as error:
        if stop.snapshot.debuggee.extras.is_syntax_error(str(error)):
            raise DebugError(f"No step was taken; correct {expression} first: {error}") from None


class Tracer:
    def __init__(self, shared: Shared, control: Control) -> None:
        self._shared = shared
        self._control = control

    async def trace(
        self,
        actor: Actor,
        location: Location,
        expressions: Sequence[str],
        condition: str | None,
        limit: int,
        timeout: float,
    ) -> Trace:
        """It stops at the last hit, and leaves nothing behind however it ends. A breakpoint at
        the same place is passed over meanwhile."""
        if isinstance(location, Exceptions):
            raise DebugError("An exception cannot be traced; give a line or a function.")
        control, breakpoints = self._control, self._shared.breakpoints
        await self._shared.gate.permissions.require(actor, "trace")
        self._shared.gate.check_in_step(actor)
        stop, trace = control.current_stop(), Trace(expressions)
        parts = [(_BETWEEN_VALUES * bool(n), each) for n, each in enumerate(expressions)]
        message = LogMessage("", tuple(parts))
        is_there = stop.frame.path and location == Line(stop.frame.path, stop.frame.line)
        if is_there and (not condition or await _is_true(stop, condition)):
            trace.add(await stop.fill_in(message))  # Going on would pass this hit by.
        if len(trace.rows) == limit:
            return trace
        last = limit - len(trace.rows)
        spec = BreakpointSpec(DESTINATION_ID, location, condition, None, message, stop.frame, last)

        def record(line: str) -> None:
            if len(trace.rows) < limit:
                trace.add(line)
            errand.progress = plural(len(trace.rows), "hit")

        def is_over() -> bool:
            # A debugger that counts the hits itself counts them for each process apart.
            is_shared = control.run and control.run.has_children
            return not control.state.is_moving or bool(is_shared and len(trace.rows) == limit)

        errand = current_errand() or Errand(actor, "trace")
        breakpoints.on_trace = record
        try:
            await control.resume(actor, spec)
            destination = breakpoints.destination
            await self._shared.events.until(is_over, timeout)
            if len(trace.rows) == limit and control.state.is_moving:
                await control.pause(actor)
                await control.wait(_PAUSE_SECONDS)
            trace.trouble = destination.trouble if destination else ""
        finally:
            await breakpoints.give_up(spec)
        return trace

    async def step(
        self,
        actor: Actor,
        move: Move,
        count: int,
        timeout: float,
        *,
        until: str | None = None,
        thread: Thread | None = None,
        into_libraries: bool | None = None,
    ) -> Steps:
        """Step and wait, `count` times, unless `until` comes true or something else stops it."""
        control, deadline, steps = self._control, time.monotonic() + timeout, Steps()
        could_tell = False
        if until:
            await self._shared.gate.permissions.require(actor, f"step until {until}")
            await _check_syntax(control.current_stop(thread), until)
        while steps.taken < count:
            await control.step(actor, move, thread, into_libraries)
            steps.taken += 1
            tell_progress(plural(steps.taken, "step"))
            await control.wait(deadline - time.monotonic())
            if (stop := control.stop) is None:
                break
            try:
                steps.has_come_true = bool(until and await _is_true(stop, until))
                could_tell, steps.failure = True, ""
            except EvaluationError as error:  # It may come into scope later.
                steps.failure = "" if could_tell else str(error)
            if steps.has_come_true or stop.reason is not Reason.STEP or time.monotonic() > deadline:
                break
        return steps
