"""The translation of pdb's words into commands. The command table declares the words."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

_COMMA_BEFORE_CONDITION = re.compile(r"\s*,\s*(?![^/]*/$)")


@dataclass(frozen=True)
class Pdb:
    """How a user of pdb asks for one command."""

    words: str
    """The words are separated by spaces, and each runs the command without a colon."""
    alone: str = ""
    """A word without an argument runs this line, where that differs from the bare command."""
    repeats: bool = False
    """An empty line runs the command again."""
    takes_condition: bool = False
    """A comma stands for `if`, as in `b 12, n > 3`."""


class PdbWords:
    """The words of all commands, for the console to look up."""

    def __init__(self, by_command: Mapping[str, Pdb]) -> None:
        self._by_command = by_command
        self._command_of = {
            word: name for name, pdb in by_command.items() for word in pdb.words.split()
        }

    def __contains__(self, word: str) -> bool:
        return word in self._command_of

    def command_line(self, word: str, argument: str) -> str:
        name = self._command_of[word]
        pdb = self._by_command[name]
        if not argument:
            return pdb.alone or f":{name}"
        if pdb.takes_condition and " if " not in argument:
            argument = _COMMA_BEFORE_CONDITION.sub(" if ", argument, count=1)
        return f":{name} {argument}"

    def repetition_of(self, line: str) -> str:
        """Return what an empty line runs after this one: its command alone, or nothing."""
        command = line.partition(" ")[0]
        pdb = self._by_command.get(command[1:]) if command.startswith(":") else None
        return command if pdb and pdb.repeats else ""
