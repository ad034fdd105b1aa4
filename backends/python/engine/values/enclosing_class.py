"""Compiling the user's text as if it stood in a frame's class.

Python decides what `self.__cents` and `super()` mean when it compiles a class's body. Text that is
compiled apart from the class would read, and assign to, other attributes.
"""

from __future__ import annotations

from types import CodeType
from typing import Any

from ..base.bytecode import OPTIMIZED
from ..base.files import compile_quietly, qualified_name_of
from ..base.syntax import FUNCTIONS, NODES, children_of, kind_of, mangled

_FIND_CLASS = "<dbgtui: find the class>"
"""This constant holds the place of a function, which a syntax tree cannot hold."""
_NAME_FIELDS = {"Name": "id", "Attribute": "attr", "arg": "arg", **dict.fromkeys(FUNCTIONS, "name")}


def class_around(code: CodeType) -> str:
    """Return the qualified name of the nearest class around a code, or an empty text."""
    parts = qualified_name_of(code).split(".")
    # In a qualified name, `<locals>` follows each function.
    following = [*parts[1:], "<locals>" if code.co_flags & OPTIMIZED else ""]
    classes = [n for n, part in enumerate(parts) if part[0] != "<" and following[n] != "<locals>"]
    return ".".join(parts[: classes[-1] + 1]) if classes else ""


def compile_within(code: CodeType, tree: Any, mode: str, flags: int = 0) -> CodeType:
    """Compile a syntax tree, which is changed on the way, as if it were a part of `code`."""
    owner = class_around(code)
    if owner:
        _mangle(tree, owner.rpartition(".")[2])
    if owner and code.co_argcount:
        _complete_super(tree, code)
    return _with_class_finder(compile_quietly(tree, mode, flags), owner)


class Expression:
    """A breakpoint's expression, which is compiled for each class in whose methods it is hit."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._plain: CodeType = compile_quietly(source, "eval")
        self._may_need_class = "__" in source or "super" in source
        self._compiled: dict[object, CodeType] = {}

    def tree(self) -> Any:
        return compile_quietly(self._source, "eval", NODES.PyCF_ONLY_AST)

    def code_within(self, code: CodeType) -> CodeType:
        if not self._may_need_class:
            return self._plain
        key = class_around(code), code.co_varnames[: code.co_argcount], code.co_freevars
        if key not in self._compiled:
            self._compiled[key] = compile_within(code, self.tree(), "eval")
        return self._compiled[key]


def _mangle(node: Any, class_name: str) -> None:
    if field := _NAME_FIELDS.get(kind_of(node)):
        setattr(node, field, mangled(getattr(node, field), class_name))
    for child in children_of(node):
        if kind_of(child) != "ClassDef":
            _mangle(child, class_name)


def _complete_super(node: Any, code: CodeType) -> None:
    """Give each `super()` the two arguments that Python would take from the frame."""
    is_super = kind_of(node) == "Call" and getattr(node.func, "id", "") == "super"
    if is_super and not node.args:
        first = code.co_varnames[0]
        # Only a method that itself mentions `super` has a cell for its class.
        owner = "__class__" if "__class__" in code.co_freevars else f"{_FIND_CLASS!r}({first})"
        node.args = compile_quietly(f"{owner}, {first}", "eval", NODES.PyCF_ONLY_AST).body.elts
    for child in children_of(node):
        if kind_of(child) not in ("ClassDef", *FUNCTIONS):
            _complete_super(child, code)


def _with_class_finder(code: CodeType, owner: str) -> CodeType:
    def find_class(first: object) -> type:
        own = first.__mro__ if isinstance(first, type) else ()
        found = [kind for kind in own + type(first).__mro__ if kind.__qualname__ == owner]
        if len(found) != 1:
            raise RuntimeError(f"super(): which class {owner} is here is not known; name it")
        return found[0]

    def bound(constant: object) -> object:
        if type(constant) is CodeType:
            return _with_class_finder(constant, owner)
        return find_class if type(constant) is str and constant == _FIND_CLASS else constant

    return code.replace(co_consts=tuple(map(bound, code.co_consts)))
