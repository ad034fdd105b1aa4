"""The commands that look into the program, and those that speak to the debugger itself."""

import re

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON
from dbgtui.session.commands.context import CommandContext, number

_ASSIGNMENT = re.compile(r"""((?:"[^"]*"|'[^']*'|[^="'])+)=(.*)""")


async def shift_frame(direction: int, context: CommandContext, text: str) -> None:
    inspector = context.session.inspector
    now = inspector.selected()
    depth = (await now.stack()).total
    index = now.index + direction * (number(text) if text else 1)
    inspector.select(await inspector.viewpoint(now.thread, max(0, min(index, depth - 1))))


async def choose_frame(context: CommandContext, text: str) -> None:
    inspector = context.session.inspector
    inspector.select(await inspector.viewpoint(inspector.selected().thread, number(text)))


async def choose_thread(context: CommandContext, text: str) -> None:
    inspector = context.session.inspector
    inspector.select(await inspector.viewpoint(await inspector.thread(number(text))))


async def show_stops(context: CommandContext, _: str) -> None:
    if not context.session.timeline.records:
        raise DebugError("The program has not stopped yet; there are no stops to list.")
    context.display.show_stops()


async def evaluate(context: CommandContext, text: str) -> None:
    inspector = context.session.inspector
    await inspector.evaluate(PERSON, inspector.selected(), text)


async def assign(context: CommandContext, text: str) -> None:
    match = _ASSIGNMENT.fullmatch(text)
    path, expression = match.groups() if match else ("", "")
    if not (path.strip() and expression.strip()):
        raise DebugError("Write the variable and its new value, as in :set order.total = 12.")
    inspector = context.session.inspector
    at = inspector.selected()
    await inspector.assign(PERSON, at, await inspector.lookup(PERSON, at, path), expression.strip())


async def watch(context: CommandContext, text: str) -> None:
    await context.session.inspector.watch(PERSON, text)


async def unwatch(context: CommandContext, text: str) -> None:
    await context.session.inspector.unwatch(PERSON, text)


async def raw_command(context: CommandContext, text: str) -> None:
    await context.session.raw.command(PERSON, context.session.inspector.selected(), text)


async def windbg(context: CommandContext, text: str) -> None:
    if text:
        await context.console.windbg.run(text, timeout=None)
    else:
        context.console.switch_language()
        context.display.show_language()


async def raw_request(context: CommandContext, text: str) -> None:
    await context.session.raw.request(PERSON, text)
