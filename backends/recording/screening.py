"""Testing a condition on whole columns, so that it need not be worked out at millions of hits.

Screening only ever leaves out hits at which the condition is sure to be false. Whatever it cannot
tell, it lets through to be worked out one by one.
"""

import ast
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from dbgtui.session.recording.run.events import Event, events_of
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import WRITES, Site
from dbgtui.session.recording.store.arrays import Array, np
from dbgtui.session.recording.store.chunks import Chunk, Columns
from dbgtui.session.recording.store.layout import Fixed, Tag
from dbgtui.session.recording.store.log import Query, beside

_EXACT = float(1 << 53)
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
}  # fmt: skip
_COMPARISONS: dict[type, Callable[..., Any]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip


@dataclass
class _Logged:
    """A variable's last write before each hit. A tag of zero says that it is not known."""

    tags: Array
    payloads: Array
    is_earlier: Array
    """The write lies before this chunk."""
    last: tuple[int, int, int] | None
    """The subject, tag and payload of the chunk's last write."""


def screened(
    process: Process, site: Site, condition: str, span: range, backward: bool
) -> Iterator[Event]:
    log = process.log
    try:
        tree = ast.parse(condition.strip(), mode="eval").body
    except SyntaxError:
        tree = ast.Constant(True)
    is_assigned = log.last(Query([Fixed.ASSIGNED]), 0, span.stop) is not None
    names = {} if is_assigned or site.kind == "function" or log.dropped else _writes_of(tree, site)
    if site.kind == "function" and not is_assigned:
        names = {
            name: sites
            for name, sites in _writes_of(tree, site).items()
            if sites[0].kind == "parameter"
        }

    def choose(
        chunk: Chunk, columns: Columns, _: Array
    ) -> tuple[Chunk, Array, Array, dict[str, _Logged]]:
        low, high = max(span.start - chunk.start, 0), span.stop - chunk.start
        hits = np.flatnonzero(columns.sites[low:high] == site.number) + low
        logged = {name: _last_writes(columns, hits, sites, site) for name, sites in names.items()}
        return chunk, hits, columns.subjects[hits], logged

    numbers = [site.number, *(each.number for sites in names.values() for each in sites)]
    carried: dict[str, tuple[int, int, int]] = {}
    for chunk, hits, subjects, logged in log.sift(_Opening(numbers), span, choose, backward):
        for name, each in logged.items():
            if name in carried and not backward:
                subject, tag, payload = carried[name]
                is_it = each.is_earlier & ((subjects == subject) | _is_global(names[name]))
                each.tags[is_it], each.payloads[is_it] = tag, payload
            carried |= {name: each.last} if each.last else {}
        with np.errstate(all="ignore"):
            value, is_known = _Screen(process, logged).truth(tree)
        kept = hits[np.broadcast_to(value | ~is_known, hits.shape)] + chunk.start
        yield from events_of(process, map(chunk.entry, (kept[::-1] if backward else kept).tolist()))


class _Opening(Query):
    """Only chooses the chunks to open."""

    def offsets_in(self, columns: Columns, low: int, high: int) -> Array:
        return columns.words[:0]


def _is_global(sites: list[Site]) -> bool:
    return sites[0].home.style == "module"


def _writes_of(tree: ast.expr, site: Site) -> dict[str, list[Site]]:
    """Returns the writes to each name of a condition that only logged statements can set."""
    function, found = site.function, {}
    for name in (node.id for node in ast.walk(tree) if isinstance(node, ast.Name)):
        variables = function.file.variables
        sites = [each for each in variables[function].get(name, ()) if each.kind in WRITES]
        is_plain = all(
            it.kind != "delete" and "is_partial" not in it.statement.facts for it in sites
        )
        if sites and is_plain and all(each.function is function for each in sites):
            found[name] = sites
    return found


def _last_writes(columns: Columns, hits: Array, sites: list[Site], site: Site) -> _Logged:
    if site.kind == "function":  # Its parameters are logged just after its start.
        found, is_there = beside(columns, hits, sites[0].number, backward=False)
        return _Logged(
            columns.tags[found] * is_there, columns.payloads[found], np.zeros(len(hits), bool), None
        )
    is_write = columns.sites == sites[0].number
    for each in sites[1:]:
        is_write |= columns.sites == each.number
    writes = np.flatnonzero(is_write)
    if not len(writes):
        return _Logged(
            np.zeros(len(hits), "u1"), np.zeros(len(hits), "i8"), np.ones(len(hits), bool), None
        )
    index = np.searchsorted(writes, hits) - 1
    found, last = writes[index], writes[-1]
    is_own = (index >= 0) & (columns.subjects[found] == columns.subjects[hits])
    carried = int(columns.subjects[last]), int(columns.tags[last]), int(columns.payloads[last])
    return _Logged(columns.tags[found] * is_own, columns.payloads[found], index < 0, carried)


class _Screen:
    """Each method returns values, and whether each of them is known."""

    def __init__(self, process: Process, logged: dict[str, _Logged]) -> None:
        self._process = process
        self._logged = logged

    def truth(self, node: ast.expr) -> tuple[Any, Any]:
        match node:
            case ast.BoolOp(sign, [first, *others]):
                decisive = isinstance(sign, ast.Or)
                value, is_known = self.truth(first)
                for own, is_own_known in map(self.truth, others):
                    is_decided = is_known & (value == decisive)
                    value, is_known = (
                        np.where(is_decided, value, own),
                        is_decided | (is_known & is_own_known),
                    )
                return value, is_known
            case ast.UnaryOp(ast.Not(), operand):
                value, is_known = self.truth(operand)
                return ~value, is_known
            case ast.Compare(left, [sign], [ast.Constant(str() | None as constant)]):
                return self._equals(left, sign, constant)
            case ast.Compare(left, signs, others) if all(type(it) in _COMPARISONS for it in signs):
                value, is_known = np.True_, np.True_
                sides = [self._number(each) for each in (left, *others)]
                for sign, (one, knows_one), (other, knows_other) in zip(
                    signs, sides, sides[1:], strict=False
                ):
                    value, is_known = (
                        value & _COMPARISONS[type(sign)](one, other),
                        is_known & knows_one & knows_other,
                    )
                return value, is_known
        value, is_known = self._number(node)
        return value != 0, is_known

    def _equals(self, left: ast.expr, sign: ast.cmpop, constant: str | None) -> tuple[Any, Any]:
        logged = self._logged.get(left.id) if isinstance(left, ast.Name) else None
        if logged is None or not isinstance(sign, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
            return np.False_, np.False_
        is_equal = logged.tags == Tag.NONE
        if constant is not None:
            log = self._process.log
            places = self._process.remembered(
                ("places", constant), lambda: list(log.texts.places_of(constant))
            )
            is_equal = (logged.tags == Tag.TEXT) & np.isin(logged.payloads, places)
        is_identity = constant is None and isinstance(sign, ast.Is | ast.IsNot)
        is_known = (logged.tags >= Tag.NONE) & (
            logged.tags <= (Tag.METHOD if is_identity else Tag.TEXT)
        )
        return is_equal == isinstance(sign, ast.Eq | ast.Is), is_known

    def _number(self, node: ast.expr) -> tuple[Any, Any]:
        match node:
            case ast.Constant(int() | float() as constant) if abs(constant) < _EXACT:
                return np.float64(constant), np.True_
            case ast.Name(name) if name in self._logged:
                tags, payloads = self._logged[name].tags, self._logged[name].payloads
                value = np.where(tags == Tag.FLOAT, payloads.view("f8"), payloads)
                return value, (tags >= Tag.BOOL) & (tags <= Tag.FLOAT) & (abs(value) < _EXACT)
            case ast.UnaryOp(ast.USub(), operand):
                value, is_known = self._number(operand)
                return -value, is_known
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                (one, knows_one), (other, knows_other) = self._number(left), self._number(right)
                value = _ARITHMETIC[type(sign)](one, other)
                return value, knows_one & knows_other & (abs(value) < _EXACT)
        return np.float64(0), np.False_
