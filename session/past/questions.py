"""The modules that work out answers. Most sessions ask nothing, so each loads at its first use."""

from typing import TYPE_CHECKING

from dbgtui.session.base.deferred import deferred

__all__ = [
    "calls",
    "compare",
    "effects",
    "failure",
    "hangs",
    "history",
    "hits_and_rounds",
    "objects",
    "one_call",
    "paths",
    "subjects",
    "why",
    "writes",
]  # fmt: skip

if TYPE_CHECKING:
    from dbgtui.session.past import (
        calls,
        compare,
        effects,
        failure,
        hangs,
        history,
        hits_and_rounds,
        objects,
        one_call,
        why,
    )
    from dbgtui.session.recording.flow import paths, subjects, writes
else:
    for name in __all__:
        room = "recording.flow" if name in ("paths", "subjects", "writes") else "past"
        globals()[name] = deferred(f"dbgtui.session.{room}.{name}")
