"""Laying a value's text out over several lines by its brackets, which works for any language."""

import contextlib
import json
import re
from collections.abc import Iterator

_LONGEST = 2_000_000
_DEEPEST = 100
_TOKEN = re.compile(r"""(["'])(?:(?!\1)[^\\\n]|\\.)*\1|[][(){}]|, |[^][(){},"']+|.""", re.DOTALL)

Group = list["str | Group"]
"""A group is what a pair of brackets holds, together with the brackets."""


def pretty(text: str, width: int = 88) -> str:
    """Break a text into lines, unless it is very long, has lines already or lacks a bracket."""
    if not width < len(text) <= _LONGEST or "\n" in text:
        return text
    open_groups: list[Group] = [[]]
    for token in (match[0] for match in _TOKEN.finditer(text)):
        if token in ("[", "(", "{"):
            group: Group = [token]
            open_groups[-1].append(group)
            open_groups.append(group)
        else:
            open_groups[-1].append(token)
            if token in ("]", ")", "}") and len(open_groups) > 1:
                open_groups.pop()
        if len(open_groups) > _DEEPEST:
            return text
    return "\n".join(_lines(open_groups[0], "", width)) if len(open_groups) == 1 else text


def _flat(group: Group) -> str:
    return "".join(piece if isinstance(piece, str) else _flat(piece) for piece in group)


def _lines(item: Group, indent: str, width: int) -> Iterator[str]:
    line = indent
    for part in item:
        flat = part if isinstance(part, str) else _flat(part)
        if isinstance(part, str) or len(line) + len(flat) < width or len(part) < 3:
            line += flat
            continue
        yield line + flat[0]
        inner: list[Group] = [[]]
        for piece in part[1:-1]:
            inner[-1].append("," if piece == ", " else piece)
            inner += [[]] if piece == ", " else []
        for each_item in inner:
            yield from _lines(each_item, f"{indent}  ", width)
        line = indent + flat[-1]
    yield line


def pretty_json(text: str) -> str:
    with contextlib.suppress(ValueError, RecursionError):
        if text.lstrip()[:1] in ("[", "{") and len(text) <= _LONGEST:
            json.loads(text)
            # The text is laid out, not the parsed value, so numbers and repeated keys stay as
            # written.
            spaced = re.sub(r'("(?:[^"\\]|\\.)*")|([,:])\s*|\s+', _with_space, text)
            return pretty(spaced, 40)
    return text


def _with_space(match: re.Match[str]) -> str:
    return match[1] or (f"{match[2]} " if match[2] else "")
