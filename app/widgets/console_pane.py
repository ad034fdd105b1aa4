"""The console pane: a transcript, and a prompt for code, commands or WinDbg's language."""

import os
import re
from collections.abc import Awaitable, Callable
from functools import partial

from textual.containers import Vertical

from dbgtui.app.widgets.console import Transcript
from dbgtui.app.widgets.prompt import LINE_BREAK, Prompt
from dbgtui.session.base.model import PERSON
from dbgtui.session.commands.command_table import ACCEPTED_NAMES, COMMANDS, PDB_WORDS
from dbgtui.session.commands.console import Console
from dbgtui.session.saved import Saved
from dbgtui.session.session import Session

Tell = Callable[[str, bool], None]
"""A `Tell` shows a command's answer. Its second argument says whether the answer is an error."""

_MAY_BE_COMMAND = re.compile(r"([\w-]+)(?: +\(.*)?")
"""A line such as `step` or `why (a)` could be code, but right after the key `:` it is a command."""
_MOST_COMPLETIONS = 60


class ConsolePane(Vertical):
    BORDER_TITLE = "Console"

    def __init__(
        self, session: Session, saved: Saved | None, perform: Callable[[str, Tell], Awaitable[None]]
    ) -> None:
        self.language = Console(session, PDB_WORDS)
        self.prompt = Prompt("❯", "", id="console-prompt", history=saved.lines if saved else ())
        self._transcript = Transcript(session, self.language)
        super().__init__(self._transcript, self.prompt, id="console", classes="pane")
        self._saved = saved
        self._perform = perform
        self.follows_colon = False
        """The key `:` has just opened the console, and may be meant as the start of a command."""

    def relabel(self) -> None:
        if self.language.unfinished:
            self.prompt.relabel("…", "an empty line runs it; Escape drops it")
        elif self.language.speaks_windbg:
            self.prompt.relabel("windbg>", "k, dv, !analyze -v, or :command; :windbg switches back")
        else:
            self.prompt.relabel("❯", "expression, or :command")

    def add_notice(self, text: str) -> None:
        self._transcript.add_notice(text)

    def abandon(self) -> None:
        if self.language.unfinished:
            self.prompt.field.clear()
        self.language.unfinished = []
        self.relabel()

    def on_prompt_pasted(self, pasted: Prompt.Pasted) -> None:
        self._transcript.add_question(PERSON, "\n".join(pasted.lines))
        self.language.unfinished += pasted.lines
        self.relabel()

    def take_line(self) -> str:
        """Take the typed line. `enter` remembers it later, so that a block is recalled whole."""
        return self.prompt.take_text(remembers=False)

    async def enter(self, typed: str) -> None:
        follows_colon, self.follows_colon = self.follows_colon, False
        word, language = typed.strip(), self.language
        name = found[1] if (found := _MAY_BE_COMMAND.fullmatch(word)) else ""
        may_be_command = follows_colon and name in ACCEPTED_NAMES
        is_command = may_be_command and not await language.has_variable(name)
        line = f":{word}" if follows_colon and (is_command or self._is_line_number(word)) else typed
        line = line.replace(LINE_BREAK, "\n")
        if word:
            self._transcript.add_question(PERSON, line, goes_on=bool(language.unfinished))
        meant = await language.as_pdb_means(line)
        text = meant if "\n" in line and not language.unfinished else language.take(meant)
        self.relabel()
        self.prompt.field.insert_text_at_cursor(language.indentation)
        if text and text.strip():
            self._remember(text if meant == line else line)
            are_commands = language.in_full(text).lstrip().startswith(":")
            for piece in filter(str.strip, text.splitlines()) if are_commands else [text]:
                await self._perform(language.in_full(piece), partial(self._show_answer, piece))

    def _remember(self, text: str) -> None:
        self.prompt.remember(text)
        if self._saved and text.strip():
            self._saved.add_line(text)

    def _is_line_number(self, word: str) -> bool:
        return word.isdecimal() and not self.language.speaks_windbg

    async def evaluate(self, expression: str) -> None:
        self._transcript.add_question(PERSON, expression)
        await self._perform(f":print {expression}", partial(self._show_answer, ""))

    def _show_answer(self, line: str, text: str, is_error: bool) -> None:
        self._transcript.add_answer(text, "error" if is_error else "muted")
        word = re.fullmatch(r"([a-z]+)(?: \w.*)?", line)
        is_code = word and not (word[1] in COMMANDS and " " in line)
        if is_error and word and is_code and any(name.startswith(word[1]) for name in COMMANDS):
            self._transcript.add_answer(f"For the command, write :{line}.", "muted")

    async def complete(self) -> None:
        field = self.prompt.field
        text = field.value[: field.cursor_position]
        word, names = await self.language.completions(text, COMMANDS)
        if addition := os.path.commonprefix(names)[len(word) :]:  # noqa: RUF071
            field.insert_text_at_cursor(addition)
        elif len(names) > 1:
            more = " …" if len(names) > _MOST_COMPLETIONS else ""
            self._transcript.add_answer("  ".join(names[:_MOST_COMPLETIONS]) + more, "muted")
