"""Scopes and values under DAP's reference numbers. One `Variables` lasts for one stop."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..base.bytecode import imported_names
from ..base.deadlines import Deadlines, Overdue
from ..base.errors import Refusal, describe
from ..base.frames import write_locals
from ..base.names import full_name
from ..base.templates import template_variables
from ..stopping.stacks import ShownFrame
from ..values import members
from ..values.members import Member
from ..values.queries import WouldQuery, not_loaded, without_queries
from ..values.table_pages import Table
from ..values.table_sources import kind_of_table
from ..values.values import container_base, summary

_REPR_SECONDS = 1
_PYTESTS = "@py"
"""pytest's rewritten assertions keep their values in variables with this prefix."""


class Scope:
    """The locals or the globals of one frame."""

    def __init__(self, shown: ShownFrame, *, is_global: bool) -> None:
        self.shown = shown
        self.is_global = is_global

    def members(self) -> list[Member]:
        frame = self.shown.frame
        namespace = template_variables(frame)
        if namespace is None or self.is_global:
            namespace = dict(frame.f_globals if self.is_global else frame.f_locals)
        names = [name for name in namespace if type(name) is str and _is_listed(name)]
        found = [Member(name, namespace[name], name) for name in sorted(names)]
        if self.shown.result and not self.is_global:
            found.insert(0, Member(f"(return) {self.shown.result[0]}", self.shown.result[1]))
        return sorted(found, key=self.is_definition)

    def is_definition(self, member: Member) -> bool:
        if type(member.value) is ModuleType and member.name in imported_names(
            self.shown.frame.f_code
        ):
            return True  # `import numpy as np` counts, but `plugin = import_module(name)` does not.
        if type(member.value) is ModuleType and self.is_global:
            return True
        return members.is_definition(member.name, member.value)

    def assign(self, name: str, value: object) -> None:
        if template_variables(self.shown.frame) is not None:
            raise Refusal("A template's variables cannot be assigned to; change them in the view.")
        if self.is_global:
            self.shown.frame.f_globals[name] = value
        else:
            write_locals(self.shown.frame, {name: value}, [])


def _is_listed(name: str) -> bool:
    return not (name.startswith((_PYTESTS, ".")) or (name.startswith("__") and name.endswith("__")))


class Variables:
    def __init__(
        self, deadlines: Deadlines, slow_types: set[str], numbers: Callable[[], int]
    ) -> None:
        self._deadlines = deadlines
        self._slow_types = slow_types
        self._next_number = numbers
        self._held: dict[int, tuple[object, int]] = {}
        """A reference leads to a value or a scope, and to the thread that it is read in."""
        self._tables: dict[int, Table] = {}

    def hold(self, value: object, thread: int) -> int:
        number = self._next_number()
        self._held[number] = value, thread
        return number

    def _find(self, reference: int) -> tuple[Any, int]:
        if reference not in self._held:
            raise Refusal(f"There is no variable {reference} at this stop; list its scope again.")
        return self._held[reference]

    def thread_of(self, reference: int) -> int:
        return self._find(reference)[1]

    def table(self, reference: int) -> Table:
        value = self._find(reference)[0]
        if reference not in self._tables:
            source = kind_of_table(value)
            if source is None:
                raise Refusal("That is no data frame, series, array or list of records.")
            self._tables[reference] = Table(source(value))
        return self._tables[reference]

    def describe(self, value: object, thread: int, *, is_listed: bool = False) -> dict[str, Any]:
        """A value that is merely listed gets one short line, and must not ask a database."""
        text = summary(value, self._listed_repr if is_listed else self._repr)
        row: dict[str, Any] = {"value": text, "variablesReference": 0}
        if type(value) is not members.Property:
            row["type"] = type(value).__name__
        if type(value) is members.Property or text == not_loaded(value):
            row["presentationHint"] = {"lazy": True}
        if members.has_members(value):
            row["variablesReference"] = self.hold(value, thread)
            row["indexedVariables"] = members.item_count(value)
            row["isTable"] = kind_of_table(value) is not None
        return row

    def _listed_repr(self, value: object) -> str:
        source = kind_of_table(value)
        try:
            heading = source(value).heading() if source else ""
            return heading or str(without_queries(lambda: self._repr(value)))
        except WouldQuery:
            return not_loaded(value)

    def _repr(self, value: object) -> str:
        """A slow `__repr__` costs one second, and is never called again for its class."""
        kind = type(value)
        if kind.__repr__ is object.__repr__:
            return repr(value)
        name = full_name(kind)
        try:
            if name not in self._slow_types:
                return str(self._deadlines.within(_REPR_SECONDS, lambda: repr(value)))
        except Overdue:
            self._slow_types.add(name)
        return f"<{kind.__name__}: its repr takes over a second; evaluate repr() of it>"

    def page(self, reference: int, start: int, count: int) -> dict[str, Any]:
        """Items come before attributes. Beside DAP's rows, the answer has their `total`."""
        owner, thread = self._find(reference)
        is_scope = type(owner) is Scope
        length = 0 if is_scope else members.item_count(owner)
        named = owner.members() if is_scope else members.attributes(owner)
        count = count or length + len(named)
        listed = members.items(owner, start, count) if start < length else []
        listed += named[max(0, start - length) : max(0, start + count - length)]
        rows = [self._row_of(listed_member, thread) for listed_member in listed]
        for row, member in zip(rows, listed):
            row["isDefinition"] = is_scope and owner.is_definition(member)
        return {"variables": rows, "total": length + len(named)}

    def _row_of(self, member: Member, thread: int) -> dict[str, Any]:
        """A value that cannot be read must not hide the others."""
        try:
            return {"name": member.name, **self.describe(member.value, thread, is_listed=True)}
        except Exception as error:
            text = f"<it cannot be shown: {describe(error)}>"
            return {"name": member.name, "value": text, "variablesReference": 0}

    def member(self, reference: int, name: str, position: int | None) -> Member:
        """`position` spares a search through a large container."""
        owner = self._find(reference)[0]
        if type(owner) is Scope:
            candidates = owner.members()
        elif name.startswith("["):
            count = members.item_count(owner) if position is None else 1
            candidates = members.items(owner, position or 0, count)
        else:
            candidates = members.attributes(owner)
        for member in candidates:
            if member.name == name:
                return member
        raise Refusal(f"{name} is no longer there; list what holds it again.")

    def assign(self, reference: int, member: Member, value: object) -> None:
        owner = self._find(reference)[0]
        if member.name.startswith("(") or (
            member.name.startswith("[") and container_base(owner) in (set, frozenset)
        ):
            raise Refusal(f"{member.name} cannot be assigned to; change what holds it.")
        if type(owner) is Scope:
            owner.assign(member.name, value)
        elif member.name.startswith("["):
            owner[member.key] = value
        else:
            setattr(owner, member.name, value)
