"""Stacks, frames and threads."""

import re

from dbgtui.session import symbols
from dbgtui.session.errors import DebugError
from dbgtui.session.inspector import Viewpoint
from dbgtui.session.model import Feature, Frame
from dbgtui.session.stop import Thread
from dbgtui.session.text import clip, plural
from dbgtui.session.windbg import code, masm, registers, values
from dbgtui.session.windbg.context import Context, if_known, module_name, shown, with_offset

_USUAL_FRAMES = 0x20
_MOST_FRAMES = 0x400


async def call_site(context: Context, at: Viewpoint) -> tuple[str, int]:
    """`module!function`, and how far into it the frame is."""
    frame, address = at.frame, at.frame.address
    module = await context.module_at(address) if address else None
    if address is None or module is None or module.start is None:
        return frame.function, 0
    # A call that never returns may be its function's last instruction.
    inside = address - bool(at.index)
    symbol = await symbols.containing(at, inside) if symbols.are_known(at) else None
    if symbol is None:
        return module_name(module), address - module.start
    function = frame.function if frame.line else symbol.name
    return (
        f"{module_name(module)}!{function.partition('(')[0] or function}",
        address - symbol.address,
    )


def source_of(context: Context, frame: Frame) -> str:
    name = context.session.sources.name_of(frame.path) if frame.path else frame.origin
    return f" [{name} @ {frame.line}]" if frame.line else ""


async def _stack_pointer(context: Context, at: Viewpoint, size: int) -> int | None:
    known = await if_known(context.registers(at), {})
    register = registers.find("ebp" if "eip" in known else "$csp", known, size)
    return register.value if register else None


async def _parameters(at: Viewpoint, separator: str) -> str:
    names = await symbols.parameters(at) if symbols.are_known(at) else []
    if not names:
        return ""
    known = {each.variable.name: each for each in (await at.stop.snapshot.locals(at.frame)).items}
    texts = [
        f"{value.variable.type} {name} = {clip(values.text_of(value), 120)}"
        for name in names
        if (value := known.get(name))
    ]
    return f"({separator.lstrip(' ')}{f',{separator}'.join(texts)})"


async def _rows(context: Context, start: int, count: int, options: str) -> list[str]:
    view, size = await context.view(), await context.pointer_size()
    page = await view.stop.snapshot.stack(view.thread.id, start, count + 1)
    views = [Viewpoint(view.stop, view.thread, n, f) for n, f in enumerate(page.items, start)]
    has_columns = context.offers(Feature.REGISTERS) and "c" not in options
    pointers = [await _stack_pointer(context, at, size) if has_columns else None for at in views]
    lines = []
    for n, at in enumerate(views[:count]):
        name, offset = await call_site(context, at)
        if "p" in options.lower():
            name += await _parameters(at, "\n\t\t\t" if "P" in options else " ")
        pointer, caller = pointers[n], views[n + 1].frame.address if views[n + 1 :] else 0
        unknown = shown(0, size).replace("0", "-")
        if pointer and caller == at.frame.address and pointers[n + 1 :][:1] == [pointer]:
            columns, offset = f"{'(Inline Function)' if size == 8 else '(Inline)'} {unknown}", 0
        else:
            columns = " ".join(shown(each, size) if each else unknown for each in (pointer, caller))
        gap = "     " if size == 8 else " "
        source = "" if "L" in options or "c" in options else source_of(context, at.frame)
        lines.append(
            f"{at.index:02x} {f'{columns}{gap}' * has_columns}{with_offset(name, offset)}{source}"
        )
    return lines


async def show_stack(options: str, context: Context, text: str) -> list[str]:
    count = await masm.evaluate(context, text) if text else _USUAL_FRAMES
    view, count = await context.view(), min(count, _MOST_FRAMES)
    heading = " # Call Site"
    if context.offers(Feature.REGISTERS) and "c" not in options:
        is_wide = await context.pointer_size() == 8
        columns = "Child-SP          RetAddr              " if is_wide else "ChildEBP RetAddr "
        heading = f" # {columns} Call Site"
    lines = [heading, *await _rows(context, 0, count, options)]
    total = (await view.stop.snapshot.stack(view.thread.id)).total
    if total > count and not text:
        lines.append(f"… {plural(total - count, 'more frame')}: k {min(total, _MOST_FRAMES):#x}")
    return lines


async def choose_frame(context: Context, text: str) -> list[str]:
    if number := text.removeprefix("/r").strip():
        context.choose(await context.frame(await masm.evaluate(context, number)))
    view = await context.view()
    saved = await registers.listing(context, view) if text.startswith("/r") else []
    return [*await _rows(context, view.index, 1, ""), *saved]


async def threads_named(context: Context, which: str) -> list[Thread]:
    """WinDbg counts threads from 0, and the panes from 1."""
    view = await context.view()
    known = [
        each for each in await context.session.control.live_run().threads() if each.target.stop
    ]
    known.sort(key=lambda thread: thread.number)
    if which in ("", "*"):
        return known
    if which in ".#":
        return [view.thread if which == "." else view.stop.thread]
    if found := [
        thread for thread in known if str(thread.number - 1) == (which.lstrip("0") or "0")
    ]:
        return found
    raise DebugError(f"Illegal thread error at '~{which}'; ~ lists the threads.")


async def ids_of(thread: Thread) -> str:
    assert thread.target.stop
    snapshot = thread.target.stop.snapshot
    ids = await snapshot.read(("ids", thread.id), lambda: snapshot.debuggee.system_ids(thread.id))
    return ".".join("?" if each is None else f"{each:x}" for each in ids)


async def thread_line(context: Context, thread: Thread) -> str:
    view, name = await context.view(), (await thread.target.threads()).get(thread, "")
    mark = "." if thread == view.thread else "#" if thread == view.stop.thread else " "
    label = "" if re.fullmatch(r"(?i)(thread #?\d+)?\s*", name) else f' "{name}"'
    return f"{mark}{thread.number - 1:>3}  Id: {await ids_of(thread)}{label}"


async def switch_to(context: Context, thread: Thread) -> list[str]:
    top = await context.session.inspector.viewpoint(thread, 0)
    context.choose(top)
    return await code.next_instruction(context, top.frame.address) or await _rows(context, 0, 1, "")
