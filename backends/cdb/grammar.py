"""What a line would do to cdb, told before it is sent."""

import re
from collections.abc import Iterator

from dbgtui.session.errors import DebugError
from dbgtui.session.windbg.syntax import QUOTED, check_line

_THREAD_PREFIX = re.compile(r"[~|]+\s*(?:\d+|[.#*]|\[.*?\])\s*(?:e\s+)?")
_MOVE = re.compile(
    r"(?:g[hnuc]?a?|[pt](?:r|a|c|t|h|b|ct)?r?|wt)(?:-u?)?(?:$|[\s=\d])|\.(?:restart|reboot|crash)\b"
)
_QUIT = re.compile(r"(?:q[qd]?|\.remote_exit)(?:\s|$)")
_REST_OF_THE_LINE = re.compile(r"\*|as\s|\$<|\$><|\.(?:sym|src|lsrc|exe|ext)path|\.create\b")
_SCOPE = re.compile(r"\.(?:ecxr|excr|cxr|trap|thread)\b")
_PROMPTING = {
    r"e(?:[abdfpquw]|z[au])?(?:\s+\S+)?$": "give the values after the address",
    r"r[a-z]?\s.*=\s*(?:,|$)": "give the value after the =",
    r"a(?:\s|$)": "write the bytes with eb",
    r"\.shell(?!.*\s-(?:i-?|ci)\s)": "give it a command and no input, as in .shell -i- dir",
}


def _commands(line: str) -> Iterator[str]:
    """Each command that a line may run, in blocks too, in lower case and without its thread."""
    for part in re.split(r"[;{}']", re.sub(QUOTED, '""', line.lower())):
        command = part.strip()
        prefix = _THREAD_PREFIX.match(command)
        yield command[prefix.end() :] if prefix else command
        if _REST_OF_THE_LINE.match(command):
            return


def moves(line: str) -> bool:
    return any(map(_MOVE.match, _commands(line)))


def quits(line: str) -> bool:
    return any(map(_QUIT.match, _commands(line)))


def scope_set_by(line: str) -> str | None:
    """The command by which a line leaves the stack and the registers those of a saved context."""
    return next(filter(_SCOPE.match, reversed(list(_commands(line)))), None)


def check(line: str, *, is_shared: bool) -> None:
    check_line(line)
    if is_shared and quits(line):
        raise DebugError("That would end the shared WinDbg for everyone; terminate leaves it be.")
    for command in _commands(line):
        for pattern, advice in _PROMPTING.items():
            if re.match(pattern, command):  # It would take our next marker for the answer.
                raise DebugError(
                    f"`{command}` would ask for input, which cannot be given; {advice}."
                )
