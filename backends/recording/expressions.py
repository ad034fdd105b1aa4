"""Working out a Python expression from recorded values. None of the program's code is run."""

import ast
import decimal
import enum
import math
import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Sized
from typing import Any

from dbgtui.backends.recording.enums import enum_named
from dbgtui.backends.recording.everyday import MAKERS
from dbgtui.backends.recording.instances import BUILT_IN_TYPES, is_instance
from dbgtui.backends.recording.rebuilding import (
    CONTAINER_MAKERS,
    METHODS,
    MOST_ITEMS,
    Rebuilder,
    Unique,
)
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.recording.run.events import Moment
from dbgtui.session.recording.run.values import Kind, Value
from dbgtui.session.recording.state.copies import (
    SEQUENCES,
    Copy,
    key_of,
)
from dbgtui.session.recording.state.readings import (
    Reading,
    item_at,
    items_at,
    may_be_computed,
    member_at,
    variable_at,
)
from dbgtui.session.recording.state.showing import defined_name
from dbgtui.session.recording.state.side_doors import doors_named
from dbgtui.session.recording.state.table_changes import doubtful_since
from dbgtui.session.recording.state.table_summaries import summary_at
from dbgtui.session.recording.state.uses import callee_of
from dbgtui.session.recording.state.variables import is_of_ended_comprehension, mangled
from dbgtui.session.recording.store.layout import Shape

_LARGEST_RESULT = 100_000
_MOST_UNLIKE_KEYS = 1_000
_MOST_ROUNDS = 5_000
_VIEWS = ("keys", "values", "items")
_TAKE_ITERABLES = ("max", "min", "sorted", "sum", "dict", "list", "set", "tuple")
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
    for function in (
        *(abs, all, any, bool, float, int, len, max, min, round, sorted, str, sum),
        *(dict, frozenset, list, set, tuple),
    )
}
_SET_ORDER = "the order of a set is not recorded; put sorted() around the set itself"
_TOO_MUCH = "that is too much to work out in the past"
_CONTAINERS: dict[str, type] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}


class Expression(Rebuilder):
    """An expression, worked out at a moment.

    Its methods return a `Reading` for a recorded value, and a plain Python value for a computed
    one.
    """

    def __init__(self, text: str, at: Moment) -> None:
        super().__init__(at)
        self._bound: dict[str, Any] = {}
        """These are the variables of the expression's own comprehensions."""
        self._rounds = 0
        try:
            self.result = self._value(ast.parse(text.strip(), mode="eval").body)
        except SyntaxError as error:
            raise EvaluationError(
                f"SyntaxError: {error.msg}; the past takes an expression, and cannot be changed"
            ) from None
        except (ArithmeticError, LookupError, TypeError, ValueError, RecursionError) as error:
            if Unique.__name__ in str(error):  # The real object may well have that operator.
                raise _needs_code(ast.Name(text.strip())) from None
            raise EvaluationError(f"{type(error).__name__}: {error}") from None

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in self._bound:
                return self._bound[name]
            case ast.Name(name):
                is_gone = is_of_ended_comprehension(self._at, name)
                return self._known(None if is_gone else variable_at(self._at, name), node)
            case ast.ListComp(element, clauses):
                return [self._plain(element) for _ in self._rounds_of(clauses)]
            case ast.SetComp(element, clauses):
                return {self._plain(element) for _ in self._rounds_of(clauses)}
            case ast.DictComp(key, item, clauses):
                return {self._plain(key): self._plain(item) for _ in self._rounds_of(clauses)}
            case ast.Attribute(owner, name):
                return self._attribute(self._value(owner), name, node)
            case ast.Subscript(owner, ast.Slice(lower, upper, step)):
                bounds = (bound and self._plain(bound) for bound in (lower, upper, step))
                return self._plain(owner)[slice(*bounds)]
            case ast.Subscript(owner, key):
                return self._item(self._value(owner), self._value(key), node)
            case ast.Tuple(items) | ast.List(items) | ast.Set(items):
                return _CONTAINERS[type(node).__name__.lower()](map(self._plain, items))
            case ast.Dict(keys, values) if all(keys):
                own = (self._plain(key) for key in keys if key)
                return dict(zip(own, map(self._plain, values), strict=True))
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
            case ast.Call(ast.Name("sorted"), _, [ast.keyword("reverse", is_reversed)]):
                ordered = self._call(node.func, node.args, node)
                return sorted(ordered, reverse=bool(self._plain(is_reversed)))
        raise _needs_code(node)

    def _rounds_of(self, clauses: list[ast.comprehension]) -> Iterator[None]:
        """Bind a comprehension's variables for each round that its conditions let through."""
        if not clauses:
            yield
            return
        clause, outer = clauses[0], self._bound
        for item in self._items_of(clause.iter):
            self._rounds += 1
            if self._rounds > _MOST_ROUNDS:
                raise EvaluationError(_TOO_MUCH)
            self._bound = outer | dict(self._unpacked(clause.target, item))
            if all(self._is_true(self._value(test), test) for test in clause.ifs):
                yield from self._rounds_of(clauses[1:])
        self._bound = outer

    def _unpacked(self, target: ast.expr, value: Any) -> Iterator[tuple[str, Any]]:
        match target:
            case ast.Name(name):
                yield name, value
            case ast.Tuple(parts) | ast.List(parts):
                for part, item in zip(parts, self._iterated(value, target), strict=True):
                    yield from self._unpacked(part, item)
            case _:
                raise _needs_code(target)

    def _items_of(self, node: ast.expr) -> list[Any]:
        """Return what a loop over an expression gives. Recorded items stay readings."""
        match node:
            case ast.GeneratorExp(element, clauses):
                return [self._value(element) for _ in self._rounds_of(clauses)]
            case ast.Call(ast.Name("zip"), given, []) if self._is_built_in("zip"):
                return list(zip(*map(self._items_of, given), strict=False))
            case ast.Call(ast.Name("enumerate"), [given], []) if self._is_built_in("enumerate"):
                return list(enumerate(self._items_of(given)))
            case ast.Call(ast.Name("range"), given, []) if self._is_built_in("range"):
                return self._iterated(range(*map(self._plain, given)), node)
            case ast.Call(ast.Attribute(owner, name), [], []) if name in _VIEWS:
                return self._iterated(self._value(owner), owner, view=name)
        return self._iterated(self._value(node), node)

    def _iterated(self, whole: Any, node: ast.expr, view: str = "") -> list[Any]:
        birth = self._birth(whole)
        if birth and birth.shape in ((Shape.DICT,) if view else (Shape.DICT, *SEQUENCES)):
            kind = birth.kind
            has_own_views = view and not kind.full_name.startswith(("builtins:", "collections:"))
            if has_own_views or kind.overrides("__iter__") or kind.overrides("__getitem__"):
                raise _needs_code(node)
            pairs = self._pairs(whole, birth, node)
            if birth.shape == Shape.DICT and view != "values":
                return list(pairs) if view == "items" else [key for key, _ in pairs]
            return [item for _, item in pairs]
        if isinstance(whole, Reading):
            whole = self._as_plain(whole, node)
        if isinstance(whole, set | frozenset):
            raise EvaluationError(_SET_ORDER)
        if not isinstance(whole, dict if view else Collection):
            raise _needs_code(node)
        if len(whole) > MOST_ITEMS:
            raise EvaluationError(_TOO_MUCH)
        return list(getattr(whole, view)() if view else whole)

    def _any_or_all(self, name: str, given: ast.expr) -> bool:
        """Stop at the item that decides, since a later one may not be fit to be worked out."""
        outer = self._bound
        items: Iterable[Any]
        if isinstance(given, ast.GeneratorExp):
            items = (self._value(given.elt) for _ in self._rounds_of(given.generators))
        else:
            items = self._items_of(given) if _needs_a_loop(given) else self._plain(given)
        result = _FUNCTIONS[name](self._is_true(item, given) for item in items)
        self._bound = outer
        return bool(result)

    def _is_instance(self, value: Any, kinds: ast.expr, node: ast.expr) -> bool:
        wanted: Copy | type | None
        match kinds:
            case ast.Tuple(several):
                return any(self._is_instance(value, kind, node) for kind in several)
            case ast.Name(name) if name in BUILT_IN_TYPES and self._is_built_in(name):
                wanted = BUILT_IN_TYPES[name]
            case _:
                birth = self._birth(self._value(kinds))
                wanted = birth if birth and birth.is_class else None
        recorded = value.value if isinstance(value, Reading) else Value(Kind.PLAIN, value)
        if (answer := recorded and wanted and is_instance(self._at, recorded, wanted)) is None:
            raise _needs_code(node)
        return bool(answer)

    def _in_any_context(self, result: Any) -> Any:
        """Refuse a computed decimal if the program may have set its own precision or rounding."""
        contexts = ("getcontext", "setcontext", "localcontext")
        if isinstance(result, decimal.Decimal) and doors_named(self._at.process, *contexts):
            raise EvaluationError("that depends on the decimal context, which is not recorded")
        return result

    def _attribute(self, owner: Any, name: str, node: ast.expr) -> Any:
        birth = self._birth(owner)
        if birth is None:
            plain = self._as_plain(owner, node)
            found = getattr(plain, name, self) if not name.startswith("_") else self
            if found is self or callable(found):
                raise _needs_code(node)
            return found
        if birth.is_enum and not name.startswith("_"):
            owner_name = defined_name(birth, self._at)
            if members := getattr(enum_named(self._at.process, owner_name), "__members__", None):
                if name not in members:
                    raise _needs_code(node)
                name = members[name].name  # An alias is recorded under the member's first name.
            return Reading(Value(Kind.EVERYDAY, f"{owner_name}.{name}"))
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
        found = item_at(self._at, container, slot) or self._equal_item(container, birth, key, node)
        if found is None:
            is_sure = items_at(self._at, container, 0, 0).seen is None
            when = (
                "then" if is_sure else "when its container was last seen, but may have come since"
            )
            raise EvaluationError(f"{ast.unparse(node)} was not there {when}")
        return self._known(found, node)

    def _equal_item(self, whole: Reading, birth: Copy, key: Any, node: ast.expr) -> Reading | None:
        """Return the item under a key that is equal but looks different, as an IntEnum does."""
        if birth.kind.overrides("__missing__") or birth.kind.facts.get("is_filling"):
            raise _needs_code(node)
        if birth.shape in SEQUENCES and isinstance(self._as_plain(key, node), int):
            return item_at(self._at, whole, int(self._as_plain(key, node)))
        if birth.shape in SEQUENCES:
            raise _needs_code(node)
        pairs = items_at(self._at, whole, 0, _MOST_UNLIKE_KEYS).pairs
        given = key.value if isinstance(key, Reading) else None
        if same := next((item for own, item in pairs if given and given.is_same(own)), None):
            return same
        keys = [given, *(own for own, _ in pairs)]
        if not any(own and own.kind is Kind.EVERYDAY for own in keys):
            return None
        wanted = self._as_plain(key, node)
        return next((it for own, it in pairs if self._as_plain(Reading(own), node) == wanted), None)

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
        if birth is None or birth.shape not in CONTAINER_MAKERS or birth.kind.overrides("__len__"):
            return None
        items = items_at(self._at, value, 0, 0)
        self._rests_on(items.seen)
        return items.length

    def _is_true(self, value: Any, node: ast.expr) -> bool:
        length = self._length(value)
        return bool(self._as_plain(value, node) if length is None else length)

    def _is_built_in(self, name: str) -> bool:
        """Tell whether a name means Python's own function, which the program may have read too."""
        reading = variable_at(self._at, name)
        if reading is None or reading.value is None:
            return reading is None
        callee = callee_of(self._at.process, reading.value, None, self._at.place)
        return callee.name == f"builtins:{name}"

    def _call(self, function: ast.expr, arguments: list[ast.expr], node: ast.expr) -> Any:
        match function:
            case ast.Name("isinstance") if len(arguments) == 2 and self._is_built_in("isinstance"):
                return self._is_instance(self._value(arguments[0]), arguments[1], node)
            case ast.Name("any" | "all" as name) if len(arguments) == 1 and self._is_built_in(name):
                return self._any_or_all(name, arguments[0])
            case ast.Name(name) if name in _FUNCTIONS and self._is_built_in(name):
                takes_items = name in _TAKE_ITERABLES and len(arguments) == 1
                is_loop = takes_items and _needs_a_loop(arguments[0])
                given = list(map(self._items_of if is_loop else self._value, arguments))
                birth = self._birth(given[0]) if name == "len" and given else None
                if birth and birth.shape == Shape.TABLE:
                    return self._of_table(birth, "shape", node, is_attribute=True)[0]
                if (
                    name == "len"
                    and len(given) == 1
                    and (length := self._length(given[0])) is not None
                ):
                    return length
                values = list(map(self._as_plain, given, arguments))
                if name == "str" and not all(map(self._has_known_text, given)):
                    raise _needs_code(node)
                if name in ("list", "tuple") and any(type(it) in (set, frozenset) for it in values):
                    raise EvaluationError(_SET_ORDER)
                result = _FUNCTIONS[name](*values)
                return self._in_any_context(result) if name in ("sum", "abs") else result
            case ast.Name(name) if name in MAKERS and name != "range":
                return MAKERS[name](*map(self._plain, arguments))
            case ast.Attribute(owner, name) if METHODS.fullmatch(name):
                if method := getattr(self._plain(owner), name, None):
                    return method(*map(self._plain, arguments))
        raise _needs_code(node)


def _needs_a_loop(node: ast.expr) -> bool:
    """Tell whether an expression gives a view or an iterator, which only a loop over it can use."""
    match node:
        case ast.Call(ast.Name("zip" | "enumerate" | "range")) | ast.GeneratorExp():
            return True
        case ast.Call(ast.Attribute(_, name)):
            return name in _VIEWS
    return False


def _has_nan(value: Any) -> bool:
    if isinstance(value, Collection) and not isinstance(value, str | bytes | range | enum.Enum):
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
        raise EvaluationError(_TOO_MUCH)
    return _OPERATORS[sign](left, right)


def _needs_code(node: ast.expr) -> EvaluationError:
    return EvaluationError(
        f"{ast.unparse(node)} would run code, which the past cannot; name a variable, an attribute "
        "or an item, or go to @now"
    )
