"""Following a stretch of a string into the operand that it was taken from."""

import ast
import contextlib
import itertools
import re
import string
from collections.abc import Iterator, Sequence

from dbgtui.session.recording.run.values import Kind, Value
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.state.heap import Arguments, Iteration, item_of, key_source
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.store.layout import Shape

_PERCENT_FIELD = re.compile(r"%(?:\(([^)]*)\))?([-+ #0]*\d*(?:\.\d+)?[a-zA-Z%])")
_KEEP_THE_PLACES = (".upper", ".lower", ".title", ".capitalize", ".swapcase", "builtins:str")
_KEEP_A_STRETCH = (".strip", ".lstrip", ".rstrip", ".removeprefix", ".removesuffix")
_PAD = (".ljust", ".rjust", ".center", ".zfill")
_MOST_UNKNOWN_PARTS = 3
"""Each further part of unknown text makes the search for a layout far longer."""

Part = tuple[str | None, Source | None]
"""A part of a string is its text, if that is known, and its source, unless it is a literal."""


def text_of(value: Value | None) -> str | None:
    is_text = value is not None and value.kind is Kind.PLAIN and isinstance(value.data, str)
    return value.data if value and is_text else None


def behind_piece(use: Use, piece: range) -> list[tuple[Source | None, range | None]] | None:
    """Return the operands that a stretch of a string was made of, or None if that is not known.

    Each operand comes with its own stretch, unless it had to be turned into text first.
    """
    whole = text_of(use.value)
    if whole is None:
        return None
    if found := _moved(use, whole, piece):
        return [found]
    with contextlib.suppress(ValueError, SyntaxError, TypeError, LookupError):
        return parts_under(whole, list(_parts_of(use)), piece)
    return None


def parts_under(
    whole: str, parts: Sequence[Part], piece: range
) -> list[tuple[Source | None, range | None]] | None:
    spans = _spans_of(whole, parts)
    if spans is None:
        return None
    found = []
    for (text, source), span in zip(parts, spans, strict=False):
        shared = range(
            max(span.start, piece.start) - span.start, min(span.stop, piece.stop) - span.start
        )
        if shared:
            is_itself = source is not None and text is not None and text == text_of(source.value)
            found.append((source, shared if is_itself else None))
    return found or None


def _spans_of(whole: str, parts: Sequence[Part]) -> list[range] | None:
    """Return each part's stretch of a string, or None unless exactly one layout fits."""
    if sum(text is None for text, _ in parts) > _MOST_UNKNOWN_PARTS:
        return None
    layouts = []
    for anything in ("(.*?)", "(.*)"):
        pattern = "".join(anything if text is None else f"({re.escape(text)})" for text, _ in parts)
        match = re.fullmatch(pattern, whole, re.DOTALL) if parts else None
        layouts.append(match and [range(*match.span(n + 1)) for n in range(len(parts))])
    return layouts[0] if layouts[0] == layouts[1] else None


def _moved(use: Use, whole: str, piece: range) -> tuple[Source, range] | None:
    """Follow a stretch through an operation that takes all of its value from one string."""
    name, operand = use.callee.name if use.site.kind == "call" else "", _receiver_of(use)
    source = text_of(operand.value) if operand else None
    if operand is None or source is None:
        return None
    if use.site.kind == "item" and (key := key_source(use.operands[1][1]).value):
        taken = range(len(source))[
            key.data if isinstance(key.data, slice) else slice(key.data, key.data + 1 or None)
        ]
        shift = taken.start if taken.step == 1 else None
    elif name in _KEEP_THE_PLACES:
        shift = 0 if len(source) == len(whole) else None
    elif name in _KEEP_A_STRETCH:
        shift = source.find(whole) if source.find(whole) == source.rfind(whole) else None
    elif name in _PAD:
        shift = -whole.find(source) if whole.find(source) == whole.rfind(source) else None
    else:
        return None
    if shift is None or piece.start + shift < 0 or piece.stop + shift > len(source):
        return None
    return operand, range(piece.start + shift, piece.stop + shift)


def _receiver_of(use: Use) -> Source | None:
    if use.site.kind == "call" and use.callee.name == "builtins:str":
        return Arguments(use).get(0)
    member = use.operand("callee") if use.site.kind == "call" else use
    owner = member and member.operand("owner")
    return owner and Source.of(owner)


def _parts_of(use: Use) -> Iterator[Part]:
    site, operands = use.site, [Source.of(operand) for _, operand in use.operands]
    name, receiver = use.callee.name if site.kind == "call" else site.name, _receiver_of(use)
    if name == "Add":
        yield from (formatted(operand, "") for operand in operands)
    elif name == "JoinedStr":
        yield from _of_f_string(use)
    elif name == "Mod":
        yield from _of_percent(use, *operands)
    elif name == ".format" and receiver:
        yield from _of_format(use, receiver)
    elif name == ".join" and receiver and (given := Arguments(use).get(0)):
        items = Iteration(given, use.process, use.operands[1][1].end, use.end).all() or []
        yield from joined(items, formatted(receiver, ""))


def joined(items: Sequence[Source], separator: Part) -> Iterator[Part]:
    for index, item in enumerate(items):
        yield from [separator] if index else []
        yield formatted(item, "")


def formatted(source: Source, specification: str | None, conversion: str | None = None) -> Part:
    """Format a part. Only a plain value's text is known, since the past runs no `__str__`."""
    value = source.value
    if value is None or not value.is_plain or specification is None:
        return None, source
    converted = string.Formatter().convert_field(value.data, conversion)
    is_modest = not re.search(r"\d{5}", specification)
    return format(converted, specification) if is_modest else None, source


def _of_f_string(use: Use) -> Iterator[Part]:
    first, column, last, end = use.site.span
    lines = [line.encode() for line in use.site.file.lines[first - 1 : last]]
    lines[-1] = lines[-1][:end]
    tree = ast.parse(b"(%b)" % b"\n".join([lines[0][column:], *lines[1:]]), mode="eval").body
    operands = (Source.of(operand) for _, operand in use.operands)
    for node in getattr(tree, "values", ()):
        if isinstance(node, ast.Constant):
            yield str(node.value), None
            continue
        source, inner = next(operands), getattr(node.format_spec, "values", [])
        fields = [part for part in inner if not isinstance(part, ast.Constant)]
        specification = None if fields else "".join(part.value for part in inner)
        yield formatted(
            source, specification, chr(node.conversion) if node.conversion > 0 else None
        )
        for _ in fields:
            next(operands)


def _of_percent(use: Use, template: Source, given: Source) -> Iterator[Part]:
    text, start = text_of(template.value) or "", 0
    is_tuple = (birth := copy_of(use.process, given.value, use.end)) and birth.shape == Shape.TUPLE
    items = iter(
        Iteration(given, use.process, use.begin, use.end).all() or () if is_tuple else [given]
    )
    for field in _PERCENT_FIELD.finditer(text):
        yield text[start : field.start()], _literal(template)
        start = field.end()
        if field[2] == "%":
            yield "%", _literal(template)
            continue
        source = (
            item_of(use.process, given.value, field[1], use.end) if field[1] else next(items, None)
        )
        value = source and source.value
        is_known = value and value.is_plain and not re.search(r"\d{5}", field[2])
        yield f"%{field[2]}" % (value.data,) if value and is_known else None, source
    yield text[start:], _literal(template)


def _of_format(use: Use, template: Source) -> Iterator[Part]:
    arguments, numbers = Arguments(use), itertools.count()
    for literal, name, specification, conversion in string.Formatter().parse(
        text_of(template.value) or ""
    ):
        yield literal, _literal(template)
        if name is not None:
            head = re.split(r"[.\[]", name)[0]
            index = next(numbers) if not head else int(head) if head.isdecimal() else None
            source = arguments.get(index, head)
            if source is None or "{" in (specification or ""):
                raise LookupError(name)
            yield formatted(source, specification if head == name else None, conversion)


def _literal(template: Source) -> Source | None:
    """Return a template's source, or None if the template is written in the expression itself."""
    origin = template.origin
    return None if isinstance(origin, Use) and origin.site.kind == "constant" else template
