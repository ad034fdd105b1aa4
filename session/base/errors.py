"""Failures that a user can act on. Their text names the cause and the next step."""

import errno
import logging

log = logging.getLogger(__name__)

_BAD_NAMES = (errno.ENAMETOOLONG, errno.ELOOP, errno.EACCES)
"""A name that causes one of these errors makes even `Path.exists` raise."""


class DebugError(Exception):
    """An operation was refused or failed, and the session lives on."""


class StaleStopError(DebugError):
    """Something that belongs to an earlier stop was asked for."""

    def __init__(self, number: int) -> None:
        super().__init__(f"The program has moved on from stop {number}; ask again where it is now.")


class EvaluationError(DebugError):
    """An expression failed inside the program. The text is the language's own."""


class NoAnswerError(DebugError):
    """The debugger gave no answer that we can use, and may have acted all the same."""


class NotRecordedError(DebugError):
    def __init__(self) -> None:
        super().__init__(
            "This run is not recorded; start a Python program with --record, "
            "or launch it with record=true."
        )


def explain(error: Exception, advice: str = "the session lives, so go on") -> str:
    """Return what to tell the user about an error. An unexpected one is logged as our bug."""
    if isinstance(error, DebugError):
        return str(error)
    if isinstance(error, OSError) and error.errno in _BAD_NAMES and error.filename:
        return f"{error.filename!s:.80}: {error.strerror}; check the name."
    log.error("dbgtui failed", exc_info=error)
    return f"dbgtui failed ({error!r}), and its log has the details; {advice}."
