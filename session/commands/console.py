"""The person's console: its language, statements of several lines, and completion."""

import re
import textwrap
from collections.abc import Iterable

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON
from dbgtui.session.session import Session
from dbgtui.session.windbg.interpreter import WinDbg

_STRING = re.compile(r"""(['"])(?:(?!\1)[^\\]|\\.)*\1""")


class Console:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._speaks_windbg = {True: True, False: False}
        """For Windows targets, and for the others."""
        self.unfinished: list[str] = []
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

    def take(self, line: str) -> str | None:
        """The whole statement once a line completes it. A block ends with an empty line."""
        if not self.unfinished and (self.speaks_windbg or line.lstrip().startswith(":")):
            return line
        self.unfinished.append(line)
        code = _STRING.sub("''", "\n".join(self.unfinished))
        is_open = sum(map(code.count, "([{")) > sum(map(code.count, ")]}"))
        is_block = re.search(r":\s*$|\A@[\w.]+\s*$", code, re.MULTILINE)
        if line.strip() and (is_open or is_block or line.endswith("\\")):
            return None
        text, self.unfinished = textwrap.dedent("\n".join(self.unfinished)).rstrip(), []
        return text

    @property
    def indentation(self) -> str:
        """For the next line of an unfinished statement."""
        last = self.unfinished[-1] if self.unfinished else ""
        indent = last[: len(last) - len(last.lstrip())]
        return f"{indent}    " if last.rstrip().endswith(":") else indent

    async def completions(self, text: str, commands: Iterable[str]) -> tuple[str, list[str]]:
        """The word that the text ends in, and what it may become."""
        word = re.search(r"\w*$", text)
        assert word is not None
        names = (
            list(commands)
            if re.fullmatch(r"\s*:\w*", text)
            else await self._names(text[: word.start()], text)
        )
        is_shown = re.compile("" if word[0] else "[^_]").match
        return word[0], sorted(
            {name for name in names if name.startswith(word[0]) and is_shown(name)}
        )

    async def _names(self, before: str, text: str) -> list[str]:
        inspector = self._session.inspector
        try:
            at = inspector.selected()
            owner = re.search(r"((?:[\w.>-]|\[[^\]]*\])+?)(?:\.|->)$", before)
            if re.search("['\"]", _STRING.sub("", before)):
                return []
            # Debuggers complete what follows a subscript as if it stood alone.
            if not (owner and "[" in owner[1]) and (known := await at.completions(text)):
                return list(known)
            parents = (
                [await inspector.lookup(PERSON, at, owner[1])] if owner else (await at.scopes())[:2]
            )
            return [each.variable.name for it in parents for each in (await it.children()).items]
        except DebugError:
            return []
