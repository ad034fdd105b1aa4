"""The functions that our expressions call in a debugged process, through `sys._dbgtui`."""

import os
import sys
import threading
import traceback
import types
from typing import Any

_LONGEST_CHAIN = 5
_LONGEST_WHOLE = 20_000_000


def whole(value: object) -> str:
    return repr(value[:_LONGEST_WHOLE] if isinstance(value, (str, bytes, bytearray)) else value)


def causes(error: Any) -> str:
    """Describe the exceptions that led to this one, nearest first."""
    lines = []
    for _ in range(_LONGEST_CHAIN):
        link = "caused by" if error.__cause__ else "while handling"
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        if error is None:
            break
        place = "".join(
            f" in {entry.name} at {os.path.basename(entry.filename)}:{entry.lineno}"  # noqa: PTH119
            for entry in traceback.extract_tb(error.__traceback__)[-1:]
        )
        text = str(error)
        if len(text) > 500:  # The text may be a worker's traceback, whose end matters most.
            text = f"{text[:80]}…{text[-400:]}"
        lines.append(f"{link} {type(error).__name__}: {text}{place}")
    return "\n".join(lines)


def _tell_of_lost_tracing() -> None:
    """Tell dbgtui if the program has removed pydevd's trace function, as coverage does."""
    if sys.version_info < (3, 12) and sys.gettrace() is None:
        debugger = sys.modules["pydevd"].get_global_debugger()
        message = debugger.cmd_factory.make_io_message(globals()["LOST_MARK"] + "\n", "1")
        debugger.writer.add_command(message)


if __name__ == "__main__":
    vars(sys)["_dbgtui"] = types.SimpleNamespace(whole=whole, causes=causes)
    # pydevd hangs up before atexit's functions run, so threading's earlier hook is used. Python 3.8
    # lacks that hook.
    vars(threading).get("_register_atexit", id)(_tell_of_lost_tracing)
