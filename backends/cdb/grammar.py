"""Telling what a line would do to cdb, before the line is sent."""

import re
from collections.abc import Iterator

from dbgtui.session.base.errors import DebugError
from dbgtui.session.windbg.syntax import QUOTED, check_line

_THREAD_PREFIX = re.compile(r"[~|]+\s*(?:\d+|[.#*]|\[.*?\])\s*(?:e\s+)?")
_MOVE = re.compile(
    r"(?:g[hnuc]?a?|[pt](?:r|a|c|t|h|b|ct)?r?|wt)(?:-u?)?(?![a-z_])|\.(?:restart|reboot|crash)\b"
)
_QUIT = re.compile(r"(?:q[qd]?|\.remote_exit)(?:\s|$)")
_ENDING = re.compile(r"\.(?:kill|detach|abandon|endsrv)\b")
_BRANCH = re.compile(r"j[\s(]")
_REST_OF_THE_LINE = re.compile(r"\*|as\s|\$<|\$><|\.(?:sym|src|lsrc|exe|ext)path|\.create\b")
_QUERY = re.compile(r"(?:^|(?<=;))\s*dx\s[^;]*", re.IGNORECASE)
"""The braces in a `dx` query do not open a block of commands."""
_SCOPE = re.compile(r"(\.(?:ecxr|excr|cxr|trap|thread))\b(?:\s+/\w)*\s*(.*)")
_PROMPTING = {
    r"e(?:[abdfpquw]|z[au])?(?:\s+\S+)?$": "give the values after the address",
    r"r[a-z]?[\s@].*=\s*(?:,|$)": "give the value after the =",
    r"a(?:\s|$)": "write the bytes with eb",
    r"\.shell(?!.*\s-(?:i-?|ci)\s)": "give it a command and no input, as in .shell -i- dir",
}


def _commands(line: str) -> Iterator[str]:
    """Yield each command that a line may run, in blocks too, in lower case and without its `~N`."""
    line = _QUERY.sub("dx", re.sub(rf"{QUOTED}|(?<!\s)'.'", '""', line))
    for part in re.split(r"[;{}]", line):
        command = part.strip()
        prefix = _THREAD_PREFIX.match(command.lower())
        command = command[prefix.end() :] if prefix else command
        yield command.lower()
        # Only cdb can tell where the condition of a `j` ends, so any word may be a command.
        if _BRANCH.match(command.lower()):
            yield from re.split(r"[\s']+", command.lower())[1:]
        elif command.startswith("'"):
            yield command.strip("' ").lower()
        if _REST_OF_THE_LINE.match(command):
            return


def moves(line: str) -> bool:
    return any(map(_MOVE.match, _commands(line)))


def only_goes(line: str) -> bool:
    """Tell whether a line's only move is a plain `g` at its end."""
    *first, last = _commands(line)
    return last in ("g", "gh", "gn") and not any(map(_MOVE.match, first))


def quits(line: str) -> bool:
    return any(map(_QUIT.match, _commands(line)))


def scope_set_by(line: str) -> str | None:
    """Return the command that restores the register context which a line sets.

    The result is None if the line sets no context, and empty if the context cannot be restored.
    """
    for scope in filter(None, map(_SCOPE.match, reversed(list(_commands(line))))):
        is_lasting = re.fullmatch(r"(?:0x)?[0-9a-f`]*", scope[2])
        return f"{scope[1]} {scope[2]}".strip() if is_lasting else ""
    return None


def check(line: str, *, is_shared: bool) -> None:
    check_line(line)
    # A breakpoint's commands stand in quotes, and are checked too since they run later.
    unquoted = f"{line};{';'.join(text[1:-1] for text in re.findall(QUOTED, line))}"
    later = unquoted if any(re.match("b[pumas]", command) for command in _commands(line)) else line
    if is_shared and (quits(later) or any(map(_ENDING.match, _commands(later)))):
        raise DebugError("That would end the shared WinDbg for everyone; terminate leaves it be.")
    for command in _commands(line):
        for pattern, advice in _PROMPTING.items():
            if re.match(pattern, command):  # The command would take our next marker for its input.
                raise DebugError(
                    f"`{command}` would ask for input, which cannot be given; {advice}."
                )
