"""The observers of log records and warnings."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...plain_text import shown
from ..credentials import decoded
from ..effects import Effect, begin, watch

if TYPE_CHECKING:
    from ..effects import Observing

_MOST_UNFORMATTED = 100
_unformatted: dict[float, Effect] = {}
"""A record's effect waits for its message here, under the time that a copy of the record shares."""


def adapt_logging(module: Any) -> None:
    """Tap two functions that have returned before a handler looks up the stack for its caller.

    A handler of ours would be visible, and silence the one of last resort.
    """
    watch(module.Logger, "makeRecord", "log", _making_record)
    watch(module.LogRecord, "getMessage", "log", _formatting)


def _making_record(*given: Any, **named: Any) -> Observing:
    record = yield None
    template = decoded(record.msg) or shown(record.msg)
    effect = begin("log", f"{decoded(record.levelname)} {decoded(record.name)}: {template}")
    effect.add("parameters", shown(record.args) if record.args != () else "")
    effect.end()
    if len(_unformatted) >= _MOST_UNFORMATTED:
        _unformatted.clear()
    _unformatted[record.created] = effect


def _formatting(record: Any) -> Observing:
    """Only a formatter makes the message, since that runs the `__str__` of the arguments."""
    effect = _unformatted.pop(vars(record).get("created", 0), None)
    message = yield None
    if effect:
        effect.add("message", decoded(message))


def adapt_warnings(module: Any) -> None:
    watch(module, "_showwarnmsg", "log", _warning)


def _warning(message: Any) -> Observing:
    text = decoded(next(iter(getattr(message.message, "args", ())), message.message))
    effect = begin("log", f"{message.category.__name__}: {text}")
    yield effect
    effect.end()
