"""The methods that Python calls by itself, for an operator, an attribute or an item."""

from dbgtui.session.recording.flow.callables import UNLISTED, Passed
from dbgtui.session.recording.run.events import Call
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.values import Kind
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.state.heap import Arguments, key_source, stored_by
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use

_SIGNS = {
    "Add": "add",
    "Sub": "sub",
    "Mult": "mul",
    "MatMult": "matmul",
    "Div": "truediv",
    "FloorDiv": "floordiv",
    "Mod": "mod",
    "Pow": "pow",
    "LShift": "lshift",
    "RShift": "rshift",
    "BitAnd": "and",
    "BitOr": "or",
    "BitXor": "xor",
    "USub": "neg",
    "UAdd": "pos",
    "Invert": "invert",
    "Eq": "eq",
    "NotEq": "ne",
    "Lt": "lt",
    "LtE": "le",
    "Gt": "gt",
    "GtE": "ge",
    "In": "contains",
    "NotIn": "contains",
}
_REFLECTIONS = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
ACCESSORS = {
    "attribute": ("__getattr__", "__getattribute__", "__get__"),
    "item": ("__getitem__", "__missing__"),
    "store": ("__setitem__", "__setattr__", "__set__"),
    "remove": ("__delitem__", "__delattr__", "__delete__"),
}


def short_name(function: Site) -> str:
    return function.name.rpartition(".")[2]


def _methods_for(site: Site) -> tuple[str, ...]:
    """Return the names of the methods that Python may call to evaluate a site."""
    if site.kind in ACCESSORS:
        return (site.name, *ACCESSORS[site.kind])
    if site.kind == "definition":
        return ("__init_subclass__",)
    sign = _SIGNS.get(site.name) if site.kind in ("operator", "update") else None
    names = (sign, f"r{sign}", f"i{sign}", _REFLECTIONS.get(sign)) if sign else ()
    return tuple(f"__{name}__" for name in names)


def is_method_for(use: Use, invoked: Call) -> bool:
    """Tell whether Python has started a call to evaluate an operator, an attribute or an item."""
    site, name = use.site, short_name(invoked.function)
    if name in _methods_for(site):
        # A method that was read and then passed on has the name of its attribute too.
        read = Use(site, use.call, use.before).value if use.is_unfinished else None
        return not (site.kind == "attribute" and read and read.kind is Kind.METHOD)
    if site.kind == "call":  # `len(rows)` calls `rows.__len__()`, and likewise for its like.
        return invoked.link.is_direct and use.callee.name == f"builtins:{name[2:-2]}"
    # The functions that were given to `property` may have any names.
    owner = use.operand("owner") if invoked.link.is_direct and not name.startswith("__") else None
    birth = owner and copy_of(use.process, owner.value, use.end)
    if birth is None or site.name not in birth.kind.facts.get("descriptors", ()):
        return False
    return any(birth.value.is_same(first.value) for first in invoked.parameters[:1])


def passed_to_method(use: Use, call: Call) -> Passed:
    """Return the arguments that Python has given to the method which it has called for a use."""
    site, name = use.site, short_name(call.function)
    if site.kind in ("call", "definition"):
        arguments = Arguments(use, UNLISTED if site.kind == "definition" else None)
        return arguments.positional, arguments.named
    if site.kind in ("operator", "update"):
        given = [Source.of(operand) for _, operand in use.operands]
        own = f"__{_SIGNS[site.name]}__", f"__i{_SIGNS[site.name]}__"
        first = next(iter(call.parameters), None)
        is_swapped = (
            name not in own
            or name == "__contains__"
            or (
                first is not None
                and first.value is not None
                and not first.value.is_same(given[0].value)
            )
        )
        return given[::-1] if is_swapped else given, {}
    owner, key = use.operand("owner"), use.operand("key")
    given = [Source.of(owner)] if owner else []
    if name in ("__get__", "__set__", "__delete__"):
        given.insert(0, UNLISTED)
    elif name in ACCESSORS[site.kind]:
        given.append(key_source(key) if key else UNLISTED)
    return [*given, stored_by(use)] if site.kind == "store" else given, {}
