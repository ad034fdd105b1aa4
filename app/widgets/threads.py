"""The processes, threads and asyncio tasks. The pane appears when there is more than one."""

from collections.abc import Sequence
from itertools import groupby

from dbgtui.app.styles import Span
from dbgtui.app.widgets.rows import CommandRequested, CursorRows
from dbgtui.session.backend.reading import AsyncTask
from dbgtui.session.base.events import SelectionChanged, StateChanged, ThreadsChanged
from dbgtui.session.base.model import Frame, Reason
from dbgtui.session.base.text import plural
from dbgtui.session.execution.state.process import Process, Thread
from dbgtui.session.inspection.locks import lock_waits
from dbgtui.session.session import Session

_PLACED_THREADS = 64


class ThreadList(CursorRows):
    FOLLOWS = (StateChanged, SelectionChanged, ThreadsChanged)
    IS_MINOR = True
    BORDER_TITLE = "Threads"

    def __init__(self, session: Session) -> None:
        super().__init__(session, classes="pane")
        self._rows: list[tuple[Thread | AsyncTask, list[Span]]] = []
        self._places: dict[Thread, str] = {}
        self._selected: Thread | None = None

    async def catch_up(self) -> None:
        control = self.session.control
        names = await control.threads() if control.state.is_live or control.programs.live else {}
        at = self.session.inspector.selection
        before, self._selected = self._selected, at.thread if at else None
        shows_processes = control.programs.names_processes and not control.programs.visit.stop
        tasks = await self._look_closer(list(names))
        self._rows = []
        for process, group in groupby(names, key=lambda thread: thread.process):
            threads = list(group)
            # A running process has no stacks to choose among, so its heading says it all.
            is_folded = shows_processes and (process.stop is None or len(threads) == 1)
            if shows_processes:
                self._rows.append((threads[0], self._process_row(process, threads, is_folded)))
            if not is_folded:
                self._rows += [(each, self._thread_row(each, names[each])) for each in threads]
        self._rows += [(task, self._task_row(task)) for task in tasks]
        self.set_row_count(len(self._rows))
        self.display = len(self._rows) > 1 or (shows_processes and bool(self._rows))
        chosen = [index for index, (thread, _) in enumerate(self._rows) if thread == self._selected]
        if chosen and self._selected != before:
            self.move_cursor(chosen[-1])

    async def _look_closer(self, threads: list[Thread]) -> Sequence[AsyncTask]:
        """Where each thread is after a pause, so that a deadlock shows; and asyncio's tasks."""
        stop, places = self.session.control.stop, {}
        if stop and stop.reason in (Reason.PAUSE, Reason.DUMP):
            for thread in threads[:_PLACED_THREADS] if threads[1:] else ():
                if own := thread.process.stop:
                    places[thread] = self._place_in((await own.stack_of(thread)).items)
            for thread, text in (await lock_waits(stop)).items():
                places[thread] = f"{text} · {places.get(thread, '')}"
        self._places = places
        return await stop.tasks() if stop else ()

    def _place_in(self, frames: Sequence[Frame]) -> str:
        frame = _own_frame(frames)
        return f"{frame.function} {self.session.sources.place_of(frame)}" if frame else ""

    def _task_row(self, task: AsyncTask) -> list[Span]:
        stop = self.session.control.stop
        thread = stop and stop.thread_of(task)
        awaits = f"awaits {task.awaits}" if task.awaits else ""
        wait = self._places.get(thread, "").removesuffix(" · ") if thread else ""
        return [
            ("   ↻ ", "faint"),
            (task.name, "plain"),
            (f"  {self._place_in(task.frames)}", "muted"),
            (f"  {wait or awaits}" if wait or awaits else "", "number"),
        ]

    def _process_row(self, process: Process, threads: list[Thread], is_folded: bool) -> list[Span]:
        is_selected = is_folded and self._selected in threads
        state: Span = (process.stop.cause, "number") if process.stop else ("running", "string")
        return [
            (" ▶ " if is_selected else "   ", "here"),
            (f"{process.name}  ", "strong" if is_selected else "name"),
            state,
            (f"  {plural(len(threads), 'thread')}" if len(threads) > 1 else "", "muted"),
        ]

    def _thread_row(self, thread: Thread, name: str) -> list[Span]:
        is_selected, stop = thread == self._selected, thread.process.stop
        return [
            (" ▶" if is_selected else "  ", "here"),
            (f" {thread.number} ", "faint"),
            (name, "strong" if is_selected else "plain"),
            (f"  {stop.cause}" if stop and stop.thread == thread else "", "number"),
            (f"  {self._places.get(thread, '')}", "muted"),
        ]

    def row(self, index: int) -> Sequence[Span]:
        return self._rows[index][1]

    def chosen(self, index: int) -> None:
        thing = self._rows[index][0]
        if isinstance(thing, Thread):
            self.post_message(CommandRequested(f":thread {thing.number}"))
        elif (stop := self.session.control.stop) and (thread := stop.thread_of(thing)):
            self.post_message(CommandRequested(f":thread {thread.number}"))
        elif (frame := _own_frame(thing.frames)) and frame.path:
            self.post_message(CommandRequested(f":open {frame.path}:{frame.line}"))


def _own_frame(frames: Sequence[Frame]) -> Frame | None:
    return min(frames, key=lambda frame: frame.is_library, default=None)
