"""A recording as the session gets it: something to ask, to step through and to save."""

from pathlib import Path
from typing import TYPE_CHECKING

from dbgtui.backends.recording.file import Heading, write_recording
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.launch import Launch
from dbgtui.session.recording.run.recording import Recording

if TYPE_CHECKING:
    from dbgtui.session.backend.recording import Replay

UNFINISHED = "ends before the program had finished"


class Source:
    is_saved = True

    def __init__(self, recording: Recording) -> None:
        self.recording = recording

    async def catch_up(self) -> None:
        pass  # A saved recording has nothing more to take in.

    def replay(self, pid: int) -> "Replay":
        # The import is deferred because `dbgtui record` replays nothing.
        from dbgtui.backends.recording.replay import PythonReplay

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
            included=list(recording.included),
        )
        write_recording(path, recording, heading)
