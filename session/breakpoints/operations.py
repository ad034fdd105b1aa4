"""The operations on breakpoints that the person and the agents share."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

from dbgtui.session.backend.breakpoints import BreakpointSpec
from dbgtui.session.backend.hits import HitCondition, LogMessage
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.events import Events
from dbgtui.session.base.model import DEBUGGER, PERSON, Actor, Frame
from dbgtui.session.base.text import plural
from dbgtui.session.breakpoints.breakpoint import Breakpoint, SavedBreakpoint
from dbgtui.session.breakpoints.breakpoint_table import BreakpointTable
from dbgtui.session.breakpoints.installer import Installer
from dbgtui.session.breakpoints.temporary import TemporaryBreakpoints
from dbgtui.session.gate.activity import Effect, Gate
from dbgtui.session.source.anchors import Anchor
from dbgtui.session.source.locations import (
    Data,
    Exceptions,
    Line,
    Location,
    parse_location,
)
from dbgtui.session.source.sources import Sources

_MOST_NAMED = 20


class Breakpoints:
    def __init__(self, gate: Gate, events: Events, sources: Sources) -> None:
        self._gate = gate
        self._sources = sources
        self.table = BreakpointTable(events, sources)
        self.installer = Installer(self.table, gate)
        self.temporary = TemporaryBreakpoints(self.table, self.installer)

    def __iter__(self) -> Iterator[Breakpoint]:
        return iter(self.table)

    def at(self, location: Location) -> Breakpoint | None:
        return self.table.at(location)

    def place_of(self, breakpoint: Breakpoint) -> str:
        return self.table.place_of(breakpoint)

    def describe(self, breakpoint: Breakpoint) -> str:
        return self.table.describe(breakpoint)

    def find(self, actor: Actor, text: str) -> Breakpoint:
        """Return the breakpoint that a text names by its id or its location."""
        if text.strip().isdecimal():
            found = self.table.get(int(text))
        else:
            found = self.at(parse_location(text, self._sources, actor.folder))
        if found is None:
            known = ", ".join(
                f"{breakpoint.id} at {self.place_of(breakpoint)}" for breakpoint in self
            )
            advice = f"name one of {known}" if known else "none is set"
            raise DebugError(f"There is no breakpoint {text}; {advice}.")
        return found

    async def set(
        self,
        actor: Actor,
        location: Location,
        *,
        condition: str | None = None,
        hit_condition: str | None = None,
        log_message: str | None = None,
        enabled: bool = True,
        frame: Frame | None = None,
    ) -> Breakpoint:
        """Add a breakpoint, or replace the one at this location under the same id."""
        hits = HitCondition.parse(hit_condition) if hit_condition else None
        message = LogMessage.parse(log_message) if log_message else None
        if (
            isinstance(location, Exceptions)
            and not location.is_type
            and (condition or hits or message)
        ):
            raise DebugError(
                "An exception filter takes no condition, count or message; name a type."
            )
        effect = Effect.RUNS_CODE if condition or message else Effect.CHANGES
        async with self._gate.admit(actor, effect, "set a breakpoint") as activity:
            old = self.at(location)
            number = old.id if old else self.table.new_id()
            frame = frame if isinstance(location, Data) else None
            spec = BreakpointSpec(number, location, condition or None, hits, message, frame)
            breakpoint = Breakpoint(spec, actor, enabled, anchor=self._anchor_at(location))
            # An unchanged breakpoint stays the person's, or an agent that removes all its own would
            # remove this one too.
            if old and old.owner == PERSON and old.terms == breakpoint.terms:
                breakpoint.owner = PERSON
            self.table.put(breakpoint)
            await self.installer.update(breakpoint)
            activity.text = f"set {self.describe(breakpoint)}"
        if old and old.owner == PERSON != breakpoint.owner:
            was = old.terms or "plain"
            self._gate.notice(f"breakpoint {number} has replaced the person's, which was: {was}")
        return breakpoint

    async def ensure(self, actor: Actor, location: Location) -> None:
        """Make sure that a launch stops at a location. A breakpoint there keeps its terms."""
        breakpoint = self.at(location) or await self.set(actor, location)
        if not breakpoint.enabled:
            await self.enable(actor, breakpoint, True)
        if breakpoint.terms and (breakpoint.is_restored or breakpoint.owner != actor):
            self._gate.notice(f"kept as it was: {self.describe(breakpoint)}")
        breakpoint.is_restored = False

    def restore(self, owner: Actor, saved: SavedBreakpoint) -> None:
        """Add a breakpoint from the saved workspace, before any launch."""
        spec = BreakpointSpec(
            self.table.new_id(),
            saved.location,
            saved.condition,
            saved.hit_condition,
            saved.log_message,
        )
        breakpoint = Breakpoint(spec, owner, saved.enabled, anchor=saved.anchor, is_restored=True)
        self._follow_edits(breakpoint)
        if not self.at(breakpoint.location):
            self.table.put(breakpoint)

    def _anchor_at(self, location: Location) -> Anchor | None:
        with contextlib.suppress(DebugError):
            if isinstance(location, Line):
                return Anchor.at(self._sources.lines(location.path), location.line)
        return None

    def _follow_edits(self, breakpoint: Breakpoint) -> bool:
        """Move a breakpoint to where its line now stands in the file, and say whether it moved."""
        old, anchor = breakpoint.spec.location, breakpoint.anchor
        # A missing file may come back with another git branch.
        with contextlib.suppress(DebugError):
            if isinstance(old, Line) and anchor:
                new = Line(old.path, anchor.find(self._sources.lines(old.path), old.line))
                breakpoint.spec = dataclasses.replace(breakpoint.spec, location=new)
                breakpoint.anchor = self._anchor_at(new)
                self.table.note_place(breakpoint)
        return breakpoint.spec.location != old

    async def follow_edits(self, path: Path) -> None:
        """Move a file's breakpoints to their new lines, now that the program has reloaded it."""
        own = [
            breakpoint
            for breakpoint in self
            if isinstance(breakpoint.location, Line) and breakpoint.location.path == path
        ]
        for breakpoint in own:
            self._follow_edits(breakpoint)
        await self.installer.update(*own)

    async def remove(self, actor: Actor, *breakpoints: Breakpoint) -> None:
        if not breakpoints:
            return
        async with self._gate.admit(actor, Effect.CHANGES, f"removed {self.names_of(breakpoints)}"):
            for breakpoint in breakpoints:
                self.table.discard(breakpoint)
            await self.installer.update(*breakpoints)

    def names_of(self, breakpoints: Sequence[Breakpoint]) -> str:
        if len(breakpoints) > _MOST_NAMED:
            return plural(len(breakpoints), "breakpoint")
        return ", ".join(
            f"breakpoint {breakpoint.id} at {self.place_of(breakpoint)}"
            for breakpoint in breakpoints
        )

    async def enable(self, actor: Actor, breakpoint: Breakpoint, enabled: bool) -> None:
        verb = "enabled" if enabled else "disabled"
        text = f"{verb} breakpoint {breakpoint.id} at {self.place_of(breakpoint)}"
        async with self._gate.admit(actor, Effect.CHANGES, text):
            breakpoint.enabled = enabled
            await self.installer.update(breakpoint)

    def reset(self) -> None:
        """Forget what an earlier run made of the breakpoints."""
        self.table.temporary = None
        self.installer.uninstall_all()
        for breakpoint in self:
            if breakpoint.owner == DEBUGGER:
                # The breakpoint was set in the debugger itself, perhaps with a condition that we
                # cannot read.
                self.table.discard(breakpoint)
            breakpoint.hits = 0
            breakpoint.spec = dataclasses.replace(breakpoint.spec, frame=None)
            breakpoint.bindings.clear()
            self._follow_edits(breakpoint)
        self.table.announce_change()

    async def reset_unused(self) -> None:
        """Reset only the breakpoints that no live program has bound. The others are in use."""
        self.installer.forget_ended()
        unused = [
            breakpoint
            for breakpoint in self
            if not (breakpoint.binding and breakpoint.binding.has_code)
        ]
        for breakpoint in unused:
            breakpoint.hits = 0
        await self.installer.update(
            *[breakpoint for breakpoint in unused if self._follow_edits(breakpoint)]
        )
