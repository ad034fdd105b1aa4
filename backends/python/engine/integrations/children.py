"""Getting the engine into the Python processes that the program starts.

Children find it through PYTHONPATH. Our variables are kept in the C library's environment, which
children inherit, and out of `os.environ`, which the program reads. The wrappers here see to the
rest: a child that is given an environment of its own, and a Python that ignores PYTHONPATH.
"""

from __future__ import annotations

import os
import sys
from _warnings import warn
from collections.abc import Callable, Mapping, Sequence
from os import environ, fsdecode, getpid, pathsep, putenv, sep, unsetenv
from sys import _current_frames
from typing import Any

from ..base.errors import ENGINE_FOLDER
from ..base.files import without_warnings
from ..base.patches import Patches
from ..recording.options import HASH_SEED, RECORDING, SEED

BOOT_FOLDER = ENGINE_FOLDER + "boot"
ADDRESS, CACHE, _OWNER = "DBGTUI_ENGINE", "DBGTUI_ENGINE_CACHE", "DBGTUI_ENGINE_PID"
RECORD_ONLY = "record_only"
"""This word starts the address of a run that has no dbgtui to connect to."""
UNSEEN = "DBGTUI_ENGINE_UNSEEN"
"""This variable names the file in which a Python says why it runs without the engine."""
_OURS = (ADDRESS, CACHE, RECORDING, SEED, UNSEEN)
_OF_THE_RUN = "DBGTUI_RUN"
_CALLERS_LEVEL = 3
"""A warning skips our function and the wrapper that calls it, to point at the program's line."""


def take_from_environment() -> dict[str, str]:
    """Return our variables, and leave `os.environ` as it would be without dbgtui."""
    ours = {name: environ.pop(name) for name in _OURS if name in environ}
    environ.pop(_OWNER, None)
    if SEED in ours and environ.get(HASH_SEED) == ours[SEED]:
        del environ[HASH_SEED]
    first, has_more, rest = environ.get("PYTHONPATH", "").partition(pathsep)
    if first == BOOT_FOLDER and has_more:
        environ["PYTHONPATH"] = rest
    elif first == BOOT_FOLDER:
        del environ["PYTHONPATH"]
    return ours


def withdraw_from_children() -> None:
    """Take our variables out of the environment that children inherit."""
    for name in (*_OURS, _OWNER, "PYTHONPATH", HASH_SEED):
        unsetenv(name)
        if name in environ:
            putenv(name, environ[name])


def split_command(words: Sequence[str]) -> tuple[int, str] | None:
    """Return where a Python command's options end, and their letters. Other commands give None."""
    name = words[0].rpartition(sep)[2].lower().replace(".exe", "") if words else ""
    if name.rstrip("0123456789.dtw") != "python":
        return None
    index, letters = 1, ""
    while index < len(words) and words[index].startswith("-") and words[index] != "-":
        word = words[index]
        if word.startswith("--"):
            return index, ""
        for position, letter in enumerate(word[1:], 1):
            if letter in "cm":
                return index, letters
            if letter in "WX":
                index += position == len(word) - 1  # The option's value is the next word.
                break
            letters += letter
        index += 1
    return index, letters


def with_engine(words: Sequence[str], *, is_recorded: bool) -> list[str]:
    """Return a command that runs our `sitecustomize` as its script, where importing it will not do.

    `-I`, `-E` and `-S` prevent the import, and Python cannot replace a recorded script's code.
    """
    index, letters = split_command(words) or (len(words), "")
    is_plain = index < len(words) and words[index] != "-" and not set(letters) & set("ihVx?")
    needs_runner = is_plain and is_recorded and not words[index].startswith(("-", BOOT_FOLDER))
    if not (needs_runner or (is_plain and set(letters) & set("IES"))):
        return list(words)
    options, rest = list(words[:index]), list(words[index:])
    if rest[0].startswith("-") and rest[0][1] not in "cm":  # Options share its word, as in `-Ic`.
        split = min(rest[0].find(letter) % len(rest[0] + " ") for letter in "cm")
        options, rest = [*options, rest[0][:split]], [f"-{rest[0][split:]}", *rest[1:]]
    return [*options, f"{BOOT_FOLDER}{sep}sitecustomize.py", *rest]


def restart_on_our_runner() -> None:
    """A shell may have started this Python, not knowing that a recorded script needs our runner."""
    words = list(getattr(sys, "orig_argv", ()))
    if RECORDING in environ and (command := with_engine(words, is_recorded=True)) != words:
        os.execv(sys.executable, command)


class Children:
    """The wrappers that carry the engine into the processes that this one starts."""

    def __init__(
        self,
        variables: Mapping[str, str],
        patches: Patches,
        *,
        follows_everything: bool,
        on_other_program: Callable[[], object] = bool,
    ) -> None:
        self._variables = variables
        self._patches = patches
        self._seed = int(variables.get(SEED, 0))
        self._follows_everything = follows_everything
        """tox and its like start scripts in an environment that they make from nothing."""
        self._on_other_program = on_other_program
        """This callback hears of a child that is no Python, which may start one unseen."""
        self.is_spawning = False
        """A fork made now will run another program, and so needs no engine of its own."""

    def follow(self) -> None:
        self.export()
        for module in (os, sys.modules.get("posix")):
            self._patches.wrap(module, "execv", self._execv)
            self._patches.wrap(module, "system", self._system)
            for name in ("execve", "posix_spawn", "posix_spawnp"):
                self._patches.wrap(module, name, self._with_environment)

    def adapt(self, name: str, module: object) -> None:
        if name == "_posixsubprocess":
            self._patches.wrap(module, "fork_exec", self._fork_exec)
        elif name == "subprocess":
            self._patches.wrap(module, "_fork_exec", self._fork_exec)

    def export(self) -> None:
        for name, value in self._additions(environ).items():
            putenv(name, value)
        putenv(_OWNER, str(getpid()))

    def _additions(self, given: Mapping[str, str]) -> dict[str, str]:
        path = BOOT_FOLDER + (pathsep + given["PYTHONPATH"] if "PYTHONPATH" in given else "")
        additions = {**self._variables, "PYTHONPATH": path}
        if self._seed:  # Without dbgtui, each child would have a hash seed of its own too.
            self._seed = self._seed * 48_271 % 0x7FFFFFFF or 1
            additions[SEED] = str(self._seed)
            additions[HASH_SEED] = given.get(HASH_SEED, str(self._seed))
        return additions

    def _changes_to(self, given: Mapping[str, str], words: list[str]) -> dict[str, str]:
        """An environment that was made from nothing stays as it is, unless it is for a Python."""
        is_followed = self._follows_everything or _OF_THE_RUN in given or split_command(words)
        if ADDRESS in given or not is_followed:
            return {}
        return self._additions(given)

    def _fork_exec(self, original: Callable[..., int], *arguments: Any) -> int:
        given = list(arguments)
        try:
            words = list(map(fsdecode, given[0] or ()))
            variables = dict(fsdecode(setting).partition("=")[::2] for setting in given[5] or ())
        except (TypeError, IndexError):
            return original(*arguments)  # The original will complain of its arguments.
        if (command := self._command(words)) != words:
            given[0] = command
        if given[5] is None:
            self.export()  # The program may have set PYTHONPATH since.
        elif changes := self._changes_to(variables, words):
            given[5] = [
                os.fsencode(f"{n}={value}") for n, value in {**variables, **changes}.items()
            ]
        self.is_spawning = True
        try:
            return original(*given)
        finally:
            self.is_spawning = False

    def _system(self, original: Callable[..., int], *arguments: Any, **named: Any) -> int:
        self.export()
        self._on_other_program()
        return original(*arguments, **named)

    def _execv(self, original: Callable[..., None], path: Any, words: Any, /) -> None:
        self.export()
        unsetenv(_OWNER)  # The new program has our process id, and needs an engine all the same.
        try:
            original(path, self._command(words))
        finally:
            self.export()

    def _with_environment(
        self, original: Callable[..., Any], path: Any, argv: Any, env: Any, **options: object
    ) -> Any:
        if env is None:
            self.export()
            return original(path, self._command(argv), env, **options)
        try:
            variables = {fsdecode(name): fsdecode(value) for name, value in env.items()}
            changes = self._changes_to(variables, list(map(fsdecode, argv)))
        except (TypeError, AttributeError):
            changes = {}
        return original(
            path, self._command(argv), {**variables, **changes} if changes else env, **options
        )

    def _command(self, words: Any) -> Any:
        if type(words) not in (list, tuple):
            return words
        try:
            decoded = list(map(fsdecode, words))
        except TypeError:
            return words
        if not split_command(decoded):
            self._on_other_program()
        return with_engine(decoded, is_recorded=RECORDING in self._variables)


def hide_our_thread(patches: Patches) -> None:
    if sys.version_info >= (3, 12):
        for name in ("fork", "forkpty"):
            patches.wrap(os, name, _fork)


def _fork(original: Callable[[], Any]) -> Any:
    """Python warns of a fork in a process with threads, and would count ours."""
    parent, has_threads = getpid(), len(_current_frames()) > 2
    result = without_warnings(original)
    if has_threads and getpid() == parent:
        text = (
            f"This process (pid={parent}) is multi-threaded, "
            f"use of {original.__name__}() may lead to deadlocks in the child."
        )
        try:
            warn(text, DeprecationWarning, _CALLERS_LEVEL)
        except DeprecationWarning:
            return result  # Python's own warning never becomes an error either.
    return result
