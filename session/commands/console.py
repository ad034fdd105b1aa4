"""The person's console: its language, statements of several lines, and completion."""

import re
import textwrap
from collections.abc import Iterable

from dbgtui.session.backend import capabilities
from dbgtui.session.backend.table_reading import TablePage, TableQuery
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON
from dbgtui.session.base.variable_paths import path_at_end
from dbgtui.session.commands.pdb_words import PdbWords
from dbgtui.session.inspection.table_value import Table
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.session import Session
from dbgtui.session.windbg.interpreter import WinDbg

_MOST_KEYS = 2_000
_STRING = re.compile(r"""(['"])(?:(?!\1)[^\\]|\\.)*\1""")
_GOES_ON_AS_CODE = re.compile(
    r"\s*(?:[-+*/%&|^<>!=@:]*=|[-+*/%&|^<>@,]+ |(?:is|in|if|and|or|not in)\b)"
)
_GDBS_OWN = re.compile(r"(?:p|print|x)/\w+ +[\w$&*(]|info +[a-z]+$")
_REPEATED_IN_WINDBG = re.compile(r"(p[ct]?|t|gu|u|d[bwdqcp]|dps)(?: [^;]*)?")
"""An empty line repeats these commands of WinDbg's, without their arguments."""
_MAY_BE_CODE = re.compile(r"\s*(?:[-+*/%&|^<>(\[.].*)?")
_UNFINISHED_KEY = re.compile(r"""\[(['"]?)([^'"\][]*)$""")


class Console:
    """The state that lasts from one typed line to the next, and the reading of those lines."""

    def __init__(self, session: Session, pdb_words: PdbWords) -> None:
        self._session = session
        self._pdb_words = pdb_words
        self._speaks_windbg = {True: True, False: False}
        """Windows targets (True) and all others (False) each have their own choice."""
        self.unfinished: list[str] = []
        self.windbg = WinDbg(session, PERSON)
        self.listed: tuple[Viewpoint, int] | None = None
        """`:list` keeps its last frame here, and the line at which the next listing starts."""
        self.kept: dict[str, str | TablePage] = {}
        """`:diff` keeps each expression's text or table here, to compare it the next time."""
        self._repeated = ""

    @property
    def _has_windows_target(self) -> bool:
        run = self._session.control.run
        return bool(run and run.backend.is_windows)

    @property
    def speaks_windbg(self) -> bool:
        return self._speaks_windbg[self._has_windows_target]

    def switch_language(self) -> None:
        self._repeated = ""
        self._speaks_windbg[self._has_windows_target] = not self.speaks_windbg

    def in_full(self, line: str) -> str:
        """Return a typed line with `:windbg` before it, if the console speaks that language."""
        is_bare = not line.lstrip().startswith(":")
        return f":windbg {line}" if is_bare and self.speaks_windbg else line

    async def as_pdb_means(self, line: str) -> str:
        """Return the line that is meant by pdb's words, gdb's `p/x` or an empty line.

        A word of pdb's stays as it is if it could be code and a variable has that name.
        """
        if self.unfinished:
            return line
        if self.speaks_windbg:
            meant = line if line.strip() else self._repeated
            repeated = _REPEATED_IN_WINDBG.fullmatch(meant.strip())
            self._repeated = repeated[1] if repeated else ""
            return meant
        stop, text = self._session.control.stop, line.strip()
        word, _, rest = text.partition(" ")
        meant = line if text else self._repeated
        if text.startswith("!") and stop and stop.process.is_python:
            meant = f":print {text[1:].lstrip()}"
        elif _GDBS_OWN.match(text) and stop and stop.process.offers(capabilities.TUNE):
            meant = f":raw {text}"
        elif word in self._pdb_words and not _GOES_ON_AS_CODE.match(rest):
            # `p (a, b)` prints, and `b (1)` calls the variable b, if there is one.
            is_code = _MAY_BE_CODE.fullmatch(rest) and await self.has_variable(word)
            meant = line if is_code else self._pdb_words.command_line(word, rest.strip())
        self._repeated = self._pdb_words.repetition_of(meant)
        return meant

    async def has_variable(self, name: str) -> bool:
        inspector = self._session.inspector
        try:
            return bool(await inspector.lookup(PERSON, inspector.selected(), name))
        except DebugError:
            return False

    def take(self, line: str) -> str | None:
        """Take a line, and return the whole statement once it is complete, or else None.

        A block is complete after an empty line.
        """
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
        """Return the indentation for the next line of an unfinished statement."""
        last = self.unfinished[-1] if self.unfinished else ""
        indent = last[: len(last) - len(last.lstrip())]
        return f"{indent}    " if last.rstrip().endswith(":") else indent

    async def completions(self, text: str, commands: Iterable[str]) -> tuple[str, list[str]]:
        """Return the word that the text ends in, and the words that could complete it."""
        key = _UNFINISHED_KEY.search(text)
        owner = path_at_end(text[: key.start()]) if key else ""
        if key and owner and (keys := await self._keys(owner, key[1], key[2])):
            return key[1] + key[2], keys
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

    async def _keys(self, owner: str, quote: str, start: str) -> list[str]:
        """Return a mapping's keys or a table's columns, each quoted and with a closing bracket."""
        inspector = self._session.inspector
        try:
            at = inspector.selected()
            value = await inspector.lookup(PERSON, at, owner)
            names = [child.variable.name for child in (await value.children(0, _MOST_KEYS)).items]
            keys = [name[2:-2] for name in names if name.startswith(("['", '["'))]
            if value.variable.type == "DataFrame":
                page = await Table.of(value, at).page(TableQuery(count=0, column_count=_MOST_KEYS))
                keys = [name for name, _ in page.columns]
        except DebugError:
            return []
        mark = quote or "'"
        fitting = (key for key in keys if key.startswith(start) and (quote or not start))
        return sorted(f"{mark}{key}{mark}]" for key in fitting if mark not in key)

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
            return [
                child.variable.name
                for parent in parents
                for child in (await parent.children()).items
            ]
        except DebugError:
            return []
