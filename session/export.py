"""The investigation as Markdown. Text from others stands in code spans, so it is never markup."""

import re
import time

from dbgtui.session.base.masking import masked
from dbgtui.session.base.text import visible, visible_lines
from dbgtui.session.execution.state.timeline import StopRecord, Timeline
from dbgtui.session.session import Session


def _fence_for(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _inline(text: str) -> str:
    fence = _fence_for(text, 1)
    padding = " " if "`" in text or not text.strip() else ""
    return f"{fence}{padding}{visible(text)}{padding}{fence}"


def _block(lines: list[str]) -> str:
    text = "\n".join(piece for line in lines for piece in visible_lines(line))
    return f"{_fence_for(text, 3)}text\n{text}\n{_fence_for(text, 3)}"


def _stop(timeline: Timeline, record: StopRecord) -> str:
    before = timeline.before(record)
    earlier = (before.locals if before else None) or {}
    line = record.source[record.frame.line - 1 : record.frame.line]
    lines = [
        *filter(None, [record.detail]),
        *(f"→ {text.strip()}" for text in line),
        *(f"{n} = {text}" for n, text in (record.locals or {}).items() if earlier.get(n) != text),
    ]
    heading = f"### Stop {record.number}: {_inline(f'{record.frame.function} at {record.place}')}"
    how = f"{record.cause}, after {_inline(f'{record.move.actor.name} {record.move.text}')}"
    return "\n\n".join([heading, how, _block(lines)] if lines else [heading, how])


def as_markdown(session: Session) -> str:
    pairing, run = session.pairing, session.control.run
    sections = [
        (record.time, _stop(session.timeline, record)) for record in session.timeline.records
    ]
    sections += [
        (
            note.entry.time,
            f"**Note** from {_inline(note.author.name)}\n\n{_block([note.entry.text])}",
        )
        for note in pairing.notes
    ]
    sections += [
        (
            message.entry.time,
            "**Message** from the person\n\n"
            + _block([message.text, *filter(None, [message.context])]),
        )
        for message in pairing.messages
    ]
    parts = [
        f"# Debugging {_inline(run.launch.title) if run else 'nothing'}",
        f"Exported on {time.strftime('%Y-%m-%d at %H:%M')}. Each stop has the locals that changed.",
        *(text for _, text in sorted(sections)),
        *([f"The end: {_inline(run.ending.text)}"] if run and run.ending else []),
    ]
    text = "\n\n".join(parts) + "\n"
    return masked(text) if pairing.masks_secrets else text
