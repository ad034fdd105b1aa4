"""Where a recording comes from: a program that is running, or a file."""

import asyncio
import functools
import threading
from pathlib import Path

from dbgtui.backends.recording.file import Heading, write_recording
from dbgtui.backends.recording.replay import PythonReplay
from dbgtui.backends.recording.spool import Spool
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import Ending
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.store.store import Store

UNFINISHED = "ends before the program had finished"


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
            faults=[*recording.faults, *([UNFINISHED] if ending is None or ending.is_ours else [])],
            only_in=list(recording.only_in),
        )
        write_recording(path, recording, heading)


class LiveSource(Source):
    is_saved = False

    def __init__(self, folder: Path, limit: int, *, is_asked: bool) -> None:
        """`is_asked` says that questions may come, so that it is worth getting ready for them."""
        folder.mkdir()
        super().__init__(Recording(Store(folder, limit)))
        self.folder = folder
        self._spool = Spool(folder, self.recording)
        follow = functools.partial(self._spool.follow, builds_indexes=is_asked)
        threading.Thread(target=follow, name="spool", daemon=True).start()

    async def catch_up(self) -> None:
        await asyncio.to_thread(self._spool.catch_up)

    async def close(self) -> None:
        await asyncio.to_thread(self._spool.close)
