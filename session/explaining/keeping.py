"""Where the recordings of the last few explained failures are kept."""

import contextlib
import os
import time
from pathlib import Path

from dbgtui.session.base.files import state_folder

_KEPT = 5


def new_recording_path() -> Path:
    folder = state_folder() / "recordings"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / f"{time.strftime('%m%d-%H%M%S')}-{os.urandom(2).hex()}.rec"


def remove_old_recordings(folder: Path) -> None:
    with contextlib.suppress(OSError):  # Another run may be removing them too.
        for path in sorted(folder.glob("*.rec"), key=lambda path: path.stat().st_mtime)[:-_KEPT]:
            path.unlink()
