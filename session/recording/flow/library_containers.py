"""The items of a library's container, such as a `UserDict`, a `ChainMap` or a cache.

Such a container's methods are not recorded. So an item is matched, by its key and its value, with
what the program has given to the container, and the link is inferred.
"""

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.session.recording.run.events import Event
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.births import maker_of
from dbgtui.session.recording.state.changes import Changes, Interest
from dbgtui.session.recording.state.copies import Copy, copy_of, key_of, names_of_class
from dbgtui.session.recording.state.heap import Arguments, contents_of, stored_by
from dbgtui.session.recording.state.sources import TOO_MANY, Source
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.store.layout import Shape

TAKING_METHODS = ("get", "pop", "setdefault", "__getitem__")
_MOST_USES = 300


@dataclass(frozen=True)
class _Update:
    """An update is one store, deletion or call on a container, with its arguments."""

    use: Use
    positional: list[Source]
    named: dict[str, Source]

    def removes(self, key: object) -> bool:
        use, first = self.use, next(iter(self.positional), None)
        is_removal = use.site.kind == "remove" or use.site.name in ("pop", "__delitem__")
        is_key = first is not None and key_of(use.process, first.value, use.end) == key
        return use.site.name == "clear" or (is_removal and is_key)

    def under(self, key: object, viewed_at: int | None) -> Source | None:
        """Return what was given for a key. A view reads its dicts later, at `viewed_at`."""
        use, given = self.use, self.positional
        if given[1:] and key_of(use.process, given[0].value, use.end) == key:
            return given[1].moved_by(use.event)
        if isinstance(key, str) and key in self.named:
            return self.named[key].moved_by(use.event)
        wholes = (contents_of(use.process, it.value, viewed_at or use.end) for it in given)
        dicts = (whole for whole in wholes if whole and whole.birth.shape == Shape.DICT)
        item = next(filter(None, (whole.item(key) for whole in dicts)), None)
        return item if viewed_at or item is None else item.moved_by(use.event)

    def all(self) -> Iterator[Source]:
        for source in (*self.positional, *self.named.values()):
            whole = contents_of(self.use.process, source.value, self.use.end)
            for part in (source, *(whole.items() if whole else ())):
                yield part.moved_by(self.use.event)


def item_given_to(
    container: Copy, key: Value | None, value: Value | None, before: int
) -> Source | None:
    """Return the source of a value that was taken from a container, perhaps by a key."""
    if value is None or not is_library_container(container):
        return None
    if key is None or "Sequence" in names_of_class(container):
        found = _only_equal(container, value, before)
    else:
        found = _under_key(container, key_of(container.process, key, before), before)
    return found.inferred() if found and value.is_same(found.value) else None


def _only_equal(container: Copy, value: Value, before: int) -> Source | None:
    """An index says nothing once items may have moved, so equal items cannot be told apart."""
    updates = list(itertools.islice(_updates_of(container, before, Interest()), _MOST_USES))
    alike = [source for update in updates for source in update.all() if value.is_same(source.value)]
    return alike[0] if len(alike) == 1 and len(updates) < _MOST_USES else None


def _under_key(container: Copy, key: object, before: int) -> Source | None:
    """Return what was last given for a key. A `setdefault` gives way to anything earlier."""
    default = None
    for event, source in given_under(container, key, before):
        if source is None or event.site.expression.name != "setdefault":
            return source or default
        default = source
    return default


def given_under(container: Copy, key: object, before: int) -> Iterator[tuple[Event, Source | None]]:
    """Yield what the program has given for a key, the latest first, and None for a removal.

    After too many uses of the container, an unknown source stands for all the earlier ones.
    """
    viewed_at = before if "ChainMap" in names_of_class(container) else None
    interest = Interest(keys=[key] if isinstance(key, int | str) else None)
    for count, update in enumerate(_updates_of(container, before, interest)):
        if (event := update.use.event) is None:
            continue
        if count >= _MOST_USES:
            yield event, Source.unknown(TOO_MANY)
            return
        if update.removes(key):
            yield event, None
        elif source := update.under(key, viewed_at):
            yield source.event or event, source


def is_library_container(birth: Copy) -> bool:
    return birth.is_instance and birth.kind.overrides("__getitem__")


def _updates_of(container: Copy, before: int, interest: Interest) -> Iterator[_Update]:
    """Yield a container's updates, the latest first, and last the call that has made it."""
    # A subclass of `UserDict` or `UserList` writes to the container in its `data`.
    inner = copy_of(container.process, container.fields.get("data"), container.end)
    streams = (_updates_through(birth, before, interest) for birth in (container, inner) if birth)
    yield from heapq.merge(*streams, key=lambda update: update.use.end, reverse=True)
    if made := maker_of(container):
        yield _update_by(made)
        original = copy_of(made.process, made.callee.receiver, made.end)
        if original and original.kind == container.kind and original.place < container.place:
            yield from _updates_of(original, made.end, interest)


def _updates_through(birth: Copy, before: int, interest: Interest) -> Iterator[_Update]:
    changes = Changes(birth, interest).between(range(birth.end, before), backward=True)
    for use in (change.use for change in changes if change.use and change.use.end < before):
        if use.site.kind in ("store", "remove") and (key := use.operand("key")):
            stored = [stored_by(use)] if use.site.kind == "store" else []
            yield _Update(use, [Source.of(key), *stored], {})
        elif use.site.name != "get" and birth.value.is_same(use.callee.receiver):
            yield _update_by(use)


def _update_by(call: Use) -> _Update:
    arguments = Arguments(call)
    return _Update(call, arguments.positional, arguments.named)
