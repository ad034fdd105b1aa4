"""The investigation as Markdown. All that we did not write stands in code, so it stays text."""

import re
import time

from dbgtui.session.history import History, Moment
from dbgtui.session.masking import masked
from dbgtui.session.session import Session
from dbgtui.session.text import visible, visible_lines


def _fence_for(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _inline(text: str) -> str:
    fence = _fence_for(text, 1)
    padding = " " * ("`" in text or not text.strip())
    return f"{fence}{padding}{visible(text)}{padding}{fence}"


def _block(lines: list[str]) -> str:
    text = "\n".join(piece for line in lines for piece in visible_lines(line))
    return f"{_fence_for(text, 3)}text\n{text}\n{_fence_for(text, 3)}"


def _stop(history: History, moment: Moment) -> str:
    before = history.before(moment)
    earlier = (before.locals if before else None) or {}
    line = moment.source[moment.frame.line - 1 : moment.frame.line]
    lines = [
        *filter(None, [moment.detail]),
        *(f"→ {text.strip()}" for text in line),
        *(f"{n} = {text}" for n, text in (moment.locals or {}).items() if earlier.get(n) != text),
    ]
    heading = f"### Stop {moment.number}: {_inline(f'{moment.frame.function} at {moment.place}')}"
    how = f"{moment.cause}, after {_inline(f'{moment.move.actor.name} {moment.move.text}')}"
    return "\n\n".join([heading, how, *[_block(lines)] * bool(lines)])


def as_markdown(session: Session) -> str:
    pairing, run = session.pairing, session.control.run
    sections = [(moment.time, _stop(session.history, moment)) for moment in session.history.moments]
    sections += [
        (
            note.entry.time,
            f"**Note** from {_inline(note.author.name)}\n\n{_block([note.entry.text])}",
        )
        for note in pairing.notes
    ]
    sections += [
        (
            each.entry.time,
            f"**Message** from the person\n\n{_block([each.text, *filter(None, [each.context])])}",
        )
        for each in pairing.messages
    ]
    parts = [
        f"# Debugging {_inline(run.launch.title) if run else 'nothing'}",
        f"Exported on {time.strftime('%Y-%m-%d at %H:%M')}. Each stop has the locals that changed.",
        *(text for _, text in sorted(sections)),
        *([f"The end: {_inline(run.ending.text)}"] if run and run.ending else []),
    ]
    text = "\n\n".join(parts) + "\n"
    return masked(text) if pairing.masks_secrets else text
