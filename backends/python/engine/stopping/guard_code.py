"""Compiling a function anew from its source, with guards in front of some of its lines."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import groupby
from types import CodeType
from typing import Any

from ..base.bytecode import calls_on_line, nested_in
from ..base.files import compile_quietly, path_of, without_warnings
from ..base.syntax import FUNCTIONS, NODES, children_of, kind_of
from ..hooks.guards import Guard, guarded_codes
from ..values.enclosing_class import class_around
from .guard_text import GuardText, Unguardable
from .hits import Terms

_NO_LINE = 1 << 24
"""A guard is compiled on this line, which is then taken out of the table of lines."""
_SIMPLE = ("Assign", "AugAssign", "AnnAssign", "Expr", "Assert", "Delete", "Raise", "Pass")
_JUMPS = ("Return", "Break", "Continue")
_CLEANED_UP = ("With", "AsyncWith", "Try", "TryStar")
_SUSPENSIONS = ("Await", "Yield", "YieldFrom")
_ADD_LOCALS = frozenset(("exec", "eval", "locals", "vars", "f_locals"))
"""These names let a function make variables that the hooks would see and a guard would not."""


class GuardCompiler:
    """Compiles the functions of one file."""

    def __init__(self, filename: str) -> None:
        """Raise an OSError, a SyntaxError or a ValueError if the file cannot be parsed."""
        with open(path_of(filename), "rb") as file:
            source = file.read()
        self._filename = filename
        self._lines = source.splitlines()
        self._tree = compile_quietly(source, "exec", NODES.PyCF_ONLY_AST)

    def guarded(self, code: CodeType, conditions: Mapping[int, Terms]) -> CodeType:
        """Return a function's code with each guard that is possible, or else that very code."""
        if not _ADD_LOCALS.isdisjoint(code.co_names):
            return code
        guards, constants, insertions = {}, {}, []
        class_name = class_around(code).rpartition(".")[2]
        for line, terms in conditions.items():
            try:
                block, statement = self._place_of(line, code)
                text = GuardText(terms.condition_tree(), guard := Guard(terms), class_name)
            except Unguardable:
                continue
            guards[line] = guard
            constants.update(text.constants)
            insertions.append((block, statement, _guard_statement(text.source, line)))
        # An edit, an import hook, pytest or the recorder makes the code differ from its source.
        if not guards or _essence(self._compiled(code)) != _essence(code):
            return code
        for block, statement, inserted in insertions:
            block.insert(block.index(statement), inserted)
        try:
            new = self._compiled(code)
        finally:
            for block, _, inserted in insertions:
                block.remove(inserted)
        if _outward_shape(new, guards) != _outward_shape(code, guards):
            return code
        return _finished(new, code, constants, guards)

    def _compiled(self, code: CodeType) -> CodeType:
        """Compile a function's source. Other definitions are left out, to save time."""
        body = [
            node
            for node in self._tree.body
            if kind_of(node) not in (*FUNCTIONS, "ClassDef")
            or _first_line(node) <= code.co_firstlineno <= node.end_lineno
        ]
        tree = NODES.Module(body, [])
        module = without_warnings(lambda: compile(tree, self._filename, "exec", 0, True))
        start = code.co_firstlineno, code.co_name
        same = (
            inner
            for inner, _ in nested_in(module)
            if (inner.co_firstlineno, inner.co_name) == start
        )
        return next(same, module)

    def _place_of(self, line: int, code: CodeType) -> tuple[list[Any], Any]:
        """Return the statement that is alone on a line of this function, after its block.

        Python must report the line once for each run of the statement, and only at its start.
        """
        found = list(_statements_on(line, self._tree, ()))
        if len(found) != 1:
            raise Unguardable
        [(block, statement, outer)] = found
        scopes = [node for node in outer if kind_of(node) in (*FUNCTIONS, "ClassDef")]
        if not scopes or _first_line(scopes[-1]) != code.co_firstlineno:
            raise Unguardable
        kind, around = kind_of(statement), outer[outer.index(scopes[-1]) :]
        head = statement.test if kind == "If" else statement
        is_alone = not self._lines[line - 1][: statement.col_offset].strip()
        is_docstring = kind == "Expr" and kind_of(statement.value) == "Constant"
        # A jump out of a `with` or a `try` comes back to its line after the block's cleanup.
        is_direct = kind in _JUMPS and not any(kind_of(node) in _CLEANED_UP for node in around)
        is_plain = (kind in (*_SIMPLE, "If") or is_direct) and not is_docstring
        if not (is_alone and is_plain and head.end_lineno == line) or _suspends(head):
            raise Unguardable
        return block, statement


def _statements_on(
    line: int, node: Any, outer: tuple[Any, ...]
) -> Iterator[tuple[list[Any], Any, tuple[Any, ...]]]:
    """Yield each statement that starts on a line, with its block and the nodes around it."""
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        block = getattr(node, field, [])
        for child in block:
            if getattr(child, "lineno", None) == line:
                yield block, child, (*outer, node)
            if getattr(child, "lineno", line) <= line <= getattr(child, "end_lineno", line):
                yield from _statements_on(line, child, (*outer, node))


def _first_line(definition: Any) -> int:
    return int((definition.decorator_list or [definition])[0].lineno)


def _suspends(node: Any) -> bool:
    is_async = kind_of(node) in _SUSPENSIONS or bool(getattr(node, "is_async", False))
    return is_async or any(map(_suspends, children_of(node)))


def _guard_statement(source: str, line: int) -> Any:
    """Parse a guard. Its marker gets a position that no real instruction has: an empty one."""

    def move(node: Any, to_line: int) -> None:
        node.lineno = node.end_lineno = to_line
        node.col_offset = node.end_col_offset = 0
        for child in children_of(node):
            if child._attributes:
                move(child, to_line)

    [loop] = compile_quietly(source, "exec", NODES.PyCF_ONLY_AST).body
    move(loop, _NO_LINE)
    for statement in loop.body[1:]:
        move(statement, line)
    return loop


def _essence(code: Any) -> object:
    """Return what makes a function's code the same, whether or not its inner ones are guarded."""
    constants = tuple(
        None if type(constant) is CodeType else constant for constant in code.co_consts
    )
    return code.replace(co_consts=constants), code.co_linetable


def _outward_shape(code: CodeType, lines: Mapping[int, object]) -> object:
    """Return what a guard must not change: the variables and their order, and a line's calls."""
    calls = [len(calls_on_line(code, line)) for line in lines]
    inner = [constant.co_firstlineno for constant in code.co_consts if type(constant) is CodeType]
    return code.co_varnames, code.co_cellvars, code.co_freevars, code.co_flags, inner, calls


def _finished(
    new: Any, own: CodeType, constants: Mapping[str, object], guards: dict[int, Guard]
) -> CodeType:
    inner = (constant for constant in own.co_consts if type(constant) is CodeType)

    def bound(constant: object) -> object:
        if type(constant) is CodeType:
            return next(inner)
        return constants.get(constant, constant) if type(constant) is str else constant

    positions = list(new.co_positions())
    code: CodeType = new.replace(
        co_consts=tuple(map(bound, new.co_consts)),
        co_linetable=_line_table(positions, new.co_firstlineno),
    )
    for line, guard in guards.items():
        marker = line, line, 0, 0
        guard.marker = frozenset(
            2 * n for n, position in enumerate(positions) if position == marker
        )
    guarded_codes[id(code)] = code, own, guards
    return code


def _line_table(positions: list[Any], line: int) -> bytes:
    """Encode the position of each unit of bytecode, in the long form of Python 3.11's table."""
    table = bytearray()
    for (start, end, left, right), units in groupby(positions):
        for unwritten in range(len(list(units)), 0, -8):
            has_line = start not in (None, _NO_LINE)
            table.append((0xF0 if has_line else 0xF8) | min(unwritten, 8) - 1)
            if has_line:
                step, line = abs(start - line) << 1 | (start < line), start
                columns = (0 if column is None else column + 1 for column in (left, right))
                for number in (step, end - start, *columns):
                    while number >= 64:
                        table.append(64 | number & 63)
                        number >>= 6
                    table.append(number)
    return bytes(table)
