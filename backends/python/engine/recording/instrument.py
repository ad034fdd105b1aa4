"""Making a module's statements tell the recorder what they do.

A write is logged by a statement after it, which reads the value back. So a write that fails is
never logged, and the program's own assignments stay exactly as they are.
"""

from __future__ import annotations

import sys
from itertools import takewhile
from typing import Any

from ..base.syntax import (
    FUNCTIONS,
    NODES,
    as_statement,
    children_of,
    everything_in,
    kind_of,
    load,
    log_line,
    name_bound_by,
    parameters_of,
    placed,
    tell_recorder,
)
from .entries import AGAIN, CALL, END, LINE, RAISE, WRITE, word_of
from .instrument_expressions import Expressions, key_of
from .sites import Scope, Sites

_WITHOUT_CODE = ("Global", "Nonlocal")


def instrument(module: Any, sites: Sites) -> None:
    scope = Scope(module, "<module>", None, "")
    Statements(sites, scope, "", "").wrap(module, [])


class Statements:
    def __init__(self, sites: Sites, scope: Scope, prefix: str, class_name: str) -> None:
        self._sites = sites
        self._scope = scope
        self._prefix = prefix
        self._class_name = class_name
        self._expressions = Expressions(sites, scope)
        self._loop: int | None = None
        """The `for` that a `continue` would go straight back to."""

    def wrap(self, node: Any, parameters: list[tuple[str, str]]) -> None:
        """The body of a module or a function, so that its start and its end are logged."""
        kept = 0  # A docstring and `from __future__` must stay in front.
        while kept < len(node.body) and _must_lead(node.body[kept]):
            kept += 1
        if not node.body:
            return
        first, sites = node.body[min(kept, len(node.body) - 1)], self._sites
        outer, site = sites.holder, sites.add("function", node, name=self._scope.name)
        sites.holder = self._function = site
        sites.row(site)["operands"] = [
            (stars, self._expressions.variable("parameter", node, name))
            for name, stars in parameters
        ]
        # Before 3.10 there is no line 0: such code would join the line of the `def`.
        start = None if sys.version_info >= (3, 10) else first
        arguments = (load(name, start) for name, _ in parameters)
        enter = tell_recorder("enter", start, word_of(site, CALL), *arguments)
        body = self._block(node.body[kept:], None) or [placed(NODES.Pass(), first)]
        unwinds = tell_recorder("unwinds", None, word_of(site, RAISE))
        on_error = [unwinds, placed(NODES.Raise(None, None), None)]
        handler = placed(NODES.ExceptHandler(None, None, on_error), None)
        guarded = NODES.Try(body, [handler], [], [tell_recorder("leave", None, word_of(site, END))])
        node.body[kept:] = [enter, placed(guarded, None)]
        sites.row(site)["unseen"] = [each.target.id for each in self._scope.unlogged_walruses]
        sites.holder = outer

    def _block(self, statements: list[Any], branch: int | None) -> list[Any]:
        """`branch` is the site of the test that decides whether the block runs."""
        block: list[Any] = []
        outer = self._sites.holder
        for node in statements:
            if kind_of(node) in _WITHOUT_CODE or _must_lead(node):
                block.append(node)
                continue
            self._sites.holder = self._function
            self._sites.holder = site = self._sites.add("statement", node, branch=branch)
            if not block and outer is not None and "ways" in self._sites.row(outer):
                self._sites.row(outer)["ways"].append(site)
            if _may_bind_in_part(node):
                self._sites.row(site)["is_partial"] = True
            after = self._visit(node, site, branch)
            start = (getattr(node, "decorator_list", None) or [node])[0]
            if kind_of(node) != "While":
                block.append(as_statement(log_line(start, word_of(site, LINE))))
            if kind_of(node) == "Continue" and self._loop is not None:
                block.append(as_statement(log_line(node, word_of(self._loop, AGAIN))))
            block += [node, *after]
        self._sites.holder = outer
        return block

    def _block_in(self, loop: int | None, statements: list[Any], branch: int | None) -> list[Any]:
        outer, self._loop = self._loop, loop
        block = self._block(statements, branch)
        self._loop = outer
        return block

    def _visit(self, node: Any, site: int, branch: int | None) -> list[Any]:
        """Returns the statements that are to follow it."""
        kind = kind_of(node)
        operands = self._sites.row(site).setdefault("operands", [])

        def visit(holder: Any, field: str) -> int:
            value, source = self._expressions.visit(getattr(holder, field))
            setattr(holder, field, value)
            operands.append(("", source))
            return source

        if kind in ("Assign", "AnnAssign") and node.value:
            targets = node.targets if kind == "Assign" else [node.target]
            return self._writes(node, targets, visit(node, "value"))
        if kind == "AugAssign":
            return self._update(node, visit(node, "value"))
        if kind == "Delete":
            return self._writes(node, node.targets, None)
        if kind == "Return" and node.value:
            node.value = self._expressions.result(node.value, node)
            operands += self._sites.rows[-1]["operands"]
        elif kind == "Expr":
            visit(node, "value")
        elif kind == "Raise" and node.exc:
            visit(node, "exc")
        elif kind == "Assert":  # pytest explains it from its tree, so that is left alone.
            operands.append(("", self._expressions.unopened(node)))
        elif kind == "If":
            self._sites.row(site).update(kind="test", ways=[])
            visit(node, "test")
            node.body, node.orelse = self._block(node.body, site), self._block(node.orelse, site)
        elif kind == "While":
            self._sites.row(site).update(kind="test", ways=[], last_line=node.body[-1].end_lineno)
            visit(node, "test")
            logged = log_line(node.test, word_of(site, LINE))
            node.test = placed(NODES.BoolOp(NODES.Or(), [logged, node.test]), node.test)
            node.body = self._block_in(None, node.body, site)
            node.orelse = self._block(node.orelse, site)
        elif kind in ("For", "AsyncFor"):
            self._sites.row(site).update(kind="loop", ways=[], last_line=node.body[-1].end_lineno)
            writes = self._writes(node, [node.target], visit(node, "iter"), part="[*]")
            again = as_statement(log_line(None, word_of(site, AGAIN)))
            node.body = [*writes, *self._block_in(site, node.body, branch), again]
            node.orelse = self._block(node.orelse, branch)
        elif kind in ("With", "AsyncWith"):
            sources = [(each.optional_vars, visit(each, "context_expr")) for each in node.items]
            writes = [w for it, of in sources if it for w in self._writes(node, [it], of, part="?")]
            node.body = writes + self._block_in(None, node.body, branch)
        elif kind in ("Try", "TryStar"):
            self._try(node, branch)
        elif kind == "Match":
            self._sites.row(site).update(kind="test", ways=[])
            visit(node, "subject")
            for case in node.cases:
                captures = [case.pattern, *everything_in(case.pattern)]
                bindings = self._bindings(case.pattern, captures)
                if case.guard and bindings:  # The names stay bound even if the guard is false.
                    logs = placed(
                        NODES.Tuple([it.value for it in bindings], NODES.Load()), case.guard
                    )
                    case.guard, bindings = (
                        placed(NODES.BoolOp(NODES.And(), [logs, case.guard]), logs),
                        [],
                    )
                case.body = bindings + self._block(case.body, site)
        elif kind in ("Import", "ImportFrom"):
            return self._bindings(node, node.names)
        elif kind in (*FUNCTIONS, "ClassDef"):
            self._definition(node, self._prefix, self._class_name)
            return self._bindings(node, [node])
        return []

    def _try(self, node: Any, branch: int | None) -> None:
        def resumed() -> list[Any]:
            """An exception may have been thrown into a generator, by a new caller."""
            return [tell_recorder("resumed", None, None)] if self._scope.suspends else []

        loop = None if node.finalbody else self._loop
        node.body = self._block_in(loop, node.body, branch)
        node.orelse = self._block_in(loop, node.orelse, branch)
        node.finalbody = node.finalbody and resumed() + self._block(node.finalbody, branch)
        for each in node.handlers:
            bindings = self._bindings(each, [each])
            body = self._block_in(None if each.name else loop, each.body, branch)
            if each.name:  # Python deletes it at the handler's end.
                site = self._expressions.variable("write", each, each.name)
                deleted = tell_recorder("deleted", None, word_of(site, WRITE))
                body = [placed(NODES.Try(body, [], [], [deleted]), body[0] if body else each)]
            each.body = [*bindings, *resumed(), *body] or each.body

    def _definition(self, node: Any, prefix: str, class_name: str) -> None:
        """A class's own statements are not recorded, but its functions are."""
        if kind_of(node) in FUNCTIONS:
            scope = Scope(node, prefix + node.name, self._scope, class_name)
            statements = Statements(self._sites, scope, f"{scope.name}.", class_name)
            statements.wrap(node, parameters_of(node))
            return
        if kind_of(node) == "ClassDef":
            prefix, class_name = f"{prefix}{node.name}.", node.name
        for child in children_of(node):
            self._definition(child, prefix, class_name)

    def _bindings(self, node: Any, binders: list[Any]) -> list[Any]:
        names = list(filter(None, map(name_bound_by, binders)))
        sites = [self._expressions.variable("write", node, name) for name in names]
        return [
            tell_recorder("saw", node, word_of(site, WRITE), load(name, node))
            for name, site in zip(names, sites)
        ]

    def _update(self, node: Any, value: int) -> list[Any]:
        """`x += 1`. It is made from its operand, and from what its target was."""
        before = self._sites.add("before", node.target)
        source = self._sites.add("computed", node, operands=[("", before), ("", value)])
        return self._writes(node, [node.target], source)

    def _writes(
        self, node: Any, targets: list[Any], source: int | None, part: str = ""
    ) -> list[Any]:
        """`part` says which part of the source a target gets, if not all. No source deletes."""
        single = [each for target in targets for each in _unpacked(target, part)]
        rebound = {each.id for each, _ in single if kind_of(each) == "Name"}
        paths = [self._expressions.path_of(each) for each, _ in single]
        logs = []
        for (target, label), (root, path) in zip(single, paths):
            operands = [] if source is None else [(label, source)]
            if not path and root:
                site = self._expressions.variable("write", node, root, operands=operands)
                word = word_of(site, WRITE)
                if source is None:
                    logs.append(tell_recorder("deleted", node, word))
                else:
                    logs.append(tell_recorder("saw", node, word, load(root, node)))
                continue
            keys = list(takewhile(lambda name: name not in rebound, _named_keys(target)))
            # Reading it back would lead elsewhere if the statement has also changed the way to it.
            is_rerouted = root in rebound or any(
                other == root and steps and len(steps) < len(path) and path[: len(steps)] == steps
                for other, steps in paths
            )
            if path and path[-1] is None and len(keys) == path.count(None) - 1:
                path[-1] = (...,)  # The key cannot be worked out again, but its container can.
            if root and not is_rerouted and len(keys) == path.count(None):
                name = path[-1] if type(path[-1]) is str else "[]"
                site = self._sites.add("store", node, path, name=name, operands=operands)
                names = (load(each, node) for each in (root, *keys))
                logs.append(tell_recorder("wrote_member", node, word_of(site, WRITE), *names))
        return logs


def _unpacked(target: Any, part: str) -> list[tuple[Any, str]]:
    if kind_of(target) == "Starred":
        return _unpacked(target.value, "?")
    if kind_of(target) not in ("Tuple", "List"):
        return [(target, part)]
    is_counted = not part and not any(kind_of(each) == "Starred" for each in target.elts)
    return [
        found
        for index, each in enumerate(target.elts)
        for found in _unpacked(each, f"[{index}]" if is_counted else "?")
    ]


def _named_keys(target: Any) -> list[str]:
    """The variables that are its keys, from left to right, up to a key that is computed."""
    steps = []
    while kind_of(target) in ("Attribute", "Subscript"):
        steps += [key_of(target)] if kind_of(target) == "Subscript" else []
        target = target.value
    names = []
    for key in reversed(steps):
        if kind_of(key) == "Name":
            names.append(key.id)
        elif kind_of(key) != "Constant":
            break
    return names


def _may_bind_in_part(node: Any) -> bool:
    """Whether it can fail after it has set a variable, and so before that is logged."""
    kind = kind_of(node)
    if kind in ("Assign", "For", "AsyncFor"):
        first, *others = node.targets if kind == "Assign" else [node.target]
        return bool(others) or any(kind_of(it) != "Name" for it in getattr(first, "elts", ()))
    several = {"With": "items", "AsyncWith": "items", "Delete": "targets"}.get(kind, "names")
    return len(getattr(node, several, ())) > 1


def _must_lead(node: Any) -> bool:
    is_text = kind_of(node) == "Expr" and kind_of(node.value) == "Constant"
    return is_text or (kind_of(node) == "ImportFrom" and node.module == "__future__")
