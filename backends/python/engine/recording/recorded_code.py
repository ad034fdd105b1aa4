"""Putting recorded code in the place of a module's own, wherever Python or pytest gets code.

The original is made first, as ever, so errors, warnings and `.pyc` files are the usual ones. It is
replaced only if it is what its source compiles to. Otherwise an import hook has changed it, and
the module is left alone.
"""

from __future__ import annotations

import _ast
import gc
import os
import sys
from collections.abc import Callable
from os import fsdecode, sep
from types import CodeType, FunctionType
from typing import Any

from ..base.bytecode import nested_in
from ..base.errors import describe, is_our_bug
from ..base.files import identity_of, is_library, package_path, path_of, without_warnings
from ..base.patches import Patches
from .cache import Cache
from .effects.watching import watch_module
from .outcomes import watch_pytest, watch_pytests_start, watch_unittest
from .pytests_rewriting import PytestsRewriting
from .recorder import Recorder
from .rewriting.reraising import keeping_raising_line
from .rewriting.statements import rewrite

_HOOKED = "an import hook has changed its code"

_COMMANDS_FOLDER = identity_of(os.path.dirname(sys.executable))


class RecordedCode:
    """The patches that swap in recorded code, and that watch the libraries which are imported."""

    def __init__(self, recorder: Recorder, cache_folder: str) -> None:
        self._recorder = recorder
        self._cache = Cache(cache_folder)
        names = (name.replace(".", sep) for name in recorder.options.packages)
        self._packages = tuple(f"{sep}{name}{end}" for name in names for end in (sep, ".py"))
        self.plain: dict[str, CodeType] = {}
        """Each file's code without probes is kept, so that a reload can tell what was edited."""
        self._patches = Patches()
        self._patch_loader()

    def _patch_loader(self) -> None:
        loader = sys.modules["_frozen_importlib_external"].SourceFileLoader
        original = loader.get_code

        def get_code(self_: Any, fullname: str) -> Any:
            return self.in_place_of(original(self_, fullname), fullname)

        # Python cuts importlib's frames out of a traceback, but only if no other stands among them.
        get_code.__code__ = get_code.__code__.replace(co_filename=original.__code__.co_filename)
        loader.get_code = get_code

    def adapt(self, name: str, module: Any) -> None:
        """Patch a module that the program has just imported, if the recorder needs to."""
        wrap = self._patches.wrap
        if reason := watch_module(name, module):
            self._recorder.note_unwatched(name, reason)
        if name == "runpy":  # multiprocessing runs the main script through it in a new process.
            wrap(module, "_get_code_from_file", lambda get, *given: self._replace_in(get(*given)))
        elif name == "os":
            wrap(module, "putenv", self._putenv)
            for environ in (module.environ, getattr(module, "environb", None)):
                if hasattr(environ, "putenv"):  # Python 3.8 keeps the function in the mapping.
                    wrap(environ, "putenv", self._putenv)
        elif name in ("random", "numpy.random.mtrand") and hasattr(module, "seed"):
            # The module has just seeded itself from the system, which no later run could repeat.
            if is_library(vars(module).get("__file__") or ""):
                module.seed(self._recorder.seed)
        elif name == "numba.core.bytecode":
            wrap(module, "get_code_object", self._restoring)
        elif name == "_pytest.runner":
            watch_pytest(module, self._recorder, self._patches)
        elif name == "_pytest.main":
            watch_pytests_start(module, self._recorder, self._patches)
        elif name == "unittest.result":
            watch_unittest(module, self._recorder, self._patches)
        elif name == "_pytest.assertion.rewrite":
            PytestsRewriting(module, self.in_place_of).install(self._patches)

    def is_recorded(self, filename: str) -> bool:
        if not is_library(filename):
            # A command such as `pytest` is a stub that pip has written beside the interpreter.
            folder = (
                None if filename.endswith(".py") else identity_of(filename.rpartition(os.sep)[0])
            )
            is_stub = folder is not None and folder == _COMMANDS_FOLDER
            return not (is_stub or filename.startswith("<"))
        return package_path(filename).startswith(self._packages)

    def in_place_of(
        self, code: Any, module: str = "__main__", hook: PytestsRewriting | None = None
    ) -> Any:
        """Return the recorded code that replaces a module's, or the same code if there is none.

        With a `hook`, the given code is what pytest has made of the source.
        """
        if type(code) is not CodeType or not self.is_recorded(code.co_filename):
            return code
        name, path, recorder = code.co_filename, path_of(code.co_filename), self._recorder
        try:
            with open(path, "rb") as file:
                source = file.read()
            variant = f"{recorder.packs_values} {hook and hook.variant}"
            plain, *rewritten = self._cache.get(
                name, variant, source, lambda: self._rewritten(source, name, hook)
            )
            if plain != code:
                recorder.note_unrecorded(path, module, _HOOKED)
                return code
            recorded = recorder.add_file(path, module, code, rewritten)
        except Exception as error:
            if not (hook or is_our_bug(error)):
                raise
            recorder.note_unrecorded(path, module, f"rewriting it failed with {describe(error)}")
            return code
        self.plain[name] = code
        return recorded

    def _rewritten(
        self, source: bytes, name: str, hook: PytestsRewriting | None
    ) -> tuple[Any, ...]:
        def parsed(*, marks_asserts: bool) -> Any:
            tree = compile(source, name, "exec", _ast.PyCF_ONLY_AST, True)
            if hook:
                hook.rewrite(tree, source, name, marks_asserts=marks_asserts)
            return tree

        def make() -> tuple[Any, ...]:
            plain = compile(parsed(marks_asserts=False) if hook else source, name, "exec", 0, True)
            sites = rewrite(tree := parsed(marks_asserts=True), self._recorder.packs_values)
            code = keeping_raising_line(compile(tree, name, "exec", 0, True))
            probes = sites.described_probes()
            return plain, code, probes, sites.entries, len(sites.rows), sites.table(source)

        return without_warnings(lambda: _without_collecting(make))  # type: ignore[no-any-return]

    def _replace_in(self, found: Any) -> Any:
        if type(found) is tuple:
            return tuple(map(self.in_place_of, found))
        return self.in_place_of(found)

    def _putenv(self, original: Any, name: Any, value: Any) -> None:
        original(name, value)
        self._recorder.note_variable(fsdecode(name), fsdecode(value))

    def _restoring(self, original: Any, function: Any) -> Any:
        """Give a function its plain code back before numba, which compiles bytecode, reads it."""
        if type(function) is FunctionType and function.__code__.co_filename in self.plain:
            code = function.__code__
            for own, _ in nested_in(self.plain[code.co_filename]):
                if _outline_of(own) == _outline_of(code):
                    function.__code__ = own
                    name = f"{function.__module__}:{function.__qualname__}"
                    self._recorder.note_unrecorded(code.co_filename, name, "numba compiles it")
                    break
        return original(function)


def _outline_of(code: CodeType) -> object:
    return code.co_name, code.co_firstlineno, code.co_freevars, code.co_varnames[: code.co_argcount]


def _without_collecting(action: Callable[[], Any]) -> Any:
    """Run an action with the collector off, since a tree's many nodes would set it off often."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return action()
    finally:
        if was_enabled:
            gc.enable()
