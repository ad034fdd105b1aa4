"""Where the items and fields that an object was born with came from.

A birth lists only values. To give them origins, this module finds the expression that made the
object, such as a display, a comprehension or a constructor, and matches each part to an operand.
"""

import itertools
from collections.abc import Callable

from dbgtui.session.recording.flow.invocations import short_name
from dbgtui.session.recording.run.values import Value, contradicts, plain
from dbgtui.session.recording.state.births import maker_of
from dbgtui.session.recording.state.copies import SETS, Copy, copy_of, key_of
from dbgtui.session.recording.state.heap import (
    Arguments,
    Iteration,
    contents_of,
    item_of,
    key_source,
    pairs_of,
    parts_of,
    spread_by,
    start_of_pass,
)
from dbgtui.session.recording.state.readings import attribute_of, declared_in
from dbgtui.session.recording.state.recorded_iterators import generator_of
from dbgtui.session.recording.state.sort_keys import is_ranked_unevenly
from dbgtui.session.recording.state.sources import Bundle, Copied, Derived, Initial, Source
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.store.layout import Shape

_MOST_SEARCHED = 20_000
_SEQUENCE_MAKERS = ("builtins:list", "builtins:tuple", "collections:deque")
_SET_MAKERS = ("builtins:set", "builtins:frozenset", ".union", ".intersection", ".difference")
_DICT_MAKERS = ("builtins:dict", "collections:OrderedDict", "collections:defaultdict")
_COPIERS = (
    "copy:copy",
    "copy:deepcopy",
    "dataclasses:replace",
    "copy:replace",
)
_MOST_HOOKS = 100
_HOOKS = (
    *("__setattr__", "__set__", "__getstate__", "__setstate__", "__reduce__", "__reduce_ex__"),
    *("__copy__", "__deepcopy__"),
)
_MODEL_COPIERS, _MODEL_PARSERS = ("model_copy", "copy"), ("model_validate", "parse_obj")
"""These methods are recognised by their names in the source, since pydantic 1 compiles them."""
_Pairs = list[tuple[Source, Source]]


def made_with(initial: Initial, value: Value | None, maker: Source) -> Source | None:
    """Return the source of a part that an object was born with, or None if that is not known.

    `maker` is where the object itself came from.
    """
    origin = maker.origin
    if isinstance(origin, Bundle):
        slot = origin.names.index(initial.slot) if initial.slot in origin.names else initial.slot
        is_there = isinstance(slot, int) and slot < len(origin.parts) and initial.part == "item"
        return origin.parts[slot] if isinstance(slot, int) and is_there else None
    if isinstance(origin, Copied):
        process, original = initial.birth.process, origin.original.value
        if initial.part != "field":
            return (
                item_of(process, original, initial.slot, origin.before)
                if initial.part == "item"
                else None
            )
        birth = copy_of(process, original, origin.before)
        return birth and attribute_of(process, birth, str(initial.slot), origin.before).source
    if isinstance(origin, Derived) and origin.is_converted and initial.part != "key":
        process, given, end = initial.birth.process, origin.parts[0].value, initial.birth.place
        found = (
            item_of(process, given, initial.slot, end) if contents_of(process, given, end) else None
        )
        return found and found.inferred()  # A validator may also have moved the items.
    if not isinstance(origin, Use):
        return None
    if initial.part == "field":
        found = _field(origin, initial, value) if origin.site.kind == "call" else None
        return found and found.inferred(_has_run_hooks(origin, str(initial.slot)))
    if initial.birth.shape == Shape.DICT:
        return _of_dict(origin, initial)
    if initial.birth.shape in SETS:
        keys = (
            (key_of(origin.process, item.value, origin.end), item) for item in _candidates(origin)
        )
        return next((source for key, source in keys if key == initial.slot), None)
    assert isinstance(initial.slot, int)
    return _of_sequence(origin, initial.slot, initial.birth)


def _has_run_hooks(making: Use, field: str) -> bool:
    """Tell whether recorded code has had a say in what a generated `__init__` or a copy stores."""
    callees = making.call.callees(range(making.begin, making.end))
    names = (short_name(callee.function) for callee in itertools.islice(callees, _MOST_HOOKS))
    return any(name in _HOOKS or name == field for name in names)


def is_validated(initial: Initial, maker: Source) -> bool:
    """Tell whether a part that differs from what was given for it has been converted on purpose."""
    is_inside = isinstance(maker.origin, Derived) and maker.origin.is_converted
    return is_inside or (initial.part == "field" and bool(initial.birth.kind.fields))


def deep_copying(maker: Source) -> int:
    """Return the place of the `deepcopy` that has made an object, or 0 if none has."""
    origin = maker.origin
    if isinstance(origin, Use) and origin.site.kind == "call":
        return origin.end if origin.callee.name == "copy:deepcopy" else 0
    return origin.before if isinstance(origin, Copied) else 0


def _iteration(source: Source, use: Use) -> Iteration:
    return Iteration(source, use.process, start_of_pass(source, use), use.end)


def _elements(use: Use, label: str = "") -> Callable[[int], Source | None]:
    """Return a function that gives a comprehension's nth element, or its nth key."""
    site, iterable = use.site.operand(label), use.operand("iterable")

    def nth(number: int) -> Source | None:
        event = site and iterable and use.call.nth(site, range(iterable.end, use.end), number)
        return event and Source(event.value, Use(event.site, use.call, event.place + 1))

    return nth


def _every(use: Use, label: str) -> list[Source]:
    site, iterable = use.site.operand(label), use.operand("iterable")
    events = use.call.events([site], range(iterable.end, use.end)) if site and iterable else ()
    found = itertools.islice(events, _MOST_SEARCHED)
    return [Source(event.value, Use(event.site, use.call, event.place + 1)) for event in found]


def _spread(use: Use) -> list[Source]:
    """Return a display's elements, up to the first `*` whose length is not known."""
    found = []
    for label, operand in use.operands:
        items = spread_by(use, operand, use.end) if label else [Source.of(operand)]
        if items is None:
            break
        found += items
    return found


def _of_sequence(use: Use, index: int, birth: Copy) -> Source | None:
    site, process = use.site, use.process
    if site.kind == "constant":
        return Source(None, use)
    if site.kind == "comprehension":
        return _elements(use)(index)
    if site.kind == "display":
        if not any(label for label, _ in site.operands):
            return (
                Source.of(use.at(site.operands[index][1])) if index < len(site.operands) else None
            )
        return next(iter(_spread(use)[index:]), None)
    if site.kind == "call":
        return _of_call(use, index, birth)
    if site.kind == "attribute" and site.name == "args":
        error = copy_of(process, use.operands[0][1].value, use.end)
        is_error = error is not None and error.shape == Shape.EXCEPTION
        return item_of(process, error.value, index, use.end) if error and is_error else None
    if site.kind == "await":
        return _gathered(use, index)
    operands = [Source.of(operand) for _, operand in use.operands]
    sizes = [contents_of(process, operand.value, use.end) for operand in operands]
    if site.kind == "item" and sizes[0] and (key := key_source(use.operands[1][1]).value):
        is_slice = isinstance(key.data, slice)
        return sizes[0].item(range(sizes[0].length)[key.data][index]) if is_slice else None
    if site.name == "Add" and sizes[0]:
        is_left = index < sizes[0].length
        return (
            sizes[0].item(index)
            if is_left
            else item_of(process, operands[1].value, index - sizes[0].length, use.end)
        )
    repeated = next(filter(None, sizes), None) if site.name == "Mult" else None
    return repeated.item(index % repeated.length) if repeated and repeated.length else None


def _of_call(use: Use, index: int, birth: Copy) -> Source | None:
    callee, arguments = use.callee, Arguments(use)
    first = arguments.get(0, "iterable")
    if birth.shape == Shape.EXCEPTION:
        return _given_to_exception(use, index)
    if use.site.name == "__new__" and callee.name.startswith((".", "builtins:")):
        iterable = arguments.get(1)
        return iterable and _iteration(iterable, use).nth(index)
    if birth.kind.fields and index < len(birth.kind.fields):
        name = birth.kind.fields[index]
        if callee.made or use.site.name == "__new__":
            return arguments.get(index + (callee.made is None), name)
        if callee.name.endswith("._replace"):
            return arguments.named.get(name) or item_of(
                use.process, callee.receiver, index, use.end
            )
    if callee.name == ".copy":
        return item_of(use.process, callee.receiver, index, use.end)
    if first is None:
        return None
    if callee.name in ("builtins:sorted", "heapq:nsmallest", "heapq:nlargest"):
        given = _iteration(arguments.positional[-1], use).all() or []
        found = _sorted(given, index, birth)
        alike = (it.value for it in given if found and it.value and it.value.is_same(found.value))
        return found and found.inferred(is_ranked_unevenly(use, alike))
    is_subclass = callee.made is not None and "initializer" not in callee.made.facts
    if (
        callee.name in (*_SEQUENCE_MAKERS, *_COPIERS)
        or is_subclass
        or callee.name.endswith("._make")
    ):
        iteration = _iteration(first, use)
        items = iteration.all() if birth.shape == Shape.DEQUE else None
        skipped = len(items) - birth.length if items else 0
        return iteration.nth(index + skipped, next(iter(birth.items[index:]), None))
    return None


def _given_to_exception(use: Use, index: int) -> Source | None:
    """Return one of an exception's `args`, which a recorded `__init__` may have replaced."""
    given = Arguments(use).get(index)
    invoked = next(use.call.callees(range(use.begin, use.end + 1), backward=True), None)
    while invoked and short_name(invoked.function) == "__init__":
        sites = (site.entry_site for site in invoked.sites("call") if site.name == "__init__")
        if (last := invoked.last(list(filter(None, sites)), invoked.span.stop)) is None:
            break
        inner = Use.of(last)
        if inner.callee.function is None:
            found = Arguments(inner).get(index + inner.callee.is_unbound)
            return found and found.moved_by(last)
        invoked = inner.invoked()
    return given


def _sorted(items: list[Source], index: int, birth: Copy) -> Source | None:
    """Return the source of a sorted item. A sort keeps equal items in their order."""
    if index >= len(birth.items) or (value := birth.items[index]) is None:
        return None
    twins = sum(_is_alike(earlier, value, birth) for earlier in birth.items[:index])
    fitting = (item for item in items if _is_source_of(item, value, birth))
    return next(
        itertools.islice(
            fitting,
            twins
            if any(item.value is None for item in items)
            else sum(map(value.is_same, birth.items[:index])),
            None,
        ),
        None,
    )


def _is_alike(one: Value | None, other: Value, birth: Copy) -> bool:
    return key_of(birth.process, one, birth.place) == key_of(birth.process, other, birth.place)


def _is_source_of(source: Source, value: Value, birth: Copy) -> bool:
    parts, copy = parts_of(source), copy_of(birth.process, value, birth.place)
    if parts is None or copy is None:
        return value.is_same(source.value)
    return len(parts) == len(copy.items) and not any(
        map(contradicts, (part.value for part in parts), copy.items)
    )


def result_of_coroutine(source: Source, use: Use) -> Source | None:
    """Return the result of a recorded coroutine or generator, also through a task that ran it."""
    from_task = ("create_task", "ensure_future", "wait_for", "shield", "run", "run_until_complete")
    birth = copy_of(use.process, source.value, use.end)
    if birth is None:
        return None
    if call := generator_of(birth, use.end):
        result = call.last(call.sites("return"), use.end)
        return Source.written(result) if result else None
    made = maker_of(birth)
    is_passed_on = (
        made and made.callee.name.startswith("asyncio.") and made.callee.name.endswith(from_task)
    )
    inner = Arguments(made).get(0) if made and is_passed_on else None
    return inner and result_of_coroutine(inner, use)


def _gathered(use: Use, index: int) -> Source | None:
    awaited = use.operands[0][1]
    birth = copy_of(use.process, awaited.value, use.end)
    made = birth and maker_of(birth)
    given = (
        Arguments(made).get(index) if made and made.callee.name == "asyncio.tasks:gather" else None
    )
    return given and result_of_coroutine(given, use)


def _candidates(use: Use) -> list[Source]:
    """Return all that may have gone into a new set, in the order in which it was offered."""
    if use.site.kind == "comprehension":
        return _every(use, "")
    if use.site.kind == "display":
        return _spread(use)
    wholes = [Source.of(operand) for _, operand in use.operands]
    if use.site.kind == "call":
        receiver = [Source(use.callee.receiver, use)] if use.callee.receiver else []
        is_known = use.callee.name in (*_SET_MAKERS, *_COPIERS, ".copy")
        wholes = [*receiver, *Arguments(use).positional] if is_known else []
    return [item for whole in wholes for item in _iteration(whole, use).all() or ()]


def _of_dict(use: Use, initial: Initial) -> Source | None:
    """Return the source of a new dict's key or value."""
    by_key = use.process.remembered(("pairs", use), lambda: _pairs_by_key(use))
    pair = by_key.get(initial.slot)
    return pair and pair[initial.part != "key"]


def _pairs_by_key(use: Use) -> dict[object, tuple[Source, Source]]:
    """When keys are equal, Python keeps the first key with the last value."""
    pairs = _pairs(use) or []
    is_cut = len(pairs) >= _MOST_SEARCHED
    by_key: dict[object, tuple[Source, Source]] = {}
    for key, value in pairs:
        slot = key_of(use.process, key.value, use.end)
        first_key = by_key[slot][0] if slot in by_key else key.inferred(is_cut)
        by_key[slot] = first_key, value.inferred(is_cut)
    return by_key


def _pairs(use: Use) -> _Pairs | None:
    site = use.site
    if site.kind == "comprehension":
        return list(zip(_every(use, "key"), _every(use, ""), strict=False))
    found: _Pairs = []
    if site.kind == "call":
        callee, arguments = use.callee, Arguments(use)
        given = arguments.positional[callee.name == "collections:defaultdict" :]
        if callee.name == ".fromkeys" and given:
            value = arguments.get(1) or Source(plain(None), Derived([]), verb="its default")
            return [(key, value) for key in _iteration(given[0], use).all() or ()]
        if callee.name.endswith("._asdict") and (
            row := copy_of(use.process, callee.receiver, use.end)
        ):
            names = (Source(plain(name), Derived([])) for name in row.kind.fields)
            contents = contents_of(use.process, row.value, use.end)
            return contents and list(zip(names, contents.items(), strict=False))
        if callee.name == ".copy":
            return pairs_of(Source(callee.receiver, use), use)
        is_subclass = callee.made is not None and "initializer" not in callee.made.facts
        if callee.name not in (*_DICT_MAKERS, *_COPIERS) and not is_subclass:
            return None
        named = [
            (Source(plain(name), Derived([])), source) for name, source in arguments.named.items()
        ]
        listed = pairs_of(given[0], use) if given else []
        return None if listed is None else listed + named
    operands = iter(use.operands)
    for label, operand in operands:
        if label == "key":
            found.append((Source.of(operand), Source.of(next(operands)[1])))
        elif (
            listed := pairs_of(Source.of(operand), use, use.place_of_spreading(operand))
        ) is not None:
            found += listed
        else:
            found = [(key, value.inferred()) for key, value in found]
    return found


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
    spread = (operand for label, operand in made.operands if label.startswith("*"))
    is_known = all(contents_of(made.process, operand.value, made.end) for operand in spread)
    return is_known and arguments.get(birth.kind.fields.index(name), name) is None


def default_of(initial: Initial, value: Value | None) -> Source | None:
    """Return the default that a class's body has given a field, if it is the field's value.

    If several classes give one, the recording does not tell which of them declare the field.
    """
    birth, name = initial.birth, name_of_part(initial)
    found = (declared_in(birth.process, base, name, birth.end) for base in birth.kind.bases)
    defaults = list(filter(None, found))
    fitting = (default for default in defaults if not contradicts(default.value, value))
    return next((default.inferred(len(defaults) > 1) for default in fitting), None)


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
    first = Arguments(use).get(0) if callee.name in _COPIERS or is_evolve else None
    return first and first.value


def _field(use: Use, initial: Initial, value: Value | None) -> Source | None:
    callee, arguments, name = use.callee, Arguments(use), str(initial.slot)
    process, kind = use.process, initial.birth.kind
    bare = name.lstrip("_") if name not in kind.fields else name
    if original := copy_of(process, _original_of(use), use.end):
        changed = arguments.named.get(bare)
        if (update := arguments.named.get("update")) and use.site.name in _MODEL_COPIERS:
            changed = item_of(process, update.value, name, use.end)
        return changed or attribute_of(process, original, name, use.end).source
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
