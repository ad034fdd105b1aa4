"""The little that the session must write or read in the program's own language."""

from typing import Protocol

from dbgtui.session.source.locations import Location


class Language(Protocol):
    @property
    def is_python(self) -> bool: ...

    def as_test(self, expression: str) -> str:
        """Wrap an expression so that `is_true` can read its truth from its value."""

    def is_true(self, value: str) -> bool: ...

    def as_logged(self, expression: str) -> str:
        """Wrap an expression so that its value is written as a log message should show it."""

    def is_beyond_debugger(self, condition: str, location: Location) -> bool:
        """Say whether the session must test a condition at each hit, since the debugger cannot."""

    def is_syntax_error(self, failure: str) -> bool: ...
