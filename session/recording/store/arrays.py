"""NumPy, imported at its first use, because most sessions record nothing and must start quickly."""

from typing import TYPE_CHECKING, Any

from dbgtui.session.base.deferred import deferred

__all__ = ["Array", "np"]

if TYPE_CHECKING:
    import numpy as np

    Array = np.ndarray[Any, Any]
else:
    np, Array = deferred("numpy"), Any
