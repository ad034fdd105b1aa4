"""Runs debugpy's adapter or its launcher, whose folder is the first argument."""

import contextlib
import importlib
import os
import runpy
import signal
import sys


def skip_inventory() -> None:
    """debugpy lists every installed package for a log that is off, which takes up to 0.4 s."""
    with contextlib.suppress(ImportError):
        log = importlib.import_module("debugpy.common.log")
        vars(log)["describe_environment"] = lambda _: None


def die_of(number: int) -> None:
    """The launcher would exit with 245 for SIGSEGV, which cannot be told from `sys.exit(245)`."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)


def main() -> None:
    del sys.argv[0]
    skip_inventory()
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as exit:
        if isinstance(exit.code, int) and exit.code < 0:
            die_of(-exit.code)
        raise


if __name__ == "__main__":
    main()
