"""The workspace's source files and functions, for the pickers. It goes by patterns, not parsers."""

import contextlib
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from dbgtui.session.locations import Line
from dbgtui.session.sources import Sources, decode_text

_MOST_FILES = 20_000
_MOST_READ_FILES = 3_000
_LARGEST_READ = 5_000_000
_C_LIKE = (
    r"^(?!(?:if|for|while|switch|return|else|do)\b)"
    r"(?=[A-Za-z_])[^=;(\n]*?([\w:~]+)[ \t]*\([^;\n]*(?:\{.*)?$"
)
_SCRIPT = (
    r"^[ \t]*(?:(?:export|default|async|static|public|private)[ \t]+)*(?:function[ \t*]+(\w+)"
    r"|(?:const|let)[ \t]+(\w+)[ \t]*=.*=>|(?!(?:if|for|while|switch|catch)\b)(\w+)\(.*\).*\{$)"
)
_DEFINITIONS = {
    suffix: re.compile(pattern, re.MULTILINE)
    for suffixes, pattern in {
        "py pyw": r"^[ \t]*(?:async[ \t]+)?(?:def|class)[ \t]+(\w+)",
        "go": r"^func[ \t]+(?:\(.*?\)[ \t]*)?(\w+)",
        "rs": r"^[ \t]*(?:[\w()\"]+[ \t]+){0,5}fn[ \t]+(\w+)",
        "c h cc cpp cxx hpp": _C_LIKE,
        "js mjs cjs jsx ts mts cts tsx": _SCRIPT,
        "swift f90": r"(?i)^[ \t]*(?:\w+[ \t]+)?(?:func|function|subroutine)[ \t]+(\w+)",
    }.items()
    for suffix in suffixes.split()
}


def source_files(sources: Sources) -> list[Path]:
    paths = (path for path in sources.walk() if path.suffix[1:] in _DEFINITIONS)
    return sorted(islice(paths, _MOST_FILES), key=lambda path: (len(path.parts), path))


def functions(sources: Sources, first: Path | None) -> Iterator[tuple[str, Line]]:
    """Those of one file first, be it a library's."""
    for path in dict.fromkeys([*filter(None, [first]), *source_files(sources)[:_MOST_READ_FILES]]):
        with contextlib.suppress(OSError):
            if (
                pattern := _DEFINITIONS.get(path.suffix[1:])
            ) and path.stat().st_size < _LARGEST_READ:
                text = decode_text(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
                line, position = 1, 0
                for match in pattern.finditer(text):
                    line, position = line + text.count("\n", position, match.start()), match.start()
                    yield match[match.lastindex or 0], Line(path, line)
