"""Telling a source file's language by its name."""

from pathlib import Path

_NATIVE = {
    *(".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".inl", ".ipp", ".tcc", ".inc"),
    *(".rs", ".pyx", ".pxd", ".pxi", ".f", ".f90", ".f95", ".cu", ".cuh", ".zig", ".s"),
}
_GO_AND_JAVASCRIPT = {".go", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"}


def is_native(path: Path) -> bool:
    return path.suffix.lower() in _NATIVE


def is_foreign(path: Path, *, to_python: bool) -> bool:
    """Say whether the suffix shows that a file is in another language than the debugger's."""
    if to_python:
        return is_native(path) or path.suffix.lower() in _GO_AND_JAVASCRIPT
    return path.suffix.lower() == ".py"
