"""Answering the requests that look into a stop. One `Inspection` lasts for one stop."""

from __future__ import annotations

import sys
from collections.abc import Callable
from os import sep
from sys import _current_frames
from types import FrameType, TracebackType
from typing import Any

from ..base.bytecode import calls_on_line
from ..base.deadlines import Deadlines, Overdue
from ..base.errors import Refusal, describe, entries_of
from ..base.files import COMPILED_BY_US, filename_of, is_hidden
from ..base.frames import release_locals
from ..stopping.stacks import ShownFrame, stack_at
from ..stopping.stops import Position, Stops
from ..values import members
from ..values.evaluation import NO_VALUE, Snippet, namespace_of
from ..values.explaining import Text
from . import coroutines
from .variables import Scope, Variables

_LONGEST_WHOLE = 20_000_000
_CANCELLING_SECONDS = 1
"""A thread gets this much longer than its `await`, so that the `await` is cancelled first."""


class Inspection:
    def __init__(
        self,
        stops: Stops,
        deadlines: Deadlines,
        variables: Variables,
        numbers: Callable[[], int],
        identify: Callable[[FrameType], int],
    ) -> None:
        """`identify` tells frames apart: by address, or on a recorded run by call number."""
        self._identify = identify
        self._stops = stops
        self._deadlines = deadlines
        self._next_number = numbers
        self.variables = variables
        self._stacks: dict[int, list[tuple[int, ShownFrame]]] = {}
        self._frames: dict[int, tuple[ShownFrame, int]] = {}
        self._tasks: dict[int, tuple[list[FrameType], int]] = {}
        """Each task has a thread id of its own, which leads to its frames and its loop's thread."""
        self._read: dict[int, FrameType] = {}
        self.results: dict[str, object] = {}
        """Results are kept under their expressions until dbgtui says which one is to be `_`."""
        self.last_result = NO_VALUE

    def stack(self, thread: int) -> list[tuple[int, ShownFrame]]:
        if thread not in self._stacks:
            if thread in self._tasks:
                frames, runner = self._tasks[thread]
                shown = list(map(ShownFrame, frames))
            else:
                position = self._stops.thread(thread).position
                shown, runner = (
                    stack_at(position or Position(_current_frames().get(thread))),
                    thread,
                )
            numbered = self._stacks[thread] = [(self._next_number(), entry) for entry in shown]
            self._frames.update((number, (entry, runner)) for number, entry in numbered)
        return self._stacks[thread]

    def describe(self, number: int, shown: ShownFrame) -> dict[str, Any]:
        return shown.describe(number, self._identify(shown.frame))

    def forget_stacks(self) -> None:
        self._stacks.clear()

    def runner_of(self, thread: int) -> int:
        """Return the thread itself, or for a task, the thread that runs its loop."""
        return self._tasks[thread][1] if thread in self._tasks else thread

    def frame(self, number: int) -> tuple[ShownFrame, int]:
        """Return a frame and the thread that it belongs to."""
        if number not in self._frames:
            raise Refusal(f"There is no frame {number} at this stop; ask for the stack again.")
        frame = self._frames[number][0].frame
        self._read[id(frame)] = frame
        return self._frames[number]

    def release(self, traced: Callable[[FrameType], bool]) -> None:
        """Let go of all that this stop has looked at."""
        for frame in self._read.values():
            release_locals(frame, is_traced=traced(frame))

    def scopes(self, number: int) -> list[dict[str, Any]]:
        shown, thread = self.frame(number)
        return [
            {
                "name": name,
                "presentationHint": name.lower(),
                "expensive": False,
                "variablesReference": self.variables.hold(
                    Scope(shown, is_global=is_global), thread
                ),
            }
            for name, is_global in (("Locals", False), ("Globals", True))
        ]

    def tasks(self) -> list[dict[str, Any]]:
        runners = {
            id(coroutines.loop_under(top)): ident for ident, top in _current_frames().items()
        }
        rows = []
        for task in coroutines.all_tasks():
            self._tasks[id(task)] = coroutines.frames_of(task), runners[id(task.get_loop())]
            frames = [self.describe(number, shown) for number, shown in self.stack(id(task))]
            awaits = coroutines.awaited_by(task)
            rows.append(
                {"id": id(task), "name": task.get_name(), "awaits": awaits, "frames": frames}
            )
        return rows

    def step_in_targets(self, number: int) -> list[dict[str, Any]]:
        """Each target says which of how many calls it is, so dbgtui can name it from the source."""
        shown = self.frame(number)[0]
        calls = calls_on_line(shown.frame.f_code, shown.line)
        return [
            {"id": offset, "label": f"call {index + 1}", "index": index, "count": len(calls)}
            for index, offset in enumerate(calls)
            if offset > shown.frame.f_lasti
        ]

    def completions(self, number: int, text: str) -> list[str]:
        """Complete a name or a path. Only stored attributes are followed, so that no code runs."""
        namespace = {**vars(sys.modules["builtins"]), **namespace_of(self.frame(number)[0].frame)}
        start = len(text)
        while start and (text[start - 1].isalnum() or text[start - 1] in "._"):
            start -= 1
        for name in text[start:].split(".")[:-1]:
            if name not in namespace:
                return []
            namespace = members.every_attribute(namespace[name])
        return [name for name in namespace if type(name) is str]

    def evaluate(self, snippet: Snippet, number: int, seconds: float) -> object:
        frame = self.frame(number)[0].frame

        def run() -> object:
            return snippet.run(
                frame, lambda coroutine: coroutines.finish(coroutine, seconds), self.last_result
            )

        return self.running(run, seconds, _CANCELLING_SECONDS if snippet.awaits else 0)

    def running(self, action: Callable[[], object], seconds: float, grace: float = 0) -> Any:
        """Run the program's code. Any failure of that code fails the request, and nothing else."""
        try:
            return self._deadlines.within(seconds + grace, action)
        except Refusal:
            raise
        except Overdue:
            raise coroutines.too_slow(seconds) from None
        except SystemExit:
            raise Refusal("An expression cannot exit; terminate the program instead.") from None
        except BaseException as error:
            raise Refusal(describe(error) + _place_of(error)) from None

    def result(self, value: object, thread: int) -> dict[str, Any]:
        if value is NO_VALUE:
            return {"result": "", "variablesReference": 0}
        if type(value) is Text:
            return {"result": repr(value), "variablesReference": 0}
        row = self.variables.describe(value, thread)
        return {"result": row.pop("value"), **row}


def _place_of(error: BaseException) -> str:
    """Return where an exception was raised, unless that is the first line that the user typed."""
    entries = [entry for entry in entries_of(error.__traceback__) if not is_hidden(_file_of(entry))]
    if not entries:
        return ""
    last, name = entries[-1], _file_of(entries[-1])
    if name == COMPILED_BY_US:
        return f" (in line {last.tb_lineno})" if last.tb_lineno > 1 else ""
    return f" (in {last.tb_frame.f_code.co_name} at {name.rpartition(sep)[2]}:{last.tb_lineno})"


def _file_of(entry: TracebackType) -> str:
    return filename_of(entry.tb_frame)


def whole_text(value: Any) -> str:
    return repr(value[:_LONGEST_WHOLE] if type(value) in (str, bytes, bytearray) else value)
