"""Telling failures apart: a request that is refused, the program's exception, and our own bug."""

from __future__ import annotations

from collections.abc import Iterator
from os import sep
from types import TracebackType

ENGINE_FOLDER = __file__.rsplit(sep, 2)[0] + sep


class Refusal(Exception):
    """A request cannot be done. The text is for the user."""


def entries_of(traceback: TracebackType | None) -> Iterator[TracebackType]:
    while traceback:
        yield traceback
        traceback = traceback.tb_next


def describe(error: BaseException) -> str:
    """Return an exception's type and message, as the last line of a traceback shows them."""
    try:
        text = str(error)
    except Exception:
        text = "(its __str__ failed)"
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def is_our_bug(error: Exception) -> bool:
    """Return whether only our code is in the traceback. A signal handler may raise while we run."""
    files = [entry.tb_frame.f_code.co_filename for entry in entries_of(error.__traceback__)]
    return all(name.startswith(ENGINE_FOLDER) for name in files)


def describe_bug(error: BaseException) -> str:
    last = list(entries_of(error.__traceback__))[-1]
    place = f"{last.tb_frame.f_code.co_filename.rpartition(sep)[2]}:{last.tb_lineno}"
    return (
        f"dbgtui failed in its Python engine ({describe(error)}, at {place}); the program goes on."
    )


def drop_first_frame(error: BaseException) -> None:
    """From Python 3.11, a bare `raise` after this leaves the handler's frame out of a traceback."""
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
