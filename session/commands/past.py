"""The commands that ask a recording. Their rows are wide, so they get the whole screen."""

from dbgtui.session.base.model import PERSON
from dbgtui.session.commands.context import CommandContext
from dbgtui.session.past.calls import CallFilter


async def why(context: CommandContext, path: str) -> None:
    session = context.session
    rows = await session.past.why(PERSON, session.inspector.selection, path)
    context.display.show_text(f"Why {path}", "\n".join(rows))


async def history(context: CommandContext, path: str) -> None:
    session = context.session
    rows = await session.past.history(PERSON, session.inspector.selection, path)
    context.display.show_text(f"Every write to {path}", "\n".join(rows))


async def calls(context: CommandContext, text: str) -> None:
    wanted = CallFilter(under=text) if text.startswith("@") else CallFilter(function=text or None)
    context.display.show_text("Calls", "\n".join(await context.session.past.calls(PERSON, wanted)))


async def compare(context: CommandContext, _: str) -> None:
    rows = await context.session.past.compare(PERSON)
    context.display.show_text("What only this run did", "\n".join(rows))
