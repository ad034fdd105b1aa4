"""The process at the other end of a DAP connection: its events, its moves and its parts."""

import asyncio
import contextlib
from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar

from dbgtui.backends.dap.breakpoints import DapBreakpoints
from dbgtui.backends.dap.client import Link, RequestError
from dbgtui.backends.dap.commands import DapRepl
from dbgtui.backends.dap.connection import DapConnection, DapRun
from dbgtui.backends.dap.flags import FLAG_OF
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.generic_reader import GenericReader
from dbgtui.backends.dap.kill_watch import KillWatch
from dbgtui.backends.dap.machine import DapMachine
from dbgtui.backends.dap.reader import DapReader
from dbgtui.backends.targets import attaching
from dbgtui.backends.targets.dumps import CANNOT_RUN, Crash
from dbgtui.session.backend import capabilities
from dbgtui.session.backend.capabilities import Capabilities
from dbgtui.session.backend.debuggee import DebuggeeListener
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Frame, Move, Reason
from dbgtui.session.source.locations import Line

_LEAVING_SECONDS = 3
_SECONDS_PER_PAUSE = 0.2
_SIGKILL = 9
_MOVES: dict[Move, tuple[str, Json]] = {
    Move.CONTINUE: ("continue", {}),
    Move.OVER: ("next", {}),
    Move.IN: ("stepIn", {}),
    Move.OUT: ("stepOut", {}),
    Move.INSTRUCTION: ("stepIn", {"granularity": "instruction"}),
}
_REASONS = {
    "entry": Reason.ENTRY,
    "step": Reason.STEP,
    "goto": Reason.STEP,
    "exception": Reason.EXCEPTION,
    **{
        f"{kind}breakpoint": Reason.BREAKPOINT
        for kind in ("", "function ", "data ", "instruction ")
    },
}


class DapDebuggee(DapConnection):
    """A process under an adapter that follows the specification. Subclasses correct quirks."""

    reader_type: ClassVar[type[DapReader]] = GenericReader
    breakpoints_type: ClassVar[type[DapBreakpoints]] = DapBreakpoints
    machine_type: ClassVar[type[DapMachine]] = DapMachine
    commands_type: ClassVar[type[DapRepl]] = DapRepl
    halts_on_attach: ClassVar[bool] = False
    may_lose_a_pause: ClassVar[bool] = False
    """The debugger drops a pause that comes while it tests a condition, so we repeat it."""

    def __init__(self, name: str, link: Link, run: DapRun) -> None:
        super().__init__(name, link, run)
        self.debugger = name
        self.reader = self.reader_type(self)
        self.breakpoints = self.breakpoints_type(self.reader)
        self.machine = self.machine_type(self.reader)
        self.commands = self.commands_type(self.reader)
        self.is_child = False
        self.has_halted = self.is_halted = False
        self._insisting: asyncio.Task[None] | None = None
        self.has_left_first_process = False
        """The debugger has followed the child of a fork, and let the first process go."""
        self._halted_thread: int | None = None
        self.kill_watch = KillWatch(self.tasks, lambda: self.on_event("terminated", {}))

    @property
    def capabilities(self) -> Capabilities:
        """Work out the capabilities anew, because an adapter may change its flags while it runs."""
        offered = Capabilities(self.debugger)
        self._offer_all_of_dap(offered)
        for capability, flag in FLAG_OF.items():
            if not self.flags.get(flag):
                offered.withdraw(capability)
        self.correct_capabilities(offered)
        if self.run.launch.dump:
            offered.withdraw(capabilities.MOVE, CANNOT_RUN)
        return offered

    def _offer_all_of_dap(self, offered: Capabilities) -> None:
        offered.offer(capabilities.MOVE, self)
        offered.offer(capabilities.STEP_INSTRUCTION, self)
        offered.offer(capabilities.STEP_BACK, self)
        offered.offer(capabilities.CHOOSE_CALL, self)
        offered.offer(capabilities.JUMP, self)
        offered.offer(capabilities.LINE_BREAKPOINTS, self.breakpoints)
        offered.offer(capabilities.FUNCTION_BREAKPOINTS, self.breakpoints)
        offered.offer(capabilities.INSTRUCTION_BREAKPOINTS, self.breakpoints)
        offered.offer(capabilities.DATA_BREAKPOINTS, self.breakpoints)
        offered.offer(capabilities.EXCEPTION_BREAKPOINTS, self.breakpoints)
        offered.offer(capabilities.ASSIGN, self.reader)
        offered.offer(capabilities.COMPLETIONS, self.reader)
        offered.offer(capabilities.SOURCE_TEXT, self.reader)
        offered.offer(capabilities.READ_MEMORY, self.machine)
        offered.offer(capabilities.WRITE_MEMORY, self.machine)
        offered.offer(capabilities.DISASSEMBLE, self.machine)
        offered.offer(capabilities.MODULES, self.machine)
        offered.offer(capabilities.LOADED_SOURCES, self.machine)
        offered.offer(capabilities.COMMAND_LINE, self.commands)
        offered.offer(capabilities.DAP_REQUESTS, self)

    def correct_capabilities(self, offered: Capabilities) -> None:
        """Add what this adapter can do beyond its flags, and withdraw what it only claims."""

    @cached_property
    def listener(self) -> DebuggeeListener:
        return self.run.listener.add_process(self)

    @property
    def name(self) -> str:
        return f"process {self.pid}" if self.pid else "the process"

    async def settle(self) -> None:
        """Pause a program that we have attached to, unless there are breakpoints to run to."""
        run = self.run
        is_wanted = run.launch.is_attach and run.stop_on_entry
        if is_wanted and not (self.halts_on_attach or self.has_halted or self.is_child):
            await self.pause()

    async def until_started(self) -> None:
        """Wait for the program's start, which most adapters have made when they answer `launch`."""

    async def configure(self) -> None:
        self.is_child = self.run.listener.has_processes
        await self.run.listener.configure(self.listener)
        if not self.breakpoints.has_set_exceptions:
            await self.breakpoints.set_exceptions([])

    async def let_go(self) -> None:
        """Detach, leaving the program to run on unharmed."""
        with contextlib.suppress(DebugError, TimeoutError):
            async with asyncio.timeout(_LEAVING_SECONDS):
                await self.prepare_to_leave()
        await self.detach()

    async def prepare_to_leave(self) -> None:
        pass

    def on_event(self, event: str, body: Json) -> None:
        super().on_event(event, body)
        if event in ("stopped", "continued"):
            self.is_halted = event == "stopped"
        if self._insisting and event in ("stopped", "exited", "terminated"):
            self._insisting.cancel()
            self._insisting = None
        if event == "closed":  # LLDB may die with its program.
            self.kill_watch.look()
        elif event in ("exited", "terminated"):
            self.kill_watch.forget()
        match event:
            case "process":
                self.pid = body.get("systemProcessId") or self.pid
            case "stopped" if self.kill_watch.look_back():
                pass
            case "stopped" if "threadId" not in body:
                self.tasks.start(self._halt_in_any_thread(body))
            case "stopped":
                self.run.drain_output()
                self._halted_thread = body["threadId"]
                self.kill_watch.start(self.pid)
                self.listener.halted(self._with_start_reason(self.halt_of(body)))
            case "continued":
                is_partial = body.get("allThreadsContinued") is False
                if not is_partial or body.get("threadId") == self._halted_thread:
                    self.kill_watch.stop()
                    self.listener.resumed()
            case "thread" if body["reason"] == "exited":
                self.listener.thread_exited(body["threadId"])
            case "thread":
                self.listener.thread_started(body["threadId"])
            case "breakpoint" if body["reason"] == "changed":
                changed = body["breakpoint"]
                for number in self.breakpoints.ours_among([changed.get("id")]) or ():
                    self.listener.rebound(number, self.breakpoints.binding_of(changed))
            case "progressStart" | "progressEnd":
                self.run.listener.progressed(body.get("title") or "")
            case "output":
                self.on_output(body.get("category") or "console", body["output"])
            case "terminated" | "closed" if "listener" in vars(self):
                self.listener.ended()

    async def outcome(self) -> Ending:
        return Ending.signalled(_SIGKILL) if self.kill_watch.has_seen_kill else await self.ending()

    async def _halt_in_any_thread(self, body: Json) -> None:
        """Report a stop that names no thread in the thread that stopped last, or else the first."""
        with contextlib.suppress(DebugError):
            threads = list(await self.reader.threads()) or [0]
            thread = self._halted_thread if self._halted_thread in threads else threads[0]
            self.on_event("stopped", body | {"threadId": thread})

    def _with_start_reason(self, halt: Halt) -> Halt:
        """Correct the reason of the first halt, since adapters disagree on what to call it."""
        is_first, self.has_halted = not self.has_halted, True
        launch, should_stop = self.run.launch, self.run.stop_on_entry
        if not is_first:
            return halt
        if launch.dump:
            crash = self.run.dump.crash if self.run.dump else Crash()
            return Halt(Reason.DUMP, crash.thread or halt.thread, crash.cause, record=crash.record)
        if launch.is_attach and self.halts_on_attach:
            passes = Halt.passing(halt.thread)
            return Halt(Reason.PAUSE, halt.thread) if should_stop else passes
        is_entry = should_stop and not (launch.is_attach or self.is_child)
        return Halt(Reason.ENTRY, halt.thread) if is_entry and halt.reason is Reason.PAUSE else halt

    def on_output(self, category: str, text: str) -> None:
        if category in ("stdout", "stderr"):
            self.run.listener.printed(text)
        elif category != "telemetry" and text.strip():
            self.run.listener.noticed(text.strip())

    def halt_of(self, body: Json) -> Halt:
        reason = _REASONS.get(body["reason"], Reason.PAUSE)
        detail = ": ".join(filter(None, (body.get("text"), body.get("description"))))
        return Halt(
            reason,
            body["threadId"],
            detail if reason is Reason.EXCEPTION else "",
            self.breakpoints.ours_among(body.get("hitBreakpointIds") or []),
        )

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        return halt

    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None:
        if self.kill_watch.look():
            return
        self.kill_watch.release()
        self.is_halted = False
        request, arguments = _MOVES[move]
        try:
            await self.client.request(request, {"threadId": thread, **arguments})
        except DebugError:
            if not self.kill_watch.look_back():
                raise

    async def pause(self) -> None:
        await self.interrupt()
        if self.may_lose_a_pause and self._insisting is None and not self.is_halted:
            self._insisting = self.tasks.start(self._insist())

    async def _insist(self) -> None:
        with contextlib.suppress(DebugError):
            while True:
                await asyncio.sleep(_SECONDS_PER_PAUSE)
                await self.interrupt()

    async def interrupt(self) -> None:
        attaching.check_not_held(self.pid)
        await self.client.request("pause", {"threadId": next(iter(await self.reader.threads()), 0)})

    async def check_recorded(self) -> None:
        """Do nothing, since DAP cannot ask for a recording. Without one, the step itself fails."""

    async def step_back(self, thread: int) -> None:
        await self.client.request("stepBack", {"threadId": thread})

    async def calls_on_line(self, frame: Frame) -> Mapping[int, str]:
        arguments = {"frameId": self.reader.handle_of(frame).id}
        rows = (await self.client.request("stepInTargets", arguments)).get("targets") or []
        return {row["id"]: row["label"] for row in rows}

    async def step_into(self, thread: int, target: int) -> None:
        await self.move_to("stepIn", thread, target)

    async def jump_target(self, line: Line) -> int:
        source = {"path": self.run.path_map.remote(line.path)}
        body = await self.client.request("gotoTargets", {"source": source, "line": line.line})
        if not body.get("targets"):
            raise DebugError(f"Line {line.line} cannot be the next; choose one with code.")
        return int(body["targets"][0]["id"])

    async def jump(self, thread: int, target: int) -> None:
        await self.move_to("goto", thread, target)

    async def move_to(self, request: str, thread: int, target: int) -> None:
        try:
            await self.client.request(request, {"threadId": thread, "targetId": target})
        except RequestError as error:
            raise DebugError(
                f"The program cannot go there ({error}); choose another place."
            ) from None
