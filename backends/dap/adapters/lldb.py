"""C, C++, Rust, Swift and more, through lldb-dap."""

import asyncio
import dataclasses
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from dbgtui.backends import attaching
from dbgtui.backends.dap.adapter import Installation, MissingAdapterError, Place, find_executable
from dbgtui.backends.dap.adapters.native import RUST_PANIC, SYSTEM_SOURCES, NativeAdapter
from dbgtui.backends.dap.breakpoints import DapBreakpoints
from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.machine import DapMachine, parse_address
from dbgtui.backends.dap.standard import Handle, StandardDebuggee
from dbgtui.backends.options import Options
from dbgtui.session.backend import REGISTERS, Binding, BreakpointSpec, Halt
from dbgtui.session.errors import EvaluationError
from dbgtui.session.locations import Data, Group
from dbgtui.session.model import Feature, Frame, Move, Page, Reason, Variable

_SETTINGS = [
    "settings set target.max-children-count 1000000000",
    "settings set target.x86-disassembly-flavor intel",
]


class LldbMachine(DapMachine):
    """Version 19 has no requests for memory, and no addresses on values, but commands for both."""

    debuggee: "LldbDebuggee"

    async def address_of(self, expression: str, frame: Frame) -> int:
        value = await self.debuggee.evaluate(expression, frame)
        if not (value.type.rstrip().endswith("*") or expression.startswith("$")):
            value = await self.debuggee.evaluate(f"&({expression})", frame)
        return parse_address(value.value) or int(value.value.split()[0], 0)

    async def read_within_page(self, address: int, count: int) -> bytes:
        if self.debuggee.capabilities.get("supportsReadMemoryRequest"):
            return await super().read_within_page(address, count)
        text = await self.debuggee.checked(f"memory read --force -fx -s1 -c{count} {address:#x}")
        return bytes(int(byte, 16) for byte in re.findall(r" 0x([0-9a-f]{2})\b", text))

    async def write_memory(self, address: int, data: bytes) -> None:
        await self.debuggee.checked(f"memory write {address:#x} {data.hex(' ')}")


class LldbBreakpoints(DapBreakpoints):
    debuggee: "LldbDebuggee"

    async def set(self, group: Group, specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
        bindings = await super().set(group, specs)
        if group is Data and specs:
            # Watchpoints have numbers of their own, which only a command tells.
            listed = await self.debuggee.checked("watchpoint list --brief")
            bound = [spec for spec, binding in zip(specs, bindings, strict=True) if binding.bound]
            for number, spec in zip(re.findall(r"Watchpoint (\d+):", listed), bound, strict=False):
                self.ids[-int(number)] = spec.id
        return bindings

    async def identify_data(self, expression: str, frame: Frame) -> str:
        # Asked about an expression, lldb-dap takes its value for the address.
        address = await self.debuggee.evaluate(f"&({expression})", frame)
        size = await self.debuggee.evaluate(f"sizeof({expression})", frame)
        return f"{parse_address(address.value) or 0:x}/{size.value}"


class LldbDebuggee(StandardDebuggee):
    breakpoints_type = LldbBreakpoints
    machine_type = LldbMachine
    start_defaults = {"enableAutoVariableSummaries": True, "commandEscapePrefix": "`"}
    extra_features = {
        Feature.REGISTERS,
        Feature.READ_MEMORY,
        Feature.WRITE_MEMORY,
        Feature.STEP_INSTRUCTION,
    }
    library_paths = SYSTEM_SOURCES
    hidden_names = frozenset({"[raw]"})
    survives_unknown_requests = False  # Version 19 aborts.
    halts_on_attach = True

    _scoped: Frame | None = None
    _is_stopped = False

    def on_output(self, category: str, text: str) -> None:
        # It echoes our own commands, tells of each start and exit, and pads its errors.
        if category == "stdout":
            super().on_output(category, text)
        elif complaints := re.findall(r"^(?:error|warning): .*", text, re.MULTILINE):
            self.surroundings.run.noticed(" ".join(complaints))

    def on_event(self, event: str, body: Json) -> None:
        if event in ("stopped", "continued"):
            self._is_stopped = event == "stopped"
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
        function = re.sub(r"::h[0-9a-f]{16}$", "", frame.function)
        # For code without source it makes up a listing of its own, and lines in that.
        if frame.has_text or not frame.line:
            origin = Path(frame.origin.partition("`")[0]).name
            return Frame(frame.handle, function, None, 0, origin, True, frame.address)
        return dataclasses.replace(frame, function=function)

    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None:
        self._is_stopped = False
        if move is Move.INSTRUCTION and not self.capabilities.get("supportsSteppingGranularity"):
            await self.checked(f"thread select -t {thread}")
            await self.checked("thread step-inst")
        else:
            await super().resume(move, thread, into_libraries=into_libraries)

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
            return await super().children(parent, start, count)
        general, *other_groups = (await super().children(parent, 0, 100)).items
        registers = (await super().children(general, 0, 500)).items
        width = max(
            (len(each.value.split()[0]) for each in registers if each.value[:2] == "0x"), default=0
        )
        whole = [each for each in registers if len(each.value.split(" ")[0]) == width]
        return Page.cut([*whole, *other_groups], start, count)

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
        if name := variable.handle.row.get("evaluateName"):
            await self.evaluate(f"{name} = {value}", frame)
        else:
            await super().assign(variable, value, frame)

    async def raw_command(self, command: str, frame: Frame | None) -> str:
        answer = await super().raw_command(f"`{command}", frame)
        return answer.removeprefix(f"(lldb) {command}").lstrip("\n")

    async def checked(self, command: str) -> str:
        answer = await self.raw_command(command, None)
        if answer.startswith("error:"):
            raise EvaluationError(answer.removeprefix("error: "))
        return answer


class Lldb(NativeAdapter):
    name = "lldb-dap"
    debuggee_type = LldbDebuggee
    ends_with_terminal = True  # It reports a signal's number as the exit code.

    @classmethod
    async def locate(cls, options: Options) -> Installation:
        numbered = {
            path.name
            for folder in os.get_exec_path()
            for path in Path(folder).glob("lldb-*-[0-9]*")
            if re.fullmatch(r"lldb-(dap|vscode)-\d+", path.name)
        }
        newest_first = sorted(numbered, key=lambda name: -int(name.rpartition("-")[2]))
        names = ["lldb-dap", *newest_first, "lldb-vscode"]
        if sys.platform == "darwin":
            names.append("/Library/Developer/CommandLineTools/usr/bin/lldb-dap")
        found = await find_executable(names, "--version")
        if found is None:
            raise MissingAdapterError(
                "lldb-dap is not installed; install LLDB 19 or newer (apt install lldb-19)."
            )
        if found.version == "unknown":  # Before 20 it will not say, but its name may.
            number = re.search(r"(?:lldb-\w+|llvm)-(\d+)", str(Path(found.path).resolve()))
            return Installation(found.path, number[1] if number else found.version)
        return found

    async def prepare(self) -> None:
        await super().prepare()
        if self.is_rust:
            self.warnings.append(
                "LLDB shows the wrong variant of some Rust enums that hold a String or a Vec; "
                "gdb does not, so check with --adapter gdb."
            )

    async def connect(self, place: Place) -> Link:
        return await self.start_piped(place, [self.found.path])

    def start_arguments(self, *, stop_on_entry: bool) -> Json:
        launch, commands = self.launch, list(_SETTINGS)
        if self.rust_printers:
            commands.append(f'command script import "{self.rust_printers / "lldb_lookup.py"}"')
            if (script := self.rust_printers / "lldb_commands").exists():
                commands.append(f'command source -s true "{script}"')
        arguments: Json = {
            "initCommands": commands,
            "stopOnEntry": stop_on_entry or launch.is_attach,
        }
        if self.is_rust:
            arguments["preRunCommands"] = [f"breakpoint set --name {RUST_PANIC}"]
        if launch.address:
            host, port = attaching.parse_address(launch.address)
            arguments["attachCommands"] = [f"gdb-remote {host}:{port}"]
        if launch.is_attach:
            return self.usual_attach() | arguments
        variables = [f"{name}={value}" for name, value in launch.env.items()]
        return self.usual_launch() | arguments | {"env": variables, "runInTerminal": True}
