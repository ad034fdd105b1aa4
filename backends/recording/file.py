"""A recording on disk: a heading, and then one line of JSON for each chunk of events."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from dbgtui.session.backend.recording import Chunk

_HEADING = b'{"format": "dbgtui recording", "version": 1}\n'


class RecordingFile:
    """It outlives its run, and only its owner can read it."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="dbgtui-")
        self.path = Path(self._folder.name, "recording")
        self.path.write_bytes(_HEADING)
        self._offset = len(_HEADING)

    def new_chunks(self) -> Iterator[Chunk]:
        with self.path.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):
                    return  # It is being written, or its process was killed in the midst of it.
                self._offset += len(line)
                try:
                    process, events = json.loads(line)
                except ValueError:
                    continue  # What a killed process had begun, with another's chunk behind it.
                yield process, events

    def discard(self) -> None:
        self._folder.cleanup()
