"""Following the changes that others make to a shared debugger's breakpoints, as in WinDbg."""

from collections.abc import Sequence

from dbgtui.session.backend.breakpoints import Binding, BreakpointSpec
from dbgtui.session.backend.debuggee import Debuggee
from dbgtui.session.base.model import DEBUGGER
from dbgtui.session.breakpoints.breakpoint import Breakpoint
from dbgtui.session.breakpoints.breakpoint_table import BreakpointTable
from dbgtui.session.source.locations import Location


class ExternalChanges:
    """The table's side of changes that the debugger has made already, so none is sent back."""

    def __init__(self, table: BreakpointTable, debuggee: Debuggee) -> None:
        self._table = table
        self._debuggee = debuggee

    def is_enabled(self, breakpoint_id: int) -> bool | None:
        breakpoint = self._table.get(breakpoint_id)
        return breakpoint.enabled if breakpoint else None

    def added(self, names: Sequence[Location], enabled: bool) -> int:
        location = next((name for name in names if not self._table.at(name)), names[-1])
        spec = BreakpointSpec(self._table.new_id(), location)
        bindings = {self._debuggee: Binding(True)}
        self._table.put(Breakpoint(spec, DEBUGGER, enabled, bindings=bindings))
        self._table.announce_change()
        return spec.id

    def switched(self, breakpoint_id: int, enabled: bool) -> None:
        if breakpoint := self._table.get(breakpoint_id):
            breakpoint.enabled = enabled
            self._table.announce_change()

    def removed(self, breakpoint_id: int) -> None:
        if breakpoint := self._table.get(breakpoint_id):
            self._table.discard(breakpoint)
            self._table.announce_change()
