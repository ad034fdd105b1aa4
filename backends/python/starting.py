"""Starting a Python program with the engine in it."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path

import platformdirs

from dbgtui.backends.python.commands import path_with_stand_ins
from dbgtui.backends.python.engine.integrations.children import BOOT_FOLDER, CACHE, with_engine
from dbgtui.backends.python.engine.recording.options import RECORDING
from dbgtui.backends.system.host import ProgramHost
from dbgtui.backends.targets.programs import Program, find_program
from dbgtui.session.base.launch import Launch


def python_command(launch: Launch, program: Program | None, executable: str) -> list[str]:
    if program:
        target = [program.as_typed(launch, launch.program or "")]
    else:
        target = ["-m", launch.module] if launch.module else ["-c", launch.code or ""]
    return [executable, *launch.runtime_args, *target, *launch.args]


def found_command(launch: Launch, workspace: Path) -> list[str]:
    """Return the launch's own command, with the program that its first word names."""
    name, *arguments = launch.command
    program = find_program(name, launch, workspace)
    if program.path.suffix == ".sh" and not os.access(program.path, os.X_OK):
        return ["sh", program.as_typed(launch, name), *arguments]
    return [program.as_typed(launch, name) if os.sep in name else str(program.path), *arguments]


def engine_command(launch: Launch, command: list[str], *, is_recorded: bool) -> list[str]:
    """Make sure that a command loads the engine. A chosen interpreter may have any name."""
    name = command[0] if launch.command else "python"
    return [command[0], *with_engine([name, *command[1:]], is_recorded=is_recorded)[1:]]


def cache_variable() -> dict[str, str]:
    return {CACHE: str(platformdirs.user_cache_path("dbgtui", appauthor=False))}


def engine_environment(launch: Launch, variables: Mapping[str, str]) -> dict[str, str]:
    """Return the launch's own variables, and those that load the engine."""
    path = {**os.environ, **launch.env}.get("PYTHONPATH")
    with_boot = BOOT_FOLDER if path is None else BOOT_FOLDER + os.pathsep + path
    return {**launch.env, **variables, "PYTHONPATH": with_boot}


async def start_program(
    launch: Launch, command: list[str], host: ProgramHost, variables: Mapping[str, str]
) -> asyncio.subprocess.Process:
    env = engine_environment(launch, variables)
    if launch.command:
        env["PATH"] = path_with_stand_ins(launch, host.scratch / "bin")
    command = engine_command(launch, command, is_recorded=RECORDING in variables)
    return await host.terminal.spawn(host.children, command, launch.working_directory, env)
