"""The table of models for built-in iterators, such as `zip` and `chain`, and for a dict's views.

A model works out an iterator's items from the arguments of the call that made it. It either finds
one item by its number, or lists all the items so far.
"""

import itertools
import re
from collections.abc import Callable, Iterator

from dbgtui.session.recording.run.values import Value, plain
from dbgtui.session.recording.state.copies import CONTAINERS, Copy, copy_of
from dbgtui.session.recording.state.effects import POOL_MAP
from dbgtui.session.recording.state.iterator_positions import position_in
from dbgtui.session.recording.state.mapped_items import (
    STARMAP,
    accumulated,
    feeding,
    filtered,
    mapped,
)
from dbgtui.session.recording.state.passes import BuiltIn
from dbgtui.session.recording.state.sources import Bundle, Derived, Source

_VIEWS = {".keys": 0, ".values": 1, ".items": None}
_MAPS = ("builtins:map", STARMAP, POOL_MAP)
_MOST_TUPLES = 5_000
_VIEW = re.compile(r"builtins:o?dict_(keys|values|items)")
_ITERATOR = re.compile(
    r"itertools:(?!product|permutations|combinations)\w+"
    r"|builtins:(map|filter|zip|enumerate|reversed|\w+iterator)"
)

Finder = Callable[[BuiltIn, int, Value | None], Source | None]
"""A finder is given an item's number, and its value if that is known."""
Lister = Callable[[BuiltIn], list[Source] | None]


def is_view(birth: Copy) -> bool:
    return _VIEW.fullmatch(birth.kind.full_name) is not None


def is_iterator(birth: Copy) -> bool:
    """Tell whether an object is a built-in iterator that reads its operands as it goes."""
    return _ITERATOR.fullmatch(birth.kind.full_name) is not None


def nth_item(iterator: BuiltIn, birth: Copy, number: int, value: Value | None) -> Source | None:
    number, is_sure = position_in(iterator, birth, number)
    found = _find(iterator, number, value)
    return found and found.inferred(not is_sure)


def all_items(iterator: BuiltIn, birth: Copy) -> list[Source] | None:
    taken, is_sure = position_in(iterator, birth, 0)
    items = _LISTERS.get(iterator.name, _in_step)(iterator)
    taken = 0 if iterator.name in _VIEWS else taken
    return items and [item.inferred(not is_sure) for item in items[taken:]]


def _find(iterator: BuiltIn, number: int, value: Value | None) -> Source | None:
    if finder := _FINDERS.get(iterator.name):
        return finder(iterator, number, value)
    lister = _LISTERS.get(iterator.name)
    return next(iter(((lister and lister(iterator)) or [])[number:]), None)


def _in_step(iterator: BuiltIn) -> list[Source] | None:
    """List the items of an iterator that takes one from each iterable for each of its own."""
    name, given = iterator.name, iterator.given
    sources = {"builtins:zip": given, "builtins:enumerate": given[:1]}.get(name, [])
    if name in _VIEWS or name in _MAPS:
        sources = given[1:] if name in _MAPS else [_receiver(iterator)]
    lengths = []
    for source in sources:
        if (items := feeding(iterator).over(source).all()) is None:
            return None
        lengths.append(len(items) // (len(_twins_of(iterator, source)) or 1))
    found = (_find(iterator, number, None) for number in range(min(lengths, default=0)))
    return [item or Source(None, Derived(sources)) for item in found] if sources else None


def _receiver(view: BuiltIn) -> Source:
    return Source(view.made.callee.receiver, view.made)


def _of_view(view: BuiltIn, number: int, _: Value | None) -> Source | None:
    return view.during.of_view(_receiver(view), _VIEWS[view.name], number)


def _of_iter(iterator: BuiltIn, number: int, value: Value | None) -> Source | None:
    return iterator.first.nth(number, value) if len(iterator.given) == 1 else None


def _taken_while(iterator: BuiltIn, number: int, value: Value | None) -> Source | None:
    return iterator.during.over(iterator.arguments.get(1)).nth(number, value)


def _by_value(index: int) -> Finder:
    """Make the finder for an iterator that gives only some items of the argument at an index."""

    def find(iterator: BuiltIn, number: int, value: Value | None) -> Source | None:
        source = iterator.arguments.get(index, "iterable")
        if source is None or value is None:
            return None
        offered = iterator.during.whole().inner(source, iterator.made.end).all() or []
        alike = [item for item in offered[number:] if value.is_same(item.value)]
        return alike[0].inferred(len(alike) > 1) if alike else None

    return find


def _enumerated(iterator: BuiltIn, number: int, _: Value | None) -> Source | None:
    start = iterator.arguments.get(1, "start")
    index = Source(None, Derived([start] if start else []), iterator.made.event, verb="counts")
    item = iterator.first.nth(number)
    return item and Source(None, Bundle([index, item]))


def _zipped(iterator: BuiltIn, number: int, _: Value | None) -> Source:
    """Return one of `zip`'s tuples. An iterator that is given twice advances twice for each."""
    parts = []
    for index, source in enumerate(iterator.given):
        twins = _twins_of(iterator, source) or [index]
        part = iterator.during.over(source).nth(number * len(twins) + twins.index(index))
        parts.append(part or Source(None, Derived([source])))
    return Source(None, Bundle(parts)).inferred(_has_twins(iterator))


def _twins_of(iterator: BuiltIn, source: Source) -> list[int]:
    """Return the indexes of the arguments that are one and the same iterator as a source."""
    birth = copy_of(iterator.made.process, source.value, iterator.during.end)
    if birth is None or birth.shape in CONTAINERS:
        return []
    return [index for index, other in enumerate(iterator.given) if birth.value.is_same(other.value)]


def _has_twins(iterator: BuiltIn) -> bool:
    return any(_twins_of(iterator, source)[1:] for source in iterator.given)


def _reversed(iterator: BuiltIn, number: int, value: Value | None) -> Source | None:
    length = len(iterator.first.whole(iterator.made.end).all() or ())
    return iterator.first.nth(length - 1 - number, value) if number < length else None


def _cycled(iterator: BuiltIn, number: int, _: Value | None) -> Source | None:
    once = iterator.first.whole().all()
    is_unsure = _have_changed(iterator, iterator.given)
    return once[number % len(once)].inferred(is_unsure) if once else None


def _have_changed(iterator: BuiltIn, sources: list[Source]) -> bool:
    """Tell whether a container has changed since the iterator may have left it behind."""
    made = iterator.made
    early = iterator.during.whole(made.end + 1)
    births = (copy_of(made.process, source.value, made.end) for source in sources)
    return any(
        early.over(source).all() != iterator.items_of(source)
        for source, birth in zip(sources, births, strict=True)
        if birth and birth.shape in CONTAINERS and birth.place < early.end
    )


def _lists_of(iterator: BuiltIn, sources: list[Source]) -> list[list[Source]] | None:
    lists = [items for items in map(iterator.items_of, sources) if items is not None]
    return lists if lists and len(lists) == len(sources) else None


def _chained(iterator: BuiltIn) -> list[Source] | None:
    is_nested = iterator.name == ".from_iterable"
    sources = (iterator.first.whole().all() or []) if is_nested else iterator.given
    if (lists := _lists_of(iterator, sources)) is None:
        return None
    is_unsure = _have_changed(iterator, sources[:-1])
    return [item.inferred(is_unsure) for item in itertools.chain(*lists)]


def _zipped_longest(iterator: BuiltIn) -> list[Source] | None:
    if (lists := _lists_of(iterator, iterator.given)) is None:
        return None
    if has_twins := _has_twins(iterator):  # The grouper's recipe has one iterator for all columns.
        lists = [items[column :: len(lists)] for column, items in enumerate(lists)]
    filler = iterator.arguments.get(None, "fillvalue") or Source(plain(None), Derived([]))
    rows = itertools.zip_longest(*lists, fillvalue=filler)
    return [Source(None, Bundle(row)).inferred(has_twins) for row in rows]


def _picking(pick: Callable[..., list[Source]]) -> Lister:
    """Make the lister for an iterator over its first argument, whose other arguments are plain."""

    def list_items(iterator: BuiltIn) -> list[Source] | None:
        items, others = iterator.first.whole().all(), iterator.given[1:]
        options = [other.value.data for other in others if other.value and other.value.is_plain]
        return pick(items, *options) if items is not None and len(options) == len(others) else None

    return list_items


def _batches(items: list[Source], size: int = 0) -> list[Source]:
    starts = range(0, len(items), size) if size else ()
    return [Source(None, Bundle(items[start : start + size])) for start in starts]


def _combining(combine: Callable[..., Iterator[tuple[Source, ...]]]) -> Lister:
    """Make the lister for `product` or its like, which calls that on the items' sources."""
    is_product, is_lazy = combine is itertools.product, combine is itertools.pairwise
    option = "repeat" if is_product else "r"

    def list_tuples(iterator: BuiltIn) -> list[Source] | None:
        whole = iterator.during.whole(None if is_lazy else iterator.made.end)
        lists = [whole.over(source).all() for source in iterator.given[: None if is_product else 1]]
        size = iterator.arguments.get(None if is_product else 1, option)
        if not (lists and all(lists)) or (size and not (size.value and size.value.is_plain)):
            return None
        options = {option: size.value.data} if size and size.value else {}
        tuples = itertools.islice(combine(*lists, **options), _MOST_TUPLES)
        bundles = [Source(None, Bundle(parts)) for parts in tuples]
        return bundles if len(bundles) < _MOST_TUPLES else None

    return list_tuples


_FINDERS: dict[str, Finder] = {
    **dict.fromkeys(_VIEWS, _of_view),
    **dict.fromkeys(_MAPS, mapped),
    **dict.fromkeys(("builtins:iter", "builtins:aiter"), _of_iter),
    "builtins:enumerate": _enumerated,
    "builtins:zip": _zipped,
    "builtins:reversed": _reversed,
    "itertools:accumulate": accumulated,
    "itertools:cycle": _cycled,
    "itertools:repeat": lambda iterator, *_: iterator.arguments.get(0, "object"),
    "itertools:takewhile": _taken_while,
    **{f"itertools:{name}": _by_value(0) for name in ("compress", "groupby", "tee")},
    **{f"itertools:{name}": _by_value(1) for name in ("dropwhile", "filterfalse")},
}
_LISTERS: dict[str, Lister] = {
    "builtins:iter": lambda iterator: None if iterator.given[1:] else iterator.first.whole().all(),
    "builtins:reversed": _picking(lambda items: items[::-1]),
    "builtins:filter": filtered,
    **dict.fromkeys(("itertools:chain", ".from_iterable"), _chained),
    "itertools:zip_longest": _zipped_longest,
    "itertools:islice": _picking(lambda items, *bounds: items[slice(*bounds or [0])]),
    "itertools:batched": _picking(_batches),
    **{
        f"itertools:{name}": _combining(getattr(itertools, name))
        for name in ("pairwise", "product", "permutations", "combinations")
    },
    "itertools:combinations_with_replacement": _combining(itertools.combinations_with_replacement),
}
