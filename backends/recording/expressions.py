"""Working out a Python expression from recorded values. None of the program's code is run."""

import ast
import contextlib
import decimal
import math
import operator
import re
from collections import OrderedDict, deque
from collections.abc import Callable, Collection, Sized
from typing import Any

from dbgtui.backends.recording.everyday import MAKERS, rebuilt
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.recording.run.events import Moment
from dbgtui.session.recording.run.values import Kind, Value
from dbgtui.session.recording.state.copies import CONTAINERS, SEQUENCES, Copy, copy_of, key_of
from dbgtui.session.recording.state.readings import (
    Reading,
    item_at,
    items_at,
    may_be_computed,
    member_at,
    oldest,
    variable_at,
)
from dbgtui.session.recording.state.showing import defined_name
from dbgtui.session.recording.state.side_doors import doors_named
from dbgtui.session.recording.state.table_changes import doubtful_since
from dbgtui.session.recording.state.table_summaries import summary_at
from dbgtui.session.recording.state.uses import callee_of
from dbgtui.session.recording.state.variables import mangled
from dbgtui.session.recording.store.layout import Shape

_LARGEST_RESULT = 100_000
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow,
    ast.LShift: operator.lshift, ast.RShift: operator.rshift, ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_, ast.BitXor: operator.xor, ast.USub: operator.neg,
    ast.UAdd: operator.pos, ast.Invert: operator.invert, ast.Eq: operator.eq,
    ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt,
    ast.GtE: operator.ge, ast.In: lambda a, b: a in b, ast.NotIn: lambda a, b: a not in b,
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (abs, all, any, bool, float, int, len, max, min, sorted, str, sum)
}
_METHODS = re.compile(r"is\w+|(starts|ends)with|lower|upper|[lr]?strip|split|find|count|index|get")
_PLAIN_SUBCLASS = re.compile(r"class \w+\((str|bytes|int|float)\)")
_OWN_BEHAVIOUR = re.compile(rf"__(?!new|init|repr)\w+|{_METHODS.pattern}")
_CONTAINERS: dict[str, type] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_MAKERS: dict[Shape, type] = {
    Shape.LIST: list, Shape.DEQUE: deque, Shape.TUPLE: tuple, Shape.DICT: dict, Shape.SET: set,
    Shape.FROZENSET: frozenset,
}  # fmt: skip


class Expression:
    """An expression, worked out at a moment.

    Its methods return a `Reading` for a recorded value, and a plain Python value for a computed
    one.
    """

    def __init__(self, text: str, at: Moment) -> None:
        self._at = at
        self.seen: int | None = None
        """`seen` is the oldest place that a doubtful operand dates from, or None if none is."""
        try:
            self.result = self._value(ast.parse(text.strip(), mode="eval").body)
        except SyntaxError as error:
            raise EvaluationError(
                f"SyntaxError: {error.msg}; the past takes an expression, and cannot be changed"
            ) from None
        except (ArithmeticError, LookupError, TypeError, ValueError, RecursionError) as error:
            if _Unique.__name__ in str(error):  # The real object may well have that operator.
                raise _needs_code(ast.Name(text.strip())) from None
            raise EvaluationError(f"{type(error).__name__}: {error}") from None

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self._known(variable_at(self._at, name), node)
            case ast.Attribute(owner, name):
                return self._attribute(self._value(owner), name, node)
            case ast.Subscript(owner, ast.Slice(lower, upper, step)):
                bounds = (bound and self._plain(bound) for bound in (lower, upper, step))
                return self._plain(owner)[slice(*bounds)]
            case ast.Subscript(owner, key):
                return self._item(self._value(owner), self._value(key), node)
            case ast.Tuple(items) | ast.List(items) | ast.Set(items):
                return _CONTAINERS[type(node).__name__.lower()](map(self._plain, items))
            case ast.UnaryOp(ast.Not(), operand):
                return not self._is_true(self._value(operand), operand)
            case ast.UnaryOp(sign, operand):
                return self._in_any_context(_OPERATORS[type(sign)](self._plain(operand)))
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return self._in_any_context(
                    _calculate(type(sign), self._plain(left), self._plain(right))
                )
            case ast.BoolOp(sign, operands):
                for operand in operands[:-1]:
                    if self._is_true(value := self._value(operand), operand) == isinstance(
                        sign, ast.Or
                    ):
                        return value
                return self._value(operands[-1])
            case ast.IfExp(test, yes, no):
                return self._value(yes if self._is_true(self._value(test), test) else no)
            case ast.Compare(first, signs, others):
                return all(map(self._compare, [first, *others], signs, others))
            case ast.Call(function, arguments, []):
                return self._call(function, arguments, node)
        raise _needs_code(node)

    def _in_any_context(self, result: Any) -> Any:
        """Refuse a computed decimal if the program may have set its own precision or rounding."""
        contexts = ("getcontext", "setcontext", "localcontext")
        if isinstance(result, decimal.Decimal) and doors_named(self._at.process, *contexts):
            raise EvaluationError("that depends on the decimal context, which is not recorded")
        return result

    def _birth(self, value: Any) -> Copy | None:
        is_recorded = isinstance(value, Reading)
        return copy_of(self._at.process, value.value, self._at.place) if is_recorded else None

    def _rests_on(self, seen: int | None) -> None:
        self.seen = oldest(self.seen, seen)

    def _known(self, reading: Reading | None, node: ast.expr) -> Reading:
        if reading is None or reading.value is None:
            raise EvaluationError(f"{ast.unparse(node)} was not set then, or was not recorded")
        self._rests_on(reading.seen)
        return reading

    def _attribute(self, owner: Any, name: str, node: ast.expr) -> Any:
        birth = self._birth(owner)
        if birth is None:
            plain = self._as_plain(owner, node)
            found = getattr(plain, name, self) if not name.startswith("_") else self
            if found is self or callable(found):
                raise _needs_code(node)
            return found
        if birth.is_enum and not name.startswith("_"):
            return Reading(Value(Kind.EVERYDAY, f"{defined_name(birth, self._at)}.{name}"))
        if birth.shape == Shape.TABLE:
            return self._of_table(birth, name, node, is_attribute=True)
        found = member_at(self._at, owner, mangled(self._at.call.function, name))
        if found is None and birth.shape == Shape.EXCEPTION and name == "args":
            return tuple(self._items(owner, birth, node))
        if found is None and may_be_computed(birth, name, self._at.place):
            raise _needs_code(node)
        return self._known(found, node)

    def _of_table(self, birth: Copy, name: object, node: ast.expr, *, is_attribute: bool) -> Any:
        """Return a table's shape or a column's summary, which is all that the recording has."""
        summary = summary_at(birth, self._at.place)
        self._rests_on(doubtful_since(birth, self._at.place))
        if is_attribute and name == "shape" and summary.sort:
            return summary.shape
        if column := summary.column(name):
            return Reading(Value(Kind.EVERYDAY, f"column({column})"))
        raise _needs_code(node)

    def _plain(self, node: ast.expr) -> Any:
        return self._as_plain(self._value(node), node)

    def _as_plain(self, value: Any, node: ast.expr) -> Any:
        """Rebuild a recorded value as a Python value, with a `_Unique` for an instance."""
        if not isinstance(value, Reading):
            return value
        recorded, birth = value.value, self._birth(value)
        if recorded and recorded.is_plain:
            return recorded.data
        if recorded and recorded.kind is Kind.EVERYDAY and not recorded.length:
            with contextlib.suppress(ValueError):
                return rebuilt(recorded.data, self._acts_as_its_base)
            if "(" not in recorded.data:
                return _Unique(recorded, recorded.data)
        if birth and birth.shape in _MAKERS and not _has_own_methods(birth):
            make = OrderedDict if birth.kind.facts.get("is_ordered") else _MAKERS[birth.shape]
            return make(self._items(value, birth, node))
        if (
            birth
            and birth.shape not in (Shape.OPAQUE, Shape.TABLE, *CONTAINERS)
            and not _has_own_methods(birth)
        ):
            return _Unique(birth.value, f"<{birth.kind.name} #{birth.number}>")
        raise EvaluationError(
            f"{ast.unparse(node)} was not recorded whole, or has methods of its own, so nothing "
            "can be worked out from it"
        )

    def _acts_as_its_base(self, name: str) -> bool:
        """Tell whether a subclass of `str` or the like is known to leave every operator alone."""
        if name in ("str_", "bytes_"):  # These are NumPy's.
            return True
        files = (file for file in self._at.process.files if file.may_have(name))
        sites = [site for file in files for site in file.functions]
        heads = [it.text for it in sites if it.style == "class" and it.name.endswith(name)]
        members = (site.name.partition(f"{name}.")[2] for site in sites)
        has_own = any(_OWN_BEHAVIOUR.fullmatch(member) for member in members)
        return bool(heads) and all(map(_PLAIN_SUBCLASS.match, heads)) and not has_own

    def _items(self, container: Reading, birth: Copy, node: ast.expr) -> list[Any]:
        items = items_at(self._at, container, 0, _LARGEST_RESULT)
        self._rests_on(items.seen)
        if len(items.pairs) != items.length:
            raise EvaluationError(f"{ast.unparse(node)} has too many items; ask for one")
        values = [self._as_plain(self._known(item, node), node) for _, item in items.pairs]
        if birth.shape != Shape.DICT:
            return values
        keys = (self._as_plain(Reading(key), node) for key, _ in items.pairs)
        return list(zip(keys, values, strict=True))

    def _item(self, container: Any, key: Any, node: ast.expr) -> Any:
        birth = self._birth(container)
        if birth is None:
            return self._as_plain(container, node)[self._as_plain(key, node)]
        if birth.shape == Shape.TABLE:
            return self._of_table(birth, self._as_plain(key, node), node, is_attribute=False)
        if birth.shape not in (Shape.DICT, *SEQUENCES) or birth.kind.overrides("__getitem__"):
            raise _needs_code(node)
        is_recorded = isinstance(key, Reading)
        slot = key_of(self._at.process, key.value, self._at.place) if is_recorded else key
        if (found := item_at(self._at, container, slot)) is None:
            is_sure = items_at(self._at, container, 0, 0).seen is None
            when = (
                "then" if is_sure else "when its container was last seen, but may have come since"
            )
            raise EvaluationError(f"{ast.unparse(node)} was not there {when}")
        return self._known(found, node)

    def _compare(self, left: ast.expr, sign: ast.cmpop, right: ast.expr) -> bool:
        if not isinstance(sign, ast.Is | ast.IsNot):
            first, second = self._plain(left), self._plain(right)
            if isinstance(second, Collection) and _has_nan(first) and _has_nan(second):
                raise EvaluationError("a recording does not tell whether two NaNs are one object")
            return bool(_OPERATORS[type(sign)](first, second))
        sides = [self._value(side) for side in (left, right)]
        one, other = (
            side.value if isinstance(side, Reading) else Value(Kind.PLAIN, side) for side in sides
        )
        assert one is not None and other is not None
        is_same = one.is_same(other)
        is_one_of_a_kind = (
            one.number
            or isinstance(one.data, bool | None)
            or (one.kind is Kind.EVERYDAY and "(" not in one.data)
        )
        if is_same and not is_one_of_a_kind:
            raise EvaluationError(
                "a recording does not tell equal numbers or strings apart; use =="
            )
        return is_same == isinstance(sign, ast.Is)

    def _length(self, value: Any) -> int | None:
        birth = self._birth(value)
        if birth is None or birth.shape not in _MAKERS or birth.kind.overrides("__len__"):
            return None
        items = items_at(self._at, value, 0, 0)
        self._rests_on(items.seen)
        return items.length

    def _is_true(self, value: Any, node: ast.expr) -> bool:
        length = self._length(value)
        return bool(self._as_plain(value, node) if length is None else length)

    def _has_known_text(self, value: Any) -> bool:
        """Tell whether `str` gives for our copy of a value what it would give for the real one."""
        plain, birth = self._as_plain(value, ast.Constant(None)), self._birth(value)
        if not isinstance(plain, Collection) or isinstance(plain, str | bytes | range):
            return not isinstance(plain, _Unique)
        items = [*plain, *plain.values()] if isinstance(plain, dict) else plain
        is_plain = birth is None or birth.kind.full_name.startswith("builtins:")
        is_flat = all(isinstance(item, str | int | float | None) for item in items)
        return is_plain and is_flat and not isinstance(plain, set | frozenset)

    def _is_built_in(self, name: str) -> bool:
        """Tell whether a name means Python's own function, which the program may have read too."""
        reading = variable_at(self._at, name)
        if reading is None or reading.value is None:
            return reading is None
        callee = callee_of(self._at.process, reading.value, None, self._at.place)
        return callee.name == f"builtins:{name}"

    def _call(self, function: ast.expr, arguments: list[ast.expr], node: ast.expr) -> Any:
        match function:
            case ast.Name(name) if name in _FUNCTIONS and self._is_built_in(name):
                given = list(map(self._value, arguments))
                birth = self._birth(given[0]) if name == "len" and given else None
                if birth and birth.shape == Shape.TABLE:
                    return self._of_table(birth, "shape", node, is_attribute=True)[0]
                if (
                    name == "len"
                    and len(given) == 1
                    and (length := self._length(given[0])) is not None
                ):
                    return length
                plain = list(map(self._as_plain, given, arguments))
                if name == "str" and not all(map(self._has_known_text, given)):
                    raise _needs_code(node)
                result = _FUNCTIONS[name](*plain)
                return self._in_any_context(result) if name in ("sum", "abs") else result
            case ast.Name(name) if name in MAKERS and name != "range":
                return MAKERS[name](*map(self._plain, arguments))
            case ast.Attribute(owner, name) if _METHODS.fullmatch(name):
                if method := getattr(self._plain(owner), name, None):
                    return method(*map(self._plain, arguments))
        raise _needs_code(node)


class _Unique:
    """A stand-in for an object that equals only itself. Its members are private, since an
    expression may ask for any attribute."""

    def __init__(self, value: Value, text: str) -> None:
        self._value, self._text = value, text

    def __eq__(self, other: object) -> bool:
        if isinstance(other, _Unique):
            return self._value == other._value
        if self._value.kind is Kind.EVERYDAY and other is not None:  # It may be an IntEnum's.
            raise TypeError(f"whether {self} equals {other!r} would take its code to tell")
        return False

    def __hash__(self) -> int:
        return hash(self._value)

    def __repr__(self) -> str:
        return self._text

    def __bool__(self) -> bool:
        raise TypeError(f"the truth of {self} would take its code to tell")


def _has_own_methods(birth: Copy) -> bool:
    methods = ("__getitem__", "__iter__", "__len__", "__eq__", "__contains__")
    return any(map(birth.kind.overrides, methods))


def _has_nan(value: Any) -> bool:
    if isinstance(value, Collection) and not isinstance(value, str | bytes | range):
        return any(map(_has_nan, value.items() if isinstance(value, dict) else value))
    return isinstance(value, float) and math.isnan(value)


def _calculate(sign: type, left: Any, right: Any) -> Any:
    """Apply an operator, but refuse a huge result, which would hang dbgtui's own process."""
    counts = [abs(side) for side in (left, right) if isinstance(side, int)]
    size = 0
    if sign in (ast.Pow, ast.LShift) and len(counts) == 2:
        size = counts[1] * (counts[0].bit_length() if sign is ast.Pow else 1)
    elif sign is ast.Mult and len(counts) == 1:
        size = counts[0] * sum(len(side) for side in (left, right) if isinstance(side, Sized))
    if sign is ast.Mod and isinstance(left, str | bytes):
        raise EvaluationError("the past formats no text; ask for the values themselves")
    if size > _LARGEST_RESULT:
        raise EvaluationError("that is too much to work out in the past")
    return _OPERATORS[sign](left, right)


def _needs_code(node: ast.expr) -> EvaluationError:
    return EvaluationError(
        f"{ast.unparse(node)} would run code, which the past cannot; name a variable, an attribute "
        "or an item, or go to @now"
    )
