"""The names in a line of source, and the values that are shown beside them."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from dbgtui.app.styles import Span
from dbgtui.session.base.model import Frame, Variable
from dbgtui.session.base.text import visible
from dbgtui.session.base.variable_paths import path_at_end

_NAME = re.compile(r"[^\W\d]\w*")
_OPENER = r"=>\s*\{{\s*$|^\s*\*?\s*{}\s*\(.*\{{\s*$"
"""This pattern finds the head of a JavaScript function, once its keywords are blanked out.

The lexer marks the name in a Python definition, but not in a JavaScript one.
"""
_NO_CODE = ("comment", "string", "keyword", "number")
_LONGEST_FUNCTION = 200
_LONGEST_VALUE = 32


class Name(NamedTuple):
    start: int
    end: int
    expression: str
    """The expression includes the name's owners, so it is `order.total` for the name `total`."""


def _code_of(spans: Sequence[Span]) -> str:
    return "".join(" " * len(piece) if style in _NO_CODE else piece for piece, style in spans)[
        :2_000
    ]


def _indentation(spans: Sequence[Span]) -> int:
    text = "".join(piece for piece, _ in spans[:3])
    return len(text) - len(text.lstrip())


def names_in(spans: Sequence[Span]) -> list[Name]:
    text = "".join(piece for piece, _ in spans)[:2_000]
    names = []
    for name in _NAME.finditer(_code_of(spans)):
        start = name.end() - len(
            path_at_end(text[max(0, name.start() - 200) : name.end()]) or name[0]
        )
        # The member of a call's result cannot be had without making the call.
        if not text[:start].endswith((".", "->")):
            names.append(Name(name.start(), name.end(), text[start : name.end()]))
    return names


def columns_of(span: Sequence[int], line: int, lines: Sequence[str]) -> list[tuple[int, int]]:
    """Return the columns that a site's span covers in a line, as that line is drawn.

    A span counts bytes of UTF-8, and an end of -1 means the rest of the line.
    """
    first, start, last, end = span
    if not first <= line <= last:
        return []
    text = lines[line - 1].encode(errors="replace")
    start = start if line == first else len(text) - len(text.lstrip())
    end = end if line == last and end >= 0 else len(text)
    left, right = (
        len(visible(text[:offset].decode(errors="replace").expandtabs(4)))
        for offset in (start, end)
    )
    return [(left, right)]


def inline_values(
    frame: Frame, spans_of: Callable[[int], Sequence[Span]], values: Mapping[str, Variable]
) -> dict[int, str]:
    """Return the text to show beside each line, by the line's index.

    Each local is shown once, at its last mention at or above the frame's own line.
    """
    function = re.split(r"\W+", frame.function.partition("(")[0].strip("<>"))[-1]
    left, shown, is_past_block = dict(values), {}, False
    depth = _indentation(spans_of(frame.line - 1))
    opener = re.compile(_OPENER.format(re.escape(function)))
    is_script = bool(frame.path and re.fullmatch(r"\.[cm]?[jt]sx?", frame.path.suffix))
    for index in range(frame.line - 1, max(frame.line - 1 - _LONGEST_FUNCTION, -1), -1):
        spans = spans_of(index)
        # A module's variables are not those of the functions above its line.
        if (function == "module" or not depth) and _indentation(spans) and is_past_block:
            continue
        is_past_block = is_past_block or bool(spans and spans[0][0][:1].strip())
        is_start = (function, "definition") in spans or (
            is_script and _indentation(spans) < depth and opener.search(_code_of(spans))
        )
        names = dict.fromkeys(name.expression for name in names_in(spans))
        texts = [_told(left.pop(name)) for name in names if name in left]
        if texts:
            shown[index] = ", ".join(texts)
        if is_start or not left:
            break
    return shown


def _told(variable: Variable) -> str:
    text = variable.value
    brief = text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"
    return f"{variable.name} {'=' if variable.seen is None else '≈'} {brief}"
