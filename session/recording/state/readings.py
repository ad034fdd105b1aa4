"""What a frame's variables and an object's members were at a moment, and how sure that is.

The panes and expressions read the past through this module. Unlike a `Source`, a reading says
nothing of where its value came from.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, final

from dbgtui.session.recording.run.events import (
    Call,
    Event,
    Moment,
    end_of_run,
    events_of,
)
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import Site, SourceFile
from dbgtui.session.recording.run.values import Value, contradicts, plain
from dbgtui.session.recording.state.copies import (
    IMMUTABLE,
    SETS,
    Class,
    Copy,
    class_numbered,
    copy_of,
    first_copy,
    modules_of,
)
from dbgtui.session.recording.state.exposure import has_new_arguments
from dbgtui.session.recording.state.fields import Field, field_names, field_of, own_field
from dbgtui.session.recording.state.heap import Arguments, contents_of, item_of, replay_of
from dbgtui.session.recording.state.lendings import last_lent
from dbgtui.session.recording.state.recorded_iterators import calls_on
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.state.variables import Variable, variable_named
from dbgtui.session.recording.store.layout import Shape
from dbgtui.session.recording.store.log import Query

_FIELD_MAKERS = ("field", "Field", "ib", "attrib")
"""pydantic and attrs declare a field by a call of one of these names."""
_UNSEEN_IN_BODY = "its class's body has set it in a way that is not recorded"
_WITHOUT_ATTRIBUTES = ("builtins:", "abc:ABC", "typing:Generic", "typing:Protocol")
"""Classes whose names start so have no attribute that a program sets or hides."""
_WRAPPERS = ("builtins:staticmethod", "builtins:classmethod")
_MOST_OVERRIDES = 8
_QUICK_CHANGES = 1_000


@final
@dataclass(frozen=True)
class Reading:
    """A value at a moment, and how long ago it was last known for sure."""

    value: Value | None
    """The value is None if something was there but was not recorded."""
    seen: int | None = None
    """A doubtful value was last known at this place. `seen` is None for a certain one."""
    lent: int = -1
    """Unrecorded code was last handed something that holds the value at this place."""


def names_in(function: Site) -> list[str]:
    """Return the names of a function's variables, including those of its closure."""
    file = function.file
    names = dict.fromkeys(file.variables[function])
    for site in file.sites_in(function):
        if (
            site.kind in ("read", "write")
            and site.scope.kind == "function"
            and site.scope.enclosing
        ):
            names[site.name] = None
    return [name for name in names if name.isidentifier() and name != "__class__"]


def variable_at(at: Moment, name: str, scope: Site | None = None) -> Reading | None:
    """Read a variable, or a global if the scope is a module. Return None if it was not set."""
    is_global = scope is not None and scope.style == "module"
    variable = (
        Variable(at.process, scope, name, None) if scope and is_global else variable_named(at, name)
    )
    if variable is None:
        return None
    is_own = variable.owner == at.call and not variable.is_captured
    source = source_of_variable(variable, (is_own and at.idle_since) or at.place)
    write = source and source.write
    since = write or variable.last_write(at.place)  # A deletion has no source.
    read = variable.last_read(range(since.place + 1 if since else 0, at.place))
    if read and read.value and (source is None or contradicts(read.value, source.value)):
        return Reading(read.value, read.place)
    if source is None or write is None or has_left_handler(write, at):
        return None
    last = read or write
    return Reading(source.value, last.place if variable.may_be_stale(last, at.place) else None)


def source_of_variable(variable: Variable, before: int) -> Source | None:
    """Return a variable's last write.

    A global may also have been set as its module's attribute, or by `from … import *`.
    """
    write = variable.last_write(before)
    source = Source.written(write) if write and not write.is_deletion else None
    since = write.place if write else 0
    if module := module_with(variable, before):
        field = field_of(module, variable.name, before)
        if field.seen > max(since, module.place):
            source, since = field.source, field.seen
    return next(imported_by_star(variable, range(since, before), backward=True), source)


def imported_by_star(variable: Variable, span: range, backward: bool) -> Iterator[Source]:
    """Yield what each `from … import *` of a recorded module has set a global to."""
    process, stars = variable.process, variable.star_imports
    runs = process.log.find(Query([site.number for site in stars]), span.start, span.stop, backward)
    for run in events_of(process, runs) if stars else ():
        end, file = end_of_run(run), stars[run.site]
        if file and end <= span.stop and _exports(process, file, variable.name, end):
            own = source_of_variable(Variable(process, file.sites[0], variable.name, None), end - 1)
            yield from [own.moved_by(run)] if own else []


def _exports(process: Process, file: SourceFile, name: str, before: int) -> bool:
    listed = Variable(process, file.sites[0], "__all__", None).last_write(before)
    if contents := listed and contents_of(process, listed.value, before):
        return any(plain(name).is_same(item.value) for item in contents.items())
    return not name.startswith("_")


def module_with(variable: Variable, before: int) -> Copy | None:
    """Return the module that has a global as an attribute, if recorded code has met the module."""
    process = variable.process
    number = modules_of(process).get(variable.scope.file.module) if variable.is_global else None
    return first_copy(process, number, before) if number else None


def has_left_handler(write: Event, at: Moment) -> bool:
    """Tell whether the handler that bound a name has ended, at which Python deletes the name."""
    site, statement = write.site, at.call.statement_at(at.place - 1)
    if "until" not in site.facts or write.call != at.call or statement is None:
        return False
    return (
        statement.place > write.place
        and not site.line <= statement.site.line <= site.facts["until"]
    )


def class_body(process: Process, kind: Class, before: int) -> Call | None:
    """Return the call that ran a class's body, which is the last of its name before its birth."""

    def find() -> Call | None:
        module, _, name = kind.full_name.replace(".<locals>", "").partition(":")
        files = (file for file in process.files if file.module == module)
        sites = [
            site.number
            for file in files
            for site in file.functions
            if site.style == "class" and site.name == name
        ]
        birth = first_copy(process, kind.number, before)
        found = process.log.find(Query(sites), 0, birth.place if birth else 0, backward=True)
        return next((event.call for event in events_of(process, found)), None)

    return process.remembered(("body", kind.number), find)


def global_in(module: Copy, name: str) -> Variable | None:
    """Return the global that an attribute stands for, if the object is a recorded module."""
    file = module.process.file_of_module(module.label) if module.shape == Shape.MODULE else None
    return file and Variable(module.process, file.sites[0], name, None)


def _global_as_field(variable: Variable, before: int) -> Field:
    source = source_of_variable(variable, before)
    write = source and source.write
    if source and write and variable.may_be_stale(write, before):
        return Field(source.inferred(), write.place, is_doubtful=True)
    return Field(source, before, is_doubtful=False)


def attribute_of(process: Process, birth: Copy, name: str, before: int) -> Field:
    """Look an attribute up in an object and then in its classes, which misses a property."""
    if variable := global_in(birth, name):
        return _global_as_field(variable, before)
    own = own_field(birth, name, before)
    kind = (
        class_numbered(process, birth.number, before) if birth.shape == Shape.TYPE else birth.kind
    )
    if birth.shape == Shape.TUPLE and name in kind.fields:
        contents = contents_of(process, birth.value, before)
        return Field(contents and contents.item(kind.fields.index(name)), before, is_doubtful=False)
    if name in birth.kind.facts.get("cached_properties", ()):
        own = _cached_by_property(birth, name, own, before) or own
    if birth.kind.has_property(name) and own.source and not own.source.is_inferred:
        return Field(None, own.seen, is_doubtful=False)  # Python passes over the object's own dict.
    if birth.shape == Shape.MODULE:  # A library may set its own globals at any time.
        return Field(own.source and own.source.inferred(), own.seen, is_doubtful=True)
    if own.source:
        return own
    found = class_attribute(process, kind.bases, name, before)
    if found is None or found.source is None or _is_computed_by(found.source, birth, name):
        return own
    # The object may have been given an attribute of its own, which would hide its class's.
    source = found.source.inferred(own.is_suspect)
    return Field(source, found.seen, found.is_doubtful or own.is_doubtful)


def _is_computed_by(member: Source, owner: Copy, name: str) -> bool:
    """Tell whether a class's attribute is a descriptor, whose `__get__` gives an instance's."""
    descriptor = copy_of(owner.process, member.value, owner.end)
    if descriptor and descriptor.kind.full_name in _WRAPPERS:
        return True
    has_getter = descriptor is not None and descriptor.kind.overrides("__get__")
    return not owner.is_class and (has_getter or name in owner.kind.facts.get("descriptors", ()))


def may_be_computed(birth: Copy, name: str, before: int) -> bool:
    """Tell whether code would give an attribute that the object does not have."""
    if birth.shape in (Shape.OPAQUE, Shape.EXCEPTION):  # These keep attributes in C.
        return True
    member = class_attribute(birth.process, birth.kind.bases, name, before)
    is_descriptor = member and member.source and _is_computed_by(member.source, birth, name)
    return bool(is_descriptor) or birth.kind.intercepts(name) or birth.kind.overrides("__getattr__")


def _cached_by_property(birth: Copy, name: str, own: Field, before: int) -> Field | None:
    """Return what a `cached_property` has stored, unless the program has written since."""
    if own.source and not own.source.is_unknown:
        return None
    span = range(birth.place if own.source else own.seen, before)
    calls = itertools.islice(calls_on(birth, name, range(before), backward=True), _MOST_OVERRIDES)
    results = [call.result for call in calls if call.result and call.result.place in span]
    last = max(results, key=lambda result: result.place, default=None)
    if last is None or (own.source and contradicts(last.value, own.source.value)):
        return None
    return Field(Source.written(last).inferred(own.is_suspect), last.place, own.is_doubtful)


def declaration_of(process: Process, number: int, name: str, before: int) -> Event | None:
    """Return the write that a class's body has left a name with.

    There is none after a `del`, a handler's end or a `def`, whose function is not logged.
    """
    body = class_body(process, class_numbered(process, number, before), before)
    if body is None:
        return None
    variable = Variable(process, body.function, name, body)
    write = variable.last_write(before)
    if write is None or write.is_deletion or "until" in write.site.facts:
        return None
    definition = _last_definition(body, name, before)
    return None if definition and definition.place >= write.place else write


def _last_definition(body: Call, name: str, before: int) -> Event | None:
    """Return the last `def` or `class` of a name that a class's body has run."""
    sites = body.function.file.variables[body.function].get(name, ())
    writes = (site for site in sites if site.kind == "write")
    definitions = [site.statement for site in writes if site.expression.kind == "definition"]
    return body.last(definitions, before)


def _is_set_unseen(process: Process, number: int, name: str, before: int) -> bool:
    """Tell whether a class's body sets a name in a way that cannot be logged, as by unpacking."""
    body = class_body(process, class_numbered(process, number, before), before)
    return body is not None and name in body.function.facts.get("unseen", ())


def default_in(declaration: Event, *, is_field: bool) -> Source | None:
    """Return what a class's body has set a name to. A dataclass replaces `field` by its default."""
    made = Use.of(declaration)
    if made.site.kind == "call" and (
        made.callee.name == "dataclasses:field" or (is_field and made.site.name in _FIELD_MAKERS)
    ):
        default = Arguments(made).get(0, "default")
        return default and default.moved_by(declaration)
    return Source.written(declaration)


def declared_in(process: Process, number: int, name: str, before: int) -> Source | None:
    write = declaration_of(process, number, name, before)
    is_field = name in class_numbered(process, number, before).fields
    return write and default_in(write, is_field=is_field)


def class_attribute(process: Process, bases: Sequence[int], name: str, before: int) -> Field | None:
    """Look an attribute up in one class after another. A method ends the search with no value."""
    may_be_hidden = False
    for number in bases:
        kind = class_numbered(process, number, before)
        if kind.full_name.startswith(_WITHOUT_ATTRIBUTES):
            continue
        base = first_copy(process, number, before)
        field = field_of(base, name, before) if base else Field(None, 0, is_doubtful=False)
        if field.source is None and (declared := declared_in(process, number, name, before)):
            place = declared.write.place if declared.write else 0
            is_doubtful = field.is_doubtful or _is_set_unseen(process, number, name, before)
            field = Field(declared.inferred(is_doubtful), place, is_doubtful)
        elif field.source is None and _is_set_unseen(process, number, name, before):
            field = Field(Source.unknown(_UNSEEN_IN_BODY), 0, is_doubtful=True)
        if field.source and may_be_hidden:
            return Field(field.source.inferred(), field.seen, is_doubtful=True)
        if field.source:
            return field
        body = class_body(process, kind, before)
        if body and _last_definition(body, name, before):
            return None
        may_be_hidden |= body is None  # A library's class may have the attribute too.
    return None


def member_at(at: Moment, owner: Reading, name: str) -> Reading | None:
    birth = copy_of(at.process, owner.value, at.place)
    field = birth and attribute_of(at.process, birth, name, at.place)
    if birth is None or field is None or field.source is None:
        return None
    is_doubtful = field.is_doubtful or owner.lent > field.seen
    lent = at.place if field.is_doubtful else max(owner.lent, last_lent(birth, range(at.place)))
    return Reading(
        field.source.value, oldest(owner.seen, field.seen if is_doubtful else None), lent
    )


def members_at(at: Moment, owner: Reading, *, is_brief: bool = False) -> dict[str, Reading]:
    birth = copy_of(at.process, owner.value, at.place)
    if birth is None or birth.place >= at.place:
        return {}
    names = field_names(birth, at.place, is_brief=is_brief)
    names = [name for name in names if not (name.startswith("__") and name.endswith("__"))]
    found = {name: member_at(at, owner, name) for name in names}
    return {name: member for name, member in found.items() if member}


@dataclass(frozen=True)
class Items:
    """Some of a container's items, each after its key or its index."""

    pairs: list[tuple[Value | None, Reading]]
    length: int | None
    seen: int | None


def items_at(
    at: Moment, container: Reading, start: int, count: int, *, may_search: bool = True
) -> Items:
    """Return a page of a container's items.

    If the container was changed very often and `may_search` is false, return only its length.
    """
    process, birth = at.process, copy_of(at.process, container.value, at.place)
    assert birth is not None
    contents = contents_of(process, container.value, at.place, _QUICK_CHANGES)
    if contents is None:
        return _items_of_many(at, birth, container, range(start, start + count * may_search))
    can_change = birth.shape not in IMMUTABLE
    is_doubtful = can_change and (contents.is_doubtful or container.lent > contents.seen)
    is_doubtful |= birth.shape == Shape.EXCEPTION and has_new_arguments(birth, at.place)
    seen = oldest(container.seen, contents.seen if is_doubtful else None)
    lent = at.place if is_doubtful else max(container.lent, contents.suspected)
    pairs: list[tuple[Any, Source]]
    if contents.is_sequence or birth.shape in SETS:
        keys = map(plain, range(start, start + count))
        pairs = list(zip(keys, contents.items(start, start + count), strict=False))
    else:
        pairs = [
            (key.value, item) for key, item in list(contents.pairs.values())[start : start + count]
        ]
    return Items(
        [(key, Reading(item.value, seen, lent)) for key, item in pairs], contents.length, seen
    )


def item_at(at: Moment, container: Reading, key: object) -> Reading | None:
    source = item_of(at.process, container.value, key, at.place)
    seen = items_at(at, container, 0, 0).seen
    return source and Reading(source.value, seen, at.place if seen is not None else container.lent)


def _items_of_many(at: Moment, birth: Copy, container: Reading, wanted: range) -> Items:
    replay = replay_of(birth)
    length = replay.length(at.place) if birth.place < at.place else None
    keys: list[object] = list(wanted[: max((length or 0) - wanted.start, 0)])
    if birth.shape == Shape.DICT and wanted:
        keys = replay.first_keys(at.place)[wanted.start : wanted.stop]
    found = replay.items(frozenset(keys), at.place) if keys else {}
    seen = oldest(
        container.seen, birth.place if at.process.log.has_gap(birth.place, at.place) else None
    )
    sources = ((key, found.get(key)) for key in keys)
    return Items(
        [(plain(key), Reading(item.value, seen)) for key, item in sources if item], length, seen
    )


def oldest(*places: int | None) -> int | None:
    return min((place for place in places if place is not None), default=None)
