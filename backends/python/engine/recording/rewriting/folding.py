"""Keeping the sets that Python's compiler makes at compile time.

The order of a set depends on how it was built. A set of constants must therefore be built as it is
in the plain code, from the very same frozenset, or a loop over it would run in another order.
"""

from __future__ import annotations

from types import CodeType
from typing import Any

from ...base.bytecode import nested_in
from ...base.syntax import NODES, children_of, kind_of
from .nodes import constant, load, new

_FOLDABLE = ("Constant", "UnaryOp", "BinOp", "Tuple")


def is_set_of_constants(node: Any) -> bool:
    return kind_of(node) == "Set" and all(map(_is_constant, node.elts))


def _is_constant(node: Any) -> bool:
    operands = (child for child in children_of(node) if hasattr(child, "lineno"))
    return kind_of(node) in _FOLDABLE and all(map(_is_constant, operands))


def folded(iterable: Any) -> Any:
    """Return a loop's iterable as the compiler would fold it, which a probe around it prevents."""
    if not is_set_of_constants(iterable):
        return iterable
    test = new("Compare", iterable, load("item", iterable), [NODES.In()], [iterable])
    constants = compile(NODES.Expression(test), "", "eval", 0, True).co_consts
    return next((constant(it, iterable) for it in constants if type(it) is frozenset), iterable)


def plain_set_like(wanted: frozenset[object], plain: CodeType) -> frozenset[object]:
    """Return the plain code's own frozenset. `repr` tells 1 from 1.0 and from True."""
    constants = (constant for code, _ in nested_in(plain) for constant in code.co_consts)
    equal = (it for it in constants if type(it) is frozenset and it == wanted)
    return next((it for it in equal if set(map(repr, it)) == set(map(repr, wanted))), wanted)
