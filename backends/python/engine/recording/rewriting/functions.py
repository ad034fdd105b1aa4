"""Logging the start of a call, and the scopes that are expressions: lambdas and comprehensions."""

from __future__ import annotations

import sys
from typing import Any

from ...base.syntax import NODES, kind_of, parameters_of
from .. import layout
from .callees import name_called_by
from .expressions import Opened
from .folding import folded
from .nodes import LOAD, first_to_run, load, new, start_of
from .scopes import COMPREHENSION, LAMBDA, Scope
from .sites import Logged
from .targets import Targets

_COMPREHENSIONS_HAVE_FRAMES = sys.version_info < (3, 12)
_FOLDS_FIRST_ITERABLE = sys.version_info < (3, 15)
_FINISHERS = ("__post_init__", "__attrs_post_init__", "model_post_init")


class Functions(Targets):
    """The part of the rewriter that handles parameters, lambdas and comprehensions."""

    def inside(self, node: Any, kind: str, span: Any = None, **extra: Any) -> tuple[Any, int]:
        """Return the rewriter for a node's own scope, and that scope's site."""
        scope = self.scopes[id(node)]
        extra.update({"suspends": True} if scope.suspends else {})
        extra.update({"is_async": True} if kind_of(node) == "AsyncFunctionDef" else {})
        scope.site = self.sites.add(kind, span or node, scope.name, **extra)
        return type(self)(self.sites, self.scopes, scope), scope.site

    def defaults(self, function: Any) -> list[tuple[str, int]]:
        """Return each default's site, labelled with its parameter."""
        given, operands = function.args, []
        positional = [*given.posonlyargs, *given.args]
        named = positional[len(positional) - len(given.defaults) :]
        for parameters, values in ((named, given.defaults), (given.kwonlyargs, given.kw_defaults)):
            for index, parameter in enumerate(parameters):
                if values[index] is not None:
                    values[index], site = self.visit(values[index], is_forced=True)
                    operands.append((f"={self.scope.mangled(parameter.arg)}", site))
        return operands

    def entering(self, node: Any, like: Any, mode: int = 0) -> Any:
        """Return the probe that logs the start of a call of this scope, with its parameters."""
        scope, sites, values = self.scope, self.sites, []
        parameters = parameters_of(node) if hasattr(node, "args") else []
        for index, (name, stars) in enumerate(parameters):
            site = self.variable("parameter", start_of(node), name)
            sites.operands(scope.site).append((stars, site))
            values.append(Logged(load(name, like), site, _flags_of(scope, index, stars)))
        cells = [(scope, sorted(scope.captured))] if scope.captured else []
        for home, names in cells + [(home, [name]) for home, name in scope.free.items()]:
            site = sites.add("cells", node, home=home.site)
            values.append(Logged(_closure_over(names, like), site, layout.HOLDS_CELLS))
        mode |= layout.SUSPENDS if scope.suspends else 0
        sites.entries.append((len(sites.probes), scope.name))
        return sites.probe(layout.ENTER, values, like, site=scope.site, mode=mode)

    def open_scope(self, node: Any) -> Opened:
        style = self.scopes[id(node)].style
        if style == LAMBDA:
            return self._lambda(node)
        return self._comprehension(node) if style == COMPREHENSION else self._generator(node)

    def _lambda(self, node: Any) -> Opened:
        sites, made = self.sites, self.sites.add("definition", node, "", self.defaults(node))
        inner, site = self.inside(node, "function", style=LAMBDA, definition=made)
        outside = sites.enter_function(site)
        enter = inner.entering(node, first_to_run(node.body), layout.IS_UNGUARDED)
        value = inner.open(node.body, layout.IS_RESULT)
        result = sites.add("return", node.body, "", [("", value.site)])
        body = inner.close_as(value, result, layout.RETURN)
        node.body = new("BoolOp", enter, NODES.Or(), [enter, body])
        sites.leave_function(outside)
        return Opened(node, made, layout.IS_NEW)

    def _comprehension(self, node: Any) -> Opened:
        first = self._first_iterable(node)
        inner, site = self.inside(node, "comprehension", style=kind_of(node)[:-4].lower())
        operands = self.sites.operands(site)
        operands.append(("iterable", first[1]))
        self.sites.depth += _COMPREHENSIONS_HAVE_FRAMES
        inner._clauses(node, first, operands)
        for label, field in (("key", "key"), ("", "value"), ("", "elt")):
            part = getattr(node, field, None)
            if part is not None and kind_of(part) != "Starred":
                part, own = inner.visit(part, is_forced=True)
                setattr(node, field, part)
                operands.append((label, own))
        self.sites.depth -= _COMPREHENSIONS_HAVE_FRAMES
        return Opened(node, site, layout.IS_NEW)

    def _generator(self, node: Any) -> Opened:
        sites, first = self.sites, self._first_iterable(node)
        made = sites.add("definition", node, "", [("iterable", first[1])])
        inner, site = self.inside(node, "function", style="generator", definition=made)
        outside = sites.enter_function(site)
        inner._clauses(node, first, [])
        if kind_of(node.elt) != "Starred":
            value = inner.open(node.elt, layout.IS_RESULT)
            node.elt = inner.close_as(value, sites.add("yield", node.elt, "", [("", value.site)]))
        sites.leave_function(outside)
        mode, value = layout.SUSPENDS | layout.IS_UNGUARDED, Logged(node, made, layout.IS_NEW)
        logged = sites.probe(layout.GENERATE, [value], site=site, mode=mode)
        return Opened(logged, sites.add("choice", node, "", [("", made)]), is_known=True)

    def _first_iterable(self, comprehension: Any) -> tuple[str, int]:
        return self.iterable(comprehension.generators[0], may_fold=_FOLDS_FIRST_ITERABLE)

    def iterable(self, loop: Any, *, may_fold: bool = True) -> tuple[str, int]:
        """Return the name of the function that makes a loop's iterable, if any, and its site."""
        maker = name_called_by(loop.iter)
        loop.iter, site = self.visit(folded(loop.iter) if may_fold else loop.iter, is_forced=True)
        return maker, site

    def _clauses(self, node: Any, first: tuple[str, int], operands: list[Any]) -> None:
        for index, clause in enumerate(node.generators):
            like = start_of(clause.target)
            found = self.round_of(clause.target, self.iterable(clause) if index else first, like)
            tests = [self.test(test) for test in clause.ifs]
            operands += [("test", site) for _, site in tests]
            resumes = clause.is_async or self.scope.style != COMPREHENSION
            probe = self.sites.passing(found, like, layout.GO_ON if resumes else layout.VALUES)
            clause.ifs = [probe, *(test for test, _ in tests)]


def _flags_of(scope: Scope, index: int, stars: str) -> int:
    name = scope.name.rpartition(".")[2]
    if stars.startswith("*"):
        return layout.IS_NEW
    if index == 0 and name in _FINISHERS:
        return layout.IS_CONSTRUCTED | layout.IS_FINISHED
    if index == 0 and name == "__init__":
        return layout.IS_CONSTRUCTED
    if name == "__setstate__":  # pickle has made the state, perhaps where an older one has been.
        return layout.LOOK_AGAIN
    return layout.IS_ARGUMENT


def _closure_over(names: list[str], like: Any) -> Any:
    """Build a lambda that is never called, from which a probe reads these variables' cells."""
    nothing = NODES.arguments([], [], None, [], [], None, [])
    return new(
        "Lambda", like, nothing, new("Tuple", like, [load(name, like) for name in names], LOAD)
    )
