"""The engine's life in a process that is only recorded.

Nobody can stop such a program, so it gets no hooks, no thread and no connection.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from typing import Any

from .base.files import sort_out_script
from .base.patches import Patches
from .integrations.children import (
    ADDRESS,
    CACHE,
    Children,
    restart_on_our_runner,
    take_from_environment,
)
from .integrations.imports import OTHER_DEBUGGERS, follow_imports
from .isolated import run_program
from .recording.options import RECORDING, SEED, Options
from .recording.recorded_code import RecordedCode
from .recording.recorder import Recorder
from .recording.trials import adapters_for_trial


class RecordOnly:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self._patches = Patches()
        is_command = variables[ADDRESS].endswith("command")
        self._children = Children(variables, self._patches, follows_everything=is_command)
        self._recorder = Recorder(Options.parse(variables[RECORDING]), int(variables[SEED]))
        self.recorded_code = RecordedCode(self._recorder, variables[CACHE])
        if is_command:
            sort_out_script()
        self._children.follow()
        adapters = [self._adapt, self._children.adapt, self.recorded_code.adapt]
        follow_imports(self._patches, [*adapters, *adapters_for_trial(self._recorder)])
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._on_fork)

    def _adapt(self, name: str, module: Any) -> None:
        """A call such as `breakpoint()` would wait for someone who is not there."""
        if name in OTHER_DEBUGGERS:
            self._patches.wrap(module, "set_trace", _go_on)
        elif name == "_pytest.debugging":
            self._patches.wrap(module.pytestPDB, "set_trace", _go_on)
        elif name == "dbgtui.in_program.stopping":
            self._patches.wrap(module, "stop", _go_on)

    def _on_fork(self) -> None:
        if not self._children.is_spawning:
            self._recorder.begin_process()
            self._children.export()


def _go_on(*_: object, **__: object) -> None:
    return


def from_site() -> None:
    restart_on_our_runner()
    RecordOnly(take_from_environment())


def run_isolated() -> None:
    run_program(_go_on, RecordOnly(take_from_environment()).recorded_code.in_place_of)
