"""Telling a native local that has no value yet, since its line has not run."""

import contextlib
import re

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Frame
from dbgtui.session.source.reading import read_source

NOT_DECLARED = "<not yet declared>"
_MAY_COME_ROUND = re.compile(r"\b(?:for|while|do|loop|static)\b|;.*;")


def is_undeclared(frame: Frame, declared: int) -> bool:
    """Its memory holds whatever was there before. A loop's header comes round to its own."""
    if not (declared and frame.line) or declared != frame.line:
        return declared > frame.line > 0
    with contextlib.suppress(DebugError, IndexError):
        if frame.path and frame.path.suffix != ".rs":  # There a scope begins only after its `let`.
            return not _MAY_COME_ROUND.search(read_source(frame.path)[declared - 1])
    return False
