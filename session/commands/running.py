"""The commands that move, restart and end the program, and those that set how it runs."""

from dbgtui.session.base.endings import signal_named
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON, Move
from dbgtui.session.commands.context import CommandContext, number

_REPEATED_STEP_SECONDS = 600


async def resume(context: CommandContext, _: str) -> None:
    await context.session.control.resume(PERSON)


async def run_to(context: CommandContext, text: str) -> None:
    if text.startswith("@"):
        await context.session.travel.go_to(PERSON, text)
    else:
        await context.session.control.resume(PERSON, context.location(text))


async def step(move: Move, context: CommandContext, text: str) -> None:
    control, at = context.session.control, context.session.inspector.selection
    thread = at.thread if at else None
    if text == "frame" and move in (Move.OVER, Move.OUT):
        await control.step(PERSON, move, thread, frame=at.index if at else 0)
    elif text:
        await context.session.tracer.step(
            PERSON, move, number(text), _REPEATED_STEP_SECONDS, thread=thread
        )
    else:
        await control.step(PERSON, move, thread)


async def step_into_chosen(context: CommandContext, _: str) -> None:
    control, at = context.session.control, context.session.inspector.selected()
    calls = await control.calls_on_line(at.thread)
    if not calls:
        raise DebugError("No call is left on this line; step over it.")
    targets = {f"{n}. {label}": target for n, (target, label) in enumerate(calls.items(), 1)}
    choice = await context.display.pick("Step into", lambda: dict.fromkeys(targets, ""))
    if choice and at.stop.is_current:
        await control.step(PERSON, Move.IN, at.thread, into_libraries=True, target=targets[choice])


async def jump(context: CommandContext, text: str) -> None:
    line = context.location(text)
    await context.session.control.jump(PERSON, context.session.inspector.selected().thread, line)


async def pause(context: CommandContext, _: str) -> None:
    await context.session.control.pause(PERSON)


async def restart(context: CommandContext, _: str) -> None:
    await context.session.launcher.restart(PERSON)


async def retest(context: CommandContext, text: str) -> None:
    control = context.session.control
    if text == "all":
        await context.session.launcher.restart(PERSON, only_test=None)
        return
    stop, run = control.stop, control.run
    if run and run.launch.dump:
        raise DebugError("A saved run cannot be run again from here; launch its tests first.")
    test = (stop and stop.test) or (run and run.launch.only_test)
    if text or not (test and run):
        raise DebugError("Write :retest where a test has failed, or :retest all for the whole run.")
    await context.session.launcher.restart(PERSON, only_test=test, record=run.backend.can_record)


async def reload(context: CommandContext, text: str) -> str:
    session = context.session
    path = session.sources.find(text) if text else context.cursor_line().path
    lines = await session.reloading.reload(PERSON, path)
    advice = (
        [":again runs the selected frame anew."]
        if any("under way" in line for line in lines)
        else []
    )
    return "\n".join([*lines, *advice])


async def run_again(context: CommandContext, _: str) -> None:
    at = context.session.inspector.selected()
    await context.session.reloading.run_again(PERSON, at.thread, at.frame)


async def terminate(context: CommandContext, _: str) -> None:
    await context.session.control.terminate(PERSON)


async def fork(context: CommandContext, side: str) -> None:
    if side not in ("parent", "child"):
        raise DebugError("Write :fork parent, or :fork child.")
    await context.session.control.tune(PERSON, f"chose to follow a fork's {side}", follow_fork=side)


async def signal(context: CommandContext, text: str) -> None:
    control, (given, _, action) = context.session.control, text.rpartition(" ")
    if action not in ("stop", "pass", "drop") or not given:
        raise DebugError("Name a signal and stop, pass or drop, as in :signal SIGUSR1 pass.")
    name = signal_named(given)
    signals = {**control.live_run().launch.signals, name: action}
    await control.tune(PERSON, f"made {name} {action}", signals=signals)


async def libraries(context: CommandContext, text: str) -> str:
    control = context.session.control
    if text not in ("", "on", "off"):
        raise DebugError("Write :libraries on, :libraries off, or :libraries alone to switch.")
    await control.set_into_libraries(PERSON, text == "on" if text else not control.into_libraries)
    return f"Steps {'enter' if control.into_libraries else 'skip'} library code."
