"""The program that the reaper runs to save the recording of a `dbgtui record` that was killed.

The arguments are the recording's folder, the file to save, the run's title, the run's folder and
the id of the process that was killed.
"""

import contextlib
import sys
from pathlib import Path

from dbgtui.backends.python.spool import Spool
from dbgtui.backends.recording.file import Heading, write_recording
from dbgtui.session.base.files import remove_drafts
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.store.records import DamagedError, RecordFile
from dbgtui.session.recording.store.store import Store

_UNFINISHED = "ends where dbgtui was killed, which may have been before the program's end"


def salvage(folder: Path, path: Path, title: str, working_folder: str) -> None:
    recording = Recording(Store())
    for segment in sorted(folder.glob("*.segment")):
        with contextlib.suppress(DamagedError):  # The rings still have what was being written.
            for record in RecordFile(segment.open("rb")).records():
                recording.store.load(record)
    Spool(folder, recording).close()
    faults = [*recording.faults, _UNFINISHED]
    if recording.first_process:
        write_recording(path, recording, Heading(title, working_folder, "killed", True, faults))


if __name__ == "__main__":
    remove_drafts(Path(sys.argv[2]).parent, int(sys.argv[5]))
    salvage(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:5])
