"""The modules that work out answers. Most sessions ask nothing, so each loads at its first use."""

from typing import TYPE_CHECKING

from dbgtui.session.base.deferred import deferred

__all__ = ["calls", "compare", "history", "paths", "tables", "why", "writes"]

if TYPE_CHECKING:
    from dbgtui.session.past import calls, compare, history, tables, why
    from dbgtui.session.recording.flow import paths, writes
else:
    calls = deferred("dbgtui.session.past.calls")
    compare = deferred("dbgtui.session.past.compare")
    history = deferred("dbgtui.session.past.history")
    tables = deferred("dbgtui.session.past.tables")
    why = deferred("dbgtui.session.past.why")
    paths = deferred("dbgtui.session.recording.flow.paths")
    writes = deferred("dbgtui.session.recording.flow.writes")
