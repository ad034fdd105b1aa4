"""The operations that pass text to the debugger itself: its commands, and DAP requests."""

import contextlib
from functools import partial

from dbgtui.session.backend import capabilities
from dbgtui.session.backend.raw import WinDbgEngine
from dbgtui.session.base.errors import DebugError, StaleStopError
from dbgtui.session.base.model import Actor, Frame, Page
from dbgtui.session.execution.control import Control
from dbgtui.session.execution.state.process import Stop
from dbgtui.session.execution.state.snapshot import FRAMES_PER_FETCH
from dbgtui.session.execution.state.states import State
from dbgtui.session.gate.activity import Effect
from dbgtui.session.inspection.questions import Questions
from dbgtui.session.inspection.viewpoint import Viewpoint


class RawCommands:
    def __init__(self, control: Control, questions: Questions) -> None:
        self._control = control
        self._questions = questions

    def is_clearly_command(self, at: Viewpoint, text: str) -> bool:
        """Say whether a text that failed as an expression can safely be tried as a command."""
        command_line = at.process.debuggee.capabilities.get(capabilities.COMMAND_LINE)
        return command_line is not None and command_line.is_clearly_command(text)

    async def command(
        self, actor: Actor, at: Viewpoint, command: str, effect: Effect = Effect.RUNS_CODE
    ) -> str:
        command_line = at.process.debuggee.capabilities.require(capabilities.COMMAND_LINE)
        async with self._questions.asking(actor, "ran", command, effect) as answer:
            try:
                answer.append(
                    await at.stop.snapshot.write(lambda: command_line.run(command, at.frame))
                )
            except DebugError as error:
                # A command that runs the program to its end may never get its answer.
                if isinstance(error, StaleStopError) or at.process.state is not State.ENDED:
                    raise
        if command_line.may_change_stack(command):
            await self._check_stack(at.stop)
        return "".join(answer)

    async def _check_stack(self, stop: Stop) -> None:
        """Read the stack afresh, and make a new stop if it is no longer the same."""

        def outline(stack: Page[Frame]) -> object:
            return [(frame.function, frame.line, frame.address) for frame in stack.items]

        reader = stop.process.debuggee.reader
        with contextlib.suppress(DebugError):  # The command may have set the program going.
            now = await stop.snapshot.read(
                object(), lambda: reader.stack(stop.thread.id, 0, FRAMES_PER_FETCH)
            )
            if outline(now) != outline(stop.stack):
                self._control.look_again(stop)

    async def request(self, actor: Actor, request: str) -> str:
        """Send a DAP request to the process in focus, or to the first if none is stopped."""
        stop, processes = self._control.stop, self._control.live_run().processes
        async with self._questions.asking(actor, "sent", request) as answer:
            if not processes:
                raise DebugError("The debugger has not connected yet; wait for it to start.")
            process = stop.process if stop else processes[0]
            sender = process.debuggee.capabilities.require(capabilities.DAP_REQUESTS)
            send = partial(sender.raw_request, request)
            answer.append(await (stop.snapshot.write(send) if stop else send()))
        return answer[0]

    def windbg_engine(self, stop: Stop) -> WinDbgEngine:
        return stop.process.debuggee.capabilities.require(capabilities.WINDBG)
