"""Running the program as `python` would, for a Python that had to be started on our script."""

from __future__ import annotations

import sys
from collections.abc import Callable
from os import getcwd, path
from types import CodeType
from typing import Any

from .base import files
from .base.errors import ENGINE_FOLDER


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
    if sys.path[0] == path.realpath(ENGINE_FOLDER + "boot"):
        folders = {"-c": "", "-m": getcwd()}
        sys.path[0] = folders.get(flag, path.dirname(path.realpath(target)))
    if flag == "-c":
        files.runs_a_string = True
        code = compile(target + "\n", "<string>", "exec", dont_inherit=True)
        if sys.version_info >= (3, 13):  # Tracebacks then show the command's lines.
            linecache = __import__("linecache")
            key = code if hasattr(linecache, "_interactive_cache") else "<string>"
            linecache._register_code(key, target + "\n", "<string>")
        exec(code, vars(main))
    elif flag == "-m":
        __import__("runpy")._run_module_as_main(target)
    elif path.isfile(target) and not target.endswith((".pyc", ".zip", ".pyz")):
        full_path = path.join(getcwd(), target) if sys.version_info >= (3, 9) else target
        main.__file__ = full_path
        if sys.version_info < (3, 15):
            main.__cached__ = None
        with open(target, "rb") as file:
            source = file.read()
        loaders = sys.modules["_frozen_importlib_external"]
        main.__loader__ = loaders.SourceFileLoader("__main__", main.__file__)
        exec(replace(compile(source, main.__file__, "exec", dont_inherit=True)), vars(main))
    else:
        __import__("runpy").run_path(target, run_name="__main__")


def _report_without_our_frames(error: BaseException) -> None:
    """The exception goes on to Python, which prints it and chooses the exit code as usual."""
    original, traceback = sys.excepthook, error.__traceback__

    def report(kind: Any, error: BaseException, _: object) -> None:
        sys.excepthook = original
        original(kind, error.with_traceback(traceback), traceback)

    sys.excepthook = report
