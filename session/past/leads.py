"""What a trail is looking for, and where it is to look next."""

from dataclasses import dataclass

from dbgtui.session.recording.events import Event, Moment
from dbgtui.session.recording.sites import Site
from dbgtui.session.recording.values import PastValue


@dataclass(frozen=True)
class Sought:
    value: PastValue | None
    """None where it was not recorded."""
    inside: tuple[tuple[str, PastValue | None], ...] = ()
    """If `value` only holds what was asked for: the members that lead there, with their values."""

    def within(self, member: str, holder: PastValue | None) -> "Sought":
        return Sought(holder, ((member, self.value), *self.inside))

    @property
    def member(self) -> str:
        return self.inside[0][0] if self.inside else ""

    @property
    def item(self) -> "Sought":
        return Sought(self.inside[0][1], self.inside[1:]) if self.inside else Sought(None)

    def fits(self, value: PastValue | None) -> bool:
        return self.value is None or value is None or self.value.is_same(value)

    def is_surely(self, value: PastValue | None) -> bool:
        return self.value is not None and self.value.is_same(value)

    def is_held_by(self, holder: PastValue | None) -> bool:
        return bool(holder and self.value and holder.holds(self.value))


@dataclass(frozen=True)
class Written:
    """The value was read, at a moment, from what a write had set."""

    write: Event
    at: Moment
    sought: Sought


@dataclass(frozen=True)
class Made:
    """The value came from an expression."""

    site: Site
    at: Moment
    sought: Sought


Lead = Written | Made | None
