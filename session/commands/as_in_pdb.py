"""The commands that exist because pdb has them, such as `where`, `list` and `until`."""

import re

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON, Move
from dbgtui.session.commands.context import CommandContext, number
from dbgtui.session.inspection.pretty import pretty
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.source.locations import Line
from dbgtui.session.source.outline import function_around

_LISTED_LINES = 11
_MOST_FRAMES = 200


async def where(context: CommandContext, _: str) -> str:
    at, sources = context.session.inspector.selected(), context.session.sources
    frames = reversed(list(enumerate((await at.stack(0, _MOST_FRAMES)).items)))
    return "\n".join(
        f"{'>' if index == at.index else ' '} {index} {frame.function} at {sources.place_of(frame)}"
        for index, frame in frames
    )


async def _source_of(context: CommandContext, at: Viewpoint) -> list[str]:
    path = at.frame.path
    return list(context.session.sources.lines(path) if path else await at.source_lines())


def _listing(source: list[str], lines: range, current: int) -> str:
    shown = range(max(lines.start, 1), min(lines.stop, len(source) + 1))
    rows = (f"{n:>3} {'->' if n == current else '  '} {source[n - 1]}".rstrip() for n in shown)
    return "\n".join(rows) or "[EOF]"


async def list_lines(context: CommandContext, text: str) -> str:
    """List source lines. Without an argument, go on where this frame's last listing ended."""
    at, console = context.session.inspector.selected(), context.console
    given = [number(part.strip()) for part in text.split(",") if text not in ("", ".")]
    first = (given[0] if given else at.frame.line) - _LISTED_LINES // 2
    if not text and console.listed and console.listed[0] == at:
        first = console.listed[1]
    lines = range(max(first, 1), max(first, 1) + _LISTED_LINES)
    if len(given) > 1:
        lines = range(given[0], given[1] + 1 + (given[0] if given[1] < given[0] else 0))
    console.listed = at, lines.stop
    return _listing(await _source_of(context, at), lines, at.frame.line)


async def list_function(context: CommandContext, _: str) -> str:
    at = context.session.inspector.selected()
    source = await _source_of(context, at)
    return _listing(source, function_around(source, at.frame), at.frame.line)


async def arguments(context: CommandContext, _: str) -> str:
    """List the function's arguments.

    Debuggers do not say which locals are arguments, so the names are read from the function's head
    in the source.
    """
    at = context.session.inspector.selected()
    source = await _source_of(context, at)
    lines = function_around(source, at.frame)
    head = " ".join(source[lines.start - 1 : lines.stop]).partition("(")[2]
    while (inner := re.search(r"\([^()]*\)|\[[^][]*\]", head)) and ")" not in head[: inner.start()]:
        head = head[: inner.start()] + head[inner.end() :]
    parts = (re.split("[:=]", parameter)[0] for parameter in head.partition(")")[0].split(","))
    names = [words[-1] for part in parts if (words := re.findall(r"\w+", part))]
    values = {local.variable.name: local.variable.value for local in (await at.locals()).items}
    is_function = at.frame.function != "<module>"
    listed = [f"{name} = {values[name]}" for name in names if name in values and is_function]
    return "\n".join(listed) or "It has no arguments."


async def pretty_print(context: CommandContext, text: str) -> str:
    inspector = context.session.inspector
    return pretty(await inspector.whole_text(PERSON, inspector.selected(), text), 60)


async def break_once(context: CommandContext, text: str) -> str:
    location, _, condition = text.partition(" if ")
    breakpoints = context.session.breakpoints
    added = await breakpoints.set(PERSON, context.location(location), condition=condition)
    added.is_once = True
    return f"{breakpoints.describe(added)}, once"


async def until(context: CommandContext, text: str) -> None:
    """Run to a later line of the function, and so out of a loop. If there is none, step out."""
    session, at = context.session, context.session.inspector.selected()
    source = await _source_of(context, at)
    first = number(text) if text else at.frame.line + 1
    later = range(first, function_around(source, at.frame).stop)
    line = next((n for n in later if source[n - 1].strip()[:1] not in ("", "#")), None)
    if line and at.frame.path:
        await session.control.resume(PERSON, Line(at.frame.path, line))
    else:
        await session.control.step(PERSON, Move.OUT, at.thread)


async def list_breakpoints(context: CommandContext, _: str) -> str:
    breakpoints = context.session.breakpoints
    if not (lines := [breakpoints.describe(breakpoint) for breakpoint in breakpoints]):
        raise DebugError("No breakpoint is set; write b 12, or b app.py:12.")
    return "\n".join(lines)
