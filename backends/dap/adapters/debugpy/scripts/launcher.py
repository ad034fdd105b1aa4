"""debugpy's launcher, made to die of the signal that ended the program.

By itself it exits with 245 for SIGSEGV, which cannot be told from `sys.exit(245)`.
"""

import contextlib
import os
import runpy
import signal
import sys


def main() -> None:
    del sys.argv[0]
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as exit:
        if isinstance(exit.code, int) and exit.code < 0 and sys.platform != "win32":
            import resource

            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            with contextlib.suppress(OSError):  # SIGKILL has no handler to reset.
                signal.signal(-exit.code, signal.SIG_DFL)
            os.kill(os.getpid(), -exit.code)
        raise


if __name__ == "__main__":
    main()
