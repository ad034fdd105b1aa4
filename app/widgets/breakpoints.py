"""The list of breakpoints."""

from collections.abc import Sequence

from textual.binding import Binding

from dbgtui.app.styles import Span
from dbgtui.app.widgets.rows import CommandRequested, CursorRows
from dbgtui.session.base.events import BreakpointsChanged
from dbgtui.session.breakpoints.breakpoint import Breakpoint
from dbgtui.session.session import Session
from dbgtui.session.source.locations import Line


def marker_of(breakpoint: Breakpoint) -> Span:
    binding, spec = breakpoint.binding, breakpoint.spec
    if not breakpoint.enabled:
        return "○", "muted"
    if binding and not binding.bound:
        return "◌", "error"
    sign = "◆" if spec.log_message else "◐" if spec.condition or spec.hit_condition else "●"
    return sign, "agent" if breakpoint.owner.is_agent else "error"


class BreakpointList(CursorRows):
    FOLLOWS = (BreakpointsChanged,)
    BORDER_TITLE = "Breakpoints"
    HINTS = [("Space", "On/off"), ("e", "Edit"), ("x", "Remove")]
    BINDINGS = [
        Binding("space", "switch", "On/off"),
        Binding("e", "run('condition')", "Edit"),
        Binding("x,delete", "run('delete')", "Remove"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session, classes="pane")
        self.placeholder = "b sets one at the cursor"
        self._breakpoints: list[Breakpoint] = []

    async def catch_up(self) -> None:
        self._breakpoints = list(self.session.breakpoints)
        self.set_row_count(len(self._breakpoints))
        self.set_class(not self._breakpoints, "-empty")

    def row(self, index: int) -> Sequence[Span]:
        breakpoint = self._breakpoints[index]
        details: list[Span] = [
            (
                self.session.breakpoints.place_of(breakpoint),
                "plain" if breakpoint.enabled else "muted",
            ),
            (breakpoint.trouble, "error"),
            (breakpoint.terms, "builtin"),
            (f"×{breakpoint.hits:,}" if breakpoint.hits else "", "muted"),
            (breakpoint.owner.name if breakpoint.owner.is_agent else "", "agent"),
        ]
        spans = [(" ", "plain"), marker_of(breakpoint), (f" {breakpoint.id}", "muted")]
        return [*spans, *((f" {text}", style) for text, style in details if text)]

    def chosen(self, index: int) -> None:
        if isinstance(place := self._breakpoints[index].location, Line):
            self.post_message(CommandRequested(f":open {place.path}:{place.line}"))

    def clicked(self, index: int, column: int) -> None:
        if column < 3:
            self.action_switch()
        else:
            self.chosen(index)

    def action_switch(self) -> None:
        if self._breakpoints:
            self.action_run("disable" if self._breakpoints[self.cursor].enabled else "enable")

    def action_run(self, command: str) -> None:
        if self._breakpoints:
            self.post_message(CommandRequested(f":{command} {self._breakpoints[self.cursor].id}"))
