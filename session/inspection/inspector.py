"""The operations that look into a stopped program, and the person's place in it."""

import contextlib
import dataclasses
from collections.abc import Iterable

from dbgtui.session.backend import capabilities
from dbgtui.session.base.errors import DebugError, NoAnswerError, StaleStopError
from dbgtui.session.base.events import Event, LookedAt, SelectionChanged, ValuesChanged
from dbgtui.session.base.model import PERSON, Actor, Frame, Page
from dbgtui.session.base.tasks import Tasks
from dbgtui.session.execution.control import Control
from dbgtui.session.execution.state.parts import SessionParts
from dbgtui.session.execution.state.process import Stop, Thread
from dbgtui.session.execution.state.snapshot import Value
from dbgtui.session.gate.activity import Effect
from dbgtui.session.inspection.paths import walk
from dbgtui.session.inspection.questions import Questions
from dbgtui.session.inspection.viewpoint import Viewpoint

_KEPT_RESULTS = 5


class Inspector:
    def __init__(self, parts: SessionParts, control: Control, questions: Questions) -> None:
        self._gate = parts.gate
        self._events = parts.events
        self._control = control
        self._questions = questions
        self._chosen: Viewpoint | None = None
        self._tasks = Tasks()
        self.watches: list[str] = []
        self._results: list[Value] = []
        self._events.subscribe(self._notice)

    def _notice(self, event: Event) -> None:
        if isinstance(event, LookedAt):
            self._tasks.start(self._follow(event))

    async def _follow(self, event: LookedAt) -> None:
        self.select(await self.viewpoint(await self.thread(event.thread), event.frame))

    @property
    def selection(self) -> Viewpoint | None:
        """Return what the person is looking at. Each new stop resets it, and no agent moves it."""
        stop = self._control.stop
        if stop is None:
            return None
        return self._chosen if self._chosen and self._chosen.stop is stop else Viewpoint.of(stop)

    @property
    def results(self) -> list[Value]:
        """Return the values that the person has evaluated at this stop, and can open."""
        return [result for result in self._results[-_KEPT_RESULTS:] if result.is_current]

    def selected(self) -> Viewpoint:
        return self.selection or Viewpoint.of(self._control.current_stop())

    def select(self, viewpoint: Viewpoint) -> None:
        is_other_time = self._control.programs.visit.stop not in (None, viewpoint.stop)
        if viewpoint.stop.is_current and not is_other_time:
            self._chosen = viewpoint
            if viewpoint.stop is not self._control.stop:
                self._control.programs.focus(viewpoint.stop)
            self._events.emit(SelectionChanged())

    async def thread(self, number: int) -> Thread:
        threads = await self._control.threads()
        for thread in threads:
            if thread.number == number:
                return thread
        processes = dict.fromkeys(thread.process for thread in threads)
        for stop in filter(None, (process.stop for process in processes)):
            for of_task in filter(None, map(stop.thread_of, await stop.tasks())):
                if of_task.number == number:
                    return of_task
        known = ", ".join(f"{thread.number} ({name})" for thread, name in list(threads.items())[:9])
        raise DebugError(f"There is no thread {number}; name one of {known}.")

    async def viewpoint(self, thread: Thread | None = None, index: int | None = None) -> Viewpoint:
        """Return the viewpoint of a frame. The defaults are the stop's own thread and frame."""
        stop = self._control.current_stop(thread)
        thread = thread or stop.thread
        if index is None:
            index = stop.index if thread == stop.thread else await _first_frame(stop, thread)
        return Viewpoint(stop, thread, index, await stop.snapshot.frame(thread.id, index))

    async def stack(self, actor: Actor, thread: Thread, start: int, count: int) -> Page[Frame]:
        snapshot = self._control.current_stop(thread).snapshot
        async with self._gate.admit(actor, Effect.READS, f"read thread {thread.number}'s stack"):
            return await snapshot.stack(thread.id, start, count)

    async def stacks(
        self, actor: Actor, threads: Iterable[Thread], start: int, count: int
    ) -> dict[Thread, Page[Frame] | DebugError]:
        """Return the stacks of the stopped threads. A stack that cannot be read gives its error."""
        results: dict[Thread, Page[Frame] | DebugError] = {}
        async with self._gate.admit(actor, Effect.READS, "read every thread's stack"):
            for thread in threads:
                try:
                    if stop := thread.process.stop:
                        results[thread] = await stop.snapshot.stack(thread.id, start, count)
                except (StaleStopError, NoAnswerError):
                    raise
                except DebugError as error:
                    results[thread] = error
        return results

    async def lookup(self, actor: Actor, at: Viewpoint, path: str | None) -> Value:
        """Return the variable at a path, or without a path, the scope of the locals."""
        async with self._gate.admit(actor, Effect.READS, f"looked at {path or 'the locals'}"):
            scopes = await at.scopes()
            if not scopes:
                raise DebugError("This frame has no variables; choose another frame.")
            return await walk(scopes, path) if path else scopes[0]

    async def evaluate(self, actor: Actor, at: Viewpoint, expression: str) -> Value:
        if not expression.strip():
            raise DebugError("The expression is empty; give one to evaluate.")
        async with self._questions.asking(actor, "evaluated", expression) as answer:
            output, snapshot = self._control.programs.output, at.stop.snapshot
            mark = output.mark
            value = await snapshot.evaluate(expression, at.frame)
            printed = [n for n in output.unread(mark) if n >= output.first]
            answer += [f"{output.plain(n)}\n" for n in printed if actor == PERSON]
            if not (answer and value.variable.value == "None"):
                answer.append(value.variable.value + value.variable.caveat)
            keeper = at.process.debuggee.capabilities.get(capabilities.KEEP_RESULT)
            if keeper and actor == PERSON:
                await snapshot.write(lambda: keeper.keep_result(expression))
            if actor == PERSON and value.variable.has_children:
                self._results = [
                    *(result for result in self.results if result.path != value.path),
                    value,
                ]
        return value

    async def value_of(self, actor: Actor, at: Viewpoint, text: str) -> Value:
        """Return the value of a text.

        A path is walked so that no code runs, if that is possible.
        """
        with contextlib.suppress(DebugError):
            if not (value := await self.lookup(actor, at, text)).variable.is_lazy:
                return value
        async with self._gate.admit(actor, Effect.RUNS_CODE, f"evaluated {text}"):
            return await at.stop.snapshot.evaluate(text, at.frame)

    async def uncut(self, at: Viewpoint, value: Value) -> Value:
        """Return a value with its whole text, if the debugger has shortened it."""
        variable, whole = (
            value.variable,
            at.process.debuggee.capabilities.get(capabilities.WHOLE_VALUES),
        )
        if whole is None or not variable.is_cut:
            return value
        text = await value.snapshot.read(
            (value, "whole"), lambda: whole.whole_text(variable, value.frame)
        )
        return dataclasses.replace(value, variable=dataclasses.replace(variable, value=text))

    async def whole_text(self, actor: Actor, at: Viewpoint, text: str) -> str:
        """Return a value's text without the debugger's cuts, where the debugger can give that.

        A path is walked, so that no code runs. Anything else is evaluated.
        """
        whole = at.process.debuggee.capabilities.get(capabilities.WHOLE_VALUES)
        snapshot = at.stop.snapshot
        with contextlib.suppress(DebugError):
            value = await self.lookup(actor, at, text)
            if whole is None:
                return value.variable.value + value.variable.caveat
            if not (value.variable.is_lazy and actor == PERSON):
                return await snapshot.read(
                    (value, "whole"), lambda: whole.whole_text(value.variable, at.frame)
                )
        async with self._gate.admit(actor, Effect.RUNS_CODE, f"evaluated {text}"):
            try:
                if whole is None:
                    return (await snapshot.evaluate(text, at.frame)).variable.value
                return await snapshot.write(lambda: whole.whole_result(text, at.frame))
            finally:
                self._events.emit(ValuesChanged())

    async def assign(self, actor: Actor, at: Viewpoint, value: Value, expression: str) -> None:
        writer = at.process.debuggee.capabilities.require(capabilities.ASSIGN)
        async with self._questions.asking(actor, "set", f"{value.path} = {expression}"):
            await value.snapshot.write(
                lambda: writer.assign(value.variable, expression, value.frame)
            )

    async def watch(self, actor: Actor, expression: str) -> None:
        async with self._gate.admit(actor, Effect.RUNS_CODE, f"added the watch {expression}"):
            if expression not in self.watches:
                self.watches.append(expression)
        self._events.emit(ValuesChanged())

    async def unwatch(self, actor: Actor, expression: str) -> None:
        if expression not in self.watches:
            raise DebugError(f"{expression} is not watched; give a watch's exact text.")
        async with self._gate.admit(actor, Effect.CHANGES, f"removed the watch {expression}"):
            self.watches.remove(expression)
        self._events.emit(ValuesChanged())

    async def watched(self, at: Viewpoint) -> dict[str, Value | DebugError]:
        results: dict[str, Value | DebugError] = {}
        for expression in tuple(self.watches):
            try:
                results[expression] = await at.stop.snapshot.watch(expression, at.frame)
            except DebugError as error:
                if not at.stop.is_current:
                    raise
                results[expression] = error
        return results


async def _first_frame(stop: Stop, thread: Thread) -> int:
    """Choose a thread's frame to show. A waiting task is deep in a library, so show the user's."""
    if thread in await stop.process.threads():
        return 0
    frames = (await stop.stack_of(thread)).items
    return next((index for index, frame in enumerate(frames) if not frame.is_library), 0)
