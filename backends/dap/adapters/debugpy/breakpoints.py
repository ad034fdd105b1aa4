"""The corrections that make a breakpoint mean under debugpy what it means elsewhere."""

import ast
import contextlib
import itertools
import tokenize
from collections.abc import Sequence
from pathlib import Path

from dbgtui.backends.dap.adapters.debugpy.classes import as_written_at, definitions_around
from dbgtui.backends.dap.breakpoints import DapBreakpoints
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.reader import DapReader
from dbgtui.session.backend.breakpoints import Binding, BreakpointSpec
from dbgtui.session.base.model import Frame
from dbgtui.session.source.locations import Function, Group, Line


class DebugpyBreakpoints(DapBreakpoints):
    def __init__(self, reader: DapReader) -> None:
        super().__init__(reader)
        self._functions: dict[int, str] = {}

    async def set(self, group: Group, specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
        bindings = await super().set(group, specs)
        return self._with_clashes(specs, bindings) if group is Function else bindings

    def _with_clashes(
        self, specs: Sequence[BreakpointSpec], bindings: Sequence[Binding]
    ) -> list[Binding]:
        """Unbind each function breakpoint whose condition debugpy has dropped.

        debugpy keeps only the last breakpoint for a bare name, and so only that one's condition.
        """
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
        described = await super().describe(spec)
        if not isinstance(place := spec.location, Line):
            return described | {"name": _bare(described["name"])}
        described["line"] = line = _next_code_line(place)
        if spec.condition:
            described["condition"] = as_written_at(spec.condition, place.path, line)
        return described


def _next_code_line(place: Line) -> int:
    """Return the first line with code from here on, since debugpy would move a breakpoint up."""
    with contextlib.suppress(OSError, SyntaxError, UnicodeError), tokenize.open(place.path) as file:
        for number, text in itertools.islice(enumerate(file, 1), place.line - 1, None):
            if text.strip()[:1] not in ("", "#") and text.strip() not in ("else:", "finally:"):
                return number
    return place.line


def _bare(name: str) -> str:
    return name.rpartition(".")[2]


def _is_function(name: str, frame: Frame) -> bool:
    """Return whether a frame runs `Class.method`, of which debugpy checks only the last part."""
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
        *(definition.name for definition in definitions_around(tree, frame.line)),
    ]
    return full_name[-len(name.split(".")) :] == name.split(".")


def _module_parts(path: Path) -> tuple[str, ...]:
    return path.parent.parts if path.stem == "__init__" else path.with_suffix("").parts
