"""The person's console: its language, statements of several lines, and completion."""

import re
import textwrap
from collections.abc import Iterable

from dbgtui.session.backend import capabilities
from dbgtui.session.backend.table_reading import TablePage, TableQuery
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON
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
"""What an empty line does again, from where it left off."""
_MAY_BE_CODE = re.compile(r"\s*(?:[-+*/%&|^<>(\[.].*)?")
_KEY = re.compile(r"""((?:[\w.]|\[[^\]]*\])+)\[(['"]?)([^'"\]]*)$""")


class Console:
    def __init__(self, session: Session, pdb_words: PdbWords) -> None:
        self._session = session
        self._pdb_words = pdb_words
        self._speaks_windbg = {True: True, False: False}
        """For Windows targets, and for the others."""
        self.unfinished: list[str] = []
        self.windbg = WinDbg(session, PERSON)
        self.listed: tuple[Viewpoint, int] | None = None
        """Where `l` goes on."""
        self.kept: dict[str, str | TablePage] = {}
        """For `:diff`: each expression's text or table when it was last asked."""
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
        """A typed line, with the command that its language implies."""
        is_bare = not line.lstrip().startswith(":")
        return f":windbg {line}" if is_bare and self.speaks_windbg else line

    async def as_pdb_means(self, line: str) -> str:
        """A bare word of pdb's becomes its command, unless a variable has that name."""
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
        if (key := _KEY.search(text)) and (keys := await self._keys(*key.groups())):
            return key[2] + key[3], keys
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
        """A mapping's keys or a table's columns, each with its quotes and the closing bracket."""
        inspector = self._session.inspector
        try:
            at = inspector.selected()
            value = await inspector.lookup(PERSON, at, owner)
            names = [each.variable.name for each in (await value.children(0, _MOST_KEYS)).items]
            keys = [name[2:-2] for name in names if name.startswith(("['", '["'))]
            if value.variable.type == "DataFrame":
                page = await Table.of(value, at).page(TableQuery(count=0, column_count=_MOST_KEYS))
                keys = [name for name, _ in page.columns]
        except DebugError:
            return []
        mark = quote or "'"
        fitting = (each for each in keys if each.startswith(start) and (quote or not start))
        return sorted(f"{mark}{each}{mark}]" for each in fitting if mark not in each)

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
