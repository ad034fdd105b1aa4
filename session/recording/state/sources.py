"""A value together with where it came from. `flow/` follows these back, one at a time."""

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
    """What an object has held since its birth."""

    birth: Copy
    slot: object
    """An index, a key as `key_of` gives it, or the name of an attribute."""
    part: str = "item"
    """Whether the slot's "item" or its "key" is meant, or a "field"."""
    holder: "Source | None" = None
    """The way to the object, where its birth cannot tell which expression made it."""


@dataclass(frozen=True)
class Bundle:
    """A tuple that Python has put together, as `zip` does, or the dict of `**kwargs`."""

    parts: Sequence["Source"]
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Derived:
    """A value that was made from others without an expression of its own, as a string's letter."""

    parts: Sequence["Source"]
    is_part: bool = False
    """The value came inside the one part, and how it got there is not known."""
    is_converted: bool = False
    """A validator has made it from the one part, as it makes a model from a dict."""


@dataclass(frozen=True)
class Copied:
    """An object that `deepcopy` has made of another, as that was just before a place."""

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
    """None if the frame has had the column since its birth."""


@dataclass(frozen=True)
class Unknown:
    reason: str
    """A whole clause, such as "code that is not recorded has put it there"."""


@final
@dataclass(frozen=True)
class Source:
    value: Value | None
    origin: "Use | Event | Source | Initial | Bundle | Derived | Copied | InFrame | Unknown"
    """An event here is a write or a result."""
    event: Event | None = None
    """What has moved the value, such as the store that put it into its container."""
    is_inferred: bool = False
    """Only an equal value suggests the link to its origin."""
    verb: str = ""
    """What the event did with the value, where its code does not say."""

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
        """The event that last wrote or moved the value."""
        return self.origin if self.event is None and isinstance(self.origin, Event) else self.event

    @property
    def is_unknown(self) -> bool:
        return isinstance(self.origin, Unknown)

    def moved_by(self, event: Event | None) -> "Source":
        return Source(self.value, self, event)

    def inferred(self, is_inferred: bool = True) -> "Source":
        return replace(self, is_inferred=True) if is_inferred and not self.is_inferred else self


UNSEEN = "code that is not recorded has put it there"
DROPPED = "it was set in a part of the run that is not in the recording"
TOO_MANY = "its container has changed too often since for that to be worked out"
