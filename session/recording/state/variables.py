"""Variables: the call that owns each one, and the writes to it."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.session.base.private_names import stored_name
from dbgtui.session.recording.run.events import (
    Call,
    Event,
    Moment,
    call_numbered,
    events_of,
    numbers_of,
)
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import WRITES, Site, SourceFile
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.side_doors import (
    doors_named,
    doors_to_globals,
    may_have_written,
    was_patched,
)
from dbgtui.session.recording.store.layout import LOW_HALF, Fixed
from dbgtui.session.recording.store.log import Query

_MADE_IN_PLACE = ("class", "generator")
"""A class body or a generator expression is started by the call in whose code it stands."""


@dataclass(frozen=True)
class Variable:
    """One variable: a name in a scope, in the call that owns it."""

    process: Process
    scope: Site
    name: str
    owner: Call | None
    """The owner is None for a global, and for a closure's variable whose call is not known."""

    @property
    def is_global(self) -> bool:
        return self.scope.style == "module"

    @property
    def is_captured(self) -> bool:
        """Tell whether an inner function uses the variable, which may then outlive its call."""
        return any(site.function is not self.scope.function for site in self.sites)

    @property
    def sites(self) -> list[Site]:
        """Return the sites that use the variable, in every reload of a global's module."""
        if not self.is_global:
            return self.scope.file.variables[self.scope].get(self.name, [])
        own = self.scope.file
        files = (
            file
            for file in self.process.files
            if (file.path, file.module) == (own.path, own.module)
        )
        return [site for file in files for site in file.variables[file.sites[0]].get(self.name, ())]

    @property
    def star_imports(self) -> dict[Site, SourceFile | None]:
        """Return each `from … import *` that may set the variable, with its recorded module."""
        file = self.scope.file

        def find() -> dict[Site, SourceFile | None]:
            stars = (site for site in file.sites if site.kind == "import" and site.name == "*")
            return {site.statement: file_imported_by(self.process, site) for site in stars}

        return self.process.remembered(("stars", self.scope), find) if self.is_global else {}

    def writes(self, span: range, backward: bool = False) -> Iterator[Event]:
        written = self._events([site for site in self.sites if site.kind in WRITES], span, backward)
        streams = written, self._assignments(span, backward)
        return heapq.merge(*streams, key=lambda event: event.place, reverse=backward)

    def last_write(self, before: int) -> Event | None:
        sites = [site for site in self.sites if site.kind in WRITES]
        if self.owner and all(site.function is self.owner.function for site in sites):
            write = self.owner.last(sites, before)
        else:
            write = next(self._events(sites, range(before), backward=True), None)
        return next(self._assignments(range(write.place if write else 0, before), True), write)

    def last_read(self, span: range) -> Event | None:
        """Return the last read. Only a variable that other code can reach logs its reads."""
        sites = [site.entry_site for site in self.sites if site.kind == "read"]
        return next(self._events(list(filter(None, sites)), span, backward=True), None)

    def _events(self, sites: list[Site], span: range, backward: bool) -> Iterator[Event]:
        owner = self.owner
        if not sites:
            return iter(())
        if owner and all(site.function is owner.function for site in sites):
            return owner.events(sites, span, backward)
        start = max(span.start, owner.start if owner else 0)
        found = self.process.log.find(Query(numbers_of(sites)), start, span.stop, backward)
        events = events_of(self.process, found)
        return (
            event for event in events if owner is None or owner_of(event.call, self.scope) == owner
        )

    def _assignments(self, span: range, backward: bool) -> Iterator[Event]:
        """Yield the writes that the user has made from the debugger."""
        process, owner = self.process, self.owner
        query = Query([Fixed.ASSIGNED], owner.number if owner else None)
        start = max(span.start, owner.start if owner else 0)
        for event in events_of(process, process.log.find(query, start, span.stop, backward)):
            named = process.log.entry(event.place - 1)
            function = event.call.function
            is_local = function is not self.scope and self.name in function.file.variables[function]
            is_own = owner or (function.file is self.scope.file and not is_local)
            if is_own and named and process.text(named.payload)[0] == self.name:
                yield event

    def may_be_stale(self, write: Event, before: int) -> bool:
        """Tell whether the variable may have been set since a write, without that being logged."""
        log = self.process.log
        if self.name in self.scope.facts.get("unseen", ()):
            return True
        if self.has_open_door(range(write.place, before)):
            return True
        if self._may_be_half_bound(range(write.place, before - 1)):
            return True
        if self.owner is None:
            return (
                not self.is_global or self.process.is_converted or log.has_gap(write.place, before)
            )
        is_shared = self.is_captured and log.has_gap(write.place, before)
        return is_shared or log.has_dropped(write.place, before)

    def _may_be_half_bound(self, span: range) -> bool:
        """Tell whether a statement may have set the variable in a span, and then have failed."""
        starts = [
            _binding_start(site)
            for site in self.sites
            if site.kind in WRITES and "is_partial" in site.statement.facts
        ]
        return any(
            # A loop's last round finds no item. If the call goes on, that was no failure.
            "failure_ends_call" not in start.site.statement.facts
            or not any(start.call.statements(range(start.place + 1, start.call.span.stop)))
            for start in self._events(starts, span, backward=False)
        )

    def has_open_door(self, span: range) -> bool:
        process = self.process
        doors = doors_named(process, "f_locals")
        if self.is_global:
            doors = [
                *doors,
                *doors_named(process, "f_globals"),
                *doors_to_globals(process, self.scope),
            ]
        elif (cells := doors_named(process, "cell_contents")) and self.is_captured:
            doors = [*doors, *(cell for cell in cells if cell.kind == "store")]
        unseen = [star.number for star, file in self.star_imports.items() if file is None]
        if unseen and process.log.last(Query(unseen), span.start + 1, span.stop):
            return True
        if self.is_global and (was_patched(process, self.name, span) or self._is_imported(span)):
            return True
        return may_have_written(process, doors, span)

    def _is_imported(self, span: range) -> bool:
        """Tell whether a submodule of this name has run, which Python puts in its package."""
        file = self.process.file_of_module(f"{self.scope.file.module}.{self.name}")
        return bool(file and self.process.log.last(Query([file.first]), span.start, span.stop))


def file_imported_by(process: Process, site: Site) -> SourceFile | None:
    """Return the recorded file that a `from … import` takes its names from."""
    own, module = site.file, site.facts["module"]
    if level := len(module) - len(module.lstrip(".")):
        package = own.module.split(".")[: None if own.path.stem == "__init__" else -1]
        module = ".".join([*package[: len(package) - level + 1], module[level:]]).strip(".")
    return process.file_of_module(module)


def _binding_start(write: Site) -> Site:
    """Return the last site that is sure to be logged before a statement sets its variables."""
    value = write.operand("")
    return (value and value.entry_site) or write.statement


def value_written(write: Event | None) -> Value | None:
    return None if write is None or write.is_deletion else write.value


def owner_of(call: Call, scope: Site) -> Call | None:
    """Return the call that holds a variable, as seen from its function or one inside that."""
    if call.function is scope.function:
        return call
    if scope.style == "module":
        return None
    if call.function.style in _MADE_IN_PLACE:
        return call.caller and owner_of(call.caller, scope)
    return call.process.remembered(
        ("owner", call.number, scope), lambda: _owner_by_cell(call, scope)
    )


def _owner_by_cell(closure: Call, scope: Site) -> Call | None:
    """Find the call that made a closure's cell.

    A cell lives as long as its closure, so its maker is the last call to have a cell at that
    address.
    """
    process, log = closure.process, closure.process.log
    own, owners = (_cells_of(function, scope) for function in (closure.function, scope))
    cell = own and closure.next_of(own, closure.start)
    if not (cell and owners):
        return None
    query = Query([owners.number], low_half=cell.entry.payload & LOW_HALF)
    for entry in log.find(query, 0, cell.place, backward=True):
        if entry.payload == cell.entry.payload:
            is_sure = not log.has_gap(entry.place, cell.place)
            return call_numbered(process, entry.subject, entry.place + 1) if is_sure else None
    return None


def _cells_of(function: Site, scope: Site) -> Site | None:
    sites = function.file.sites_in(function)
    return next((site for site in sites if site.kind == "cells" and site.scope is scope), None)


def variable_of(site: Site, call: Call) -> Variable:
    """Return the variable that a site reads or writes."""
    scope = site.scope
    owner = None if scope.style == "module" else owner_of(call, scope)
    return Variable(call.process, scope, site.name, owner)


def variable_named(at: Moment, name: str) -> Variable | None:
    """Return the variable that a name means in a frame, or else an ended comprehension's."""
    call, function = at.call, at.call.function
    variables, name = function.file.variables, mangled(function, name)
    scopes = _comprehensions_under_way(at)
    around: Site | None = function
    while around:
        scopes += [around] if around is function or around.style != "class" else []
        around = around.enclosing and around.enclosing.function
    for scope in (*scopes, *call.sites("comprehension")):
        if name in variables[scope]:
            return variable_of(variables[scope][name][0], call)
    return None


def is_of_ended_comprehension(at: Moment, name: str) -> bool:
    scope = variable.scope if (variable := variable_named(at, name)) else None
    return scope in at.call.sites("comprehension") and scope not in _comprehensions_under_way(at)


def _comprehensions_under_way(at: Moment) -> list[Site]:
    sites = at.call.sites("comprehension")
    last = at.call.last(None, at.place) if sites else None
    return [site for site in sites if last and _is_within(last.site, site)]


def _is_within(site: Site, comprehension: Site) -> bool:
    outer, inner = list(comprehension.span), list(site.span)
    return site is not comprehension and outer[:2] <= inner[:2] and inner[2:] <= outer[2:]


def class_around(function: Site) -> str:
    around: Site | None = function
    while around and around.style != "class":
        around = around.enclosing and around.enclosing.function
    return around.name.rpartition(".")[2] if around else ""


def mangled(function: Site, name: str) -> str:
    """Return a private name as the class around a function spells it."""
    return stored_name(name, class_around(function))
