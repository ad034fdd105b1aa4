"""A source is a value together with where it came from.

The other classes here are the sorts of origin that no single expression or event describes. `flow/`
follows origins back, one at a time.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import final

from dbgtui.session.recording.run.events import Event
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.copies import Copy
from dbgtui.session.recording.state.table_changes import TableChange
from dbgtui.session.recording.state.table_summaries import Column
from dbgtui.session.recording.state.uses import Use


@dataclass(frozen=True)
class Initial:
    """The origin of an item or a field that an object has held since its birth."""

    birth: Copy
    slot: object
    """The slot is an index, a key as `key_of` gives it, or the name of an attribute."""
    part: str = "item"
    """The part is the slot's "item", its "key", or an object's "field"."""
    container: "Source | None" = None
    """The object's own source is kept where its birth cannot tell which expression made it."""


@dataclass(frozen=True)
class Bundle:
    """A tuple that Python has put together, as `zip` does, or the dict of `**kwargs`."""

    parts: Sequence["Source"]
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Derived:
    """A value made from others without an expression of its own, such as a letter of a string."""

    parts: Sequence["Source"]
    is_part: bool = False
    """If `is_part` is set, the value came inside the only part, by an unknown way."""
    is_converted: bool = False
    """If `is_converted` is set, a validator has made the value from the only part."""


@dataclass(frozen=True)
class Applied:
    """What an unrecorded function has made of some arguments, as it does for `map`."""

    function: "Source"
    arguments: Sequence["Source"]
    span: range
    """The function was called at some time between the span's two ends."""


@dataclass(frozen=True)
class Copied:
    """An object that `deepcopy` or `**rest` has made of another, as that was before a place."""

    original: "Source"
    before: int


@dataclass(frozen=True)
class InFrame:
    """One column of a data frame, as it was just before a place."""

    frame: "Source"
    birth: Copy
    column: Column
    before: int
    change: TableChange | None
    """The change is None if the frame has had the column since its birth."""


@dataclass(frozen=True)
class Unknown:
    """The origin of a value that the recording cannot account for."""

    reason: str
    """The reason is a whole clause, such as "code that is not recorded has put it there"."""


@final
@dataclass(frozen=True)
class Source:
    value: Value | None
    origin: "Origin"
    """An origin that is an event is a write or a result."""
    event: Event | None = None
    """This event has moved the value, as a store puts it into a container."""
    is_inferred: bool = False
    """A source is inferred if only an equal value suggests the link to its origin."""
    verb: str = ""
    """The verb says what the event did with the value, where its code does not show that."""

    @classmethod
    def of(cls, use: Use) -> "Source":
        return cls(use.value, use)

    @classmethod
    def written(cls, event: Event) -> "Source":
        return cls(event.value, event)

    @classmethod
    def unknown(
        cls, reason: str, value: Value | None = None, event: Event | None = None
    ) -> "Source":
        return cls(value, Unknown(reason), event)

    @property
    def write(self) -> Event | None:
        """Return the event that last wrote or moved the value."""
        return self.origin if self.event is None and isinstance(self.origin, Event) else self.event

    @property
    def is_unknown(self) -> bool:
        return isinstance(self.origin, Unknown)

    def moved_by(self, event: Event | None) -> "Source":
        return Source(self.value, self, event)

    def inferred(self, is_inferred: bool = True) -> "Source":
        return replace(self, is_inferred=True) if is_inferred and not self.is_inferred else self


Origin = Use | Event | Source | Initial | Bundle | Derived | Applied | Copied | InFrame | Unknown


UNSEEN = "code that is not recorded has put it there"
DROPPED = "it was set in a part of the run that is not in the recording"
TOO_MANY = "its container has changed too often since for that to be worked out"
TOO_LARGE = "it is one of too many items for its origin to be worked out"
