"""Breakpoints as debugpy has to be told them, for them to mean what they do everywhere."""

import ast
import contextlib
import dataclasses
import itertools
import tokenize
from collections.abc import Sequence
from pathlib import Path

from dbgtui.backends.dap.adapters.debugpy.classes import as_written_at, definitions_around
from dbgtui.backends.dap.adapters.debugpy.reader import HELPERS
from dbgtui.backends.dap.breakpoints import DapBreakpoints
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.reader import DapReader
from dbgtui.session.backend.breakpoints import Binding, BreakpointSpec
from dbgtui.session.base.model import Frame
from dbgtui.session.source.locations import Function, Group, Line

LOG_MARK = "\x1edbgtui:"
UNLOADED_MARK = "\x1edbgtui-unloaded:"

_counters = itertools.count()


class DebugpyBreakpoints(DapBreakpoints):
    def __init__(self, reader: DapReader) -> None:
        super().__init__(reader)
        self._counted: dict[int, tuple[BreakpointSpec, str]] = {}
        self._functions: dict[int, str] = {}

    async def set(self, group: Group, specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
        bindings = await super().set(group, specs)
        if isinstance(group, Path):
            return [dataclasses.replace(binding, filters_hits=True) for binding in bindings]
        return self._with_clashes(specs, bindings) if group is Function else bindings

    def _with_clashes(
        self, specs: Sequence[BreakpointSpec], bindings: Sequence[Binding]
    ) -> list[Binding]:
        """debugpy keeps only the last breakpoint for a bare name, and so only its condition."""
        names = {spec: spec.location.name for spec in specs if isinstance(spec.location, Function)}
        last = {_bare(name): spec for spec, name in names.items()}
        self._functions.clear()
        answers = []
        for (spec, name), binding in zip(names.items(), bindings, strict=True):
            rival = last[_bare(name)]
            if rival.condition == spec.condition:
                self._functions[spec.id] = name
                answers.append(binding)
            else:
                clash = f"breakpoint {rival.id} has another condition on this name; use a line"
                answers.append(Binding(False, message=clash))
        return answers

    def never_loaded(self, file: str) -> dict[int, Binding]:
        """New bindings for the breakpoints in a file that the program has ended without."""
        path = self.reader.run.path_map.local_file(file)
        return {
            number: dataclasses.replace(binding, was_never_loaded=True, filters_hits=True)
            for number, (spec, binding) in self.placed.items()
            if isinstance(spec.location, Line) and spec.location.path == path
        }

    def really_hit(self, ids: Sequence[int] | None, top: Frame) -> Sequence[int] | None:
        if not self._functions.keys() & (ids or ()):
            return ids
        launch = self.reader.run.launch
        main = launch.module or Path(launch.program or "").stem
        return [
            number
            for number, name in self._functions.items()
            if _is_function(name, top) or _is_function(name.replace("__main__", main), top)
        ]

    async def describe(self, spec: BreakpointSpec) -> Json:
        if isinstance(spec.location, Line):
            return self._describe_line(spec, spec.location)
        described = await super().describe(spec)
        return described | {"name": _bare(described["name"])}

    def _describe_line(self, spec: BreakpointSpec, place: Line) -> Json:
        """Count and log inside the program: far quicker than stopping, and no thread is missed."""
        line = _next_code_line(place)
        described: Json = {"line": line}
        condition = spec.condition and as_written_at(spec.condition, place.path, line)
        parts = [
            (text, expression and as_written_at(expression, place.path, line))
            for text, expression in (spec.log_message.parts if spec.log_message else ())
        ]
        # debugpy's own hit condition is an alternative to the condition, not a further test, and
        # starts from zero whenever another breakpoint in the file changes.
        test, mark = "", f"{LOG_MARK}{spec.id}:"
        if spec.last_hit and spec.log_message:
            arguments = (self._counter_of(spec), spec.last_hit, mark, parts)
            test = f"{HELPERS}.trace(*{arguments!a}, globals(), locals())"
        elif spec.log_message:
            described["logMessage"] = mark + _log_template(parts)
        if hits := spec.hit_condition:
            test = f"{HELPERS}.count({self._counter_of(spec)!r}) {hits.operator} {hits.count}"
            test += " == 0" if hits.operator == "%" else ""
        if condition or test:
            both = f"({condition}\n) and {test}"
            described["condition"] = both if condition and test else condition or test
        return described

    def _counter_of(self, spec: BreakpointSpec) -> str:
        """One that is set again, even just as it was, starts from one."""
        if spec.id not in self._counted or self._counted[spec.id][0] is not spec:
            self._counted[spec.id] = spec, str(next(_counters))
        return self._counted[spec.id][1]


def _log_template(parts: Sequence[tuple[str, str | None]]) -> str:
    def quoted(text: str) -> str:
        # debugpy has no way to write a brace, so even plain text goes as an expression.
        return ascii(text).replace("{", r"\x7b").replace("}", r"\x7d")

    show = "{{" + HELPERS + ".show({}, globals(), locals())}}"
    return "".join(
        f"{{{quoted(text)}}}" + (show.format(quoted(expression)) if expression else "")
        for text, expression in parts
    )


def _next_code_line(place: Line) -> int:
    """debugpy moves a breakpoint up from a blank line or a comment; people expect it to go down."""
    with contextlib.suppress(OSError, SyntaxError, UnicodeError), tokenize.open(place.path) as file:
        for number, text in itertools.islice(enumerate(file, 1), place.line - 1, None):
            if text.strip()[:1] not in ("", "#") and text.strip() not in ("else:", "finally:"):
                return number
    return place.line


def _bare(name: str) -> str:
    return name.rpartition(".")[2]


def _is_function(name: str, frame: Frame) -> bool:
    """Whether a frame runs `Class.method` or `module.function`. debugpy goes by the last part."""
    if _bare(name) != frame.function:
        return False
    if "." not in name or frame.path is None:
        return True
    try:
        tree = ast.parse(frame.path.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return True
    full_name = [
        *_module_parts(frame.path),
        *(it.name for it in definitions_around(tree, frame.line)),
    ]
    return full_name[-len(name.split(".")) :] == name.split(".")


def _module_parts(path: Path) -> tuple[str, ...]:
    return path.parent.parts if path.stem == "__init__" else path.with_suffix("").parts
