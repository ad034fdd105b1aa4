"""Where the attributes that an object was born with came from: arguments, defaults or a copy."""

import itertools
from collections.abc import Iterator

from dbgtui.session.recording.flow.special_methods import short_name
from dbgtui.session.recording.run.events import Call
from dbgtui.session.recording.run.values import Value, contradicts, plain
from dbgtui.session.recording.state.births import maker_of
from dbgtui.session.recording.state.copies import Copy, copy_of, first_copy
from dbgtui.session.recording.state.heap import (
    Arguments,
    contents_of,
    item_of,
)
from dbgtui.session.recording.state.readings import (
    attribute_of,
    declaration_of,
    default_in,
)
from dbgtui.session.recording.state.sources import Initial, Source
from dbgtui.session.recording.state.uses import Use, callee_of
from dbgtui.session.recording.store.layout import Shape

COPIERS = ("copy:copy", "copy:deepcopy", "dataclasses:replace", "copy:replace")
_MOST_CALLEES = 100
_SETTERS = ("__setattr__", "__set__")
_COPYING_HOOKS = (
    *("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__", "__copy__", "__deepcopy__"),
)
_MODEL_COPIERS, _MODEL_PARSERS = ("model_copy", "copy"), ("model_validate", "parse_obj")
"""These methods are recognised by their names in the source, since pydantic 1 compiles them."""


def field_made_by(use: Use, initial: Initial, value: Value | None) -> Source | None:
    found = _field(use, initial, value) if use.site.kind == "call" else None
    return found and found.inferred(_has_run_setters(use, str(initial.slot)))


def _has_run_setters(making: Use, field: str) -> bool:
    """Tell whether recorded code has had a say in what a generated `__init__` stores."""
    return any(short_name(call.function) in (*_SETTERS, field) for call in _callees_of(making))


def _callees_of(making: Use) -> Iterator[Call]:
    return itertools.islice(making.call.callees(range(making.begin, making.end)), _MOST_CALLEES)


def copied_field(original: Copy, name: str, before: int) -> Source | None:
    """Return the attribute that a copy has got, unless the class copies in a way of its own."""
    kind, found = original.kind, attribute_of(original.process, original, name, before).source
    has_hooks = any(map(kind.overrides, _COPYING_HOOKS)) and not kind.facts.get("is_model")
    return found and found.inferred(has_hooks)


def took_default(initial: Initial, maker: Source) -> bool:
    """Tell whether a field took its default, as a pydantic model or a dataclass's call shows."""
    birth, name, made = initial.birth, name_of_part(initial), maker.origin
    name = name if name in birth.kind.fields else name.lstrip("_")
    if name not in birth.kind.fields:
        return False
    if isinstance(made, Use) and made.site.kind == "call" and _original_of(made):
        return False
    if birth.kind.facts.get("is_model"):
        given = birth.fields.get("__pydantic_fields_set__") or birth.fields.get("__fields_set__")
        names = copy_of(birth.process, given, birth.end)
        return names is not None and not names.is_cut and plain(name) not in names.items
    if not (isinstance(made, Use) and made.site.kind == "call" and made.callee.made):
        return False
    arguments = Arguments(made)
    return arguments.are_known and arguments.get(birth.kind.fields.index(name), name) is None


def default_of(initial: Initial, value: Value | None, maker: Source) -> Source | None:
    """Return the default that a class has given a field, if it is the field's value.

    If several classes give one, the recording does not tell which of them declare the field.
    """
    found = (_default_in(base, initial, maker) for base in initial.birth.kind.bases)
    defaults = list(filter(None, found))
    fitting = (default for default in defaults if not contradicts(default.value, value))
    return next((default.inferred(len(defaults) > 1) for default in fitting), None)


def _default_in(base: int, initial: Initial, maker: Source) -> Source | None:
    birth, name = initial.birth, name_of_part(initial)
    if (write := declaration_of(birth.process, base, name, birth.end)) is None:
        return _given_to_namedtuple(base, birth, name)
    declaring, making = Use.of(write), maker.origin
    named = Arguments(declaring).named if declaring.site.kind == "call" else {}
    factory = named.get("default_factory") or named.get("factory")
    if not (factory and factory.value and isinstance(making, Use)):
        return default_in(write, is_field=name in birth.kind.fields)
    function = callee_of(birth.process, factory.value, None, declaring.end).function
    results = [call.result for call in _callees_of(making) if call.function is function]
    value = birth.fields.get(str(initial.slot))
    fitting = [result for result in results if result and not contradicts(result.value, value)]
    return Source.written(fitting[0]).inferred(len(fitting) > 1) if fitting else None


def _given_to_namedtuple(base: int, birth: Copy, name: str) -> Source | None:
    kind = first_copy(birth.process, base, birth.end)
    made = kind and maker_of(kind)
    if not (made and made.callee.name == "collections:namedtuple"):
        return None
    defaults = Arguments(made).named.get("defaults")
    index = birth.kind.fields.index(name) - len(birth.kind.fields)
    return defaults and item_of(birth.process, defaults.value, index, made.end)


def name_of_part(initial: Initial) -> str:
    """Return the name of an attribute or of a named tuple's item, or "" for any other part."""
    fields, slot = initial.birth.kind.fields, initial.slot
    if initial.birth.shape == Shape.TUPLE and isinstance(slot, int):
        return fields[slot] if slot < len(fields) else ""
    return str(slot) if initial.part == "field" else ""


def _original_of(use: Use) -> Value | None:
    """Return the object that a call copies. attrs gives `evolve` the name of its latest class."""
    callee = use.callee
    if use.site.name in _MODEL_COPIERS and callee.function is None:
        owner = (method := use.operand("callee")) and method.operand("owner")
        model = owner and copy_of(use.process, owner.value, use.end)
        if model and model.kind.facts.get("is_model"):
            return model.value
    is_evolve = callee.function is None and callee.name.endswith((":evolve", ".evolve"))
    first = Arguments(use).get(0) if callee.name in COPIERS or is_evolve else None
    return first and first.value


def _field(use: Use, initial: Initial, value: Value | None) -> Source | None:
    callee, arguments, name = use.callee, Arguments(use), str(initial.slot)
    process, kind = use.process, initial.birth.kind
    bare = name.lstrip("_") if name not in kind.fields else name
    if original := copy_of(process, _original_of(use), use.end):
        changed = arguments.named.get(bare)
        if (update := arguments.named.get("update")) and use.site.name in _MODEL_COPIERS:
            changed = item_of(process, update.value, name, use.end)
        return changed or copied_field(original, name, use.end)
    if callee.made and bare in kind.fields:
        return arguments.get(kind.fields.index(bare), bare) or _by_alias(arguments, initial, value)
    if use.site.name in _MODEL_PARSERS and kind.fields and (data := arguments.get(0)):
        is_dict = contents_of(process, data.value, use.end)
        return item_of(process, data.value, name, use.end) if is_dict else None
    # A keyword that is passed to a class which is not recorded usually becomes its attribute.
    given = arguments.named.get(bare)
    is_fitting = given is not None and value is not None and value.is_same(given.value)
    return given.inferred(callee.name != "types:SimpleNamespace") if given and is_fitting else None


def _by_alias(arguments: Arguments, initial: Initial, value: Value | None) -> Source | None:
    """Return the only unknown keyword that has a field's value, since aliases are not recorded."""
    others = (
        source for name, source in arguments.named.items() if name not in initial.birth.kind.fields
    )
    fitting = [source for source in others if value and value.is_same(source.value)]
    return fitting[0].inferred() if len(fitting) == 1 else None
