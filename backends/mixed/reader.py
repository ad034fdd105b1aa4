"""The reader that shows both sides as one stack, and reads each frame through the side that can."""

import asyncio
import contextlib
import dataclasses
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass

from dbgtui.backends.dap.reader import DapReader, FrameHandle
from dbgtui.backends.mixed.cpython.interpreter import PythonFrame
from dbgtui.backends.mixed.frozen import FROZEN, FrozenHandle, FrozenValues
from dbgtui.backends.mixed.sides import Sides
from dbgtui.backends.python.reader import EngineFrame, Handle
from dbgtui.session.backend import capabilities
from dbgtui.session.backend.reading import WholeValues
from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.model import Frame, Page, Variable

_MOST_FRAMES = 5_000
_MOST_COPIED = 1_000


@dataclass(frozen=True)
class Beneath:
    """A native frame at a stop of the engine's.

    The native debugger's handles last only while it holds the process, so the frame has to be found
    again for each read.
    """

    frame: Frame
    height: int
    """The frame is found again by the number of native frames beneath it."""

    async def found_by(self, reader: DapReader) -> Frame:
        """Find this frame in the native debugger, which must be holding the process."""
        thread = reader.handle_of(self.frame).thread
        outermost_first = (await reader.stack(thread, 0, _MOST_FRAMES)).items[::-1]
        now = outermost_first[self.height : self.height + 1]
        if not now or now[0].address != self.frame.address:
            raise DebugError("That thread runs on in C; set a breakpoint there to read it.")
        return now[0]


def is_python(frame: Frame) -> bool:
    return isinstance(frame.handle, PythonFrame | EngineFrame)


class MixedReader:
    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._native = sides.native.reader
        self._names: dict[int, str] = {}

    @property
    def _frozen(self) -> FrozenValues:
        self._sides.live_engine()
        assert self._sides.process
        return FrozenValues(self._sides.process.python)

    async def threads(self) -> Mapping[int, str]:
        sides = self._sides
        if sides.process is None:
            natives = await self._native.threads() if sides.is_native.is_set() else {}
            return {await sides.our_thread(native_id): name for native_id, name in natives.items()}
        if sides.engine_halt and not sides.is_native.is_set():
            self._names = dict(await sides.live_engine().reader.threads())
        return {
            ours: self._names.get(
                ours, "MainThread" if system_id == sides.process.pid else str(system_id)
            )
            for system_id, ours in sides.process.threads().items()
        }

    async def system_ids(self, thread: int) -> tuple[int | None, int | None]:
        sides = self._sides
        return sides.process.pid if sides.process else sides.native.pid, sides.system_id(thread)

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        return Page.cut(await self.frames(thread), start, count)

    async def frames(self, thread: int) -> list[Frame]:
        sides, process = self._sides, self._sides.process
        if sides.is_native.is_set() or process is None:
            return await self._from_outside(thread, is_beneath=False)
        if thread not in process.python.threads().values() and thread in process.threads():
            return await self._from_outside(thread, is_beneath=True)  # The thread runs no Python.
        own = (await sides.live_engine().reader.stack(thread, 0, _MOST_FRAMES)).items
        is_task = thread not in process.threads().values()
        called: dict[int | None, list[Frame]] = {}
        above: list[Frame] = []
        for frame in [] if is_task else await self._from_outside(thread, is_beneath=True):
            if is_python(frame):
                called[frame.identity], above = above, []
            else:
                above.append(frame)
        if own and own[0].identity != next(iter(called), None):
            # The native frames that a step out has just left are still on the stack.
            called.pop(own[0].identity, None)
        # The engine's own list also has the frames that an exception has left.
        return [shown for frame in own for shown in (*called.pop(frame.identity, ()), frame)]

    async def _from_outside(self, thread: int, *, is_beneath: bool) -> list[Frame]:
        sides = self._sides
        async with sides.held():
            page = await self._native.stack(await sides.native_thread(thread), 0, _MOST_FRAMES)
            frames = [
                dataclasses.replace(frame, handle=Beneath(frame, height)) if is_beneath else frame
                for height, frame in enumerate(reversed(page.items))
            ][::-1]
            return sides.process.stack(thread, frames) if sides.process else frames

    @contextlib.asynccontextmanager
    async def native_frame(self, frame: Frame) -> AsyncIterator[Frame]:
        """Yield the frame as the native debugger knows it, and hold the process meanwhile."""
        async with self._sides.held():
            handle = frame.handle
            yield await handle.found_by(self._native) if isinstance(handle, Beneath) else frame

    async def scopes(self, frame: Frame) -> Sequence[Variable]:
        match frame.handle:
            case PythonFrame():
                return self._frozen.scopes(frame.handle)
            case EngineFrame():
                return await self._sides.live_engine().reader.scopes(frame)
            case Beneath():
                return [Variable("Locals", "", handle=frame.handle, has_children=True)]
        return await self._native.scopes(frame)

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        match parent.handle:
            case FrozenHandle():
                return self._frozen.children(parent, start, count)
            case Handle():
                return await self._sides.live_engine().reader.children(parent, start, count)
            case Beneath():
                async with self._sides.held():
                    native = await parent.handle.found_by(self._native)
                    scope = (await self._native.scopes(native))[0]
                    variables = (await self._native.children(scope, 0, _MOST_COPIED)).items
                    return Page.cut(list(map(self._copied, variables)), start, count)
        page = await self._native.children(parent, start, count)
        return Page(list(map(self._with_object, page.items)), page.start, page.total)

    def _with_object(self, variable: Variable) -> Variable:
        return self._frozen.with_object(variable) if self._sides.process else variable

    def _copied(self, variable: Variable) -> Variable:
        return dataclasses.replace(self._with_object(variable), handle=None, has_children=False)

    async def evaluate(self, expression: str, frame: Frame) -> Variable:
        match frame.handle:
            case PythonFrame():
                return self._frozen.evaluate(expression, frame.handle)
            case EngineFrame():
                return await self._evaluate_in_python(expression, frame)
        async with self.native_frame(frame) as native:
            result = await self._native.evaluate(expression, native)
            return self._with_object(result) if native is frame else self._copied(result)

    async def _evaluate_in_python(self, expression: str, frame: Frame) -> Variable:
        sides = self._sides
        answer = sides.tasks.start(sides.live_engine().reader.evaluate(expression, frame))
        crash = sides.tasks.start(sides.is_native.wait())
        await asyncio.wait([answer, crash], return_when=asyncio.FIRST_COMPLETED)
        crash.cancel()
        if not answer.done():
            raise EvaluationError("The program has stopped in C code before it was evaluated.")
        return answer.result()

    async def assign(self, variable: Variable, value: str, frame: Frame) -> None:
        match frame.handle:
            case PythonFrame():
                raise DebugError(FROZEN)
            case EngineFrame():
                await self._sides.live_engine().reader.assign(variable, value, frame)
            case Beneath():
                await self.evaluate(f"{variable.name} = {value}", frame)
            case _:
                await self._native.assign(variable, value, frame)

    async def whole_text(self, variable: Variable, frame: Frame) -> str:
        if isinstance(frame.handle, EngineFrame):
            return await self._sides.live_engine().reader.whole_text(variable, frame)
        whole = self._native_whole_values(frame)
        return await whole.whole_text(variable, frame) if whole else variable.value

    async def whole_result(self, expression: str, frame: Frame) -> str:
        if isinstance(frame.handle, EngineFrame):
            return await self._sides.live_engine().reader.whole_result(expression, frame)
        if whole := self._native_whole_values(frame):
            return await whole.whole_result(expression, frame)
        return (await self.evaluate(expression, frame)).value

    def _native_whole_values(self, frame: Frame) -> WholeValues | None:
        is_held = isinstance(frame.handle, FrameHandle)
        return self._sides.native.capabilities.get(capabilities.WHOLE_VALUES) if is_held else None
