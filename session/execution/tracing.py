"""Running on while logging expressions at one place, and stepping until an expression is true."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from dbgtui.session.backend.hits import LogMessage
from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.model import Actor, Frame, Move, Reason
from dbgtui.session.base.text import clip, plural
from dbgtui.session.breakpoints.temporary import Destination
from dbgtui.session.execution.control import Control
from dbgtui.session.execution.state.parts import SessionParts
from dbgtui.session.execution.state.process import Stop, Thread
from dbgtui.session.gate.permissions import AgentCall, current_agent_call, tell_progress
from dbgtui.session.source.locations import Exceptions, Line, Location

_BETWEEN_VALUES = "\x1f"
_LONGEST_VALUE = 200
_PAUSE_SECONDS = 3


@dataclass
class Trace:
    """The values of some expressions, with one row for each hit of the traced place."""

    expressions: Sequence[str]
    rows: list[list[str]] = field(default_factory=list)
    trouble: str = ""

    def add(self, line: str) -> None:
        self.rows.append([clip(value, _LONGEST_VALUE) for value in line.split(_BETWEEN_VALUES)])


@dataclass
class Steps:
    """What came of a series of steps."""

    taken: int = 0
    passed: list[Frame] = field(default_factory=list)
    """Each step began in one of these frames."""
    has_come_true: bool = False
    failure: str = ""
    """If the expression could never be evaluated, this says why."""


async def _check_syntax(stop: Stop, expression: str) -> None:
    try:
        await stop.is_true(expression)
    except EvaluationError as error:
        if stop.process.debuggee.language.is_syntax_error(str(error)):
            raise DebugError(f"No step was taken; correct {expression} first: {error}") from None


class Tracer:
    def __init__(self, parts: SessionParts, control: Control) -> None:
        self._parts = parts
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
        """Run on, logging the expressions at each hit, and stop at hit number `limit`.

        However the trace ends, it leaves no breakpoint behind. A breakpoint of the user's at the
        same place is passed over meanwhile.
        """
        if isinstance(location, Exceptions):
            raise DebugError("An exception cannot be traced; give a line or a function.")
        control, temporary = self._control, self._parts.breakpoints.temporary
        await self._parts.gate.permissions.require(actor, "trace")
        self._parts.gate.check_up_to_date(actor)
        stop, trace = control.current_stop(), Trace(expressions)
        first, *others = expressions
        message = LogMessage(
            "", (("", first), *((_BETWEEN_VALUES, expression) for expression in others))
        )
        is_there = stop.frame.path and location == Line(stop.frame.path, stop.frame.line)
        if is_there and (not condition or await stop.is_true(condition)):
            # The program is at the place already, and going on would miss this hit.
            trace.add(await stop.fill_in(message))
        if len(trace.rows) == limit:
            return trace
        last = limit - len(trace.rows)

        def record(line: str) -> None:
            if len(trace.rows) < limit:
                trace.add(line)
            agent_call.progress = plural(len(trace.rows), "hit")

        def is_over() -> bool:
            # A debugger that counts the hits itself counts them for each process apart.
            is_shared = control.run and control.run.has_children
            return not control.state.is_moving or bool(is_shared and len(trace.rows) == limit)

        agent_call = current_agent_call() or AgentCall(actor, "trace")
        destination = Destination(
            location,
            condition=condition,
            log_message=message,
            frame=stop.frame,
            last_hit=last,
            on_log=record,
        )
        try:
            await control.run_to(actor, destination)
            placed = temporary.current
            await self._parts.events.until(is_over, timeout)
            if len(trace.rows) == limit and control.state.is_moving:
                await control.pause(actor)
                await control.wait(_PAUSE_SECONDS)
            trace.trouble = placed.trouble if placed else ""
        finally:
            if temporary.current and temporary.current.on_log is record:
                await temporary.clear()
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
        """Take `count` steps, or fewer if `until` comes true or something else intervenes."""
        control, deadline, steps = self._control, time.monotonic() + timeout, Steps()
        could_tell = False
        if until:
            await self._parts.gate.permissions.require(actor, f"step until {until}")
            if control.stop or not move.is_backward:
                await _check_syntax(control.current_stop(thread), until)
        while steps.taken < count:
            origin = thread.process.stop if thread else control.stop
            await control.step(actor, move, thread, into_libraries)
            steps.passed += [origin.frame] if origin and thread in (None, origin.thread) else []
            steps.taken += 1
            tell_progress(plural(steps.taken, "step"))
            await control.wait(deadline - time.monotonic())
            if (stop := control.stop) is None:
                break
            if stop.position is not None:
                thread = None
            elif origin and origin.position is not None:
                break  # The present is reached, and a further step would run the program.
            try:
                steps.has_come_true = bool(until and await stop.is_true(until))
                could_tell, steps.failure = True, ""
            except EvaluationError as error:  # The expression's names may come into scope later.
                steps.failure = "" if could_tell else str(error)
            if steps.has_come_true or stop.reason is not Reason.STEP or time.monotonic() > deadline:
                break
        return steps
