"""A process under gdb. Moves and breakpoints go by DAP; frames and values by `inside`."""

import asyncio
import contextlib
import dataclasses
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dbgtui.backends.dap.adapters.gdb import inside
from dbgtui.backends.dap.adapters.gdb.machine import GdbExtras, GdbMachine, GdbSymbols
from dbgtui.backends.dap.adapters.native import RUST_PANIC, SYSTEM_SOURCES
from dbgtui.backends.dap.breakpoints import NEEDS_A_STOP, DapBreakpoints
from dbgtui.backends.dap.client import Link, RequestError
from dbgtui.backends.dap.connection import Surroundings
from dbgtui.backends.dap.debuggee import DapDebuggee, FrameHandle
from dbgtui.backends.dap.framing import Json
from dbgtui.session.backend import REGISTERS, Binding, BreakpointSpec, Halt
from dbgtui.session.errors import DebugError, EvaluationError
from dbgtui.session.locations import Access, Address, Data, Group
from dbgtui.session.model import Ending, Feature, Frame, Move, Page, Reason, Variable

ON_OUR_TERMINAL = "dbgtuiTerminal"
"""A start argument for ourselves: the program's output will not come through gdb."""
_WATCHES = {Access.WRITE: "watch", Access.READ: "rwatch", Access.ANY: "awatch"}
_INSIDE = ("values", "symbols", "frames", "control", "answer")
"""Each after those that it imports."""
_LOAD = """
import sys, types
for name, source in sources.items():
    module = sys.modules[name] = types.ModuleType(name)
    exec(source, vars(module))
answer = module.answer
"""
_CALL_SECONDS = 0.3
"""A run that is over this soon may be a function call in an expression, which is not a move."""


def _loader() -> str:
    """A statement that holds all of `inside`, since gdb's Python may not see our files."""
    sources = {inside.__name__: ""}
    for name in _INSIDE:
        path = Path(inside.__file__).with_name(f"{name}.py")
        sources[f"{inside.__name__}.{name}"] = path.read_text(encoding="utf-8")
    return f"_dbgtui = {{'sources': {sources!a}}}; exec({_LOAD!r}, _dbgtui)"


class GdbBreakpoints(DapBreakpoints):
    """gdb offers watchpoints only as a command."""

    debuggee: "GdbDebuggee"

    def __init__(self, debuggee: "GdbDebuggee") -> None:
        super().__init__(debuggee)
        self._watchpoints: dict[BreakpointSpec, int] = {}

    async def set(self, group: Group, specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
        if group is not Data:
            return await super().set(group, specs)
        for spec, number in self._watchpoints.items():
            await self.debuggee.ask("switch", number, spec in specs)
        return [await self._watch(spec) for spec in specs]

    async def describe(self, spec: BreakpointSpec) -> Json:
        # gdb would take it, fail to set the program going, and from then on think that it runs.
        if isinstance(spec.location, Address):
            with contextlib.suppress(EvaluationError):  # While it runs, there is no asking.
                if await self.debuggee.ask("is_unmapped", spec.location.address):
                    raise DebugError("there is no memory at that address")
        return await super().describe(spec)

    async def _watch(self, spec: BreakpointSpec) -> Binding:
        assert isinstance(spec.location, Data)
        if spec not in self._watchpoints:
            if spec.frame is None:
                return Binding(False, message=NEEDS_A_STOP)
            try:
                number = await self.debuggee.ask_in(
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


class GdbDebuggee(DapDebuggee):
    breakpoints_type = GdbBreakpoints
    machine_type = GdbMachine
    extras_type = GdbExtras
    extra_features = {Feature.REGISTERS, Feature.DATA_BREAKPOINTS, Feature.STEP_BACK}
    library_paths = SYSTEM_SOURCES
    halts_on_attach = True
    has_command_line = True
    is_configured_first = True  # Not every version holds the program back until configurationDone.

    def __init__(self, name: str, link: Link, surroundings: Surroundings) -> None:
        super().__init__(name, link, surroundings)
        self.symbols = GdbSymbols(self)
        self._doubt: asyncio.TimerHandle | None = None
        """Runs while it is not yet clear whether the program was set going, or only called."""
        self._is_off = asyncio.Event()
        self._is_calling = False
        self._has_terminal = True

    async def start(self, arguments: Json) -> None:
        self._has_terminal = bool(arguments.pop(ON_OUR_TERMINAL, False))
        await super().start(arguments)

    async def configure(self) -> None:
        await self.run_expression(f"python {_loader()}", None, "repl")
        await self.ask("configure", math.ceil(self.surroundings.evaluate_timeout))
        await super().configure()

    async def ask(self, function: str, *arguments: object) -> Any:
        request = json.dumps([function, *arguments])
        body = await self.run_expression(f"python _dbgtui['answer']({request!r})", None, "repl")
        reply = json.loads(body["result"].strip().rpartition("\n")[2])
        if "error" in reply:
            raise EvaluationError(reply["error"])
        return reply["result"]

    async def ask_in(self, frame: Frame, function: str, *arguments: object) -> Any:
        handle = self.handle_of(frame)
        return await self.ask(function, handle.thread, handle.id, *arguments)

    def on_event(self, event: str, body: Json) -> None:
        reason = body.get("reason")
        if event == "continued":
            if not (self._doubt or self._is_calling):
                self._doubt = asyncio.get_running_loop().call_later(_CALL_SECONDS, self._set_off)
        elif event != "stopped":
            super().on_event(event, body)
        elif self._is_calling and reason != "breakpoint":
            pass  # gdb has unwound the call, whether it returned, crashed or timed out.
        elif reason == "function call" and not self._is_off.is_set():
            self._settle_doubt()
        else:
            if self._doubt or self._is_calling:
                self._set_off()
            self._is_off.clear()
            super().on_event(event, body)

    def _settle_doubt(self) -> None:
        if self._doubt:
            self._doubt.cancel()
            self._doubt = None

    def _set_off(self) -> None:
        self._settle_doubt()
        self._is_off.set()
        self.listener.resumed()

    def on_output(self, category: str, text: str) -> None:
        # gdb's own chatter comes as `stdout`; the program has its terminal.
        if not self._has_terminal:
            super().on_output(category, text)

    def halt_of(self, body: Json) -> Halt:
        halt = super().halt_of(body)
        match body["reason"]:
            case "signal":
                return Halt(Reason.EXCEPTION, halt.thread)
            case "no-history":
                return Halt(Reason.PAUSE, halt.thread, "The recording goes no further.")
        return halt

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        facts = await self.ask("stop")
        if halt.reason is Reason.EXCEPTION:
            detail = ": ".join(filter(None, map(facts.get, ("signal-name", "signal-meaning"))))
            if "fault-address" in facts:
                detail += f" (fault address: {facts['fault-address']})"
            return dataclasses.replace(halt, detail=detail)
        if "condition-error" in facts:
            return dataclasses.replace(
                halt, detail=f"Its condition failed: {facts['condition-error']}"
            )
        if halt.reason is Reason.BREAKPOINT and halt.breakpoints is None:
            if RUST_PANIC in top.function:
                return Halt(Reason.EXCEPTION, halt.thread, "panic")
            if top.function.startswith("__cxa_"):
                return Halt(Reason.EXCEPTION, halt.thread, "C++ exception")
        return halt

    async def ending(self) -> Ending:
        number = await self.ask("exit_signal")  # The exit code is then reported as 0.
        return Ending.signalled(number) if number else await super().ending()

    async def check_move(self, move: Move) -> None:
        await super().check_move(move)
        if move is Move.BACK and not await self.ask("is_recording"):
            raise DebugError(
                "gdb steps back only through a recording; run the command `record` first."
            )

    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None:
        if move is Move.BACK:
            await self.ask("select", thread, 0)
            await self.raw_command("reverse-next", None)
            return
        try:
            await super().resume(move, thread, into_libraries=into_libraries)
        except RequestError as error:
            # The first thread ended the program before gdb had resumed the last. The exit follows.
            if "No such process" not in str(error):
                raise

    async def pause(self) -> None:
        await self.client.request("pause", {"threadId": 1})

    async def system_ids(self, thread: int) -> tuple[int | None, int | None]:
        pid, tid = await self.ask("system_ids", thread)
        return pid or None, tid or None

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        rows, total = await self.ask("stack", thread, start, count)
        frames = []
        for index, function, origin, line, address in rows:
            path = self.surroundings.path_map.local_file(origin) if line else None
            is_library = not line or self.is_library(origin, path)
            origin = origin if line else Path(origin).name
            frames.append(
                Frame(FrameHandle(index, thread), function, path, line, origin, is_library, address)
            )
        return Page(frames, start, total)

    async def scopes(self, frame: Frame) -> Sequence[Variable]:
        names = ("Locals", "Globals", REGISTERS)
        return [Variable(name, "", handle=frame, has_children=True) for name in names]

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        if isinstance(parent.handle, Frame):
            rows, total = await self.ask_in(parent.handle, "scope", parent.name, start, count)
        else:
            rows, total = await self.ask("children", parent.handle, start, count)
        return Page([Variable(*row) for row in rows], start, total)

    async def evaluate(self, expression: str, frame: Frame) -> Variable:
        self._is_calling = True
        try:
            return Variable(*await self.ask_in(frame, "evaluate", expression))
        finally:
            self._is_calling = False

    async def assign(self, variable: Variable, value: str, frame: Frame) -> None:
        await self.ask_in(frame, "assign", variable.handle, value)

    async def raw_command(self, command: str, frame: Frame | None) -> str:
        if frame:
            await self.ask_in(frame, "select")
        # `continue` and its kin are answered only at the next stop.
        request = {"expression": command, "context": "repl"}
        answer = self.tasks.start(self.client.request("evaluate", request, timeout=math.inf))
        set_off = self.tasks.start(self._is_off.wait())
        timeout = self.surroundings.evaluate_timeout
        await asyncio.wait([answer, set_off], timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        has_moved = not set_off.cancel()
        if answer.done():
            return str(answer.result().get("result", "")).strip("\n")
        return "" if has_moved else f"gdb is still at it after {timeout:g} s."
