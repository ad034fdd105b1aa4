"""NumPy, imported at its first use, because most sessions record nothing and must start quickly."""

import os
from typing import TYPE_CHECKING, Any

from dbgtui.session.base.deferred import deferred

__all__ = ["Array", "np"]

# NumPy's OpenBLAS would start a thread for each core, and those spin while the program needs the
# cores. `putenv` leaves `os.environ` alone, so the program does not inherit the setting.
os.putenv("OPENBLAS_NUM_THREADS", "1")

if TYPE_CHECKING:
    import numpy as np

    Array = np.ndarray[Any, Any]
else:
    np, Array = deferred("numpy"), Any
