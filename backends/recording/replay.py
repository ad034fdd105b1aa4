"""A moment of a recorded Python process, read as a stop is."""

import asyncio
from collections.abc import Callable, Mapping, Sequence

from dbgtui.backends.languages import Python
from dbgtui.backends.recording.expressions import Expression
from dbgtui.session.backend.capabilities import Capabilities
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.base.model import Frame, Page, Variable
from dbgtui.session.recording.events import Moment
from dbgtui.session.recording.sightings import (
    Sighting,
    attributes_at,
    global_names,
    local_names,
    summary,
    variable_at,
)

_Members = Callable[[], list[Variable]]
"""A variable's handle: what lists its children."""


class PythonReplay:
    debugger = "The past"
    language = Python()

    def __init__(self, pid: int) -> None:
        self.name = f"process {pid}"
        self.reader = self
        self.capabilities = Capabilities(self.debugger, advice="go to @now first")
        self._pid = pid
        self._thread = 0
        self._stack: list[Frame] = []

    def show(self, moment: Moment, thread: int) -> list[Frame]:
        self._thread, self._stack = thread, []
        at: Moment | None = moment
        while at:
            site = statement.site if (statement := at.statement) else at.call.function
            self._stack.append(Frame(at, at.call.name.rpartition(".")[2], site.path, site.line))
            at = at.caller
        return self._stack

    def work_out(self, expression: str, moment: Moment) -> Variable:
        worked = Expression(expression, moment)
        if worked.recorded is None:
            try:
                return Variable(expression, repr(worked.result), seen=worked.seen)
            except ValueError:  # Python refuses to write out a number of thousands of digits.
                raise EvaluationError("That number is too long to show; ask for a part.") from None
        return _variable(expression, Sighting(worked.recorded, worked.seen), moment)

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        return halt

    async def threads(self) -> Mapping[int, str]:
        return {self._thread: "as it was"}

    async def system_ids(self, thread: int) -> tuple[int | None, int | None]:
        return self._pid, None

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        return Page.cut(self._stack, start, count)

    async def scopes(self, frame: Frame) -> Sequence[Variable]:
        at = _moment_of(frame)
        scopes: dict[str, _Members] = {"Locals": lambda: _locals(at)}
        if at.call.function.holder:
            scopes["Globals"] = lambda: _variables(global_names(at), at)
        return [Variable(name, "", handle=it, has_children=True) for name, it in scopes.items()]

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        assert callable(parent.handle)
        return Page.cut(await asyncio.to_thread(parent.handle), start, count)

    async def evaluate(self, expression: str, frame: Frame) -> Variable:
        return await asyncio.to_thread(self.work_out, expression, _moment_of(frame))


def _moment_of(frame: Frame) -> Moment:
    assert isinstance(frame.handle, Moment)
    return frame.handle


def _locals(at: Moment) -> list[Variable]:
    found = _variables(local_names(at), at)
    if at.call.known_start is None:
        found.append(Variable("…", "unknown, since this call's start is not in the recording"))
    return found


def _variables(names: list[str], at: Moment) -> list[Variable]:
    sightings = ((name, variable_at(at, name)) for name in sorted(names))
    return [_variable(name, sighting, at) for name, sighting in sightings if sighting]


def _variable(name: str, sighting: Sighting, at: Moment) -> Variable:
    value = sighting.value

    def members() -> list[Variable]:
        found = [
            _variable(f"[{key}]", Sighting(item, sighting.seen), at) for key, item in value.items
        ]
        if value.base == "exception":
            found = [_variable("args", Sighting(value.arguments, sighting.seen), at)]
        elif len(found) < value.length:
            found.append(Variable("…", f"{value.length - len(found):,} more were not recorded"))
        attributes = sorted(
            attributes_at(at, value).items(), key=lambda it: (it[0][0] == "_", it[0])
        )
        return found + [_variable(own, each, at) for own, each in attributes]

    text, seen = summary(at, sighting)
    is_builtin = value.is_container and value.class_name == value.base
    return Variable(
        name,
        text,
        value.class_name,
        members,
        has_children=bool(value.length if is_builtin else value.identity),
        is_definition=(value.defined_name or "").rpartition(".")[2] == name,
        seen=seen,
    )
