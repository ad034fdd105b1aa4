"""The facts about a run that all parts of the cdb backend share."""

from collections.abc import Callable
from dataclasses import dataclass

from dbgtui.backends.targets.dumps import Dump
from dbgtui.session.backend.backend import RunListener
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.launch import Launch


@dataclass(frozen=True)
class CdbRun:
    listener: RunListener
    launch: Launch
    dump: Dump | None
    stop_on_entry: bool
    end: Callable[[Ending], None]
