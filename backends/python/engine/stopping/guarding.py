"""Giving guarded code to the functions that hold a conditional breakpoint, and taking it back.

A call that is under way keeps its code. That is always right, because the hooks rely on a guard
only while it belongs to the one breakpoint on its line.
"""

from __future__ import annotations

import sys
from gc import get_referrers
from types import CodeType, FunctionType
from typing import Any

from ..base import c_api
from ..base.bytecode import OPTIMIZED, lines_of
from ..base.frames import running_frames
from ..hooks.guards import Guard, all_guards, unguarded
from .breakpoints import Breakpoints
from .guard_code import GuardCompiler
from .hits import Terms

_READ_BYTECODE = ("numba", "cloudpickle", "dill", "coverage", "_dynamo", "line_profiler")
"""These modules compile, send or measure a function's bytecode, and must find the program's own."""
_IS_POSSIBLE = (
    sys.version_info >= (3, 11)  # An older Python has another table of lines, and a costly `try`.
    and c_api.IS_AVAILABLE
    and "t" not in getattr(sys, "abiflags", "")  # Without the GIL, a checked value could change.
    and not sys.flags.bytes_warning
)


class Guarding:
    """Threads may race here without a lock, since a lost race only leaves a function unguarded."""

    def __init__(self, breakpoints: Breakpoints) -> None:
        self._breakpoints = breakpoints
        self._is_allowed = _IS_POSSIBLE
        self._conditions: dict[str, dict[int, Terms]] = {}
        """The conditions that have been given guards where possible, by path and line."""
        self._made: dict[tuple[Any, ...], tuple[CodeType, CodeType]] = {}
        """A code's id and its conditions lead to that code and to the one that stands in for it."""
        self._outermost: dict[int, CodeType] = {}
        """The codes that have been searched for inner functions to guard, by their ids."""

    def adapt(self, name: str, _: object) -> None:
        if name.rpartition(".")[2] in _READ_BYTECODE:
            self.forbid()

    def forbid(self) -> None:
        self._is_allowed = False
        self.withdraw()

    def withdraw(self) -> None:
        """Give every function its own code back, until the next `update`."""
        self._apply({})

    def update(self) -> list[Guard]:
        """Follow the breakpoints. Return the guards that are of no more use."""
        conditions = self._breakpoints.lone_conditions()
        self._apply(conditions if self._is_allowed else {})
        live = {terms for in_file in conditions.values() for terms in in_file.values()}
        made = self._made.copy()
        self._made = {key: codes for key, codes in made.items() if live.issuperset(key[1:])}
        return [guard for guard in all_guards() if guard.terms not in live]

    def guard_module(self, code: CodeType) -> None:
        """A module's code holds that of its functions before any of them has been defined."""
        if id(code) not in self._outermost and self._conditions_in(code.co_filename):
            self._outermost[id(code)] = code
            self._guard_inner(code, {})

    def _apply(self, conditions: dict[str, dict[int, Terms]]) -> None:
        if conditions == self._conditions:
            return
        self._conditions = conditions
        compilers: dict[str, GuardCompiler] = {}
        outermost, self._outermost = self._outermost.copy(), {}
        frames = running_frames(with_greenlets=False)
        running = [frame for frame in frames if self._conditions_in(frame.f_code.co_filename)]
        outermost.update((id(frame.f_code), frame.f_code) for frame in running)
        for function in self._functions([frame.f_globals for frame in running]):
            if (code := self._wanted(function.__code__, compilers)) is not function.__code__:
                function.__code__ = code
            outermost[id(code)] = code
        for code in outermost.values():
            self._guard_inner(code, compilers)
            if self._conditions_in(code.co_filename):
                self._outermost[id(code)] = code

    def _functions(self, namespaces: list[dict[str, Any]]) -> list[FunctionType]:
        """Find the functions that have guards or may need them.

        A list of all objects would be slow, and would disturb a thread that is building a tuple.
        """
        modules = [
            vars(module) for module in list(sys.modules.values()) if type(module) is type(sys)
        ]
        namespaces += [
            namespace for namespace in modules if self._conditions_in(namespace.get("__file__"))
        ]
        guarded = [code for own, code in self._made.copy().values() if code is not own]
        targets = {id(target): target for target in (*namespaces, *guarded)}
        referrers = get_referrers(*targets.values()) if targets else []
        return [found for found in referrers if type(found) is FunctionType]

    def _guard_inner(self, outer: CodeType, compilers: dict[str, GuardCompiler]) -> None:
        """Change the code that later `def` statements in the outer code will give a function."""
        for index, code in enumerate(outer.co_consts):
            if type(code) is CodeType:
                self._guard_inner(wanted := self._wanted(code, compilers), compilers)
                if wanted is not code:
                    c_api.replace_in_tuple(outer.co_consts, index, wanted)

    def _conditions_in(self, filename: object) -> dict[int, Terms]:
        if not (self._conditions and self._is_allowed and type(filename) is str):
            return {}
        return self._conditions.get(self._breakpoints.path_of(filename), {})

    def _wanted(self, code: CodeType, compilers: dict[str, GuardCompiler]) -> CodeType:
        """Return the code that a function is to have. `compilers` keeps the files parsed so far."""
        own, name = unguarded(code), code.co_filename
        in_file = self._conditions_in(name) if own.co_flags & OPTIMIZED else {}
        conditions = {line: in_file[line] for line in sorted(in_file) if line in lines_of(own)}
        if not conditions:
            return own
        key = id(own), *conditions.values()
        if made := self._made.get(key):
            return made[1]
        try:
            if name not in compilers:
                compilers[name] = GuardCompiler(name)
            wanted = compilers[name].guarded(own, conditions)
        except (OSError, SyntaxError, ValueError, RecursionError):
            wanted = own  # The file has been edited or removed, or is nested too deeply.
        self._made[key] = own, wanted
        return wanted
