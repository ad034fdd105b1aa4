"""The debuggers of this machine, as the session sees them.

Every command imports this module, and the debuggers are slow to import. So each is imported only
when it is asked for.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dbgtui.backends.options import ADAPTER_NAMES, Options
from dbgtui.backends.targets.building import built
from dbgtui.backends.targets.checks import check_launch
from dbgtui.backends.targets.launchers import through_launchers
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch

if TYPE_CHECKING:
    from dbgtui.session.backend.backend import Backend, TrialBackend
    from dbgtui.session.recording.run.recording import Recording


@dataclass(frozen=True)
class Registry:
    """Checks a launch, and makes the backend for its run."""

    options: Options

    async def build(self, launch: Launch, printed: Callable[[str], None]) -> Launch:
        return await built(through_launchers(launch, self.options.workspace), printed)

    async def prepare(self, launch: Launch) -> "Backend":
        from dbgtui.backends.choosing import Chooser

        self._check(launch)
        return await Chooser(self.options).backend_for(launch)

    async def prepare_trial(self, launch: Launch) -> "TrialBackend":
        from dbgtui.backends.python.trial import PythonTrial

        self._check(launch)
        return await PythonTrial.prepared(launch, self.options)

    def _check(self, launch: Launch) -> None:
        known = [*ADAPTER_NAMES, *self.options.adapters]
        if launch.adapter and launch.adapter not in known and not launch.configured.adapter_command:
            raise DebugError(
                f"There is no adapter {launch.adapter}; choose from {', '.join(known)}, "
                "or describe it under [adapters] in the settings."
            )
        check_launch(launch, records_by_default=self.options.record)

    async def open_recording(self, path: Path) -> "Recording":
        from dbgtui.backends.recording.file import read_recording

        return (await asyncio.to_thread(read_recording, path))[0]

    async def describe(self) -> Sequence[tuple[str, bool, str]]:
        from dbgtui.backends.choosing import Chooser

        return await Chooser(self.options).describe()
