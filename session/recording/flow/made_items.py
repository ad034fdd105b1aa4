"""Where the items that a container was born with came from.

Each item is matched to an operand of the expression that made the container, such as a display, a
comprehension or a call.
"""

import itertools
from collections.abc import Callable

from dbgtui.session.recording.flow.awaitables import result_of
from dbgtui.session.recording.flow.made_fields import COPIERS, copied_field
from dbgtui.session.recording.flow.special_methods import short_name
from dbgtui.session.recording.run.sites import WRITES
from dbgtui.session.recording.run.values import Value, contradicts, plain
from dbgtui.session.recording.state.births import maker_of
from dbgtui.session.recording.state.copies import SETS, Copy, copy_of, key_of
from dbgtui.session.recording.state.fields import field_of
from dbgtui.session.recording.state.heap import (
    Arguments,
    Iteration,
    contents_of,
    item_of,
    key_source,
    pairs_of,
    parts_of,
    pass_over,
    spread_by,
)
from dbgtui.session.recording.state.readings import source_of_variable
from dbgtui.session.recording.state.sort_keys import is_ranked_unevenly
from dbgtui.session.recording.state.sources import Bundle, Derived, Initial, Source
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.state.variables import variable_of
from dbgtui.session.recording.store.layout import Shape

_MOST_SEARCHED = 20_000
_SEQUENCE_MAKERS = ("builtins:list", "builtins:tuple", "collections:deque")
_SET_MAKERS = ("builtins:set", "builtins:frozenset", ".union", ".intersection", ".difference")
_DICT_MAKERS = ("builtins:dict", "collections:OrderedDict", "collections:defaultdict")
AS_DICT, AS_TUPLE = "dataclasses:asdict", "dataclasses:astuple"
_SORTERS = ("builtins:sorted", "heapq:nsmallest", "heapq:nlargest")
_Pairs = list[tuple[Source, Source]]


def item_made_by(use: Use, initial: Initial) -> Source | None:
    birth = initial.birth
    if use.site.kind == "constant":
        return Source(None, use)
    if birth.shape == Shape.DICT:
        return _of_dict(use, initial)
    if birth.shape in SETS:
        keys = ((key_of(use.process, item.value, use.end), item) for item in _candidates(use))
        return next((source for key, source in keys if key == initial.slot), None)
    assert isinstance(initial.slot, int)
    return _of_sequence(use, initial.slot, birth)


def _iteration(source: Source, use: Use) -> Iteration:
    return pass_over(source, use, use.end)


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
        items = spread_by(use, operand) if label else [Source.of(operand)]
        if items is None:
            break
        found += items
    return found


def _of_sequence(use: Use, index: int, birth: Copy) -> Source | None:
    site, process = use.site, use.process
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
    if callee.name == "collections:Counter.most_common":
        pairs = pairs_of(Source(callee.receiver, use), use) or []
        return _sorted([Source(None, Bundle(pair)) for pair in pairs], index, birth)
    if first is None:
        return None
    if callee.name == AS_TUPLE:
        row = copy_of(use.process, first.value, use.end)
        is_plain = row is not None and len(row.kind.fields) == birth.length
        return copied_field(row, row.kind.fields[index], use.end) if row and is_plain else None
    if callee.name == "builtins:sum":
        wholes = [*filter(None, [arguments.get(1, "start")]), *(_iteration(first, use).all() or ())]
        items = [item for whole in wholes for item in _iteration(whole, use).all() or ()]
        return items[index] if len(items) == birth.length else None
    if callee.name in _SORTERS:
        given = _iteration(arguments.positional[-1], use).all() or []
        found = _sorted(given, index, birth)
        alike = (it.value for it in given if found and it.value and it.value.is_same(found.value))
        return found and found.inferred(is_ranked_unevenly(use, alike))
    is_subclass = callee.made is not None and "initializer" not in callee.made.facts
    if (
        callee.name in (*_SEQUENCE_MAKERS, *COPIERS)
        or is_subclass
        or callee.name.endswith("._make")
    ):
        iteration = _iteration(first, use)
        offered = iteration.all() if birth.shape == Shape.DEQUE else None
        skipped = len(offered) - birth.length if offered else 0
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


def _gathered(use: Use, index: int) -> Source | None:
    awaited = use.operands[0][1]
    birth = copy_of(use.process, awaited.value, use.end)
    made = birth and maker_of(birth)
    given = (
        Arguments(made).get(index) if made and made.callee.name == "asyncio.tasks:gather" else None
    )
    return given and result_of(given, use)


def _candidates(use: Use) -> list[Source]:
    """Return all that may have gone into a new set, in the order in which it was offered."""
    if use.site.kind == "comprehension":
        return _every(use, "")
    if use.site.kind == "display":
        return _spread(use)
    wholes = [Source.of(operand) for _, operand in use.operands]
    if use.site.kind == "call":
        receiver = [Source(use.callee.receiver, use)] if use.callee.receiver else []
        is_known = use.callee.name in (*_SET_MAKERS, *COPIERS, ".copy")
        wholes = [*receiver, *Arguments(use).positional] if is_known else []
    return [item for whole in wholes for item in _iteration(whole, use).all() or ()]


def _of_dict(use: Use, initial: Initial) -> Source | None:
    """Return the source of a new dict's key or value."""
    if (owner := _owner_of_dict(use)) and initial.part == "item":
        return field_of(owner, str(initial.slot), use.end).source
    if use.site.kind == "call" and use.callee.name == "builtins:locals" and initial.part == "item":
        return _local_named(str(initial.slot), use)
    by_key = use.process.remembered(("pairs", use), lambda: _pairs_by_key(use))
    pair = by_key.get(initial.slot)
    return pair and pair[initial.part != "key"]


def _local_named(name: str, use: Use) -> Source | None:
    sites = (site for site in use.call.sites(*WRITES) if site.name == name)
    site = next(sites, None)
    return site and source_of_variable(variable_of(site, use.call), use.end)


def _owner_of_dict(use: Use) -> Copy | None:
    """Return the object whose attributes an expression gives as a dict."""
    if use.site.kind == "call":
        given = use.operand("") if use.callee.name in ("builtins:vars", AS_DICT) else None
    else:
        given = use.operand("owner") if use.site.name == "__dict__" else None
    return given and copy_of(use.process, given.value, use.end)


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
        if callee.name == "collections:Counter":
            # A Counter counts an iterable, and adds its keywords to a mapping.
            first = copy_of(use.process, given[0].value, use.end) if given else None
            if given and (arguments.named or not (first and first.shape == Shape.DICT)):
                return None
        elif callee.name not in (*_DICT_MAKERS, *COPIERS) and not is_subclass:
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
