"""The session's breakpoints, kept the same in every process of the program."""

import asyncio
import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

from dbgtui.session.activity import Effect, Gate
from dbgtui.session.anchors import Anchor
from dbgtui.session.backend import Binding, BreakpointSpec, Debuggee
from dbgtui.session.breakpoint import Breakpoint
from dbgtui.session.errors import DebugError
from dbgtui.session.events import BreakpointsChanged, Events
from dbgtui.session.hits import HitCondition, LogMessage
from dbgtui.session.locations import (
    Data,
    Exceptions,
    Group,
    Line,
    Location,
    describe_location,
    group_of,
    parse_location,
)
from dbgtui.session.model import DEBUGGER, PERSON, Actor, Frame, Reason
from dbgtui.session.sources import Sources
from dbgtui.session.tasks import Tasks
from dbgtui.session.text import plural

DESTINATION_ID = 0


class Breakpoints:
    def __init__(self, gate: Gate, events: Events, sources: Sources) -> None:
        self._gate = gate
        self._events = events
        self._sources = sources
        self._ids = itertools.count(1)
        self._by_id: dict[int, Breakpoint] = {}
        self._debuggees: list[Debuggee] = []
        self._sending = asyncio.Lock()
        self._tasks = Tasks()
        self.destination: Breakpoint | None = None
        """The unlisted breakpoint of a "run to here", which lasts until the next stop."""
        self.arrival = Reason.ARRIVED
        self.on_trace: Callable[[str], object] = str
        """Takes what the destination logs."""

    def __iter__(self) -> Iterator[Breakpoint]:
        return iter(list(self._by_id.values()))

    def at(self, location: Location) -> Breakpoint | None:
        return next(
            (each for each in self if location in (each.spec.location, each.location)), None
        )

    def find(self, actor: Actor, text: str) -> Breakpoint:
        """The breakpoint with this id, or at this location."""
        if text.strip().isdecimal():
            found = self._by_id.get(int(text))
        else:
            found = self.at(parse_location(text, self._sources, actor.folder))
        if found is None:
            known = ", ".join(f"{each.id} at {self.place_of(each)}" for each in self)
            advice = f"name one of {known}" if known else "none is set"
            raise DebugError(f"There is no breakpoint {text}; {advice}.")
        return found

    def place_of(self, breakpoint: Breakpoint) -> str:
        return describe_location(breakpoint.location, self._sources)

    def describe(self, breakpoint: Breakpoint) -> str:
        notes = [
            "" if breakpoint.enabled else "disabled",
            breakpoint.trouble,
            plural(breakpoint.hits, "hit") if breakpoint.hits else "",
        ]
        text = f"breakpoint {breakpoint.id} at {self.place_of(breakpoint)} {breakpoint.terms}"
        return text.rstrip() + (f" ({'; '.join(filter(None, notes))})" if any(notes) else "")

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
        if isinstance(location, Exceptions) and (condition or hits or message):
            raise DebugError("An exception breakpoint takes no condition, count or message.")
        effect = Effect.RUNS_CODE if condition or message else Effect.CHANGES
        async with self._gate.admit(actor, effect, "set a breakpoint") as activity:
            old = self.at(location)
            number = old.id if old else next(self._ids)
            frame = frame if isinstance(location, Data) else None
            spec = BreakpointSpec(number, location, condition or None, hits, message, frame)
            breakpoint = Breakpoint(spec, actor, enabled, anchor=self._anchor_at(location))
            if old and old.owner == PERSON and old.terms == breakpoint.terms:
                breakpoint.owner = PERSON  # Or the agent would later clear it away as its own.
            self._by_id[number] = breakpoint
            await self._publish(location)
            activity.text = f"set {self.describe(breakpoint)}"
        if old and old.owner == PERSON != breakpoint.owner:
            was = old.terms or "plain"
            self._gate.notice(f"breakpoint {number} has replaced the person's, which was: {was}")
        return breakpoint

    async def ensure(self, actor: Actor, location: Location) -> None:
        """For a launch that is to run there. One that is there already keeps its terms."""
        breakpoint = self.at(location) or await self.set(actor, location)
        if not breakpoint.enabled:
            await self.enable(actor, breakpoint, True)
        if breakpoint.terms and (breakpoint.is_restored or breakpoint.owner != actor):
            self._gate.notice(f"kept as it was: {self.describe(breakpoint)}")
        breakpoint.is_restored = False

    def restore(self, spec: BreakpointSpec, enabled: bool, anchor: Anchor | None) -> None:
        """Before any launch."""
        spec = dataclasses.replace(spec, id=next(self._ids))
        breakpoint = Breakpoint(spec, PERSON, enabled, anchor=anchor, is_restored=True)
        self._follow_edits(breakpoint)
        if not self.at(breakpoint.location):
            self._by_id[spec.id] = breakpoint

    def _anchor_at(self, location: Location) -> Anchor | None:
        with contextlib.suppress(DebugError):
            if isinstance(location, Line):
                return Anchor.at(self._sources.lines(location.path), location.line)
        return None

    def _follow_edits(self, breakpoint: Breakpoint) -> None:
        old, anchor = breakpoint.spec.location, breakpoint.anchor
        with contextlib.suppress(DebugError):  # The file may come back, with another branch.
            if isinstance(old, Line) and anchor:
                new = Line(old.path, anchor.find(self._sources.lines(old.path), old.line))
                breakpoint.spec = dataclasses.replace(breakpoint.spec, location=new)
                breakpoint.anchor = self._anchor_at(new)

    async def remove(self, actor: Actor, breakpoint: Breakpoint) -> None:
        text = f"removed breakpoint {breakpoint.id} at {self.place_of(breakpoint)}"
        async with self._gate.admit(actor, Effect.CHANGES, text):
            self._by_id.pop(breakpoint.id, None)
            await self._publish(breakpoint.location)

    async def enable(self, actor: Actor, breakpoint: Breakpoint, enabled: bool) -> None:
        verb = "enabled" if enabled else "disabled"
        text = f"{verb} breakpoint {breakpoint.id} at {self.place_of(breakpoint)}"
        async with self._gate.admit(actor, Effect.CHANGES, text):
            breakpoint.enabled = enabled
            await self._publish(breakpoint.location)

    async def aim_at(
        self, place: Location | BreakpointSpec | None, arrival: Reason = Reason.ARRIVED
    ) -> None:
        """Set or clear the destination."""
        self.arrival = arrival
        old, self.destination = self.destination, None
        if old:
            await self._publish(old.location)
        if place:
            spec = (
                place
                if isinstance(place, BreakpointSpec)
                else BreakpointSpec(DESTINATION_ID, place)
            )
            self.destination = Breakpoint(spec, DEBUGGER)
            await self._publish(spec.location)
        async with self._sending:
            pass  # An earlier change may still be on its way, and must arrive before the move.

    async def give_up(self, spec: BreakpointSpec) -> None:
        """Clear the destination if it is still this one, even for a caller that is cancelled."""
        if self.destination and self.destination.spec is spec:
            await self._tasks.finish(self.aim_at(None))

    def reset(self) -> None:
        """Forget what an earlier run made of the breakpoints."""
        self.destination = None
        self._debuggees.clear()
        # What was set in a debugger may have terms that we never knew of.
        self._by_id = {each.id: each for each in self if each.owner != DEBUGGER}
        for breakpoint in self:
            breakpoint.hits = 0
            breakpoint.spec = dataclasses.replace(breakpoint.spec, frame=None)
            breakpoint.bindings.clear()
            self._follow_edits(breakpoint)
        self._events.emit(BreakpointsChanged())

    async def install(self, debuggee: Debuggee) -> None:
        """Give a new process every breakpoint, now and from now on."""
        troubles = {breakpoint: breakpoint.trouble for breakpoint in self}
        async with self._sending:
            self._debuggees.append(debuggee)
            for group in {group_of(each.location) for each in self._active()}:
                await self._send(debuggee, group)
        for breakpoint, before in troubles.items():
            is_pending = breakpoint.binding and breakpoint.binding.is_pending
            if breakpoint.trouble not in ("", before) and not (
                is_pending or breakpoint.is_restored
            ):
                self._gate.notice(self.describe(breakpoint))
        self._events.emit(BreakpointsChanged())

    def explain_misses(self, *, has_children: bool) -> None:
        """At the end of a run, say of each that was not hit why not."""
        for breakpoint in self:
            if reason := breakpoint.why_missed(has_children=has_children):
                place = self.place_of(breakpoint)
                self._gate.notice(f"breakpoint {breakpoint.id} at {place} was not hit: {reason}")
        aim = self.destination
        is_run_to = aim and self.arrival is Reason.ARRIVED and not aim.spec.log_message
        if aim and is_run_to and (reason := aim.why_missed(has_children=has_children)):
            self._gate.notice(f"it did not get to {self.place_of(aim)}: {reason}")

    def uninstall(self, debuggee: Debuggee) -> None:
        with contextlib.suppress(ValueError):
            self._debuggees.remove(debuggee)
        for breakpoint in self:
            # The last word on a breakpoint stays, to be read after the program has ended.
            if len(breakpoint.bindings) > 1:
                breakpoint.bindings.pop(debuggee, None)

    def rebind(self, debuggee: Debuggee, breakpoint_id: int, binding: Binding) -> None:
        if breakpoint := self._by_id.get(breakpoint_id):
            before = breakpoint.trouble
            breakpoint.bindings[debuggee] = binding
            if binding.bound and breakpoint.trouble not in ("", before):
                self._gate.notice(self.describe(breakpoint))
            self._events.emit(BreakpointsChanged())

    def is_enabled(self, breakpoint_id: int) -> bool | None:
        return self._by_id[breakpoint_id].enabled if breakpoint_id in self._by_id else None

    def adopt(self, debuggee: Debuggee, names: Sequence[Location], enabled: bool) -> int:
        location = next((name for name in names if not self.at(name)), names[-1])
        spec = BreakpointSpec(next(self._ids), location)
        self._by_id[spec.id] = Breakpoint(spec, DEBUGGER, enabled, 0, {debuggee: Binding(True)})
        self._events.emit(BreakpointsChanged())
        return spec.id

    def switched(self, breakpoint_id: int, enabled: bool) -> None:
        if breakpoint := self._by_id.get(breakpoint_id):
            breakpoint.enabled = enabled
            self._events.emit(BreakpointsChanged())

    def vanished(self, breakpoint_id: int) -> None:
        if self._by_id.pop(breakpoint_id, None):
            self._events.emit(BreakpointsChanged())

    def count_hit(self, breakpoint_id: int) -> None:
        if breakpoint_id == DESTINATION_ID and self.destination:
            self.destination.hits += 1
            self._events.emit(BreakpointsChanged())
        elif breakpoint := self._by_id.get(breakpoint_id):
            breakpoint.hits += 1
            self._events.emit(BreakpointsChanged())

    def involved(self, ids: Sequence[int] | None, place: Location | None) -> list[Breakpoint]:
        """The breakpoints behind a halt, by their ids if the debugger gave any."""
        if ids is None:
            return [each for each in self._active() if each.location == place]
        return [each for each in self._active() if each.id in ids]

    def _active(self) -> list[Breakpoint]:
        enabled = [each for each in self if each.enabled]
        return [self.destination, *enabled] if self.destination else enabled

    async def _publish(self, location: Location) -> None:
        async def send_to_all() -> None:
            async with self._sending:
                for debuggee in tuple(self._debuggees):
                    await self._send(debuggee, group_of(location))
            self._events.emit(BreakpointsChanged())

        await self._tasks.finish(send_to_all())

    async def _send(self, debuggee: Debuggee, group: Group) -> None:
        members = [each for each in self._active() if group_of(each.location) == group]
        await _bind(debuggee, group, members)
        # Debuggers keep one breakpoint to a line, and only now do we know where each has moved.
        holders: dict[Location, Breakpoint] = {}
        for member in members:
            holder = holders.setdefault(member.location, member)
            if holder not in (member, self.destination):
                reason = f"it would land on the line of breakpoint {holder.id}"
                member.bindings = {debuggee: Binding(False, message=reason)}
        if len(holders) < len(members):
            await _bind(debuggee, group, holders.values())


async def _bind(debuggee: Debuggee, group: Group, breakpoints: Iterable[Breakpoint]) -> None:
    members = list(breakpoints)
    try:
        bindings = await debuggee.set_breakpoints(group, [member.spec for member in members])
    except DebugError as error:
        bindings = [Binding(False, message=str(error))] * len(members)
    for member, binding in zip(members, bindings, strict=False):
        member.bindings[debuggee] = binding
