"""Stopping where a variable, an attribute or an item changes, in place too.

Python has no event for a write. So while there is a watchpoint, we compare a fingerprint of its
value after each line of the user's code.
"""

from __future__ import annotations

import _ast
from _weakref import ref
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from ..base.bytecode import variable_names
from ..base.errors import Refusal, describe
from ..base.files import compile_quietly
from ..base.wire import Wire
from ..values.enclosing_class import compile_within
from ..values.evaluation import namespace_of
from ..values.members import stored_attributes
from ..values.values import SCALARS, contents_of, summary
from .hits import Terms
from .stops import Thread

_MISSING = object()
_MOST_COMPARED = 100_000
"""One fingerprint covers this many values. A change in those beyond goes unnoticed."""
_LONGEST_SHOWN = 200


class Watchpoint:
    def __init__(self, expression: str, frame: FrameType, terms: Terms) -> None:
        self.expression = expression
        self.terms = terms
        self.frame: FrameType | None = None
        """A watchpoint on a local ends with this frame."""
        self.owner: Callable[[], object] = lambda: self
        """This function returns what holds a watched attribute or item, or None once that is
        freed."""
        try:
            self._read = self._reader_for(expression.strip(), frame)
            self._fingerprint, self._text = self._look()
        except Refusal:
            raise
        except Exception as error:
            raise Refusal(describe(error)) from None

    def _reader_for(self, expression: str, frame: FrameType) -> Callable[[], object]:
        """The owner of an attribute or an item is worked out now, once, as by `watch -location`."""
        node = compile_quietly(expression, "eval", _ast.PyCF_ONLY_AST).body
        kind, namespace = type(node).__name__, namespace_of(frame)

        def value_of(part: Any) -> Any:
            part = part.value if type(part).__name__ == "Index" else part  # 3.8 wraps an index.
            return eval(compile_within(frame.f_code, _ast.Expression(part), "eval"), namespace)

        # Evaluating refuses a misspelt name, and gives private names their stored form.
        value_of(node)
        if kind == "Name":
            name, module = node.id, frame.f_globals
            if name not in variable_names(frame.f_code):
                return lambda: module.get(name, _MISSING)
            self.frame = frame
            return lambda: self.frame and self.frame.f_locals.get(name, _MISSING)
        if kind == "Attribute":
            self.owner = _weakly(value_of(node.value))
            return lambda: _attribute(self.owner(), node.attr)
        if kind == "Subscript":
            self.owner, key = _weakly(value_of(node.value)), value_of(node.slice)
            return lambda: _item(self.owner(), key)
        raise Refusal("only a variable, an attribute or an item can be watched")

    def _look(self) -> tuple[list[object], str]:
        value = self._read()
        return _fingerprint(value), "(not set)" if value is _MISSING else summary(value)

    def change(self) -> str | None:
        """Describe how the value has changed since the last look, or return None if it has not."""
        if _fingerprint(self._read()) == self._fingerprint:
            return None
        old = self._text
        self._fingerprint, self._text = self._look()
        if old == self._text:
            return f"{self.expression} has changed inside, and still shows as {_shortened(old)}"
        return f"{self.expression} is now {_shortened(self._text)}, and was {_shortened(old)}"


def _shortened(text: str) -> str:
    half = _LONGEST_SHOWN // 2
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:half]}…{text[-half:]}"


def _weakly(owner: object) -> Callable[[], object]:
    try:
        return ref(owner)
    except TypeError:
        return lambda: owner  # A list or a dictionary can only be kept alive.


def _attribute(owner: object, name: str) -> object:
    stored = stored_attributes(owner)
    try:
        return stored[name] if name in stored else getattr(owner, name)
    except Exception:
        return _MISSING


def _item(owner: Any, key: object) -> object:
    if issubclass(type(owner), dict):
        return dict.get(owner, key, _MISSING)  # Subscripting would add the key to a defaultdict.
    try:
        return owner[key]
    except Exception:
        return _MISSING


def _fingerprint(value: object) -> list[object]:
    """Return plain data that changes with the value or anything in it, and keeps no object
    alive."""
    marks: list[object] = []
    waiting: list[Any] = [value]
    seen: set[int] = set()
    for part in waiting:
        kind = type(part)
        if kind in SCALARS:
            marks += [id(kind), repr(part) if kind in (float, complex) else part]
        elif id(part) in seen or callable(part) or kind is type(_ast):
            marks.append(id(part))
        else:
            seen.add(id(part))
            contents = contents_of(part, _MOST_COMPARED - len(waiting))
            attributes = stored_attributes(part)
            data = _buffer_hash(part)
            is_opaque = contents is None and not attributes and data is None
            marks += [id(part) if is_opaque else id(kind), len(contents or ()), data, *attributes]
            if len(waiting) < _MOST_COMPARED:
                waiting += [*(contents or ()), *attributes.values()]
    return marks


def _buffer_hash(value: Any) -> int | None:
    """Return a hash of the bytes of a bytearray, an array or the like, and None for other
    values."""
    try:
        with memoryview(value) as view:
            return hash(view.tobytes())
    except (TypeError, ValueError, BufferError):
        return None


class Watchpoints:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self.by_id: dict[int, Watchpoint] = {}

    def __bool__(self) -> bool:
        return bool(self.by_id)

    def remove(self, *ids: int) -> None:
        for number in ids:
            if watchpoint := self.by_id.pop(number, None):
                watchpoint.frame, watchpoint.owner = None, lambda: None  # A cycle would keep them.

    def has_local_in(self, code: CodeType) -> bool:
        return any(
            watchpoint.frame and watchpoint.frame.f_code is code
            for watchpoint in list(self.by_id.values())
        )

    def changes(self) -> list[tuple[Terms, str]]:
        for watchpoint in list(self.by_id.values()):
            if watchpoint.owner() is None:
                self._end(watchpoint, "what held it has been freed")
        looks = [
            (watchpoint.terms, watchpoint.change()) for watchpoint in list(self.by_id.values())
        ]
        return [(terms, change) for terms, change in looks if change]

    def line_before(self, thread: Thread, frame: FrameType) -> int | None:
        """Return the line that has just run and so made any change, or None if it was in another
        frame."""
        before, thread.last_line = thread.last_line, (id(frame), frame.f_lineno)
        return before[1] if before and before[0] == id(frame) else None

    def leave(self, thread: Thread, frame: FrameType, how: str) -> None:
        caller = frame.f_back
        thread.last_line = (id(caller), caller.f_lineno) if caller else None
        for watchpoint in list(self.by_id.values()):
            if watchpoint.frame is frame and how != "yield":
                self._end(watchpoint, "its function has returned")

    def _end(self, watchpoint: Watchpoint, why: str) -> None:
        self.remove(watchpoint.terms.id)
        ended = {"id": watchpoint.terms.id, "verified": False, "message": why}
        self._wire.event("breakpoint", reason="changed", breakpoint=ended)
