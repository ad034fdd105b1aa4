"""Python's variables while a native debugger holds the process, and the engine cannot answer."""

import dataclasses
import re
from dataclasses import dataclass

from dbgtui.backends.dap.reader import parse_address
from dbgtui.backends.mixed.cpython.interpreter import PythonFrame, RemoteInterpreter
from dbgtui.backends.mixed.cpython.memory import UnreadableError
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.base.model import Page, Variable
from dbgtui.session.base.variable_paths import as_python_lists, parse_path

FROZEN = "Python cannot run while C code is stopped; step out to Python first."
_DEFINITIONS = ("module", "function", "type", "builtin_function_or_method")
_OBJECT_POINTER = re.compile(r"(?:const )?(?:PyObject|struct _object) \*")
_MOST_SEARCHED = 10_000


@dataclass(frozen=True)
class FrozenHandle:
    address: int = 0
    frame: PythonFrame | None = None
    """A scope has no address, and is known by this frame."""


class FrozenValues:
    def __init__(self, python: RemoteInterpreter) -> None:
        self._python = python
        self._objects = python.objects

    def scopes(self, frame: PythonFrame) -> list[Variable]:
        handle = FrozenHandle(frame=frame)
        return [
            Variable(name, "", handle=handle, has_children=True) for name in ("Locals", "Globals")
        ]

    def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        handle = parent.handle
        assert isinstance(handle, FrozenHandle)
        if handle.frame is None:
            members = self._objects.members(handle.address, start, count)
            variables = [self._variable(*member) for member in members]
            return Page(variables, start, self._objects.length(handle.address))
        read = self._python.locals_of if parent.name == "Locals" else self._python.globals_of
        named = [
            pair for pair in read(handle.frame).items() if not pair[0].startswith(("__", "@", "."))
        ]
        page = Page.cut(named, start, count)
        return Page(
            [self._variable(*member, in_scope=True) for member in page.items], start, len(named)
        )

    def _variable(self, name: str, address: int, *, in_scope: bool = False) -> Variable:
        objects = self._objects
        try:
            text, kind = objects.text(address), objects.type_name(address)
            is_definition = in_scope and kind in _DEFINITIONS
            return Variable(
                name, text, kind, FrozenHandle(address), objects.has_members(address), is_definition
            )
        except UnreadableError:
            return Variable(name, f"<unreadable at {address:#x}>", handle=FrozenHandle(address))

    def evaluate(self, expression: str, frame: PythonFrame) -> Variable:
        """Read a variable or one of its items. No other expression works, since no code can run."""
        path = parse_path(expression)
        if path is None or not all(step.startswith("[") for step in path.steps):
            raise EvaluationError(f"Only a variable or its items can be read here. {FROZEN}")
        address = (self._python.globals_of(frame) | self._python.locals_of(frame)).get(path.name)
        for step in path.steps:
            has_members = address and self._objects.has_members(address)
            members = self._objects.members(address or 0, 0, _MOST_SEARCHED) if has_members else ()
            address = dict(members).get(as_python_lists(step))
        if not address:
            raise EvaluationError(f"{expression} was not found here; check the name or the key.")
        return self._variable(expression, address)

    def with_object(self, variable: Variable) -> Variable:
        """Show a `PyObject *` in C code as the Python value that it points to."""
        address = parse_address(variable.value) if _OBJECT_POINTER.fullmatch(variable.type) else 0
        if not (address and self._objects.is_object(address)):
            return variable
        text = self._variable("", address).value
        return dataclasses.replace(variable, value=f"{address:#x} {text}")
