"""Rebuilding a recorded enum, so that its members compare as they did in the program."""

import enum
import re

from dbgtui.session.recording.run.events import Event, events_in
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.state.copies import copy_of

_HEAD = re.compile(r"class \w+\((?:(str|int), *)?(?:enum\.)?((?:Int|Str)?Enum|(?:Int)?Flag)\):")
_CHANGES_BEHAVIOUR = re.compile(r"_\w+_|name|value")
_MIXINS = {"str": str, "int": int}
_MOST_MEMBERS = 1_000


def enum_named(process: Process, name: str) -> type[enum.Enum] | None:
    """Return a copy of the only recorded enum of a name.

    Return None if a special method or a value that is not plain could make the copy differ.
    """
    return process.remembered(("enum", name), lambda: _rebuilt(process, name))


def _rebuilt(process: Process, name: str) -> type[enum.Enum] | None:
    sites = process.functions_near(name)
    bodies = [it for it in sites if it.style == "class" and it.name.rpartition(".")[2] == name]
    head = _HEAD.match(bodies[0].text) if len(bodies) == 1 else None
    run = next(events_in(process, bodies, range(process.log.end)), None) if head else None
    members = (site.name.partition(f"{name}.")[2] for site in sites)
    if head is None or run is None or any(map(_CHANGES_BEHAVIOUR.fullmatch, members)):
        return None
    if bodies[0].facts.get("unseen"):  # Some members, as of an unpacking, were not logged.
        return None
    assignments = [site for site in run.call.sites("write") if site.expression.kind != "definition"]
    writes = list(run.call.events(assignments, run.call.span)) if assignments else []
    values = [_value_of(write) for write in writes]
    if len(writes) > _MOST_MEMBERS or any(value is NotImplemented for value in values):
        return None
    pairs = [(write.site.name, value) for write, value in zip(writes, values, strict=True)]
    try:
        made: type[enum.Enum] = getattr(enum, head[2])(name, pairs, type=_MIXINS.get(head[1]))
    except (TypeError, ValueError):  # The program's Python may have other rules than ours.
        return None
    return made


def _value_of(write: Event) -> object:
    if write.value and write.value.is_plain:
        return write.value.data
    birth = copy_of(write.process, write.value, write.place)
    return enum.auto() if birth and birth.kind.full_name == "enum:auto" else NotImplemented
