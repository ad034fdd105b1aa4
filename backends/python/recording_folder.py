"""The folder that a recorded program writes into, and what the program is told about it."""

import contextlib
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from dbgtui.backends.options import Options
from dbgtui.backends.python.engine.recording.options import HASH_SEED, RECORDING, SEED, TRIAL_FILE
from dbgtui.backends.python.engine.recording.options import Options as RecordingOptions
from dbgtui.backends.system.processes import remove_on_our_death
from dbgtui.session.base.launch import Launch, function_named, new_seed

if TYPE_CHECKING:
    from dbgtui.backends.python.live_source import LiveSource

_SALVAGE = "dbgtui.backends.python.salvage"


class RecordingFolder:
    def __init__(self, launch: Launch, scratch: Path) -> None:
        self._launch = launch
        self._path = scratch / "recording"
        self._path.mkdir()
        if trial := launch.trial:
            switches = [name for name, value in vars(trial).items() if value is True]
            text = "\n".join([" ".join(switches), *trial.tests])
            (self._path / TRIAL_FILE).write_bytes(text.encode())
        if launch.saved_as:
            given = self._path, launch.saved_as, launch.title, launch.folder.resolve(), os.getpid()
            salvage = [sys.executable, "-P", "-E", "-m", _SALVAGE, *map(str, given)]
            remove_on_our_death(scratch, after=salvage)

    def variables(self) -> dict[str, str]:
        """Return the variables that tell the engine what to record, and where."""
        launch = self._launch
        functions = list(map(function_named, launch.record_in))
        options = RecordingOptions(str(self._path), os.getpid(), launch.include, functions)
        seed = str(launch.seed or new_seed())
        is_users = HASH_SEED in {**os.environ, **launch.env}
        return {RECORDING: str(options), SEED: seed} | ({} if is_users else {HASH_SEED: seed})

    def follow(self, options: Options, stack: contextlib.AsyncExitStack) -> "LiveSource":
        """Take in what is written, until `stack` unwinds. The program may have started already."""
        # This import is slow, and a program need not wait for it.
        from dbgtui.backends.python.live_source import LiveSource

        launch, limit = self._launch, int(options.recording_limit * 1_000_000)
        source = LiveSource(self._path, limit, is_asked=not launch.is_record_only)
        source.recording.only_in, source.recording.included = launch.record_in, launch.include
        stack.push_async_callback(source.close)
        return source
