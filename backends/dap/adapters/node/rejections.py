"""Telling a rejected promise that is about to get its handler from one that is not.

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
_MOST_LINES = 200
_MOST_CHARACTERS = 20_000


def gets_a_handler(lines: Sequence[str], line: int, column: int) -> bool:
    """Whether the expression at this place goes on to `.catch(…)` or `.then(…, …)`."""
    rest = "\n".join(lines[line - 1 :][:_MOST_LINES])[column - 1 :]
    rest = _TEXT_OR_COMMENT.sub("", rest[:_MOST_CHARACTERS])
    # Each pair of brackets becomes a mark, which tells how many arguments it held: up to two.
    while (shorter := _INNERMOST_BRACKETS.sub(_mark, rest)) != rest:
        rest = shorter
    return bool(_HANDLER.search(_END.split(rest, maxsplit=1)[0]))


def _mark(brackets: re.Match[str]) -> str:
    inside = brackets[0][1:-1].strip().rstrip(",")
    return f"«{2 if ',' in inside else 1 if inside else 0}»"


def reaches_the_caller(lines: Sequence[str], line: int, column: int) -> bool:
    """It does unless the call at this place is a statement of its own, which drops its promise."""
    here = "".join(lines[line - 1 : line])
    before = "\n".join([*lines[max(0, line - 3) : line - 1], here[: column - 1]])
    return bool(_HANDS_ON.match(here, column - 1)) or not _STATEMENT_START.search(before[-200:])


def makes_a_promise(lines: Sequence[str], line: int, column: int) -> bool:
    """Then the frame above is its executor, which rejects it by a plain call."""
    return "".join(lines[line - 1 : line])[column - 1 :].startswith("new Promise")
