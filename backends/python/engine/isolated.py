"""Running the program as `python` would, for a Python that had to be started on our script."""

from __future__ import annotations

import sys
from collections.abc import Callable
from os import getcwd, path
from types import CodeType
from typing import Any

from .base import files
from .base.errors import ENGINE_FOLDER

_CANNOT_OPEN = 2
"""Python exits with this code if it cannot open its script."""


def run_program(
    on_uncaught: Callable[[BaseException], object], replace: Callable[[CodeType], CodeType]
) -> None:
    """The arguments are what followed the interpreter's options: a file, `-m NAME` or `-c CODE`."""
    boot, first, *arguments = sys.argv
    if hasattr(sys, "orig_argv"):
        sys.orig_argv.remove(boot)
    main: Any = type(sys)("__main__")
    main.__builtins__, main.__loader__ = sys.modules["builtins"], sys.modules["sys"].__loader__
    if sys.version_info < (3, 14):
        main.__annotations__ = {}
    sys.modules["__main__"] = main
    try:
        _run(main, first, arguments, replace)
    except SystemExit:
        raise
    except BaseException as error:
        traceback = error.__traceback__
        while traceback and traceback.tb_frame.f_code.co_filename.startswith(ENGINE_FOLDER):
            traceback = traceback.tb_next
        on_uncaught(error.with_traceback(traceback))
        _report_without_our_frames(error)
        raise


def _run(
    main: Any, first: str, arguments: list[str], replace: Callable[[CodeType], CodeType]
) -> None:
    flag = first[:2] if first.startswith("-") else ""
    target = first if not flag else first[2:] or arguments.pop(0)
    sys.argv = [flag or first, *arguments]
    has_first_path = sys.path[0] == path.realpath(ENGINE_FOLDER + "boot")
    full_path = path.join(getcwd(), target) if sys.version_info >= (3, 9) else target
    if not flag and (path.isdir(target) or _is_archive(target)):
        sys.path[: int(has_first_path)] = [full_path]
        __import__("runpy")._run_module_as_main("__main__", alter_argv=False)
        return
    if has_first_path:
        sys.path[0] = {"-c": "", "-m": getcwd()}.get(flag, path.dirname(path.realpath(target)))
    if flag == "-c":
        _run_string(main, target + "\n")
    elif flag == "-m":
        __import__("runpy")._run_module_as_main(target)
    else:
        exec(replace(_load_script(main, full_path)), vars(main))


def _is_archive(target: str) -> bool:
    if target.endswith(".py"):
        return False  # A plain script is spared the import, which the program could notice.
    zipimport = __import__("zipimport")
    try:
        return bool(zipimport.zipimporter(target))
    except zipimport.ZipImportError:
        return False


def _run_string(main: Any, source: str) -> None:
    files.runs_a_string = True
    code = compile(source, "<string>", "exec", dont_inherit=True)
    if sys.version_info >= (3, 13):  # Tracebacks then show the command's lines.
        linecache = __import__("linecache")
        key = code if hasattr(linecache, "_interactive_cache") else "<string>"
        linecache._register_code(key, source, "<string>")
    exec(code, vars(main))


def _load_script(main: Any, script: str) -> CodeType:
    """Return a script's code, and give `__main__` the attributes that Python would."""
    try:
        with open(script, "rb") as file:
            source = file.read()
    except OSError as error:
        python, cause = getattr(sys, "orig_argv", [sys.executable])[0], error.strerror
        sys.stderr.write(f"{python}: can't open file {script!r}: [Errno {error.errno}] {cause}\n")
        sys.exit(_CANNOT_OPEN)
    main.__file__ = script
    if sys.version_info < (3, 15):
        main.__cached__ = None
    loaders = sys.modules["_frozen_importlib_external"]
    if script.endswith(".pyc"):
        main.__loader__ = loaders.SourcelessFileLoader("__main__", script)
        return main.__loader__.get_code("__main__")  # type: ignore[no-any-return]
    main.__loader__ = loaders.SourceFileLoader("__main__", script)
    return compile(source, script, "exec", dont_inherit=True)


def _report_without_our_frames(error: BaseException) -> None:
    """The exception goes on to Python, which prints it and chooses the exit code as usual."""
    original, traceback = sys.excepthook, error.__traceback__

    def report(kind: Any, error: BaseException, _: object) -> None:
        sys.excepthook = original
        original(kind, error.with_traceback(traceback), traceback)

    sys.excepthook = report
