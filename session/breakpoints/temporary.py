"""Placing and removing the breakpoints that users do not see."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

from dbgtui.session.backend.breakpoints import BreakpointSpec
from dbgtui.session.backend.hits import LogMessage
from dbgtui.session.base.model import DEBUGGER, Frame
from dbgtui.session.breakpoints.breakpoint import EntryBreakpoint, TemporaryBreakpoint
from dbgtui.session.breakpoints.breakpoint_table import BreakpointTable
from dbgtui.session.breakpoints.installer import Installer
from dbgtui.session.source.locations import Location


@dataclass(frozen=True)
class Destination:
    """Where a program is to run to. A trace also gives the terms on which it logs there."""

    location: Location
    condition: str | None = None
    log_message: LogMessage | None = None
    frame: Frame | None = None
    last_hit: int | None = None
    on_log: Callable[[str], object] | None = None


class TemporaryBreakpoints:
    def __init__(self, table: BreakpointTable, installer: Installer) -> None:
        self._table = table
        self._installer = installer
        # Each temporary breakpoint gets a new id, so that a late message about an earlier one is
        # not taken for it.
        self._ids = itertools.count(-1, -1)

    @property
    def current(self) -> TemporaryBreakpoint | None:
        return self._table.temporary

    async def place(self, to: Destination) -> TemporaryBreakpoint:
        """Replace the temporary breakpoint, if there is one."""
        await self.clear()
        spec = BreakpointSpec(
            next(self._ids),
            to.location,
            to.condition,
            log_message=to.log_message,
            frame=to.frame,
            last_hit=to.last_hit,
        )
        placed = TemporaryBreakpoint(spec, DEBUGGER, on_log=to.on_log)
        self._table.temporary = placed
        await self._installer.update(placed)
        return placed

    async def clear(self) -> None:
        old, self._table.temporary = self._table.temporary, None
        await (self._installer.update(old) if old else self._installer.update())

    def add_entry(self, location: Location) -> EntryBreakpoint:
        """Add an entry breakpoint.

        A process gets it only if added to `debuggees` before install.
        """
        entry = EntryBreakpoint(BreakpointSpec(next(self._ids), location), DEBUGGER)
        self._table.entries.add(entry)
        return entry

    async def remove_entry(self, entry: EntryBreakpoint) -> None:
        self._table.entries.discard(entry)
        await self._installer.update(entry)
