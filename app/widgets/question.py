"""The box that shows an agent's request for permission.

The box never takes the focus, so that a key meant for something else cannot answer yes.
"""

from collections.abc import Iterable

from dbgtui.app.styles import Span
from dbgtui.app.widgets.rows import WrappedLog
from dbgtui.app.widgets.session_widget import title
from dbgtui.session.base.events import PermissionsChanged
from dbgtui.session.gate.permissions import PermissionRequest
from dbgtui.session.session import Session

_MOST_ROWS = 10


class QuestionBox(WrappedLog):
    FOLLOWS = (PermissionsChanged,)

    def __init__(self, session: Session) -> None:
        super().__init__(session, classes="pane")
        self.shown: PermissionRequest | None = None

    def entries(self) -> Iterable[tuple[Span, ...]]:
        return [((f" {self.shown.agent_call.text}", "strong"),)] if self.shown else []

    async def catch_up(self) -> None:
        waiting = [
            request for request in self.session.gate.permissions.requests if request.answer is None
        ]
        self.shown = next(iter(waiting), None)
        self.display = self.shown is not None
        await super().catch_up()
        if self.shown:
            self.scroll_to_row(0)
            self.border_title = title(f"{self.shown.agent_call.actor.name} asks to run")
            more = " · it goes on below" if self.row_count > _MOST_ROWS else ""
            self.border_subtitle = f"Y allows · X refuses{more}"
