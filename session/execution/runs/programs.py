"""The programs of a session, one run of each, and which of them has the focus.

A new stop takes the focus, unless the program in focus is stopped, is stepping or is showing its
past. In those cases the stop waits its turn. A program that ends keeps the focus until something
else is asked for, so that its end is seen.
"""

import asyncio
import itertools

from dbgtui.session.backend.backend import Backend
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.events import StateChanged, ThreadsChanged
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import Reason
from dbgtui.session.execution.runs.endings import notices_at_end
from dbgtui.session.execution.runs.run import Run
from dbgtui.session.execution.state.output import Output
from dbgtui.session.execution.state.parts import SessionParts
from dbgtui.session.execution.state.process import Process, Stop, Thread
from dbgtui.session.execution.state.states import State, refusal


class Programs:
    def __init__(self, parts: SessionParts) -> None:
        self._parts = parts
        self.visit = parts.visit
        self.runs: list[Run] = []
        self.focused: Run | None = None
        self.terminal_size = (100, 24)
        self._thread_numbers = itertools.count(1)
        """All runs share these numbers, so that a thread's number also names its program."""

    @property
    def present_state(self) -> State:
        return self.focused.state if self.focused else State.EMPTY

    @property
    def state(self) -> State:
        """A visit to the past counts as a stop, whatever the program itself is doing."""
        return State.STOPPED if self.visit.stop else self.present_state

    @property
    def stop(self) -> Stop | None:
        return self.visit.stop or (self.focused.stop if self.focused else None)

    @property
    def output(self) -> Output:
        return self.focused.output if self.focused else self._parts.output

    @property
    def live(self) -> list[Run]:
        return [run for run in self.runs if run.state.is_live]

    @property
    def processes(self) -> list[Process]:
        return [process for run in self.runs for process in run.processes]

    @property
    def are_several(self) -> bool:
        return len(self.runs) > 1

    @property
    def names_processes(self) -> bool:
        return self.are_several or any(run.has_children for run in self.runs)

    async def threads(self) -> dict[Thread, str]:
        threads: dict[Thread, str] = {}
        for run in self.live:
            threads |= await run.threads()
        return threads

    def run_of(self, process: Process) -> Run:
        for run in self.runs:
            if process in run.processes:
                return run
        raise refusal(State.ENDED)

    def named(self, text: str) -> Run:
        """Return the run that a text names by its number or by a part of its name."""
        numbered = {str(n): run for n, run in enumerate(self.runs, 1)}
        fitting = [run for run in self.runs if text.casefold() in run.name.casefold()]
        if text in numbered or len(fitting) == 1:
            return numbered.get(text) or fitting[0]
        known = ", ".join(f"{n} ({run.name})" for n, run in numbered.items())
        raise DebugError(f"{text} is not one program; name one of {known or 'those launched'}.")

    def add(
        self,
        launch: Launch,
        backend: Backend,
        output: Output,
        *,
        instead_of: Run | None,
        takes_focus: bool,
    ) -> Run:
        """Make a run that has yet to be started."""
        run = Run(
            launch,
            backend,
            output,
            self._parts,
            self._thread_numbers,
            on_change=self._run_changed,
            on_end=self._run_ended,
        )
        backend.terminal.resize(*self.terminal_size)
        place = self.runs.index(instead_of) if instead_of in self.runs else len(self.runs)
        self.runs[place : place + 1] = [run]
        self.focused = run if takes_focus else self.focused
        if self.are_several:
            for named in self.runs:
                named.name_processes()
        return run

    def resize_terminals(self, columns: int, lines: int) -> None:
        self.terminal_size = columns, lines
        for run in self.runs:
            run.backend.terminal.resize(columns, lines)

    async def end(self) -> None:
        await asyncio.gather(*(run.end() for run in self.runs))

    def start_afresh(self) -> None:
        self.runs, self._thread_numbers = [], itertools.count(1)

    def has_others(self, run: Run) -> bool:
        return any(other is not run for other in self.live)

    def focus(self, stop: Stop) -> None:
        self.focused = self.run_of(stop.process)
        self.focused.show(stop)

    def choose(self, run: Run) -> None:
        """Give a program the focus, whatever its state."""
        if run is self.focused:
            return
        self.visit.leave()
        self.focused = run
        stops = (process.stop for process in run.processes)
        if stop := run.stop or next(filter(None, stops), None):
            run.show(stop)
        else:
            self._parts.events.emit(StateChanged())

    def focus_live_program(self) -> None:
        """Go on to a live program, if the one in focus has ended and its past is not shown."""
        if self.present_state is State.ENDED and not self.visit.stop and (live := self.live):
            self.choose(max(live, key=lambda run: run.stop is not None))

    def offer_focus(self) -> None:
        """Show a waiting stop if nothing holds the focus. The program in focus is asked first."""
        for run in filter(None, (self.focused, *self.runs)):
            if self._may_focus(run) and (stop := run.take_next_stop()):
                self.focus(stop)

    def _may_focus(self, run: Run) -> bool:
        if self.focused is None or self.focused is run:
            return True
        return not (self.focused.holds_focus or self.visit.stop)

    def _run_changed(self, run: Run, process: Process | None) -> None:
        if process and (run.has_children or process.stop is None or self.has_others(run)):
            must_wait = run.stop or not self._may_focus(run)
            if must_wait and process.stop and process.stop.reason is Reason.PAUSE:
                # One pause stops every process, and is shown only once.
                process.stop.awaits_focus = False
            self._parts.events.emit(ThreadsChanged())
        self.offer_focus()

    def _run_ended(self, run: Run, ending: Ending) -> None:
        has_others = self.has_others(run)
        if self._may_focus(run) and not (has_others and ending.is_ours):
            self._parts.gate.conclude_move(run, ending.text)
        for notice in notices_at_end(run, ending, is_named=self.are_several, has_others=has_others):
            self._parts.gate.notice(notice)
        self._parts.events.emit(StateChanged())
        self.offer_focus()
