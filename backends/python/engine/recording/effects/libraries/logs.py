"""The observers of log records and warnings."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...plain_text import shown
from ..credentials import decoded
from ..effects import begin, watch

if TYPE_CHECKING:
    from ..effects import Observing


def adapt_logging(module: Any) -> None:
    """Tap the logger. A handler of ours would be visible, and silence the one of last resort."""
    watch(module.Logger, "callHandlers", "log", _logging)


def _logging(_: Any, record: Any) -> Observing:
    template = decoded(record.msg) or shown(record.msg)
    effect = begin("log", f"{decoded(record.levelname)} {decoded(record.name)}: {template}")
    yield effect
    # Only a formatter makes the message, since that runs the `__str__` of the arguments.
    message = decoded(vars(record).get("message"))
    effect.add("message", message if message != template else "")
    effect.add("parameters", shown(record.args) if record.args != () and not message else "")
    effect.end()


def adapt_warnings(module: Any) -> None:
    watch(module, "_showwarnmsg", "log", _warning)


def _warning(message: Any) -> Observing:
    text = decoded(next(iter(getattr(message.message, "args", ())), message.message))
    effect = begin("log", f"{message.category.__name__}: {text}")
    yield effect
    effect.end()
