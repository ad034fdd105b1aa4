"""A Go process under Delve: its events, and the hits that Delve merges into one stop."""

import dataclasses
import re
from collections.abc import Sequence

from dbgtui.backends.dap.adapters.dlv import LOG_FILE, failed_tests
from dbgtui.backends.dap.adapters.dlv.reader import GoMachine, GoReader
from dbgtui.backends.dap.commands import DapCommandLine
from dbgtui.backends.dap.debuggee import DapDebuggee
from dbgtui.backends.dap.framing import Json
from dbgtui.session.backend import capabilities
from dbgtui.session.backend.capabilities import Capabilities
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Frame, Move, Reason
from dbgtui.session.source.locations import Function

_TOO_OLD = re.compile(r"too old for Go version (\S+)")
_EXIT = re.compile(r"has exited with status (-?\d+)")


class GoDebuggee(DapDebuggee):
    reader: GoReader
    breakpoints: failed_tests.GoBreakpoints
    reader_type = GoReader
    breakpoints_type = failed_tests.GoBreakpoints
    commands_type = DapCommandLine
    machine_type = GoMachine
    start_defaults = {"showRegisters": True, "hideSystemGoroutines": True, "stackTraceDepth": 1000}

    _complaints = ""
    _may_hide_hits = False

    def correct_capabilities(self, offered: Capabilities) -> None:
        offered.offer(capabilities.REGISTERS, self.reader)
        offered.offer(capabilities.WHOLE_VALUES, self.reader)
        offered.withdraw(capabilities.COMPLETIONS)  # Delve completes commands, not names.

    async def configure(self) -> None:
        log = self.run.scratch / LOG_FILE
        if log.exists() and (newer := _TOO_OLD.search(log.read_text(errors="replace"))):
            self.run.listener.noticed(
                f"this Delve is older than the program's {newer[1]}, so values may be wrong; "
                "run dbgtui adapters install dlv for the newest"
            )
        if self.breakpoints.stops_at_failures:
            await self.breakpoints.set(Function, [])
        await super().configure()

    async def start(self, arguments: Json) -> None:
        is_test = arguments.get("mode") == "test" or arguments.get("program", "").endswith(".test")
        self.breakpoints.stops_at_failures = is_test and not self.run.launch.is_attach
        try:
            await super().start(arguments)
        except DebugError as error:
            raise DebugError(self._complaints.strip() or str(error)) from None

    def on_output(self, category: str, text: str) -> None:
        if status := _EXIT.search(text):
            self.exit_code = int(status[1])
        elif text.startswith("Build Error"):
            self._complaints = text.partition("\n")[2]
        elif category != "console":
            super().on_output(category, text)

    async def prepare_to_leave(self) -> None:
        if self.run.launch.address:  # A headless dlv would be left holding the program.
            await self.breakpoints.clear()
            await self.resume(Move.CONTINUE, 1, into_libraries=False)

    async def ending(self) -> Ending:
        await self.detach()  # Delve tells the exit code only when we disconnect.
        if self.exit_code is not None and self.exit_code < 0:
            return Ending.signalled(-self.exit_code)
        return await super().ending()

    def halt_of(self, body: Json) -> Halt:
        halt = super().halt_of(body)
        self._may_hide_hits = halt.reason is Reason.BREAKPOINT
        if failure := re.match("error evaluating expression: (.*)", body.get("text") or ""):
            return Halt(Reason.BREAKPOINT, halt.thread, condition_error=failure[1])
        if halt.reason is Reason.EXCEPTION:
            detail = ": ".join(filter(None, (body.get("description"), body.get("text"))))
            return dataclasses.replace(halt, detail=detail)
        return halt

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        """Report a halt for each goroutine at a breakpoint, since Delve merges them into one."""
        may_hide_hits, self._may_hide_hits = self._may_hide_hits, False
        if failed_tests.is_failure(halt):
            return await failed_tests.failure_of(self.reader, halt, top)
        if not (may_hide_hits and halt.breakpoints):
            return halt
        for goroutine, name in (await self.reader.threads()).items():
            # Only a goroutine that is on a thread can have hit a breakpoint.
            if goroutine == halt.thread or "(Thread " not in name:
                continue
            for row in (await self.reader.stack_rows(goroutine, 0, 1))[0]:
                frame = self.reader.frame_of(row, goroutine)
                is_further_on = frame.line == top.line and frame.address != top.address
                if not is_further_on and (hit := await self._hit_in(frame, halt.breakpoints)):
                    self.listener.halted(Halt(Reason.BREAKPOINT, goroutine, breakpoints=hit))
        own = self.breakpoints.placed_at(top, halt.breakpoints)
        return dataclasses.replace(halt, breakpoints=own or halt.breakpoints)

    async def _hit_in(self, frame: Frame, ids: Sequence[int]) -> list[int]:
        return await self.breakpoints.met_in(frame, self.breakpoints.placed_at(frame, ids))

    def on_event(self, event: str, body: Json) -> None:
        if event == "stopped" and body.get("threadId", 0) <= 0:
            self.tasks.start(self._stop_in_first_goroutine(body))
        else:
            if event == "stopped":  # Delve never reports new goroutines.
                self.listener.thread_started(body["threadId"])
            super().on_event(event, body)

    async def _stop_in_first_goroutine(self, body: Json) -> None:
        """Report a stop in the first goroutine. Delve names none if none was running."""
        self.on_event("stopped", body | {"threadId": min(await self.reader.threads(), default=1)})
