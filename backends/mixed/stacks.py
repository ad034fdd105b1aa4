"""The merging of a thread's native frames and Python frames into one stack."""

import re
from collections.abc import Callable, Sequence

from dbgtui.backends.mixed.cpython.interpreter import PythonFrame
from dbgtui.session.base.model import Frame

_LOOP = re.compile(r"_PyEval_EvalFrameDefault(?:[.(].*)?")


def in_call_order(
    native: Sequence[Frame],
    evaluations: Sequence[Sequence[PythonFrame]],
    is_interpreters: Callable[[Frame], bool],
) -> list[Frame | PythonFrame]:
    """Replace each run of the interpreter's loop with the Python frames that it is running.

    The interpreter's other frames are left out, except those in which the thread has stopped.
    """
    merged: list[Frame | PythonFrame] = []
    waiting, is_innermost = list(evaluations), True
    for frame in native:
        is_loop = _LOOP.fullmatch(frame.function)
        is_innermost = is_innermost and is_interpreters(frame) and not is_loop
        if is_loop and waiting:
            merged += waiting.pop(0)
            if not waiting:
                break  # The frames below only started Python.
        elif is_innermost or not is_interpreters(frame):
            merged.append(frame)
    # Python's frames are kept even if the native stack cannot be unwound to its end.
    return [*merged, *(frame for frames in waiting for frame in frames)]
