"""Parsing and writing a LOCATION, which flags, the console and tools all spell the same way."""

import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.text import plural
from dbgtui.session.source.sources import Sources


@dataclass(frozen=True)
class Line:
    path: Path
    line: int


@dataclass(frozen=True)
class Function:
    name: str


@dataclass(frozen=True)
class Address:
    address: int


class Access(StrEnum):
    """What a data breakpoint stops for. The value is its prefix in a LOCATION."""

    WRITE = "watch"
    READ = "read"
    ANY = "access"


@dataclass(frozen=True)
class Data:
    expression: str
    access: Access = Access.WRITE

    @classmethod
    def at(cls, address: int, size: int, access: Access) -> "Data":
        kind = {1: "char", 2: "short", 4: "int", 8: "long long"}[size]
        return cls(f"*({kind} *){address:#x}", access)


@dataclass(frozen=True)
class Exceptions:
    filter: str

    @property
    def is_type(self) -> bool:
        """Say whether the filter names a type, as `KeyError` and `shop.Refused anywhere` do."""
        return self.filter.split()[0].rpartition(".")[2][:1].isupper()


Location = Line | Function | Address | Data | Exceptions

Group = Path | type[Location]
"""Debuggers take breakpoints a group at a time: all of one file, or all of one other kind."""

_BY_TEXT = re.compile(r"(?P<file>.{2,}?):/(?P<text>.+)/")
_BY_NUMBER = re.compile(r"(?P<file>.+):(?P<line>-?[0-9]{1,12})")
_ADDRESS = re.compile(r"\*\s*(0[xX][0-9a-fA-F]{1,16})")
# The pattern admits `shop::Cart<int>::add(int)`, `example.com/shop.(*Cart).Add` and
# `nt!NtClose+0x10`.
_FUNCTION = re.compile(r"(?:[^\W\d]|::)(?:::|[\w.<>()*&~,/$!+-]|(?<=,) )*")
_SOURCE_FILE = re.compile(r".*\.(py|c|h|cc|cpp|hpp|rs|go|[cm]?[jt]s|swift|f90)")


def group_of(location: Location) -> Group:
    return location.path if isinstance(location, Line) else type(location)


def parse_location(text: str, sources: Sources, start: Path | None = None) -> Location:
    """Read a location, and check that its file and line exist."""
    text = text.strip()
    kind, _, rest = text.partition(":")
    if kind in (*Access, "exception") and rest.strip() and not rest.startswith(":"):
        return Exceptions(rest.strip()) if kind == "exception" else Data(rest.strip(), Access(kind))
    if text.startswith("@"):
        raise DebugError(f"{text} is a position in the past; go there with continue or :goto.")
    if match := _ADDRESS.fullmatch(text):
        return Address(int(match[1], 16))
    if match := _BY_TEXT.fullmatch(text):
        return _line_holding(match["text"], sources.find(match["file"], start), sources)
    if match := _BY_NUMBER.fullmatch(text):
        return _numbered_line(int(match["line"]), sources.find(match["file"], start), sources)
    if _SOURCE_FILE.fullmatch(text):
        raise DebugError(f"{text} needs a line; write {text}:12 or {text}:/text on the line/.")
    if _FUNCTION.fullmatch(text):
        return Function(text)
    raise DebugError(
        f"{text!r} is not a location; write app.py:12, app.py:/text on the line/, "
        "a function's name, *0xADDRESS, watch:EXPRESSION or exception:FILTER."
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
    match location:
        case Line(path, line):
            return f"{sources.name_of(path)}:{line}"
        case Function(name):
            return name
        case Address(address):
            return f"*{address:#x}"
        case Data(expression, access):
            return f"{access}:{expression}"
        case Exceptions(name):
            return f"exception:{name}"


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
