"""The commands that move the program, and their report of the stop."""

import dataclasses
import re
import time

from dbgtui.session.backend import capabilities
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Move, Reason
from dbgtui.session.source.locations import Address
from dbgtui.session.windbg import breakpoints, code, masm, registers, stacks
from dbgtui.session.windbg.client import WinDbgClient, if_known

BUSY = "*BUSY* The target is running; g waits for it to stop, and a break stops it now."
CALL = re.compile(r"(?:callq?|blr?|blx) ")
RETURN = re.compile(r"(?:repz? )?ret")


async def source_lines(client: WinDbgClient, index: int, around: int) -> list[str]:
    frame = (await client.frame(index)).frame
    if frame.path is None:
        return []
    text = client.session.sources.lines(frame.path)
    numbers = range(max(1, frame.line - around), min(len(text), frame.line + around) + 1)
    return [f"{'>' if n == frame.line else ' '}{n:>5}: {text[n - 1]}".rstrip() for n in numbers]


async def whereabouts(client: WinDbgClient) -> list[str]:
    """Wait for the program, and tell where it has got to."""
    control = client.session.control
    await control.wait(client.timeout)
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
    top = await client.frame(0)
    place = await code.next_instruction(client, top.frame.address)
    name = place[0].removesuffix(":") if len(place) > 1 else top.frame.function
    source = await if_known(source_lines(client, 0, 0), [])
    return [*lines, f"{name}{stacks.source_of(client, top.frame)}:", *place[-1:], *source]


async def go(client: WinDbgClient, text: str) -> list[str]:
    control = client.session.control
    if text.startswith("="):
        raise DebugError("Set the program counter with r, and then go.")
    if text or not control.state.is_moving:  # A second g is never queued; it waits for the first.
        reader = masm.Reader(client, text)
        to = await breakpoints.location_in(client, reader) if text else None
        reader.finish()
        await control.resume(client.actor, to)
    return await whereabouts(client)


async def step(move: Move, client: WinDbgClient, text: str) -> list[str]:
    control = client.session.control
    count = await masm.evaluate(client, text) if text else 1
    if not 0 < count <= 0x10000:
        raise DebugError("Give a count of steps from 1 to 10000, in hex.")
    began = time.monotonic()
    for taken in range(count):
        if taken and client.timeout is not None and time.monotonic() - began > client.timeout:
            return [f"Time ran out after {taken:#x} steps.", *await whereabouts(client)]
        await _step_once(move, client)
        await control.wait(client.timeout)
        if control.stop is None or control.stop.reason not in (Reason.STEP, Reason.ARRIVED):
            break
    return [BUSY] if control.state.is_moving else await whereabouts(client)


async def step_to(wanted: re.Pattern[str], client: WinDbgClient, _: str) -> list[str]:
    """Step over instructions until the next one matches `wanted`."""
    control, began = client.session.control, time.monotonic()
    by_instruction = dataclasses.replace(client, steps_by_line=False)
    while client.timeout is None or time.monotonic() - began <= client.timeout:
        await _step_once(Move.OVER, by_instruction)
        await control.wait(client.timeout)
        if control.stop is None or control.stop.reason not in (Reason.STEP, Reason.ARRIVED):
            break
        listing = await code.instructions_at(client, (await client.frame(0)).frame.address or 0, 1)
        if wanted.match(listing[0].text.lower()):
            break
    else:
        return ["Time ran out on the way.", *await whereabouts(client)]
    return [BUSY] if control.state.is_moving else await whereabouts(client)


async def _step_once(move: Move, client: WinDbgClient) -> None:
    control, top = client.session.control, await client.frame(0)
    by_line = client.steps_by_line and (
        top.frame.line or not client.offers(capabilities.STEP_INSTRUCTION)
    )
    if move is Move.OUT or by_line:
        return await control.step(client.actor, move, top.thread)
    if move is Move.OVER and top.frame.address:
        listing = await if_known(code.instructions_at(client, top.frame.address, 2), [])
        if len(listing) == 2 and CALL.match(listing[0].text.lower()):
            return await _pass_call(client, Address(listing[1].address))
    return await control.step(client.actor, Move.INSTRUCTION, top.thread)


async def _pass_call(client: WinDbgClient, after: Address) -> None:
    """Run to the instruction after a call, past any deeper recursion that gets there first."""
    control, level = client.session.control, await _stack_pointer(client)
    while True:
        await control.resume(client.actor, after)
        await control.wait(client.timeout)
        has_arrived = control.stop and control.stop.reason is Reason.ARRIVED
        if not has_arrived or await _stack_pointer(client) >= level:
            return


async def _stack_pointer(client: WinDbgClient) -> int:
    return (await registers.named(client, "$csp")).value


async def choose_steps(by_line: bool, client: WinDbgClient, _: str) -> list[str]:
    client.steps_by_line = by_line
    return [f"Steps go by {'source line' if by_line else 'instruction'}."]


async def restart(client: WinDbgClient, _: str) -> list[str]:
    await client.session.launcher.restart(client.actor)
    return await whereabouts(client)
