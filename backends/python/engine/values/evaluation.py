"""Running an expression or statements as if they stood in a frame."""

from __future__ import annotations

import _ast
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from ..base.bytecode import COROUTINE, OPTIMIZED, has_calls, nested_in, variable_names
from ..base.errors import Refusal
from ..base.files import compile_quietly
from ..base.frames import on_touched, on_written, write_locals
from ..base.templates import template_variables
from .enclosing_class import compile_within
from .explaining import explain, help_without_pager

NO_VALUE = object()
"""This marker is the result of statements, which have no value."""
_ALLOW_AWAIT = 0x2000


def namespace_of(frame: FrameType) -> dict[str, Any]:
    """Return globals and locals in one dictionary, since a lambda sees no separate locals."""
    if (of_template := template_variables(frame)) is not None:
        return of_template
    inner = frame.f_locals
    return frame.f_globals if inner is frame.f_globals else {**frame.f_globals, **inner}


class Snippet:
    """Code that the user has typed. If it ends in an expression, that gives its value."""

    def __init__(self, text: str, within: CodeType) -> None:
        code = text.strip()
        self._question_marks = 0 if "#" in code else len(code) - len(code.rstrip("?"))
        tree = compile_quietly(code.rstrip("?") + "\n", "exec", _ast.PyCF_ONLY_AST | _ALLOW_AWAIT)
        self._last: CodeType | None = None
        if tree.body and type(tree.body[-1]).__name__ == "Expr":
            last = _ast.Expression(tree.body.pop().value)
            self._last = compile_within(within, last, "eval", _ALLOW_AWAIT)
        self._statements = compile_within(within, tree, "exec", _ALLOW_AWAIT) if tree.body else None
        self._parts = [code for code in (self._statements, self._last) if code]
        self._names = {
            n for part in self._parts for code, _ in nested_in(part) for n in code.co_names
        }

    @property
    def is_expression(self) -> bool:
        return self._statements is None

    @property
    def awaits(self) -> bool:
        return any(code.co_flags & COROUTINE for code in self._parts)

    def run(self, frame: FrameType, finish: Callable[[Any], object], last: object) -> object:
        """`finish` runs a coroutine to its end. What the snippet assigns goes into the frame.

        `last` is what `_` means, unless the program has a variable of that name.
        """
        namespace = namespace_of(frame)
        namespace.setdefault("__builtins__", frame.f_builtins)
        is_copy = namespace is not frame.f_globals
        if is_copy:
            self._keep_scopes_apart(namespace, frame)
        ours = {"help": help_without_pager, **({} if last is NO_VALUE else {"_": last})}
        lent = {
            name: helper
            for name, helper in ours.items()
            if name in self._names and name not in namespace
        }
        namespace.update(lent)
        before, value = dict(namespace) if is_copy else {}, NO_VALUE
        outer = {name: frame.f_globals.get(name, NO_VALUE) for name in self._names}
        try:
            for code in self._parts:
                value = eval(code, namespace)
                if code.co_flags & COROUTINE:
                    value = finish(value)
            if self._last and self._question_marks:
                return explain(value, with_source=self._question_marks > 1)
            return value if self._last else NO_VALUE
        finally:
            for name in (name for name, helper in lent.items() if namespace.get(name) is helper):
                del namespace[name]
                before.pop(name, None)
            if is_copy:
                _write_changes(frame, before, namespace)
            self._tell_changes(frame, outer, namespace)

    def _tell_changes(
        self, frame: FrameType, outer: dict[str, Any], namespace: dict[str, Any]
    ) -> None:
        """A recording must learn what a snippet has done, since none of that is logged."""
        now = frame.f_globals
        changed = [name for name, value in outer.items() if now.get(name, NO_VALUE) is not value]
        for listener in on_written if changed else ():
            listener(
                frame,
                {n: now[n] for n in changed if n in now},
                [n for n in changed if n not in now],
            )
        for touched in on_touched if self._statements or any(map(has_calls, self._parts)) else ():
            touched(frame, [namespace[name] for name in sorted(self._names) if name in namespace])

    def _keep_scopes_apart(self, namespace: dict[str, Any], frame: FrameType) -> None:
        if "globals" in self._names:
            outer = frame.f_globals
            namespace.setdefault("globals", lambda: outer)
        if "locals" in self._names:
            inner = dict(frame.f_locals)
            namespace.setdefault("locals", lambda: inner)


def _write_changes(frame: FrameType, before: dict[str, Any], after: dict[str, Any]) -> None:
    """A name goes where the frame's own code would find it. A new one becomes a local."""
    changed = {
        name: value for name, value in after.items() if before.get(name, NO_VALUE) is not value
    }
    deleted = [name for name in before if name not in after]
    if not (changed or deleted):
        return
    if template_variables(frame) is not None:
        raise Refusal("A template's variables cannot be assigned to; change them in the view.")
    is_function = frame.f_code.co_flags & OPTIMIZED
    local_names = {*variable_names(frame.f_code), *frame.f_locals}
    for name in [*changed, *deleted]:
        if is_function and name not in local_names and name in frame.f_globals:
            if name in changed:
                frame.f_globals[name] = changed.pop(name)
            else:
                del frame.f_globals[name]
                deleted.remove(name)
    try:
        write_locals(frame, changed, deleted)
    except ValueError:
        raise Refusal("This Python cannot delete a function's local; assign None to it.") from None
