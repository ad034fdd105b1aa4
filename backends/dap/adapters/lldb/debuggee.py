"""A process under lldb-dap."""

import asyncio
import dataclasses
import re
from pathlib import PureWindowsPath

from dbgtui.backends.dap.adapters.lldb.breakpoints import LldbBreakpoints
from dbgtui.backends.dap.adapters.lldb.machine import RUST_HASH, LldbMachine, LldbSymbols
from dbgtui.backends.dap.adapters.native import RUST_PANIC, SYSTEM_SOURCES
from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.connection import Surroundings
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.standard import Handle, StandardDebuggee
from dbgtui.session.backend import REGISTERS, Halt
from dbgtui.session.errors import EvaluationError
from dbgtui.session.model import Feature, Frame, Move, Page, Reason, Variable


class LldbDebuggee(StandardDebuggee):
    breakpoints_type = LldbBreakpoints
    machine_type = LldbMachine
    start_defaults = {"enableAutoVariableSummaries": True, "commandEscapePrefix": "`"}
    extra_features = {
        Feature.INSTRUCTION_BREAKPOINTS,
        Feature.REGISTERS,
        Feature.READ_MEMORY,
        Feature.WRITE_MEMORY,
        Feature.STEP_INSTRUCTION,
    }
    library_paths = SYSTEM_SOURCES
    hidden_names = frozenset({"[raw]"})
    survives_unknown_requests = False  # Version 19 aborts.
    halts_on_attach = True
    has_command_line = True

    def __init__(self, name: str, link: Link, surroundings: Surroundings) -> None:
        super().__init__(name, link, surroundings)
        self.symbols = LldbSymbols(self)
        self._scoped: Frame | None = None
        self._is_stopped = False
        self._is_stepping = False

    def on_output(self, category: str, text: str) -> None:
        # It echoes our own commands, tells of each start and exit, pads its errors, and finds
        # fault with the debug information of system libraries.
        if category == "stdout":
            super().on_output(category, text)
        elif complaints := re.findall(r"^(?:error|warning): (?!.*DW_TAG_).*", text, re.MULTILINE):
            self.surroundings.run.noticed(" ".join(complaints))

    def on_event(self, event: str, body: Json) -> None:
        if event in ("stopped", "continued"):
            self._is_stopped = event == "stopped"
        if event == "stopped" and "threadId" in body:  # Version 21 tells of no new thread.
            self.listener.thread_started(body["threadId"])
        super().on_event(event, body)

    async def prepare_to_leave(self) -> None:
        # A watchpoint that is left behind kills the program, and can be removed only at a stop.
        if any(number < 0 for number in self.breakpoints.ids):
            if not self._is_stopped:
                await self.pause()
            while not self._is_stopped:
                await asyncio.sleep(0.01)
            await self.breakpoints.clear()

    def halt_of(self, body: Json) -> Halt:
        self._scoped = None
        halt, description = super().halt_of(body), body.get("description") or ""
        self._is_stepping &= halt.reason is not Reason.STEP
        if watchpoint := re.match(r"(?:watchpoint|data breakpoint) (\d+)", description):
            hit = self.breakpoints.ours_among([-int(watchpoint[1])])
            return Halt(Reason.BREAKPOINT, halt.thread, breakpoints=hit)
        if description.startswith("signal SIGSTOP"):
            return Halt(Reason.PAUSE, halt.thread)
        return dataclasses.replace(halt, detail=halt.detail.removeprefix("signal "))

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        if RUST_PANIC in top.function and halt.breakpoints is None:
            return Halt(Reason.EXCEPTION, halt.thread, "panic")
        return halt

    def frame_of(self, row: Json, thread: int) -> Frame:
        frame = super().frame_of(row, thread)
        function = RUST_HASH.sub("", frame.function)
        # For code without source it makes up a listing of its own, and lines in that.
        if frame.has_text or not frame.line:
            origin = PureWindowsPath(frame.origin.partition("`")[0].rstrip("\0")).name
            function = "??" if function.startswith("0x") else function
            return Frame(frame.handle, function, None, 0, origin, True, frame.address)
        return dataclasses.replace(frame, function=function)

    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None:
        if self._is_stepping:  # It would yet finish a step that a breakpoint cut short.
            await self.raw_command("thread plan discard 1", None)
        self._is_stopped, self._is_stepping = False, move is not Move.CONTINUE
        if move is Move.INSTRUCTION and not self.capabilities.get("supportsSteppingGranularity"):
            await self.checked(f"thread select -t {thread}")
            await self.checked("thread step-inst")
        else:
            await super().resume(move, thread, into_libraries=into_libraries)

    async def system_ids(self, thread: int) -> tuple[int | None, int | None]:
        return self.pid, thread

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
        if not (is_scope and parent.name == REGISTERS):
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
        if self.surroundings.launch.dump and variable.type.endswith("*"):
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
