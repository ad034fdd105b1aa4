"""The target of a cdb or kd, in the session's terms."""

import asyncio
import contextlib
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from dbgtui.backends.cdb import grammar, parsers
from dbgtui.backends.cdb.breakpoints import CdbBreakpoints
from dbgtui.backends.cdb.engine import SETTLING_SECONDS, Engine
from dbgtui.backends.cdb.follower import Follower
from dbgtui.backends.cdb.machine import CdbMachine
from dbgtui.backends.cdb.variables import CdbVariables, view_of
from dbgtui.backends.cdb.views import View, Views, unreadable
from dbgtui.backends.dumps import Dump
from dbgtui.backends.path_map import PathMap
from dbgtui.session.backend import Binding, BreakpointSpec, Halt, RunListener
from dbgtui.session.errors import DebugError
from dbgtui.session.extras import Extras
from dbgtui.session.locations import Group
from dbgtui.session.model import Ending, Feature, Frame, Launch, Move, Page, Variable

_COUNTED_FRAMES = 1_000
_LEAVING_SECONDS = 3
_LEAVE_THE_SERVER = "\x02"
# `l+t` makes a step a line long, and `l-t` an instruction.
_MOVES = {
    Move.CONTINUE: "g",
    Move.OVER: "l+t; p",
    Move.IN: "l+t; t",
    Move.OUT: "gu",
    Move.INSTRUCTION: "l-t; t",
}


@dataclass(frozen=True)
class Surroundings:
    listener: RunListener
    launch: Launch
    dump: Dump | None
    stop_on_entry: bool
    end: Callable[[Ending], None]


class CdbExtras(Extras):
    def as_test(self, expression: str) -> str:
        return expression

    def exception_filters(self) -> Mapping[str, str]:
        return {"eh": "C++ exceptions", "clr": ".NET exceptions", "ld": "A module is loaded"}


class CdbDebuggee:
    features = frozenset(Feature) - {Feature.STEP_BACK, Feature.LOADED_SOURCES}
    debugger = "cdb"
    has_command_line = True
    symbols = None
    """The engine's own `x`, `ln` and `dt` serve."""

    def __init__(self, surroundings: Surroundings, paths: PathMap, timeout: float) -> None:
        self.name = "the target"
        self.surroundings = surroundings
        self.paths = paths
        self.follower = Follower(self)
        self.engine = Engine(self.follower, timeout)
        self.windbg = self.views = Views(self.engine)
        self.variables = CdbVariables(self.views)
        self.machine = CdbMachine(self.engine, self.variables)
        self.breakpoints = CdbBreakpoints(self)
        self.extras = CdbExtras(self.debugger)
        self.has_quit = False
        self.listener = surroundings.listener.add_process(self)

    def require(self, feature: Feature) -> None:
        if feature not in self.features:
            raise DebugError(f"cdb cannot {feature.value}; use another way.")

    async def check_move(self, move: Move) -> None:
        if self.surroundings.dump:
            raise DebugError("A dump cannot run; look at its stacks and values, or launch anew.")
        if move not in _MOVES:
            self.require(Feature.STEP_BACK)

    async def set_breakpoints(
        self, group: Group, specs: Sequence[BreakpointSpec]
    ) -> Sequence[Binding]:
        return await self.breakpoints.set(group, specs)

    def break_for_a_moment(self) -> None:
        """cdb takes breakpoints only at a stop. The session lets a halt for no breakpoint pass."""
        if self.engine.is_busy and self.engine.absence.may_go_on:
            self.follower.tasks.start(self.engine.break_in(for_a_moment=True))

    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None:
        if move is not Move.CONTINUE:
            await self.views.move(_MOVES[move], thread, may_go_on=True)
        else:  # After an exception's second chance, `g` would only bring it about again.
            go = "gn" if self.follower.event.is_second_chance else "g"
            await self.views.move(go, None, may_go_on=True)

    async def pause(self) -> None:
        await self.engine.break_in()

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        """Conditions are tried here, so that they are C++ and a faulty one is never silent."""
        if not halt.breakpoints:
            return halt
        hits, detail = [], ""
        for key in halt.breakpoints:
            placed, value = self.breakpoints.placed.get(key), "true"
            try:
                if placed and placed.condition:
                    value = (await self.evaluate(placed.condition, top)).value
            except DebugError as error:
                if self.engine.is_busy:
                    raise
                detail = f"Its condition failed: {error}"
            if value.partition(" ")[0] not in ("false", "0", "0x0"):
                hits.append(key)
        return dataclasses.replace(halt, breakpoints=hits, detail=detail)

    async def threads(self) -> Mapping[int, str]:
        if self.engine.is_busy:
            return {}
        if self.engine.framer.is_kernel:
            count = parsers.processors(await self.engine.ask("vertarget"))
            numbers = range(count) if count else [self.engine.framer.thread]
            return {number: f"processor {number}" for number in numbers}
        answer = await self.engine.ask("~")
        if not (rows := parsers.threads(answer)):
            raise unreadable("~", answer)
        return {
            row.number: f"~{row.number} {row.process_id:x}.{row.thread_id:x} {row.name}".rstrip()
            for row in rows
        }

    async def system_ids(self, thread: int) -> tuple[int | None, int | None]:
        rows = (row for row in parsers.threads(await self.engine.ask("~")) if row.number == thread)
        return next(((row.process_id, row.thread_id) for row in rows), (None, None))

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        command = f"kn {start + count + _COUNTED_FRAMES:#x}"
        answer = await self.views.look(command, View(thread))
        rows = parsers.stack(answer)
        if not rows or [row.number for row in rows] != list(range(len(rows))):
            raise unreadable(command, answer)
        address = parsers.program_counter(await self.views.look("r", View(thread)))
        frames = []
        for index, row in enumerate(rows[: start + count]):
            path = self.paths.local_file(row.file) if row.file else None
            origin = row.file or row.site.partition("!")[0].partition("+")[0]
            view = View(thread, index)
            frames.append(Frame(view, row.function, path, row.line, origin, not path, address))
            address = address if row.return_address is None else row.return_address
        return Page(frames[start:], start, len(rows))

    async def scopes(self, frame: Frame) -> Sequence[Variable]:
        return self.variables.scopes(frame)

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        return await self.variables.children(parent, start, count)

    async def evaluate(self, expression: str, frame: Frame) -> Variable:
        return await self.variables.evaluate(expression, view_of(frame))

    async def assign(self, variable: Variable, value: str, frame: Frame) -> None:
        await self.variables.assign(variable, value, view_of(frame))

    async def raw_command(self, command: str, frame: Frame | None) -> str:
        grammar.check(command, is_shared=bool(self.surroundings.launch.connect))
        view = frame.handle if frame and isinstance(frame.handle, View) else None
        self.has_quit = grammar.quits(command)
        if self.has_quit or (grammar.moves(command) and not self.surroundings.dump):
            await self.views.move(
                command, view.thread if view else None, may_go_on=grammar.only_goes(command)
            )
            return ""
        answer = await self.views.run(command, view)
        await self.follower.catch_up()
        return answer

    async def raw_request(self, request: str) -> str:
        raise DebugError("cdb does not speak DAP; send it WinDbg's commands.")

    async def let_go(self) -> None:
        """Leave a shared WinDbg as we found it, and any other target running."""
        launch, engine, absence = self.surroundings.launch, self.engine, self.engine.absence
        is_between = absence.may_go_on or (self.follower.may_pass and self.listener.is_running)
        was_running = absence.is_move if engine.is_busy else is_between
        self.follower.is_leaving = True
        self.surroundings.listener.leaving()
        with contextlib.suppress(DebugError, TimeoutError):
            async with asyncio.timeout(_LEAVING_SECONDS):
                if was_running and (launch.pid is not None or self.breakpoints.has_own):
                    await engine.break_in()
                    while engine.is_busy:
                        await asyncio.sleep(0.01)
                await self.breakpoints.remove_own()
        if engine.is_busy:
            return
        engine.heeded = engine.interruptions
        with contextlib.suppress(DebugError):
            if launch.pid is not None or launch.kernel or was_running:
                await engine.move("g" if launch.pid is None else "qd", may_go_on=False)
            else:
                engine.write(_LEAVE_THE_SERVER)  # Never `q`, which may end it for everyone.
            await asyncio.sleep(SETTLING_SECONDS)
