"""Translating between our paths and those of a debugger or a build on another machine."""

import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath

from dbgtui.backends.options import Options


class PathMap:
    def __init__(
        self,
        local_by_remote: Mapping[str, Path] | None = None,
        roots: Sequence[Path] = (),
        *,
        by_ending: bool = False,
    ) -> None:
        """With `by_ending`, `C:\\build\\a.c` is found as `build/a.c` or `a.c` in a root."""
        self._by_ending = by_ending
        self._roots = roots
        self._pairs = [
            (remote.rstrip("/\\"), local) for remote, local in (local_by_remote or {}).items()
        ]

    def remote(self, path: Path) -> str:
        for remote, local in sorted(self._pairs, key=lambda pair: -len(pair[1].parts)):
            if path.is_relative_to(local):
                return ("\\" if "\\" in remote else "/").join(
                    [remote, *path.relative_to(local).parts]
                )
        return str(path)

    def local_file(self, path: str) -> Path | None:
        """Return the local file that a debugger's path means, if there is one."""
        for remote, local in sorted(self._pairs, key=lambda pair: -len(pair[0])):
            if path.startswith((f"{remote}/", f"{remote}\\")):
                return _existing(str(local / path[len(remote) + 1 :].replace("\\", "/")))
        # Reproducible builds record relative paths, which are looked for under each root.
        endings = [path]
        if self._by_ending:
            parts = PureWindowsPath(path).parts
            endings = ["/".join(parts[first:]) for first in range(len(parts))]
        candidates = (str(root / ending) for ending in endings for root in self._roots)
        return _existing(path) or next(filter(None, map(_existing, candidates)), None)


def windows_paths(folders: Sequence[Path], options: Options) -> PathMap:
    """Return a map for a PDB's paths, which are those of the machine that built the program."""
    roots = [*options.folders_in(options.source_path), *folders, options.workspace]
    return PathMap(roots=roots, by_ending=True)


def _existing(path: str) -> Path | None:
    return _resolved(path) if os.path.isabs(path) and os.path.isfile(path) else None  # noqa: PTH113, PTH117


@functools.lru_cache(maxsize=4096)
def _resolved(path: str) -> Path:
    return Path(path).resolve()
