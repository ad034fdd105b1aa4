"""Making an expression tell the recorder of its operands. Each keeps its order and its position."""

from __future__ import annotations

from typing import Any

from ..base.syntax import (
    COMPREHENSIONS,
    call_recorder,
    everything_in,
    is_node,
    kind_of,
    load,
    name_bound_by,
)
from .entries import VALUE, WRITE, word_of
from .sites import Scope, Sites

_CHOICES = ("BoolOp", "IfExp")
_SLICES = ("Slice", "ExtSlice", "Index")


class Expressions:
    """Its methods return the new node and its site."""

    def __init__(self, sites: Sites, scope: Scope) -> None:
        self._sites = sites
        self._scope = scope

    def visit(self, node: Any) -> tuple[Any, int]:
        kind = kind_of(node)
        if kind == "Constant":
            return node, self._sites.add("constant", node)
        if kind == "Name":
            site = self.variable("read", node, node.id)
            return (node if self._scope.is_private(node.id) else _seen(node, site)), site
        if kind in ("Attribute", "Subscript"):
            return self._member(node)
        if kind == "Call":
            return self._call(node)
        if kind == "NamedExpr":
            value, source = self.visit(node.value)
            site = self.variable("write", node, node.target.id, operands=[("", source)])
            node.value = call_recorder("saw", node.value, word_of(site, WRITE), value)
            if node in self._scope.unlogged_walruses:
                self._scope.unlogged_walruses.remove(node)
            return node, source
        if kind == "Yield":
            node.value = node.value and self.result(node.value, node)
            return call_recorder("resumed", node, node), self._sites.add("computed", node)
        if kind == "Await":
            node.value, source = self.visit(node.value)
            site = self._sites.add("call", node, name=self._sites.row(source).get("name", ""))
            return _seen(call_recorder("resumed", node, node), site), site
        if kind in ("Lambda", *COMPREHENSIONS):
            return node, self.unopened(node)
        operands = self._collection(node) if kind in ("List", "Tuple", "Dict") else self.parts(node)
        what = "choice" if kind in _CHOICES else "computed"
        return node, self._sites.add(what, node, operands=operands)

    def variable(self, kind: str, node: Any, name: str, **fields: Any) -> int:
        home = None if self._scope.is_private(name) else self._scope.home_of(name)
        return self._sites.add(kind, node, name=name, home=home, **fields)

    def result(self, value: Any, statement: Any) -> Any:
        """What a function returns or yields."""
        node, source = self.visit(value)
        site = self._sites.add("result", statement, operands=[("", source)])
        return call_recorder("saw", value, word_of(site, WRITE), node)

    def unopened(self, node: Any) -> int:
        """For code that must stay as it is, of which only the locals that it reads are known."""
        inside = everything_in(node)
        own = {*map(name_bound_by, inside), *(it.arg for it in inside if kind_of(it) == "arg")}
        names = {it.id: it for it in inside if kind_of(it) == "Name" and it.id not in own}
        operands = [("", self.variable("read", each, name)) for name, each in names.items()]
        return self._sites.add("computed", node, operands=operands)

    def parts(self, node: Any) -> list[tuple[str, int]]:
        operands: list[tuple[str, int]] = []

        def part(child: Any) -> Any:
            if kind_of(child) in ("Starred", "FormattedValue", "Interpolation", *_SLICES):
                operands.extend(self.parts(child))
            elif is_node(child) and hasattr(child, "lineno"):
                child, site = self.visit(child)
                operands.append(("", site))
            return child

        for name in node._fields:
            value = getattr(node, name, None)
            if type(value) is list:
                setattr(node, name, list(map(part, value)))
            elif is_node(value):
                setattr(node, name, part(value))
        return operands

    def _collection(self, node: Any) -> list[tuple[str, int]]:
        """Each operand is labelled with the item that it becomes, where that is known."""
        if kind_of(node) != "Dict":
            if any(kind_of(each) in ("Starred", "Slice") for each in node.elts):
                return self.parts(node)
            return [(f"[{n}]", site) for n, (_, site) in enumerate(self.parts(node))]
        operands = []
        for index, key in enumerate(node.keys):
            label = "**" if key is None else _item_label(key)
            if key is not None:
                node.keys[index], _ = self.visit(key)
            node.values[index], site = self.visit(node.values[index])
            operands.append((label, site))
        return operands

    def _member(self, node: Any) -> tuple[Any, int]:
        node.value, owner = self.visit(node.value)
        operands = [("owner", owner)]
        if kind_of(node) == "Attribute":
            name = f".{self._scope.mangled(node.attr)}"
        elif kind_of(key := key_of(node)) in _SLICES:
            site = self._sites.add("computed", node, operands=[*operands, *self.parts(key)])
            return _seen(node, site), site
        else:
            name, (key, site) = _item_label(key), self.visit(key)
            operands.append(("key", site))
            if kind_of(node.slice) == "Index":
                node.slice.value = key
            else:
                node.slice = key
        site = self._sites.add("member", node, name=name, operands=operands)
        return _seen(node, site), site

    def _call(self, node: Any) -> tuple[Any, int]:
        """After it, each container that it was given is looked at again, for a change in place."""
        function, operands, roots, paths = node.func, [], [], []

        def argument(label: str, value: Any) -> Any:
            root, path = self.path_of(value)
            if root and None not in path:
                roots.append(load(root, node))
                paths.append(tuple(path))
            new, site = self.visit(value)
            operands.append((label, site))
            is_unlogged = root and new is value
            return call_recorder("lent", value, word_of(site, VALUE), new) if is_unlogged else new

        if kind_of(function) == "Attribute":
            function.value = argument("owner", function.value)
        elif kind_of(function) != "Name":
            node.func, _ = self.visit(function)
        for index, each in enumerate(node.args):
            if kind_of(each) == "Starred":
                each.value = argument("*", each.value)
            else:
                node.args[index] = argument("", each)
        for each in node.keywords:
            each.value = argument(f"[{each.arg!r}]" if each.arg else "**", each.value)
        name = getattr(function, "attr", getattr(function, "id", ""))
        site = self._sites.add("call", node, paths, name=name, operands=operands)
        return call_recorder("after_call", node, word_of(site, VALUE), node, *roots), site

    def path_of(self, node: Any) -> tuple[str, list[Any]]:
        """`a.b[0][k]` is "a" and the steps ".b", `(0,)` and None. With no name at its root, ""."""
        kind = kind_of(node)
        if kind == "Name":
            return node.id, []
        if kind not in ("Attribute", "Subscript"):
            return "", []
        root, path = self.path_of(node.value)
        if kind == "Attribute":
            return root, [*path, f".{self._scope.mangled(node.attr)}"]
        key = key_of(node)
        return root, [*path, (key.value,) if kind_of(key) == "Constant" else None]


def key_of(subscript: Any) -> Any:
    """Python 3.8 wraps it."""
    return subscript.slice.value if kind_of(subscript.slice) == "Index" else subscript.slice


def _item_label(key: Any) -> str:
    return f"[{key.value!r}]" if kind_of(key) == "Constant" else ""


def _seen(node: Any, site: int) -> Any:
    return call_recorder("saw", node, word_of(site, VALUE), node)
