"""The process as it is seen from outside: its threads, libraries and Python frames."""

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from dbgtui.backends.dap.framing import Json
from dbgtui.backends.mixed.cpython.interpreter import PythonFrame, RemoteInterpreter
from dbgtui.backends.mixed.cpython.layouts import LAYOUTS
from dbgtui.backends.mixed.cpython.memory import Memory
from dbgtui.backends.mixed.own_code import entries_in, is_own
from dbgtui.backends.mixed.stacks import in_call_order
from dbgtui.backends.system.mappings import mapped_files
from dbgtui.session.base.model import Frame

_SYSTEM_FOLDERS = ("/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/")
_TRAMPOLINE = "__init__"
"""Python puts a hidden frame with this file name under a class's `__init__`."""


class PythonProcess:
    def __init__(self, pid: int, told: Json) -> None:
        """`told` is the engine's answer to the request `describeInterpreter`."""
        self.pid = pid
        self.catch_up_lock: int = told["catchUpLock"]
        """A thread can wait for the engine on the lock at this address."""
        self._told = told
        self._memory = Memory(pid)
        layout = LAYOUTS[tuple(told["version"])]
        self.python = RemoteInterpreter(self._memory, layout, told["state"], told["mainThread"])
        executable = Path(f"/proc/{pid}/exe").resolve()
        self._interpreter = {
            path: extent
            for path, extent in mapped_files(self.pid).items()
            if path == executable or path.name.startswith("libpython")
        }

    def threads(self) -> dict[int, int]:
        """Map each system thread id to ours, which is Python's ident if the thread has one."""
        idents = self.python.threads()
        ids = {
            system_id: idents.get(system_id, system_id) for system_id in self._memory.thread_ids()
        }
        return {
            system_id: ours for system_id, ours in ids.items() if ours != self._told["ownThread"]
        }

    @property
    def has_one_thread(self) -> bool:
        return len(set(self.python.threads().values()) - {self._told["ownThread"]}) == 1

    def own_entries(self) -> frozenset[int]:
        libraries = {
            path: extent
            for path, extent in mapped_files(self.pid).items()
            if ".so" in path.suffixes and path not in self._interpreter
            if not (str(path).startswith(_SYSTEM_FOLDERS) or path.parent.name == "lib-dynload")
        }
        return entries_in(libraries)

    def _is_interpreters(self, frame: Frame) -> bool:
        return any((frame.address or 0) in extent for extent in self._interpreter.values())

    def stack(self, thread: int, native: Sequence[Frame]) -> list[Frame]:
        """Merge Python's frames into a native stack. Each has a `PythonFrame` as its handle."""
        frames: list[Frame] = []
        for entry in in_call_order(native, self.python.evaluations(thread), self._is_interpreters):
            if isinstance(entry, Frame):
                is_users = is_own(entry.function, entry.path) and not self._is_interpreters(entry)
                frames.append(dataclasses.replace(entry, is_library=not is_users))
            elif not entry.filename.startswith(tuple(self._told["hidden"])):
                frames += [] if entry.filename == _TRAMPOLINE else [self._shown(entry)]
            elif entry.filename.startswith(self._told["engineFolder"]) and not any(
                isinstance(above.handle, PythonFrame) or not above.is_library for above in frames
            ):
                frames.clear()  # The frames so far only wait on the engine's behalf.
        return frames

    def _shown(self, frame: PythonFrame) -> Frame:
        name, path = frame.filename, None
        with contextlib.suppress(OSError):
            path = Path(self._told["folder"], name).resolve(strict=True)
        is_library = name.startswith("<") or any(
            folder in name for folder in self._told["libraries"]
        )
        return Frame(
            frame, frame.function, path, frame.line, name, is_library, identity=frame.identity
        )
