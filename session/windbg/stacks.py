"""The commands for stacks, frames and threads."""

import re

from dbgtui.session.backend import capabilities
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Frame
from dbgtui.session.base.text import clip, plural
from dbgtui.session.execution.state.process import Thread
from dbgtui.session.inspection import symbols
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.windbg import code, masm, registers, values
from dbgtui.session.windbg.client import WinDbgClient, if_known, module_name, shown, with_offset

_USUAL_FRAMES = 0x20
_MOST_FRAMES = 0x400
_GUESSES_FOLLOW = "WARNING: Stack unwind information not available. Following frames may be wrong."


async def call_site(client: WinDbgClient, at: Viewpoint) -> tuple[str, int]:
    """Return a frame's `module!function`, and the frame's offset in that function."""
    frame, address = at.frame, at.frame.address
    module = await client.module_at(address) if address else None
    if address is None or module is None or module.start is None:
        return frame.function, 0
    # A call that never returns may be its function's last instruction.
    inside = address - 1 if at.index else address
    symbol = await symbols.containing(at, inside) if symbols.are_known(at) else None
    if symbol is None:
        return module_name(module), address - module.start
    function = frame.function if frame.line else symbol.name
    return (
        f"{module_name(module)}!{function.partition('(')[0] or function}",
        address - symbol.address,
    )


def source_of(client: WinDbgClient, frame: Frame) -> str:
    name = client.session.sources.name_of(frame.path) if frame.path else frame.origin
    return f" [{name} @ {frame.line}]" if frame.line else ""


async def _stack_pointer(client: WinDbgClient, at: Viewpoint, size: int) -> int | None:
    known = await if_known(client.registers(at), {})
    register = registers.find("ebp" if "eip" in known else "$csp", known, size)
    return register.value if register else None


async def _parameters(at: Viewpoint, separator: str) -> str:
    names = await if_known(symbols.parameters(at), ()) if symbols.are_known(at) else []
    if not names:
        return ""
    known = {local.variable.name: local for local in (await at.locals()).items}
    texts = [
        f"{value.variable.type} {name} = {clip(values.text_of(at, value), 120)}"
        for name in names
        if (value := known.get(name))
    ]
    return f"({separator.lstrip(' ')}{f',{separator}'.join(texts)})"


async def _rows(client: WinDbgClient, start: int, count: int, options: str) -> list[str]:
    viewpoint, size = await client.viewpoint(), await client.pointer_size()
    page = await viewpoint.stack(start, count + 1)
    viewpoints = [
        Viewpoint(viewpoint.stop, viewpoint.thread, n, f) for n, f in enumerate(page.items, start)
    ]
    has_columns = client.offers(capabilities.REGISTERS) and "c" not in options
    pointers = [
        await _stack_pointer(client, at, size) if has_columns else None for at in viewpoints
    ]
    lines = []
    for n, at in enumerate(viewpoints[:count]):
        name, offset = await call_site(client, at)
        if "p" in options.lower():
            name += await _parameters(at, "\n\t\t\t" if "P" in options else " ")
        pointer, caller = pointers[n], viewpoints[n + 1].frame.address if viewpoints[n + 1 :] else 0
        unknown = shown(0, size).replace("0", "-")
        if pointer and caller == at.frame.address and pointers[n + 1 :][:1] == [pointer]:
            columns, offset = f"{'(Inline Function)' if size == 8 else '(Inline)'} {unknown}", 0
        else:
            columns = " ".join(
                shown(address, size) if address else unknown for address in (pointer, caller)
            )
        gap = "     " if size == 8 else " "
        source = "" if "L" in options or "c" in options else source_of(client, at.frame)
        addresses = f"{columns}{gap}" if has_columns else ""
        if at.frame.is_guess and _GUESSES_FOLLOW not in lines:
            lines.append(_GUESSES_FOLLOW)
        lines.append(f"{at.index:02x} {addresses}{with_offset(name, offset)}{source}")
    return lines


async def show_stack(options: str, client: WinDbgClient, text: str) -> list[str]:
    count = await masm.evaluate(client, text) if text else _USUAL_FRAMES
    viewpoint, count = await client.viewpoint(), min(count, _MOST_FRAMES)
    heading = " # Call Site"
    if client.offers(capabilities.REGISTERS) and "c" not in options:
        is_wide = await client.pointer_size() == 8
        columns = "Child-SP          RetAddr              " if is_wide else "ChildEBP RetAddr "
        heading = f" # {columns} Call Site"
    lines = [heading, *await _rows(client, 0, count, options)]
    total = (await viewpoint.stack()).total
    if total > count and not text:
        lines.append(f"… {plural(total - count, 'more frame')}: k {min(total, _MOST_FRAMES):#x}")
    return lines


async def choose_frame(client: WinDbgClient, text: str) -> list[str]:
    if number := text.removeprefix("/r").strip():
        client.choose(await client.frame(await masm.evaluate(client, number)))
    viewpoint = await client.viewpoint()
    saved = await registers.listing(client, viewpoint) if text.startswith("/r") else []
    return [*await _rows(client, viewpoint.index, 1, ""), *saved]


async def threads_named(client: WinDbgClient, which: str) -> list[Thread]:
    """Return the threads that `~WHICH` means. WinDbg counts from 0, and the panes from 1."""
    viewpoint = await client.viewpoint()
    known = [thread for thread in await client.session.control.threads() if thread.process.stop]
    known.sort(key=lambda thread: thread.number)
    if which in ("", "*"):
        return known
    if which in ".#":
        return [viewpoint.thread if which == "." else viewpoint.stop.thread]
    if found := [
        thread for thread in known if str(thread.number - 1) == (which.lstrip("0") or "0")
    ]:
        return found
    raise DebugError(f"Illegal thread error at '~{which}'; ~ lists the threads.")


async def ids_of(thread: Thread) -> str:
    assert thread.process.stop
    ids = await thread.process.stop.system_ids(thread)
    return ".".join("?" if number is None else f"{number:x}" for number in ids)


async def thread_line(client: WinDbgClient, thread: Thread) -> str:
    viewpoint, name = await client.viewpoint(), (await thread.process.threads()).get(thread, "")
    mark = "." if thread == viewpoint.thread else "#" if thread == viewpoint.stop.thread else " "
    label = "" if re.fullmatch(r"(?i)(thread #?\d+)?\s*", name) else f' "{name}"'
    return f"{mark}{thread.number - 1:>3}  Id: {await ids_of(thread)}{label}"


async def switch_to(client: WinDbgClient, thread: Thread) -> list[str]:
    top = await client.session.inspector.viewpoint(thread, 0)
    client.choose(top)
    return await code.next_instruction(client, top.frame.address) or await _rows(client, 0, 1, "")
