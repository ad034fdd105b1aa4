"""The observers of files, processes, the environment and the current folder."""

from __future__ import annotations

from sys import _getframe, modules
from typing import TYPE_CHECKING, Any

from ....base.errors import ENGINE_FOLDER
from ....base.names import module_of
from ...options import is_secret
from ...plain_text import shown
from ..credentials import decoded, without_credentials
from ..effects import Effect, begin, current_request, recorded_caller, watch

if TYPE_CHECKING:
    from ..effects import Observing

_MACHINERY = ("importlib._bootstrap", "_frozen_importlib", "linecache", "importlib.metadata")
_PASS_ON_SETTINGS = ("os", "collections.abc", "_collections_abc", "_pytest.monkeypatch")
_inherited: dict[str, str] = {}
_MOST_CHILDREN = 1_000
_children: dict[int, Effect] = {}
"""A child's effect is kept by its pid until its end has been seen."""


def _is_for_program() -> bool:
    """Tell whether the program acts, and not an import, a traceback or a tool such as pytest."""
    number, frame = recorded_caller()
    is_recorded = bool(number or current_request())
    return is_recorded and not any(module in _MACHINERY for module in _modules_above(frame))


def _modules_above(recorded: object) -> list[object]:
    """Return the module of each frame between ours and a recorded one."""
    found = []
    frame: Any = _getframe(1)
    while frame and frame is not recorded:
        if not frame.f_code.co_filename.startswith(ENGINE_FOLDER):
            found.append(frame.f_globals.get("__name__"))
        frame = frame.f_back
    return found


def _path_text(path: Any) -> str:
    """Return a path's text. Only pathlib's `__fspath__` is called, as others may be the user's."""
    is_pathlibs = module_of(type(path)).partition(".")[0] == "pathlib"
    return decoded(path.__fspath__() if is_pathlibs else path) or shown(path)


def _doing(kind: str, what: str) -> Observing:
    effect = begin(kind, what)
    yield effect
    effect.end()


def adapt_open(module: Any) -> None:
    """Watch `open`, which must stay one and the same function in `builtins`, `io` and `_io`."""
    watch(module, "open", "file", _opening)
    for members in (vars(modules[name]) for name in ("io", "_io") if name in modules):
        if members["open"] is module.open.__wrapped__:
            members["open"] = module.open


def _opening(file: Any, mode: str = "r", *given: Any, **named: Any) -> Observing:
    if type(file) is not int and _is_for_program():
        yield from _doing("file", f"open {_path_text(file)} ({mode})")


def adapt_os(module: Any) -> None:
    _inherited.update(module.environ)
    watch(module, "chdir", "process", _changing_folder)
    watch(module, "system", "process", _running_shell)
    watch(module._Environ, "__setitem__", "process", _setting)
    watch(module._Environ, "__delitem__", "process", _unsetting)


def _changing_folder(path: Any) -> Observing:
    if _is_for_program():
        yield from _doing("process", f"chdir {_path_text(path)}")


def _setting(_: Any, key: Any, value: Any) -> Observing:
    if _is_for_program():
        name, text = decoded(key), decoded(value)
        # A library that loads or restores variables sets some that the program has never read.
        is_own = all(module in _PASS_ON_SETTINGS for module in _modules_above(recorded_caller()[1]))
        if is_own and _inherited.get(name) != text:
            name += "=[masked]" if is_secret(name, text) else f"={without_credentials(text)}"
        yield from _doing("process", f"setenv {name}")


def _unsetting(_: Any, key: Any) -> Observing:
    if _is_for_program():
        yield from _doing("process", f"unsetenv {decoded(key)}")


def _running_shell(command: Any) -> Observing:
    if _is_for_program():
        effect = begin("process", f"run {_path_text(command)}")
        effect.end(f"wait status {(yield effect)}")


def adapt_subprocess(module: Any) -> None:
    watch(module.Popen, "__init__", "process", _spawning)
    for name in ("wait", "poll"):
        watch(module.Popen, name, "process", _waiting)


def _spawning(process: Any, args: Any, *given: Any, **named: Any) -> Observing:
    if _is_for_program():
        words = args if type(args) in (list, tuple) else [args]
        texts = (without_credentials(_path_text(word)) for word in words)
        effect = begin("process", f"run {' '.join(texts)}")
        yield effect
        effect.end(f"pid {process.pid}")
        if len(_children) >= _MOST_CHILDREN:
            del _children[next(iter(_children))]
        _children[process.pid] = effect


def _waiting(process: Any, timeout: Any = None) -> Observing:
    code = yield None
    if code is not None and (effect := _children.pop(process.pid, None)):
        effect.end(f"exited with code {code}")


def adapt_multiprocessing(module: Any) -> None:
    watch(module.BaseProcess, "start", "process", _starting)


def _starting(process: Any) -> Observing:
    if _is_for_program():
        effect = begin("process", f"start {decoded(process.name)}")
        yield effect
        effect.end(f"pid {process.pid}")
