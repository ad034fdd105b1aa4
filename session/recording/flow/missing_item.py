"""An item that a search looks for, and the time that is left for that search."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from dbgtui.session.recording.run.events import Moment
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.contents import Contents
from dbgtui.session.recording.state.copies import key_of
from dbgtui.session.recording.state.heap import contents_of, parts_of
from dbgtui.session.recording.state.readings import Reading, members_at
from dbgtui.session.recording.state.sources import Source

T = TypeVar("T")
_MOST_SECONDS = 1
_MOST_PARTS = 20


class MissingItem:
    def __init__(self, process: Process, key: object) -> None:
        """`key` is the item or the dict's key, as `key_of` gives it."""
        self._process = process
        self._key = key
        self._is_match: dict[tuple[Value | None, int], bool] = {}
        """A list is searched after each of its changes, and an object's key is slow to work out."""
        self._deadline = time.thread_time() + _MOST_SECONDS
        self.is_search_cut = False

    def in_time(self, steps: Iterable[T]) -> Iterator[T]:
        for step in steps:
            if time.thread_time() > self._deadline:
                self.is_search_cut = True
                return
            yield step

    def equals(self, value: Value | None, place: int) -> bool:
        if (value, place) not in self._is_match:
            self._is_match[value, place] = key_of(self._process, value, place) == self._key
        return self._is_match[value, place]

    def is_in(self, contents: Contents, start: int = 0) -> bool:
        """Tell whether a container has the item. A sequence is searched from `start` on."""
        if contents.is_sequence:
            items = map(contents.source_of, contents.slots[start:])
            return any(self.equals(item.value, contents.birth.place) for item in items)
        return self._key in contents.pairs

    def is_within(self, source: Source, at: Moment) -> bool:
        """Tell whether an iterable's item is or holds this one. A tuple of `zip`'s has no value."""
        if parts := parts_of(source):
            return any(self.is_within(part, at) for part in parts)
        return self.is_or_is_part_of(source.value, at)

    def is_or_is_part_of(self, value: Value | None, at: Moment) -> bool:
        contents = contents_of(self._process, value, at.place)
        if contents and contents.length <= _MOST_PARTS:
            inside = [*contents.items(), *(member for _, member in contents.pairs.values())]
            parts = [item.value for item in inside]
        else:
            members = members_at(at, Reading(value), is_brief=True)
            parts = [member.value for member in members.values()]
        return any(self.equals(part, at.place) for part in (value, *parts))
