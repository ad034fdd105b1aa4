"""The requests that set breakpoints."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import Any

from ..inspection.inspection import Inspection
from ..stopping.debugger import Debugger
from ..stopping.hits import Terms
from ..stopping.watchpoints import Watchpoint

_FIRST_OWN_ID = 1_000_000
"""dbgtui gives its breakpoints their ids. A breakpoint without one gets an id from here on."""


class BreakpointRequests:
    def __init__(self, debugger: Debugger, inspection: Callable[[], Inspection]) -> None:
        self._debugger = debugger
        self._breakpoints = debugger.breakpoints
        self._inspection = inspection
        self._ids = count(_FIRST_OWN_ID)

    def handlers(self) -> dict[str, Callable[[dict[str, Any]], Any]]:
        """`changeBreakpoints` and `addWatchpoint` are ours. DAP can only replace a whole file's
        set."""
        return {
            "setBreakpoints": self._set_lines,
            "setFunctionBreakpoints": self._set_functions,
            "setExceptionBreakpoints": self._set_exceptions,
            "changeBreakpoints": self._change,
            "addWatchpoint": self._add_watchpoint,
        }

    def _set_lines(self, given: dict[str, Any]) -> dict[str, Any]:
        path = given["source"]["path"]
        added = [{**wanted, "path": path} for wanted in given.get("breakpoints", ())]
        return self._change({"remove": self._breakpoints.ids_in(path), "add": added})

    def _set_functions(self, given: dict[str, Any]) -> dict[str, Any]:
        return self._change(
            {"remove": self._breakpoints.function_ids(), "add": given["breakpoints"]}
        )

    def _change(self, given: dict[str, Any]) -> dict[str, Any]:
        for number in given["remove"]:
            self._breakpoints.remove(number)
            self._debugger.watchpoints.remove(number)
        answers = []
        for added in given["add"]:
            wanted = {"id": next(self._ids), **added}
            if "path" in wanted:
                answers.append(self._breakpoints.add_line(wanted["path"], wanted))
            elif "exception" in wanted:
                answers.append(self._breakpoints.add_exception(wanted))
            else:
                answers.append(self._breakpoints.add_function(wanted))
        self._debugger.note_new_breakpoints()
        return {"breakpoints": answers}

    def _add_watchpoint(self, given: dict[str, Any]) -> None:
        shown, ident = self._inspection().frame(given["frameId"])
        watchpoint = Watchpoint(given["expression"], shown.frame, Terms(given))
        self._debugger.watchpoints.by_id[given["id"]] = watchpoint
        thread = self._debugger.stops.thread(ident)
        if thread.position and (top := thread.position.frame):
            thread.last_line = id(top), top.f_lineno
        self._debugger.note_new_breakpoints()

    def _set_exceptions(self, given: dict[str, Any]) -> None:
        self._breakpoints.exception_filters = given["filters"]
        self._debugger.note_new_breakpoints()
