"""A Node.js process or worker under js-debug."""

import contextlib
import dataclasses
import re
import time

from dbgtui.backends.dap.adapters.node import STOPS_FILE, rejections
from dbgtui.backends.dap.adapters.node.breakpoints import NodeBreakpoints
from dbgtui.backends.dap.adapters.node.nagle import remove_delay
from dbgtui.backends.dap.adapters.node.reader import NodeReader
from dbgtui.backends.dap.debuggee import DapDebuggee
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.languages import CFamily
from dbgtui.session.backend import capabilities
from dbgtui.session.backend.capabilities import Capabilities
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Frame, Move, Reason
from dbgtui.session.source.locations import Line, Location
from dbgtui.session.source.reading import read_source

_REJECTION = "promise rejection"
_CALLS_SEARCHED = 3
_DEBUGGER_STATEMENT = re.compile(r"\bdebugger\b")


class JavaScript(CFamily):
    def is_beyond_debugger(self, condition: str, location: Location) -> bool:
        """Take over a condition with a private name, which js-debug rejects outside a class."""
        return "#" in condition


class NodeDebuggee(DapDebuggee):
    """A connection to js-debug. The first has no process, and each process or worker adds one."""

    reader: NodeReader
    breakpoints: NodeBreakpoints
    language = JavaScript()
    reader_type = NodeReader
    breakpoints_type = NodeBreakpoints
    may_lose_a_pause = True
    survives_unknown_requests = False  # js-debug never answers an unknown request.

    _title = ""
    _halted_at = 0.0
    _is_pausing = False
    _is_at_debugger_statement = False
    """js-debug has reported the last halt as a `debugger` statement."""

    @property
    def name(self) -> str:
        worker = re.search(r"worker \d+", self._title)
        return worker[0] if worker else super().name

    def correct_capabilities(self, offered: Capabilities) -> None:
        offered.offer(capabilities.WHOLE_VALUES, self.reader)
        # js-debug's memory is only the contents of typed arrays.
        offered.withdraw(capabilities.READ_MEMORY)
        offered.withdraw(capabilities.WRITE_MEMORY)

    async def start(self, arguments: Json) -> None:
        self._title = arguments.get("name", "") if "__pendingTargetId" in arguments else ""
        if pid := re.search(r"\[(\d+)\]$", self._title):
            self.pid = int(pid[1])
        await super().start(arguments)

    async def configure(self) -> None:
        if self._title:
            if self.pid and not self.run.launch.is_attach:
                remove_delay(self.pid)
            await super().configure()

    async def settle(self) -> None:
        if self._title:
            await super().settle()

    def on_event(self, event: str, body: Json) -> None:
        if event == "breakpoint":
            self.breakpoints.note_change(body["breakpoint"])
        super().on_event(event, body)

    def on_output(self, category: str, text: str) -> None:
        if text.startswith("Syntax error setting breakpoint"):
            self.run.listener.noticed(f"{text}; it will not stop until that is corrected.")
        # A launched program's output is on the terminal already.
        elif self._title and self.run.launch.is_attach:
            super().on_output(category, text)

    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None:
        self._note_time_stopped()
        await super().resume(move, thread, into_libraries=into_libraries)

    async def move_to(self, request: str, thread: int, target: int) -> None:
        self._note_time_stopped()
        await super().move_to(request, thread, target)

    def _note_time_stopped(self) -> None:
        with (self.run.scratch / STOPS_FILE).open("a") as file:
            file.write(f"{(time.monotonic() - self._halted_at) * 1_000:.0f}\n")

    async def interrupt(self) -> None:
        self._is_pausing = True
        await super().interrupt()

    def halt_of(self, body: Json) -> Halt:
        halt, self._halted_at = super().halt_of(body), time.monotonic()
        was_asked, self._is_pausing = self._is_pausing, False
        self._is_at_debugger_statement = halt.reason is Reason.PAUSE and not was_asked
        if was_asked and halt.reason is Reason.STEP:
            return Halt(Reason.PAUSE, halt.thread)
        if self._is_at_debugger_statement:
            return Halt(Reason.BREAKPOINT, halt.thread)
        if halt.reason is Reason.BREAKPOINT and body.get("hitBreakpointIds") == []:
            # js-debug cannot name a breakpoint that is being set or removed.
            return Halt.passing(halt.thread)
        return halt

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        if halt.breakpoints == [] or self._is_its_own_breakpoint(top):
            there = self.breakpoints.placed_at(top, self.breakpoints.placed)
            return dataclasses.replace(halt, breakpoints=there)
        if halt.reason is not Reason.EXCEPTION:
            return halt
        wants_all = "all" in self.breakpoints.chosen_filters
        if _REJECTION in halt.detail and not wants_all and await self._is_handled(halt.thread):
            return Halt.passing(halt.thread)
        thrown = await self.client.request("exceptionInfo", {"threadId": halt.thread})
        text = ": ".join(filter(None, (thrown.get("exceptionId"), thrown.get("description"))))
        return dataclasses.replace(halt, detail=text.partition("\n    at ")[0])

    def _is_its_own_breakpoint(self, top: Frame) -> bool:
        """Return whether the halt is at the breakpoint that js-debug adds at the top of a file.

        js-debug adds one to each file that has one of ours. If a new process hits it before
        js-debug has noted its id, js-debug reports a `debugger` statement. The whole file is
        searched for a real statement, since an edit may have moved its lines.
        """
        if not self._is_at_debugger_statement or self.run.launch.is_attach or top.path is None:
            return False
        places = (spec.location for spec, _ in self.breakpoints.placed.values())
        if any(isinstance(place, Line) and place.path == top.path for place in places):
            with contextlib.suppress(DebugError):
                return not any(map(_DEBUGGER_STATEMENT.search, read_source(top.path)))
        return False

    async def _is_handled(self, thread: int) -> bool:
        """Return whether this frame or a near caller is about to handle the rejected promise."""
        is_passed_up = True
        for row in (await self.reader.stack_rows(thread, 0, _CALLS_SEARCHED))[0]:
            path = self.reader.frame_of(row, thread).path
            if path is None:
                break
            with contextlib.suppress(DebugError):
                place = read_source(path), row["line"], row.get("column", 1)
                if not (is_passed_up or rejections.makes_a_promise(*place)):
                    break
                if rejections.gets_a_handler(*place) or rejections.is_gathered(*place):
                    return True
                is_passed_up = rejections.reaches_the_caller(*place)
        return False
