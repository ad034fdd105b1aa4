"""The status line: the program's state and place, and who else is here."""

import time

from textual.strip import Strip

from dbgtui.app.styles import Span
from dbgtui.app.widgets.session_widget import SessionWidget
from dbgtui.session.base.events import ActivityChanged, SelectionChanged, StateChanged
from dbgtui.session.base.text import size_text
from dbgtui.session.execution.state.states import State
from dbgtui.session.gate.control_mode import ControlMode
from dbgtui.session.session import Session

_PRESENCE_CHECK_SECONDS = 30


class StatusLine(SessionWidget):
    FOLLOWS = (StateChanged, SelectionChanged, ActivityChanged)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._state: list[Span] = []
        self._recorded = self._work = ""

    def show_work(self, question: str) -> None:
        """Name the question being answered, since the answer's pane may take seconds to open."""
        self._work = question
        self.refresh()

    def on_mount(self) -> None:
        self.set_interval(_PRESENCE_CHECK_SECONDS, self.refresh)
        self._clock = self.set_interval(1, self.fall_behind)

    async def catch_up(self) -> None:
        control = self.session.control
        run, stop = control.run, control.stop
        is_growing = control.state.is_moving and self.session.past.recording
        is_ticking = control.state is State.STARTING or is_growing
        (self._clock.resume if is_ticking else self._clock.pause)()
        badge = "running" if control.state.is_moving else "idle"
        details: list[Span] = [(run.launch.title, "plain")] if run else []
        if stop and run:
            badge = "failed" if stop.is_crash else "stopped"
            details = [
                (stop.failed_case or stop.cause, "plain"),
                (f" · {stop.frame.function} at ", "muted"),
                (self.session.sources.place_of(stop.frame), "strong"),
                (f" · thread {stop.thread.number}" if stop.thread.number > 1 else "", "muted"),
                (f" · {stop.process.name}" if control.programs.names_processes else "", "muted"),
                (f"  {stop.detail}", "error"),
            ]
        elif run and run.ending:
            badge = "failed" if run.ending.failed else "idle"
            whose = f"{run.name} " if control.programs.are_several else ""
            details = [(whose + run.ending.text, "plain"), (" · R restarts", "muted")]
        elif run and (run.progress or control.state is State.STARTING):
            seconds = time.monotonic() - run.started
            is_slow_start = control.state is State.STARTING and seconds >= 1
            clock = f" {seconds:.0f} s" if is_slow_start else ""
            details.append((f" · {run.progress or 'starting'}…{clock} · Ctrl-C stops", "muted"))
        elif control.state is State.RUNNING:
            details.append((" · p pauses", "muted"))
        state: Span = (f" {control.state.upper()} ", badge)
        if stop and stop.position is not None:
            state = (" THE PAST ", "past")
            details += [(" · the program runs on", "muted")] if run and run.state.is_moving else []
        self._state, past = [state, (" ", "plain"), *details], self.session.past
        self._recorded = f"  rec {size_text(await past.size())}" if past.recording else ""

    def line(self, y: int) -> Strip:
        spans: list[Span] = [(f"  {self._work}…" if self._work else "", "here")]
        spans.append((self._recorded, "muted"))
        if (programs := self.session.programs).are_several:
            spans.append((f"  P: {len(programs.runs)} programs", "muted"))
        if self.session.control.into_libraries:
            spans.append(("  steps enter libraries", "muted"))
        if any(not message.readers for message in self.session.pairing.messages):
            spans.append(("  ✉ undelivered", "here"))
        if (mode := self.session.gate.permissions.mode) is not ControlMode.DRIVE:
            spans.append((f"  agents {mode}", "here"))
        spans += [(f"  ● {who.name}", "agent") for who in self.session.gate.agents]
        right = self.text_styles.strip([*spans, (" ", "plain")], "bar").crop(
            0, self.size.width // 2
        )
        left = self.text_styles.fitted(self._state, self.size.width - right.cell_length, "bar")
        return Strip.join([left, right])
