"""Making an expression log its parts.

An expression is rewritten in two steps. Opening it rewrites its operands and adds its site. Closing
it wraps it in a probe, unless its value is known, which means that dbgtui can work it out from
other entries. Between the two, a caller may add to what the probe logs, or force a probe.

A local that only its own call can write is never logged where it is read, since its last write
tells its value. Its reference count, which NumPy and pandas look at, then also stays as it is.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ...base.syntax import NODES, kind_of
from .. import layout
from ..layout import IS_NEW, ITEMS_MAY_OUTLIVE, MAY_BE_NEW, MAY_OUTLIVE
from . import callees
from .folding import is_set_of_constants
from .nodes import constant, load, move_to_method_name
from .scopes import CLASS, Scope
from .sites import Logged, Sites

_LONGEST_CONSTANT = 200
_ALWAYS_LENT = layout.IS_LENT | layout.DEEPEST_NESTING * layout.NESTING
_HAS_NO_VALUE = ("Starred", "Slice", "ExtSlice", "Index", "FormattedValue", "Interpolation")


class Opened(Logged):
    """An expression whose parts have their probes, while its own is still to be added."""

    def __init__(self, node: Any, site: int, flags: int = 0, *, is_known: bool = False) -> None:
        super().__init__(node, site, flags)
        self.is_known = is_known
        """The value follows from other entries, so it needs none of its own."""
        self.is_local = False
        self.names: list[Logged] = []
        """The expression's probe also logs these variables, after its value."""


class Expressions:
    """The part of the rewriter that handles the expressions of one scope."""

    def __init__(self, sites: Sites, scopes: dict[int, Scope], scope: Scope) -> None:
        self.sites = sites
        self.scopes = scopes
        self.scope = scope

    def visit(self, node: Any, flags: int = 0, *, is_forced: bool = False) -> tuple[Any, int]:
        """Open and close an expression. Return the node that replaces it, and its site."""
        opened = self.open(node, flags)
        return self.close(opened, is_forced=is_forced), opened.site

    def close(self, opened: Opened, *, is_forced: bool = False) -> Any:
        if opened.is_known and not is_forced:
            return opened.node
        if opened.is_known:
            self.sites.extra(opened.site)["is_logged"] = True
        return self.sites.logged(opened, opened.names)

    def close_as(self, opened: Opened, site: int, operation: int = layout.VALUES) -> Any:
        """Log a value once for itself and for the write or the result that it becomes."""
        if not opened.is_known:
            self.sites.extra(opened.site)["logged_as"] = site
        return self.sites.logged(Logged(opened.node, site, opened.flags), opened.names, operation)

    def open(self, node: Any, flags: int = 0) -> Opened:
        kind = kind_of(node)
        if kind in ("BoolOp", "IfExp"):
            return self._choice(node, flags)
        if id(node) in self.scopes:
            opened = self.open_scope(node)
        else:
            opened = _OPENERS[kind](self, node) if kind in _OPENERS else self._operator(node)
        opened.flags |= flags
        return opened

    def open_scope(self, node: Any) -> Opened:
        """Open a lambda or a comprehension. `Functions` implements this."""
        raise NotImplementedError

    def test(self, node: Any) -> tuple[Any, int]:
        """Rewrite a condition. `and`, `or`, `not` and `a < b < c` get no probe around them, since
        Python would then test a value's truth twice."""
        kind = kind_of(node)
        if kind == "BoolOp":
            parts = [self.test(operand) for operand in node.values]
            node.values = [operand for operand, _ in parts]
            sites = [site for _, site in parts]
        elif kind == "IfExp":
            (node.test, first), (node.body, second) = self.test(node.test), self.test(node.body)
            node.orelse, third = self.test(node.orelse)
            sites = [first, second, third]
        elif kind == "UnaryOp" and kind_of(node.op) == "Not":
            node.operand, site = self.test(node.operand)
            sites = [site]
        elif kind == "Compare" and len(node.ops) > 1:
            sites = [site for _, site in self._parts(node)]
        else:
            return self.visit(node)
        return node, self.sites.add("parts", node, "", [("", site) for site in sites])

    def variable(
        self, kind: str, node: Any, name: str, operands: Sequence[Any] = (), **extra: object
    ) -> int:
        name = self.scope.mangled(name)
        return self.sites.add(
            kind, node, name, operands, home=self.scope.home_of(name).site, **extra
        )

    def is_local(self, node: Any) -> bool:
        return kind_of(node) == "Name" and self.scope.is_private(self.scope.mangled(node.id))

    def look_at(self, node: Any, flags: int = layout.ONLY_IF_TABLE) -> list[Logged]:
        """Return the read that copies a variable's object again. A class body gets none, since
        its namespace would see the read."""
        if kind_of(node) != "Name" or self.scope.style == CLASS:
            return []
        return [Logged(load(node.id, node), self.sites.add("look", node), flags)]

    def _name(self, node: Any) -> Opened:
        is_local = self.is_local(node)
        site = self.variable("local" if is_local else "read", node, node.id)
        opened = Opened(node, site, is_known=is_local)
        opened.is_local = is_local
        return opened

    def _constant(self, node: Any) -> Opened:
        value = node.value
        if type(value) is str and len(value) <= _LONGEST_CONSTANT:
            site = self.sites.add("constant", node, string=len(self.sites.texts))
            self.sites.texts.append(value)
            return Opened(node, site, is_known=True)
        if _is_small(value):
            return Opened(node, self.sites.add("constant", node, value=value), is_known=True)
        return Opened(node, self.sites.add("constant", node))

    def _choice(self, node: Any, flags: int) -> Opened:
        """Open `and`, `or` or `a if b else c`, whose value is that of the last operand logged."""
        operands = []
        if kind_of(node) == "IfExp":
            node.test, site = self.test(node.test)
            operands.append(("test", site))
        is_boolean = kind_of(node) == "BoolOp"
        options = []
        for option in node.values if is_boolean else (node.body, node.orelse):
            opened = self.open(option, flags)
            is_choice = kind_of(option) in ("BoolOp", "IfExp")
            options.append(self.close(opened, is_forced=not is_choice))
            operands.append(("", opened.site))
        if is_boolean:
            node.values = options
        else:
            node.body, node.orelse = options
        return Opened(node, self.sites.add("choice", node, "", operands), flags, is_known=True)

    def _walrus(self, node: Any) -> Opened:
        value = self.open(node.value)
        site = self.variable("write", node, node.target.id, [("", value.site)])
        node.value = self.close_as(value, site)
        return Opened(node, self.sites.add("choice", node, "", [("", site)]), is_known=True)

    def _attribute(self, node: Any) -> Opened:
        flags = _flags_of_member(node.value)
        # Code that has an object's `__dict__` can change the object.
        is_exposed = node.attr == "__dict__"
        node.value, owner = self.visit(
            node.value, _ALWAYS_LENT if is_exposed else 0, is_forced=is_exposed
        )
        name = self.scope.mangled(node.attr)
        flags |= callees.NAMESPACE if is_exposed else 0
        return Opened(node, self.sites.add("attribute", node, name, [("owner", owner)]), flags)

    def _item(self, node: Any) -> Opened:
        flags, owner = _flags_of_member(node.value), self.open(node.value)
        node.value = self.close(owner)
        key = self.key(node)
        if kind_of(key.node) == "Slice":
            flags = MAY_BE_NEW | ITEMS_MAY_OUTLIVE
        set_key(node, self.close(key))
        site = self.sites.add("item", node, "", [("owner", owner.site), ("key", key.site)])
        opened = Opened(node, site, flags)
        if owner.is_local and kind_of(key.node) != "Slice":
            opened.names.append(Logged(owner.node, owner.site, layout.ONLY_IF_FILLING))
        return opened

    def key(self, subscript: Any) -> Opened:
        key = key_of(subscript)
        if kind_of(key) == "Slice":
            operands = []
            for label in ("lower", "upper", "step"):
                if bound := getattr(key, label):
                    bound, site = self.visit(bound)
                    setattr(key, label, bound)
                    operands.append((label, site))
            return Opened(key, self.sites.add("slice", subscript, "", operands), is_known=True)
        if kind_of(key) == "ExtSlice" or "Slice" in map(kind_of, getattr(key, "elts", ())):
            site = self.sites.add("parts", subscript, "", self._parts(key))
            return Opened(key, site, is_known=True)
        return self.open(key)

    def _call(self, node: Any) -> Opened:
        """Open a call. A local that is passed is logged by the last probe that runs before it."""
        function, name, result = node.func, callees.name_called_by(node), callees.flags_of(node)
        nesting = min(self.sites.nesting, layout.DEEPEST_NESTING) * layout.NESTING
        lent = 0 if name in callees.LEAVE_ARGUMENTS_ALONE else layout.IS_LENT | nesting
        self.sites.nesting += 1
        receiver = function.value if kind_of(function) == "Attribute" else None
        passed = [receiver] if receiver and self.is_local(receiver) else []
        changed = callees.changed_in_place_by(node)
        callee = carrier = self.open(function)
        callee.flags, callee.names = layout.IS_CALLEE | nesting, []
        arguments, operands = [], [("callee", callee.site)]
        for holder, label, value in _arguments_of(node):
            flags = _ALWAYS_LENT if callees.may_change_its_receiver(label, value) else lent
            argument = self.open(value, 0 if label == "**" and kind_of(value) == "Name" else flags)
            if argument.is_local:
                is_target = len(operands) == 1 and callees.sets_first_argument(node)
                flags = argument.flags | (0 if is_target else layout.ONLY_CHANGEABLE)
                carrier.names.append(Logged(value, argument.site, flags))
                passed += [value] if argument.flags else []
            elif not argument.is_known:
                carrier = argument
            elif kind_of(value) not in ("Constant", "UnaryOp"):
                argument.is_known, carrier = False, argument
                self.sites.extra(argument.site)["is_logged"] = True
            arguments.append((holder, argument))
            operands.append((label, argument.site))
        self.sites.nesting -= 1
        if name not in callees.COUNT_REFERENCES or not receiver:
            node.func = self.close(callee, is_forced=True)
        for index, (holder, argument) in enumerate(arguments):
            if holder is None:
                node.args[index] = self.close(argument)
            else:
                holder.value = self.close(argument)
        opened = Opened(node, self.sites.add("call", node, name, operands), result)
        # A function of this module is recorded, and so needs no look at what it was passed.
        is_own = kind_of(function) == "Name" and name in self.scope.home_of(name).functions
        for local in () if is_own else passed:
            flags = layout.IF_LENT_OR_TABLE if local in changed else layout.ONLY_IF_LENT
            opened.names.append(Logged(local, self.sites.add("look", node), flags))
        opened.names += [
            look for table in changed if table not in passed for look in self.look_at(table)
        ]
        if receiver:
            move_to_method_name(node, function)
        return opened

    def _sequence(self, node: Any) -> Opened:
        if is_set_of_constants(node):
            return Opened(node, self.sites.add("constant", node), IS_NEW)
        kind, operands = kind_of(node), []
        for index, element in enumerate(node.elts):
            if kind_of(element) == "Starred":
                element.value, site = self.visit(element.value, is_forced=True)
                operands.append(("*", site))
            else:
                node.elts[index], site = self.visit(element)
                operands.append(("", site))
        if kind == "Tuple" and all(map(_is_literal, node.elts)):
            return Opened(node, self.sites.add("constant", node))  # Python makes it only once.
        return Opened(node, self.sites.add("display", node, kind.lower(), operands), IS_NEW)

    def _dict(self, node: Any) -> Opened:
        operands = []
        for index, key in enumerate(node.keys):
            if key is not None:
                node.keys[index], site = self.visit(key)
                operands.append(("key", site))
            node.values[index], site = self.visit(node.values[index], is_forced=key is None)
            operands.append(("**" if key is None else "", site))
        return Opened(node, self.sites.add("display", node, "dict", operands), IS_NEW)

    def _operator(self, node: Any) -> Opened:
        sign = getattr(node, "op", None) or getattr(node, "ops", [node])[0]
        number = getattr(node.operand, "value", None) if kind_of(sign) == "USub" else None
        if type(number) is int and _is_small(number):
            return Opened(node, self.sites.add("constant", node, value=-number), is_known=True)
        if type(number) is float:
            return Opened(node, self.sites.add("constant", node))
        mapping = node.right if kind_of(sign) == "Mod" else None  # `%` may fill a defaultdict.
        site = self.sites.add("operator", node, kind_of(sign), self._parts(node))
        opened = Opened(node, site, MAY_BE_NEW | ITEMS_MAY_OUTLIVE if hasattr(node, "op") else 0)
        opened.names += self.look_at(mapping, layout.ONLY_IF_FILLING)
        return opened

    def _parts(self, node: Any) -> list[tuple[str, int]]:
        operands: list[tuple[str, int]] = []
        is_chain = len(getattr(node, "ops", ())) > 1  # Only some of its parts may be evaluated.

        def part(child: Any) -> Any:
            kind = kind_of(child)
            if kind in _HAS_NO_VALUE or child is getattr(node, "format_spec", None):
                operands.extend(self._parts(child))
            elif hasattr(child, "lineno") and not (kind == "Constant" and _is_text(node)):
                child, site = self.visit(child, is_forced=is_chain)
                operands.append(("", site))
            return child

        for name in node._fields:
            value = getattr(node, name, None)
            if type(value) is list:
                setattr(node, name, list(map(part, value)))
            elif isinstance(value, NODES.AST):
                setattr(node, name, part(value))
        return operands

    def _yield(self, node: Any) -> Opened:
        value = self.open(node.value or constant(None, node), layout.IS_RESULT)
        site = self.sites.add("yield", node, "", [("", value.site)])
        node.value = self.close_as(value, site)
        return self._resumed(node, self.sites.add("sent", node, "", [("yield", site)]), 0)

    def _await(self, node: Any) -> Opened:
        flags = callees.flags_of_awaited(node.value)
        node.value, operand = self.visit(node.value, is_forced=True)
        kind = "await" if kind_of(node) == "Await" else "delegate"
        site = self.sites.add(kind, node, "", [("", operand)])
        return self._resumed(node, site, flags)

    def _resumed(self, node: Any, site: int, flags: int) -> Opened:
        logged = self.sites.logged(Logged(node, site, flags), (), layout.GO_ON)
        return Opened(logged, self.sites.add("choice", node, "", [("", site)]), is_known=True)


def _is_small(value: Any) -> bool:
    return value is None or type(value) is bool or (type(value) is int and abs(value) < 1 << 62)


def _is_text(node: Any) -> bool:
    return kind_of(node) in ("JoinedStr", "TemplateStr")


def _is_literal(node: Any) -> bool:
    return kind_of(node) in ("Constant", "UnaryOp")


def _flags_of_member(owner: Any) -> int:
    """Return the flags of an attribute or an item, which may outlive a temporary owner."""
    is_held = kind_of(owner) in ("Name", "Attribute")
    return MAY_BE_NEW if is_held else MAY_BE_NEW | MAY_OUTLIVE


def _arguments_of(call: Any) -> list[tuple[Any, str, Any]]:
    """Return each argument as (its `*` or keyword node if any, its label, its value)."""
    found = [
        (argument, "*", argument.value) if kind_of(argument) == "Starred" else (None, "", argument)
        for argument in call.args
    ]
    return found + [
        (keyword, f"={keyword.arg}" if keyword.arg else "**", keyword.value)
        for keyword in call.keywords
    ]


def key_of(subscript: Any) -> Any:
    """Return a subscript's key, which Python 3.8 wraps in an `Index` node."""
    return subscript.slice.value if kind_of(subscript.slice) == "Index" else subscript.slice


def set_key(subscript: Any, key: Any) -> None:
    if kind_of(subscript.slice) == "Index":
        subscript.slice.value = key
    else:
        subscript.slice = key


_OPENERS: dict[str, Callable[[Any, Any], Opened]] = {
    "Name": Expressions._name,
    "Constant": Expressions._constant,
    "NamedExpr": Expressions._walrus,
    "Attribute": Expressions._attribute,
    "Subscript": Expressions._item,
    "Call": Expressions._call,
    "Dict": Expressions._dict,
    "Yield": Expressions._yield,
    "List": Expressions._sequence,
    "Tuple": Expressions._sequence,
    "Set": Expressions._sequence,
    "Await": Expressions._await,
    "YieldFrom": Expressions._await,
}
