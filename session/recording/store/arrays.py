"""NumPy, imported at its first use, because most sessions record nothing and must start quickly."""

import importlib
from typing import TYPE_CHECKING, Any

__all__ = ["Array", "np"]


class _Deferred:
    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = getattr(importlib.import_module("numpy"), name)
        return value


if TYPE_CHECKING:
    import numpy as np

    Array = np.ndarray[Any, Any]
else:
    np, Array = _Deferred(), Any
