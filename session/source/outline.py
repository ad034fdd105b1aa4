"""The workspace's source files and functions, for the pickers. It goes by patterns, not parsers."""

import contextlib
import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from dbgtui.session.base.errors import DebugError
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
    from pathspec import GitIgnoreSpec  # Slow to import, and only the pickers need it.

    rules: dict[Path, GitIgnoreSpec] = {}

    def is_ignored(folder: Path, name: str) -> bool:
        """As in git, the nearest .gitignore that has a rule for the name decides."""
        for home in filter(rules.__contains__, (folder, *folder.parents)):
            relative = posixpath.join(*folder.relative_to(home).parts, name)
            if (verdict := rules[home].check_file(relative).include) is not None:
                return verdict
        return False

    for folder, subfolders, files in sources.walk():
        if ".gitignore" in files:
            with contextlib.suppress(DebugError, ValueError):  # Then nothing is hidden by it.
                rules[folder] = GitIgnoreSpec.from_lines(read_source(folder / ".gitignore"))
        subfolders[:] = [name for name in subfolders if not is_ignored(folder, f"{name}/")]
        yield from (folder / name for name in files if not is_ignored(folder, name))


def functions(sources: Sources, first: Path | None) -> Iterator[tuple[str, Line]]:
    """The workspace's functions. Those of `first` come first, even if it is a library's file."""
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
