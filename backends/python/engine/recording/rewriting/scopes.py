"""The scope in which each name of a module lives, called its home, and which reads need logging."""

from __future__ import annotations

from typing import Any

from ...base.syntax import FUNCTIONS, children_of, kind_of, mangled, name_bound_by, parameters_of

MODULE, FUNCTION, LAMBDA, CLASS = "module", "function", "lambda", "class"
GENERATOR, COMPREHENSION = "generator expression", "comprehension"
_STYLES = {
    **dict.fromkeys(FUNCTIONS, FUNCTION),
    **dict.fromkeys(("ListComp", "SetComp", "DictComp"), COMPREHENSION),
    "Lambda": LAMBDA,
    "ClassDef": CLASS,
    "GeneratorExp": GENERATOR,
}


class Scope:
    """A module, a class, a function or a comprehension, and the names that it binds and uses."""

    def __init__(self, style: str, name: str, outer: Scope | None) -> None:
        self.style = style
        self.outer = outer
        self.name: str = f"{outer.name}.{name}" if outer and outer.outer else name
        self.call: Scope = self
        """A comprehension makes no call, so its events belong to the call of the scope around."""
        if outer and style == COMPREHENSION:
            self.call, self.name = outer.call, outer.name
        self.class_name: str = name.lstrip("_") if style == CLASS else ""
        self.class_name = self.class_name or (outer.class_name if outer and style != CLASS else "")
        self.site = 0
        self.suspends = style == GENERATOR
        self.used: set[str] = set()
        self.bound: set[str] = set()
        self.functions: set[str] = set()
        """These names are bound by a `def` without decorators."""
        self.globals: set[str] = set()
        self.nonlocals: set[str] = set()
        self.unsteady: set[str] = set()
        """Another call can write these names, or they can change within one statement."""
        self.captured: set[str] = set()
        """The cells of these names tell a closure which call it came from."""
        self.free: dict[Scope, str] = {}
        """Each outer function whose variables are used here has the name of one of them."""

    def mangled(self, name: str) -> str:
        return mangled(name, self.class_name)

    def home_of(self, name: str) -> Scope:
        scope = self
        while scope.outer:
            if scope is self or scope.style != CLASS:
                if name in scope.globals:
                    break
                if name in scope.bound and name not in scope.nonlocals:
                    return scope
            scope = scope.outer
        while scope.outer:
            scope = scope.outer
        return scope

    def is_private(self, name: str) -> bool:
        """Tell whether a name's last logged write is sure to be its value, so reads need none."""
        home = self.home_of(name)
        is_local = home.call is self.call and home.style not in (MODULE, CLASS)
        return is_local and name not in home.unsteady


def scopes_of(module: Any) -> dict[int, Scope]:
    """Return each scope by the id of its node."""
    scopes = {id(module): Scope(MODULE, "<module>", None)}
    waiting = [(statement, scopes[id(module)]) for statement in module.body]
    walruses = []
    while waiting:
        node, scope = waiting.pop()
        kind = kind_of(node)
        if name := name_bound_by(node):
            scope.bound.add(scope.mangled(name))
        if kind == "Name":
            scope.used.add(scope.mangled(node.id))
        elif kind in _STYLES:
            if kind in FUNCTIONS and not node.decorator_list:
                scope.functions.add(node.name)
            inner = scopes[id(node)] = _scope_for(node, scope)
            outside, inside = _parts_of(node)
            waiting += [(part, scope) for part in outside] + [(part, inner) for part in inside]
        elif kind in ("Global", "Nonlocal"):
            declared = scope.globals if kind == "Global" else scope.nonlocals
            declared.update(map(scope.mangled, node.names))
        elif kind == "NamedExpr":
            walruses.append((scope, scope.mangled(node.target.id)))
            waiting.append((node.value, scope))
        else:
            scope.call.suspends |= kind in ("Yield", "YieldFrom")
            waiting += [(child, scope) for child in children_of(node)]
    for scope, name in walruses:
        scope.used.add(name)
        while scope.outer and scope.style in (COMPREHENSION, GENERATOR):
            scope = scope.outer
        scope.bound.add(name)
        scope.unsteady.add(name)
    for scope in scopes.values():
        _note_closures(scope)
    return scopes


def _scope_for(node: Any, outer: Scope) -> Scope:
    style = _STYLES[kind_of(node)]
    scope = Scope(
        style, getattr(node, "name", "<lambda>" if style == LAMBDA else "<genexpr>"), outer
    )
    scope.suspends |= kind_of(node) == "AsyncFunctionDef"
    if style in (FUNCTION, LAMBDA):
        scope.bound.update(scope.mangled(name) for name, _ in parameters_of(node))
    return scope


def _parts_of(node: Any) -> tuple[list[Any], list[Any]]:
    """Return what is evaluated around a scope, and what is evaluated in it."""
    if hasattr(node, "generators"):
        first, *others = node.generators
        own = [child for child in children_of(node) if kind_of(child) != "comprehension"]
        return [first.iter], [first.target, *first.ifs, *others, *own]
    body = node.body if type(node.body) is list else [node.body]
    inside = set(map(id, body))
    return [child for child in children_of(node) if id(child) not in inside], body


def _note_closures(scope: Scope) -> None:
    for name in sorted(scope.used | scope.nonlocals):
        home = scope.home_of(name)
        if home.call is scope.call or home.style not in (FUNCTION, LAMBDA):
            continue
        if name in scope.nonlocals:
            home.unsteady.add(name)
        between: Scope | None = scope
        while between and between is not home:
            if between.style in (FUNCTION, LAMBDA) and home not in between.free:
                between.free[home] = name
                home.captured.add(name)
            between = between.outer
