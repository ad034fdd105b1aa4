"""A moment of a recorded Python process, read as a stop is."""

import asyncio
import builtins
import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from dbgtui.backends.languages import Python
from dbgtui.backends.recording.expressions import Expression
from dbgtui.backends.recording.kept_tables import KeptTable, KeptTables
from dbgtui.backends.recording.screening import screened
from dbgtui.session.backend.capabilities import TABLES, Capabilities
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.base.model import Frame, Page, Variable
from dbgtui.session.base.python_text import container_text
from dbgtui.session.recording.run.events import Event, Moment
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.state.copies import CONTAINERS, copy_of
from dbgtui.session.recording.state.readings import (
    Reading,
    items_at,
    members_at,
    names_in,
    variable_at,
)
from dbgtui.session.recording.state.showing import Writer, class_name_of, defined_name, text_at
from dbgtui.session.recording.state.table_summaries import summary_at
from dbgtui.session.recording.state.variables import class_around
from dbgtui.session.recording.store.layout import Shape

_Members = Callable[[int, int], Page[Variable]]
"""A variable's handle is a function that lists a page of its children."""
_ITEMS_BY_DEPTH = (60, 20, 10, 5)
_EMPTY = ("[]", "()", "{}", "set()")


class PythonReplay:
    """The debuggee of a stop in the past, which reads frames and variables from the recording."""

    debugger = "The past"
    language = Python()

    def __init__(self, pid: int) -> None:
        self.name = f"process {pid}"
        self.reader = self
        self.capabilities = Capabilities(self.debugger, advice="go to @now first")
        self.capabilities.offer(TABLES, KeptTables())
        self._pid = pid
        self._thread = 0
        self._stack: list[Moment] = []

    def show(self, moment: Moment, count: int) -> Page[Frame]:
        self._thread, self._stack = moment.thread, moment.stack()
        return self._frames(0, count)

    def _frames(self, start: int, count: int) -> Page[Frame]:
        frames = []
        for at in self._stack[start : start + count]:
            site = statement.site if (statement := at.statement) else at.call.function
            name, owner = at.call.name.rpartition(".")[2], class_around(at.call.function)
            frames.append(Frame(at, name, site.path, site.line, class_name=owner))
        return Page(frames, start, len(self._stack))

    def screen(
        self, process: Process, site: Site, condition: str, span: range, backward: bool
    ) -> Iterator[Event]:
        return screened(process, site, condition, span, backward)

    def work_out(self, expression: str, moment: Moment) -> Variable:
        worked = Expression(expression, moment)
        try:
            if isinstance(worked.result, Reading):
                reading = Reading(worked.result.value, worked.seen, worked.result.lent)
                return _variable(expression, reading, moment)
            return Variable(expression, repr(worked.result), seen=_position(moment, worked.seen))
        except ValueError:  # Python refuses to write out a number of thousands of digits.
            raise EvaluationError("That number is too long to show; ask for a part.") from None

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        return halt

    async def threads(self) -> Mapping[int, str]:
        return {self._thread: "as it was"}

    async def system_ids(self, thread: int) -> tuple[int | None, int | None]:
        return self._pid, None

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        return await asyncio.to_thread(self._frames, start, count)

    async def scopes(self, frame: Frame) -> Sequence[Variable]:
        at = _moment_of(frame)
        function = at.call.function
        scopes = {"Locals": _scope(at, function)}
        if function.enclosing:
            scopes["Globals"] = _scope(at, function.file.sites[0])
        return [
            Variable(name, "", handle=members, has_children=True)
            for name, members in scopes.items()
        ]

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        assert callable(parent.handle)
        page: Page[Variable] = await asyncio.to_thread(parent.handle, start, count)
        return page

    async def evaluate(self, expression: str, frame: Frame) -> Variable:
        return await asyncio.to_thread(self.work_out, expression, _moment_of(frame))


def _moment_of(frame: Frame) -> Moment:
    assert isinstance(frame.handle, Moment)
    return frame.handle


def _position(at: Moment, place: int | None) -> int | None:
    return None if place is None else at.process.log.position_of(place)


def _scope(at: Moment, scope: Site) -> _Members:
    def members(start: int, count: int) -> Page[Variable]:
        readings = ((name, variable_at(at, name, scope)) for name in sorted(names_in(scope)))
        found = [_variable(name, reading, at) for name, reading in readings if reading]
        found = [
            variable
            for variable in found
            if not (variable.name in vars(builtins) and _is_only_read(scope, variable))
        ]
        if scope is at.call.function and at.call.entering is None:
            found.append(Variable("…", "unknown, since this call's start is not in the recording"))
        return Page.cut(found, start, count)

    return members


def _is_only_read(scope: Site, variable: Variable) -> bool:
    """Tell whether a module only reads a name, as it does a built-in one that is no global."""
    sites = scope.file.variables[scope].get(variable.name, ())
    return scope.style == "module" and all(site.kind == "read" for site in sites)


def _variable(name: str, reading: Reading, at: Moment) -> Variable:
    birth = copy_of(at.process, reading.value, at.place)
    writer = Writer(at, _ITEMS_BY_DEPTH, room=math.inf)
    text = writer.text(reading, with_attributes=True)
    if birth and birth.shape == Shape.TABLE:
        kept, seen = KeptTable(summary_at(birth, at.place)), _position(at, writer.seen)
        is_frame = kept.summary.sort == "frame"
        return Variable(name, text, birth.kind.name, kept, is_frame, is_table=True, seen=seen)
    return Variable(
        name,
        text,
        class_name_of(at, reading.value),
        functools.partial(_members, reading, at),
        has_children=birth is not None and birth.shape <= Shape.EXCEPTION and text not in _EMPTY,
        is_definition=birth is not None and defined_name(birth, at).rpartition(".")[2] == name,
        seen=_position(at, writer.seen),
    )


def _members(owner: Reading, at: Moment, start: int, count: int) -> Page[Variable]:
    """Return a page of an object's children, with its items before its attributes."""
    birth, items = copy_of(at.process, owner.value, at.place), Page[Variable]([], start, 0)
    if birth and birth.shape == Shape.EXCEPTION:
        texts = [item.value for item in _items(owner, at, 0, count).items]
        text = container_text("tuple", texts, len(texts))
        listing = functools.partial(_items, owner, at)
        items = Page.cut(
            [Variable("args", text, "tuple", listing, has_children=bool(texts))], start, count
        )
    elif birth and birth.shape in CONTAINERS:
        items = _items(owner, at, start, count)
    named = sorted(members_at(at, owner).items(), key=lambda pair: (pair[0][:1] == "_", pair[0]))
    chosen = named[max(start - items.total, 0) :][: count - len(items.items)]
    attributes = [_variable(name, member, at) for name, member in chosen]
    return Page([*items.items, *attributes], start, items.total + len(named))


def _items(container: Reading, at: Moment, start: int, count: int) -> Page[Variable]:
    items = items_at(at, container, start, count)
    found = [_variable(f"[{text_at(at, key)}]", item, at) for key, item in items.pairs]
    if items.length is not None and len(found) >= min(count, items.length - start):
        return Page(found, start, items.length)
    rest = Variable("…", "the rest cannot be listed; ask for an item by its key")
    return Page([*found, rest], start, start + len(found) + 1)
