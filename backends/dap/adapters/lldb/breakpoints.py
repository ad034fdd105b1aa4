"""The breakpoints that lldb-dap serves only in part."""

import re
from collections.abc import Sequence

from dbgtui.backends.dap.adapters.lldb.reader import LldbReader
from dbgtui.backends.dap.breakpoints import DapBreakpoints
from dbgtui.backends.dap.reader import parse_address
from dbgtui.session.backend.breakpoints import Binding, BreakpointSpec
from dbgtui.session.base.model import Frame
from dbgtui.session.source.locations import Address, Data, Group


class LldbBreakpoints(DapBreakpoints):
    reader: LldbReader

    def __init__(self, reader: LldbReader) -> None:
        super().__init__(reader)
        self._by_command: list[int] = []

    async def set(self, group: Group, specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
        if group is Address and not self.reader.connection.flags.get(
            "supportsInstructionBreakpoints"
        ):
            while self._by_command:
                await self.reader.raw_command(f"breakpoint delete {self._by_command.pop()}", None)
            return [await self._set_by_command(spec) for spec in specs]
        bindings = await super().set(group, specs)
        if group is Data and specs:
            # LLDB numbers watchpoints apart from breakpoints, so their ids are kept as negative
            # numbers. Only a command tells them.
            listed = await self.reader.checked("watchpoint list --brief")
            bound = [spec for spec, binding in zip(specs, bindings, strict=True) if binding.bound]
            for number, spec in zip(re.findall(r"Watchpoint (\d+):", listed), bound, strict=False):
                self.ids[-int(number)] = spec.id
        return bindings

    async def _set_by_command(self, spec: BreakpointSpec) -> Binding:
        """Set a breakpoint at an address by a command, since lldb-dap 19 has no such request."""
        assert isinstance(spec.location, Address)
        command = f"breakpoint set --address {spec.location.address:#x}"
        if spec.condition:
            command += ' --condition "{}"'.format(re.sub(r'["`\\]', r"\\\g<0>", spec.condition))
        answer = await self.reader.raw_command(command, None)
        made = re.search(r"Breakpoint (\d+):", answer)
        if made:
            self._by_command.append(int(made[1]))
            self.ids[int(made[1])] = spec.id
        return Binding(bool(made) and "warning:" not in answer, message=answer.partition("\n")[0])

    async def identify_data(self, expression: str, frame: Frame) -> str:
        # lldb-dap would take an expression's value for the address to watch.
        address = await self.reader.evaluate(f"&({expression})", frame)
        size = await self.reader.evaluate(f"sizeof({expression})", frame)
        return f"{parse_address(address.value) or 0:x}/{size.value}"
