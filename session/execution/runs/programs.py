"""The programs of a session, one run of each, and which of them has the focus.

A stop takes the focus unless another program is stopped, stepping or in its past there.
Otherwise it waits its turn.
A program that ends keeps the focus until something else is asked for, so that its end is seen.
"""

import asyncio
import itertools
from collections.abc import Callable

from dbgtui.session.base.errors import DebugError
from dbgtui.session.execution.runs.run import Run
from dbgtui.session.execution.state.process import Process, Thread
from dbgtui.session.execution.state.states import State, refusal


class Programs:
    def __init__(self, is_in_past: Callable[[], bool]) -> None:
        self._is_in_past = is_in_past
        self.runs: list[Run] = []
        self.focused: Run | None = None
        self.thread_numbers = itertools.count(1)
        """Shared, so that a thread's number also names its program."""

    @property
    def live(self) -> list[Run]:
        return [each for each in self.runs if each.state.is_live]

    @property
    def processes(self) -> list[Process]:
        return [process for run in self.runs for process in run.processes]

    @property
    def are_several(self) -> bool:
        return len(self.runs) > 1

    @property
    def names_processes(self) -> bool:
        return self.are_several or any(each.has_children for each in self.runs)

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
        """By its number, or by a part of its name."""
        numbered = {str(n): run for n, run in enumerate(self.runs, 1)}
        fitting = [run for run in self.runs if text.casefold() in run.name.casefold()]
        if text in numbered or len(fitting) == 1:
            return numbered.get(text) or fitting[0]
        known = ", ".join(f"{n} ({run.name})" for n, run in numbered.items())
        raise DebugError(f"{text} is not one program; name one of {known or 'those launched'}.")

    def add(self, run: Run, *, instead_of: Run | None, takes_focus: bool) -> None:
        place = self.runs.index(instead_of) if instead_of in self.runs else len(self.runs)
        self.runs[place : place + 1] = [run]
        self.focused = run if takes_focus else self.focused
        for other in self.runs:
            for process in other.processes:
                process.program_name = other.name

    async def end(self) -> None:
        await asyncio.gather(*(each.end() for each in self.runs))

    def start_afresh(self) -> None:
        self.runs, self.thread_numbers = [], itertools.count(1)

    def has_others(self, run: Run) -> bool:
        return any(each is not run for each in self.live)

    def may_focus(self, run: Run) -> bool:
        if self.focused is None or self.focused is run:
            return True
        return not (self.focused.holds_focus or self._is_in_past())

    def take_focus(self, run: Run) -> None:
        self.focused = run

    def offer_focus(self) -> None:
        for run in filter(None, (self.focused, *self.runs)):
            run.offer_focus()
