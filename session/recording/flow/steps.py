"""One link of a trail, and the links to an operation's operands."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from dbgtui.session.recording.run.effects import Effect
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.state.heap import (
    Iteration,
)
from dbgtui.session.recording.state.sources import (
    Source,
)
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.store.layout import Shape

_MOST_ELEMENTS = 12


@dataclass(frozen=True)
class Step:
    """One link back from a source: the same value elsewhere, or what it was made from."""

    same: Source | None = None
    """`same` is where the very same value was before."""
    operands: list[Source] = field(default_factory=list)
    """The operands are what the value was made from, if it was made here."""
    note: str = ""
    """The note is a whole clause that says why the trail ends or has a gap."""
    is_unknown: bool = False
    effects: list[Effect] = field(default_factory=list)
    """The program got the value through these effects."""
    is_inferred: bool = False
    """The operands may be those of an earlier evaluation, since the run between was dropped."""


def made_from(use: Use, note: str = "") -> Step:
    return Step(operands=list(_operands_of(use)), note=note)


def _operands_of(use: Use) -> Iterator[Source]:
    site = use.site
    if site.kind == "comprehension":
        element, iterable = site.operand(""), use.operand("iterable")
        events = (
            use.call.events([element], range(iterable.end, use.end)) if element and iterable else ()
        )
        firsts = itertools.islice(events, _MOST_ELEMENTS)
        yield from (
            Source(event.value, Use(event.site, use.call, event.place + 1)) for event in firsts
        )
        yield from [Source.of(iterable)] if iterable else []
        return
    since = -1
    for label, operand in use.operands:
        if label == "callee":
            owner = operand.operand("owner") if operand.site.kind == "attribute" else None
            birth = owner and copy_of(use.process, owner.value, use.end)
            if owner and not (birth and birth.shape in (Shape.MODULE, Shape.TYPE)):
                yield Source.of(owner)
        elif operand.site.kind in ("slice", "parts"):
            yield from _operands_of(operand)
        elif operand.event is None or operand.place > since:
            # A chain of comparisons may have stopped early, and left an earlier round's entries.
            if len(site.operands) > 2 and site.kind == "operator":
                since = max(since, operand.place)
            yield from _spread_generator(Source.of(operand), use)


def _spread_generator(source: Source, use: Use) -> list[Source]:
    """Replace a generator that is passed to `sum` or the like by what it has yielded."""
    birth = copy_of(use.process, source.value, use.end) if use.site.kind == "call" else None
    if birth is None or birth.shape != Shape.GENERATOR:
        return [source]
    iteration = Iteration(source, use.process, use.begin, use.end)
    items = map(iteration.nth, range(_MOST_ELEMENTS))
    return list(itertools.takewhile(bool, items)) or [source]  # type: ignore[arg-type]


def unrecorded(process: Process, name: str) -> str:
    """Return a note that a value is from unrecorded code, with the reason if that is known."""
    module = name.partition(":")[0]
    reason = next(
        (skipped.reason for skipped in process.unrecorded if skipped.name in (name, module)), ""
    )
    title = name.removeprefix("__main__:").replace(":", ".").lstrip("?._")
    return f"it comes from {title}, which is not recorded{f' since {reason}' if reason else ''}"
