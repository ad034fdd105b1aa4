"""The commands that set, edit and remove breakpoints."""

import re

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON
from dbgtui.session.breakpoints.breakpoint import Breakpoint
from dbgtui.session.commands.context import CommandContext
from dbgtui.session.source.locations import Exceptions, describe_location

_BREAK = re.compile(
    r"(?P<location>.*?:/.*?/|.*?)(?:(?:^|\s+)if\s+(?P<condition>.+?))?"
    r"(?:(?:^|\s+)hit\s+(?P<hit_condition>[=<>%]*\s*\w+))?(?:(?:^|\s+)log\s+(?P<log_message>.+))?",
    re.DOTALL,
)

_HIT_BEFORE_IF = re.compile(r"(\shit\s+[=<>%]*\s*\d+)(\s+if\s+.+?)(?=\s+log\s|$)")


async def toggle_breakpoint(context: CommandContext, text: str) -> str | None:
    breakpoints, location = context.session.breakpoints, context.location(text)
    if existing := breakpoints.at(location):
        await breakpoints.remove(PERSON, existing)
        return None
    added = await breakpoints.set(PERSON, location)
    warning = context.session.control.warning_for(location)
    return breakpoints.describe(added) + warning if added.trouble or warning else None


async def set_breakpoint(context: CommandContext, text: str) -> str:
    match = _BREAK.fullmatch(_HIT_BEFORE_IF.sub(r"\2\1", text))
    assert match, "every part of the pattern is optional"
    breakpoints = context.session.breakpoints
    added = await breakpoints.set(
        PERSON,
        context.location(match["location"]),
        condition=match["condition"],
        hit_condition=match["hit_condition"],
        log_message=match["log_message"],
        frame=at.frame if (at := context.session.inspector.selection) else None,
    )
    return breakpoints.describe(added) + context.session.control.warning_for(added.location)


async def edit_breakpoint(context: CommandContext, text: str) -> None:
    session, breakpoints = context.session, context.session.breakpoints
    existing = breakpoints.find(PERSON, text) if text else breakpoints.at(context.location(""))
    spec = existing.spec if existing else None
    location = spec.location if spec else context.location("")

    async def save(condition: str, hits: str, message: str) -> None:
        terms = {"condition": condition, "hit_condition": hits, "log_message": message}
        enabled = existing.enabled if existing else True
        frame = spec.frame if spec else None
        await breakpoints.set(PERSON, location, enabled=enabled, frame=frame, **terms)

    given = (spec.condition, spec.hit_condition, spec.log_message) if spec else (None, None, None)
    condition, hits, message = (str(each or "") for each in given)
    fields = {
        "Condition": (condition, "stop only where this is true"),
        "Hit count": (hits, "3, >=3 or %3"),
        "Log message": (message, "log this, with {expressions}, and go on"),
    }
    place = describe_location(location, session.sources)
    await context.display.fill_in(f"Breakpoint at {place}", fields, save)


async def choose_exceptions(context: CommandContext, _: str) -> str | None:
    breakpoints, filters = context.session.breakpoints, context.session.control.exception_filters()
    if not filters:
        raise DebugError("This debugger has no further filters; it stops for a crash by itself.")
    states = {name: "on " if breakpoints.at(Exceptions(name)) else "off" for name in filters}
    choices = {name: f"{states[name]}  {label}" for name, label in filters.items()}
    name = await context.display.pick("Switch an exception filter", lambda: choices)
    return await toggle_breakpoint(context, f"exception:{name}") if name else None


async def delete_breakpoints(context: CommandContext, text: str) -> None:
    await context.session.breakpoints.remove(PERSON, *_named(context, text))


async def enable_breakpoints(enabled: bool, context: CommandContext, text: str) -> None:
    for breakpoint in _named(context, text):
        await context.session.breakpoints.enable(PERSON, breakpoint, enabled)


def _named(context: CommandContext, text: str) -> list[Breakpoint]:
    breakpoints, sources = context.session.breakpoints, context.session.sources
    if text == "all" and (everyone := list(breakpoints)):
        return everyone
    return [breakpoints.find(PERSON, text or describe_location(context.location(""), sources))]
