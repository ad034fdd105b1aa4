"""How a run ends, and the names of the signals that can end it."""

import signal
from dataclasses import dataclass
from typing import Self

from dbgtui.session.base.errors import DebugError


@dataclass(frozen=True)
class Ending:
    """How a run ended."""

    text: str
    failed: bool = False
    """The debugger, not the program, brought the run down."""
    code: int | None = None
    is_ours: bool = False
    """dbgtui itself ended the program or detached from it."""
    signal: int | None = None

    @classmethod
    def exited(cls, code: int) -> Self:
        return cls(f"exited with code {code}", code=code)

    @classmethod
    def of_returncode(cls, code: int) -> Self:
        return cls.exited(code) if code >= 0 else cls.signalled(-code)

    @classmethod
    def signalled(cls, number: int) -> Self:
        return cls(f"ended by {signal_name(number)}", signal=number)


def signal_named(text: str) -> str:
    """Return a signal's full name, such as SIGUSR1 for `usr1`."""
    name = "SIG" + text.strip().upper().removeprefix("SIG")
    if name not in signal.Signals.__members__:
        raise DebugError(f"There is no signal {text}; name one such as SIGUSR1.")
    return name


def signal_name(number: int) -> str:
    return next((known.name for known in signal.Signals if known == number), f"signal {number}")
