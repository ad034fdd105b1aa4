"""Importing a module at its first use, so that a session which never needs it starts sooner."""

import importlib
from typing import Any


class _Deferred:
    def __init__(self, module: str) -> None:
        self.__module = module

    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = getattr(importlib.import_module(self.__module), name)
        return value


def deferred(module: str) -> Any:
    """Return a stand-in that imports the module when one of its attributes is first read.

    Unlike `importlib.util.LazyLoader` before Python 3.12, the stand-in is safe for several threads.
    """
    return _Deferred(module)
