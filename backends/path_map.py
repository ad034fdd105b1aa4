"""Paths as we know them, and as an adapter on another machine does."""

import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path


class PathMap:
    def __init__(
        self, local_by_remote: Mapping[str, Path] | None = None, roots: Sequence[Path] = ()
    ) -> None:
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
        """The file here that the adapter means, if there is one."""
        for remote, local in sorted(self._pairs, key=lambda pair: -len(pair[0])):
            if path.startswith((f"{remote}/", f"{remote}\\")):
                return _existing(str(local / path[len(remote) + 1 :].replace("\\", "/")))
        # Reproducible builds record relative paths.
        return _existing(path) or next(
            filter(None, (_existing(str(root / path)) for root in self._roots)), None
        )


def _existing(path: str) -> Path | None:
    return _resolved(path) if os.path.isabs(path) and os.path.isfile(path) else None  # noqa: PTH113, PTH117


@functools.lru_cache(maxsize=4096)
def _resolved(path: str) -> Path:
    return Path(path).resolve()
