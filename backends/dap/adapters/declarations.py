"""The test for a native local that has no value yet, because its declaration has not run."""

import contextlib
import re

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Frame
from dbgtui.session.source.reading import read_source

NOT_DECLARED = "<not yet declared>"
_MAY_COME_ROUND = re.compile(r"\b(?:for|while|do|loop|static)\b|;.*;")


def is_undeclared(frame: Frame, declared: int) -> bool:
    """Return whether the local that is declared on line `declared` still holds leftover memory.

    A frame can come back to a loop's header, so a variable that is declared there counts as set.
    """
    if not (declared and frame.line) or declared != frame.line:
        return declared > frame.line > 0
    with contextlib.suppress(DebugError, IndexError):
        if frame.path and frame.path.suffix != ".rs":  # Rust lists a local only after its `let`.
            return not _MAY_COME_ROUND.search(read_source(frame.path)[declared - 1])
    return False
