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
    """The number that users see. A temporary breakpoint, which they do not, has one below zero."""
    location: Location
    condition: str | None = None
    hit_condition: HitCondition | None = None
    log_message: LogMessage | None = None
    frame: Frame | None = None
    """For a data breakpoint, the frame in which its expression was meant."""
    last_hit: int | None = None
    """With a log message: the hit that stops, once it is logged."""


@dataclass(frozen=True)
class Binding:
    """What a debugger made of a breakpoint."""

    bound: bool
    line: int | None = None
    message: str = ""
    is_pending: bool = False
    """Not bound yet, which is no cause for a warning."""
    may_bind_later: bool = False
    """Not found, which is worth a warning, but a library that is loaded later may have it."""
    filters_hits: bool = False
    """The debugger applies the hit condition and the log message, so the session need not."""
    counts_hits: bool = False
    """The debugger tells the number of hits through `RunListener.counted`."""
    was_never_loaded: bool = False
    """For a debugger that binds to any file: the program has not loaded this one."""

    @property
    def has_code(self) -> bool:
        return self.bound and not self.was_never_loaded


class BreakpointSetter(Protocol):
    async def set(self, group: Group, specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
        """Replace all breakpoints of a group, and answer for each in order."""


class BreakpointChanger(Protocol):
    """Changing some breakpoints and leaving the others, so that their number costs nothing."""

    async def change(
        self, specs: Sequence[BreakpointSpec], removed: Sequence[int]
    ) -> Sequence[Binding]:
        """Each spec is added, or replaces the one with its id. None is for exceptions."""


class ExceptionFilters(BreakpointSetter, Protocol):
    def filters(self) -> Mapping[str, str]:
        """The filters that can be switched on, each with its description."""


class ExternalBreakpoints(Protocol):
    """How a debugger reports the changes that its other clients make to its breakpoints."""

    def is_enabled(self, breakpoint_id: int) -> bool | None:
        """None if the session has no such breakpoint."""

    def added(self, names: Sequence[Location], enabled: bool) -> int:
        """List a breakpoint under the first of its names that is free, and return its id."""

    def switched(self, breakpoint_id: int, enabled: bool) -> None: ...

    def removed(self, breakpoint_id: int) -> None: ...
