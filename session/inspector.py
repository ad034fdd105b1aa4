"""The operations that look into a stopped program, and the person's place in it."""

import contextlib
import re
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass

from dbgtui.session.activity import Effect
from dbgtui.session.control import Control
from dbgtui.session.errors import DebugError, NoAnswerError, StaleStopError
from dbgtui.session.events import Answered, Event, LookedAt, SelectionChanged, ValuesChanged
from dbgtui.session.model import PERSON, Actor, Frame, Page
from dbgtui.session.paths import walk
from dbgtui.session.run import Shared
from dbgtui.session.snapshot import FRAMES_PER_FETCH, Value
from dbgtui.session.states import State
from dbgtui.session.stop import Stop, Thread
from dbgtui.session.tasks import Tasks
from dbgtui.session.text import clip

_KEPT_RESULTS = 5
_MAY_CHANGE_STACK = re.compile(r"\b(?:ret|j(?:ump)?\b|[re]?(?:pc|ip|sp|bp)\b)")
"""Without running. After a command that runs, a look at the stack would race with its events."""
_is_answering = ContextVar("is_answering", default=False)


@dataclass(frozen=True)
class Viewpoint:
    """One frame of one thread at one stop."""

    stop: Stop
    thread: Thread
    index: int
    frame: Frame

    @classmethod
    def of(cls, stop: Stop) -> "Viewpoint":
        return cls(stop, stop.thread, stop.index, stop.frame)


class Inspector:
    def __init__(self, shared: Shared, control: Control) -> None:
        self._gate = shared.gate
        self._events = shared.events
        self._control = control
        self._chosen: Viewpoint | None = None
        self._tasks = Tasks()
        self.watches: list[str] = []
        self._results: list[Value] = []
        self._events.subscribe(self._notice)

    def _notice(self, event: Event) -> None:
        if isinstance(event, LookedAt):
            self._tasks.start(self._follow(event))

    async def _follow(self, view: LookedAt) -> None:
        self.select(await self.viewpoint(await self.thread(view.thread), view.frame))

    @property
    def selection(self) -> Viewpoint | None:
        """What the person is looking at. Each new stop resets it; no agent moves it."""
        stop = self._control.stop
        if stop is None:
            return None
        return self._chosen if self._chosen and self._chosen.stop is stop else Viewpoint.of(stop)

    @property
    def results(self) -> list[Value]:
        """What the person has evaluated at this stop, and can open."""
        return [each for each in self._results[-_KEPT_RESULTS:] if each.snapshot.is_current]

    def selected(self) -> Viewpoint:
        return self.selection or Viewpoint.of(self._control.current_stop())

    def select(self, viewpoint: Viewpoint) -> None:
        if viewpoint.stop.snapshot.is_current:
            self._chosen = viewpoint
            if viewpoint.stop is not self._control.stop:
                self._control.live_run().focus(viewpoint.stop)
            self._events.emit(SelectionChanged())

    async def thread(self, number: int) -> Thread:
        threads = await self._control.live_run().threads()
        for thread in threads:
            if thread.number == number:
                return thread
        known = ", ".join(f"{thread.number} ({name})" for thread, name in list(threads.items())[:9])
        raise DebugError(f"There is no thread {number}; name one of {known}.")

    async def viewpoint(self, thread: Thread | None = None, index: int | None = None) -> Viewpoint:
        """A frame by its index. The defaults are the thread and the frame of the stop."""
        stop = self._control.current_stop(thread)
        thread = thread or stop.thread
        if index is None:
            index = stop.index if thread == stop.thread else 0
        return Viewpoint(stop, thread, index, await stop.snapshot.frame(thread.id, index))

    async def stack(self, actor: Actor, thread: Thread, start: int, count: int) -> Page[Frame]:
        snapshot = self._control.current_stop(thread).snapshot
        async with self._gate.admit(actor, Effect.READS, f"read thread {thread.number}'s stack"):
            return await snapshot.stack(thread.id, start, count)

    async def stacks(
        self, actor: Actor, threads: Iterable[Thread], start: int, count: int
    ) -> dict[Thread, Page[Frame] | DebugError]:
        """Of those that are stopped. One that cannot be read does not cost the others."""
        results: dict[Thread, Page[Frame] | DebugError] = {}
        async with self._gate.admit(actor, Effect.READS, "read every thread's stack"):
            for thread in threads:
                try:
                    if stop := thread.target.stop:
                        results[thread] = await stop.snapshot.stack(thread.id, start, count)
                except (StaleStopError, NoAnswerError):
                    raise
                except DebugError as error:
                    results[thread] = error
        return results

    async def scopes(self, at: Viewpoint) -> Sequence[Value]:
        return await at.stop.snapshot.scopes(at.frame)

    async def lookup(self, actor: Actor, at: Viewpoint, path: str | None) -> Value:
        """The variable at a path; without one, the scope of the locals."""
        async with self._gate.admit(actor, Effect.READS, f"looked at {path or 'the locals'}"):
            scopes = await self.scopes(at)
            if not scopes:
                raise DebugError("This frame has no variables; choose another frame.")
            return await walk(scopes, path) if path else scopes[0]

    async def evaluate(self, actor: Actor, at: Viewpoint, expression: str) -> Value:
        if not expression.strip():
            raise DebugError("The expression is empty; give one to evaluate.")
        async with self.asking(actor, "evaluated", expression) as answer:
            value = await at.stop.snapshot.evaluate(expression, at.frame)
            answer.append(value.variable.value)
            if actor == PERSON and value.variable.has_children:
                self._results = [*(it for it in self.results if it.path != value.path), value]
        return value

    async def assign(self, actor: Actor, value: Value, expression: str) -> None:
        snapshot = value.snapshot
        async with self.asking(actor, "set", f"{value.path} = {expression}"):
            await snapshot.write(
                lambda: snapshot.debuggee.assign(value.variable, expression, value.frame)
            )

    async def raw_command(
        self, actor: Actor, at: Viewpoint, command: str, effect: Effect = Effect.RUNS_CODE
    ) -> str:
        snapshot = at.stop.snapshot
        async with self.asking(actor, "ran", command, effect) as answer:
            try:
                answer.append(
                    await snapshot.write(lambda: snapshot.debuggee.raw_command(command, at.frame))
                )
            except DebugError as error:
                # A command that runs the program to its end may never get its answer.
                if isinstance(error, StaleStopError) or at.thread.target.state is not State.ENDED:
                    raise
        if _MAY_CHANGE_STACK.search(command) and not snapshot.debuggee.windbg:  # It is followed.
            await _heed_new_stack(at.stop)
        return "".join(answer)

    async def raw_request(self, actor: Actor, request: str) -> str:
        stop, targets = self._control.stop, self._control.live_run().targets
        async with self.asking(actor, "sent", request) as answer:
            if stop:
                debuggee = stop.snapshot.debuggee
                answer.append(await stop.snapshot.write(lambda: debuggee.raw_request(request)))
            elif targets:
                answer.append(await targets[0].debuggee.raw_request(request))
            else:
                raise DebugError("The debugger has not connected yet; wait for it to start.")
        return answer[0]

    @contextlib.asynccontextmanager
    async def asking(
        self, actor: Actor, verb: str, question: str, effect: Effect = Effect.RUNS_CODE
    ) -> AsyncIterator[list[str]]:
        """Log a question that can run code together with its answer, a failure included."""
        failure = None
        async with self._gate.admit(actor, effect, f"{verb} {question}") as activity:
            try:
                with self.answering(actor, question) as answer:
                    yield answer
            except DebugError as error:
                failure, answer = error, [str(error)]
            activity.outcome = clip("".join(answer), 200)
        self._events.emit(ValuesChanged())
        if failure:
            raise failure

    @contextlib.contextmanager
    def answering(self, actor: Actor, question: str) -> Iterator[list[str]]:
        """Tell the console of a question and its answer, but not of those asked on the way."""
        answer: list[str] = []
        is_outermost, token = not _is_answering.get(), _is_answering.set(True)
        try:
            yield answer
        except DebugError as error:
            if is_outermost:
                self._events.emit(Answered(actor, question, str(error), failed=True))
            raise
        finally:
            _is_answering.reset(token)
        if is_outermost:
            self._events.emit(Answered(actor, question, "".join(answer), failed=False))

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
                if not at.stop.snapshot.is_current:
                    raise
                results[expression] = error
        return results


async def _heed_new_stack(stop: Stop) -> None:
    """A command such as gdb's `return` changes the stack, and no event tells of it."""

    def outline(stack: Page[Frame]) -> object:
        return [(frame.function, frame.line, frame.address) for frame in stack.items]

    snapshot = stop.snapshot
    with contextlib.suppress(DebugError):  # It has set the program going.
        now = await snapshot.read(
            object(), lambda: snapshot.debuggee.stack(stop.thread.id, 0, FRAMES_PER_FETCH)
        )
        if outline(now) != outline(stop.stack):
            stop.thread.target.look_again()
