"""Starting a program: alone, beside others, or in the place of its last run."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from dbgtui.session.backend.backend import Backend, Debuggers
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import Actor
from dbgtui.session.base.tasks import Tasks
from dbgtui.session.execution.runs.programs import Programs
from dbgtui.session.execution.runs.run import Run
from dbgtui.session.execution.state.output import Output
from dbgtui.session.execution.state.parts import SessionParts
from dbgtui.session.execution.state.states import State, refusal
from dbgtui.session.gate.activity import Effect
from dbgtui.session.source.locations import Location, parse_location
from dbgtui.session.source.sources import Sources

_COMPANION_SECONDS = 30
"""A program of a compound waits this long for the one before it to have started."""


class _Prepared(NamedTuple):
    launch: Launch
    backend: Backend
    output: Output


class Launcher:
    def __init__(self, parts: SessionParts, debuggers: Debuggers, programs: Programs) -> None:
        self._parts = parts
        self._gate = parts.gate
        self._debuggers = debuggers
        self._programs = programs
        self._changing_run = asyncio.Lock()
        self._build: asyncio.Task[Launch] | None = None
        self.launches = Tasks()
        """A launch runs among these tasks if its caller may leave before the build has ended."""

    @property
    def is_building(self) -> bool:
        return self._build is not None and not self._build.done()

    @property
    def has_build(self) -> bool:
        """A build counts until its launch has taken the result, even if it has just ended."""
        return self._build is not None

    async def give_up_build(self, actor: Actor) -> None:
        build = self._build
        async with self._gate.admit(actor, Effect.CHANGES, "gave up the build"):
            if not (build and build.cancel()):
                raise DebugError("The build has just ended; terminate again for the program.")
            await asyncio.wait([build])

    async def close(self) -> None:
        self.launches.cancel()
        if build := self._build:
            build.cancel()
            await asyncio.wait([build])

    async def launch(
        self,
        actor: Actor,
        launch: Launch,
        breakpoints: Sequence[str] = (),
        *,
        replace: bool = False,
        add: bool = False,
    ) -> None:
        """Start a program. A launch that proves faulty leaves the running programs untouched."""
        # Permission is asked this early because checking a launch runs its interpreter.
        for program in (launch, *launch.configured.companions):
            await self._gate.permissions.require(actor, f"launch {program.title}")
        async with self._changing_run:
            if (live := self._programs.live) and not (replace or add):
                raise DebugError(
                    f"{live[0].launch.title} is still being debugged; terminate it first, "
                    "or launch with replace, or with add to debug both."
                )
            beside, events = add and bool(live), self._parts.events
            first = await self._prepare(launch, Output(events) if beside else self._parts.output)
            others = [
                await self._prepare(companion, Output(events))
                for companion in launch.configured.companions
            ]
            sources = Sources(self._parts.sources.workspace, launch.folder)
            sources.program_folders = [
                folder
                for prepared in (first, *others)
                for folder in prepared.backend.source_folders
            ]
            locations = [parse_location(text, sources) for text in breakpoints]
            await self._begin(actor, first, locations, beside=beside)
            for other in others:
                await self._parts.events.until(self._have_all_started, _COMPANION_SECONDS)
                await self._begin(actor, other, beside=True, takes_focus=False)

    def _have_all_started(self) -> bool:
        return all(run.state is not State.STARTING for run in self._programs.runs)

    async def restart(self, actor: Actor, run: Run | None = None, **changes: object) -> None:
        if (run := run or self._programs.focused) is None:
            raise refusal(State.EMPTY)
        # While we wait, the focus may move, and another restart may put a new run in this place.
        place = self._programs.runs.index(run)
        await self._gate.permissions.require(actor, "restart")
        async with self._changing_run:
            run = self._programs.runs[: place + 1][-1]
            launch = run.launch.changed(**changes)
            if launch.lends_terminal:
                raise DebugError("dbgtui did not start this program; quit, and run it again.")
            if launch.is_attach and launch.record:
                raise DebugError("What was attached to cannot be recorded; launch it instead.")
            if launch.is_attach:
                await run.end()  # A process can have only one debugger.
            prepared = await self._prepare(launch, run.output)
            await self._begin(actor, prepared, beside=self._programs.are_several, instead_of=run)

    async def _prepare(self, launch: Launch, output: Output) -> _Prepared:
        if launch.configured.build and output is not self._programs.output:
            # The build's output goes to a log that is not on screen.
            self._gate.notice(f"building {launch.title}")
        self._build = build = asyncio.create_task(self._debuggers.build(launch, output.write))
        try:
            await asyncio.wait([build])
        finally:
            self._build = None
            if not build.cancelling():
                build.cancel()
        if build.cancelled():
            raise DebugError("The build was given up, so nothing was started.")
        return _Prepared(build.result(), await self._debuggers.prepare(build.result()), output)

    async def _begin(
        self,
        actor: Actor,
        prepared: _Prepared,
        breaks: Sequence[Location] = (),
        *,
        beside: bool,
        instead_of: Run | None = None,
        takes_focus: bool = True,
    ) -> None:
        """Start the run of a prepared launch. The other programs end, unless `beside` is set."""
        launch, backend, output = prepared
        breakpoints, programs = self._parts.breakpoints, self._programs
        text = f"{'restarted' if instead_of else launch.verbs[0]} {launch.title}"
        async with self._gate.admit(actor, Effect.RUNS_CODE, text) as activity:
            self._parts.visit.leave()
            if instead_of or not beside:
                await (instead_of if instead_of and beside else programs).end()
            if programs.focused and output.end:
                output.write_aside(f"[{text}]")
            if not beside:
                programs.start_afresh()
            backends = [*(other.backend for other in programs.runs), backend]
            folders = dict.fromkeys(
                folder for run_backend in backends for folder in run_backend.source_folders
            )
            self._parts.sources.program_folders = list(folders)
            if launch.configured.into_libraries is not None:
                self._parts.step_options.into_libraries = launch.configured.into_libraries
            if programs.live:
                await breakpoints.reset_unused()
            else:
                breakpoints.reset()
            for location in breaks:
                await breakpoints.ensure(actor, location)
            run = programs.add(
                launch, backend, output, instead_of=instead_of, takes_focus=takes_focus
            )
            self._gate.begin_move(activity, [run])
            if unhonoured := launch.configured.unhonoured:
                self._gate.notice(
                    f"not honoured in {launch.configured.name}: {'; '.join(unhonoured)}"
                )
            run.start(stop_on_entry=self._stops_on_entry(launch, backend))

    def _stops_on_entry(self, launch: Launch, backend: Backend) -> bool:
        if launch.stop_on_entry is not None:
            return launch.stop_on_entry
        has_breakpoints = any(
            breakpoint.enabled and not breakpoint.is_restored
            for breakpoint in self._parts.breakpoints
        )
        return backend.prefers_entry_stop and not has_breakpoints
