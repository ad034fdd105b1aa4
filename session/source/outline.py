"""The workspace's source files and functions, found by patterns and not by parsing."""

import contextlib
import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Frame
from dbgtui.session.source.locations import Line
from dbgtui.session.source.reading import read_source
from dbgtui.session.source.sources import Sources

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
    paths = (path for path in _unignored_files(sources) if path.suffix[1:] in _DEFINITIONS)
    return sorted(islice(paths, _MOST_FILES), key=lambda path: (len(path.parts), path))


def _unignored_files(sources: Sources) -> Iterator[Path]:
    from pathspec import GitIgnoreSpec  # The import is slow, and start-up does not need it.

    rules: dict[Path, GitIgnoreSpec] = {}

    def is_ignored(folder: Path, name: str) -> bool:
        """Apply git's rule: the nearest .gitignore that has a pattern for the name decides."""
        for ancestor in filter(rules.__contains__, (folder, *folder.parents)):
            relative = posixpath.join(*folder.relative_to(ancestor).parts, name)
            if (verdict := rules[ancestor].check_file(relative).include) is not None:
                return verdict
        return False

    for folder, subfolders, files in sources.walk():
        if ".gitignore" in files:
            with contextlib.suppress(DebugError, ValueError):  # An unreadable file hides nothing.
                rules[folder] = GitIgnoreSpec.from_lines(read_source(folder / ".gitignore"))
        subfolders[:] = [name for name in subfolders if not is_ignored(folder, f"{name}/")]
        yield from (folder / name for name in files if not is_ignored(folder, name))


def function_around(lines: Sequence[str], frame: Frame) -> range:
    """Find the lines of a frame's function by indentation. The top level is the whole file."""
    name = re.split(r"\W+", frame.function.partition("(")[0].partition(" [")[0])[-1]
    pattern = _DEFINITIONS.get(frame.path.suffix[1:] if frame.path else "py", _DEFINITIONS["py"])
    for first in reversed(range(1, min(frame.line, len(lines)) + 1)):
        if name and (match := pattern.match(lines[first - 1])) and name in match[0]:
            depth, last = _depth_of(lines[first - 1]), frame.line
            for number in range(frame.line + 1, len(lines) + 1):
                text = lines[number - 1]
                if text.strip() and _depth_of(text) <= depth and text.lstrip()[0] not in "#)}":
                    break
                last = number if text.strip() else last
            return range(first, last + 1)
    return range(1, len(lines) + 1)


def _depth_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def functions(sources: Sources, first: Path | None) -> Iterator[tuple[str, Line]]:
    """Yield the workspace's functions, after those of the file `first`, wherever it is."""
    for path in dict.fromkeys([*filter(None, [first]), *source_files(sources)[:_MOST_READ_FILES]]):
        with contextlib.suppress(OSError, DebugError):
            if (
                pattern := _DEFINITIONS.get(path.suffix[1:])
            ) and path.stat().st_size < _LARGEST_READ:
                text = "\n".join(sources.lines(path))
                line, position = 1, 0
                for match in pattern.finditer(text):
                    line, position = line + text.count("\n", position, match.start()), match.start()
                    yield match[match.lastindex or 0], Line(path, line)
