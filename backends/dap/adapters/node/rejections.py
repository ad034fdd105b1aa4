"""Telling a rejected promise that is about to get its handler from one that is not.

V8 calls a rejection uncaught if the promise has no handler at that moment, though the very
expression that is running may go on to attach one.
"""

import re
from collections.abc import Sequence

_TEXT_OR_COMMENT = re.compile(
    r"""(["'`])(?:\\.|(?!\1).)*\1 | //[^\n]* | /\*.*?\*/""", re.VERBOSE | re.DOTALL
)
_INNERMOST_BRACKETS = re.compile(r"[(\[{][^()\[\]{}]*[)\]}]")
_END = re.compile(r"[;,)\]}]|\n(?!\s*\.)")
_HANDLER = re.compile(r"\.\s*(?:catch\s*«|then\s*«2)")
_MOST_LINES = 200
_MOST_CHARACTERS = 20_000


def gets_a_handler(lines: Sequence[str], line: int, column: int) -> bool:
    """Whether the expression at this place goes on to `.catch(…)` or `.then(…, …)`."""
    rest = "\n".join(lines[line - 1 :][:_MOST_LINES])[column - 1 :]
    rest = _TEXT_OR_COMMENT.sub("", rest[:_MOST_CHARACTERS])
    # Each pair of brackets becomes a mark, which tells whether it held a second argument.
    while (shorter := _INNERMOST_BRACKETS.sub(_mark, rest)) != rest:
        rest = shorter
    return bool(_HANDLER.search(_END.split(rest, maxsplit=1)[0]))


def _mark(brackets: re.Match[str]) -> str:
    return "«2»" if "," in brackets[0][1:-1].strip().rstrip(",") else "«»"
