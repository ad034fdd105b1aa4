"""Choosing the debugger for a launch."""

from dataclasses import dataclass

from dbgtui.backends.dap.adapter import Options
from dbgtui.backends.dap.adapters.debugpy.adapter import Debugpy
from dbgtui.backends.dap.backend import DapBackend
from dbgtui.session.backend import Backend
from dbgtui.session.errors import DebugError
from dbgtui.session.model import Launch

ADAPTERS = {adapter.name: adapter for adapter in (Debugpy,)}


@dataclass(frozen=True)
class Registry:
    options: Options

    async def prepare(self, launch: Launch) -> Backend:
        _check(launch)
        name = launch.adapter or Debugpy.name
        if name not in ADAPTERS:
            raise DebugError(f"There is no adapter {name}; choose from {', '.join(ADAPTERS)}.")
        adapter = ADAPTERS[name](launch, self.options)
        await adapter.prepare()
        return DapBackend(adapter)


def _check(launch: Launch) -> None:
    if bool(launch.program) == bool(launch.module):
        raise DebugError("Name either a program or a module to launch.")
    texts = [launch.title, launch.cwd or "", *launch.args, *launch.env, *launch.env.values()]
    if any("\0" in text for text in texts) or any("=" in name or not name for name in launch.env):
        raise DebugError("A NUL, or a variable's name with = in it, cannot be passed; remove it.")
    if not launch.working_directory.is_dir():
        raise DebugError(f"There is no folder {launch.cwd} to run in; check the path.")
