"""Knowing a language: the little that the session must write or read in the program's own."""

from typing import Protocol

from dbgtui.session.source.locations import Location


class Language(Protocol):
    @property
    def is_python(self) -> bool: ...

    def as_test(self, expression: str) -> str:
        """An expression that has the truth of this one, as a value that `is_true` can read."""

    def is_true(self, value: str) -> bool: ...

    def as_logged(self, expression: str) -> str:
        """An expression whose value reads as this one does in a log message."""

    def is_beyond_debugger(self, condition: str, location: Location) -> bool:
        """Whether only `evaluate` can work it out, so that the session must test it at each hit."""

    def is_syntax_error(self, failure: str) -> bool: ...
