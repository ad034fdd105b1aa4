"""The pieces that replies are made of. An agent pays for each character."""

import re
from collections.abc import Iterable, Sequence

from dbgtui.session.base.model import Frame, Instruction, Page
from dbgtui.session.base.text import clip, plural, visible
from dbgtui.session.execution.state.output import Output
from dbgtui.session.execution.state.process import Stop
from dbgtui.session.execution.state.snapshot import Value
from dbgtui.session.execution.state.states import State
from dbgtui.session.inspection.locks import lock_waits
from dbgtui.session.session import Session

SHORT_VALUE = 160
LONG_VALUE = 8_000
_SOURCE_WIDTH = 240
_OUTPUT_WIDTH = 500
_LISTED_THREADS = 40
_EVIDENT_TYPES = {"", "list", "set", "dict", "tuple", "str", "bytes", "string"}
_LITERAL = re.compile(r"-?[\d.]+(e[-+]?\d+)?|None|[Tt]rue|[Ff]alse|null|undefined")


def assignment(value: Value, limit: int = SHORT_VALUE) -> str:
    """Write `name = value`, and add the type where the value does not show it."""
    variable = value.variable
    is_evident = (
        variable.type in _EVIDENT_TYPES
        or variable.type in variable.value[:limit]
        or _LITERAL.fullmatch(variable.value)
    )
    kind = "" if is_evident else f" ({clip(variable.type, 60)})"
    text = f"{clip(variable.name, limit)} = {clip(variable.value, limit)}{kind}"
    return visible(text + variable.caveat)


def labelled(label: str, items: Sequence[str]) -> list[str]:
    """Write items behind a label: on its line if they are short, or else one to a line."""
    if not items:
        return []
    if len(items) == 1 or sum(map(len, items)) <= 90:
        return [f"{label}: {'; '.join(items)}"]
    return [f"{label}:", *(f"  {item}" for item in items)]


def listing(page: Page[Value], path: str | None) -> list[str]:
    """Write a page of variables, and say how to get the next."""
    lines = [assignment(value) for value in page.items if not value.variable.is_definition]
    if names := [value.variable.name for value in page.items if value.variable.is_definition]:
        lines.append(f"(defined or imported: {clip(', '.join(names), 400)})")
    if page.remaining:
        which = f"path={path!r}, " if path else ""
        lines.append(f"… {page.remaining:,} more: variables({which}start={page.end})")
    return lines


def source_lines(text: Sequence[str], first: int, last: int, marked: int) -> list[str]:
    numbers = range(max(1, first), min(len(text), last) + 1)
    width = len(str(numbers.stop - 1))
    return [
        f"{'→' if number == marked else ' '} {number:>{width}} "
        + visible(clip(text[number - 1].expandtabs(4), _SOURCE_WIDTH)).rstrip()
        for number in numbers
    ]


def instruction_lines(listing: Sequence[Instruction], marked: int | None) -> list[str]:
    lines = []
    for instruction in listing:
        lines += [f"{instruction.symbol}:"] if instruction.symbol else []
        marker = "→" if instruction.address == marked else " "
        lines.append(f"{marker} {instruction.address:#x} {instruction.text}")
    return lines


def frame_line(session: Session, frame: Frame) -> str:
    return visible(f"{frame.function} at {session.sources.place_of(frame)}")


def stack_lines(session: Session, page: Page[Frame]) -> list[str]:
    return [
        f"#{index} {frame_line(session, frame)}"
        for index, frame in enumerate(page.items, page.start)
    ]


def output_lines(output: Output, indexes: Iterable[int]) -> list[str]:
    return [clip(output.plain(index).rstrip(), _OUTPUT_WIDTH) for index in indexes]


def last_output(output: Output, wanted: range, limit: int) -> str:
    """Return the last of the wanted lines, in at most about `limit` characters."""
    lines: list[str] = []
    for index in reversed(range(max(wanted.start, output.first), wanted.stop)):
        if limit <= 0:
            break
        lines.append(clip(output.plain(index).rstrip(), limit))
        limit -= len(lines[-1]) + 1
    if len(lines) < len(wanted):
        lines.append(f"… {plural(len(wanted) - len(lines), 'earlier line')} left out")
    return "\n".join(reversed(lines))


async def thread_lines(session: Session) -> list[str]:
    threads = await session.control.threads()
    lines = []
    for thread, name in list(threads.items())[:_LISTED_THREADS]:
        line, stop = f"{thread.number} {visible(name)}", thread.process.stop
        if session.programs.names_processes:
            line += f" in {thread.process.name}"
        if stop and stop.thread == thread:
            line += f" ({stop.cause} at {session.sources.place_of(stop.frame)})"
        elif thread.process.state is State.RUNNING:
            line += " (running)"
        lines.append(line)
    if len(threads) > _LISTED_THREADS:
        lines.append(f"… {plural(len(threads) - _LISTED_THREADS, 'more thread')}")
    return lines


async def lock_lines(stop: Stop) -> list[str]:
    waits = await lock_waits(stop)
    tasks = (
        {stop.thread_of(task): f"task {task.name}" for task in await stop.tasks()} if waits else {}
    )
    names = {thread: tasks.get(thread, f"thread {thread.number}") for thread in waits}
    return [visible(f"{names[thread]} {wait.text}") for thread, wait in waits.items()]


def ends_of(lines: list[str], room: int, noun: str) -> list[str]:
    """Keep as many of the first and the last lines as fit, and say how many are left out."""
    kept = len(lines)
    while (
        kept > 2 and sum(len(line) + 1 for line in lines[: kept // 2] + lines[-kept // 2 :]) > room
    ):
        kept = kept * 9 // 10
    if kept == len(lines):
        return lines
    head, tail = lines[: kept // 2], lines[-kept // 2 :]
    return [*head, f"… {plural(len(lines) - len(head) - len(tail), noun)} left out", *tail]
