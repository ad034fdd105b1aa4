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
from dbgtui.session.inspection.locks import LockWait, lock_waits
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
        self._waits: dict[Thread, LockWait] = {}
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
            threads = sorted(group, key=lambda thread: thread.number)
            # A running process has no stacks to choose among, so only its heading is shown.
            is_folded = shows_processes and (process.stop is None or len(threads) == 1)
            if shows_processes:
                self._rows.append((threads[0], self._process_row(process, threads, is_folded)))
            for thread in () if is_folded else threads:
                self._rows += [(thread, row) for row in self._thread_rows(thread, names[thread])]
        self._rows += [(task, row) for task in tasks for row in self._task_rows(task)]
        self.set_row_count(len(self._rows))
        self.display = len(self._rows) > 1 or (shows_processes and bool(self._rows))
        chosen = [index for index, (thread, _) in enumerate(self._rows) if thread == self._selected]
        if chosen and self._selected != before:
            self.move_cursor(chosen[-1])

    async def _look_closer(self, threads: list[Thread]) -> Sequence[AsyncTask]:
        """Return asyncio's tasks, and after a pause or in a dump note each thread's place and wait.

        The places and the waits are what makes a deadlock visible.
        """
        stop, places, waits = self.session.control.stop, {}, {}
        if stop and stop.reason in (Reason.PAUSE, Reason.DUMP):
            for thread in threads[:_PLACED_THREADS] if threads[1:] else ():
                if own := thread.process.stop:
                    places[thread] = self._place_in((await own.stack_of(thread)).items)
            waits = await lock_waits(stop)
        self._places, self._waits = places, waits
        return await stop.tasks() if stop else ()

    def _place_in(self, frames: Sequence[Frame]) -> str:
        frame = _own_frame(frames)
        return f"{frame.function} {self.session.sources.place_of(frame)}" if frame else ""

    def _wait_of(self, thread: Thread | None) -> tuple[str, list[list[Span]]]:
        """Return a short wait as text, and one that names the lock's holder as a row of its own.

        After the thread's name and place, the pane would cut the holder off.
        """
        if (wait := self._waits.get(thread) if thread else None) is None:
            return "", []
        return ("", [[(f"     {wait.text}", "number")]]) if wait.names_holder else (wait.text, [])

    def _task_rows(self, task: AsyncTask) -> list[list[Span]]:
        stop = self.session.control.stop
        wait, further_rows = self._wait_of(stop.thread_of(task) if stop else None)
        row: list[Span] = [
            ("   ↻ ", "faint"),
            (task.name, "plain"),
            (f"  {self._place_in(task.frames)}", "muted"),
            (f"  awaits {task.awaits}" if task.awaits else f"  {wait}", "number"),
        ]
        return [row, *further_rows]

    def _process_row(self, process: Process, threads: list[Thread], is_folded: bool) -> list[Span]:
        is_selected = is_folded and self._selected in threads
        state: Span = (process.stop.cause, "number") if process.stop else ("running", "string")
        return [
            (" ▶ " if is_selected else "   ", "here"),
            (f"{process.name}  ", "strong" if is_selected else "name"),
            state,
            (f"  {plural(len(threads), 'thread')}" if len(threads) > 1 else "", "muted"),
        ]

    def _thread_rows(self, thread: Thread, name: str) -> list[list[Span]]:
        is_selected, stop = thread == self._selected, thread.process.stop
        wait, further_rows = self._wait_of(thread)
        row: list[Span] = [
            (" ▶" if is_selected else "  ", "here"),
            (f" {thread.number} ", "faint"),
            (name, "strong" if is_selected else "plain"),
            (f"  {stop.cause}" if stop and stop.thread == thread else "", "number"),
            (f"  {self._places.get(thread, '')}", "muted"),
            (f"  {wait}", "number"),
        ]
        return [row, *further_rows]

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
