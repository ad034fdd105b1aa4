"""The console's transcript: the person's commands, everyone's expressions, failures and notices."""

from collections import deque
from collections.abc import Iterable

from dbgtui.app.highlight import value_spans
from dbgtui.app.styles import Span
from dbgtui.app.widgets.rows import WrappedLog
from dbgtui.session.base.events import Answered, Event, StateChanged
from dbgtui.session.base.model import PERSON, Actor
from dbgtui.session.base.text import clip, visible_lines
from dbgtui.session.commands.console import Console
from dbgtui.session.execution.state.process import Stop
from dbgtui.session.session import Session

_MAX_LINES = 1_000
_MAX_TEXT = 100_000
_DIFF_STYLES = {"- ": "error", "+ ": "string", "? ": "number"}


class Transcript(WrappedLog, can_focus=False):
    def __init__(self, session: Session, language: Console) -> None:
        super().__init__(session)
        self._language = language
        self._lines: deque[tuple[Span, ...]] = deque(maxlen=_MAX_LINES)
        self._last_trouble: object = None

    def entries(self) -> Iterable[tuple[Span, ...]]:
        return self._lines

    def on_mount(self) -> None:
        self._tell_of_trouble()

    def notice(self, event: Event) -> None:
        if isinstance(event, StateChanged):
            self._tell_of_trouble()
        elif isinstance(event, Answered):
            if event.actor != PERSON:
                self.add_question(event.actor, event.question)
            # The person's own failures come back as errors of the line that was typed.
            if event.answer and not (event.failed and event.actor == PERSON):
                style = "plain" if self._language.speaks_windbg else None
                self.add_answer(event.answer.removesuffix("\n"), "error" if event.failed else style)

    def _tell_of_trouble(self) -> None:
        """Show an exception or a failure in full, since the status line has room only for its
        start."""
        run = self.session.control.run
        trouble = run and (run.stop or run.ending)
        if run and trouble and trouble is not self._last_trouble:
            self._last_trouble = trouble
            if run.stop and run.stop.test:
                self._tell_of_failure(run.stop)
            elif run.stop and run.stop.detail:
                self.add_answer(run.stop.detail, "error")
            elif run.ending and run.ending.failed:
                self.add_answer(run.ending.text, "error")

    def _tell_of_failure(self, stop: Stop) -> None:
        self.add_answer(f"{stop.failed_case}; K runs it alone, recorded", "strong")
        for number, line in enumerate(stop.detail.split("\n")):
            style = _DIFF_STYLES.get(line.lstrip()[:2], "plain") if number else "error"
            self.add_answer(line, style)

    def add_question(self, actor: Actor, text: str, *, goes_on: bool = False) -> None:
        lead: Span = (f"{actor.name} ❯ ", "agent") if actor.is_agent else ("❯ ", "person")
        self._add(("… ", "person") if goes_on else lead, text, "plain")

    def add_answer(self, text: str, style: str | None) -> None:
        """Add an answer. If no style is given, the text is coloured as a value."""
        self._add(("  ", "plain"), text, style)

    def add_notice(self, text: str) -> None:
        self._add(("· ", "here"), text, "plain")

    def _add(self, lead: Span, text: str, style: str | None) -> None:
        for line in visible_lines(clip(text, _MAX_TEXT)):
            self._lines.append((lead, *([(line, style)] if style else value_spans(line))))
            lead = ("  ", "plain")
        self.fall_behind()
