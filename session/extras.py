"""The comforts that only some debuggers have. A backend overrides those that it can offer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dbgtui.session.errors import DebugError
from dbgtui.session.locations import Line
from dbgtui.session.model import Frame, Move, Variable

_SYNTAX_ERROR = re.compile(r"syntax ?error|\bexpected (expression|operand|')", re.IGNORECASE)


@dataclass(frozen=True)
class Task:
    """A coroutine that an event loop runs, which no thread's stack shows while it waits."""

    name: str
    awaits: str
    frames: Sequence[Frame]


class Extras:
    def __init__(self, debugger: str) -> None:
        self._debugger = debugger

    def as_test(self, expression: str) -> str:
        """An expression whose value is true or false, or 1 or 0, as this one is."""
        return f"!!({expression})"

    def as_logged(self, expression: str) -> str:
        """An expression whose value reads as this one does in a log message."""
        return expression

    def is_syntax_error(self, failure: str) -> bool:
        return bool(_SYNTAX_ERROR.search(failure))

    def exception_filters(self) -> Mapping[str, str]:
        """Those that can be switched on, each with its description."""
        return {}

    async def tasks(self) -> Sequence[Task]:
        return ()

    async def whole_text(self, variable: Variable, frame: Frame) -> str:
        """Its value, as far as can be without the debugger's cuts."""
        return variable.value

    async def whole_result(self, expression: str, frame: Frame) -> str | None:
        """For a debugger that can give it only by evaluating."""
        return None

    async def completions(self, text: str, frame: Frame) -> Sequence[str]:
        """What the name at the end of the text may become."""
        return ()

    async def calls_on_line(self, frame: Frame) -> Mapping[int, str]:
        """The aims for a step into one of them."""
        raise DebugError(f"{self._debugger} cannot choose a call; step in, and out of the others.")

    async def aim_for(self, line: Line) -> int:
        """The aim for a jump."""
        raise DebugError(f"{self._debugger} cannot set the next line; restart, or run to it.")

    async def resume_at(self, move: Move, thread: int, aim: int) -> None:
        raise DebugError(f"{self._debugger} cannot make that move; step instead.")
