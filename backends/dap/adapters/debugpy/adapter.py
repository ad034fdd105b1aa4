"""Starting debugpy and the program under it."""

import asyncio
import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path

from dbgtui.backends.dap.adapter import Adapter
from dbgtui.backends.dap.adapters.debugpy import interpreter, scripts
from dbgtui.backends.dap.adapters.debugpy.debuggee import PythonDebuggee
from dbgtui.backends.dap.adapters.debugpy.variables import MAX_MAPPING_ITEMS
from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.framing import Json
from dbgtui.session.errors import DebugError

_TEST_RUNNERS = {"pytest", "py.test"}


class Debugpy(Adapter):
    name = "debugpy"
    debuggee_type = PythonDebuggee
    # The adapter takes an exec() for the end, and cannot tell a signal from an exit code.
    ends_with_terminal = True

    async def prepare(self) -> None:
        launch, workspace = self.launch, self.options.workspace
        self._script: Path | None = None
        own_python = None
        if launch.program:
            self._script, own_python = self._find_script(launch.program)
        if named := launch.python or own_python or self.options.python:
            python = interpreter.named_python(named, launch, workspace)
        else:
            python = interpreter.default_python(launch, workspace)
        self._python = await interpreter.probe(python, launch, self._script)
        script_folders = [self._script.resolve().parent] if self._script else []
        self.source_folders = [
            *script_folders,
            launch.working_directory.resolve(),
            *self._python.library_folders,
        ]
        self.prefers_entry_stop = (launch.module or Path(launch.title).name) not in _TEST_RUNNERS

    def _find_script(self, program: str) -> tuple[Path, str | None]:
        """The program's file, and for a console script the interpreter that it belongs to."""
        path = self.launch.folder / Path(program).expanduser()
        try:
            if not path.is_file():
                path = self._find_elsewhere(program, path)
            with path.open("rb") as file:
                head = file.read(4096).decode(errors="replace")
        except OSError as error:
            raise DebugError(f"{program} cannot be read ({error.strerror}); check it.") from None
        if path.suffix in (".py", ".pyw"):
            return path, None
        if not interpreter.is_python_script(head):
            raise DebugError(
                f"{program} is not a Python program; give a .py file, or one with a Python shebang."
            )
        return path, interpreter.script_python(head)

    def _find_elsewhere(self, program: str, tried: Path) -> Path:
        if (in_cwd := self.launch.working_directory / program).is_file():
            return in_cwd
        if tried.is_dir():
            raise DebugError(f"{program} is a folder; name a file in it, or a module with -m.")
        if command := interpreter.find_command(program, self.launch, self.options.workspace):
            return Path(command).absolute()
        raise DebugError(f"There is no file {program} in {self.launch.folder}; check the name.")

    def command(self) -> Sequence[str]:
        package = importlib.util.find_spec("debugpy")
        assert package and package.origin
        return [*_wrapper(), str(Path(package.origin).with_name("adapter"))]

    def terminal_command(self, command: Sequence[str]) -> Sequence[str]:
        return [*_wrapper(), *command[1:]]

    def start_arguments(self, *, stop_on_entry: bool) -> Json:
        launch = self.launch
        target = {"program": str(self._script)} if self._script else {"module": launch.module}
        return target | {
            "request": "launch",
            "python": [self._python.executable, *launch.runtime_args],
            "args": list(launch.args),
            "cwd": str(launch.working_directory),
            "env": {
                "PYDEVD_INTERRUPT_THREAD_TIMEOUT": str(self.options.evaluate_timeout),
                "PYDEVD_WARN_EVALUATION_TIMEOUT": str(self.options.evaluate_timeout + 60),
                "PYDEVD_CONTAINER_RANDOM_ACCESS_MAX_ITEMS": str(MAX_MAPPING_ITEMS),
                "PYDEVD_DISABLE_FILE_VALIDATION": "1",  # Else each child prints a warning.
                **launch.env,
            },
            "console": "integratedTerminal",
            "stopOnEntry": stop_on_entry,
            # With it on, library frames vanish and their breakpoints are never hit. Steps skip
            # libraries all the same: see PythonDebuggee.resume.
            "justMyCode": False,
            "rules": [{"module": "runpy", "include": False}],
            "breakOnSystemExit": [],
            "showReturnValue": True,
            "variablePresentation": {"all": "inline", "special": "hide"},
        }

    async def connect_child(self, configuration: Json) -> Link:
        address = configuration["connect"]
        return Link(*await asyncio.open_connection(address["host"], address["port"]))


def _wrapper() -> list[str]:
    # -E keeps the program's PYTHONPATH from shadowing what debugpy imports.
    return [sys.executable, "-E", "-P", str(scripts.FOLDER / "wrapper.py")]
