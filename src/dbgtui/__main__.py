"""The `dbgtui` command."""

import atexit
import gc
import os
import sys

_ALLOCATIONS_TO_A_COLLECTION = 50_000
"""At Python's usual threshold of 700, collecting takes a fifth of the time to import and draw."""


def _prefer_our_libraries() -> None:
    """Search PYTHONPATH last: it is the program's, and may hold a NumPy for another Python."""
    named = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    theirs = set(map(os.path.abspath, named))
    sys.path.sort(key=lambda folder: folder in theirs)


def main() -> None:
    _prefer_our_libraries()
    atexit.register(gc.freeze)  # Python's last collection would only delay the exit.
    gc.disable()  # What is imported lives for good, so no collection need look at it.
    from dbgtui.command_line import main as command

    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_TO_A_COLLECTION)
    gc.enable()
    command.main()


if __name__ == "__main__":
    main()
