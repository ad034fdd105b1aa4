"""Breakpoints as a debugger is given them, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from dbgtui.session.backend.hits import HitCondition, LogMessage
from dbgtui.session.base.model import Frame
from dbgtui.session.source.locations import Group, Location


@dataclass(frozen=True)
class BreakpointSpec:
    id: int
    """Users see this number. Temporary breakpoints are hidden, and have negative ids."""
    location: Location
    condition: str | None = None
    hit_condition: HitCondition | None = None
    log_message: LogMessage | None = None
    frame: Frame | None = None
    """A data breakpoint's expression is evaluated in this frame."""
    last_hit: int | None = None
    """A breakpoint with a log message stops at this hit, after logging it."""


@dataclass(frozen=True)
class Binding:
    """What a debugger made of a breakpoint."""

    bound: bool
    line: int | None = None
    message: str = ""
    is_pending: bool = False
    """The breakpoint is not bound yet, and that is no cause for a warning."""
    may_bind_later: bool = False
    """The code was not found, which is worth a warning, but a library loaded later may have it."""
    filters_hits: bool = False
    """The debugger applies the hit condition and the log message, so the session need not."""
    counts_hits: bool = False
    """The debugger tells the number of hits through `RunListener.counted`."""
    was_never_loaded: bool = False
    """The debugger binds breakpoints in any file, but the program has not loaded this one."""

    @property
    def has_code(self) -> bool:
        return self.bound and not self.was_never_loaded


class BreakpointSetter(Protocol):
    async def set(self, group: Group, specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
        """Replace all breakpoints of a group, and answer for each in order."""


class BreakpointChanger(Protocol):
    """A debugger that changes single breakpoints, so a change stays fast when there are many."""

    async def change(
        self, specs: Sequence[BreakpointSpec], removed: Sequence[int]
    ) -> Sequence[Binding]:
        """Add each spec, or replace the one with its id. Exception breakpoints never come here."""


class ExceptionFilters(BreakpointSetter, Protocol):
    def filters(self) -> Mapping[str, str]:
        """Return the filters that can be switched on, each with its description."""


class ExternalBreakpoints(Protocol):
    """How a debugger reports the changes that its other clients make to its breakpoints."""

    def is_enabled(self, breakpoint_id: int) -> bool | None:
        """Say whether a breakpoint is enabled, or return None if the session does not have it."""

    def added(self, names: Sequence[Location], enabled: bool) -> int:
        """List a breakpoint under the first of its names that is free, and return its id."""

    def switched(self, breakpoint_id: int, enabled: bool) -> None: ...

    def removed(self, breakpoint_id: int) -> None: ...
