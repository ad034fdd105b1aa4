"""A recorded run of a Python program that never stops, and so needs no connection to it.

The time until the program starts is added to every `dbgtui record` and `dbgtui explain`. So this
module imports no debugger, and the store is imported only once the program runs.
"""

import contextlib
from typing import TYPE_CHECKING, Self

from dbgtui.backends.options import Options
from dbgtui.backends.python.commands import as_command, as_program
from dbgtui.backends.python.engine.integrations.children import ADDRESS, RECORD_ONLY, UNSEEN
from dbgtui.backends.python.recording_folder import RecordingFolder
from dbgtui.backends.python.starting import (
    cache_variable,
    found_command,
    python_command,
    start_program,
)
from dbgtui.backends.python.unseen import UnseenPythons
from dbgtui.backends.system.host import ProgramHost
from dbgtui.backends.targets.checks import NOT_RECORDABLE, check_recordable
from dbgtui.backends.targets.interpreter import chosen_python, is_plainly_cpython, probe
from dbgtui.backends.targets.programs import find_program
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch

if TYPE_CHECKING:
    from dbgtui.session.backend.backend import TrialListener


class PythonTrial:
    def __init__(self, launch: Launch, options: Options, command: list[str]) -> None:
        self._launch = launch
        self._options = options
        self._command = command
        self.terminal = ProgramHost(launch)

    @classmethod
    async def prepared(cls, launch: Launch, options: Options) -> Self:
        """Check a launch, and find the command that starts its program."""
        workspace = options.workspace
        launch = as_program(launch, workspace)
        program = find_program(launch.program, launch, workspace) if launch.program else None
        launch = as_command(launch, program, workspace)
        if launch.command:
            return cls(launch, options, found_command(launch, workspace))
        if program:
            check_recordable(launch, program)
        if launch.is_attach or launch.adapter not in (None, "python"):
            raise DebugError(NOT_RECORDABLE)
        python = chosen_python(launch, program, options)
        if not is_plainly_cpython(python):
            interpreter = await probe(python, launch, None)
            if not interpreter.is_cpython:
                raise DebugError(f"{python} is no CPython, so it cannot record; choose another.")
            python = interpreter.executable
        return cls(launch, options, python_command(launch, program, python))

    async def run(self, listener: "TrialListener") -> Ending:
        launch, host = self._launch, self.terminal
        opened = host.opened(listener.printed, _ignore, listener.keeper)
        async with opened, contextlib.AsyncExitStack() as stack:
            folder, unseen_path = RecordingFolder(launch, host.scratch), host.scratch / "unseen"
            address = f"{RECORD_ONLY} command" if launch.command else RECORD_ONLY
            variables = {ADDRESS: address, UNSEEN: str(unseen_path), **cache_variable()}
            program = await start_program(
                launch, self._command, host, variables | folder.variables()
            )
            listener.recording(source := folder.follow(self._options, stack))
            stack.callback(UnseenPythons(unseen_path, source.note_unseen).look)
            code = await program.wait()
            if launch.saved_as:
                host.children.let_go()  # The program may have meant to leave a daemon running.
        if code and not (launch.command or source.recording.first_process):
            # This raises if the interpreter is broken, or lacks the module.
            await probe(self._command[0], launch, None)
        return Ending.of_returncode(code)


def _ignore(_: str) -> None:
    """Nobody watches a trial, so nobody is told of a daemon that has been ended."""
