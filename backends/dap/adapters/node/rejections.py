"""The tests that tell from the source whether a rejected promise is about to get its handler.

V8 calls a rejection uncaught if the promise has no handler at that moment, though the very
expression that is running may go on to attach one.
"""

import re
from collections.abc import Sequence

_TEXT_OR_COMMENT = re.compile(
    r"""(["'`])(?:\\.|(?!\1)[^\\])*\1 | //[^\n]* | /\*.*?\*/""", re.VERBOSE | re.DOTALL
)
_INNERMOST_BRACKETS = re.compile(r"[(\[{][^()\[\]{}]*[)\]}]")
_END = re.compile(r"[;,)\]}]|\n(?!\s*\.)")
_HANDLER = re.compile(r"\.\s*(?:catch\s*«[12]|then\s*«2)")
_HANDS_ON = re.compile(r"(?:throw|return|await)\b")
_STATEMENT_START = re.compile(r"(?:^|[;{}])\s*(?:\w+\.)*\Z")
_GATHERING = re.compile(r"Promise\.(allSettled|any|all|race)\(\s*\[?[^()\[{;]*\Z")
_TAKE_ALL_FAILURES = ("allSettled", "any")
_KEPT = re.compile(r"(?:([\w$]+)\s*=(?![=>])\s*\[?|([\w$]+)\.push\()[^()\[{;=]*\Z")
_MOST_LINES = 200
_MOST_CHARACTERS = 20_000


def gets_a_handler(lines: Sequence[str], line: int, column: int) -> bool:
    """Return whether the expression at this place goes on to `.catch(…)` or `.then(…, …)`."""
    rest = "\n".join(lines[line - 1 :][:_MOST_LINES])[column - 1 :]
    return _has_handler(_folded(rest[:_MOST_CHARACTERS]))


def _has_handler(rest: str) -> bool:
    return bool(_HANDLER.search(_END.split(rest, maxsplit=1)[0]))


def is_gathered(lines: Sequence[str], line: int, column: int) -> bool:
    """Return whether the promise goes to `Promise.allSettled`, or its like, before an await."""
    here = "".join(lines[line - 1 : line])
    earlier = "\n".join([*lines[: line - 1][-_MOST_LINES:], here[: column - 1]])
    later = "\n".join([here[column - 1 :], *lines[line:][:_MOST_LINES]])[:_MOST_CHARACTERS]
    before = _folded(earlier[-_MOST_CHARACTERS:])
    if gathering := _GATHERING.search(before):
        closed = _folded(gathering[0] + later)
        return gathering[1] in _TAKE_ALL_FAILURES or _has_handler(closed)
    if kept := _KEPT.search(before):
        name, waited = re.escape(kept[1] or kept[2]), r"(?:(?!\bawait\b(?!\s+Promise)).)*?"
        gathers = rf"{waited}Promise\.(?:allSettled|any)\([^()]*(?<![\w$.]){name}(?![\w$])"
        return bool(re.match(gathers, later, re.DOTALL))
    return False


def _folded(code: str) -> str:
    """Replace each pair of brackets with a mark that counts its arguments, up to two."""
    code = _TEXT_OR_COMMENT.sub("", code)
    while (shorter := _INNERMOST_BRACKETS.sub(_mark, code)) != code:
        code = shorter
    return code


def _mark(brackets: re.Match[str]) -> str:
    inside = brackets[0][1:-1].strip().rstrip(",")
    return f"«{2 if ',' in inside else 1 if inside else 0}»"


def reaches_the_caller(lines: Sequence[str], line: int, column: int) -> bool:
    """Return whether a call's promise is passed on. A call that is a whole statement drops it."""
    here = "".join(lines[line - 1 : line])
    before = "\n".join([*lines[max(0, line - 3) : line - 1], here[: column - 1]])
    return bool(_HANDS_ON.match(here, column - 1)) or not _STATEMENT_START.search(before[-200:])


def makes_a_promise(lines: Sequence[str], line: int, column: int) -> bool:
    """Return whether this place is a `new Promise`, whose executor is then the frame above."""
    return "".join(lines[line - 1 : line])[column - 1 :].startswith("new Promise")
