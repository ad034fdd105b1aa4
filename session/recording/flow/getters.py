"""The results of built-in functions that only pick from their argument, as `itemgetter` does."""

from dbgtui.session.recording.flow.callables import receiver_of
from dbgtui.session.recording.flow.reads import member_of, stored_attribute
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.births import maker_of
from dbgtui.session.recording.state.copies import copy_of, key_of
from dbgtui.session.recording.state.heap import Arguments, Iteration, parts_of
from dbgtui.session.recording.state.sources import Applied, Bundle, Source
from dbgtui.session.recording.state.uses import callee_of

ITEM_GETTER, ATTRIBUTE_GETTER = "operator:itemgetter.__call__", "operator:attrgetter.__call__"


def picked_by(applied: Applied, process: Process) -> Source | None:
    """Return the result's source, as inferred if it depends on when the function was called."""
    span = applied.span
    late = _picked(applied, process, span.stop)
    early = _picked(applied, process, span.start) if span else late
    return late and late.inferred(early != late)


def _picked(applied: Applied, process: Process, before: int) -> Source | None:
    function = applied.function
    if function.value is None or len(applied.arguments) != 1:
        return None
    name, given = callee_of(process, function.value, None, before).name, applied.arguments[0]
    if name in (".get", ".__getitem__"):
        return _item(receiver_of(function), given.value, process, before)
    if name in ("builtins:list", "builtins:tuple"):
        items = Iteration(given, process, applied.span.start, before).all()
        return None if items is None else Source(None, Bundle(items))
    birth = copy_of(process, function.value, before)
    made = maker_of(birth) if birth and name in (ITEM_GETTER, ATTRIBUTE_GETTER) else None
    keys = [key.value for key in Arguments(made).positional] if made else []
    pick = _attribute if name == ATTRIBUTE_GETTER else _item
    parts = list(filter(None, (pick(given, key, process, before) for key in keys)))
    if not parts or len(parts) < len(keys):
        return None
    return Source(None, Bundle(parts)) if parts[1:] else parts[0]


def _item(whole: Source, key: Value | None, process: Process, before: int) -> Source | None:
    slot = key_of(process, key, before)
    if isinstance(slot, int) and (parts := parts_of(whole)):
        return parts[slot] if -len(parts) <= slot < len(parts) else None
    birth = copy_of(process, whole.value, before)
    found = member_of(whole, process, slot, before, is_attribute=False)
    return found and found.inferred(birth is not None and birth.kind.overrides("__getitem__"))


def _attribute(whole: Source, path: Value | None, process: Process, before: int) -> Source | None:
    found: Source | None = whole
    for name in str(path and path.data).split("."):
        found = found and stored_attribute(found, process, name, before)
    return found
