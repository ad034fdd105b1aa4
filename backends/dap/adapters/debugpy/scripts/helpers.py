"""Run inside each debugged process: what our conditions and expressions call, as `sys._dbgtui`."""

import collections
import contextlib
import itertools
import os
import reprlib
import sys
import threading
import traceback
import types
from typing import Any

_LONGEST_TRACED = 400
_LONGEST_CHAIN = 5
_LONGEST_WHOLE = 20_000_000

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 400
_SHORT.maxlist = _SHORT.maxdict = _SHORT.maxtuple = _SHORT.maxset = 20
_programs = sys.argv[:1]
_hits: Any = collections.defaultdict(lambda: itertools.count(1))


def send(text: str) -> None:
    debugger = sys.modules["pydevd"].get_global_debugger()
    debugger.writer.add_command(debugger.cmd_factory.make_io_message(f"{text}\n", "1"))


def count(name: str) -> int:
    return int(next(_hits[name]))


def show(text: str, outer: Any, inner: Any) -> str:
    """One `{expression}` of a log message. One that fails must not lose the line."""
    try:
        try:
            code = compile(f"'%r' % (({text}\n),)", "<log>", "eval")
        except SyntaxError:  # Perhaps it has a format, as in `{price:.2f}`.
            code = compile('f"""{' + text + '}"""', "<log>", "eval")
        return str(eval(code, {**outer, **inner}))
    except Exception as error:
        return f"<{type(error).__name__}: {error}>"


class Shown:
    """What `show` gives, as a value that debugpy writes without quotes."""

    def __init__(self, text: str, outer: Any, inner: Any) -> None:
        self._text = show(text, outer, inner)

    def __repr__(self) -> str:
        return self._text


def _clipped(text: str) -> str:
    missing = len(text) - _LONGEST_TRACED
    return f"{text[:_LONGEST_TRACED]}…(+{missing:,})" if missing > 0 else text


def trace(name: str, last_hit: int, mark: str, parts: Any, outer: Any, inner: Any) -> bool:
    """A condition that logs, and is true at the last hit."""
    hit = count(name)
    if hit <= last_hit:
        send(mark + "".join(a + _clipped(show(b, outer, inner)) for a, b in parts))
    return hit == last_hit


def whole(value: object) -> str:
    return repr(value[:_LONGEST_WHOLE] if isinstance(value, (str, bytes, bytearray)) else value)


def causes(error: Any) -> str:
    """What led to an exception, nearest first."""
    lines = []
    for _ in range(_LONGEST_CHAIN):
        link = "caused by" if error.__cause__ else "while handling"
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        if error is None:
            break
        place = "".join(
            f" in {each.name} at {os.path.basename(each.filename)}:{each.lineno}"  # noqa: PTH119
            for each in traceback.extract_tb(error.__traceback__)[-1:]
        )
        text = str(error)
        if len(text) > 500:  # Of a worker's traceback, it is the end that matters.
            text = f"{text[:80]}…{text[-400:]}"
        lines.append(f"{link} {type(error).__name__}: {text}{place}")
    return "\n".join(lines)


def _frame(number: int) -> Any:
    """A frame of a thread that is blocked in a call, and so cannot answer for itself."""
    schema = sys.modules["_pydevd_bundle._debug_adapter.pydevd_base_schema"].BaseSchema
    wanted = schema._translate_id_from_dap(number)
    for top in sys._current_frames().values():
        for frame, _ in traceback.walk_stack(top):
            if id(frame) == wanted:
                return frame
    raise LookupError("the thread has left that frame")


def _described(name: str, value: object) -> "list[str]":
    try:
        text = _SHORT.repr(value)
    except Exception as error:
        text = f"<{type(error).__name__} in its repr>"
    return [name, text, type(value).__name__]


def blocked_locals(number: int) -> Any:
    values = _frame(number).f_locals
    return [_described(name, values[name]) for name in sorted(values) if not name.startswith("__")]


def blocked_value(number: int, expression: str) -> Any:
    frame = _frame(number)
    return _described(expression, eval(expression, {**frame.f_globals, **frame.f_locals}))


def _tell_of_unloaded() -> None:
    if sys.version_info < (3, 12) and sys.gettrace() is None:
        send(globals()["LOST_MARK"])
    if sum(not each.daemon for each in threading.enumerate()) > 1:
        return  # A thread that runs on may yet import them.
    with contextlib.suppress(Exception):
        canonical = sys.modules["pydevd_file_utils"].canonical_normalized_path
        wanted = sys.modules["pydevd"].get_global_debugger().breakpoints
        files = [
            getattr(each, "__dict__", {}).get("__file__") for each in list(sys.modules.values())
        ]
        loaded = {canonical(name) for name in (*files, *_programs) if isinstance(name, str)}
        for path in wanted.keys() - loaded - {p for p in wanted if p.endswith("__main__.py")}:
            send(globals()["UNLOADED_MARK"] + path)


if __name__ == "__main__":
    vars(sys)["_dbgtui"] = types.SimpleNamespace(**globals())
    # By the time of atexit, pydevd has hung up.
    vars(threading).get("_register_atexit", id)(_tell_of_unloaded)
