"""The files that a process has mapped into memory, which only Linux lists."""

import os
from pathlib import Path


def mapped_files(pid: int | None) -> dict[Path, range]:
    """Return each file's addresses, from its first mapping to its last. A dead process has none."""
    extents: dict[Path, range] = {}
    try:
        lines = os.fsdecode(Path(f"/proc/{pid}/maps").read_bytes()).splitlines()
    except OSError:
        return extents
    for line in lines:
        span, *_, name = line.split(maxsplit=5)
        if name.startswith("/"):
            start, end = (int(digits, 16) for digits in span.split("-"))
            extents[Path(name)] = range(extents.get(Path(name), range(start, end)).start, end)
    return extents
