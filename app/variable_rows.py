"""Flattening the variables of a frame into rows, as far as the person has opened them."""

from collections.abc import Set
from dataclasses import dataclass

from dbgtui.session.base.errors import DebugError, StaleStopError
from dbgtui.session.execution.state.snapshot import PAGE_SIZE, Value
from dbgtui.session.inspection.inspector import Inspector
from dbgtui.session.inspection.viewpoint import Viewpoint

Key = tuple[str, ...]
"""A key is the names that lead from a scope down to a row, so it stays valid from stop to stop."""

WATCHES = "Watches"
RESULTS = "Results"


@dataclass(frozen=True)
class VariableRow:
    key: Key
    depth: int
    value: Value | None = None
    """A heading or an error has no value. Headings are scopes, and ranges of a large container."""
    can_open: bool = False
    error: str = ""

    @property
    def is_watch(self) -> bool:
        return len(self.key) == 2 and self.key[0] == WATCHES

    @property
    def is_result(self) -> bool:
        return len(self.key) == 2 and self.key[0] == RESULTS


class RowBuilder:
    """A collector of rows, which descends only into the variables whose keys are opened."""

    def __init__(self, opened: Set[Key]) -> None:
        self._opened = opened
        self.rows: list[VariableRow] = []

    async def add_frame(self, inspector: Inspector, at: Viewpoint) -> None:
        for expression, result in (await inspector.watched(at)).items():
            if isinstance(result, Value):
                await self._add_value((WATCHES, expression), 0, result)
            else:
                self.rows.append(VariableRow((WATCHES, expression), 0, error=str(result)))
        for result in inspector.results:
            await self._add_value((RESULTS, result.path), 0, result)
        for index, scope in enumerate(await at.scopes()):
            key = (scope.variable.name,)
            if index == 0:  # The locals need no heading.
                await self._add_members(key, 0, scope)
                continue
            self.rows.append(VariableRow(key, 0, can_open=True))
            if key in self._opened:
                await self._add_members(key, 1, scope)

    async def _add_value(self, key: Key, depth: int, value: Value) -> None:
        self.rows.append(VariableRow(key, depth, value, value.variable.has_children))
        if key in self._opened:
            await self._add_members(key, depth + 1, value)

    async def _add_members(self, key: Key, depth: int, parent: Value) -> None:
        try:
            total = (await parent.children()).total
            await self._add_range(key, depth, parent, range(total))
        except StaleStopError:
            raise
        except DebugError as error:
            self.rows.append(VariableRow((*key, "…"), depth, error=str(error)))

    async def _add_range(self, key: Key, depth: int, parent: Value, positions: range) -> None:
        """Add the children at these positions, or ranges to open if the children are many."""
        if len(positions) <= PAGE_SIZE or (depth == 0 and len(positions) <= 10 * PAGE_SIZE):
            for start in positions[::PAGE_SIZE]:
                for child in (await parent.children(start)).items:
                    await self._add_value((*key, child.variable.name), depth, child)
            return
        size = PAGE_SIZE
        while len(positions) > size * PAGE_SIZE:
            size *= PAGE_SIZE
        for start in range(0, len(positions), size):
            part = positions[start : start + size]
            part_key = (*key, f"[{part[0]:,} … {part[-1]:,}]")
            self.rows.append(VariableRow(part_key, depth, can_open=True))
            if part_key in self._opened:
                await self._add_range(part_key, depth + 1, parent, part)
