"""The breakpoints of a mixed run, each of which goes to the side that can take it."""

import asyncio
import dataclasses
from collections.abc import Mapping, Sequence

from dbgtui.backends.mixed.reader import Beneath, is_python
from dbgtui.backends.mixed.sides import Sides
from dbgtui.session.backend.breakpoints import Binding, BreakpointSpec
from dbgtui.session.backend.reading import Halt
from dbgtui.session.source import suffixes
from dbgtui.session.source.locations import Address, Data, Exceptions, Function, Group, Line

_ANSWER_SECONDS = 0.5
"""The engine answers only when it gets the GIL, which C code may keep for any time."""
_PENDING = Binding(
    False, message="Python takes it as soon as it runs", is_pending=True, filters_hits=True
)


class MixedBreakpoints:
    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._for_engine: dict[Group, Sequence[BreakpointSpec]] = {}
        self._delivered: dict[Group, Sequence[BreakpointSpec]] = {}
        self._native_groups: set[Group] = set()
        self._known: dict[BreakpointSpec, BreakpointSpec] = {}
        self._native: dict[int, Binding] = {}
        self._python: dict[int, Binding] = {}
        self._delivering = asyncio.Lock()

    def filters(self) -> Mapping[str, str]:
        engine = self._sides.engine
        pythons = engine.breakpoints.filters() if engine else {}
        return {**pythons, **self._sides.native.breakpoints.filters()}

    def _is_native(self, spec: BreakpointSpec) -> bool:
        match spec.location:
            case Line(path):
                return suffixes.is_native(path)
            case Data():
                return spec.frame is not None and not is_python(spec.frame)
            case Exceptions(name):
                return name in self._sides.native.breakpoints.filters()
            case Address() | Function():
                return True

    async def _as_known(self, spec: BreakpointSpec) -> BreakpointSpec:
        """Return the spec with the native debugger's own frame, which is looked up only once."""
        if not (spec.frame and isinstance(spec.frame.handle, Beneath)):
            return spec
        if spec not in self._known:
            frame = await spec.frame.handle.found_by(self._sides.native.reader)
            self._known[spec] = dataclasses.replace(spec, frame=frame)
        return self._known[spec]

    async def set(self, group: Group, specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
        sides = self._sides
        for spec in specs:
            self._native.pop(spec.id, None)
            self._python.pop(spec.id, None)
        natives = [spec for spec in specs if self._is_native(spec)]
        if natives or group in self._native_groups:
            self._native_groups.add(group)
            async with sides.held():
                known = [await self._as_known(spec) for spec in natives]
                bindings = await sides.native.breakpoints.set(group, known)
            for spec, binding in zip(natives, bindings, strict=True):
                # An extension is loaded by an import, so a place that is not found yet needs no
                # warning.
                is_pending = binding.is_pending or binding.may_bind_later
                self._native[spec.id] = dataclasses.replace(binding, is_pending=is_pending)
        pythons = [spec for spec in specs if group is Function or spec not in natives]
        if pythons or group in self._for_engine:
            self._for_engine[group] = pythons
            self._python |= dict.fromkeys((spec.id for spec in pythons), _PENDING)
            if sides.engine and not sides.is_native.is_set():
                await asyncio.wait([sides.tasks.start(self.deliver())], timeout=_ANSWER_SECONDS)
        return [self._binding_of(spec.id) for spec in specs]

    def _binding_of(self, number: int) -> Binding:
        bindings = filter(None, (self._python.get(number), self._native.get(number)))
        return max(bindings, key=lambda binding: binding.bound)

    @property
    def are_delivered(self) -> bool:
        return all(self._delivered.get(group) is specs for group, specs in self._for_engine.items())

    def forget_deliveries(self) -> None:
        """Mark every breakpoint as unsent, since an `exec` may have brought a new engine."""
        self._delivered.clear()

    async def deliver(self) -> None:
        """Send the engine the breakpoints that it has not had yet."""
        async with self._delivering:
            for group, specs in tuple(self._for_engine.items()):
                if self._delivered.get(group) is not specs:
                    bindings = await self._sides.live_engine().breakpoints.set(group, specs)
                    self._delivered[group] = specs
                    for spec, binding in zip(specs, bindings, strict=True):
                        self.rebound(spec.id, binding, is_native=False)

    def rebound(self, number: int, binding: Binding, *, is_native: bool) -> None:
        (self._native if is_native else self._python)[number] = binding
        self._sides.listener.rebound(number, self._binding_of(number))

    def judge(self, halt: Halt, *, is_in_library: bool) -> Halt | None:
        """Drop a native hit in a library if Python has a function of that name.

        A function's name is given to both sides, and a breakpoint on Python's `read` does not mean
        libc's.
        """
        hit = [
            number
            for number in halt.breakpoints or ()
            if not (is_in_library and self._python.get(number, _PENDING).bound)
        ]
        if halt.breakpoints and not hit:
            return None
        self.note_hits(hit, is_native=True)
        return dataclasses.replace(halt, breakpoints=hit or None)

    def note_hits(self, numbers: Sequence[int], *, is_native: bool) -> None:
        """Give the session the binding of the side that was hit, which says who counts the hit."""
        for number in self._native.keys() & self._python.keys() & set(numbers):
            binding = (self._native if is_native else self._python)[number]
            self._sides.listener.rebound(number, dataclasses.replace(binding, bound=True))
