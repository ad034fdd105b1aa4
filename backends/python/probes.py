"""The check of whether the project's interpreter can load the recorder's compiled probes."""

from pathlib import Path

from dbgtui.backends.options import Options
from dbgtui.backends.python.engine.integrations.children import BOOT_FOLDER
from dbgtui.backends.system.processes import capture
from dbgtui.backends.targets.interpreter import interpreter_for
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch

_LIBRARY = Path(BOOT_FOLDER).parent / "recording/compiled/probes.abi3.so"
_LOAD = """\
import importlib.util as util, sys
assert "t" not in sys.abiflags
util.module_from_spec(util.spec_from_file_location("probes", sys.argv[1]))
"""
_SLOWER = "records with probes in Python, which are ten times slower"


async def describe_probes(options: Options) -> str:
    if not _LIBRARY.exists():
        return f"{_SLOWER}; install a C compiler and Python's headers, and then dbgtui again"
    try:
        python = await interpreter_for(Launch(options.workspace, code="0"), None, options)
        loading = await capture([python.executable, "-I", "-c", _LOAD, str(_LIBRARY)])
    except DebugError as error:
        return str(error)
    if loading.returncode:
        return f"{_SLOWER}, since {python.executable} cannot load the compiled ones"
    return "records with compiled probes"
