"""Putting recorded code in the place of a module's own, wherever Python or pytest gets code.

The original is made first, as ever. So errors, warnings and `.pyc` files are the usual ones.
"""

from __future__ import annotations

import _ast
import gc
import sys
from collections.abc import Callable, Sequence
from os import sep
from types import CodeType
from typing import Any

from ..base.errors import describe_bug
from ..base.files import is_library, package_path, path_of, without_warnings
from ..base.patches import Patches
from ..base.syntax import GET_FRAME, ID, RECORDER
from .instrument import instrument
from .recorder import Recorder
from .sites import Sites


class RecordedCode:
    def __init__(self, recorder: Recorder, packages: Sequence[str]) -> None:
        self._recorder = recorder
        self._packages = tuple(
            f"{sep}{name.replace('.', sep)}{end}" for name in packages for end in (sep, ".py")
        )
        self._constants = {RECORDER: recorder, ID: id, GET_FRAME: sys._getframe}
        self.plain: dict[str, CodeType] = {}
        """Each file's own code, by which a reload tells what has been edited."""
        self._patches = Patches()
        self._machinery: Any = sys.modules["_frozen_importlib_external"]
        self.complain: Callable[[str], None] = lambda _: None

    def install(self) -> None:
        loader = self._machinery.SourceFileLoader
        original = loader.get_code

        def get_code(self_: Any, fullname: str) -> Any:
            return self.in_place_of(original(self_, fullname))

        loader.get_code = get_code

    def adapt(self, name: str, module: Any) -> None:
        wrap = self._patches.wrap
        if name == "runpy":  # multiprocessing runs the main script through it in a new process.
            wrap(module, "_get_code_from_file", lambda get, *given: self._replace_in(get(*given)))
        elif name == "_pytest.assertion.rewrite":
            wrap(module, "rewrite_asserts", self._rewrite_asserts)
            wrap(module, "_rewrite_test", self._rewrite_test)
            wrap(module, "_read_pyc", self._read_pyc)
            wrap(module, "_write_pyc", self._write_pyc)

    def is_recorded(self, filename: str) -> bool:
        if not is_library(filename):
            return not filename.startswith("<")
        return package_path(filename).startswith(self._packages)

    def in_place_of(self, code: Any) -> Any:
        if type(code) is not CodeType or not self.is_recorded(code.co_filename):
            return code
        self.plain[code.co_filename] = code
        try:
            with open(path_of(code.co_filename), "rb") as file:
                source = file.read()
            name = code.co_filename
            with self._recorder.numbering:
                return self._bound(_without_collecting(lambda: self._compile(source, name)))
        except Exception as error:
            self.complain(f"{code.co_filename} is not recorded: {describe_bug(error)}")
            return code

    def _compile(self, source: bytes, name: str) -> Any:
        tree = without_warnings(lambda: compile(source, name, "exec", _ast.PyCF_ONLY_AST, True))
        self._instrument(tree, source, name)
        return without_warnings(lambda: compile(tree, name, "exec", 0, True))

    def _instrument(self, tree: Any, source: bytes, filename: str) -> None:
        with self._recorder.numbering:  # Threads may import at the same time.
            sites = Sites(len(self._recorder.paths), source.decode(errors="replace"))
            instrument(tree, sites)
            self._recorder.add_file(path_of(filename), source, sites.rows, sites.paths)

    def _bound(self, code: CodeType) -> CodeType:
        def bound(constant: object) -> object:
            if type(constant) is CodeType:
                return self._bound(constant)
            return self._constants.get(constant, constant) if type(constant) is str else constant

        return code.replace(co_consts=tuple(map(bound, code.co_consts)))

    def _replace_in(self, found: Any) -> Any:
        return (
            tuple(map(self.in_place_of, found)) if type(found) is tuple else self.in_place_of(found)
        )

    def _rewrite_asserts(self, original: Any, tree: Any, source: bytes, *more: Any) -> None:
        if more and more[0] and self.is_recorded(more[0]):
            self._instrument(tree, source, more[0])
        original(tree, source, *more)

    def _rewrite_test(self, original: Any, *arguments: object) -> Any:
        status, code = original(*arguments)
        return status, self._bound(code)

    def _read_pyc(self, original: Any, source: object, *more: object) -> Any:
        """pytest's cache must neither supply a recorded file's code nor receive it."""
        return None if self.is_recorded(str(source)) else original(source, *more)

    def _write_pyc(self, original: Any, state: object, code: CodeType, *more: object) -> Any:
        return self.is_recorded(code.co_filename) or original(state, code, *more)


def _without_collecting(action: Callable[[], Any]) -> Any:
    """A tree has so many nodes that the collector would walk the program's heap many times."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return action()
    finally:
        if was_enabled:
            gc.enable()
