"""`help(f)`, `f?` and `f??` at the prompt. Like `help`, all import modules into the program."""

from __future__ import annotations

from collections.abc import Callable
from os import getcwd, sep
from typing import Any

from ..base.names import module_of
from .values import summary

_LONGEST_VALUE = 300


class Text:
    """A result that is shown as it is, without quotes."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __repr__(self) -> str:
        return self._text


def help_without_pager(*subjects: object) -> Text:
    if not subjects:
        return Text("Write help(name), name? or name??; the key ? lists dbgtui's own commands.")
    pydoc = __import__("pydoc")
    return Text(pydoc.render_doc(subjects[0], "Help on %s:", renderer=pydoc.plaintext).rstrip())


def explain(value: Any, *, with_source: bool) -> Text:
    inspect = __import__("inspect")
    is_code = inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value)
    defined = inspect.unwrap(value) if is_code else type(value)
    facts = {
        "Type": type(value).__qualname__,
        "Value": None if is_code else summary(value)[:_LONGEST_VALUE],
        "Length": _or_none(
            lambda: str(len(value)) if module_of(type(value)) == "builtins" else None
        ),
        "Signature": _or_none(lambda: f"{value.__name__}{inspect.signature(value)}"),
        "File": _or_none(lambda: inspect.getsourcefile(defined).replace(getcwd() + sep, "", 1)),
    }
    source = _or_none(lambda: inspect.getsource(defined)) if with_source else None
    lines = [f"{name + ':':<11}{text}" for name, text in facts.items() if text]
    return Text("\n".join([*lines, source or inspect.getdoc(value) or ""]).rstrip())


def _or_none(find: Callable[[], str | None]) -> str | None:
    try:
        return find()
    except (AttributeError, TypeError, ValueError, OSError):
        return None
