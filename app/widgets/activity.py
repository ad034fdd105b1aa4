"""Who did what."""

from collections.abc import Sequence

from dbgtui.app.inks import Span
from dbgtui.app.widgets.rows import Log
from dbgtui.session.activity import Effect
from dbgtui.session.events import ActivityChanged
from dbgtui.session.model import DEBUGGER, PERSON
from dbgtui.session.session import Session


class ActivityLog(Log):
    FOLLOWS = (ActivityChanged,)
    BORDER_TITLE = "Activity"

    def __init__(self, session: Session) -> None:
        super().__init__(session, classes="pane")
        self.placeholder = "what you and agents do shows here"

    async def catch_up(self) -> None:
        self.set_row_count(len(self.session.gate.log))

    def row(self, index: int) -> Sequence[Span]:
        entry = self.session.gate.log[index]
        who: Span = (f" {entry.actor.name} ", "agent")
        if entry.actor == PERSON:
            who = (" you ", "person")
        elif entry.actor == DEBUGGER:
            who = (" · ", "faint")
        is_minor = entry.effect is Effect.READS or entry.actor == DEBUGGER
        outcome = f" → {entry.outcome}" if entry.outcome else ""
        return [who, (entry.text, "muted" if is_minor else "plain"), (outcome, "muted")]
