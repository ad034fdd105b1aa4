"""The operations that start, move and end the program."""

import asyncio
from collections.abc import Sequence

from dbgtui.session.activity import Effect
from dbgtui.session.backend import Backend, BreakpointSpec, Debuggers
from dbgtui.session.errors import DebugError
from dbgtui.session.locations import Line, Location, describe_location, parse_location
from dbgtui.session.model import Actor, Launch, Move, Reason
from dbgtui.session.run import Run, Shared
from dbgtui.session.sources import Sources
from dbgtui.session.states import State, refusal
from dbgtui.session.stepping import Stride
from dbgtui.session.stop import Stop, Thread


class Control:
    def __init__(self, shared: Shared, debuggers: Debuggers, *, into_libraries: bool) -> None:
        self._shared = shared
        self._gate = shared.gate
        self._prepare = debuggers.prepare
        self._changing_run = asyncio.Lock()
        self.run: Run | None = None
        self.into_libraries = into_libraries
        self.terminal_size = (100, 24)

    @property
    def state(self) -> State:
        return self.run.state if self.run else State.EMPTY

    @property
    def stop(self) -> Stop | None:
        return self.run.stop if self.run else None

    def live_run(self) -> Run:
        if self.run is None or not self.state.is_live:
            raise refusal(self.state)
        return self.run

    def warning_for(self, location: Location) -> str:
        """For a breakpoint in a file that the program runs in an earlier form."""
        targets = self.run.targets if self.run else []
        if isinstance(location, Line) and any(it.has_outdated(location.path) for it in targets):
            return "; the file has changed since launch, so it may stop elsewhere until a restart"
        return ""

    def current_stop(self, thread: Thread | None = None) -> Stop:
        """The stop in focus, or that of another thread's process."""
        stop = thread.target.stop if thread else self.stop
        if stop is None:
            raise refusal(thread.target.state if thread else self.state)
        return stop

    async def launch(
        self,
        actor: Actor,
        launch: Launch,
        breakpoints: Sequence[str] = (),
        *,
        replace: bool = False,
    ) -> None:
        """Start a program. If the launch is at fault, the one that runs now is not touched."""
        await self._gate.permissions.require(actor, f"launch {launch.title}")  # Checks run code.
        async with self._changing_run:
            if self.run and self.state.is_live and not replace:
                raise DebugError(
                    f"{self.run.launch.title} is still being debugged; terminate it first, "
                    "or launch with replace."
                )
            backend = await self._prepare(launch)
            sources = Sources(self._shared.sources.workspace, launch.folder)
            sources.program_folders = backend.source_folders
            locations = [parse_location(text, sources) for text in breakpoints]
            await self._begin(actor, launch.verbs[0], launch, backend, locations)

    async def restart(self, actor: Actor) -> None:
        await self._gate.permissions.require(actor, "restart")
        async with self._changing_run:
            if self.run is None:
                raise refusal(self.state)
            launch = self.run.launch
            if launch.is_attach:
                await self.close()  # A process can have only one debugger.
            await self._begin(actor, "restarted", launch, await self._prepare(launch), ())

    async def _begin(
        self, actor: Actor, verb: str, launch: Launch, backend: Backend, breaks: Sequence[Location]
    ) -> None:
        breakpoints = self._shared.breakpoints
        async with self._gate.admit(actor, Effect.RUNS_CODE, f"{verb} {launch.title}") as activity:
            await self.close()
            if self.run and self._shared.output.end:
                self._shared.output.write_aside(f"[{verb} {launch.title}]")
            self._shared.sources.program_folders = backend.source_folders
            if launch.configured.into_libraries is not None:
                self.into_libraries = launch.configured.into_libraries
            breakpoints.reset()
            for location in breaks:
                await breakpoints.ensure(actor, location)
            stop_on_entry = launch.stop_on_entry
            if stop_on_entry is None:
                has_breakpoints = any(each.enabled and not each.is_restored for each in breakpoints)
                stop_on_entry = backend.prefers_entry_stop and not has_breakpoints
            if stop_on_entry and backend.entry:
                stop_on_entry = False
                await breakpoints.aim_at(backend.entry, Reason.ENTRY)
            self._gate.begin_move(activity)
            if unhonoured := launch.configured.unhonoured:
                self._gate.notice(
                    f"not honoured in {launch.configured.name}: {'; '.join(unhonoured)}"
                )
            backend.resize_terminal(*self.terminal_size)
            self.run = Run(launch, backend, self._shared)
            self.run.start(stop_on_entry=stop_on_entry)

    async def terminate(self, actor: Actor) -> None:
        run = self.live_run()
        text = f"{'left' if run.launch.is_attach else 'ended'} {run.launch.title}"
        async with self._gate.admit(actor, Effect.CHANGES, text) as activity:
            self._gate.begin_move(activity)
            await run.end()

    async def close(self) -> None:
        if self.run:
            await self.run.end()

    async def resume(self, actor: Actor, to: Location | BreakpointSpec | None = None) -> None:
        """Continue, and with it every other process whose stop has been seen."""
        stop, run = self.current_stop(), self.live_run()
        verb, place = ("traced", to.location) if isinstance(to, BreakpointSpec) else ("ran to", to)
        text = f"{verb} {describe_location(place, self._shared.sources)}" if place else "continued"
        self._gate.check_in_step(actor)
        async with self._gate.admit(actor, Effect.RUNS_CODE, text) as activity:
            await stop.snapshot.debuggee.check_move(Move.CONTINUE)
            await self._shared.history.complete()
            self._check_unmoved(stop)
            await self._shared.breakpoints.aim_at(to)
            await self._check_destination(is_trace=isinstance(to, BreakpointSpec))
            self._check_unmoved(stop)
            self._gate.begin_move(activity)
            seen = [target for target in run.targets if target.stop and not target.stop.is_news]
            await asyncio.gather(*(target.move() for target in seen))

    async def _check_destination(self, *, is_trace: bool) -> None:
        aim = self._shared.breakpoints.destination
        if not (aim and aim.binding) or aim.binding.bound or aim.binding.is_pending:
            return
        # LLDB gives no cause, and may yet find the place in a library that is loaded later.
        if is_trace or aim.binding.message:
            await self._shared.breakpoints.aim_at(None)
            what = "the trace" if is_trace else "that place"
            raise DebugError(f"Nothing was run, since {what} is {aim.trouble}")

    async def step(
        self,
        actor: Actor,
        move: Move,
        thread: Thread | None = None,
        into_libraries: bool | None = None,
        aim: int | None = None,
    ) -> None:
        stop = self.current_stop(thread)
        thread = thread or stop.thread
        self._gate.check_in_step(actor)
        async with self._gate.admit(actor, Effect.RUNS_CODE, move.value) as activity:
            await stop.snapshot.debuggee.check_move(move)
            await self._shared.history.complete()
            await self._shared.breakpoints.aim_at(None)
            origin = await stop.snapshot.stack(thread.id)
            if into_libraries is None:
                # From inside a library, skipping libraries would turn every step into a step out.
                is_inside = bool(origin.items and origin.items[0].is_library)
                into_libraries = self.into_libraries or (is_inside and not stop.index)
            if stop is not self.stop and stop is thread.target.stop:
                self.live_run().focus(stop)
            self._check_unmoved(stop)
            self._gate.begin_move(activity)
            try:
                await thread.target.move(Stride(move, thread.id, origin, into_libraries, aim))
            except DebugError as error:
                self._gate.conclude_move(str(error))
                raise

    def _check_unmoved(self, stop: Stop) -> None:
        if self.current_stop() is not stop:
            raise DebugError("Someone else has just moved the program; look where it is first.")

    async def pause(self, actor: Actor) -> None:
        run = self.live_run()
        running = [target for target in run.targets if target.state is State.RUNNING]
        if not running and self.state is not State.RUNNING:
            raise refusal(self.state)
        async with self._gate.admit(actor, Effect.CHANGES, "paused") as activity:
            self._gate.begin_move(activity)
            await asyncio.gather(*(target.pause() for target in running))

    async def wait(self, timeout: float | None) -> bool:
        """Wait for the program to stop or end. Holds no lock, so pause and terminate work."""
        return await self._shared.events.until(lambda: not self.state.is_moving, timeout)

    async def send_input(self, actor: Actor, text: str) -> None:
        backend = self.live_run().backend
        async with self._gate.admit(actor, Effect.CHANGES, f"typed {text!r}"):
            backend.send_input(text)

    def resize_terminal(self, columns: int, lines: int) -> None:
        self.terminal_size = columns, lines
        if self.run:
            self.run.backend.resize_terminal(columns, lines)

    async def set_into_libraries(self, actor: Actor, wanted: bool) -> None:
        text = f"made steps {'enter' if wanted else 'skip'} library code"
        async with self._gate.admit(actor, Effect.CHANGES, text):
            self.into_libraries = wanted
