"""What a recorder gives the session. docs/recording.md describes the events."""

from collections.abc import Iterator
from typing import Any, Protocol

Chunk = tuple[int, list[list[Any]]]
"""A process's id, and some of its events in their order."""


class RecordedEvents(Protocol):
    def new_chunks(self) -> Iterator[Chunk]:
        """Those that have been written since the last time."""

    def discard(self) -> None: ...
