"""dbgtui in the shape of pdb, for `pytest --pdb --pdbcls=dbgtui:Debugger`."""

import pdb
import sys
from types import FrameType
from typing import Any

from dbgtui import inside


class Debugger(pdb.Pdb):
    def set_trace(self, frame: FrameType | None = None, **_: object) -> None:
        inside.stop(frame or sys._getframe(1), None)

    def interaction(self, frame: FrameType | None, traceback: Any) -> None:
        inside.stop(frame or sys._getframe(1), inside.exception_for(traceback))
