"""Making each statement of a module log its start, and each call its end."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from ...base.syntax import FUNCTIONS, NODES, kind_of, name_bound_by
from .. import layout
from ..layout import GO_ON, HOLDER, MAY_BE_NEW, VALUES
from .functions import Functions
from .nodes import (
    LINE_ZERO,
    NOWHERE,
    Place,
    constant,
    first_to_run,
    new,
    or_nowhere,
    start_of,
    statement_of,
)
from .scopes import CLASS, FUNCTION, MODULE, Scope, scopes_of
from .sites import Logged, Sites

_WITHOUT_CODE = ("Global", "Nonlocal")
_IMPORTS = ("Import", "ImportFrom")
_HAS_LAZY_IMPORTS = sys.version_info >= (3, 15)
"""An import inside `try` is never lazy, and reading the name back would carry it out."""


def rewrite(module: Any, packs_values: bool) -> Sites:
    """Put probes into a module's tree, in place, and return its sites."""
    sites, scopes = Sites(packs_values), scopes_of(module)
    sites.add("function", Place(1, 0), "<module>", style=MODULE)
    Statements(sites, scopes, scopes[id(module)]).body_of(module)
    return sites


class Statements(Functions):
    """The whole rewriter for one scope, which adds the handling of statements."""

    def __init__(self, sites: Sites, scopes: dict[int, Scope], scope: Scope) -> None:
        super().__init__(sites, scopes, scope)
        self._loop: int | None = None
        """A `continue` here would go straight back to the `for` with this site."""
        self._cleanups = 0
        """This many `with` and `finally` blocks would still run after a `return` here."""
        self._handlers = 0
        """This many `try` statements could catch an exception that is raised here."""
        self._has_late_end = False
        self._may_cancel_result = False
        """A `with` or a `finally` could still cancel a value that has been logged as returned."""

    def body_of(self, node: Any) -> None:
        """Rewrite the body of a module, a class or a function to log its start and its end."""
        kept = 0  # A docstring and `from __future__` must stay in front.
        while kept < len(node.body) and _must_lead(node.body[kept]):
            kept += 1
        if not node.body:
            return
        sites, style = self.sites, self.scope.style
        first = node.body[min(kept, len(node.body) - 1)]
        outside = sites.enter_function(self.scope.site)
        mode = 0 if style == FUNCTION else layout.IS_UNGUARDED
        # Python 3.10 takes line zero for the line of the `def`, where a step would then stop.
        start = NOWHERE if sys.version_info[:2] == (3, 10) and style != MODULE else LINE_ZERO
        enter = [statement_of(self.entering(node, or_nowhere(start, first), mode))]
        body = self._block(node.body[kept:], None, enter) or [new("Pass", first)]
        body += self._returning_none(_head_of(node), NOWHERE) if style == FUNCTION else []
        ending = [sites.statement(layout.END, NOWHERE)]
        if style == CLASS:  # Inside `try`, a class's annotations would count as conditional.
            body += ending
        elif self._has_late_end:
            body = [self._guarded(body, ending)]
        elif style == MODULE and _HAS_LAZY_IMPORTS:
            groups = [
                (is_lazy, list(nodes)) for is_lazy, nodes in groupby(body + ending, _may_be_lazy)
            ]
            body = [
                node
                for lazy, group in groups
                for node in (group if lazy else [self._guarded(group)])
            ]
        else:
            body = [self._guarded(body + ending)]
        node.body[kept:] = enter + body
        sites.leave_function(outside)

    def _guarded(self, body: list[Any], finally_: Any = ()) -> Any:
        """Log an exception in the test of a handler that takes none, so its body never runs.

        Python then passes the exception on by a RERAISE, which reraising.py needs.
        """
        probe, nothing = self.sites.probe(layout.RAISE, [], NOWHERE), constant((), NOWHERE)
        test = new("BoolOp", NOWHERE, NODES.Or(), [probe, nothing])
        handler = new("ExceptHandler", NOWHERE, test, None, [new("Raise", NOWHERE, None, None)])
        return new("Try", NOWHERE, body, [handler], [], list(finally_))

    def _block(
        self, statements: list[Any], branch: int | None, before: Sequence[Any] = ()
    ) -> list[Any]:
        """Rewrite a block. `branch` is the site of the test that decides whether it runs, and
        `before` has the statements that will precede it."""
        block: list[Any] = []
        sites, outer = self.sites, self.sites.holder
        for node in statements:
            kind = kind_of(node)
            if kind in _WITHOUT_CODE or _must_lead(node) or _is_pytests(node):
                block.append(node)
                continue
            sites.holder = self.scope.site
            is_test = kind in ("If", "While", "Match") and not hasattr(node, "is_assert")
            role = "test" if is_test else "loop" if kind in ("For", "AsyncFor") else "statement"
            sites.holder = site = sites.add(role, _head_of(node), branch=branch)
            if not block and outer is not None and "ways" in sites.extra(outer):
                sites.extra(outer)["ways"].append(site)
            if role != "statement":
                sites.extra(site)["ways"] = []
            if _may_bind_in_part(node):
                sites.extra(site)["is_partial"] = True
                if role == "loop" and not (self._cleanups or self._handlers):
                    sites.extra(site)["failure_ends_call"] = True
            if kind != "While":
                start = first_to_run((getattr(node, "decorator_list", None) or [node])[0])
                # Before Python 3.10, `pass` has no code, and needs a probe of its own to stop at.
                is_bare = kind == "Pass" and sys.version_info < (3, 10)
                block += sites.start(layout.MARK, site, start, () if is_bare else block or before)
            block += _REWRITERS[kind](self, node, site, branch) if kind in _REWRITERS else [node]
        sites.holder = outer
        return block

    def _block_in(
        self,
        loop: int | None,
        statements: list[Any],
        branch: int | None,
        before: Sequence[Any] = (),
    ) -> list[Any]:
        outer, self._loop = self._loop, loop
        block = self._block(statements, branch, before)
        self._loop = outer
        return block

    def _operand(self, node: Any, field: str, *, is_forced: bool = False) -> int:
        value, site = self.visit(getattr(node, field), is_forced=is_forced)
        setattr(node, field, value)
        self._holder_operands().append(("", site))
        return site

    def _holder_operands(self) -> list[Any]:
        assert self.sites.holder is not None
        return self.sites.operands(self.sites.holder)

    def _condition(self, node: Any) -> None:
        node.test, site = self.test(node.test)
        self._holder_operands().append(("", site))

    def _evaluating(self, node: Any, *_: object) -> list[Any]:
        for field in ("value", "exc", "cause"):
            if getattr(node, field, None):
                self._operand(node, field)
        return [node]

    def _assign(self, node: Any, *_: object) -> list[Any]:
        targets = getattr(node, "targets", None) or [node.target]
        return [node, *self.assignment(node, targets)] if node.value else [node]

    def _delete(self, node: Any, *_: object) -> list[Any]:
        like = or_nowhere(NOWHERE, node)
        whole = new("Tuple", node, node.targets, NODES.Del())
        return [node, *self.logging(self.bindings([whole], None, like, 0), like)]

    def _return(self, node: Any, *_: object) -> list[Any]:
        self._has_late_end |= bool(self._cleanups)
        if node.value is None:  # An asynchronous generator may not return a value.
            ending = [] if self._cleanups else [self.sites.statement(layout.END, node)]
            return [*self._returning_none(node, node), *ending, node]
        self._may_cancel_result |= bool(self._cleanups)
        value = self.open(node.value, layout.IS_RESULT)
        site = self.sites.add("return", node, "", [("", value.site)])
        node.value = self.close_as(value, site, VALUES if self._cleanups else layout.RETURN)
        return [node]

    def _returning_none(self, span: Any, like: Any) -> list[Any]:
        """Log a result of None, if an earlier `return` would otherwise pass for the result."""
        if not self._may_cancel_result:
            return []
        site = self.sites.add(
            "return", span, "", [("", self.sites.add("constant", span, value=None))]
        )
        return [self.sites.statement(VALUES, like, [Logged(constant(None, like), site)])]

    def _continue(self, node: Any, *_: object) -> list[Any]:
        if self._loop is None:
            return [node]
        return [*self.sites.start(layout.ROUND, self._loop, node), node]

    def _assert(self, node: Any, *_: object) -> list[Any]:
        self._condition(node)
        return [node]

    def _if(self, node: Any, site: int, _: object) -> list[Any]:
        if hasattr(node, "is_assert"):
            return self._pytests_assert(node.body)
        self._condition(node)
        node.body, node.orelse = self._block(node.body, site), self._block(node.orelse, site)
        return [node]

    def _pytests_assert(self, statements: list[Any]) -> list[Any]:
        """Rewrite the statements that pytest has made of an assert, which count as one."""
        block = []
        for node in statements:
            block.append(node)
            if kind_of(node) == "Assign" and len(node.targets) == 1:
                block += [] if _is_pytests_own(node.value) else self.assignment(node, node.targets)
            elif kind_of(node) == "Assert":
                self._condition(node)
            elif kind_of(node) == "If":
                self._condition(node)
                if kind_of(node.body[-1]) != "Raise":
                    node.body = self._pytests_assert(node.body)
        return block

    def _while(self, node: Any, site: int, _: object) -> list[Any]:
        self.sites.extra(site)["last_line"] = node.body[-1].end_lineno
        start = self.sites.starting(layout.MARK, site, first_to_run(node))
        like = node.test
        self._condition(node)
        node.test = new("BoolOp", like, NODES.Or(), [start, node.test])
        node.body = self._block_in(None, node.body, site)
        node.orelse = self._block(node.orelse, site)
        return [node]

    def _for(self, node: Any, site: int, branch: int | None) -> list[Any]:
        self.sites.extra(site)["last_line"] = node.body[-1].end_lineno
        iterable, like = self.iterable(node), start_of(node.target)
        self._holder_operands().append(("", iterable[1]))
        operation = GO_ON if kind_of(node) == "AsyncFor" else VALUES
        binding = self.logging(self.round_of(node.target, iterable, like), like, operation)
        body = self._block_in(site, node.body, branch, binding)
        node.body = [*binding, *body, *self.sites.start(layout.ROUND, site, NOWHERE, body)]
        node.orelse = self._block(node.orelse, branch)
        return [node]

    def _with(self, node: Any, site: int, branch: int | None) -> list[Any]:
        """Rewrite a `with`. Its items are nested, so that each name is logged before its use."""
        item, *others = node.items
        self.sites.extra(site)["last_line"] = node.body[-1].end_lineno
        manager = self._operand(item, "context_expr", is_forced=True)
        found, like = [], or_nowhere(NOWHERE, node)
        if item.optional_vars:
            entered = self.sites.add("entered", item.optional_vars, "", [("", manager)])
            found = self.bindings([item.optional_vars], entered, like, MAY_BE_NEW | HOLDER)
        binding = self.logging(found, like, GO_ON if kind_of(node) == "AsyncWith" else VALUES)
        self._cleanups += 1
        if others:
            body = self._with(new(kind_of(node), node, others, node.body, None), site, branch)
        else:
            body = self._block_in(None, node.body, branch)
        self._cleanups -= 1
        node.items, node.body = [item], binding + body
        return [node]

    def _try(self, node: Any, _: int, branch: int | None) -> list[Any]:
        def resumed() -> list[Any]:
            """Log who resumes a generator, since a new caller may have thrown the exception in."""
            return [self.sites.statement(GO_ON, NOWHERE)] if self.scope.suspends else []

        loop = None if node.finalbody else self._loop
        self._cleanups += bool(node.finalbody)
        self._handlers += 1
        node.body = self._block_in(loop, node.body, branch)
        self._handlers -= 1
        node.orelse = self._block_in(loop, node.orelse, branch)
        for handler in node.handlers:
            found, like = [], start_of(handler)
            if handler.name:  # Python deletes the name at the handler's end.
                caught = self.sites.add("caught", _head_of(handler))
                until, operands = handler.end_lineno, [("", caught)]
                site = self.variable(
                    "write", _head_of(handler), handler.name, operands, until=until
                )
                found = self.read_back(handler.name, site, like)
            body = self._block_in(loop, handler.body, branch)
            catch = self.sites.statement(layout.CATCH, NOWHERE)
            handler.body = [*resumed(), catch, *self.logging(found, like), *body]
        self._cleanups -= bool(node.finalbody)
        node.finalbody = node.finalbody and resumed() + self._block(node.finalbody, branch)
        return [node]

    def _match(self, node: Any, site: int, _: object) -> list[Any]:
        subject = self._operand(node, "subject", is_forced=True)
        for case in node.cases:
            like = start_of(case.pattern)
            found = self.captures(case.pattern, subject, like)
            if case.guard:  # The names stay bound even if the guard is false.
                parts = [self.sites.passing(found, like), self.test(case.guard)[0]]
                case.guard, found = new("BoolOp", case.guard, NODES.And(), parts), []
            case.body = self.logging(found, like) + self._block(case.body, site)
        return [node]

    def _import(self, node: Any, *_: object) -> list[Any]:
        module = "." * getattr(node, "level", 0) + (getattr(node, "module", None) or "")
        found, like = [], or_nowhere(NOWHERE, node)
        for alias in node.names:
            imported = self.sites.add("import", node, alias.name, module=module)
            if name := name_bound_by(alias):
                site = self.variable("write", node, name, [("", imported)])
                found += self.read_back(name, site, like)
        is_lazy = _HAS_LAZY_IMPORTS and self.scope.style == MODULE
        return [node] if is_lazy else [node, *self.logging(found, like)]

    def _define(self, node: Any, *__: object) -> list[Any]:
        is_function, like = kind_of(node) in FUNCTIONS, or_nowhere(NOWHERE, node)
        operands = []
        for index, decorator in enumerate(node.decorator_list):
            node.decorator_list[index], site = self.visit(decorator)
            operands.append(("decorator", site))
        operands += self.defaults(node) if is_function else []
        # A generic class's keywords are evaluated in a scope of their own, which is not recorded.
        for keyword in () if getattr(node, "type_params", ()) else getattr(node, "keywords", ()):
            keyword.value, site = self.visit(keyword.value, is_forced=keyword.arg is None)
            operands.append((f"={keyword.arg}" if keyword.arg else "**", site))
        head = _head_of(node)
        made = self.sites.add("definition", head, node.name, operands)
        style = self.scopes[id(node)].style
        inner, own = self.inside(node, "function", head, style=style, definition=made)
        if not is_function and (node.bases or node.keywords):
            self.sites.extra(own)["has_bases"] = True
        inner.body_of(node)
        written = self.variable("write", head, node.name, [("", made)])
        self.sites.extra(made)["logged_as"] = written
        if self.scope.style == CLASS:
            return [node]  # A method is of no interest as a value, and there are many.
        flags = layout.IS_NEW if is_function and not node.decorator_list else 0
        flags |= 0 if is_function else layout.IS_FINISHED
        return [node, *self.logging(self.read_back(node.name, written, like, flags), like)]


def _head_of(node: Any) -> Any:
    """Return the span of a compound statement's head. An end column of -1 takes the whole line."""
    body = getattr(node, "body", getattr(node, "cases", None))
    if type(body) is not list or hasattr(node, "is_assert"):
        return node
    head = start_of(node)
    first = getattr(body[0], "pattern", body[0])
    first = (getattr(first, "decorator_list", None) or [first])[0]
    head.end_lineno, head.end_col_offset = max(node.lineno, first.lineno - 1), -1
    return head


def _may_bind_in_part(node: Any) -> bool:
    """Tell whether a statement can fail after it has set a variable, and before that is logged."""
    kind = kind_of(node)
    if kind in ("Assign", "For", "AsyncFor"):
        first, *others = node.targets if kind == "Assign" else [node.target]
        return bool(others) or any(
            kind_of(element) != "Name" for element in getattr(first, "elts", ())
        )
    return len(getattr(node, "targets" if kind == "Delete" else "names", ())) > 1


def _may_be_lazy(node: Any) -> bool:
    inner = [*getattr(node, "body", ()), *getattr(node, "orelse", ())]
    return kind_of(node) in _IMPORTS or (kind_of(node) == "If" and any(map(_may_be_lazy, inner)))


def _must_lead(node: Any) -> bool:
    is_text = kind_of(node) == "Expr" and kind_of(node.value) == "Constant"
    return is_text or (kind_of(node) == "ImportFrom" and node.module == "__future__")


def _is_pytests(node: Any) -> bool:
    return kind_of(node) == "Import" and (node.names[0].asname or "").startswith("@")


def _is_pytests_own(value: Any) -> bool:
    """Tell whether pytest assigns a value only to clear its variable or to collect a message."""
    return getattr(value, "value", 0) is None or getattr(value, "elts", None) == []


_REWRITERS: dict[str, Callable[..., list[Any]]] = {
    "Expr": Statements._evaluating,
    "Raise": Statements._evaluating,
    "Assign": Statements._assign,
    "AnnAssign": Statements._assign,
    "For": Statements._for,
    "AsyncFor": Statements._for,
    "With": Statements._with,
    "AsyncWith": Statements._with,
    "Try": Statements._try,
    "TryStar": Statements._try,
    **dict.fromkeys(_IMPORTS, Statements._import),
    "FunctionDef": Statements._define,
    "AsyncFunctionDef": Statements._define,
    "ClassDef": Statements._define,
    "AugAssign": lambda rewriter, node, *_: rewriter.update(node),
    "Delete": Statements._delete,
    "Return": Statements._return,
    "Continue": Statements._continue,
    "Assert": Statements._assert,
    "If": Statements._if,
    "While": Statements._while,
    "Match": Statements._match,
}
