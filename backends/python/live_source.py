"""The recording of a program that is running."""

import asyncio
import threading
from pathlib import Path

from dbgtui.backends.python.spool import Spool
from dbgtui.backends.recording.source import Source
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.store.store import Store


class LiveSource(Source):
    is_saved = False

    def __init__(self, folder: Path, limit: int, *, is_asked: bool) -> None:
        """`is_asked` says that questions may come, so indexes are built while the program runs.

        Otherwise the recording is only to be saved, and its texts are masked meanwhile.
        """
        super().__init__(Recording(Store(folder, limit)))
        self._spool = Spool(folder, self.recording)
        store = self.recording.store
        prepare = store.build_indexes if is_asked else store.check_texts
        threading.Thread(
            target=self._spool.follow, args=[prepare], name="spool", daemon=True
        ).start()

    def note_unseen(self, reason: str) -> None:
        """Note why one of the program's Pythons has run without the recorder."""
        self.recording.faults.append(f"is incomplete, since {reason}")

    async def catch_up(self) -> None:
        await asyncio.to_thread(self._spool.catch_up)

    async def close(self) -> None:
        await asyncio.to_thread(self._spool.close)
