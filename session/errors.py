"""Failures that a user can act on. Their text names the cause and the next step."""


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
