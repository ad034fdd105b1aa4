"""Which calls somebody wants to see."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CallFilter:
    function: str | None = None
    under: str | None = None
    """A function, or a position such as `@12`."""
    package: str | None = None
    depth: int | None = None
    at: str | None = None
    """The position of the one call that is wanted, whole."""
