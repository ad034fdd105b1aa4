"""The sites of one source file: its statements and expressions, and what each is made from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..base.syntax import (
    COMPREHENSIONS,
    FUNCTIONS,
    everything_in,
    kind_of,
    name_bound_by,
    parameters_of,
    text_of,
)

_OWN_SCOPES = (*FUNCTIONS, "ClassDef", "Lambda", *COMPREHENSIONS)


class Sites:
    def __init__(self, first: int, source: str) -> None:
        self.first = first
        self.rows: list[dict[str, Any]] = []
        self.paths: list[Sequence[Any]] = []
        self.holder: int | None = None
        """The statement, or else the function, that new sites are in."""
        self._lines = source.encode(errors="replace").splitlines()

    def add(self, kind: str, node: Any, paths: Sequence[Any] = (), **fields: object) -> int:
        has_place = hasattr(node, "lineno")
        line, text = (node.lineno, text_of(node, self._lines)) if has_place else (1, "")
        self.rows.append({"kind": kind, "line": line, "text": text, "in": self.holder, **fields})
        self.paths.append(tuple(paths))  # The collector soon stops tracking a tuple.
        return self.first + len(self.rows) - 1

    def row(self, site: int) -> dict[str, Any]:
        return self.rows[site - self.first]


class Scope:
    """A module or a function, and where each name that it uses lives."""

    def __init__(self, node: Any, name: str, outer: Scope | None, class_name: str) -> None:
        self.name = name
        self._outer = outer
        self._class_name = class_name.lstrip("_")
        own = everything_in(node, not_inside=_OWN_SCOPES) if outer else []
        self._globals = _declared(own, "Global")
        parameters = [name for name, _ in parameters_of(node)] if outer else []
        nested = (each for each in own if kind_of(each) in _OWN_SCOPES)
        inner = [each for scope in nested for each in everything_in(scope)]
        walruses = {each.target.id for each in inner if kind_of(each) == "NamedExpr"}
        self._bound = {*parameters, *filter(None, map(name_bound_by, own))}
        self._bound -= self._globals | _declared(own, "Nonlocal")
        self.suspends = kind_of(node) == "AsyncFunctionDef" or any(
            kind_of(each) in ("Yield", "YieldFrom") for each in own
        )
        self.unlogged_walruses = [each for each in own if kind_of(each) == "NamedExpr"]
        """Visiting one takes it out, which leaves those in code that is not opened."""
        self._written_elsewhere = _declared(inner, "Nonlocal") | walruses

    def is_private(self, name: str) -> bool:
        """Only this call's own statements write it, so its reads need not be logged."""
        return name in self._bound and name not in self._written_elsewhere

    def home_of(self, name: str) -> str:
        """The function whose variable it is; empty for a global."""
        if self._outer is None or name in self._globals:
            return ""
        return self.name if name in self._bound else self._outer.home_of(name)

    def mangled(self, name: str) -> str:
        is_hidden = self._class_name and name.startswith("__") and not name.endswith("__")
        return f"_{self._class_name}{name}" if is_hidden else name


def _declared(nodes: list[Any], kind: str) -> set[str]:
    return {name for each in nodes if kind_of(each) == kind for name in each.names}
