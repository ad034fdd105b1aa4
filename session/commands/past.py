"""The commands that ask a recording, and that move through it."""

import functools
from collections.abc import Awaitable, Callable

from dbgtui.session.base.files import expanded
from dbgtui.session.base.model import PERSON, Move
from dbgtui.session.commands import running
from dbgtui.session.commands.context import CommandContext
from dbgtui.session.past.call_filter import CallFilter
from dbgtui.session.past.why_question import WhyQuestion

Handler = Callable[[CommandContext, str], Awaitable[str | None]]


def _offering_to_record(handler: Handler) -> Handler:
    @functools.wraps(handler)
    async def handle(context: CommandContext, text: str) -> str | None:
        run = context.session.control.run
        if run is None or run.recorded or not run.backend.can_record:
            return await handler(context, text)
        if await context.display.confirm("This run is not recorded. Restart it, and record?"):
            await record(context, "")
        return None

    return handle


async def record(context: CommandContext, packages: str) -> None:
    included = {"include": packages.split()} if packages else {}
    await context.session.control.restart(PERSON, None, record=True, **included)


@_offering_to_record
async def why(context: CommandContext, path: str) -> None:
    session = context.session
    rows = await session.past.why(PERSON, session.inspector.selection, WhyQuestion(path))
    context.display.show_answer(f"Why {path}", rows)


@_offering_to_record
async def history(context: CommandContext, path: str) -> None:
    session = context.session
    rows = await session.past.history(PERSON, session.inspector.selection, path)
    context.display.show_answer(f"Every write to {path}", rows)


@_offering_to_record
async def calls(context: CommandContext, text: str) -> None:
    wanted = CallFilter(under=text) if text.startswith("@") else CallFilter(function=text or None)
    context.display.show_answer("Calls", await context.session.past.calls(PERSON, wanted))


@_offering_to_record
async def compare(context: CommandContext, file: str) -> None:
    to = context.session.sources.folder / expanded(file) if file else None
    rows = await context.session.past.compare(PERSON, to)
    context.display.show_answer("What only this run did", rows)


@_offering_to_record
async def loop(context: CommandContext, _: str) -> None:
    session, cursor = context.session, context.display.cursor
    at = session.inspector.selected()
    line = cursor.line if cursor and cursor.path == at.frame.path else at.frame.line
    rows = await session.past.rounds(PERSON, at, line)
    context.display.show_answer("The loop, as each round left it", rows)


@_offering_to_record
async def go_to(context: CommandContext, position: str) -> None:
    await context.session.travel.go_to(PERSON, position)


@_offering_to_record
async def present(context: CommandContext, _: str) -> None:
    await context.session.travel.go_to(PERSON, "@now")


@_offering_to_record
async def reverse(context: CommandContext, text: str) -> None:
    to = context.location(text) if text else None
    await context.session.travel.run(PERSON, to, backward=True)


def step_back(move: Move) -> Handler:
    @_offering_to_record
    async def step(context: CommandContext, text: str) -> None:
        await running.step(move, context, text)

    return step


@_offering_to_record
async def save(context: CommandContext, file: str) -> str:
    path = context.session.sources.folder / expanded(file)
    await context.session.past.save(PERSON, path)
    return f"Saved. dbgtui --dump {file} opens it."
