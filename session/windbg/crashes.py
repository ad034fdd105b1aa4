"""The last event, the exception, and our own summary of a crash."""

import re
import signal

from dbgtui.session.backend import capabilities
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Reason
from dbgtui.session.execution.state.process import Stop
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.windbg import code, masm, running, stacks, values
from dbgtui.session.windbg.client import WinDbgClient, if_known, shown, with_offset

_NULL_PAGE = 0x10000
_EVENTS = {
    Reason.ENTRY: "Initial breakpoint",
    Reason.STEP: "Step",
    Reason.PAUSE: "Break",
    Reason.DUMP: "A dump without an exception",
}


async def last_event(client: WinDbgClient, _: str) -> list[str]:
    run = client.session.control.run
    if run and run.ending:
        return [f"Last event: Exit process, {run.ending.text}"]
    if run and not run.stop:
        return [running.BUSY]
    stop = client.session.control.current_stop()
    event = stop.detail or _EVENTS.get(stop.reason, "Hit a temporary breakpoint")
    if stop.breakpoint and not stop.is_crash:
        event = f"Hit breakpoint {stop.breakpoint.id}"
    return [f"Last event: {await stacks.ids_of(stop.thread)}: {event}"]


def _crash(client: WinDbgClient) -> Stop:
    stop = client.session.control.current_stop()
    if not stop.is_crash:
        raise DebugError(f"There is no exception at this stop ({stop.cause}); k shows the stack.")
    return stop


def _access(stop: Stop) -> tuple[str, int] | None:
    """Return the kind and address of a bad access. A signal tells only the address."""
    match = re.search(r"fault address[:=] ?(0x[0-9a-f]+)", stop.detail)
    return stop.record.access if stop.record else ("access", int(match[1], 16)) if match else None


async def _record(client: WinDbgClient, stop: Stop) -> list[str]:
    record, size, lines = stop.record, await client.pointer_size(), []
    address = (
        record.address if record else stop.stack.items[0].address if stop.stack.items else None
    )
    if address is not None:
        name = await client.name_of(address)
        symbol = f" ({name})" if name else ""
        lines.append(f"ExceptionAddress: {address:0{size * 2}x}{symbol}")
    if record:
        lines += [
            f"   ExceptionCode: {record.code:08x} ({record.name})",
            f"  ExceptionFlags: {record.flags:08x}",
            f"NumberParameters: {len(record.parameters)}",
            *(
                f"   Parameter[{n}]: {value:0{size * 2}x}"
                for n, value in enumerate(record.parameters)
            ),
        ]
    elif number := signal.Signals.__members__.get(re.split(r"\W", stop.detail)[0]):
        lines.append(f"   ExceptionCode: {number:08x} ({stop.detail})")
    else:
        lines.append(f"       Exception: {stop.detail}")
    if access := _access(stop):
        lines.append(f"Attempt to {access[0]} address {access[1]:0{size * 2}x}")
    return lines


async def exception_record(client: WinDbgClient, text: str) -> list[str]:
    if text and masm.signed(await masm.evaluate(client, text)) not in (-1, 0xFFFFFFFF):
        raise DebugError("A record at an address needs WinDbg itself; .exr -1 shows the last one.")
    return await _record(client, _crash(client))


async def exception_context(client: WinDbgClient, _: str) -> list[str]:
    place = await stacks.switch_to(client, _crash(client).thread)
    return await code.show_registers(client, "") if client.offers(capabilities.REGISTERS) else place


async def analyze(client: WinDbgClient, _: str) -> list[str]:
    stop = _crash(client)
    # A separate client is used, so that the asker's current frame stays as it is.
    own, culprit = client.aside(Viewpoint.of(stop)), Viewpoint.of(stop)
    access, size = _access(stop), await own.pointer_size()
    name, offset = await stacks.call_site(own, culprit)
    sections = {
        "EXCEPTION_RECORD": await _record(own, stop),
        "FAULTING_THREAD": [await stacks.thread_line(own, stop.thread)],
        "FAULTING_IP": await code.next_instruction(own, (await own.frame(0)).frame.address),
        "SYMBOL_NAME": [f"{with_offset(name, offset)}{stacks.source_of(own, culprit.frame)}"],
        "FAULTING_SOURCE_CODE": await if_known(running.source_lines(own, culprit.index, 3), []),
        "LOCALS": await if_known(values.show_locals(own, "/t"), []),
        "STACK_TEXT": await stacks.show_stack("", own, ""),
    }
    if access and access[1] < _NULL_PAGE:
        sections["HINT"] = [f"{shown(access[1], size)} is what a null pointer and an offset make."]
    lines = ["This is dbgtui's summary of the crash, not Microsoft's !analyze."]
    for heading, body in sections.items():
        lines += ["", f"{heading}:", *body] if body else []
    return lines
