"""What each command does. A handler may return a line for the console."""

import re

from dbgtui.session.backend import BreakpointSpec
from dbgtui.session.breakpoint import Breakpoint
from dbgtui.session.commands.context import Context, number
from dbgtui.session.errors import DebugError
from dbgtui.session.locations import Exceptions, Line, describe_location
from dbgtui.session.model import PERSON, Move

_REPEATED_STEP_SECONDS = 600
_ASSIGNMENT = re.compile(r"""((?:"[^"]*"|'[^']*'|[^="'])+)=(.*)""")
_BREAK = re.compile(
    r"(?P<location>.*?:/.*?/|.*?)(?:(?:^|\s+)if\s+(?P<condition>.+?))?"
    r"(?:(?:^|\s+)hit\s+(?P<hit_condition>[=<>%]*\s*\w+))?(?:(?:^|\s+)log\s+(?P<log_message>.+))?",
    re.DOTALL,
)
_HIT_BEFORE_IF = re.compile(r"(\shit\s+[=<>%]*\s*\d+)(\s+if\s+.+?)(?=\s+log\s|$)")


async def resume(context: Context, _: str) -> None:
    await context.session.control.resume(PERSON)


async def run_to(context: Context, text: str) -> None:
    await context.session.control.resume(PERSON, context.location(text))


async def step(move: Move, context: Context, text: str) -> None:
    control, thread = context.session.control, context.session.inspector.selected().thread
    if text:
        await context.session.tracer.step(
            PERSON, move, number(text), _REPEATED_STEP_SECONDS, thread=thread
        )
    else:
        await control.step(PERSON, move, thread)


async def step_into_chosen(context: Context, _: str) -> None:
    inspector = context.session.inspector
    top = await inspector.viewpoint(inspector.selected().thread, 0)
    extras = top.stop.snapshot.debuggee.extras
    calls = await top.stop.snapshot.read(
        ("calls", top.frame), lambda: extras.calls_on_line(top.frame)
    )
    if not calls:
        raise DebugError("No call is left on this line; step over it.")
    aims = {f"{n}. {label}": aim for n, (aim, label) in enumerate(calls.items(), 1)}
    choice = await context.view.pick("Step into", lambda: dict.fromkeys(aims, ""))
    if choice and top.stop.snapshot.is_current:
        await context.session.control.step(PERSON, Move.IN, top.thread, True, aims[choice])


async def jump(context: Context, text: str) -> None:
    inspector, line = context.session.inspector, context.location(text)
    top = await inspector.viewpoint(inspector.selected().thread, 0)
    if not (isinstance(line, Line) and line.path == top.frame.path):
        raise DebugError("The next line must be in the innermost frame's function; choose one.")
    extras = top.stop.snapshot.debuggee.extras
    aim = await top.stop.snapshot.read(("aim", line), lambda: extras.aim_for(line))
    await context.session.control.step(PERSON, Move.JUMP, top.thread, aim=aim)


async def pause(context: Context, _: str) -> None:
    await context.session.control.pause(PERSON)


async def restart(context: Context, _: str) -> None:
    await context.session.control.restart(PERSON)


async def terminate(context: Context, _: str) -> None:
    await context.session.control.terminate(PERSON)


async def libraries(context: Context, text: str) -> str:
    control = context.session.control
    if text not in ("", "on", "off"):
        raise DebugError("Write :libraries on, :libraries off, or :libraries alone to switch.")
    await control.set_into_libraries(PERSON, text == "on" if text else not control.into_libraries)
    return f"Steps {'enter' if control.into_libraries else 'skip'} library code."


async def toggle_breakpoint(context: Context, text: str) -> str | None:
    breakpoints, location = context.session.breakpoints, context.location(text)
    if existing := breakpoints.at(location):
        await breakpoints.remove(PERSON, existing)
        return None
    added = await breakpoints.set(PERSON, location)
    warning = context.session.control.warning_for(location)
    return breakpoints.describe(added) + warning if added.trouble or warning else None


async def set_breakpoint(context: Context, text: str) -> str:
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


async def edit_breakpoint(context: Context, text: str) -> None:
    session, breakpoints = context.session, context.session.breakpoints
    existing = breakpoints.find(PERSON, text) if text else breakpoints.at(context.location(""))
    spec = existing.spec if existing else BreakpointSpec(0, context.location(""))

    async def save(condition: str, hits: str, message: str) -> None:
        terms = {"condition": condition, "hit_condition": hits, "log_message": message}
        enabled = existing.enabled if existing else True
        await breakpoints.set(PERSON, spec.location, enabled=enabled, frame=spec.frame, **terms)

    fields = {
        "Condition": (spec.condition or "", "stop only where this is true"),
        "Hit count": (str(spec.hit_condition or ""), "3, >=3 or %3"),
        "Log message": (str(spec.log_message or ""), "log this, with {expressions}, and go on"),
    }
    place = describe_location(spec.location, session.sources)
    await context.view.fill_in(f"Breakpoint at {place}", fields, save)


async def choose_exceptions(context: Context, _: str) -> str | None:
    breakpoints, targets = context.session.breakpoints, context.session.control.live_run().targets
    filters = targets[0].debuggee.extras.exception_filters() if targets else {}
    if not filters:
        raise DebugError("This debugger has no further filters; it stops for a crash by itself.")
    states = {name: "on " if breakpoints.at(Exceptions(name)) else "off" for name in filters}
    choices = {name: f"{states[name]}  {label}" for name, label in filters.items()}
    name = await context.view.pick("Switch an exception filter", lambda: choices)
    return await toggle_breakpoint(context, f"exception:{name}") if name else None


async def delete_breakpoints(context: Context, text: str) -> None:
    for breakpoint in _named(context, text):
        await context.session.breakpoints.remove(PERSON, breakpoint)


async def enable_breakpoints(enabled: bool, context: Context, text: str) -> None:
    for breakpoint in _named(context, text):
        await context.session.breakpoints.enable(PERSON, breakpoint, enabled)


def _named(context: Context, text: str) -> list[Breakpoint]:
    breakpoints, sources = context.session.breakpoints, context.session.sources
    if text == "all" and (everyone := list(breakpoints)):
        return everyone
    return [breakpoints.find(PERSON, text or describe_location(context.location(""), sources))]


async def shift_frame(direction: int, context: Context, text: str) -> None:
    inspector = context.session.inspector
    now = inspector.selected()
    depth = (await now.stop.snapshot.stack(now.thread.id)).total
    index = now.index + direction * (number(text) if text else 1)
    inspector.select(await inspector.viewpoint(now.thread, max(0, min(index, depth - 1))))


async def choose_frame(context: Context, text: str) -> None:
    inspector = context.session.inspector
    inspector.select(await inspector.viewpoint(inspector.selected().thread, number(text)))


async def choose_thread(context: Context, text: str) -> None:
    inspector = context.session.inspector
    inspector.select(await inspector.viewpoint(await inspector.thread(number(text))))


async def evaluate(context: Context, text: str) -> None:
    inspector = context.session.inspector
    await inspector.evaluate(PERSON, inspector.selected(), text)


async def assign(context: Context, text: str) -> None:
    match = _ASSIGNMENT.fullmatch(text)
    path, expression = match.groups() if match else ("", "")
    if not (path.strip() and expression.strip()):
        raise DebugError("Write the variable and its new value, as in :set order.total = 12.")
    inspector = context.session.inspector
    variable = await inspector.lookup(PERSON, inspector.selected(), path)
    await inspector.assign(PERSON, variable, expression.strip())


async def watch(context: Context, text: str) -> None:
    await context.session.inspector.watch(PERSON, text)


async def unwatch(context: Context, text: str) -> None:
    await context.session.inspector.unwatch(PERSON, text)


async def raw_command(context: Context, text: str) -> None:
    inspector = context.session.inspector
    await inspector.raw_command(PERSON, inspector.selected(), text)


async def windbg(context: Context, text: str) -> None:
    if text:
        await context.console.windbg.run(text, timeout=None)
    else:
        context.console.switch_language()
        context.view.show_language()


async def raw_request(context: Context, text: str) -> None:
    await context.session.inspector.raw_request(PERSON, text)
