"""Working out a Python expression from recorded values. None of the program's code is run."""

import ast
import operator
import re
from collections.abc import Callable, Sized
from typing import Any

from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.recording.events import Moment
from dbgtui.session.recording.sightings import Sighting, attribute_at, variable_at
from dbgtui.session.recording.values import PastValue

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
    each.__name__: each
    for each in (abs, all, any, bool, float, int, len, max, min, sorted, str, sum)
}
_METHODS = re.compile(r"is\w+|(starts|ends)with|lower|upper|[lr]?strip|split|find|count|index|get")
_CONTAINERS: dict[str, type] = {each.__name__: each for each in (list, tuple, set, frozenset)}


class Expression:
    """Its methods give a `PastValue` for what was recorded, and else a plain result."""

    def __init__(self, text: str, at: Moment) -> None:
        self._at = at
        self.seen: int | None = None
        """The oldest sighting that it rests on. None if all that it rests on is certain."""
        try:
            self.result = self._value(ast.parse(text.strip(), mode="eval").body)
        except SyntaxError as error:
            raise EvaluationError(
                f"SyntaxError: {error.msg}; the past takes an expression, and cannot be changed"
            ) from None
        except (ArithmeticError, LookupError, TypeError, ValueError, RecursionError) as error:
            raise EvaluationError(f"{type(error).__name__}: {error}") from None

    @property
    def recorded(self) -> PastValue | None:
        return self.result if isinstance(self.result, PastValue) else None

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self._known(variable_at(self._at, name), node)
            case ast.Attribute(owner, name):
                holder = self._value(owner)
                is_recorded, name = isinstance(holder, PastValue), self._mangled(name)
                return self._known(
                    attribute_at(self._at, holder, name) if is_recorded else None, node
                )
            case ast.Subscript(owner, ast.Slice(lower, upper, step)):
                bounds = (each and self._plain(each) for each in (lower, upper, step))
                return self._plain(owner)[slice(*bounds)]
            case ast.Subscript(owner, key):
                return self._item(self._value(owner), self._plain(key), node)
            case ast.Tuple(items) | ast.List(items) | ast.Set(items):
                return _CONTAINERS[type(node).__name__.lower()](map(self._plain, items))
            case ast.UnaryOp(ast.Not(), operand):
                return not _is_true(self._value(operand), operand)
            case ast.UnaryOp(sign, operand):
                return _OPERATORS[type(sign)](self._plain(operand))
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return _calculate(type(sign), self._plain(left), self._plain(right))
            case ast.BoolOp(sign, operands):
                for operand in operands[:-1]:
                    if _is_true(value := self._value(operand), operand) == isinstance(sign, ast.Or):
                        return value
                return self._value(operands[-1])
            case ast.IfExp(test, yes, no):
                return self._value(yes if _is_true(self._value(test), test) else no)
            case ast.Compare(first, signs, others):
                return all(map(self._compare, [first, *others], signs, others))
            case ast.Call(function, arguments, []):
                return self._call(function, arguments, node)
        raise _needs_code(node)

    def _mangled(self, name: str) -> str:
        owner = self._at.call.name.split(".")[-2:-1]
        is_private = owner and name.startswith("__") and not name.endswith("__")
        return f"_{owner[0].lstrip('_')}{name}" if is_private else name

    def _known(self, sighting: Sighting | None, node: ast.expr) -> PastValue:
        if sighting is None:
            raise EvaluationError(f"{ast.unparse(node)} was not set then, or was not recorded")
        if sighting.seen is not None:
            self.seen = sighting.seen if self.seen is None else min(self.seen, sighting.seen)
        return sighting.value

    def _plain(self, node: ast.expr) -> Any:
        return _plain(self._value(node), node)

    def _item(self, holder: Any, key: Any, node: ast.expr) -> Any:
        if not (isinstance(holder, PastValue) and holder.identity):
            return _plain(holder, node)[key]
        if holder.base not in ("list", "tuple", "dict"):
            raise _needs_code(node)
        if holder.base != "dict" and operator.index(key) < 0:
            key += holder.length
        for own_key, item in holder.items:
            if (own_key.is_scalar and own_key.snapshot == key) or str(own_key) == repr(key):
                return item
        is_whole = len(holder.items) == holder.length
        why = "was not there then" if is_whole else "is not among the items that were recorded"
        raise EvaluationError(f"{ast.unparse(node)} {why}")

    def _compare(self, left: ast.expr, sign: ast.cmpop, right: ast.expr) -> bool:
        if not isinstance(sign, ast.Is | ast.IsNot):
            return bool(_OPERATORS[type(sign)](self._plain(left), self._plain(right)))
        one, other = (self._value(each) for each in (left, right))
        one, other = (it.snapshot if isinstance(it, PastValue) else it for it in (one, other))
        if not any(it is None or isinstance(it, bool) for it in (one, other)):
            raise EvaluationError("in the past, `is` compares only with None, True and False")
        return (one is other) == isinstance(sign, ast.Is)

    def _call(self, function: ast.expr, arguments: list[ast.expr], node: ast.expr) -> Any:
        match function:
            case ast.Name(name) if name in _FUNCTIONS and not variable_at(self._at, name):
                given = list(map(self._value, arguments))
                if name == "len" and len(given) == 1 and _is_builtin_container(given[0]):
                    return given[0].length
                return _FUNCTIONS[name](*map(_plain, given, arguments))
            case ast.Attribute(owner, name) if _METHODS.fullmatch(name):
                if method := getattr(self._plain(owner), name, None):
                    return method(*map(self._plain, arguments))
        raise _needs_code(node)


def _is_builtin_container(value: Any) -> bool:
    """A subclass may have methods of its own."""
    return isinstance(value, PastValue) and value.is_container and value.class_name == value.base


def _plain(value: Any, node: ast.expr) -> Any:
    if not isinstance(value, PastValue):
        return value
    if value.is_scalar:
        return value.snapshot
    if _is_builtin_container(value) and len(value.items) == value.length:
        if value.base == "dict":
            return {_plain(key, node): _plain(item, node) for key, item in value.items}
        if value.base in _CONTAINERS:
            return _CONTAINERS[value.base](_plain(item, node) for _, item in value.items)
    raise EvaluationError(
        f"{ast.unparse(node)} was not recorded whole, so nothing can be worked out from it"
    )


def _is_true(value: Any, node: ast.expr) -> bool:
    return bool(value.length if _is_builtin_container(value) else _plain(value, node))


def _calculate(sign: type, left: Any, right: Any) -> Any:
    """It is done in our own process, which a huge result would hang."""
    counts = [abs(each) for each in (left, right) if isinstance(each, int)]
    size = 0
    if sign in (ast.Pow, ast.LShift) and len(counts) == 2:
        size = counts[1] * (counts[0].bit_length() if sign is ast.Pow else 1)
    elif sign is ast.Mult and len(counts) == 1:
        size = counts[0] * sum(len(each) for each in (left, right) if isinstance(each, Sized))
    if size > _LARGEST_RESULT or (sign is ast.Mod and isinstance(left, str | bytes)):
        raise EvaluationError("that is too much to work out in the past")
    return _OPERATORS[sign](left, right)


def _needs_code(node: ast.expr) -> EvaluationError:
    return EvaluationError(
        f"{ast.unparse(node)} would run code, which the past cannot; name a variable, an attribute "
        "or an item, or go to @now"
    )
