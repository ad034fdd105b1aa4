"""Reading locals through `dv`, and their members through `dx`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from dbgtui.backends.cdb import parsers, values
from dbgtui.backends.cdb.frames import FrameSwitcher, ThreadFrame, unreadable
from dbgtui.backends.cdb.framing import MarkerKind
from dbgtui.backends.cdb.values import Node
from dbgtui.session.backend.reading import REGISTER_SCOPE
from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.model import Frame, Page, Variable
from dbgtui.session.windbg.syntax import argument

_ITEMS_AT_ONCE = 100
"""`dx` lists this many items, and then has to be asked for more."""


class Scope(Enum):
    LOCALS = auto()
    REGISTER_SCOPE = auto()


@dataclass(frozen=True)
class Handle:
    """What is needed to ask `dx` for a variable's members."""

    thread_frame: ThreadFrame
    node: Node
    expression: str
    trail: tuple[int, ...] = ()
    """A member that a visualiser made has no expression, so these positions lead down to it."""
    skipped: int = 0
    """`dx` skipped this many of the expression's items, and the trail counts from there."""


def thread_frame_of(frame: Frame) -> ThreadFrame:
    if not isinstance(frame.handle, ThreadFrame):
        raise DebugError("This thread has no frames to look into; choose another.")
    return frame.handle


class CdbVariables:
    def __init__(self, frames: FrameSwitcher) -> None:
        self._frames = frames

    def scopes(self, frame: Frame) -> Sequence[Variable]:
        scopes = {"Locals": Scope.LOCALS, REGISTER_SCOPE: Scope.REGISTER_SCOPE}
        return [
            Variable(name, "", handle=(scope, thread_frame_of(frame)), has_children=True)
            for name, scope in scopes.items()
        ]

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        match parent.handle:
            case (Scope.LOCALS, ThreadFrame() as thread_frame):
                return Page.cut(await self._locals(thread_frame), start, count)
            case (Scope.REGISTER_SCOPE, ThreadFrame() as thread_frame):
                return Page.cut(await self._registers(thread_frame), start, count)
        assert isinstance(parent.handle, Handle)
        return await self._members(parent.handle, start, count)

    async def _locals(self, thread_frame: ThreadFrame) -> list[Variable]:
        answer = await self._frames.look("dv /t", thread_frame)
        nodes = values.local_variables(answer)
        if answer.strip() and not nodes:
            raise unreadable("dv", answer)
        names = Counter(node.name for node in nodes)
        seen: Counter[str] = Counter()
        variables = []
        for node in nodes:
            if names[node.name] == 1:
                variables.append(_variable(Handle(thread_frame, node, node.name)))
            else:  # One local shadows another, and we cannot tell which the name would reach.
                variables.append(Variable(node.name + "′" * seen[node.name], node.value, node.type))
            seen[node.name] += 1
        return variables

    async def _registers(self, thread_frame: ThreadFrame) -> list[Variable]:
        command = f".frame /r {thread_frame.frame:#x}" if thread_frame.frame else "r"
        answer = await self._frames.look(command, thread_frame)
        if not (registers := parsers.registers(answer)):
            raise unreadable(command, answer)
        return [Variable(name, value, handle=name) for name, value in registers.items()]

    async def _members(self, parent: Handle, start: int, count: int) -> Page[Variable]:
        length = parent.node.length
        if parent.trail or length is None or length <= _ITEMS_AT_ONCE:
            members = await self._fetch(parent, parent.skipped)
            members.sort(key=lambda member: not _is_item(member))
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
        node = await self._dx(options, parent.expression, parent.thread_frame)
        try:
            for position in parent.trail:
                node = node.children[position]
        except IndexError:
            raise DebugError(f"{parent.expression} has changed; look at it again.") from None
        members = []
        for position, child in enumerate(node.children):
            if not parent.trail and (suffix := _access(node, child)):
                handle = Handle(parent.thread_frame, child, f"({parent.expression}){suffix}")
            else:
                trail = (*parent.trail, position)
                handle = Handle(parent.thread_frame, child, parent.expression, trail, skipped)
            members.append(_variable(handle))
        return members

    async def evaluate(self, expression: str, thread_frame: ThreadFrame) -> Variable:
        expression = argument(expression, may_quote=True)
        node = await self._dx("-r0", f"({expression})", thread_frame, MarkerKind.DO)
        node.name = expression
        # Listing members evaluates the expression again, which would repeat its side effects.
        if re.search(r"\w\s*\(|\+\+|--|(?<![=!<>])=(?!=)|<<=|>>=", expression):
            return Variable(expression, node.value or node.type, node.type)
        return _variable(Handle(thread_frame, node, f"({expression})"))

    async def assign(self, variable: Variable, value: str, thread_frame: ThreadFrame) -> None:
        handle, value = variable.handle, argument(value, may_quote=True)
        if isinstance(handle, str):
            if thread_frame.frame:
                raise DebugError("A register can be set only in frame 0; choose that.")
            command = f"r {handle}=@@c++({value})"
            if complaint := await self._frames.look(command, thread_frame, MarkerKind.DO):
                raise EvaluationError(complaint)
        elif isinstance(handle, Handle) and not handle.trail:
            await self._dx("-r0", f"{handle.expression} = {value}", thread_frame, MarkerKind.DO)
        else:
            raise DebugError(f"{variable.name} cannot be set by its path; evaluate an assignment.")

    async def address_of(self, expression: str, thread_frame: ThreadFrame) -> int:
        expression = argument(expression)
        try:
            node = await self._dx("-r0", f"({expression})", thread_frame, MarkerKind.DO)
            if not (node.is_pointer or expression.startswith("@")):
                node = await self._dx("-r0", f"&({expression})", thread_frame)
            if digits := re.match(r"0x[0-9a-f]+", node.value):
                return int(digits[0], 16)
        except EvaluationError:
            pass  # A symbol without a type, such as nt!NtClose, has an address all the same.
        answer = await self._frames.look(f"? {expression}", thread_frame)
        if (address := parsers.evaluated(answer)) is None:
            raise EvaluationError(answer.strip())
        return address

    async def _dx(
        self,
        options: str,
        expression: str,
        thread_frame: ThreadFrame,
        kind: MarkerKind = MarkerKind.LOOK,
    ) -> Node:
        answer = await self._frames.look(f"dx {options} {expression}", thread_frame, kind)
        if (node := values.tree(answer, expression)) is None:
            raise EvaluationError(answer.strip() or f"{expression} has no value.")
        return node


def _access(parent: Node, child: Node) -> str:
    """Return the suffix that reaches a member, if any. A visualiser's `[0]` may not be an index."""
    if child.is_field and child.name.isidentifier():
        return f"{'->' if parent.is_pointer else '.'}{child.name}"
    return child.name if parent.type.endswith("]") and child.name[1:-1].isdecimal() else ""


def _is_item(variable: Variable) -> bool:
    return variable.name[1:-1].isdecimal()


def _variable(handle: Handle) -> Variable:
    node = handle.node
    return Variable(node.name, node.value or "{...}", node.type, handle, node.may_have_children)
