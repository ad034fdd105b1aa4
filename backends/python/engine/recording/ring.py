"""The mapped file through which one process hands its entries to dbgtui.

What is written to a shared mapping survives SIGKILL, and needs no descriptor. The file's blocks are
reserved first, because a full disk would otherwise kill the program with SIGBUS.
"""

from __future__ import annotations

import os
from mmap import mmap
from os import close, dup, ftruncate, rename, sep
from os import open as open_descriptor

from ..base.wire import FIRST_HIGH_DESCRIPTOR
from .layout import RING_BYTES

_reserve = getattr(os, "posix_fallocate", None)
_NEW_FILE = os.O_RDWR | os.O_CREAT | os.O_EXCL


def create_ring(folder: str, name: str) -> mmap:
    path = f"{folder}{sep}{name}"
    descriptors = [open_descriptor(f"{path}.ring", _NEW_FILE, 0o600)]
    try:
        if _reserve:
            _reserve(descriptors[0], 0, RING_BYTES)
        else:
            ftruncate(descriptors[0], RING_BYTES)
        _take_low_descriptors(descriptors)
        return mmap(descriptors[0], RING_BYTES)
    except OSError as error:
        rename(f"{path}.ring", f"{path}.{error.errno}.failed")
        raise
    finally:
        for descriptor in descriptors:
            close(descriptor)


def _take_low_descriptors(descriptors: list[int]) -> None:
    """Fill the low descriptors for a moment, so that the copy which `mmap` keeps does not take a
    number that the program would have got."""
    try:
        while descriptors[-1] < FIRST_HIGH_DESCRIPTOR:
            descriptors.append(dup(descriptors[0]))
    except OSError:
        close(descriptors.pop())  # The limit on open files is lower, so the copy gets the last one.
