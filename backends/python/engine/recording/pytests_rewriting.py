"""Recording test modules. pytest rewrites their asserts, and the probes go into the result."""

from __future__ import annotations

import sys
from collections.abc import Callable
from sys import _getframe
from typing import Any

from ..base.frames import callers_of
from ..base.patches import Patches
from .rewriting.asserts import mark_asserts, restore_spans


class PytestsRewriting:
    """The patches that make pytest's import hook run recorded code, but cache its own."""

    def __init__(
        self, module: Any, in_place_of: Callable[[Any, str, PytestsRewriting], Any]
    ) -> None:
        self._module = module
        self._in_place_of = in_place_of
        self._config: Any = None
        self._unwritten: dict[int, Any] = {}
        """The code that pytest is to cache is kept by the id of the recorded code."""

    def install(self, patches: Patches) -> None:
        patches.wrap(self._module, "_read_pyc", lambda read, *given: self._replaced(read(*given)))
        patches.wrap(self._module, "_rewrite_test", self._rewrite_test)
        patches.wrap(self._module, "_write_pyc", self._write_pyc)

    @property
    def variant(self) -> str:
        """Return all that pytest's rewriting depends on beside the source, as a key for our
        cache."""
        calls_hook = self._config.getini("enable_assertion_pass_hook")
        return f"pytest {sys.modules['_pytest'].__version__} {calls_hook}"

    def rewrite(self, tree: Any, source: bytes, name: str, *, marks_asserts: bool) -> None:
        marked = mark_asserts(tree) if marks_asserts else []
        self._module.rewrite_asserts(tree, source, name, self._config)
        for block, condition in marked:
            restore_spans(block, condition)

    def _replaced(self, code: Any) -> Any:
        for frame in callers_of(_getframe(1)):
            if frame.f_globals is vars(self._module) and frame.f_code.co_name == "exec_module":
                self._config = frame.f_locals["self"].config
                return self._in_place_of(code, frame.f_locals["module"].__name__, self)
        return code

    def _rewrite_test(self, original: Any, *arguments: Any) -> Any:
        status, code = original(*arguments)
        recorded = self._replaced(code)
        self._unwritten[id(recorded)] = code
        return status, recorded

    def _write_pyc(self, original: Any, state: object, code: Any, *more: object) -> Any:
        return original(state, self._unwritten.pop(id(code), code), *more)
