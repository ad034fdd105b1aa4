"""The tools that move the program. Each waits, and replies with a report."""

import asyncio
import contextlib
import re
from typing import Literal

from pydantic import Field

from dbgtui.mcp_bridge.replies import formats
from dbgtui.mcp_bridge.replies.reports import new_output, report, situation, state_lines
from dbgtui.mcp_bridge.tools.tool import Call
from dbgtui.mcp_bridge.toolsets.default.explaining import collect_explanation
from dbgtui.mcp_bridge.toolsets.default.programs import OfProgram
from dbgtui.mcp_bridge.toolsets.default.waiting import Timed, next_report
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON, Frame, Move
from dbgtui.session.base.text import plural, visible
from dbgtui.session.execution.control import Control
from dbgtui.session.execution.state.states import State
from dbgtui.session.session import Session

_SETTLING_SECONDS = 1
"""A program gets this long to stop after a pause, or to answer a line of input."""
_MOST_STEPS = 100_000
_MOST_PASSED = 40
_QUALIFIED_CALL = re.compile(r"\w(?:\.|::)\w+\(")
_STEPS = {
    "over": Move.OVER,
    "in": Move.IN,
    "out": Move.OUT,
    "instruction": Move.INSTRUCTION,
    "back": Move.BACK,
}
_STEPS_BACK = {"over": Move.BACK, "in": Move.BACK_IN, "out": Move.BACK_OUT, "back": Move.BACK}


class Continue(Timed):
    to: str | None = Field(None, description="a location to stop at; if recorded, @N or @now")
    back: bool = Field(False, description="if recorded: run backwards")


async def resume(call: Call, arguments: Continue) -> str:
    """Run to the next breakpoint, uncaught exception or exit."""
    session, text = call.session, (arguments.to or "").strip()
    if text.startswith("@"):
        await session.travel.go_to(call.agent, text)
    elif arguments.back:
        to = session.locate(call.agent, text) if text else None
        await session.travel.run(call.agent, to, backward=True)
    else:
        await session.control.resume(call.agent, session.locate(call.agent, text) if text else None)
    return await next_report(call, arguments.timeout)


class Step(Timed):
    kind: Literal["over", "in", "out", "instruction", "back"] = "over"
    back: bool = Field(False, description="if recorded: reverse over, in or out")
    count: int = Field(1, ge=1)
    until: str | None = Field(None, description="step on until this is true")
    thread: int | None = None
    libraries: bool | None = Field(None, description="true to enter library code")


async def step(call: Call, arguments: Step) -> str:
    """Step by a line, into or out of a call, or by an instruction."""
    session, count = call.session, arguments.count
    thread = await session.inspector.thread(arguments.thread) if arguments.thread else None
    by_instruction = arguments.kind == "instruction"
    if arguments.back and by_instruction:
        raise DebugError("Only over, in and out can be reversed; choose one of those.")
    before = await _registers(call) if by_instruction else {}
    if arguments.until and "count" not in arguments.model_fields_set:
        count = _MOST_STEPS
    steps = await session.tracer.step(
        call.agent,
        (_STEPS_BACK if arguments.back else _STEPS)[arguments.kind],
        count,
        call.at_most(arguments.timeout),
        until=arguments.until,
        thread=thread,
        into_libraries=arguments.libraries,
    )
    lines = await state_lines(session, call.agent_state)
    if before:
        after = await _registers(call)
        changed = [f"{name} = {text}" for name, text in after.items() if before.get(name) != text]
        lines += formats.labelled("registers changed", changed)
    places = [visible(session.sources.place_of(frame)) for frame in steps.passed]
    if steps.has_come_true and places and not session.travel.stop:
        lines.append(f"made true by {places[-1]}")
    elif len(places) > 1 and not (arguments.until or by_instruction):
        lines.append(f"passed: {' '.join(_abridged(places))}")
    if (
        arguments.kind == "in"
        and not session.travel.stop
        and _has_skipped_a_call(session, steps.passed, arguments.libraries)
    ):
        lines.append("(no code of yours was called; libraries=true steps into a library's)")
    if arguments.until:
        outcome = "true" if steps.has_come_true else steps.failure or "not true"
        lines.append(f"({arguments.until}: {outcome} after {plural(steps.taken, 'step')})")
    elif steps.taken < count:
        lines.append(f"(in step {steps.taken} of {count})")
    return "\n".join([*lines, *new_output(session, call.agent_state)])


def _abridged(places: list[str]) -> list[str]:
    """Shorten a list of places by naming a file only once for a run of its lines."""
    shown = places[-_MOST_PASSED:]
    files = ["", *(place.rpartition(":")[0] for place in shown)]
    short = [place.removeprefix(f"{file}:") for place, file in zip(shown, files, strict=False)]
    return short if len(shown) == len(places) else ["…", *short]


def _has_skipped_a_call(session: Session, passed: list[Frame], libraries: bool | None) -> bool:
    """Say whether a step in has stayed in its function, though its line seems to have a call."""
    stop, origin = session.control.stop, passed[-1] if passed else None
    if not (stop and origin and origin.path) or libraries or session.control.into_libraries:
        return False
    if (stop.frame.function, stop.frame.path) != (origin.function, origin.path):
        return False
    with contextlib.suppress(DebugError, IndexError):
        return bool(_QUALIFIED_CALL.search(session.sources.lines(origin.path)[origin.line - 1]))
    return False


async def _registers(call: Call) -> dict[str, str]:
    """Read the registers. There are none while the program runs, or if its debugger has none."""
    try:
        at = await call.session.inspector.viewpoint(index=0)
        return await call.session.machine.registers(at)
    except DebugError:
        return {}


async def pause(call: Call, arguments: Timed) -> str:
    """Stop all the program's processes."""
    control = call.session.control
    control.programs.focus_live_program()
    if not control.live_run().stop or not _all_have_stopped(control):
        patience = max(call.at_most(arguments.timeout), _SETTLING_SECONDS)
        try:
            await asyncio.wait_for(control.pause(call.agent), patience)
        except TimeoutError:
            return await report(call.session, call.agent_state)
        # One program may have been stopped all along, and the report is about the others too.
        await call.session.events.until(lambda: _all_have_stopped(control), _SETTLING_SECONDS)
    return await next_report(call, arguments.timeout)


def _all_have_stopped(control: Control) -> bool:
    return all(process.state is State.STOPPED for process in control.programs.processes)


async def wait(call: Call, arguments: Timed) -> str:
    """Wait for a stop, the end, or the person's message."""
    session, told = call.session, call.agent_state.situation
    if call.agent_state.explaining:
        return await collect_explanation(call, arguments.timeout)
    if call.agent_state.launch:
        return await next_report(call, await call.collect_launch(arguments.timeout))
    if situation(session) is told:
        session.programs.focus_live_program()

    def has_news() -> bool:
        # If the agent knows this stop already, it waits for the person's next move.
        waits_for_person = PERSON in session.gate.present and situation(session) is told
        is_still = not (session.control.state.is_moving or waits_for_person)
        return is_still or session.pairing.has_message_for(call.agent)

    await session.events.until(has_news, call.at_most(arguments.timeout))
    return await report(session, call.agent_state)


class SendInput(OfProgram):
    text: str = Field(
        description="a newline is added; \\u0004 alone is end of input, \\u0003 Ctrl-C"
    )


async def send_input(call: Call, arguments: SendInput) -> str:
    """Type a line to the program, and watch it for a second."""
    control, run, text = call.session.control, arguments.run(call), arguments.text
    is_complete = text.endswith(("\n", "\x03", "\x04"))
    await control.send_input(call.agent, text if is_complete else f"{text}\n", run)
    if (run or control).state is State.STOPPED:
        return "sent; the program will read it when it runs"
    return await next_report(call, _SETTLING_SECONDS)
