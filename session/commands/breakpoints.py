"""The commands that set, edit and remove breakpoints."""

import re

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON
from dbgtui.session.breakpoints.breakpoint import Breakpoint
from dbgtui.session.commands.context import CommandContext
from dbgtui.session.source.locations import Exceptions, describe_location

_LOCATION = re.compile(r".*?:/.*?/(?=\s|$)|")
_TERM = re.compile(
    r"""(?P<quoted> "(?:[^"\\]|\\.)*" | (?<!\w)'(?:[^'\\]|\\.)*' | \{[^{}]*\} | \([^()]*\) )
      | (?:^|\s) (?P<word> if | log | hit(?=\s+[=<>%]*\s*\w+(?:\s+(?:if|log)\s|\s*$)) ) \s""",
    re.VERBOSE,
)


def _split_terms(text: str) -> tuple[str, dict[str, str]]:
    """Return a breakpoint's location, and the texts after `if`, `hit` and `log`.

    The three keywords may come in any order. A keyword counts as plain text the second time, and
    inside quotes, braces or parentheses.
    """
    location = _LOCATION.match(text)
    words: dict[str, re.Match[str]] = {}
    for match in _TERM.finditer(text, location.end() if location else 0):
        is_prose = match["word"] == "hit" and "log" in words and text[match.end()].isalpha()
        if match["word"] and not is_prose:
            words.setdefault(match["word"], match)
    starts = [*(match.start() for match in words.values()), len(text)]
    terms = {
        word: text[match.end() : end].strip()
        for (word, match), end in zip(words.items(), starts[1:], strict=True)
    }
    return text[: starts[0]].strip(), terms


async def toggle_breakpoint(context: CommandContext, text: str) -> str | None:
    breakpoints, location = context.session.breakpoints, context.location(text)
    if existing := breakpoints.at(location):
        await breakpoints.remove(PERSON, existing)
        return None
    added = await breakpoints.set(PERSON, location)
    warning = context.session.control.warning_for(location)
    return breakpoints.describe(added) + warning if added.trouble or warning else None


async def set_breakpoint(context: CommandContext, text: str) -> str:
    location, terms = _split_terms(text)
    breakpoints = context.session.breakpoints
    added = await breakpoints.set(
        PERSON,
        context.location(location),
        condition=terms.get("if"),
        hit_condition=terms.get("hit"),
        log_message=terms.get("log"),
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
    condition, hits, message = (str(term or "") for term in given)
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
