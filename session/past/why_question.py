"""What somebody asks why of."""

from dataclasses import dataclass

from dbgtui.session.source.locations import Location


@dataclass(frozen=True)
class WhyQuestion:
    """It has one of `path`, `location` and `output`."""

    path: str | None = None
    """A path, a part of a line, or an object's number."""
    location: Location | None = None
    output: str | None = None
    at: str | None = None
    """A position, which stands in for the stop."""
    depth: int | None = None
