"""The arguments of a `why` question."""

from dataclasses import dataclass

from dbgtui.session.source.locations import Location, describe_location
from dbgtui.session.source.sources import Sources


@dataclass(frozen=True)
class WhyQuestion:
    path: str | None = None
    """`path` is a path, a part of a line, or an object's number."""
    location: Location | None = None
    """With a `path`, the location is the line on which that name stands."""
    output: str | None = None
    at: str | None = None
    """`at` is a position to ask about in place of the stop."""
    depth: int | None = None
    later_copies: int = 0
    """`later_copies` counts how often the same output was printed after the time that is meant."""

    def subject(self, sources: Sources) -> str:
        if self.location and not self.path:
            return describe_location(self.location, sources)
        return self.path or repr(self.output)
