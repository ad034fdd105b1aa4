"""One process's recorder: its ring, its numbering of sites, and what it logs beside the probes."""

from __future__ import annotations

import _operator
import os
import sys
from _thread import RLock
from collections.abc import Callable, Mapping, Sequence
from os import fsencode, getpid, sep, urandom
from time import time_ns
from types import CodeType, FrameType
from typing import Any

from ..base.errors import is_our_bug
from ..base.patches import Patches
from ..base.wire import encode
from . import layout
from .classes import describe_class, label_of
from .options import HASH_SEED, Options, is_secret
from .probes import probes
from .rewriting.folding import plain_set_like
from .rewriting.sites import OPERATOR, PROBE
from .rewriting.targets import IN_PLACE
from .ring import create_ring
from .twin.turns import Turns

_LONGEST_OUTPUT = 100_000
_LARGEST_DECLARATION = layout.TEXT_BYTES - 1
_operators = sys.modules.setdefault("_operator", _operator)
"""Recorded code holds these functions, and can be pickled only if they are the program's own."""
_IN_PLACE = [getattr(_operators, name) for name in IN_PLACE.values()]
_STAND_IN = "type('Probe', (), {'__getitem__': lambda self, given: %s})()"
_REDUCED: tuple[Any, ...] = tuple(
    (eval, (_STAND_IN % result, {})) for result in ("None", "given", "given[0]")
)
"""A function that is pickled takes its probes along, and they arrive as ones that log nothing."""
_OF_UPDATES = (*_IN_PLACE, Turns(_REDUCED[0]))


class Recorder:
    def __init__(
        self, options: Options, seed: int, debuggers: Sequence[Any] = (), rerun: Any = None
    ) -> None:
        """Calls made under the module of one of `debuggers` are the debugger's, and are not
        recorded, unless the module of `rerun` stands between."""
        self.options, self.seed = options, seed
        self.packs_values = bool(probes.PACKS_VALUES)
        self._next_site = layout.FIRST_SITE
        self._name = ""
        muting = tuple(function.__globals__ for function in debuggers)
        getters = vars(FrameType)["f_back"], vars(FrameType)["f_globals"]
        helpers: tuple[Any, ...] = (
            describe_class,
            label_of,
            is_our_bug,
            *getters,
            [].sort,
            sys.version_info < (3, 10),
        )
        self._environment: dict[str, str] = {}
        is_gated, rerun_globals = bool(options.functions), rerun and rerun.__globals__
        probes.prepare(is_gated, muting, rerun_globals, _REDUCED, self._environment, helpers)
        self.begin_process()
        for stream in (sys.__stdout__, sys.__stderr__):
            Patches().wrap(stream, "write", self._write_output)

    def begin_process(self) -> None:
        """Open a ring for this process. Its name has more than the pid, which `exec` keeps."""
        parent, self._name = self._name, f"{time_ns():020}-{getpid()}-{urandom(3).hex()}"
        self._numbering = RLock()
        try:
            probes.open_ring(create_ring(self.options.folder, self._name), self.options.host)
        except OSError:
            probes.open_ring(None, 0)  # dbgtui learns why from the file that is left.
        hash_seed = "" if sys.flags.ignore_environment else os.environ.get(HASH_SEED, self.seed)
        seeds = {"seed": self.seed, "hash_seed": str(hash_seed)}
        self._declare(
            layout.PROCESS, name=self._name, parent=parent, sites=self._next_site, **seeds
        )
        for name, value in os.environ.items():
            self.note_variable(name, value)

    def _declare(self, site: int, **facts: object) -> None:
        probes.log_text(site, encode(facts), layout.DECLARED)

    def note_variable(self, name: str, value: str) -> None:
        """Keep a variable's value out of copies. Declare a secret one, so that dbgtui masks it."""
        # configparser and pydantic-settings keep the variables under their names in lower case.
        self._environment[name] = self._environment[name.lower()] = value
        if is_secret(name, value):
            probes.log_text(layout.SECRET, fsencode(value), layout.DECLARED)

    def note_unrecorded(self, path: str, module: str, reason: str) -> None:
        self._declare(layout.UNRECORDED, path=path, module=module, reason=reason)

    def note_unwatched(self, module: str, reason: str) -> None:
        self._declare(layout.UNRECORDED, effects_of=module, reason=reason)

    def note_runner(self, name: str, root: str) -> None:
        """Log the command of this test runner, which dbgtui repeats instead of its parents'."""
        spec = getattr(sys.modules["__main__"], "__spec__", None)
        start = ["-m", spec.name.replace(".__main__", "")] if spec else sys.argv[:1]
        place = [root, os.getcwd(), os.environ.get("PYTHONPATH", "")]
        fields = [name, *place, sys.executable, *start, *sys.argv[1:]]
        self.note_test("runner", chr(layout.FIELD_END).join(fields))

    def note_test(self, news: str, test: str) -> None:
        """Log that a test "began", or that it "passed", "failed" or was "skipped"."""
        probes.log_text(layout.TEST, f"{news} {test}".encode(errors="replace"))

    def add_file(
        self, path: str, module: str, plain: CodeType, rewritten: Sequence[Any]
    ) -> CodeType:
        """Number a file's sites, and return its code with probes in place of the placeholders."""
        code, described, entries, site_count, table = rewritten
        with self._numbering:  # Threads may import at the same time.
            first, self._next_site = self._next_site, self._next_site + site_count
        heading = encode({"path": path, "module": module, "first": first, "count": site_count})
        if self._next_site > layout.MOST_SITES or len(heading) + len(table) >= _LARGEST_DECLARATION:
            raise OverflowError("it is too large")
        probes.log_text(layout.FILE, b"%b\n%b" % (heading, table), layout.DECLARED)
        stem = path.rpartition(sep)[2].rpartition(".")[0]
        opening = [
            index
            for index, name in (entries if self.options.functions else ())
            if self.options.opens_recording(f"{module}.{name}", f"{stem}.{name}")
        ]
        made = probes.new_probes(first, described, opening)
        return _with_probes(code, plain, {PROBE: made, OPERATOR: _OF_UPDATES})

    def assigned(self, frame: FrameType, values: Mapping[str, object], deleted: list[str]) -> None:
        """Log the variables that the user has set or deleted from the debugger."""
        for name, value in values.items():
            probes.log_variable(frame, name, (value,))
        for name in deleted:
            probes.log_variable(frame, name, ())

    def touched(self, frame: FrameType, objects: list[object]) -> None:
        """Copy objects again that the debugger may have changed. An empty name logs no write."""
        for changed in objects:
            probes.log_variable(frame, "", (changed,))

    def _write_output(self, write: Callable[[str], int], text: str) -> int:
        count = write(text)
        head = str.encode(str.__getitem__(text, slice(_LONGEST_OUTPUT)), "utf-8", "replace")
        length = str.__len__(text)
        probes.log_text(
            layout.OUTPUT, head + b"\xfc%d" % length if length > _LONGEST_OUTPUT else head
        )
        return count

    def call_number(self, frame: FrameType) -> int:
        return int(probes.call_number(frame))


def _with_probes(code: CodeType, plain: CodeType, meant: dict[float, Sequence[object]]) -> CodeType:
    """Replace each placeholder, whose real part chooses a list in `meant` and the other an item."""
    constants = list(code.co_consts)
    for index, constant in enumerate(constants):
        if type(constant) is complex and constant.real in meant:
            constants[index] = meant[constant.real][int(constant.imag)]
        elif type(constant) is CodeType:
            constants[index] = _with_probes(constant, plain, meant)
        elif type(constant) is frozenset:
            constants[index] = plain_set_like(constant, plain)
    return code.replace(co_consts=tuple(constants))
