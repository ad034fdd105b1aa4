"""Breakpoints under gdb, which offers watchpoints only as a command."""

import contextlib
from collections.abc import Sequence

from dbgtui.backends.dap.adapters.gdb.reader import GdbReader
from dbgtui.backends.dap.breakpoints import NEEDS_A_STOP, DapBreakpoints
from dbgtui.backends.dap.framing import Json
from dbgtui.session.backend.breakpoints import Binding, BreakpointSpec
from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.source.locations import Access, Address, Data, Group

_WATCHES = {Access.WRITE: "watch", Access.READ: "rwatch", Access.ANY: "awatch"}


class GdbBreakpoints(DapBreakpoints):
    reader: GdbReader

    def __init__(self, reader: GdbReader) -> None:
        super().__init__(reader)
        self._watchpoints: dict[BreakpointSpec, int] = {}

    async def set(self, group: Group, specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
        if group is not Data:
            return await super().set(group, specs)
        for spec, number in self._watchpoints.items():
            await self.reader.ask("switch", number, spec in specs)
        return [await self._watch(spec) for spec in specs]

    async def describe(self, spec: BreakpointSpec) -> Json:
        # gdb would accept an unmapped address, fail to resume, and then think that the program
        # runs.
        if isinstance(spec.location, Address):
            # gdb cannot be asked while the program runs.
            with contextlib.suppress(EvaluationError):
                if await self.reader.ask("is_unmapped", spec.location.address):
                    raise DebugError("there is no memory at that address")
        return await super().describe(spec)

    async def _watch(self, spec: BreakpointSpec) -> Binding:
        assert isinstance(spec.location, Data)
        if spec not in self._watchpoints:
            if spec.frame is None:
                return Binding(False, message=NEEDS_A_STOP)
            try:
                number = await self.reader.ask_in(
                    spec.frame,
                    "watch",
                    _WATCHES[spec.location.access],
                    spec.location.expression,
                    spec.condition,
                )
            except EvaluationError as error:
                return Binding(False, message=str(error))
            self._watchpoints[spec], self.ids[number] = number, spec.id
        return Binding(True)
