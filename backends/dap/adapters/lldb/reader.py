"""Frames, values and commands under lldb-dap."""

import dataclasses
import re
from pathlib import PureWindowsPath

from dbgtui.backends.dap.adapters.native import SYSTEM_SOURCES
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.generic_reader import GenericReader, Handle
from dbgtui.session.backend.reading import REGISTER_SCOPE
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.base.model import Frame, Page, Variable

RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")


class LldbReader(GenericReader):
    library_paths = SYSTEM_SOURCES
    hidden_names = frozenset({"[raw]"})
    _scoped: Frame | None = None
    """The frame whose scopes were last asked for, which lldb-dap takes as the current one."""

    def forget_frame(self) -> None:
        self._scoped = None

    def frame_of(self, row: Json, thread: int) -> Frame:
        frame = super().frame_of(row, thread)
        function = RUST_HASH.sub("", frame.function)
        # For code without source it makes up a listing of its own, and lines in that.
        if frame.has_text or not frame.line:
            origin = PureWindowsPath(frame.origin.partition("`")[0].rstrip("\0")).name
            function = "??" if function.startswith("0x") else function
            return Frame(frame.handle, function, None, 0, origin, True, frame.address)
        return dataclasses.replace(frame, function=function)

    async def system_ids(self, thread: int) -> tuple[int | None, int | None]:
        return self.connection.pid, thread

    async def scopes(self, frame: Frame) -> list[Variable]:
        self._scoped = frame
        return list(await super().scopes(frame))

    async def reference_of(self, handle: Handle) -> int:
        # Scopes have the numbers 1 to 3 in every frame, and mean the frame last asked about.
        if handle.is_scope and handle.frame and handle.frame != self._scoped:
            await self.scopes(handle.frame)
        return handle.reference

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        is_scope = isinstance(parent.handle, Handle) and parent.handle.is_scope
        if not (is_scope and parent.name == REGISTER_SCOPE):
            page = await super().children(parent, start, count)
            if not page.total and re.match("size=[1-9]", parent.value):
                return Page.cut([Variable("…", "LLDB cannot list them; gdb can")], start, count)
            return page
        general, *other_groups = (await super().children(parent, 0, 100)).items
        registers = (await super().children(general, 0, 500)).items
        width = max(
            (len(each.value.split()[0]) for each in registers if each.value[:2] == "0x"), default=0
        )
        whole = [each for each in registers if len(each.value.split(" ")[0]) == width]
        return Page.cut([*whole, *other_groups], start, count)

    def variable_of(self, handle: Handle) -> Variable:
        variable = super().variable_of(handle)
        if self.run.launch.dump and variable.type.endswith("*"):
            # Version 19 shows a string that a dump leaves out as an empty one.
            return dataclasses.replace(variable, value=variable.value.removesuffix(' ""'))
        return variable

    async def evaluate(self, expression: str, frame: Frame | None) -> Variable:
        try:
            return await super().evaluate(expression, frame)
        except EvaluationError as error:
            causes = re.findall(
                r"error: (?:<user expression \d+>:\d+:\d+: )?((?:.*:\n)?.*)", str(error)
            )
            raise EvaluationError(" ".join(causes[0].split()) if causes else str(error)) from None

    async def assign(self, variable: Variable, value: str, frame: Frame) -> None:
        # setVariable takes only literals.
        assert isinstance(variable.handle, Handle)
        name = variable.handle.row.get("evaluateName") or ""
        if re.fullmatch(r"\$\w+", name):  # Only the command makes it unwind the stack anew.
            number = await self.evaluate(f"(unsigned long long)({value})", frame)
            await self.checked(f"register write {name[1:]} {number.value}", frame)
        elif name:
            await self.evaluate(f"{name} = {value}", frame)
        else:
            await super().assign(variable, value, frame)

    async def raw_command(self, command: str, frame: Frame | None) -> str:
        if frame:  # A command runs in the frame last asked about, whatever the request names.
            await self.scopes(frame)
        answer = await super().raw_command(f"`{command}", frame)
        return answer.removeprefix(f"(lldb) {command}").lstrip("\n")

    async def checked(self, command: str, frame: Frame | None = None) -> str:
        answer = await self.raw_command(command, frame)
        if answer.startswith("error:"):
            raise EvaluationError(answer.removeprefix("error: "))
        return answer
