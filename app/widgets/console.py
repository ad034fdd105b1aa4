"""The console's transcript: the person's commands, and everyone's expressions."""

import textwrap
from collections import deque
from collections.abc import Sequence

from rich.cells import chop_cells

from dbgtui.app.highlight import value_spans
from dbgtui.app.inks import Span
from dbgtui.app.widgets.rows import Log
from dbgtui.session.events import Answered, Event
from dbgtui.session.model import PERSON, Actor
from dbgtui.session.session import Session
from dbgtui.session.text import clip, visible_lines

_MAX_ROWS = 5_000
_MAX_TEXT = 20_000


class Transcript(Log, can_focus=False):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._rows: deque[Sequence[Span]] = deque(maxlen=_MAX_ROWS)

    def _notice(self, event: Event) -> None:
        if isinstance(event, Answered):
            if event.actor != PERSON:
                self.add_question(event.actor, event.question)
            # The person's own failures come back as errors of the line that was typed.
            if event.answer and not (event.failed and event.actor == PERSON):
                self.add_answer(event.answer, "error" if event.failed else None)

    def add_question(self, actor: Actor, text: str) -> None:
        lead: Span = (f"{actor.name} ❯ ", "agent") if actor.is_agent else ("❯ ", "person")
        self._add(lead, text, "plain")

    def add_answer(self, text: str, ink: str | None) -> None:
        """Without an ink, the text is coloured as a value."""
        self._add(("  ", "plain"), text, ink)

    def _add(self, lead: Span, text: str, ink: str | None) -> None:
        width = max(20, self.page_size.width - len(lead[0]) - 1)
        for line in visible_lines(clip(text, _MAX_TEXT)):
            for piece in _wrap(line, width, by_words=ink is not None):
                self._rows.append([lead, *([(piece, ink)] if ink else value_spans(piece))])
                lead = (" " * len(lead[0]), "plain")
        self.fall_behind()

    async def catch_up(self) -> None:
        self.set_row_count(len(self._rows))

    def row(self, index: int) -> Sequence[Span]:
        return self._rows[index]


def _wrap(line: str, width: int, *, by_words: bool) -> list[str]:
    """Break a line without losing a character: a value is shown exactly."""
    parts = textwrap.wrap(line, width, drop_whitespace=False) if by_words else [line]
    return [piece for part in parts for piece in chop_cells(part, width)] or [""]
