"""Why a run has ended without hitting a breakpoint."""

from collections.abc import Iterator
from weakref import WeakSet

from dbgtui.session.backend.debuggee import Debuggee
from dbgtui.session.breakpoints.breakpoint import Breakpoint
from dbgtui.session.breakpoints.breakpoint_table import BreakpointTable
from dbgtui.session.source.locations import Exceptions

_WHERE_SEEN = " in a process that had the debugger"


class Misses:
    """What one run has seen, collected so that its end can explain the breakpoints not hit."""

    def __init__(self, table: BreakpointTable) -> None:
        self._table = table
        self._debuggees: WeakSet[Debuggee] = WeakSet()
        self.has_lost_sight = False
        self.advice_on_other_programs = ""

    def add_process(self, debuggee: Debuggee) -> None:
        self._debuggees.add(debuggee)

    def of_breakpoints(self, program_name: str, *, has_children: bool) -> Iterator[str]:
        """Yield a sentence for each breakpoint that this run was given and never hit.

        An ended run keeps its binding only if no other program has one as relevant, so a breakpoint
        that is meant for another program is left out.
        """
        within = f" in {program_name}" if program_name else ""
        may_have_run = False
        for breakpoint in self._table:
            is_own = any(debuggee in self._debuggees for debuggee in breakpoint.bindings)
            if is_own and (reason := self._reason_for(breakpoint, has_children)):
                place = self._table.place_of(breakpoint)
                yield f"breakpoint {breakpoint.id} at {place} was not hit{within}: {reason}"
                may_have_run |= reason.endswith(_WHERE_SEEN)
        if may_have_run:
            yield self.advice_on_other_programs

    def of_destination(self, *, has_children: bool) -> str:
        goal = self._table.temporary
        if goal and not goal.on_log and (reason := self._reason_for(goal, has_children)):
            return f"it did not get to {self._table.place_of(goal)}: {reason}"
        return ""

    def _reason_for(self, breakpoint: Breakpoint, has_children: bool) -> str:
        """Say why a breakpoint was not hit. The text is empty if there is nothing to explain."""
        spec, binding = breakpoint.spec, breakpoint.binding
        if breakpoint.hits or breakpoint.is_restored or not (breakpoint.enabled and binding):
            return ""
        if not binding.bound:
            return f"never bound: {binding.message or 'the debugger never found its code'}"
        if isinstance(spec.location, Exceptions):
            return ""
        if self.has_lost_sight:
            return "the program may have passed it unseen, where the debugger could not trace it"
        where = _WHERE_SEEN if self.advice_on_other_programs else ""
        if binding.was_never_loaded and not has_children:
            return f"its file was never loaded{where}"
        if spec.condition:
            return f"it was never reached with its condition true{where}"
        if spec.hit_condition:
            return f"it was never reached with its hit count met{where}"
        return f"it was never reached{where}"
