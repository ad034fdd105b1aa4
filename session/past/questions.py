"""The modules that work out answers. Most sessions ask nothing, so each loads at its first use."""

from typing import TYPE_CHECKING

from dbgtui.session.base.deferred import deferred

__all__ = [
    "calls", "compare", "failure", "history", "objects", "one_call", "paths", "subjects", "tables",
    "why", "writes",
]  # fmt: skip

if TYPE_CHECKING:
    from dbgtui.session.past import calls, compare, failure, history, objects, one_call, tables, why
    from dbgtui.session.recording.flow import paths, subjects, writes
else:
    calls, compare, failure, history, objects, one_call, tables, why = (
        deferred(f"dbgtui.session.past.{name}")
        for name in (
            "calls",
            "compare",
            "failure",
            "history",
            "objects",
            "one_call",
            "tables",
            "why",
        )
    )
    paths, subjects, writes = (
        deferred(f"dbgtui.session.recording.flow.{name}")
        for name in ("paths", "subjects", "writes")
    )
