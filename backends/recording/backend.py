"""A saved recording, opened as a run that has ended."""

from pathlib import Path

from dbgtui.backends.recording.file import read_recording
from dbgtui.backends.recording.source import Source
from dbgtui.session.backend.backend import RunListener
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.errors import DebugError


class NoTerminal:
    def send_input(self, text: str) -> None:
        raise DebugError("A recording takes no input; launch the program to type to it.")

    def resize(self, columns: int, lines: int) -> None:
        pass


class SavedRecording:
    """The backend for a saved file, which hands over its recording and ends at once."""

    prefers_entry_stop = False
    is_windows = False
    can_record = False
    entry = None
    terminal = NoTerminal()

    def __init__(self, path: Path) -> None:
        self._recording, self._heading = read_recording(path)
        if not self._recording.first_process:
            how = "another --include" if self._heading.included else "--include"
            raise DebugError(f"{path} holds none of your code; record it again, with {how}.")
        self.source_folders = [Path(self._heading.folder)]

    async def run(self, listener: RunListener, *, stop_on_entry: bool) -> Ending:
        heading = self._heading
        listener.recording(Source(self._recording))
        listener.noticed(f"a recording of {heading.title}, which {_told(heading.ending)}")
        return Ending(heading.ending, code=None if heading.has_failed else 0)


def _told(ending: str) -> str:
    return ending if ending.startswith(("exited", "ended")) else f"was {ending}"
