"""Telling which file a code object comes from, and whether that is the user's own."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from os import altsep, getcwd, sep, stat
from types import CodeType, FrameType
from typing import Any

from .bytecode import OPTIMIZED, lines_of, nested_in
from .errors import ENGINE_FOLDER, entries_of

_STANDARD_FOLDER = os.__file__.rpartition(sep)[0] + sep
_FIRST_FOLDER = getcwd()
runs_a_string = getattr(sys, "argv", [""])[:1] == ["-c"]
"""Python was started with `-c`, so `<string>` is the user's own code."""
tool_script = ""
"""This names the process's console script, if that is only a tool on the way to the user's code."""
_PACKAGE_FOLDERS = (f"{sep}site-packages{sep}", f"{sep}dist-packages{sep}")
LIBRARY_FOLDERS = (*_PACKAGE_FOLDERS, _STANDARD_FOLDER)
HIDDEN = (ENGINE_FOLDER, "<frozen importlib", "<frozen runpy>", f"{_STANDARD_FOLDER}runpy.py")
COMPILED_BY_US = "<dbgtui>"
_PICKLED = "<dynamic-code>"


def filename_of(frame: FrameType) -> str:
    """Return a frame's file. cloudpickle renames a function's file, but keeps its `__file__`."""
    code = frame.f_code
    if code.co_filename == _PICKLED and type(name := frame.f_globals.get("__file__")) is str:
        try:
            return name if code in outline_of(path_of(name)) else _PICKLED
        except (OSError, SyntaxError, ValueError):
            return _PICKLED
    return code.co_filename


def path_of(filename: str) -> str:
    """Return a code object's file name as a full path, or unchanged if the code has no file."""
    if filename.startswith("<frozen "):
        return f"{_STANDARD_FOLDER}{filename[8:-1].replace('.', sep)}.py"
    if filename.startswith(("<", sep, altsep or sep)) or filename[1:2] == ":":
        return filename
    return f"{_FIRST_FOLDER}{sep}{filename}"


def identity_of(path: str) -> tuple[int, int] | None:
    """Return a key that all paths to one file share, whatever their links or letter case."""
    try:
        status = stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def is_library(filename: str) -> bool:
    if filename.startswith("<"):
        return not (runs_a_string and filename == "<string>")
    is_installed = filename == tool_script or any(folder in filename for folder in _PACKAGE_FOLDERS)
    return is_installed or filename.startswith((_STANDARD_FOLDER, ENGINE_FOLDER))


def is_raised_by_program(error: Exception) -> bool:
    """While we call a library, the program's code can run only as the handler of a signal."""
    return not all(is_in_library(entry.tb_frame) for entry in entries_of(error.__traceback__))


def is_in_library(frame: FrameType) -> bool:
    return is_library(filename_of(frame))


def sort_out_script() -> bool:
    """Return whether this process of a command runs a user's script, and note it if it is a
    tool."""
    global tool_script, runs_a_string
    runs_a_string = False  # Tools probe an interpreter with `-c`, and expect that to fail at times.
    script = path_of(next(word for word in sys.argv if not word.startswith(ENGINE_FOLDER)))
    if not script.endswith(".py"):
        tool_script = script if script.split(sep)[-2:-1] in (["bin"], ["Scripts"]) else ""
        return False
    is_helper = script.endswith(f"{sep}setup.py") or os.environ.get("PYTEST_CURRENT_TEST")
    return not (is_library(script) or is_helper)


def package_path(filename: str) -> str:
    """Return a library's path below the folder that it is imported from, as in `/click/core.py`."""
    for folder in LIBRARY_FOLDERS:
        if folder in filename:
            return sep + filename.rpartition(folder)[2]
    return filename


def is_hidden(filename: str) -> bool:
    """Return whether a file is ours, or belongs to Python's machinery for importing and running."""
    return filename.startswith(HIDDEN)


class Outline:
    """A source file as this interpreter compiles it."""

    def __init__(self, path: str) -> None:
        with open(path, "rb") as file:
            source = file.read()
        code = compile_quietly(source, "exec")
        self.lines: set[int] = set()
        self._names: dict[tuple[int, str], tuple[str, ...]] = {}
        self._functions: set[tuple[str, ...]] = set()
        for inner, names in nested_in(code):
            self.lines |= lines_of(inner)
            self._names[inner.co_firstlineno, inner.co_name] = names
            if inner.co_flags & OPTIMIZED:
                self._functions.add(names)

    def __contains__(self, code: CodeType) -> bool:
        return (code.co_firstlineno, code.co_name) in self._names

    def qualified_name_of(self, code: CodeType) -> str:
        *outer, own = self.names_of(code) or (code.co_name,)
        is_function = (tuple(outer[: n + 1]) in self._functions for n in range(len(outer)))
        return (
            "".join(
                n + (".<locals>." if has_locals else ".")
                for n, has_locals in zip(outer, is_function)
            )
            + own
        )

    def names_of(self, code: CodeType) -> tuple[str, ...]:
        """Return the names of the classes and functions around a function, and then its own."""
        return self._names.get((code.co_firstlineno, code.co_name), (code.co_name,))


_outlines: dict[str, tuple[tuple[int, int], Outline]] = {}


def outline_of(path: str) -> Outline:
    """Raise an OSError if the file cannot be read, and a SyntaxError or ValueError if it is bad."""
    status = stat(path)
    version = status.st_mtime_ns, status.st_size
    if path not in _outlines or _outlines[path][0] != version:
        _outlines[path] = version, Outline(path)
    return _outlines[path][1]


def qualified_name_of(code: CodeType) -> str:
    """Before Python 3.11, only the source tells which classes and functions enclose a code."""
    if sys.version_info >= (3, 11):
        return code.co_qualname
    try:
        return outline_of(path_of(code.co_filename)).qualified_name_of(code)
    except (OSError, SyntaxError, ValueError):
        return code.co_name


def compile_quietly(source: Any, mode: str, flags: int = 0) -> Any:
    """The program must not see, print or count the warnings that our compiling brings about."""
    return without_warnings(lambda: compile(source, COMPILED_BY_US, mode, flags, True))


def without_warnings(action: Callable[[], Any]) -> Any:
    filters = getattr(sys.modules.get("warnings") or sys.modules["_warnings"], "filters", [])
    ignore = ("ignore", None, Warning, None, 0)
    filters.insert(0, ignore)
    try:
        return action()
    finally:
        if filters and filters[0] is ignore:
            del filters[0]
