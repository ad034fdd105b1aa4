"""The breakpoints on lines and on functions, and which code each of them is in."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from gc import get_objects
from os import sep
from types import CodeType, FrameType, FunctionType
from typing import Any

from ..base.bytecode import line_to_break_at, lines_of, nested_in
from ..base.errors import ENGINE_FOLDER, Refusal
from ..base.files import filename_of, identity_of, outline_of, path_of
from ..base.frames import running_frames
from ..base.names import module_of
from ..base.templates import first_tags, is_template, jinja_lines
from ..base.wire import Wire
from .hits import Terms

_NO_FUNCTION = "no function of that name has been loaded"


class SourceFile:
    def __init__(self, path: str) -> None:
        self.path = path
        self.by_line: dict[int, list[Terms]] = {}
        self.is_loaded = False


class ExceptionType:
    """A breakpoint on the exceptions of one class and its subclasses."""

    def __init__(self, given: dict[str, Any]) -> None:
        self.name, _, where = given["exception"].partition(" ")
        if where not in ("", "anywhere"):
            raise Refusal(f"write exception:{self.name}, or exception:{self.name} anywhere")
        self.is_anywhere = bool(where)
        self.terms = Terms(given)

    def fits(self, error: BaseException) -> bool:
        names = (f".{module_of(kind)}.{kind.__name__}" for kind in type(error).__mro__)
        package, _, name = self.name.rpartition(".")
        prefix = f".{package}." if package else "."
        return any(
            full_name.endswith(f".{name}") and full_name.startswith(prefix) for full_name in names
        )


class Breakpoints:
    """The server's thread changes the breakpoints while the program's threads read them.

    So a list is replaced and never changed, and a dictionary is copied before a loop goes over it.
    """

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._files: dict[str, SourceFile] = {}
        self._places: dict[int, tuple[SourceFile, int]] = {}
        self._functions: dict[int, tuple[list[str], Terms]] = {}
        self._unbound: set[int] = set()
        self.exceptions: dict[int, ExceptionType] = {}
        self.exception_filters: list[str] = []
        self._by_filename: dict[str, SourceFile | None] = {}
        """This cache has every file name met so far, since a program may name one file in many
        ways."""
        self._seen = {
            str(vars(module).get("__file__"))
            for module in list(sys.modules.values())
            if type(module) is type(sys)
        }

    def add_line(self, path: str, given: dict[str, Any]) -> dict[str, Any]:
        """Add a breakpoint on a line, and return DAP's description of it."""
        try:
            terms = Terms(given)
            lines = first_tags(path) if is_template(path) else outline_of(path).lines
            line = line_to_break_at(given["line"], lines)
            if line is None:
                raise Refusal("the file has no code")
        except OSError:
            return _refused(given, "Breakpoint in file that does not exist.")
        except (SyntaxError, ValueError):
            return _refused(given, "this Python cannot compile its file")
        except Refusal as refusal:
            return _refused(given, str(refusal))
        file = self._files.get(path) or self._add_file(path)
        file.by_line[line] = [*file.by_line.get(line, ()), terms]
        self._places[terms.id] = file, line
        return {"id": terms.id, "verified": True, "line": line, "isLoaded": file.is_loaded}

    def _add_file(self, path: str) -> SourceFile:
        file = self._files[path] = SourceFile(path)
        self._by_filename = {}
        identity = identity_of(path)
        file.is_loaded = any(identity_of(path_of(name)) == identity for name in list(self._seen))
        return file

    def add_function(self, given: dict[str, Any]) -> dict[str, Any]:
        try:
            terms = Terms(given)
        except Refusal as refusal:
            return _refused(given, str(refusal))
        names = given["name"].split(".")
        self._functions[terms.id] = names, terms
        if any(_is_called(code, names) for code in _loaded_code()):
            return {"id": terms.id, "verified": True}
        self._unbound.add(terms.id)
        return {**_refused(given, _NO_FUNCTION), "reason": "pending"}

    def add_exception(self, given: dict[str, Any]) -> dict[str, Any]:
        try:
            self.exceptions = {**self.exceptions, given["id"]: ExceptionType(given)}
        except Refusal as refusal:
            return _refused(given, str(refusal))
        return {"id": given["id"], "verified": True}

    def remove(self, breakpoint_id: int) -> None:
        self.exceptions = {n: kind for n, kind in self.exceptions.items() if n != breakpoint_id}
        self._functions.pop(breakpoint_id, None)
        self._unbound.discard(breakpoint_id)
        if breakpoint_id in self._places:
            file, line = self._places.pop(breakpoint_id)
            if others := [terms for terms in file.by_line[line] if terms.id != breakpoint_id]:
                file.by_line[line] = others
            else:
                del file.by_line[line]

    def ids_in(self, path: str) -> list[int]:
        return [number for number, (file, _) in self._places.items() if file.path == path]

    def function_ids(self) -> list[int]:
        return list(self._functions)

    @property
    def wants_raises(self) -> bool:
        return "raised" in self.exception_filters or bool(self.exceptions)

    @property
    def has_other_than_python(self) -> bool:
        return any(
            file.by_line and not file.path.endswith(".py") for file in list(self._files.values())
        )

    def file_of(self, filename: str) -> SourceFile | None:
        """Return the breakpoints of a file whose code is running, and note that it is loaded."""
        self._seen.add(filename)
        file = self._file_named(filename)
        if file and not file.is_loaded:
            file.is_loaded = True
            self._wire.event("loadedSource", reason="new", source={"path": file.path})
        return file

    def _file_named(self, filename: str) -> SourceFile | None:
        known = self._by_filename
        if filename not in known:
            files = list(self._files.values())
            identity = identity_of(path_of(filename)) if files else None
            fitting = (
                candidate
                for candidate in files
                if identity and identity_of(candidate.path) == identity
            )
            known[filename] = next(fitting, None)
        return known[filename]

    def path_of(self, filename: str) -> str:
        """Return the path under which breakpoints were set in a file, without noting it as run."""
        file = self._file_named(filename)
        return file.path if file else ""

    def lone_conditions(self) -> dict[str, dict[int, Terms]]:
        """Return each conditional breakpoint that is alone on its line, by path and line."""
        found: dict[str, dict[int, Terms]] = {}
        for file in list(self._files.values()):
            for line, (terms, *others) in file.by_line.copy().items():
                if terms.has_condition and not others:
                    found.setdefault(file.path, {})[line] = terms
        return found

    def on_line(self, filename: str, line: int) -> list[Terms]:
        file = self.file_of(filename)
        return file.by_line.get(line, []) if file else []

    def lines_in(self, frame: FrameType) -> dict[int, list[Terms]]:
        """Return a frame's breakpoints by the lines of its code, which in a template differ from
        the file's."""
        code = frame.f_code
        file = self.file_of(filename_of(frame))
        if not (file and file.by_line):
            return {}
        in_file = jinja_lines(frame) or {line: line for line in file.by_line.copy()}
        found = {line: file.by_line.get(in_file[line]) for line in lines_of(code) & {*in_file}}
        return {line: terms for line, terms in found.items() if terms}

    def on_function(self, code: CodeType) -> list[Terms]:
        functions = list(self._functions.values())
        return [terms for names, terms in functions if _is_called(code, names)]

    def bind_functions_in(self, code: CodeType) -> None:
        """A module's code holds that of all its functions, before any of them has been called."""
        for number in list(self._unbound):
            names = self._functions.get(number, ([""],))[0]
            if any(_is_called(inner, names) for inner, _ in nested_in(code)):
                self._unbound.discard(number)
                self._wire.event(
                    "breakpoint", reason="changed", breakpoint={"id": number, "verified": True}
                )


def _refused(given: dict[str, Any], message: str) -> dict[str, Any]:
    return {"id": given.get("id", 0), "verified": False, "message": message}


def _loaded_code() -> Iterable[CodeType]:
    outermost = [found.__code__ for found in get_objects() if type(found) is FunctionType]
    outermost += [frame.f_code for frame in running_frames(with_greenlets=False)]
    return (code for outer in outermost for code, _ in nested_in(outer))


def _is_called(code: CodeType, names: list[str]) -> bool:
    """Return whether a code has the given name, such as `total` or `shop.Order.total`."""
    if code.co_name != names[-1] or code.co_filename.startswith(ENGINE_FOLDER):
        return False
    if len(names) == 1:
        return True
    path = path_of(code.co_filename)
    try:
        inner = outline_of(path).names_of(code)
    except (OSError, SyntaxError, ValueError):
        return True
    module = [part for part in path.rpartition(".")[0].split(sep) if part != "__init__"]
    is_in_main = names == ["__main__", *inner] and identity_of(path) == _main_file()
    return is_in_main or [*module, *inner][-len(names) :] == names


def _main_file() -> tuple[int, int] | None:
    name = getattr(sys.modules.get("__main__"), "__file__", None)
    return identity_of(path_of(name)) if type(name) is str else None
