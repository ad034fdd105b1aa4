"""The frames that are shown of a thread, of an exception and of a task."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from os import sep
from types import FrameType
from typing import Any

from ..base.bytecode import lines_of
from ..base.errors import describe, entries_of
from ..base.files import filename_of, is_hidden, is_library, path_of
from ..base.frames import visible_from
from ..base.templates import template_place
from ..values.enclosing_class import class_around
from .reloading import is_superseded
from .stops import Position

_MOST_RELATED = 20
_LONGEST_MESSAGE = 500
_NO_TEXT = "# Python has not kept the text of this line."


class ShownFrame:
    def __init__(self, frame: FrameType, line: int | None = None, label: str = "") -> None:
        self.frame = frame
        self.line = line or frame.f_lineno or frame.f_code.co_firstlineno
        self.label = label
        """The label names the frame's exception, unless that is the stop's own."""
        self.result: tuple[str, object] | None = None

    def describe(self, number: int, identity: int) -> dict[str, Any]:
        code = self.frame.f_code
        in_template = template_place(self.frame, self.line)
        filename, line = in_template or (filename_of(self.frame), self.line)
        path, name = path_of(filename), "<template>" if in_template else code.co_name
        if is_superseded(code) and not self.label:
            name += " [old code]"
        return {
            "id": number,
            "name": f"{name} [{self.label}]" if self.label else name,
            "source": {"path": path, "sourceReference": number if path.startswith("<") else 0},
            "line": line,
            "column": 1,
            "className": class_around(code).rpartition(".")[2],
            "identity": identity,
            "presentationHint": "subtle" if is_library(filename) else "normal",
        }

    def source_text(self) -> str:
        """Return the text of code without a file, if Python or a library has kept it for
        tracebacks."""
        code, linecache = self.frame.f_code, sys.modules.get("linecache")
        kept = getattr(linecache, "cache", {}).get(code.co_filename, ())
        key = code.co_filename, getattr(code, "co_qualname", ""), code.co_firstlineno
        kept = getattr(linecache, "_interactive_cache", {}).get(key, kept)
        if len(kept) > 1:
            return "".join(kept[2])
        lines = lines_of(code)
        return "\n".join(_NO_TEXT if n in lines else "" for n in range(1, max(lines) + 1))


def stack_at(position: Position) -> list[ShownFrame]:
    """Return a stack, innermost first. The frames of related exceptions follow at the end."""
    error = position.error
    shown = _frames_of(error, "") if error else []
    left = {id(entry.frame) for entry in shown}
    live = list(visible_from(position.frame))
    # The frames above the catching one only report the exception, and did not lead to it.
    catcher = next((n for n, frame in enumerate(live) if id(frame) in left), 0)
    shown += [ShownFrame(frame) for frame in live[catcher:] if id(frame) not in left]
    if shown:
        shown[0].result = position.result
        if position.line and shown[0].frame is position.frame:
            shown[0].line = position.line
    for relation, other in related_to(error) if error else ():
        shown += _frames_of(other, f"{relation} {type(other).__name__}")
    return shown


def _frames_of(error: BaseException, label: str) -> list[ShownFrame]:
    entries = list(entries_of(error.__traceback__))[::-1]
    return [
        ShownFrame(entry.tb_frame, entry.tb_lineno, label)
        for entry in entries
        if not is_hidden(entry.tb_frame.f_code.co_filename)
    ]


def related_to(error: BaseException) -> Iterator[tuple[str, BaseException]]:
    """Yield an exception's causes and a group's members, and theirs in turn, nearest first."""
    group: Any = getattr(sys.modules["builtins"], "BaseExceptionGroup", ())
    found = [("", error)]
    for _, nearer in found:
        others = (
            [("member", member) for member in nearer.exceptions]
            if isinstance(nearer, group)
            else []
        )
        if nearer.__cause__ is not None:
            others.append(("caused by", nearer.__cause__))
        elif nearer.__context__ is not None and not nearer.__suppress_context__:
            others.append(("while handling", nearer.__context__))
        for relation, other in others:
            if len(found) <= _MOST_RELATED and not any(other is seen for _, seen in found):
                found.append((relation, other))
                yield relation, other


def story_of(error: BaseException) -> str:
    """Describe an exception, with a further line for each exception that is related to it."""
    lines = [describe(error)]
    for relation, other in related_to(error):
        text = describe(other)
        if len(text) > _LONGEST_MESSAGE:  # A worker's traceback matters most at its end.
            text = f"{text[:100]}…{text[-400:]}"
        for top in _frames_of(other, "")[:1]:
            file = filename_of(top.frame).rpartition(sep)[2]
            text += f" in {top.frame.f_code.co_name} at {file}:{top.line}"
        lines.append(f"{relation} {text}")
    return "\n".join(lines)


def thread_name(ident: int, main_thread: int) -> str:
    thread = getattr(sys.modules.get("threading"), "_active", {}).get(ident)
    usual = "MainThread" if ident == main_thread else f"Thread {ident:#x}"
    return str(getattr(thread, "_name", usual))
