"""LOCATION, as flags, the console and tools all write it."""

import re
from dataclasses import dataclass
from pathlib import Path

from dbgtui.session.errors import DebugError
from dbgtui.session.sources import Sources
from dbgtui.session.text import plural


@dataclass(frozen=True)
class Line:
    path: Path
    line: int


@dataclass(frozen=True)
class Function:
    name: str


Location = Line | Function

Group = Path | type[Function]
"""Debuggers take breakpoints a group at a time: all of one file, or all of one other kind."""

_BY_TEXT = re.compile(r"(?P<file>.{2,}?):/(?P<text>.+)/")
_BY_NUMBER = re.compile(r"(?P<file>.+):(?P<line>-?[0-9]{1,12})")
_FUNCTION = re.compile(r"[^\W\d]\w*(\.\w+)*")
_SOURCE_FILE = re.compile(r".*\.py")


def group_of(location: Location) -> Group:
    return location.path if isinstance(location, Line) else type(location)


def parse_location(text: str, sources: Sources, start: Path | None = None) -> Location:
    """Read a location, and check that its file and line exist."""
    text = text.strip()
    if match := _BY_TEXT.fullmatch(text):
        return _line_holding(match["text"], sources.find(match["file"], start), sources)
    if match := _BY_NUMBER.fullmatch(text):
        return _numbered_line(int(match["line"]), sources.find(match["file"], start), sources)
    if _SOURCE_FILE.fullmatch(text):
        raise DebugError(f"{text} needs a line; write {text}:12 or {text}:/text on the line/.")
    if _FUNCTION.fullmatch(text):
        return Function(text)
    raise DebugError(
        f"{text!r} is not a location; write app.py:12, app.py:/text on the line/ "
        "or a function's name."
    )


def parse_place(text: str, sources: Sources, start: Path | None = None) -> Line:
    """Read a place to look at: a location in a file, or a file alone for its first line."""
    text = text.strip()
    if _BY_TEXT.fullmatch(text) or _BY_NUMBER.fullmatch(text):
        location = parse_location(text, sources, start)
        assert isinstance(location, Line)
        return location
    return Line(sources.find(text, start), 1)


def describe_location(location: Location, sources: Sources) -> str:
    if isinstance(location, Line):
        return f"{sources.name_of(location.path)}:{location.line}"
    return location.name


def _numbered_line(line: int, path: Path, sources: Sources) -> Line:
    length = len(sources.lines(path))
    if not 1 <= line <= length:
        raise DebugError(
            f"{sources.name_of(path)} has {plural(length, 'line')}, so no line {line}; "
            f"choose one from 1 to {length}."
        )
    return Line(path, line)


def _line_holding(text: str, path: Path, sources: Sources) -> Line:
    lines = sources.lines(path)
    found = [number for number, line in enumerate(lines, 1) if text in line]
    if len(found) > 1:
        found = [number for number in found if lines[number - 1].strip() == text] or found
    if len(found) == 1:
        return Line(path, found[0])
    name = sources.name_of(path)
    if not found:
        raise DebugError(f"No line of {name} holds {text!r}; give its exact text or its number.")
    numbers = ", ".join(map(str, found[:8])) + ("…" if len(found) > 8 else "")
    raise DebugError(f"{text!r} is on lines {numbers} of {name}; give more text or the number.")
