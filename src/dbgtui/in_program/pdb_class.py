"""dbgtui in the shape of pdb, for `pytest --pdb --pdbcls=dbgtui:Debugger`."""

import pdb
import sys
from types import FrameType
from typing import Any

from dbgtui.in_program import stopping


class Debugger(pdb.Pdb):
    def set_trace(self, frame: FrameType | None = None, **_: object) -> None:
        stopping.stop(frame or sys._getframe(1), None)

    def interaction(self, frame: FrameType | None, traceback: Any) -> None:
        stopping.stop(frame or sys._getframe(1), stopping.exception_for(traceback))
