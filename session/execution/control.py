"""The operations that move and end a program that has been started."""

import asyncio
from collections.abc import Mapping
from typing import Protocol

from dbgtui.session.backend import capabilities
from dbgtui.session.base.errors import DebugError, NotRecordedError
from dbgtui.session.base.model import Actor, Move, Reason
from dbgtui.session.breakpoints.breakpoint import TemporaryBreakpoint
from dbgtui.session.breakpoints.temporary import Destination
from dbgtui.session.execution.moving.driver import Driver
from dbgtui.session.execution.moving.stepping import PendingStep
from dbgtui.session.execution.runs.launcher import Launcher
from dbgtui.session.execution.runs.programs import Programs
from dbgtui.session.execution.runs.run import Run
from dbgtui.session.execution.state.parts import SessionParts
from dbgtui.session.execution.state.process import Process, Stop, Thread
from dbgtui.session.execution.state.states import STILL_BUILDING, State, refusal
from dbgtui.session.gate.activity import Effect
from dbgtui.session.source.locations import Line, Location, describe_location

_SECONDS_TO_REPLACE_A_STOP = 5


class Traveller(Protocol):
    """The part that moves through a recording. `session/past/` implements it, above this folder."""

    async def step(self, actor: Actor, move: Move, thread: Thread | None) -> None: ...

    async def run(self, actor: Actor, to: Location | None, *, backward: bool) -> None: ...


class Control:
    def __init__(
        self, parts: SessionParts, programs: Programs, launcher: Launcher, traveller: Traveller
    ) -> None:
        self._parts = parts
        self._gate = parts.gate
        self._visit = parts.visit
        self._launcher = launcher
        self._traveller = traveller
        self.programs = programs

    @property
    def run(self) -> Run | None:
        return self.programs.focused

    @property
    def state(self) -> State:
        return self.programs.state

    @property
    def stop(self) -> Stop | None:
        return self.programs.stop

    @property
    def into_libraries(self) -> bool:
        return self._parts.step_options.into_libraries

    def _refusal(self, state: State) -> DebugError:
        """Return the error for a state. During a build it must not advise starting a second one."""
        is_built_by_debugger = self.run is not None and self.run.is_building
        if is_built_by_debugger or (self._launcher.is_building and not state.is_live):
            return DebugError(f"The program is {STILL_BUILDING}.")
        return refusal(state)

    def live_run(self) -> Run:
        if self.run is None or not self.run.state.is_live:
            raise self._refusal(self.programs.present_state)
        return self.run

    async def threads(self) -> dict[Thread, str]:
        past = self._visit.stop
        if not (past or self.programs.live):
            raise self._refusal(self.programs.present_state)
        return await (past.process if past else self.programs).threads()

    def warning_for(self, location: Location) -> str:
        """Return a warning for a breakpoint in a file that was edited after the program began."""
        processes = self.programs.processes
        if isinstance(location, Line) and any(
            process.has_outdated(location.path) for process in processes
        ):
            return "; the file has changed since launch, so it may stop elsewhere until a restart"
        return ""

    def current_stop(self, thread: Thread | None = None) -> Stop:
        """Return the stop in focus, or the stop of the given thread's process."""
        stop = thread.process.stop if thread else self.stop
        if stop is None:
            raise refusal(thread.process.state) if thread else self._refusal(self.state)
        return stop

    def _driver_of(self, process: Process) -> Driver:
        return self.programs.run_of(process).driver_of(process)

    async def terminate(self, actor: Actor, run: Run | None = None) -> None:
        """End a run. By default, give up the build under way, or else end the program in focus."""
        if run is None and self._launcher.has_build:
            await self._launcher.give_up_build(actor)
            return
        self.programs.focus_live_program()
        run = run or self.live_run()
        text = f"{'left' if run.launch.is_attach else 'ended'} {run.launch.title}"
        async with self._gate.admit(actor, Effect.CHANGES, text) as activity:
            self._gate.begin_move(activity, [run])
            if run is self.run:
                self._visit.leave()
            has_others = self.programs.has_others(run)
            if has_others:
                self._gate.conclude_move(run, run.launch.verbs[1])
            await run.end()
            if has_others:
                self.programs.focus_live_program()

    async def resume(self, actor: Actor, to: Location | None = None) -> None:
        """Continue the process in focus, and every other process whose stop has been shown."""
        await self.run_to(actor, Destination(to) if to else None)

    async def run_to(self, actor: Actor, destination: Destination | None) -> None:
        if self._visit.stop:
            to = destination.location if destination else None
            await self._traveller.run(actor, to, backward=False)
            return
        self.programs.focus_live_program()
        await self._until_stops_are_replaced()
        stop = self.current_stop()
        temporary = self._parts.breakpoints.temporary
        text = "continued"
        if destination:
            place = describe_location(destination.location, self._parts.sources)
            text = f"traced {place}" if destination.on_log else f"ran to {place}"
        self._gate.check_up_to_date(actor)
        async with self._gate.admit(actor, Effect.RUNS_CODE, text) as activity:
            await self._driver_of(stop.process).check_move(Move.CONTINUE)
            for other in self.programs.live:
                if other.stop and other.stop.process is not stop.process:
                    await other.before_move(other.stop)
            await self._parts.timeline.complete()
            await self._check_still_held(stop)
            if destination:
                await self._check_reachable(await temporary.place(destination))
            else:
                await temporary.clear()
            await self._check_still_held(stop)
            movable = (
                process for process in self.programs.processes if process.offers(capabilities.MOVE)
            )
            seen = [
                process for process in movable if process.stop and not process.stop.awaits_focus
            ]
            self._gate.begin_move(activity, map(self.programs.run_of, seen))
            await asyncio.gather(*(self._driver_of(process).move() for process in seen))

    async def _until_stops_are_replaced(self) -> None:
        """Wait out the moment in which a process that nobody has moved seems to run."""
        running = (it for it in self.programs.processes if it.state is State.RUNNING)
        drivers = [self._driver_of(process) for process in running]

        def are_settled() -> bool:
            return not any(driver.is_running and driver.may_replace() for driver in drivers)

        if not are_settled():
            await self._parts.events.until(are_settled, _SECONDS_TO_REPLACE_A_STOP)

    async def _check_still_held(self, stop: Stop) -> None:
        """Refuse to continue if the process has moved. Another pause may stand in for the stop."""
        await self._until_stops_are_replaced()
        if not (stop.process.stop and self._driver_of(stop.process).may_replace(stop)):
            self._check_unmoved(stop)

    async def _check_reachable(self, goal: TemporaryBreakpoint) -> None:
        """Refuse to run to a place that the debugger could not set a breakpoint on."""
        binding, is_trace = goal.binding, goal.on_log is not None
        if binding is None or binding.bound or binding.is_pending:
            return
        if is_trace or not binding.may_bind_later:
            await self._parts.breakpoints.temporary.clear()
            what = "the trace" if is_trace else "that place"
            raise DebugError(f"Nothing was run, since {what} is {goal.trouble}")

    async def step(
        self,
        actor: Actor,
        move: Move,
        thread: Thread | None = None,
        into_libraries: bool | None = None,
        target: int | None = None,
        frame: int = 0,
    ) -> None:
        """Start a step.

        With `frame`, the frames above that index return before the step is taken.
        """
        if self._visit.stop or (move.is_backward and self.run and self.run.recorded):
            await self._traveller.step(actor, move, thread)
            return
        if move in (Move.BACK_IN, Move.BACK_OUT):
            raise NotRecordedError
        self.programs.focus_live_program()
        stop = self.current_stop(thread)
        thread, driver = thread or stop.thread, self._driver_of(stop.process)
        self._gate.check_up_to_date(actor)
        async with self._gate.admit(actor, Effect.RUNS_CODE, move.value) as activity:
            await driver.check_move(move)
            await self._parts.timeline.complete()
            await self._parts.breakpoints.temporary.clear()
            origin = await stop.snapshot.stack(thread.id)
            if into_libraries is None:
                # From inside a library, skipping libraries would turn every step into a step out.
                is_inside = bool(origin.items and origin.items[0].is_library)
                # A waiting task is always inside a library, though nobody has stepped there.
                if is_inside and thread != stop.thread:
                    is_inside = thread in await stop.process.threads()
                into_libraries = self.into_libraries or (is_inside and not stop.index)
            step = PendingStep(move, thread.id, origin, into_libraries, target)
            if frame and stop.reason is not Reason.EXCEPTION:
                step.begin_below(await stop.snapshot.stack(thread.id, frame), frame)
            if stop is not self.stop and stop is thread.process.stop:
                self.programs.focus(stop)
            self._check_unmoved(stop)
            run = self.programs.run_of(stop.process)
            self._gate.begin_move(activity, [run])
            try:
                await driver.move(step)
            except DebugError as error:
                self._gate.conclude_move(run, str(error))
                raise

    async def calls_on_line(self, thread: Thread) -> Mapping[int, str]:
        """Return the calls that a thread can step into. `step` takes a key of these as `target`."""
        stop = self.current_stop(thread)
        chooser = stop.process.debuggee.capabilities.require(capabilities.CHOOSE_CALL)
        top = await stop.snapshot.frame(thread.id, 0)
        return await stop.snapshot.read(("calls", top), lambda: chooser.calls_on_line(top))

    async def jump(self, actor: Actor, thread: Thread, to: Location) -> None:
        """Make another line the next to run, without running what lies between."""
        stop = self.current_stop(thread)
        top = await stop.snapshot.frame(thread.id, 0)
        jumper = stop.process.debuggee.capabilities.require(capabilities.JUMP)
        if not (isinstance(to, Line) and to.path == top.path):
            raise DebugError("The next line must be in the innermost frame's function; choose one.")
        target = await stop.snapshot.read(("jump", to), lambda: jumper.jump_target(to))
        await self.step(actor, Move.JUMP, thread, target=target)

    def look_again(self, stop: Stop) -> None:
        """Replace a stop by a new one, because its stack has changed though nothing has run."""
        if self.run and stop.process.stop:
            self._driver_of(stop.process).look_again()

    def exception_filters(self) -> Mapping[str, str]:
        """Return the filters that `exception:` can switch on, each with its description."""
        for process in self.live_run().processes:
            if offered := process.debuggee.capabilities.get(capabilities.EXCEPTION_BREAKPOINTS):
                return offered.filters()
        return {}

    def _check_unmoved(self, stop: Stop) -> None:
        if self.current_stop() is not stop:
            raise DebugError("Someone else has just moved the program; look where it is first.")

    async def pause(self, actor: Actor) -> None:
        self.programs.focus_live_program()
        self.live_run()
        running = [process for process in self.programs.processes if process.state is State.RUNNING]
        if not running and self.state is not State.RUNNING:
            raise self._refusal(self.state)
        async with self._gate.admit(actor, Effect.CHANGES, "paused") as activity:
            self._gate.begin_move(activity, map(self.programs.run_of, running))
            await asyncio.gather(*(self._driver_of(process).pause() for process in running))

    async def wait(self, timeout: float | None) -> bool:
        """Wait for the program to stop or end. No lock is held, so pause and terminate work."""
        return await self._parts.events.until(lambda: not self.state.is_moving, timeout)

    async def send_input(self, actor: Actor, text: str, run: Run | None = None) -> None:
        if run and run.ending:
            raise refusal(run.state)
        backend = (run or self.live_run()).backend
        async with self._gate.admit(actor, Effect.CHANGES, f"typed {text!r}"):
            backend.terminal.send_input(text)

    async def tune(self, actor: Actor, text: str, **changes: object) -> None:
        """Change what forks or signals do, now and after a restart."""
        run, stop = self.live_run(), self.current_stop()
        tuner = stop.process.debuggee.capabilities.require(capabilities.TUNE)
        async with self._gate.admit(actor, Effect.CHANGES, text):
            run.launch = run.launch.changed(**changes)
            await stop.snapshot.write(lambda: tuner.tune(run.launch))

    async def set_into_libraries(self, actor: Actor, wanted: bool) -> None:
        text = f"made steps {'enter' if wanted else 'skip'} library code"
        async with self._gate.admit(actor, Effect.CHANGES, text):
            self._parts.step_options.into_libraries = wanted
