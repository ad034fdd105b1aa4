"""Breakpoints for the engine, which tests conditions, counts hits and logs inside the program."""

import dataclasses
from collections.abc import Sequence

from dbgtui.backends.dap.breakpoints import NEEDS_A_STOP, DapBreakpoints
from dbgtui.backends.dap.client import RequestError
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.python.counters import HitCounters
from dbgtui.backends.python.reader import EngineFrame
from dbgtui.session.backend.breakpoints import Binding, BreakpointSpec
from dbgtui.session.source.locations import (
    Access,
    Data,
    Exceptions,
    Function,
    Group,
    Line,
    group_of,
)


class EngineBreakpoints(DapBreakpoints):
    counters: HitCounters

    async def set(self, group: Group, specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
        filters = [spec for spec in specs if _is_filter(spec)]
        others = [spec for spec in specs if not _is_filter(spec)]
        in_group = (n for n, (spec, _) in self.placed.items() if group_of(spec.location) == group)
        bindings = [*await self.change(others, list({*in_group} - {spec.id for spec in others}))]
        if group is Exceptions:
            bindings += await self.set_exceptions(filters)
        by_id = dict(zip((spec.id for spec in (*others, *filters)), bindings, strict=True))
        return [by_id[spec.id] for spec in specs]

    async def change(
        self, specs: Sequence[BreakpointSpec], removed: Sequence[int]
    ) -> Sequence[Binding]:
        fresh = [spec for spec in specs if self.placed.get(spec.id, [None])[0] is not spec]
        in_code = [spec for spec in fresh if not isinstance(spec.location, Data)]
        gone = [*removed, *(spec.id for spec in fresh)]
        for number in gone:
            self.placed.pop(number, None)
        body = await self.client.request(
            "changeBreakpoints", {"remove": gone, "add": list(map(self._fields_of, in_code))}
        )
        for spec, answer in zip(in_code, body["breakpoints"], strict=True):
            self._place(spec, self.binding_of(answer))
        for spec in fresh:
            if isinstance(spec.location, Data):
                self._place(spec, await self._watch(spec, spec.location))
        return [self.placed[spec.id][1] for spec in specs]

    def _place(self, spec: BreakpointSpec, binding: Binding) -> None:
        self.ids[spec.id] = spec.id
        self.placed[spec.id] = spec, dataclasses.replace(binding, counts_hits=_is_counted(spec))

    def binding_of(self, answer: Json) -> Binding:
        is_unloaded = not answer.get("isLoaded", True)
        binding = super().binding_of(answer)
        is_counted = answer.get("id") in self.placed and _is_counted(self.placed[answer["id"]][0])
        return dataclasses.replace(
            binding, filters_hits=True, counts_hits=is_counted, was_never_loaded=is_unloaded
        )

    async def _watch(self, spec: BreakpointSpec, data: Data) -> Binding:
        if data.access is not Access.WRITE:
            return Binding(False, message="Python tells of changes, but not of reads; use watch:")
        handle = spec.frame.handle if spec.frame else None
        if not isinstance(handle, EngineFrame) or handle.connection is not self.reader.connection:
            return Binding(False, message=NEEDS_A_STOP)
        try:
            arguments = {"expression": data.expression, "frameId": handle.id}
            await self.client.request("addWatchpoint", self._fields_of(spec) | arguments)
        except RequestError as error:
            is_stale = str(error).startswith(("There is no frame", "The program is running"))
            return Binding(False, message=NEEDS_A_STOP if is_stale else str(error))
        return Binding(True, filters_hits=True)

    def _fields_of(self, spec: BreakpointSpec) -> Json:
        fields: Json = {"id": spec.id, "condition": spec.condition, "lastHit": spec.last_hit}
        if isinstance(place := spec.location, Line):
            fields |= {"path": self.reader.run.path_map.remote(place.path), "line": place.line}
        elif isinstance(place, Function):
            fields["name"] = place.name
        elif isinstance(place, Exceptions):
            fields["exception"] = place.filter
        if _is_counted(spec):
            fields["counter"] = str(self.counters.file_for(spec))
        if hits := spec.hit_condition:
            fields["hitTest"] = [hits.operator, hits.count]
        if spec.log_message:
            fields["logParts"] = spec.log_message.parts
        return fields

    def loaded(self, file: str) -> dict[int, Binding]:
        """Mark a file's breakpoints as loaded, and return the bindings of all line breakpoints."""
        remote = self.reader.run.path_map.remote
        for number, (spec, binding) in self.placed.items():
            if isinstance(spec.location, Line) and remote(spec.location.path) == file:
                self.placed[number] = spec, dataclasses.replace(binding, was_never_loaded=False)
        return {
            n: binding
            for n, (spec, binding) in self.placed.items()
            if isinstance(spec.location, Line)
        }


def _is_filter(spec: BreakpointSpec) -> bool:
    return isinstance(spec.location, Exceptions) and not spec.location.is_type


def _is_counted(spec: BreakpointSpec) -> bool:
    """Return whether the engine must count the hits, since not all of them reach the session."""
    return bool(spec.hit_condition or spec.last_hit)
