"""Runs in gdb's own Python, and answers for frames and values.

gdb's DAP answers fall short there: structures and arrays have no text, values stay cached after
an assignment, a function call voids every frame id, and a signal goes unnamed. This uses only
gdb's public API, so it does not depend on how a version implements DAP.
"""

import contextlib
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import gdb

Json = Any
Child = tuple[str, Any]

_SUMMARY_CHILDREN = 12
_SUMMARY_DEPTH = 2
_MOST_UNCOUNTED_CHILDREN = 10_000
_COUNTED_FRAMES = 5_000
_HAS_EFFECTS = re.compile(r"\w\s*\(|\+\+|--|(?<![=!<>])=(?!=)|<<=|>>=")
_REGISTER_SCOPE = "Registers"

_values: list[Any] = []
_last_stop: dict[str, Any] = {}


def _stopped(event: Any) -> None:
    _last_stop.clear()
    _last_stop.update(getattr(event, "details", {}))
    _last_stop["signal-name"] = getattr(event, "stop_signal", "")
    _last_stop["conditions"] = [each.condition for each in getattr(event, "breakpoints", ())]


def _select(thread: int, index: int) -> Any:
    next(each for each in gdb.selected_inferior().threads() if each.global_num == thread).switch()
    frame = next(itertools.islice(_frames(), index, None), None)
    if frame:
        frame.select()
    return frame


def _frames() -> Iterator[Any]:
    frame = gdb.newest_frame()
    with contextlib.suppress(gdb.error):  # A corrupt stack ends where it can no longer be read.
        while frame:
            yield frame
            frame = frame.older()


def _symbols(frame: Any, *, static: bool) -> Iterator[Child]:
    try:
        block = frame.block()
    except RuntimeError:
        return
    blocks = [block.static_block, block.global_block] if static else [block]
    while not static and not blocks[-1].function and blocks[-1].superblock:
        blocks.append(blocks[-1].superblock)
    seen = set()
    for symbol in itertools.chain(*blocks):
        if (
            symbol.is_variable or symbol.is_argument
        ) and symbol.addr_class != gdb.SYMBOL_LOC_UNRESOLVED:
            name = symbol.print_name
            while name in seen:  # An outer variable that an inner one hides.
                name += "′"
            seen.add(name)
            yield name, symbol.value(frame)


def _printer(value: Any) -> Any:
    return None if value.is_optimized_out else gdb.default_visualizer(value)


def _referent(value: Any) -> Any:
    code = value.type.strip_typedefs().code
    return (
        value.referenced_value() if code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF) else value
    )


def _length(value: Any) -> int:
    low, high = value.type.strip_typedefs().range()
    return int(high - low + 1)


def _children(value: Any, start: int = 0) -> Iterator[Child] | None:
    value = _referent(value)
    kind, printer = value.type.strip_typedefs(), _printer(value)
    if printer:
        if not hasattr(printer, "children"):
            return None
        return itertools.islice(_printed_children(printer), start, None)
    if kind.code == gdb.TYPE_CODE_ARRAY:
        low, high = kind.range()
        return ((f"[{index}]", value[index]) for index in range(low + start, high + 1))
    if kind.code == gdb.TYPE_CODE_PTR and not value.is_optimized_out and int(value):
        target = kind.target().strip_typedefs()
        if target.code in (gdb.TYPE_CODE_VOID, gdb.TYPE_CODE_FUNC) or _is_character(target):
            return None
        is_record = target.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)
        inner = _children(value.dereference(), start) if is_record else None
        return inner or iter([("[0]", value.dereference())][start:])
    if kind.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
        fields = [each for each in kind.fields() if hasattr(each, "bitpos") and not each.artificial]
        return ((each.name or "(anonymous)", value[each]) for each in fields[start:])
    return None


def _printed_children(printer: Any) -> Iterator[Child]:
    children = ((name, gdb.Value(value)) for name, value in printer.children())
    if getattr(printer, "display_hint", str)() == "map":
        return ((f"[{_text(key, 1)}]", value) for (_, key), (_, value) in zip(children, children))  # noqa: B905
    return children


def _is_character(kind: Any) -> bool:
    return bool(kind.sizeof == 1 and "char" in str(kind))


def _text(value: Any, depth: int = _SUMMARY_DEPTH) -> str:
    """One bounded line. Formatting a whole value would read all of a huge array."""
    try:
        value = _referent(value)
        kind, printer = value.type.strip_typedefs(), _printer(value)
        is_array = kind.code == gdb.TYPE_CODE_ARRAY
        is_small = kind.sizeof <= 4096
        is_plain = not printer and (
            not is_array or (is_small and _is_character(kind.target().strip_typedefs()))
        )
        children = None if is_plain and is_small else _children(value)
        if children is None:
            return str(value.format_string(max_elements=200, max_depth=depth, pretty_structs=False))
        label = getattr(printer, "to_string", str)() if printer else ""
        label = f"{label} " if isinstance(label, str) and label else ""
        if depth == 0:
            return f"{label}{{...}}"
        first = list(itertools.islice(children, _SUMMARY_CHILDREN + 1))
        parts = [
            ("" if name == f"[{index}]" else f"{name} = ") + _text(child, depth - 1)
            for index, (name, child) in enumerate(first[:_SUMMARY_CHILDREN])
        ]
        return label + "{" + ", ".join(parts + ["..."] * (len(first) > len(parts))) + "}"
    except Exception as error:  # Uninitialised values make printers fail in every way.
        return f"<{error}>"


def _row(name: str, value: Any, text: str | None = None) -> Json:
    _values.append(value)
    try:
        has_children = _children(value) is not None
    except Exception:
        has_children = False
    shown = _text(value) if text is None else text
    return [name, shown, str(value.type), len(_values) - 1, has_children]


def _register(frame: Any, name: str) -> Json:
    value = frame.read_register(name)
    try:
        bits = 8 * value.type.sizeof
        number = int(value.format_string(format="x"), 16)
        return _row(name, value, f"{number:#0{bits // 4 + 2}x}")[:4] + [False]  # noqa: RUF005
    except (gdb.error, ValueError):
        return _row(name, value)


def stop() -> Json:
    _values.clear()
    facts = {key: str(value) for key, value in _last_stop.items() if key.startswith("signal")}
    if facts.get("signal-name") in ("SIGSEGV", "SIGBUS"):
        with contextlib.suppress(gdb.error):  # Only Linux tells, and only of a true fault.
            if int(gdb.parse_and_eval("$_siginfo.si_code")) > 0:
                address = gdb.parse_and_eval("$_siginfo._sifields._sigfault.si_addr")
                facts["fault-address"] = hex(int(address))
    # gdb stops for a condition that fails, and tells only its own stderr. Try the harmless again.
    for condition in filter(None, _last_stop.get("conditions", ())):
        try:
            if not _HAS_EFFECTS.search(condition):
                bool(gdb.parse_and_eval(condition))
        except gdb.error as error:
            facts["condition-error"] = str(error)
    return facts


def stack(thread: int, start: int, count: int) -> Json:
    _select(thread, 0)
    frames = list(itertools.islice(_frames(), start + count + _COUNTED_FRAMES))
    rows = []
    for index, frame in enumerate(frames[start : start + count], start):
        place = frame.find_sal()
        path = place.symtab.fullname() if place.symtab else gdb.solib_name(frame.pc())
        name = frame.name() or "??"
        rows.append([index, name, path or "", place.line if place.symtab else 0, frame.pc()])
    return [rows, len(frames)]


def scope(thread: int, index: int, name: str, start: int, count: int) -> Json:
    frame = _select(thread, index)
    if name == _REGISTER_SCOPE:
        names = [each.name for each in frame.architecture().registers("general")]
        return [[_register(frame, each) for each in names[start : start + count]], len(names)]
    members = list(_symbols(frame, static=name == "Globals"))
    if name == "Locals" and index == 0 and "finish-value" in _last_stop:
        members.append(("(return)", _last_stop["finish-value"]))
    return [[_row(*each) for each in members[start : start + count]], len(members)]


def children(handle: int, start: int, count: int) -> Json:
    value = _referent(_values[handle])
    rest = _children(value, start) or iter(())
    rows = [_row(*each) for each in itertools.islice(rest, count)]
    if value.type.strip_typedefs().code == gdb.TYPE_CODE_ARRAY and not _printer(value):
        return [rows, _length(value)]
    # A printer tells its length only by being run to its end.
    total = start + len(rows) + sum(1 for _ in itertools.islice(rest, _MOST_UNCOUNTED_CHILDREN))
    return [rows, total]


def evaluate(thread: int, index: int, expression: str) -> Json:
    _select(thread, index)
    value = gdb.parse_and_eval(expression)
    if value.type.code == gdb.TYPE_CODE_VOID:
        return _row(expression, value, "")
    if value.type.sizeof <= 4096:
        value.fetch_lazy()  # So that a bad pointer is an error, not a value.
    return _row(expression, value)


def whole_text(handle: int) -> Json:
    return _values[handle].format_string(max_elements=1_000_000, repeat_threshold=0)


def assign(thread: int, index: int, handle: int, expression: str) -> None:
    _select(thread, index)
    _values[handle].assign(gdb.parse_and_eval(expression))


def address(thread: int, index: int, expression: str) -> Json:
    _select(thread, index)
    value = _referent(gdb.parse_and_eval(expression))
    is_pointer = value.type.strip_typedefs().code == gdb.TYPE_CODE_PTR
    return int(value if is_pointer or value.address is None else value.address) % 2**64


def value_at(thread: int, index: int, type_name: str, address: int) -> Json:
    _select(thread, index)
    pointer = gdb.Value(address).cast(globals()["find_type"](type_name).pointer())
    return _row(type_name, pointer.dereference())


def watch(thread: int, index: int, command: str, expression: str, condition: str | None) -> Json:
    _select(thread, index)
    terms = f" if {condition}" if condition else ""
    gdb.execute(f"{command} -location {expression}{terms}", to_string=True)
    return max(each.number for each in gdb.breakpoints())


def switch(number: int, enabled: bool) -> None:
    for each in gdb.breakpoints():
        if each.number == number:
            each.enabled = enabled


def select(thread: int, index: int) -> None:
    _select(thread, index)


def system_ids(thread: int) -> Json:
    _select(thread, 0)
    return gdb.selected_thread().ptid[:2]


def is_recording() -> Json:
    return gdb.current_recording() is not None


def exit_signal() -> Json:
    number = gdb.convenience_variable("_exitsignal")
    return None if number is None else int(number)


def configure(seconds: int) -> None:
    gdb.events.stop.connect(_stopped)
    for setting in (
        "confirm off",
        "width 0",
        "height 0",
        "print thread-events off",
        "disassembly-flavor intel",
        "unwindonsignal on",
        "unwind-on-timeout on",
        f"direct-call-timeout {seconds}",
    ):
        with contextlib.suppress(gdb.error):  # Not every version or processor has each.
            gdb.execute(f"set {setting}", to_string=True)


def answer(request: str) -> None:
    name, *arguments = json.loads(request)
    try:
        reply = {"result": globals()[name](*arguments)}
    except Exception as error:
        reply = {"error": str(error) or repr(error)}
    print("\n" + json.dumps(reply))
