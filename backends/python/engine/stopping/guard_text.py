"""Writing a condition as the source of a guard, with a check of each operand's type."""

from __future__ import annotations

from collections.abc import Callable
from types import MemberDescriptorType, SimpleNamespace
from typing import Any

from ..base.syntax import kind_of, mangled
from ..hooks.guards import Guard, TypeCheck
from ..hooks.hooks import IS_TRACING
from ..values.members import class_members

_SCALARS = (int, float, bool, str, bytes, type(None))
_SIZED = (str, bytes, list, tuple, dict, set, frozenset)
_INDEXED = (str, bytes, list, tuple, dict)
_SEARCHED = (str, bytes, dict, set, frozenset)
"""A search of a list or a tuple would run the `__eq__` of each of its items."""
_PLAIN_LOOKUPS = tuple(kind.__getattribute__ for kind in (object, tuple, SimpleNamespace))
_OPERATORS = {
    "Add": "+",
    "Sub": "-",
    "Mult": "*",
    "Div": "/",
    "FloorDiv": "//",
    "Mod": "%",
    "BitAnd": "&",
    "BitOr": "|",
    "BitXor": "^",
    "LShift": "<<",
    "RShift": ">>",
    "USub": "-",
    "UAdd": "+",
    "Invert": "~",
    "And": " and ",
    "Or": " or ",
    "Eq": "==",
    "NotEq": "!=",
    "Lt": "<",
    "LtE": "<=",
    "Gt": ">",
    "GtE": ">=",
    "Is": "is",
    "IsNot": "is not",
    "In": "in",
    "NotIn": "not in",
}
_BRACKETS = {"Tuple": "()", "List": "[]", "Set": "{}"}
# A `break` skips the marker, which is the last expression. The marker has the breakpoint's line and
# the rest has no line at all, so `sys.monitoring` reports the marker as a place of its own.
# `sys.settrace` cannot tell places apart, and hears of the guard by an exception instead.
_TEMPLATE = """\
while True:
    if {guard}.hex is None:
        try:
            if not {condition}:
                break
            {signal}
        except {guard}.errors:
            pass
    {guard}.hex
    break
"""


class Unguardable(Exception):
    """The condition might run the program's code, so only the hooks may evaluate it."""


class GuardText:
    """The source of one guard. Strings hold the places of the objects in `constants`."""

    def __init__(self, condition: Any, guard: Guard, class_name: str) -> None:
        self.constants: dict[str, object] = {}
        self._guard = guard
        self._class_name = class_name
        self._name = self._placeholder(guard)
        self._give_up = f"{self._name}.no_such_attribute"
        self.source = _TEMPLATE.format(
            guard=self._name,
            condition=self._truth(condition),
            signal=self._give_up if IS_TRACING else "",
        )

    def _placeholder(self, constant: object) -> str:
        text = f"<dbgtui {id(constant)}>"
        self.constants[text] = constant
        return repr(text)

    def _truth(self, node: Any) -> str:
        kind = kind_of(node)
        if kind == "BoolOp":
            return f"({_operator(node.op).join(map(self._truth, node.values))})"
        if kind == "UnaryOp" and kind_of(node.op) == "Not":
            return f"(not {self._truth(node.operand)})"
        if kind == "Compare":
            operands = [node.left, *node.comparators]
            pairs = zip(operands, node.ops, operands[1:])
            return f"({' and '.join(self._comparison(*pair) for pair in pairs)})"
        return self._typed(node, _SCALARS + _SIZED)[0]

    def _comparison(self, left: Any, operator: Any, right: Any) -> str:
        sign = _operator(operator)
        if sign.startswith("is"):
            if not any(
                kind_of(operand) in ("Name", "Attribute", "Subscript") for operand in (left, right)
            ):
                raise Unguardable  # Whether two equal results are one object is up to the compiler.
            return f"{self._identity(left)} {sign} {self._identity(right)}"
        if not sign.endswith("in"):
            other = self._typed(right, _SCALARS)[0]
        elif kind_of(right) in _BRACKETS and right.elts:
            opening, closing = tuple(_BRACKETS[kind_of(right)])
            items = "".join(f"{self._typed(item, _SCALARS)[0]}, " for item in right.elts)
            other = opening + items + closing
        else:
            other = self._typed(right, _SEARCHED)[0]
        return f"{self._typed(left, _SCALARS)[0]} {sign} {other}"

    def _identity(self, node: Any) -> str:
        """The compiler would make a literal the same object as an equal one in the function."""
        if kind_of(node) == "Constant" and type(node.value) not in (bool, type(None)):
            raise Unguardable
        return self._value(node)[0]

    def _typed(self, node: Any, kinds: tuple[type, ...]) -> tuple[str, str]:
        is_scalar = kind_of(node) in ("Constant", "BinOp", "UnaryOp", "Call")
        if is_scalar:  # Whatever is done to a scalar either fails or runs no Python code.
            return self._value(node)
        return self._checked(node, lambda kind: any(kind is safe for safe in kinds))

    def _checked(self, node: Any, is_safe: Callable[[type], bool]) -> tuple[str, str]:
        checked, bare = self._value(node)
        self._guard.checks.append(check := TypeCheck(is_safe))
        name = self._placeholder(check)
        is_usual = f"{name}.type_of[{checked}] is {name}.usual"
        is_known = f"{name}.verdicts[{name}.type_of[{bare}]]"
        return f"({bare} if {is_usual} or {is_known} else {self._give_up})", bare

    def _value(self, node: Any) -> tuple[str, str]:
        """Return an expression with checks of its operands, and a bare one to follow those."""
        kind = kind_of(node)
        if kind == "Name":
            return node.id, node.id
        if kind == "Constant" and type(node.value) in _SCALARS and repr(node.value) != "inf":
            return f"({node.value!r})", f"({node.value!r})"
        if kind == "Attribute":
            name = mangled(node.attr, self._class_name)
            form = f"{{}}.{node.attr}"
            operands = [self._checked(node.value, lambda owner: _stores_plainly(owner, name))]
        elif kind == "Subscript":
            form = "{}[{}]"
            operands = [self._typed(node.value, _INDEXED), self._typed(node.slice, _SCALARS)]
        elif kind == "BinOp":
            form = f"({{}} {_operator(node.op)} {{}})"
            operands = [self._typed(node.left, _SCALARS), self._typed(node.right, _SCALARS)]
        elif kind == "UnaryOp":
            form, operands = f"({_operator(node.op)}{{}})", [self._typed(node.operand, _SCALARS)]
        elif _is_call_of_len(node):
            own = self._name
            form = f"({own}.length_of[{{}}] if len is {own}.len else {self._give_up})"
            operands = [self._typed(node.args[0], _SIZED)]
        else:
            raise Unguardable
        checked, bare = zip(*operands)
        return form.format(*checked), form.format(*bare)


def _operator(node: Any) -> str:
    if kind_of(node) not in _OPERATORS:
        raise Unguardable
    return _OPERATORS[kind_of(node)]


def _is_call_of_len(node: Any) -> bool:
    is_len = kind_of(node) == "Call" and getattr(node.func, "id", "") == "len"
    return is_len and len(node.args) == 1 and not node.keywords


def _stores_plainly(owner: type, name: str) -> bool:
    """Return whether an instance's attribute can be read without running any Python code."""
    members = class_members(owner)
    if "__getattr__" in members or not any(
        members["__getattribute__"] is lookup for lookup in _PLAIN_LOOKUPS
    ):
        return False
    kind = type(members.get(name))
    is_field = kind is MemberDescriptorType or kind.__name__ == "_tuplegetter"
    return is_field or "__get__" not in class_members(kind)
