"""Working out a Python expression from recorded values. None of the program's code is run.

This module follows the expression's syntax, and operations.py knows what each step gives.
"""

import ast
from collections.abc import Iterable, Iterator
from typing import Any

from dbgtui.backends.recording.everyday import MAKERS, MAKERS_MODULES
from dbgtui.backends.recording.formatting import has_known_format, has_known_text
from dbgtui.backends.recording.instances import BUILT_IN_TYPES
from dbgtui.backends.recording.operations import FUNCTIONS, OPERATORS, Operations
from dbgtui.backends.recording.rebuilding import METHODS, Unique
from dbgtui.backends.recording.refusals import needs_code, too_much
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.recording.run.events import Moment
from dbgtui.session.recording.state.readings import variable_at
from dbgtui.session.recording.state.uses import callee_of
from dbgtui.session.recording.state.variables import is_of_ended_comprehension, variable_named
from dbgtui.session.recording.store.layout import Shape

_MOST_ROUNDS = 5_000
_VIEWS = ("keys", "values", "items")
_TAKE_ITERABLES = ("max", "min", "sorted", "sum", "dict", "list", "set", "tuple")
_CONTAINERS: dict[type, type] = {ast.List: list, ast.Tuple: tuple, ast.Set: set}
_CONVERSIONS = {ord("s"): str, ord("r"): repr, ord("a"): ascii}


class Expression:
    """An expression, worked out at a moment.

    Its result is a `Reading` for a recorded value, and a plain Python value for a computed one.
    """

    def __init__(self, text: str, at: Moment) -> None:
        self._at, self._operations = at, Operations(at)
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
                raise needs_code(ast.Name(text.strip())) from None
            raise EvaluationError(f"{type(error).__name__}: {error}") from None

    @property
    def seen(self) -> int | None:
        """Return the oldest place that a doubtful operand dates from, or None if none is."""
        return self._operations.seen

    def _value(self, node: ast.expr) -> Any:
        operations = self._operations
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self._named(name, node)
            case ast.ListComp(element, clauses):
                return [self._plain(element) for _ in self._rounds_of(clauses)]
            case ast.SetComp(element, clauses):
                return {self._plain(element) for _ in self._rounds_of(clauses)}
            case ast.DictComp(key, item, clauses):
                return {self._plain(key): self._plain(item) for _ in self._rounds_of(clauses)}
            case ast.Attribute(owner, name):
                return operations.attribute(self._value(owner), name, node)
            case ast.Subscript(owner, ast.Slice(lower, upper, step)):
                bounds = (bound and self._plain(bound) for bound in (lower, upper, step))
                return self._plain(owner)[slice(*bounds)]
            case ast.Subscript(owner, key):
                return operations.item(self._value(owner), self._value(key), node)
            case ast.Tuple(items) | ast.List(items) | ast.Set(items):
                return _CONTAINERS[type(node)](map(self._plain, items))
            case ast.Dict(keys, values) if all(keys):
                own = (self._plain(key) for key in keys if key)
                return dict(zip(own, map(self._plain, values), strict=True))
            case ast.JoinedStr(parts):
                return "".join(map(self._plain, parts))
            case ast.FormattedValue():
                return self._formatted(node)
            case ast.UnaryOp(ast.Not(), operand):
                return not self._is_true(operand)
            case ast.UnaryOp(sign, operand):
                return operations.calculate(type(sign), self._plain(operand))
            case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
                return operations.calculate(type(sign), self._plain(left), self._plain(right))
            case ast.BoolOp(sign, operands):
                for operand in operands[:-1]:
                    value = self._value(operand)
                    if operations.is_true(value, operand) == isinstance(sign, ast.Or):
                        return value
                return self._value(operands[-1])
            case ast.IfExp(test, yes, no):
                return self._value(yes if self._is_true(test) else no)
            case ast.Compare(first, signs, others):
                return all(map(self._compare, [first, *others], signs, others))
            case ast.Call(keywords=[]):
                return self._call(node)
            case ast.Call(ast.Name("sorted"), _, [ast.keyword("reverse", is_reversed)]):
                return sorted(self._call(node), reverse=self._is_true(is_reversed))
        raise needs_code(node)

    def _plain(self, node: ast.expr) -> Any:
        return self._operations.as_plain(self._value(node), node)

    def _is_true(self, node: ast.expr) -> bool:
        return self._operations.is_true(self._value(node), node)

    def _named(self, name: str, node: ast.expr) -> Any:
        if name in self._bound:
            return self._bound[name]
        if name in BUILT_IN_TYPES and self._is_built_in(name):
            return BUILT_IN_TYPES[name]
        is_gone = is_of_ended_comprehension(self._at, name)
        return self._operations.known(None if is_gone else variable_at(self._at, name), node)

    def _is_built_in(self, name: str) -> bool:
        """Tell whether a name means Python's own function, which the program may have read too."""
        reading = variable_at(self._at, name)
        if reading is None:  # A local of that name may be set, and yet not be in the recording.
            return (variable := variable_named(self._at, name)) is None or variable.is_global
        if reading.value is None:
            return False
        callee = callee_of(self._at.process, reading.value, None, self._at.place)
        return callee.name == f"builtins:{name}"

    def _compare(self, left: ast.expr, sign: ast.cmpop, right: ast.expr) -> bool:
        if not isinstance(sign, ast.Is | ast.IsNot):
            return self._operations.compare(type(sign), self._plain(left), self._plain(right))
        are_identical = self._operations.are_identical(self._value(left), self._value(right))
        return are_identical == isinstance(sign, ast.Is)

    def _formatted(self, field: ast.FormattedValue) -> str:
        value = self._plain(field.value)
        spec = self._plain(field.format_spec) if field.format_spec else ""
        if convert := _CONVERSIONS.get(field.conversion):
            if not has_known_text(value, "str" if convert is str else "repr"):
                raise needs_code(ast.JoinedStr([field]))
            value = convert(value)
        if not has_known_format(value, spec):
            raise needs_code(ast.JoinedStr([field]))
        return format(self._operations.in_any_context(value) if spec else value, spec)

    def _call(self, node: ast.Call) -> Any:
        match node.func, node.args:
            case ast.Name("isinstance"), [value, kinds] if self._is_built_in("isinstance"):
                return self._is_instance(self._value(value), kinds, node)
            case ast.Name("type"), [value] if self._is_built_in("type"):
                return self._operations.class_of(self._value(value), node)
            case ast.Name("any" | "all" as name), [items] if self._is_built_in(name):
                return self._any_or_all(name, items)
            case ast.Name(name), arguments if name in FUNCTIONS and self._is_built_in(name):
                takes_items = name in _TAKE_ITERABLES and len(arguments) == 1
                is_loop = takes_items and _needs_a_loop(arguments[0])
                given = list(map(self._items_of if is_loop else self._value, arguments))
                return self._operations.call(name, given, node)
            case maker, arguments if make := self._maker_named_by(maker):
                return make(*map(self._plain, arguments))
            case ast.Attribute(ast.Constant(str(joint)), "join"), [items]:
                return joint.join(self._operations.as_plain(self._items_of(items), items))
            case ast.Attribute(owner, name), arguments if METHODS.fullmatch(name):
                if method := getattr(self._plain(owner), name, None):
                    return method(*map(self._plain, arguments))
        raise needs_code(node)

    def _maker_named_by(self, node: ast.expr) -> Any:
        """Return the class that `date` or `dt.date` names, which the program need not import."""
        match node:
            case ast.Name(name) if name in MAKERS and name != "range":
                value = (reading := variable_at(self._at, name)) and reading.value
                callee = value and callee_of(self._at.process, value, None, self._at.place)
                is_standard = callee and callee.made and callee.name.startswith(MAKERS_MODULES)
                return MAKERS[name] if reading is None or is_standard else None
            case ast.Attribute(owner, name) if name in MAKERS:
                module = self._operations.birth(self._value(owner))
                if module and module.shape == Shape.MODULE and module.label in MAKERS_MODULES:
                    return MAKERS[name]
        return None

    def _is_instance(self, value: Any, kinds: ast.expr, node: ast.expr) -> bool:
        if isinstance(kinds, ast.Tuple):
            return any(self._is_instance(value, kind, node) for kind in kinds.elts)
        return self._operations.is_instance(value, self._value(kinds), node)

    def _any_or_all(self, name: str, given: ast.expr) -> bool:
        """Stop at the item that decides, since a later one may not be fit to be worked out."""
        outer = self._bound
        items: Iterable[Any]
        if isinstance(given, ast.GeneratorExp):
            items = (self._value(given.elt) for _ in self._rounds_of(given.generators))
        else:
            items = self._items_of(given) if _needs_a_loop(given) else self._plain(given)
        result = FUNCTIONS[name](self._operations.is_true(item, given) for item in items)
        self._bound = outer
        return bool(result)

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
                return self._operations.iterated(range(*map(self._plain, given)), node)
            case ast.Call(ast.Attribute(owner, name), [], []) if name in _VIEWS:
                return self._operations.iterated(self._value(owner), owner, view=name)
        return self._operations.iterated(self._value(node), node)

    def _rounds_of(self, clauses: list[ast.comprehension]) -> Iterator[None]:
        """Bind a comprehension's variables for each round that its conditions let through."""
        if not clauses:
            yield
            return
        clause, outer = clauses[0], self._bound
        for item in self._items_of(clause.iter):
            self._rounds += 1
            if self._rounds > _MOST_ROUNDS:
                raise too_much()
            self._bound = outer | dict(self._unpacked(clause.target, item))
            if all(map(self._is_true, clause.ifs)):
                yield from self._rounds_of(clauses[1:])
        self._bound = outer

    def _unpacked(self, target: ast.expr, value: Any) -> Iterator[tuple[str, Any]]:
        match target:
            case ast.Name(name):
                yield name, value
            case ast.Tuple(parts) | ast.List(parts):
                for part, item in zip(parts, self._operations.iterated(value, target), strict=True):
                    yield from self._unpacked(part, item)
            case _:
                raise needs_code(target)


def _needs_a_loop(node: ast.expr) -> bool:
    """Tell whether an expression gives a view or an iterator, which only a loop over it can use."""
    match node:
        case ast.Call(ast.Name("zip" | "enumerate" | "range")) | ast.GeneratorExp():
            return True
        case ast.Call(ast.Attribute(_, name)):
            return name in _VIEWS
    return False
