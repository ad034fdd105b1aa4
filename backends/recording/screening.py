"""Testing a condition on whole columns, so that it need not be worked out at millions of hits.

Screening only ever leaves out hits at which the condition is sure to be false. Whatever it cannot
tell, it lets through to be worked out one by one.
"""

import ast
import operator
from collections.abc import Callable, Iterator
from typing import Any

from dbgtui.session.recording.run.events import Event, events_of
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.state.columns import Logged, values_at_hits
from dbgtui.session.recording.store.arrays import np
from dbgtui.session.recording.store.layout import Tag

_EXACT = float(1 << 53)
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
}  # fmt: skip
_COMPARISONS: dict[type, Callable[..., Any]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip


def screened(
    process: Process, site: Site, condition: str, span: range, backward: bool
) -> Iterator[Event]:
    try:
        tree = ast.parse(condition.strip(), mode="eval").body
    except SyntaxError:
        tree = ast.Constant(True)
    paths = {
        ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute)
    }
    for chunk, hits, logged in values_at_hits(process, site, paths, span, backward):
        with np.errstate(all="ignore"):
            value, is_known = _Screen(process, logged).truth(tree)
        kept = hits[np.broadcast_to(value | ~is_known, hits.shape)] + chunk.start
        yield from events_of(process, map(chunk.entry, (kept[::-1] if backward else kept).tolist()))


class _Screen:
    """A condition over arrays. Each method returns values, and whether each of them is known."""

    def __init__(self, process: Process, logged: dict[str, Logged]) -> None:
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
            case ast.Compare(left, signs, others) if all(
                type(sign) in _COMPARISONS for sign in signs
            ):
                value, is_known = np.True_, np.True_
                sides = [self._number(side) for side in (left, *others)]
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
        logged = self._logged.get(ast.unparse(left))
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
            case ast.Name() | ast.Attribute() if (name := ast.unparse(node)) in self._logged:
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
