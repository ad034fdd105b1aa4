"""Logging what is written: names, attributes and items, and the parts of what is unpacked.

A write is logged after it has happened, so that one which fails is never logged. Only a write to a
single name is logged just before, because that write cannot fail.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from ...base.syntax import NODES, children_of, kind_of, name_bound_by
from .. import layout
from ..layout import HOLDER, ITEMS_MAY_OUTLIVE, MAY_BE_NEW, MAY_OUTLIVE
from .callees import INDEXERS, MAKE_TUPLES
from .expressions import Expressions, Opened, key_of, set_key
from .nodes import (
    DELETE,
    LOAD,
    NOWHERE,
    STORE,
    constant,
    first_to_run,
    load,
    new,
    or_nowhere,
    statement_of,
)
from .scopes import CLASS, MODULE
from .sites import OPERATOR, Logged

IN_PLACE = {
    "Add": "iadd",
    "Sub": "isub",
    "Mult": "imul",
    "MatMult": "imatmul",
    "Div": "itruediv",
    "FloorDiv": "ifloordiv",
    "Mod": "imod",
    "Pow": "ipow",
    "LShift": "ilshift",
    "RShift": "irshift",
    "BitAnd": "iand",
    "BitOr": "ior",
    "BitXor": "ixor",
}
"""Each operator has an in-place function of this name in the module `operator`."""
_UNPACKED = MAY_BE_NEW | MAY_OUTLIVE | HOLDER
_GIVE_A_NEW_NUMBER = ("__class__", "args")
"""After a store to one of these, an object may be taken for a new one, so it is logged before."""
_MAY_REBIND = ("Call", "Await", "Yield", "YieldFrom", "NamedExpr")
_MAY_SWITCH = (*_MAY_REBIND, "ListComp", "SetComp", "DictComp")
"""Python may switch threads inside nodes of these kinds, with or without probes."""


class Targets(Expressions):
    """The part of the rewriter that handles assignments, updates and deletions."""

    def bindings(
        self, targets: Sequence[Any], source: int | None, like: Any, flags: int
    ) -> list[Logged]:
        """Return what a probe is to log once targets are set, or deleted if `source` is None.

        A store may run the program's code or fail, so what comes before one is logged first.
        """
        parts = [part for target in targets for part in _parts_of(target, [])]
        rebound = {part.id for part, _ in parts if kind_of(part) == "Name"}
        found: list[Logged] = []
        for index, (part, path) in enumerate(parts):
            operands = [] if source is None else [("", source)]
            extra = {"path": path} if path else {}
            if kind_of(part) != "Name":
                # An unpacking may fail after this store, which then leaves only its owner's entry.
                is_early = any(_begins_unpacking(later) for _, later in parts[index + 1 :])
                earlier = found and self.sites.passing(found, first_to_run(part.value))
                looks = [] if source is None else self._looks_after(part, path, source, rebound)
                found = self._store(part, operands, like, rebound, extra, is_early=is_early) + looks
                if earlier:
                    part.value = new("BoolOp", part.value, NODES.And(), [earlier, part.value])
            elif source is None:
                found.append(Logged(constant(None, like), self.variable("delete", part, part.id)))
            else:
                is_rest = bool(path) and type(path[-1]) is list
                site = self.variable("write", part, part.id, operands, **extra)
                found += self.read_back(part.id, site, like, layout.IS_NEW if is_rest else flags)
        return found

    def _looks_after(
        self, store: Any, path: list[Any], source: int, rebound: set[str]
    ) -> list[Logged]:
        """Return the read that copies an attribute's owner, if nothing else may log the value."""
        kind = self.sites.kind(source)
        is_part = bool(path) and type(path[-1]) is int and kind not in ("display", "next")
        is_unlogged = kind == "entered" or is_part
        is_wanted = is_unlogged and kind_of(store) == "Attribute"
        is_same = getattr(store.value, "id", None) not in rebound
        return self.look_at(store.value, layout.LOOK_AGAIN) if is_wanted and is_same else []

    def read_back(self, name: str, site: int, like: Any, flags: int = 0) -> list[Logged]:
        """Return the read that logs a variable after its write.

        A class with a base or a metaclass gets none, since its namespace may be an object of the
        program's, which would see the read. Its site lists the name as unseen instead.
        """
        facts = self.sites.extra(self.scope.site)
        if "has_bases" not in facts:
            return [Logged(load(name, like), site, flags)]
        facts.setdefault("unseen", []).append(self.scope.mangled(name))
        return []

    def _store(
        self,
        target: Any,
        operands: list[Any],
        like: Any,
        rebound: set[str],
        extra: Any,
        *,
        is_early: bool,
    ) -> list[Logged]:
        """Rewrite an attribute or an item that is set or deleted, and return what to log after it.

        A local key is logged together with the store, which saves a probe. So is a local owner,
        unless it `is_early`.
        """
        after: list[Logged] = []
        is_early |= getattr(target, "attr", "") in _GIVE_A_NEW_NUMBER

        def logged(part: Opened, flags: int, *, may_wait: bool = True) -> Any:
            if part.is_local and part.node.id not in rebound and may_wait:
                self.sites.extra(part.site)["is_logged"] = True
                after.append(Logged(load(part.node.id, like), part.site, flags))
                return part.node
            if part.is_local:
                self.sites.extra(part.site)["is_logged_first"] = True
            is_name = part.is_local or kind_of(part.node) in ("BoolOp", "IfExp", "NamedExpr")
            return self.close(part, is_forced=is_name)

        is_local = self.is_local(target.value) and target.value.id not in rebound and not is_early
        table = None if is_local else _table_changed_by(target)
        looks = [] if getattr(table, "id", "") in rebound else self.look_at(table)
        owner, name = self.open(target.value, 0 if is_local else layout.WILL_CHANGE), ""
        target.value = logged(owner, layout.HAS_CHANGED, may_wait=is_local)
        operands = [*operands, ("owner", owner.site)]
        if kind_of(target) == "Attribute":
            name = self.scope.mangled(target.attr)
        else:
            key = self.key(target)
            set_key(target, logged(key, 0))
            operands.append(("key", key.site))
        kind = "store" if kind_of(target.ctx) == "Store" else "remove"
        site = self.sites.add(kind, target, name, operands, **extra)
        return [*after, Logged(constant(None, like), site), *looks]

    def round_of(self, target: Any, iterable: tuple[str, int], like: Any) -> list[Logged]:
        """Return what a loop or a comprehension binds in each round."""
        maker, site = iterable
        # `zip` and its like keep the tuple that they yield, which is one more holder.
        flags = MAY_BE_NEW | HOLDER * (2 if maker in MAKE_TUPLES else 1)
        item = self.sites.add("next", target, "", [("", site)])
        found = self.bindings([target], item, like, flags)
        if counters := [logged for logged in found if self.sites.kind(logged.site) != "look"]:
            self.sites.extra(item)["counter"] = counters[-1].site
        return found

    def assignment(self, node: Any, targets: Sequence[Any]) -> list[Any]:
        """Rewrite an assignment, and return the statements that are to follow it."""
        value, like = self.open(node.value), or_nowhere(NOWHERE, node)
        if len(targets) == 1 and kind_of(targets[0]) == "Name":
            site = self.variable("write", targets[0], targets[0].id, [("", value.site)])
            node.value = self.close_as(value, site)
            return []
        is_plain = len(targets) == 1 and kind_of(targets[0]) in ("Attribute", "Subscript")
        node.value = self.close(value, is_forced=value.is_local and not is_plain)
        return self.logging(self.bindings(targets, value.site, like, _UNPACKED), like)

    def logging(self, found: list[Logged], like: Any, operation: int = layout.VALUES) -> list[Any]:
        return [self.sites.statement(operation, like, found)] if found else []

    def update(self, node: Any) -> list[Any]:
        """Return the statements that take the place of one such as `total += price`."""
        target, like = node.target, or_nowhere(NOWHERE, node)
        if self.is_local(target):  # The statement stays, so that Python can grow a string in place.
            before = self.open(load(target.id, target))
            node.value, operand = self.visit(node.value)
            result = self._updated(node, before.site, operand)
            site = self.variable("write", target, target.id, [("", result)])
            self.sites.extra(result)["logged_as"] = site
            flags = MAY_BE_NEW | MAY_OUTLIVE | layout.HAS_CHANGED
            return [node, *self.logging(self.read_back(target.id, site, like, flags), like)]
        is_whole = sys.version_info >= (3, 10) and not _has(node.value, _MAY_SWITCH)
        saving, names = self._saved_parts(node)
        ending = []
        before = self.open(_read_of(target))
        before.names = []
        read = self.close(before)
        value, operand = self.visit(node.value)
        flags = MAY_BE_NEW | ITEMS_MAY_OUTLIVE | layout.HAS_CHANGED
        if self.scope.style in (MODULE, CLASS):
            function = constant(complex(OPERATOR, list(IN_PLACE).index(kind_of(node.op))), target)
            result = new("Call", node, function, [read, value], [])
        else:  # At a call, Python could switch threads between the read and the write.
            if is_whole and self.sites.packs_values:  # The probes are those in Python.
                saving.append(_turn(like, begins=True))
                ending.append(_turn(like, begins=False))
            names.append(name := self._hidden_name(len(names)))
            saving.append(new("Assign", target, [new("Name", target, name, STORE)], read, None))
            saving.append(new("AugAssign", node, new("Name", target, name, STORE), node.op, value))
            result, flags = load(name, node), flags | HOLDER
        updated = Opened(result, self._updated(node, before.site, operand), flags)
        if kind_of(target) == "Name":
            site = self.variable("write", target, target.id, [("", updated.site)])
            body = [*saving, new("Assign", node, [target], self.close_as(updated, site), None)]
        else:
            body = [*saving, new("Assign", node, [target], self.close(updated), None)]
            body += self.logging(self.bindings([target], updated.site, like, 0), like)
        if not names:
            return body
        return [new("Try", node, body, [], [], ending + _forgetting(names, like))]

    def _hidden_name(self, number: int) -> str:
        self.scope.bound.add(name := f"__dbgtui {number}__")
        return name

    def _updated(self, node: Any, before: int, operand: int) -> int:
        return self.sites.add("update", node, kind_of(node.op), [("", before), ("", operand)])

    def _saved_parts(self, node: Any) -> tuple[list[Any], list[str]]:
        """Save an update's owner and key in hidden variables, since they are needed twice and must
        be evaluated once. Return the statements that do so, and the variables' names."""
        target, statements = node.target, []
        names: list[str] = []
        may_rebind = _has(node, _MAY_REBIND)

        def saved(part: Any) -> Any:
            kind = kind_of(part)
            if kind in ("Slice", "ExtSlice", "Index") or _has_slices(part):
                return _with_parts(part, saved)
            if kind == "Constant" or self.is_local(part) or (kind == "Name" and not may_rebind):
                return part
            names.append(name := self._hidden_name(len(names)))
            statement = new("Assign", part, [new("Name", part, name, STORE)], part, None)
            self.assignment(statement, statement.targets)
            statements.append(statement)
            return load(name, part)

        if kind_of(target) != "Name":
            target.value = saved(target.value)
        if kind_of(target) == "Subscript":
            set_key(target, saved(key_of(target)))
        return statements, names

    def captures(self, pattern: Any, subject: int, like: Any) -> list[Logged]:
        """Return the names that a `case` binds. A name has one path for each alternative."""
        bound: dict[str, tuple[Any, list[Any]]] = {}
        for node, path in _patterns_in(pattern, []):
            if name := name_bound_by(node):
                bound.setdefault(name, (node, []))[1].append(path)
        found: list[Logged] = []
        for name, (node, (path, *others)) in bound.items():
            site = self.variable("write", node, name, [("", subject)], path=path, or_paths=others)
            is_rest = kind_of(node) != "MatchAs"
            found += self.read_back(name, site, like, layout.IS_NEW if is_rest else 0)
        return found


def _table_changed_by(target: Any) -> Any:
    """Return the `df` of `df[key]`, `df.loc[key]` or `df[key][row]`."""
    owner = target.value
    is_indexer = kind_of(owner) == "Attribute" and owner.attr in INDEXERS
    is_through = kind_of(target) == "Subscript" and (is_indexer or kind_of(owner) == "Subscript")
    return owner.value if is_through else owner


def _parts_of(target: Any, path: list[Any]) -> list[tuple[Any, list[Any]]]:
    """Return each single target, with the steps from the whole value to its part."""
    if kind_of(target) == "Starred":
        return _parts_of(target.value, path)
    if kind_of(target) not in ("Tuple", "List"):
        return [(target, path)]
    steps = _steps_to(target.elts, "Starred")
    return [
        part
        for element, step in zip(target.elts, steps)
        for part in _parts_of(element, [*path, step])
    ]


def _begins_unpacking(path: list[Any]) -> bool:
    """Tell whether a part is the first of a tuple of targets."""
    return bool(path) and (path[-1] == 0 or (type(path[-1]) is list and path[-1][1] == 0))


def _steps_to(elements: list[Any], star: str) -> list[Any]:
    """Return the step to each element: an index, which counts from the end after a star, or the
    star's own range."""
    count, kinds = len(elements), list(map(kind_of, elements))
    at = kinds.index(star) if star in kinds else count
    rest = [["rest", at, count - at - 1]] if at < count else []
    return [*range(at), *rest, *range(at + 1 - count, 0)]


def _patterns_in(pattern: Any, path: list[Any]) -> list[tuple[Any, list[Any]]]:
    kind, inner = kind_of(pattern), list(getattr(pattern, "patterns", ()))
    steps: list[Any] = [["unknown"]] * len(inner)
    if kind == "MatchAs":
        return [(pattern, path), *(_patterns_in(pattern.pattern, path) if pattern.pattern else ())]
    if kind == "MatchOr":
        return [part for alternative in inner for part in _patterns_in(alternative, path)]
    if kind == "MatchSequence":
        steps = _steps_to(inner, "MatchStar")
    elif kind == "MatchMapping":
        steps = [["key", key.value] if _is_plain_key(key) else ["unknown"] for key in pattern.keys]
    elif kind == "MatchClass":
        steps = [["position", index] for index in range(len(inner))]
        steps += [["attribute", name] for name in pattern.kwd_attrs]
        inner += pattern.kwd_patterns
    # A pattern other than `as` binds a name itself only as a `*rest`, or as a mapping's `**rest`.
    own = [(pattern, path if kind == "MatchStar" else [*path, ["others"]])]
    return own + [
        part for child, step in zip(inner, steps) for part in _patterns_in(child, [*path, step])
    ]


def _is_plain_key(node: Any) -> bool:
    return kind_of(node) == "Constant" and type(node.value) in (str, int)


def _turn(like: Any, *, begins: bool) -> Any:
    """Build a statement that begins or ends a turn, which twin/turns.py explains. The constant for
    turns is numbered after the operators' functions."""
    turns = constant(complex(OPERATOR, len(IN_PLACE)), like)
    return statement_of(new("Subscript", like, turns, constant(begins, like), LOAD))


def _has(node: Any, kinds: Sequence[str]) -> bool:
    return kind_of(node) in kinds or any(_has(child, kinds) for child in children_of(node))


def _has_slices(node: Any) -> bool:
    return kind_of(node) == "Tuple" and "Slice" in map(kind_of, node.elts)


def _with_parts(node: Any, change: Any) -> Any:
    """Return a copy of a node, with `change` applied to each of its children."""

    def changed(value: Any) -> Any:
        if type(value) is list:
            return list(map(changed, value))
        if not isinstance(value, NODES.AST):
            return value
        return LOAD if isinstance(value, NODES.expr_context) else change(value)

    fields = [changed(getattr(node, name, None)) for name in node._fields]
    return new(kind_of(node), node, *fields) if hasattr(node, "lineno") else type(node)(*fields)


def _read_of(target: Any) -> Any:
    return _with_parts(target, _read_of)


def _forgetting(names: list[str], like: Any) -> list[Any]:
    """Build the deletion of hidden variables. An exception may skip some, so all are set first."""
    unset = new(
        "Assign",
        like,
        [new("Name", like, name, STORE) for name in names],
        constant(None, like),
        None,
    )
    return [unset, new("Delete", like, [new("Name", like, name, DELETE) for name in names])]
