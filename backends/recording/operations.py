"""What Python's operators and built-in functions give for recorded values.

Each operation takes the node that asks for it, and names that node if it has to refuse.
"""

import ast
import decimal
import enum
import math
import operator
from collections.abc import Callable, Collection, Sized
from typing import Any

from dbgtui.backends.recording.enums import enum_named
from dbgtui.backends.recording.formatting import has_known_text
from dbgtui.backends.recording.instances import is_instance
from dbgtui.backends.recording.rebuilding import CONTAINER_MAKERS, MOST_ITEMS, Rebuilder
from dbgtui.backends.recording.refusals import needs_code, order_of_set, too_much
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.recording.run.values import Kind, Value, plain
from dbgtui.session.recording.state.copies import SEQUENCES, Copy, class_numbered, key_of
from dbgtui.session.recording.state.exposure import has_new_class
from dbgtui.session.recording.state.readings import (
    Reading,
    item_at,
    items_at,
    may_be_computed,
    member_at,
)
from dbgtui.session.recording.state.showing import defined_name
from dbgtui.session.recording.state.side_doors import doors_named
from dbgtui.session.recording.state.table_changes import doubtful_since
from dbgtui.session.recording.state.table_summaries import summary_at
from dbgtui.session.recording.state.variables import mangled
from dbgtui.session.recording.store.layout import Shape

_LARGEST_RESULT = 100_000
_MOST_UNLIKE_KEYS = 1_000
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow,
    ast.LShift: operator.lshift, ast.RShift: operator.rshift, ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_, ast.BitXor: operator.xor, ast.USub: operator.neg,
    ast.UAdd: operator.pos, ast.Invert: operator.invert, ast.Eq: operator.eq,
    ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt,
    ast.GtE: operator.ge, ast.In: lambda a, b: a in b, ast.NotIn: lambda a, b: a not in b,
}  # fmt: skip
FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        *(abs, all, any, bool, divmod, float, int, len, max, min, repr, round, sorted, str, sum),
        *(dict, frozenset, list, set, tuple),
    )
}


class Operations(Rebuilder):
    """The operations at one moment.

    They take and return a `Reading` for a recorded value, and a plain Python value for a computed
    one.
    """

    def attribute(self, owner: Any, name: str, node: ast.expr) -> Any:
        birth = self.birth(owner)
        if birth is None:
            rebuilt = self.as_plain(owner, node)
            is_public = not name.startswith("_") or (name == "__name__" and type(rebuilt) is type)
            found = getattr(rebuilt, name, self) if is_public else self
            if found is self or callable(found):
                raise needs_code(node)
            return found
        if birth.is_enum and not name.startswith("_"):
            return self._member_of_enum(birth, name, node)
        if birth.shape == Shape.TABLE:
            return self._of_table(birth, name, node, is_attribute=True)
        found = member_at(self.at, owner, mangled(self.at.call.function, name))
        if found is None and birth.shape == Shape.EXCEPTION and name == "args":
            return tuple(self.items(owner, birth, node))
        if found is None and birth.is_class and name == "__name__":
            return class_numbered(self.at.process, birth.number, self.at.place).name
        if found is None and may_be_computed(birth, name, self.at.place):
            raise needs_code(node)
        return self.known(found, node)

    def _member_of_enum(self, birth: Copy, name: str, node: ast.expr) -> Reading:
        owner = defined_name(birth, self.at)
        if members := getattr(enum_named(self.at.process, owner), "__members__", None):
            if name not in members:
                raise needs_code(node)
            name = members[name].name  # An alias is recorded under the member's first name.
        return Reading(Value(Kind.EVERYDAY, f"{owner}.{name}"))

    def _of_table(self, birth: Copy, name: object, node: ast.expr, *, is_attribute: bool) -> Any:
        """Return a table's shape or a column's summary, which is all that the recording has."""
        summary = summary_at(birth, self.at.place)
        self.rests_on(doubtful_since(birth, self.at.place))
        if is_attribute and name == "shape" and summary.sort:
            return summary.shape
        if column := summary.column(name):
            return Reading(Value(Kind.EVERYDAY, f"column({column})"))
        raise needs_code(node)

    def item(self, container: Any, key: Any, node: ast.expr) -> Any:
        birth = self.birth(container)
        if birth is None:
            return self.as_plain(container, node)[self.as_plain(key, node)]
        if birth.shape == Shape.TABLE:
            return self._of_table(birth, self.as_plain(key, node), node, is_attribute=False)
        if birth.shape not in (Shape.DICT, *SEQUENCES) or birth.kind.overrides("__getitem__"):
            raise needs_code(node)
        is_recorded = isinstance(key, Reading)
        slot = key_of(self.at.process, key.value, self.at.place) if is_recorded else key
        found = item_at(self.at, container, slot) or self._equal_item(container, birth, key, node)
        if found is None:
            is_sure = items_at(self.at, container, 0, 0).seen is None
            when = (
                "then" if is_sure else "when its container was last seen, but may have come since"
            )
            raise EvaluationError(f"{ast.unparse(node)} was not there {when}")
        return self.known(found, node)

    def _equal_item(self, whole: Reading, birth: Copy, key: Any, node: ast.expr) -> Reading | None:
        """Return the item under a key that is equal but looks different, as an IntEnum does."""
        if birth.kind.overrides("__missing__") or birth.kind.facts.get("is_filling"):
            raise needs_code(node)
        if birth.shape in SEQUENCES and isinstance(self.as_plain(key, node), int):
            return item_at(self.at, whole, int(self.as_plain(key, node)))
        if birth.shape in SEQUENCES:
            raise needs_code(node)
        pairs = items_at(self.at, whole, 0, _MOST_UNLIKE_KEYS).pairs
        given = key.value if isinstance(key, Reading) else None
        if same := next((item for own, item in pairs if given and given.is_same(own)), None):
            return same
        if (made := self.birth(key)) and made.kind.overrides("__eq__"):
            raise needs_code(node)
        keys = [given, *(own for own, _ in pairs)]
        if not any(own and own.kind is Kind.EVERYDAY for own in keys):
            return None
        wanted = self.as_plain(key, node)
        return next((it for own, it in pairs if self.as_plain(Reading(own), node) == wanted), None)

    def iterated(self, whole: Any, node: ast.expr, view: str = "") -> list[Any]:
        """Return what a loop over a value, or over a view of it, gives. Items stay readings."""
        birth = self.birth(whole)
        if birth and birth.shape in ((Shape.DICT,) if view else (Shape.DICT, *SEQUENCES)):
            kind = birth.kind
            has_own_views = view and not kind.full_name.startswith(("builtins:", "collections:"))
            if has_own_views or kind.overrides("__iter__") or kind.overrides("__getitem__"):
                raise needs_code(node)
            pairs = self.pairs(whole, birth, node)
            if birth.shape == Shape.DICT and view != "values":
                return list(pairs) if view == "items" else [key for key, _ in pairs]
            return [item for _, item in pairs]
        if isinstance(whole, Reading):
            whole = self.as_plain(whole, node)
        if isinstance(whole, set | frozenset):
            raise order_of_set()
        if not isinstance(whole, dict if view else Collection):
            raise needs_code(node)
        if len(whole) > MOST_ITEMS:
            raise too_much()
        return list(getattr(whole, view)() if view else whole)

    def is_true(self, value: Any, node: ast.expr) -> bool:
        if (birth := self.birth(value)) and birth.kind.overrides("__bool__"):
            raise needs_code(node)
        length = self._length(value)
        return bool(self.as_plain(value, node) if length is None else length)

    def _length(self, value: Any) -> int | None:
        """Return a recorded container's length, which is known even if its items are not."""
        birth = self.birth(value)
        if birth is None or birth.shape not in CONTAINER_MAKERS or birth.kind.overrides("__len__"):
            return None
        items = items_at(self.at, value, 0, 0)
        self.rests_on(items.seen)
        return items.length

    def are_identical(self, left: Any, right: Any) -> bool:
        one, other = map(self._as_value, (left, right))
        is_one_of_a_kind = (
            one.number
            or isinstance(one.data, bool | type | None)
            or (one.kind is Kind.EVERYDAY and "(" not in one.data)
        )
        if one.is_same(other) and not is_one_of_a_kind:
            raise EvaluationError(
                "a recording does not tell equal numbers or strings apart; use =="
            )
        return one.is_same(other)

    def _as_value(self, value: Any) -> Value:
        if not isinstance(value, Reading):
            return plain(value)
        assert value.value is not None
        return plain(kind) if (kind := self.built_in_class(value)) else value.value

    def compare(self, sign: type, left: Any, right: Any) -> bool:
        """Compare two plain values."""
        if isinstance(right, Collection) and _has_nan(left) and _has_nan(right):
            raise EvaluationError("a recording does not tell whether two NaNs are one object")
        return bool(OPERATORS[sign](left, right))

    def calculate(self, sign: type, *operands: Any) -> Any:
        """Apply an operator to plain values. A huge result would hang dbgtui, and is refused."""
        counts = [abs(side) for side in operands if isinstance(side, int)]
        size = 0
        if sign in (ast.Pow, ast.LShift) and len(counts) == 2:
            size = counts[1] * (counts[0].bit_length() if sign is ast.Pow else 1)
        elif sign is ast.Mult and len(counts) == 1:
            size = counts[0] * sum(len(side) for side in operands if isinstance(side, Sized))
        if sign is ast.Mod and isinstance(operands[0], str | bytes):
            raise EvaluationError("the past formats no text with %; use an f-string")
        if size > _LARGEST_RESULT:
            raise too_much()
        return self.in_any_context(OPERATORS[sign](*operands))

    def in_any_context(self, result: Any) -> Any:
        """Refuse a computed decimal if the program may have set its own precision or rounding."""
        contexts = ("getcontext", "setcontext", "localcontext")
        if isinstance(result, decimal.Decimal) and doors_named(self.at.process, *contexts):
            raise EvaluationError("that depends on the decimal context, which is not recorded")
        return result

    def call(self, name: str, given: list[Any], node: ast.Call) -> Any:
        """Call one of the `FUNCTIONS`."""
        if name == "len" and len(given) == 1:
            if (birth := self.birth(given[0])) and birth.shape == Shape.TABLE:
                return self._of_table(birth, "shape", node, is_attribute=True)[0]
            if (length := self._length(given[0])) is not None:
                return length
        values = list(map(self.as_plain, given, node.args))
        if name in ("str", "repr") and not all(has_known_text(it, name) for it in values):
            raise needs_code(node)
        if name in ("list", "tuple", "dict") and any(
            isinstance(it, set | frozenset) for it in values
        ):
            raise order_of_set()
        result = FUNCTIONS[name](*values)
        return self.in_any_context(result) if name in ("sum", "abs", "round") else result

    def class_of(self, value: Any, node: ast.expr) -> Reading | type:
        if birth := self.birth(value):
            if not birth.kind.number or has_new_class(birth, self.at.place):
                raise needs_code(node)
            return Reading(Value(Kind.OBJECT, birth.kind.number))
        if (kind := type(self.as_plain(value, node))).__module__ != "builtins":
            raise needs_code(node)
        return kind

    def is_instance(self, value: Any, kind: Any, node: ast.expr) -> bool:
        birth = self.birth(kind)
        wanted = kind if isinstance(kind, type) else birth if birth and birth.is_class else None
        recorded = value.value if isinstance(value, Reading) else plain(value)
        if (answer := recorded and wanted and is_instance(self.at, recorded, wanted)) is None:
            raise needs_code(node)
        return bool(answer)


def _has_nan(value: Any) -> bool:
    if isinstance(value, Collection) and not isinstance(value, str | bytes | range | enum.Enum):
        return any(map(_has_nan, value.items() if isinstance(value, dict) else value))
    return isinstance(value, float) and math.isnan(value)
