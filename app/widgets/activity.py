"""The activity pane, which lists what the person, the agents and the debugger have done."""

from collections.abc import Iterable
from itertools import islice

from dbgtui.app.styles import Span
from dbgtui.app.widgets.rows import WrappedLog
from dbgtui.session.base.events import ActivityChanged
from dbgtui.session.base.model import DEBUGGER, PERSON
from dbgtui.session.base.text import clip
from dbgtui.session.gate.activity import Activity, Effect
from dbgtui.session.session import Session

_SHOWN = 500


class ActivityLog(WrappedLog):
    FOLLOWS = (ActivityChanged,)
    IS_MINOR = True
    BORDER_TITLE = "Activity"

    def __init__(self, session: Session) -> None:
        super().__init__(session, classes="pane -hidden")
        self.placeholder = "what you and agents do shows here"

    def entries(self) -> Iterable[tuple[Span, ...]]:
        return map(_spans, reversed(list(islice(reversed(self.session.gate.log), _SHOWN))))


def _spans(entry: Activity) -> tuple[Span, ...]:
    who: Span = (f" {entry.actor.name} ", "agent")
    if entry.actor == PERSON:
        who = (" you ", "person")
    elif entry.actor == DEBUGGER:
        who = (" · ", "faint")
    is_minor = entry.effect is Effect.READS or entry.actor == DEBUGGER
    is_said = entry.effect is Effect.SAYS
    outcome = f" → {clip(entry.outcome, 80)}" if entry.outcome else ""
    return (
        who,
        (
            clip(entry.text, 2_100 if is_said else 300),
            "strong" if is_said else "muted" if is_minor else "plain",
        ),
        (outcome, "muted"),
    )
