"""The commands for working with an agent."""

import time

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded
from dbgtui.session.base.model import PERSON
from dbgtui.session.commands.context import CommandContext
from dbgtui.session.export import as_markdown
from dbgtui.session.gate.control_mode import ControlMode

_MEANINGS = {
    ControlMode.DRIVE: "Agents may do anything.",
    ControlMode.ASK: "Agents must ask before they change anything or run code.",
    ControlMode.WATCH: "Agents may only read.",
}


async def say(context: CommandContext, text: str) -> None:
    await context.session.pairing.say(text)


async def control(context: CommandContext, text: str) -> str:
    modes, now = list(ControlMode), context.session.gate.permissions.mode
    if text not in ("", *modes):
        raise DebugError("Write :control drive, ask or watch, or :control alone for the next.")
    mode = ControlMode(text) if text else modes[(modes.index(now) + 1) % len(modes)]
    await context.session.pairing.set_control(mode)
    return f"{mode}: {_MEANINGS[mode]}"


async def allow(context: CommandContext, _: str) -> None:
    if (question := context.display.question) is None:
        raise DebugError("No agent is asking; there is nothing to allow.")
    context.session.gate.permissions.answer(question, True)


async def interrupt(context: CommandContext, _: str) -> None:
    if question := context.display.question:
        context.session.gate.permissions.answer(question, False)
    else:
        await context.session.pairing.interrupt()


async def note(context: CommandContext, text: str) -> None:
    await context.session.pairing.note(PERSON, text, context.display.cursor)


async def unpin(context: CommandContext, _: str) -> None:
    context.session.pairing.unpin_notes()


async def mask(context: CommandContext, text: str) -> str:
    if text not in ("on", "off"):
        raise DebugError("Write :mask on or :mask off.")
    await context.session.pairing.set_masking(text == "on")
    return f"Agents {'do not see' if text == 'on' else 'now see'} what looks like a credential."


async def export(context: CommandContext, text: str) -> str:
    name = text or time.strftime("investigation-%Y%m%d-%H%M%S.md")
    path = context.session.sources.folder / expanded(name)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(as_markdown(context.session))
    except OSError as error:
        raise DebugError(f"{name} cannot be written ({error.strerror}); name another.") from None
    return f"Wrote {path}."
