"""The few things that Python offers only through its C API."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from .errors import Refusal

_ffi: Any
try:
    import _ctypes as _ffi
except ImportError:  # This Python was built without libffi.
    _ffi = None

IS_AVAILABLE = _ffi is not None
_INT, _POINTER, _OBJECT, _THREAD_ID = "i", "P", "O", "L"
_functions: dict[str, Any] = {}
_callbacks: list[object] = []
"""C code calls these callbacks later, so they must never be freed."""


def _c_type(code: str) -> Any:
    if _ffi is None:
        raise Refusal("This Python was built without ctypes, which that needs; use another.")
    return type("c_value", (_ffi._SimpleCData,), {"_type_": code})


def _prototype(result: str, *arguments: str) -> Any:
    members = {
        "_restype_": _c_type(result),
        "_argtypes_": tuple(map(_c_type, arguments)),
        "_flags_": _ffi.FUNCFLAG_CDECL | _ffi.FUNCFLAG_PYTHONAPI,
    }
    return type("c_function", (_ffi.CFuncPtr,), members)


def _function(name: str, result: str, *arguments: str) -> Any:
    if name not in _functions:
        prototype = _prototype(result, *arguments)
        handle = getattr(sys, "dllhandle", None) or _ffi.dlopen(None, _ffi.RTLD_LOCAL)
        _functions[name] = prototype((name, type("python", (), {"_handle": handle})))
    return _functions[name]


def write_locals_back(frame: FrameType, *, deletes: bool = True) -> None:
    """Write `f_locals` back into the frame's variables. Before Python 3.13 it is only a copy."""
    name = "PyFrame_LocalsToFast"
    (_functions.get(name) or _function(name, _INT, _OBJECT, _INT))(frame, deletes)


def kinds_of_locals(code: CodeType) -> Any:
    """Return the pointer by which a code object holds a byte of flags for each of its locals.

    From Python 3.11 that pointer lies just before the pointers to the file's and the code's names.
    """
    pointer = _c_type(_POINTER)
    size = _ffi.sizeof(pointer)
    fields = [
        pointer.from_address(id(code) + offset) for offset in range(0, CodeType.__basicsize__, size)
    ]
    for kinds, filename, name in zip(fields, fields[1:], fields[2:]):
        if (filename.value, name.value) == (id(code.co_filename), id(code.co_name)):
            return kinds
    raise Refusal("This Python lays out its code in a way that dbgtui does not know.")


def replace_in_tuple(items: tuple[object, ...], index: int, item: object) -> None:
    """Overwrite an item. The old one is never freed, since a running frame may have borrowed it."""
    pointer = _c_type(_POINTER)
    _ffi.Py_INCREF(item)
    address = id(items) + tuple.__basicsize__ + index * tuple.__itemsize__
    pointer.from_address(address).value = id(item)


def object_at(address: int) -> Any:
    return _ffi.PyObj_FromPtr(address)


def raise_in_thread(ident: int, kind: type[BaseException]) -> None:
    """Have a thread raise an exception at its next bytecode. A call that blocks is not ended."""
    _function("PyThreadState_SetAsyncExc", _INT, _THREAD_ID, _OBJECT)(ident, kind)


def thread_state() -> int:
    return int(_function("PyThreadState_Get", _POINTER)())


def new_held_lock() -> int:
    lock = int(_function("PyThread_allocate_lock", _POINTER)())
    _function("PyThread_acquire_lock", _INT, _POINTER, _INT)(lock, 0)
    return lock


def release_lock(lock: int) -> None:
    _function("PyThread_release_lock", _INT, _POINTER)(lock)


def keep_thread_state(is_kept: bool) -> None:
    """Keep this thread's state, or a thread that C started would lose its trace function."""
    if is_kept:
        _function("PyGILState_Ensure", _INT)()
    else:
        _function("PyGILState_Release", _INT, _INT)(0)


def run_in_every_thread(action: Callable[[], object]) -> None:
    """Have each thread call `action` at its next event, in place of its trace function."""
    if sys.version_info < (3, 9):
        raise Refusal("On Python 3.8, breakpoints hold only in the main thread and in new ones.")

    def on_event(*_: object) -> int:
        action()
        return 0

    callback = _prototype(_INT, _POINTER, _POINTER, _INT, _POINTER)(on_event)
    _callbacks.append(callback)
    set_trace = _function("_PyEval_SetTrace", _INT, _POINTER, _POINTER, _POINTER)
    interpreter = _function("PyInterpreterState_Main", _POINTER)()
    thread = _function("PyInterpreterState_ThreadHead", _POINTER, _POINTER)(interpreter)
    while thread:
        set_trace(thread, callback, None)
        thread = _function("PyThreadState_Next", _POINTER, _POINTER)(thread)
