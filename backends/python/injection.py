"""The loading of the engine into a Python process that is running already."""

import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import psutil

from dbgtui.backends.dap.adapter import MissingAdapterError
from dbgtui.backends.python.engine.integrations.children import BOOT_FOLDER
from dbgtui.backends.system.host import ProgramHost
from dbgtui.backends.system.installing import installed_command
from dbgtui.backends.targets.interpreter import Interpreter
from dbgtui.session.base.errors import DebugError

_HAS_REMOTE_EXEC = (3, 14)
_CALL_SECONDS = 20
_LOOK_SECONDS = 0.3
_NEWER_GDB = "this processor needs gdb 14 or newer, so run `dbgtui adapters install gdb`"
"""An older gdb cannot call a function on a processor that has Intel's AMX registers."""
_LOADER = """\
with open({boot!a}, "rb") as file:
    boot = {{"__name__": "dbgtui", "__file__": {boot!a}}}
    exec(compile(file.read(), {boot!a}, "exec"), boot)
boot["load_engine"]({cache!a}).attach({variables!a})
"""
# A main thread that holds the GIL may be in the middle of anything, so it is asked to run the code
# when it is ready. Without the GIL, the thread is blocked in a call and may never be ready, so gdb
# runs the code at once.
_GDB_SCRIPT = """\
thread 1
set $code = (char *) strdup("{code}")
if (int) PyGILState_Check()
  call (int) Py_AddPendingCall((void *) PyRun_SimpleString, $code)
else
  set $state = (int) PyGILState_Ensure()
  call (int) PyRun_SimpleString($code)
  call (void) PyGILState_Release($state)
end
"""


def _gdb() -> str | None:
    return installed_command("gdb") or shutil.which("gdb")


def check_injectable(python: Interpreter) -> None:
    if python.version < _HAS_REMOTE_EXEC and not _gdb():
        raise MissingAdapterError("Before Python 3.14, attaching needs gdb; install gdb.")


async def inject(
    pid: int,
    python: Interpreter,
    host: ProgramHost,
    variables: Mapping[str, str],
    has_called: asyncio.Event,
) -> None:
    """Load the engine into a process, and return once the engine has connected to us."""
    process = psutil.Process(pid)
    boot, cache = str(Path(BOOT_FOLDER, "sitecustomize.py")), variables["DBGTUI_ENGINE_CACHE"]
    loader = _LOADER.format(boot=boot, cache=cache, variables=dict(variables))
    # The loader gets a namespace of its own, or it would overwrite the program's globals.
    code = f"exec(bytes.fromhex('{loader.encode().hex()}'), {{}})"
    # The code holds the key, so it goes in a file: any user can read a command line.
    script = host.scratch / "attach"
    if python.version >= _HAS_REMOTE_EXEC and not (_gdb() and await _is_blocked(process)):
        script.write_text(code)
        remote_exec = "import sys; sys.remote_exec(int(sys.argv[1]), sys.argv[2])"
        command = [python.executable, "-I", "-c", remote_exec, str(pid), str(script)]
    else:
        script.write_text(_GDB_SCRIPT.format(code=code))
        command = [str(_gdb()), "-nx", "-batch", "-readnever", "-p", str(pid), "-x", str(script)]
    if sys.platform != "win32" and (owner := process.uids().effective) != os.geteuid():
        for path in (host.scratch, script):
            os.chown(path, owner, -1)
    helper = await host.children.spawn(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    await _await_call(pid, helper, has_called)


async def _is_blocked(process: psutil.Process) -> bool:
    """Return whether the main thread stays asleep, so that `sys.remote_exec` would never act."""
    before = process.num_ctx_switches()
    await asyncio.sleep(_LOOK_SECONDS)
    return process.status() == psutil.STATUS_SLEEPING and process.num_ctx_switches() == before


async def _await_call(
    pid: int, helper: asyncio.subprocess.Process, has_called: asyncio.Event
) -> None:
    try:
        async with asyncio.timeout(_CALL_SECONDS):
            _, complaints = await helper.communicate()
            if helper.returncode and not has_called.is_set():
                cause = "".join(complaints.decode(errors="replace").strip().splitlines()[-1:])
                advice = _NEWER_GDB if "extended state status" in cause else "launch it instead"
                raise DebugError(f"Process {pid} could not be attached to ({cause}); {advice}.")
            await has_called.wait()
    except TimeoutError:
        raise DebugError(
            f"Process {pid} did not take the debugger in {_CALL_SECONDS} s, since its main "
            "thread ran no Python code; try again when it does, or install gdb."
        ) from None
