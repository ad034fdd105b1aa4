"""The grammar of a variable's path: a name, and then members and items, as in `order.rows["a"]`."""

import ast
import re
from typing import NamedTuple

_NAME = r"[\w$#]++"
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+" """.strip()
_KEY_PART = rf"""{_QUOTED}|[^][\'"]"""
_ITEM = rf"\[(?:{_KEY_PART}|\[(?:{_KEY_PART})*+\])++\]"
_STEP = re.compile(rf"(?:\.|->){_NAME}|{_ITEM}")
_PATH = re.compile(rf"(?!\d)({_NAME})((?:{_STEP.pattern})*+)")
_PLAIN_PATH = re.compile(rf"(?!\d){_NAME}(?:(?:\.|->){_NAME}|\[(?:{_QUOTED}|-?\w++)\])*+")
_FIRST_PART = re.compile(rf"{_ITEM}|.(?:(?![.\[]|->).)*|", re.DOTALL)


class VariablePath(NamedTuple):
    name: str
    steps: list[str]
    """Each step is as it was typed, such as `.rows`, `->next` or `["a"]`."""


def parse_path(text: str) -> VariablePath | None:
    """Split a path into its parts. Any other expression gives None."""
    match = _PATH.fullmatch(text.strip())
    return VariablePath(match[1], _STEP.findall(match[2])) if match else None


def first_part(text: str) -> str:
    """Return the name or the bracketed item that a piece of a path starts with."""
    match = _FIRST_PART.match(text)
    assert match is not None
    return match[0]


def path_at_end(text: str) -> str:
    """Return the longest path that a line of code ends with, or nothing.

    Its keys are only names and literals, so that it can be evaluated without side effects.
    """
    starts = (name.start() for name in re.finditer(_NAME, text))
    return next((text[start:] for start in starts if _PLAIN_PATH.fullmatch(text, start)), "")


def as_python_lists(step: str) -> str:
    """Spell an item as Python's debuggers name it, so that `[ "a" ]` finds the child `['a']`."""
    try:
        (key,) = ast.literal_eval(step)
    except (SyntaxError, TypeError, ValueError):
        return step
    return f"[{key!r}]" if step.startswith("[") else step
