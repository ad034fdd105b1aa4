"""`pytest --explain`. pytest loads this at every start, so it imports nothing until it is asked."""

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
    """Recording must begin before any of the project's code is imported, so pytest starts anew."""
    if not early_config.known_args_namespace.explain or _IS_EXPLAINED in os.environ:
        return
    if capture := early_config.pluginmanager.get_plugin("capturemanager"):
        capture.stop_global_capturing()
    given = [word for word in early_config.invocation_params.args if word != _FLAG]
    is_script = os.path.basename(sys.argv[0]) in ("pytest", "py.test")  # noqa: PTH119
    start = sys.argv[:1] if is_script else ["-m", "pytest"]
    command = [sys.executable, "-P", "-m", "dbgtui", "explain", "--python", sys.executable, *start]
    if sys.platform == "win32":  # There, `exec` lets the shell go on before the program has ended.
        os._exit(__import__("subprocess").call([*command, *given]))
    os.execv(sys.executable, [*command, *given])
