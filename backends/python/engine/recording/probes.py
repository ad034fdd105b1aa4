"""Choosing between the compiled probes and their twin in Python."""

from __future__ import annotations

import os
import sys
from os import sep
from typing import Any


def load_compiled_probes() -> Any:
    """Load the probes in C. Raise an ImportError if they are not built or cannot be loaded here."""
    if "t" in getattr(sys, "abiflags", ""):
        raise ImportError("a free-threaded Python has no stable ABI")
    machinery = sys.modules["_frozen_importlib_external"]
    path = sep.join([__file__.rpartition(sep)[0], "compiled", "probes.abi3.so"])
    spec = machinery.spec_from_file_location("dbgtui_engine.probes", path)
    if spec is None or not os.path.exists(path):
        raise ImportError("they were not built")
    module = spec.loader.create_module(spec)
    sys.modules.pop(spec.name, None)
    return module


try:
    if os.environ.get("DBGTUI_PROBES") == "python":
        raise ImportError("the twin is asked for")
    probes = load_compiled_probes()
except ImportError:
    from .twin import probes

__all__ = ["probes"]
