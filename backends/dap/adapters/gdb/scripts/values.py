"""Values as text, and their children."""

import itertools
from collections.abc import Iterator
from typing import Any

import gdb

Json = Any
Child = tuple[str, Any]

_SUMMARY_CHILDREN = 12
_SUMMARY_DEPTH = 2
_MOST_UNCOUNTED_CHILDREN = 10_000

handles: list[Any] = []
"""This list keeps the values of the current stop, and a row's handle is an index into it."""


def _printer(value: Any) -> Any:
    return None if value.is_optimized_out else gdb.default_visualizer(value)


def referent(value: Any) -> Any:
    code = value.type.strip_typedefs().code
    return (
        value.referenced_value() if code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF) else value
    )


def _length(value: Any) -> int:
    low, high = value.type.strip_typedefs().range()
    return int(high - low + 1)


def _children(value: Any, start: int = 0) -> Iterator[Child] | None:
    value = referent(value)
    kind, printer = value.type.strip_typedefs(), _printer(value)
    if printer:
        if not hasattr(printer, "children"):
            return None
        return itertools.islice(_printed_children(printer), start, None)
    if kind.code == gdb.TYPE_CODE_ARRAY:
        low, high = kind.range()
        return ((f"[{index}]", value[index]) for index in range(low + start, high + 1))
    if kind.code == gdb.TYPE_CODE_PTR and not value.is_optimized_out and int(value):
        value = _as_it_really_is(value)
        target = kind.target().strip_typedefs()
        if target.code in (gdb.TYPE_CODE_VOID, gdb.TYPE_CODE_FUNC) or _is_character(target):
            return None
        is_record = target.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)
        inner = _children(value.dereference(), start) if is_record else None
        return inner or iter([("[0]", value.dereference())][start:])
    if kind.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
        fields = [
            field for field in kind.fields() if hasattr(field, "bitpos") and not field.artificial
        ]
        return ((field.name or "(anonymous)", value[field]) for field in fields[start:])
    return None


def _as_it_really_is(pointer: Any) -> Any:
    """Cast a pointer to a base class to the class that the object really has."""
    try:
        return pointer.cast(pointer.dynamic_type)
    except gdb.error:
        return pointer


def _pointee(value: Any, depth: int) -> str:
    """Describe what a smart pointer points to, which says more than the address alone."""
    if value.type.strip_typedefs().code != gdb.TYPE_CODE_PTR or not int(value):
        return _text(value, depth)
    target = _as_it_really_is(value).dereference()
    fields = _children(target)
    if fields is None:
        return f"{int(value):#x} {_text(target, depth)}"
    own = (
        f"{name} = {_text(member, depth)}" for name, member in fields if name != str(member.type)
    )
    return (
        f"{int(value):#x} {target.type} {{{', '.join(itertools.islice(own, _SUMMARY_CHILDREN))}}}"
    )


def _printed_children(printer: Any) -> Iterator[Child]:
    children = ((name, gdb.Value(value)) for name, value in printer.children())
    if getattr(printer, "display_hint", str)() == "map":
        return ((f"[{_text(key, 1)}]", value) for (_, key), (_, value) in zip(children, children))  # noqa: B905
    return children


def _is_character(kind: Any) -> bool:
    return bool(kind.sizeof == 1 and "char" in str(kind))


def _text(value: Any, depth: int = _SUMMARY_DEPTH) -> str:
    """Return one bounded line, since formatting a whole value would read all of a huge array."""
    try:
        value = referent(value)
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
            _pointee(child, depth - 1)
            if name == "get()"
            else ("" if name in (f"[{index}]", "[contained value]") else f"{name} = ")
            + _text(child, depth - 1)
            for index, (name, child) in enumerate(first[:_SUMMARY_CHILDREN])
        ]
        if len(first) > len(parts):
            parts.append("...")
        return label + "{" + ", ".join(parts) + "}"
    except Exception as error:  # Uninitialised values make printers fail in every way.
        return f"<{error}>"


def row(name: str, value: Any, text: str | None = None) -> Json:
    handles.append(value)
    try:
        has_children = _children(value) is not None
    except Exception:
        has_children = False
    shown = _text(value) if text is None else text
    return [name, shown, str(value.type), len(handles) - 1, has_children]


def children(handle: int, start: int, count: int) -> Json:
    value = referent(handles[handle])
    rest = _children(value, start) or iter(())
    rows = [row(*child) for child in itertools.islice(rest, count)]
    if value.type.strip_typedefs().code == gdb.TYPE_CODE_ARRAY and not _printer(value):
        return [rows, _length(value)]
    # A printer tells its length only by being run to its end.
    total = start + len(rows) + sum(1 for _ in itertools.islice(rest, _MOST_UNCOUNTED_CHILDREN))
    return [rows, total]


def whole_text(handle: int) -> Json:
    return handles[handle].format_string(max_elements=1_000_000, repeat_threshold=0)
