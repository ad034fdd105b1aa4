"""The write that a read of a variable, an import, an attribute or an item has met."""

from dataclasses import replace

from dbgtui.session.recording.flow.frame_columns import column_of
from dbgtui.session.recording.flow.library_containers import item_given_to
from dbgtui.session.recording.flow.outside import last_loaded
from dbgtui.session.recording.flow.steps import Step, made_from, unrecorded
from dbgtui.session.recording.run.events import Event, previous_event
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.values import contradicts
from dbgtui.session.recording.state.births import maker_of
from dbgtui.session.recording.state.copies import CONTAINERS, Copy, class_numbered, copy_of, key_of
from dbgtui.session.recording.state.heap import Arguments, contents_of, held_by, is_slice, item_of
from dbgtui.session.recording.state.readings import (
    attribute_of,
    class_attribute,
    class_body,
    source_of_variable,
)
from dbgtui.session.recording.state.sources import (
    DROPPED,
    UNSEEN,
    Derived,
    Source,
)
from dbgtui.session.recording.state.uses import Use, callee_of
from dbgtui.session.recording.state.variables import Variable, file_imported_by
from dbgtui.session.recording.store.layout import Shape

_BUFFERS = ("bytearray", "array", "memoryview", "mappingproxy")
_SET_BY_IMPORT = ("__name__", "__file__", "__package__", "__doc__", "__spec__")


def behind_read(use: Use, variable: Variable) -> Source | Step:
    source = source_of_variable(variable, use.end)
    if source is None and variable.scope.style == "class":  # A class falls back on the globals.
        variable = Variable(use.process, use.site.file.sites[0], variable.name, None)
        source = source_of_variable(variable, use.end)
    if source is None and (variable.name in _SET_BY_IMPORT or _is_built_in(use, variable.name)):
        return Step()
    if source is None:
        is_cut = use.call.entering is None or use.process.log.has_gap(0, use.end)
        return Step(note=DROPPED if is_cut else UNSEEN, is_unknown=True)
    write = source.event or source.origin
    return source.inferred(isinstance(write, Event) and variable.may_be_stale(write, use.end))


def _is_built_in(read: Use, name: str) -> bool:
    """Tell whether a read has got Python's own class or function of its name."""
    callee = read.value and callee_of(read.process, read.value, None, read.end)
    return callee is not None and callee.name in (f"builtins:{name}", f"_io:{name}", f"io:{name}")


def behind_import(use: Use) -> Source | Step:
    process, module = use.process, use.site.facts["module"]
    if not module:
        return Step()
    file = file_imported_by(process, use.site)
    variable = file and Variable(process, file.sites[0], use.site.name, None)
    source = variable and source_of_variable(variable, use.end)
    return source or Step(note=unrecorded(process, module))


def behind_member(use: Use) -> Source | Step | None:
    owner, process = use.operand("owner"), use.process
    birth = owner and copy_of(process, owner.value, use.end)
    if owner is None or birth is None:
        return None
    if birth.shape == Shape.TABLE:
        return _column_read_by(use, owner)
    if use.site.kind == "attribute" and birth.kind.full_name == "builtins:super":
        return _inherited(use, birth)
    if use.site.name == "value" and birth.kind.full_name == "builtins:StopIteration":
        ended = previous_event(process, range(birth.place))
        is_return = ended and ended.site.kind == "return" and ended.call.suspends
        return Source.written(ended) if ended and is_return else None
    if use.site.kind == "attribute":
        found = attribute_of(process, birth, use.site.name, use.end).source
        if found and birth.is_enum and contradicts(found.value, use.value):
            return Step(operands=[found])  # A member is made from what the class's body has set.
        if found is None and birth.shape == Shape.MODULE:
            return Step(note=unrecorded(process, birth.label))
        if found is None and birth.is_class and not use.site.name.startswith("__"):
            is_cut = process.lacks_past(use.end)
            return Step(note=DROPPED, is_unknown=True) if is_cut else None
        return held_by(found, Source.of(owner))
    key = use.operand("key")
    if key is None or is_slice(key):
        return None
    if birth.kind.full_name == "builtins:mappingproxy" and (seen := _through_view(use, birth, key)):
        return seen
    if birth.shape not in CONTAINERS:
        if given := item_given_to(birth, key.value, use.value, use.end):
            return given
        is_changeable = birth.kind.overrides("__setitem__") or birth.kind.name in _BUFFERS
        note = f"the items of a {birth.kind.name} are not recorded"
        return made_from(use, note) if is_changeable else None
    # A read that adds its key takes effect at its own entry, or at the next for a local owner.
    is_logged_after = owner.site.kind == "local" and bool(birth.kind.facts.get("is_filling"))
    slot = key_of(process, key.value, use.end)
    found = item_of(process, owner.value, slot, use.end + 1 + is_logged_after)
    if found is None and birth.kind.facts.get("is_filling"):  # A `+=` logs only its store.
        made = (factory := use.invoked()) and factory.result
        default = Source.written(made) if made else Source(use.value, Derived([]))
        is_unsure = (held := contents_of(process, owner.value, use.end)) is None or held.is_doubtful
        return Source(use.value, default, use.event, is_unsure, "its default")
    if found is None and birth.kind.overrides("__missing__"):
        return None
    source = held_by(found, Source.of(owner))
    return (
        source.inferred(birth.kind.overrides("__getitem__"))
        if source
        else Step(note=UNSEEN, is_unknown=True)
    )


def _through_view(use: Use, view: Copy, key: Use) -> Source | None:
    """Return an item of the dict behind a `MappingProxyType`."""
    process, made = use.process, maker_of(view)
    given = Arguments(made).get(0) if made and made.callee.made == view.kind else None
    found = given and item_of(process, given.value, key_of(process, key.value, use.end), use.end)
    return None if found is None or found.is_unknown else found


def _inherited(use: Use, proxy: Copy) -> Source | Step:
    """Return the source of `super().name`, which is in a class after the one around the method."""
    process, made = use.process, maker_of(proxy)
    first = made.call.parameters[:1] if made and made.operand("") is None else []
    owner = copy_of(process, first[0].value, use.end) if first else None
    if made and owner:
        kind = class_numbered(process, owner.number, use.end) if owner.is_class else owner.kind
        around = made.site.function.enclosing
        for index, number in enumerate(kind.bases, 1):
            body = class_body(process, class_numbered(process, number, use.end), use.end)
            if body and around and body.function is around.function:
                found = class_attribute(process, kind.bases[index:], use.site.name, use.end)
                if found and found.source:
                    return found.source
    return Step(note="it comes from a base class, by a way that is not recorded")


def _column_read_by(use: Use, frame: Use) -> Source | None:
    key = use.operand("key")
    name = key.value and key.value.is_plain and key.value.data if key else use.site.name
    column = column_of(Source.of(frame), use.process, name, use.end) if name else None
    return column and replace(column, value=use.value)


def member_of(
    owner: Source, process: Process, step: object, before: int, *, is_attribute: bool
) -> Source | None:
    """Return the source of a value's attribute or item, or None if there is none."""
    birth = copy_of(process, owner.value, before)
    if birth and birth.shape == Shape.TABLE:
        return column_of(owner, process, step, before)
    if birth is None or not (is_attribute or birth.shape in CONTAINERS):
        return None
    if is_attribute:
        found = attribute_of(process, birth, str(step), before).source
        return last_loaded(birth, str(step), before, found) or held_by(found, owner)
    return held_by(item_of(process, owner.value, step, before), owner)


def stored_attribute(owner: Source, process: Process, name: str, before: int) -> Source | None:
    """Return the source of an attribute, or None if its class computes it, as a property does."""
    birth = copy_of(process, owner.value, before)
    if birth is None or (birth.kind.intercepts(name) and name not in birth.kind.fields):
        return None
    return member_of(owner, process, name, before, is_attribute=True)
