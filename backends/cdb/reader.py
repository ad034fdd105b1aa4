"""Reading threads, stacks and variables under cdb."""

from collections.abc import Mapping, Sequence

from dbgtui.backends.cdb import parsers
from dbgtui.backends.cdb.engine import Engine
from dbgtui.backends.cdb.frames import FrameSwitcher, ThreadFrame, unreadable
from dbgtui.backends.cdb.variables import CdbVariables, thread_frame_of
from dbgtui.backends.path_map import PathMap
from dbgtui.session.base.model import Frame, Page, Variable

_COUNTED_FRAMES = 1_000


class CdbReader:
    def __init__(
        self, engine: Engine, frames: FrameSwitcher, variables: CdbVariables, paths: PathMap
    ) -> None:
        self._engine = engine
        self._frames = frames
        self._variables = variables
        self._paths = paths

    async def threads(self) -> Mapping[int, str]:
        if self._engine.is_busy:
            return {}
        if self._engine.framer.is_kernel:
            count = parsers.processors(await self._engine.ask("vertarget"))
            numbers = range(count) if count else [self._engine.framer.thread]
            return {number: f"processor {number}" for number in numbers}
        answer = await self._engine.ask("~")
        if not (rows := parsers.threads(answer)):
            raise unreadable("~", answer)
        return {
            row.number: f"~{row.number} {row.process_id:x}.{row.thread_id:x} {row.name}".rstrip()
            for row in rows
        }

    async def system_ids(self, thread: int) -> tuple[int | None, int | None]:
        rows = (row for row in parsers.threads(await self._engine.ask("~")) if row.number == thread)
        return next(((row.process_id, row.thread_id) for row in rows), (None, None))

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        command = f"kn {start + count + _COUNTED_FRAMES:#x}"
        answer = await self._frames.look(command, ThreadFrame(thread))
        rows = parsers.stack(answer)
        if not rows or [row.number for row in rows] != list(range(len(rows))):
            raise unreadable(command, answer)
        address = parsers.program_counter(await self._frames.look("r", ThreadFrame(thread)))
        frames = []
        for index, row in enumerate(rows[: start + count]):
            path = self._paths.local_file(row.file) if row.file else None
            origin = row.file or row.site.partition("!")[0].partition("+")[0]
            thread_frame = ThreadFrame(thread, index)
            frames.append(
                Frame(thread_frame, row.function, path, row.line, origin, not path, address)
            )
            address = address if row.return_address is None else row.return_address
        return Page(frames[start:], start, len(rows))

    async def scopes(self, frame: Frame) -> Sequence[Variable]:
        return self._variables.scopes(frame)

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        return await self._variables.children(parent, start, count)

    async def evaluate(self, expression: str, frame: Frame) -> Variable:
        return await self._variables.evaluate(expression, thread_frame_of(frame))

    async def assign(self, variable: Variable, value: str, frame: Frame) -> None:
        await self._variables.assign(variable, value, thread_frame_of(frame))
