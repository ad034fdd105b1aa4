"""The recording of a program that is running."""

import asyncio
import functools
import threading
from pathlib import Path

from dbgtui.backends.python.spool import Spool
from dbgtui.backends.recording.source import Source
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.store.store import Store


class LiveSource(Source):
    is_saved = False

    def __init__(self, folder: Path, limit: int, *, is_asked: bool) -> None:
        """`is_asked` says that questions may come, so indexes are built while the program runs."""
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
