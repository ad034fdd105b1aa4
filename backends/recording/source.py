"""Where a recording comes from: a program that is running, or a file."""

import asyncio
import importlib.util
import json
import threading
from pathlib import Path
from typing import Any

from dbgtui.backends.recording.file import Heading, write_recording
from dbgtui.backends.recording.replay import PythonReplay
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import Ending
from dbgtui.session.recording.recording import Recording

_LOOK_SECONDS = 0.1


class Source:
    is_saved = True

    def __init__(self, recording: Recording) -> None:
        self.recording = recording

    async def catch_up(self) -> None:
        pass  # It is all there.

    def replay(self, pid: int) -> PythonReplay:
        return PythonReplay(pid)

    def save(self, path: Path, launch: Launch, ending: Ending | None) -> None:
        recording = self.recording
        heading = Heading(
            launch.title,
            str(launch.folder.resolve()),
            ending.text if ending else "saved before its end",
            has_failed=ending is None or ending.code != 0,
            first=recording.first,
            is_cut_short=recording.is_cut_short,
        )
        write_recording(path, recording, heading)


class Spool(Source):
    """A folder into which each process puts its chunks, a file for each.

    They are deleted as they are taken in, so a long run fills no disk.
    """

    is_saved = False

    def __init__(self, folder: Path) -> None:
        super().__init__(Recording())
        self.folder = folder
        self._expected: dict[str, int] = {}
        self._turn = threading.Lock()
        folder.mkdir()

    async def follow(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            await self.catch_up()

    async def catch_up(self) -> None:
        if self._turn.locked() or self._waiting():
            await asyncio.to_thread(self._take_in)

    def _waiting(self) -> list[Path]:
        return sorted(self.folder.glob("*.chunk"))

    def _take_in(self) -> None:
        with self._turn:
            # A listing may miss a file that comes meanwhile, and yet show a later one.
            for newest in self._waiting()[-1:]:
                for path in (each for each in self._waiting() if each <= newest):
                    self._add(*path.read_bytes().split(b"\n", 2))
                    path.unlink()

    def _add(self, about_text: bytes, values: bytes, keys: bytes) -> None:
        about = json.loads(about_text)
        name, number = about["process"], about.pop("number")
        if number != self._expected.get(name, 0):
            # Without the chunk that is missing, what follows would show old values as current.
            self.recording.is_cut_short = True
            return
        self._expected[name] = number + 1
        about["files"] = list(map(_decoded, about["files"]))
        self.recording.add(self.recording.declare(about), keys, values)


def _decoded(file: dict[str, Any]) -> dict[str, Any]:
    source = importlib.util.decode_source(file["source"].encode("latin-1"))
    return file | {"path": str(Path(file["path"]).resolve()), "source": source}
