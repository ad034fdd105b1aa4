"""Breakpoints as debugpy has to be told them, for them to mean what they do everywhere."""

import ast
import contextlib
import itertools
import tokenize
from collections.abc import Iterator
from pathlib import Path

from dbgtui.backends.dap.framing import Json
from dbgtui.session.backend import BreakpointSpec
from dbgtui.session.hits import LogMessage
from dbgtui.session.locations import Line
from dbgtui.session.model import Frame

LOG_MARK = "\x1edbgtui:"

_counters = itertools.count()


class LineBreakpoints:
    """Counts and logs inside the program: far quicker than stopping, and no thread is missed."""

    def __init__(self) -> None:
        self._counter_names: dict[BreakpointSpec, str] = {}

    def describe(self, spec: BreakpointSpec, place: Line) -> Json:
        described: Json = {"line": _next_code_line(place)}
        # debugpy's own hit condition is an alternative to the condition, not a further test, and
        # starts from zero whenever another breakpoint in the file changes.
        if hits := spec.hit_condition:
            name = self._counter_names.setdefault(spec, f"_dbgtui_hits_{next(_counters)}")
            counter = (
                f"__import__('sys').__dict__.setdefault({name!r}, __import__('itertools').count(1))"
            )
            test = f"{counter}.__next__() {hits.operator} {hits.count}"
            test += " == 0" if hits.operator == "%" else ""
            described["condition"] = f"({spec.condition}\n) and {test}" if spec.condition else test
        elif spec.condition:
            described["condition"] = spec.condition
        if spec.log_message:
            described["logMessage"] = f"{LOG_MARK}{spec.id}:{_log_template(spec.log_message)}"
        return described


def _log_template(message: LogMessage) -> str:
    pieces = []
    for text, expression in message.parts:
        # debugpy has no way to write a brace, so plain text goes as an expression too.
        literal = ascii(text).replace("{", r"\x7b").replace("}", r"\x7d")
        pieces.append(f"{{{literal}}}" + (f"{{'%r' % (({expression}),)}}" if expression else ""))
    return "".join(pieces)


def _next_code_line(place: Line) -> int:
    """debugpy moves a breakpoint up from a blank line or a comment; people expect it to go down."""
    with contextlib.suppress(OSError, SyntaxError, UnicodeError), tokenize.open(place.path) as file:
        for number, text in itertools.islice(enumerate(file, 1), place.line - 1, None):
            if text.strip()[:1] not in ("", "#") and text.strip() not in ("else:", "finally:"):
                return number
    return place.line


def is_function(name: str, frame: Frame) -> bool:
    """Whether a frame runs `Class.method` or `module.function`. debugpy goes by the last part."""
    if name.rpartition(".")[2] != frame.function:
        return False
    if "." not in name or frame.path is None:
        return True
    try:
        tree = ast.parse(frame.path.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return True
    full_name = [*_module_parts(frame.path), *_enclosing_names(tree, frame.line)]
    return full_name[-len(name.split(".")) :] == name.split(".")


def _module_parts(path: Path) -> tuple[str, ...]:
    return path.parent.parts if path.stem == "__init__" else path.with_suffix("").parts


def _enclosing_names(node: ast.AST, line: int) -> Iterator[str]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            first = min(each.lineno for each in (child, *child.decorator_list))
            if not first <= line <= (child.end_lineno or line):
                continue
            yield child.name
        yield from _enclosing_names(child, line)
