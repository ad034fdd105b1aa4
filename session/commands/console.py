"""The person's console: which language a line without a colon is in."""

from dbgtui.session.errors import DebugError
from dbgtui.session.model import PERSON
from dbgtui.session.session import Session
from dbgtui.session.windbg.interpreter import WinDbg


class Console:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._speaks_windbg = {True: True, False: False}
        """For Windows targets, and for the others."""
        self.windbg = WinDbg(session, PERSON)

    @property
    def _has_windows_target(self) -> bool:
        run = self._session.control.run
        return bool(run and run.backend.is_windows)

    @property
    def speaks_windbg(self) -> bool:
        return self._speaks_windbg[self._has_windows_target]

    def switch_language(self) -> None:
        self._speaks_windbg[self._has_windows_target] = not self.speaks_windbg

    def in_full(self, line: str) -> str:
        """A typed line, with the command that its language implies."""
        is_bare = not line.lstrip().startswith(":")
        return f":windbg {line}" if is_bare and self.speaks_windbg else line

    async def has_variable(self, name: str) -> bool:
        inspector = self._session.inspector
        try:
            return bool(await inspector.lookup(PERSON, inspector.selected(), name))
        except DebugError:
            return False
