"""The files that a process has in memory. Only Linux tells."""

import os
from pathlib import Path


def mapped_files(pid: int | None) -> dict[Path, range]:
    """The addresses from each file's first mapping to its last. Empty once the process has gone."""
    extents: dict[Path, range] = {}
    try:
        lines = os.fsdecode(Path(f"/proc/{pid}/maps").read_bytes()).splitlines()
    except OSError:
        return extents
    for line in lines:
        span, *_, name = line.split(maxsplit=5)
        if name.startswith("/"):
            start, end = (int(each, 16) for each in span.split("-"))
            extents[Path(name)] = range(extents.get(Path(name), range(start, end)).start, end)
    return extents
