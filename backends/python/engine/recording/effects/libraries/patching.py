"""The observers of mock's and pytest's patches, which set attributes where no probe sees it."""

from __future__ import annotations

from typing import Any

from ... import layout
from ...probes import probes
from ..effects import watch_arguments


def _note(name: object) -> None:
    if type(name) is str:
        probes.log_text(layout.PATCHED, name.rpartition(".")[2].encode(errors="replace"))


def adapt_mock(module: Any) -> None:
    for method in ("__enter__", "__exit__"):
        watch_arguments(module._patch, method, lambda patch, *_: _note(patch.attribute))


def adapt_monkeypatch(module: Any) -> None:
    for method in ("setattr", "delattr"):
        watch_arguments(module.MonkeyPatch, method, _setting)
    watch_arguments(module.MonkeyPatch, "undo", _undoing)


def _setting(_: Any, target: Any, name: Any = None, *given: Any, **named: Any) -> None:
    _note(target if type(target) is str else name)


def _undoing(monkeypatch: Any) -> None:
    for _, name, _ in monkeypatch._setattr:
        _note(name)
