"""Going and stepping, and what is said at the stop."""

import re
import time

from dbgtui.session.errors import DebugError
from dbgtui.session.locations import Address
from dbgtui.session.model import Feature, Move, Reason
from dbgtui.session.windbg import breakpoints, code, masm, registers, stacks
from dbgtui.session.windbg.context import Context, if_known

BUSY = "*BUSY* The target is running; g waits for it to stop, and a break stops it now."
_CALL = re.compile(r"(?:callq?|blr?|blx) ")


async def source_lines(context: Context, index: int, around: int) -> list[str]:
    frame = (await context.frame(index)).frame
    if frame.path is None:
        return []
    text = context.session.sources.lines(frame.path)
    numbers = range(max(1, frame.line - around), min(len(text), frame.line + around) + 1)
    return [f"{'>' if n == frame.line else ' '}{n:>5}: {text[n - 1]}".rstrip() for n in numbers]


async def whereabouts(context: Context) -> list[str]:
    """Wait for the program, and tell where it has got to."""
    control = context.session.control
    await control.wait(context.timeout)
    if (stop := control.stop) is None:
        ending = control.run.ending if control.run else None
        if ending and ending.failed:
            raise DebugError(ending.text)
        return [f"The target has gone: {ending.text}" if ending else BUSY]
    lines = [f"Breakpoint {stop.breakpoint.id} hit"] if stop.breakpoint else []
    if stop.is_crash or stop.reason is Reason.PAUSE:
        lines.append(f"({await stacks.ids_of(stop.thread)}): {stop.detail or 'Break'}")
    elif stop.detail:
        lines.append(stop.detail)
    if not stop.stack.items:
        return lines
    top = await context.frame(0)
    place = await code.next_instruction(context, top.frame.address)
    name = place[0].removesuffix(":") if len(place) > 1 else top.frame.function
    source = await if_known(source_lines(context, 0, 0), [])
    return [*lines, f"{name}{stacks.source_of(context, top.frame)}:", *place[-1:], *source]


async def go(context: Context, text: str) -> list[str]:
    control = context.session.control
    if text.startswith("="):
        raise DebugError("Set the program counter with r, and then go.")
    if text or not control.state.is_moving:  # A second g is never queued; it waits for the first.
        reader = masm.Reader(context, text)
        to = await breakpoints.location_in(context, reader) if text else None
        reader.finish()
        await control.resume(context.actor, to)
    return await whereabouts(context)


async def step(move: Move, context: Context, text: str) -> list[str]:
    control = context.session.control
    count = await masm.evaluate(context, text) if text else 1
    if not 0 < count <= 0x10000:
        raise DebugError("Give a count of steps from 1 to 10000, in hex.")
    began = time.monotonic()
    for taken in range(count):
        if taken and context.timeout is not None and time.monotonic() - began > context.timeout:
            return [f"Time ran out after {taken:#x} steps.", *await whereabouts(context)]
        await _step_once(move, context)
        await control.wait(context.timeout)
        if control.stop is None or control.stop.reason not in (Reason.STEP, Reason.ARRIVED):
            break
    return [BUSY] if control.state.is_moving else await whereabouts(context)


async def _step_once(move: Move, context: Context) -> None:
    control, top = context.session.control, await context.frame(0)
    by_line = context.steps_by_line and (
        top.frame.line or not context.offers(Feature.STEP_INSTRUCTION)
    )
    if move is Move.OUT or by_line:
        return await control.step(context.actor, move, top.thread)
    if move is Move.OVER and top.frame.address:
        listing = await if_known(code.instructions_at(context, top.frame.address, 2), [])
        if len(listing) == 2 and _CALL.match(listing[0].text.lower()):
            return await _pass_call(context, Address(listing[1].address))
    return await control.step(context.actor, Move.INSTRUCTION, top.thread)


async def _pass_call(context: Context, after: Address) -> None:
    """A deeper call of the same function gets there first."""
    control, level = context.session.control, await _stack_pointer(context)
    while True:
        await control.resume(context.actor, after)
        await control.wait(context.timeout)
        has_arrived = control.stop and control.stop.reason is Reason.ARRIVED
        if not has_arrived or await _stack_pointer(context) >= level:
            return


async def _stack_pointer(context: Context) -> int:
    return (await registers.named(context, "$csp")).value


async def choose_steps(by_line: bool, context: Context, _: str) -> list[str]:
    context.steps_by_line = by_line
    return [f"Steps go by {'source line' if by_line else 'instruction'}."]


async def restart(context: Context, _: str) -> list[str]:
    await context.session.control.restart(context.actor)
    return await whereabouts(context)
