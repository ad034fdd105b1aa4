"""Locals through `dv`, and what they hold through `dx`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from dbgtui.backends.cdb import parsers, values
from dbgtui.backends.cdb.framing import Kind
from dbgtui.backends.cdb.values import Node
from dbgtui.backends.cdb.views import View, Views, unreadable
from dbgtui.session.backend import REGISTERS
from dbgtui.session.errors import DebugError, EvaluationError
from dbgtui.session.model import Frame, Page, Variable
from dbgtui.session.windbg.syntax import argument

_ITEMS_AT_ONCE = 100
"""What `dx` lists before it asks to be continued."""


class Scope(Enum):
    LOCALS = auto()
    REGISTERS = auto()


@dataclass(frozen=True)
class Handle:
    view: View
    node: Node
    expression: str
    trail: tuple[int, ...] = ()
    """The way down from the expression, for what a visualiser made and no expression names."""
    skipped: int = 0
    """How many of the expression's items were passed over before the trail's first."""


def view_of(frame: Frame) -> View:
    if not isinstance(frame.handle, View):
        raise DebugError("This thread has no frames to look into; choose another.")
    return frame.handle


class CdbVariables:
    def __init__(self, views: Views) -> None:
        self._views = views

    def scopes(self, frame: Frame) -> Sequence[Variable]:
        scopes = {"Locals": Scope.LOCALS, REGISTERS: Scope.REGISTERS}
        return [
            Variable(name, "", handle=(scope, view_of(frame)), has_children=True)
            for name, scope in scopes.items()
        ]

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        match parent.handle:
            case (Scope.LOCALS, View() as view):
                return Page.cut(await self._locals(view), start, count)
            case (Scope.REGISTERS, View() as view):
                return Page.cut(await self._registers(view), start, count)
        assert isinstance(parent.handle, Handle)
        return await self._members(parent.handle, start, count)

    async def _locals(self, view: View) -> list[Variable]:
        answer = await self._views.look("dv /t", view)
        nodes = values.local_variables(answer)
        if answer.strip() and not nodes:
            raise unreadable("dv", answer)
        names = Counter(node.name for node in nodes)
        seen: Counter[str] = Counter()
        variables = []
        for node in nodes:
            if names[node.name] == 1:
                variables.append(_variable(Handle(view, node, node.name)))
            else:  # One hides another, and we cannot tell which of them the name would reach.
                variables.append(Variable(node.name + "′" * seen[node.name], node.value, node.type))
            seen[node.name] += 1
        return variables

    async def _registers(self, view: View) -> list[Variable]:
        command = f".frame /r {view.frame:#x}" if view.frame else "r"
        answer = await self._views.look(command, view)
        if not (registers := parsers.registers(answer)):
            raise unreadable(command, answer)
        return [Variable(name, value, handle=name) for name, value in registers.items()]

    async def _members(self, parent: Handle, start: int, count: int) -> Page[Variable]:
        length = parent.node.length
        if parent.trail or length is None or length <= _ITEMS_AT_ONCE:
            members = await self._fetch(parent, parent.skipped)
            members.sort(key=lambda each: not _is_item(each))
            return Page.cut(members, start, count)
        items: list[Variable] = []
        while len(items) < min(count, length - start):
            more = list(filter(_is_item, await self._fetch(parent, start + len(items))))
            if not more:
                return Page(items, start, start + len(items))
            items += more
        return Page(items[:count], start, length)

    async def _fetch(self, parent: Handle, skipped: int) -> list[Variable]:
        options = f"-r{len(parent.trail) + 1}" + (f" -c {skipped}" if skipped else "")
        node = await self._dx(options, parent.expression, parent.view)
        try:
            for position in parent.trail:
                node = node.children[position]
        except IndexError:
            raise DebugError(f"{parent.expression} has changed; look at it again.") from None
        members = []
        for position, child in enumerate(node.children):
            if not parent.trail and (suffix := _access(node, child)):
                handle = Handle(parent.view, child, f"({parent.expression}){suffix}")
            else:
                trail = (*parent.trail, position)
                handle = Handle(parent.view, child, parent.expression, trail, skipped)
            members.append(_variable(handle))
        return members

    async def evaluate(self, expression: str, view: View) -> Variable:
        expression = argument(expression, may_quote=True)
        node = await self._dx("-r0", f"({expression})", view, Kind.DO)
        node.name = expression
        # To list its members we would run it again, which a call or an assignment must not be.
        if re.search(r"\w\s*\(|\+\+|--|(?<![=!<>])=(?!=)|<<=|>>=", expression):
            return Variable(expression, node.value or node.type, node.type)
        return _variable(Handle(view, node, f"({expression})"))

    async def assign(self, variable: Variable, value: str, view: View) -> None:
        handle, value = variable.handle, argument(value, may_quote=True)
        if isinstance(handle, str):
            if view.frame:
                raise DebugError("A register can be set only in frame 0; choose that.")
            command = f"r {handle}=@@c++({value})"
            if complaint := await self._views.look(command, view, Kind.DO):
                raise EvaluationError(complaint)
        elif isinstance(handle, Handle) and not handle.trail:
            await self._dx("-r0", f"{handle.expression} = {value}", view, Kind.DO)
        else:
            raise DebugError(f"{variable.name} cannot be set by its path; evaluate an assignment.")

    async def address_of(self, expression: str, view: View) -> int:
        expression = argument(expression)
        try:
            node = await self._dx("-r0", f"({expression})", view, Kind.DO)
            if not (node.is_pointer or expression.startswith("@")):
                node = await self._dx("-r0", f"&({expression})", view)
            if digits := re.match(r"0x[0-9a-f]+", node.value):
                return int(digits[0], 16)
        except EvaluationError:
            pass  # A symbol without a type, such as nt!NtClose, has an address all the same.
        answer = await self._views.look(f"? {expression}", view)
        if (address := parsers.evaluated(answer)) is None:
            raise EvaluationError(answer.strip())
        return address

    async def _dx(self, options: str, expression: str, view: View, kind: Kind = Kind.LOOK) -> Node:
        answer = await self._views.look(f"dx {options} {expression}", view, kind)
        if (node := values.tree(answer, expression)) is None:
            raise EvaluationError(answer.strip() or f"{expression} has no value.")
        return node


def _access(parent: Node, child: Node) -> str:
    """What to write after a value to reach a member. A visualiser's `[0]` may be no index."""
    if child.is_field and child.name.isidentifier():
        return f"{'->' if parent.is_pointer else '.'}{child.name}"
    return child.name if parent.type.endswith("]") and child.name[1:-1].isdecimal() else ""


def _is_item(variable: Variable) -> bool:
    return variable.name[1:-1].isdecimal()


def _variable(handle: Handle) -> Variable:
    node = handle.node
    return Variable(node.name, node.value or "{...}", node.type, handle, node.may_have_children)
