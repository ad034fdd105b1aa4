"""The filter on the calls that a question lists."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CallFilter:
    function: str | None = None
    under: str | None = None
    """`under` is a function, or a position such as `@12`."""
    package: str | None = None
    depth: int | None = None
    at: str | None = None
    """`at` is the position of a single call, which is then told in full."""
