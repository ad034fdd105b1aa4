"""The plugin for `pytest --explain`. pytest loads it at every start, so it must import little."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FLAG = "--explain"
_IS_EXPLAINED = "DBGTUI_RUN"


def pytest_addoption(parser: "Any") -> None:
    parser.addoption(_FLAG, action="store_true", help="record the run, and say why it fails")


def pytest_load_initial_conftests(early_config: "Any") -> None:
    """Start pytest anew under `dbgtui explain`, since recording must precede any import."""
    if not early_config.known_args_namespace.explain or _IS_EXPLAINED in os.environ:
        return
    if capture := early_config.pluginmanager.get_plugin("capturemanager"):
        capture.stop_global_capturing()
    given = [word for word in early_config.invocation_params.args if word != _FLAG]
    is_script = os.path.basename(sys.argv[0]) in ("pytest", "py.test")  # noqa: PTH119
    start = sys.argv[:1] if is_script else ["-m", "pytest"]
    command = [sys.executable, "-P", "-m", "dbgtui", "explain", "--python", sys.executable, *start]
    # On Windows, `exec` would let the shell go on before the program has ended.
    if sys.platform == "win32":
        os._exit(__import__("subprocess").call([*command, *given]))
    os.execv(sys.executable, [*command, *given])
