"""Putting a file's edited functions into the running program.

Each function object keeps its identity and gets new code, so every reference to it, and every
instance of its class, has the new behaviour. Nothing at the file's top level is run again.
"""

from __future__ import annotations

import _ast
import sys
from gc import get_objects
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ..base.bytecode import OPTIMIZED, line_ranges, nested_in
from ..base.errors import Refusal, describe
from ..base.files import identity_of, without_warnings
from ..base.frames import running_frames
from ..base.syntax import FUNCTIONS, kind_of, mangled, name_bound_by
from ..hooks.guards import unguarded

_NOT_PLAIN = object()
_superseded: dict[int, tuple[CodeType, CodeType]] = {}
"""The id of each replaced code leads to that code and to the one that took its place."""


class Reloader:
    def __init__(self, recorded_code: Any) -> None:
        """`recorded_code` puts probes into the new code, and is None if the run is not recorded."""
        self._recorded_code = recorded_code

    def reload(self, path: str) -> dict[str, list[str]]:
        identity = identity_of(path)
        modules = [
            module
            for module in list(sys.modules.values())
            if type(module) is ModuleType and identity_of(_file_of(module)) == identity
        ]
        if not modules:
            return {"replaced": [], "left": []}
        filename = _file_of(modules[0])
        try:
            with open(path, "rb") as file:
                source = file.read()
            tree = _compile(source, filename, _ast.PyCF_ONLY_AST)
            code = _compile(tree, filename)
        except (OSError, SyntaxError, ValueError) as error:
            raise Refusal(f"Nothing was reloaded: {describe(error)}; correct that first.") from None
        recorded = self._recorded_code
        before = recorded.plain.get(filename) if recorded else None
        edit = Edit(
            filename,
            code,
            recorded.in_place_of(code, modules[0].__name__) if recorded else code,
            before,
        )
        for module in modules:
            edit.add_what_is_new(tree.body, module, vars(module))
        edit.replace_functions(tree)
        return {"replaced": edit.replaced, "left": list(dict.fromkeys(edit.left))}


class Edit:
    """One file's new code on its way into the program, and the report of what was replaced."""

    def __init__(
        self, filename: str, plain: CodeType, to_run: CodeType, before: CodeType | None
    ) -> None:
        """On a recorded run, `to_run` is `plain` with probes, and `before` is the old plain
        code."""
        self._filename = filename
        self._plain, self._to_run = _by_name(plain), _by_name(to_run)
        self._before = _by_name(before) if before else None
        self.replaced: list[str] = []
        self.left: list[str] = []

    def add_what_is_new(self, body: list[Any], owner: Any, outer: dict[str, Any]) -> None:
        """Add new imports, definitions and plain constants to `owner`, a module or a class."""
        for node in body:
            kind = kind_of(node)
            is_import = kind in ("Import", "ImportFrom")
            binders = node.names if is_import else getattr(node, "targets", [node])
            names = list(filter(None, map(name_bound_by, binders)))
            value = _plain_value(node.value) if kind == "Assign" else _NOT_PLAIN
            if any(_mangled(name, owner) not in vars(owner) for name in names):
                if is_import or kind in (*FUNCTIONS, "ClassDef") or value is not _NOT_PLAIN:
                    self._define(node, names, owner, outer)
                elif names[0].isupper():
                    self.left.append(f"{names[0]} is new, and was not set; set it in the console")
            elif kind == "ClassDef" and isinstance(vars(owner).get(node.name), type):
                self.add_what_is_new(node.body, vars(owner)[node.name], outer)
            elif names and names[0].isupper() and value is not _NOT_PLAIN:
                is_same = repr(value) == repr(_plain_or_not(vars(owner).get(names[0])))
                self.left += (
                    [] if is_same else [f"{names[0]} keeps its value; set it in the console"]
                )

    def _define(self, node: Any, names: list[str], owner: Any, outer: dict[str, Any]) -> None:
        try:
            if type(owner) is ModuleType:
                exec(_compile(_ast.Module([node], []), self._filename), outer)
            else:
                self._define_in_class(node, names, owner, outer)
        except Exception as error:
            self.left.append(f"{names[0]} is new, and failed with {describe(error)}")
        else:
            self.replaced += [f"{name} (new)" for name in names]

    def _define_in_class(self, node: Any, names: list[str], owner: Any, outer: Any) -> None:
        """Define a member in a class of the same name, so that private names and `super()` work."""
        tree = _compile(f"class {owner.__name__}: pass", self._filename, _ast.PyCF_ONLY_AST)
        tree.body[0].body = [node]
        made: dict[str, Any] = {}
        exec(_compile(tree, self._filename), outer, made)
        for name in (_mangled(bound, owner) for bound in names):
            member = vars(made[owner.__name__])[name]
            function = getattr(member, "__func__", getattr(member, "fget", member))
            for cell in getattr(function, "__closure__", None) or ():
                if cell.cell_contents is made[owner.__name__]:
                    cell.cell_contents = owner
            setattr(owner, name, member)

    def replace_functions(self, tree: Any) -> None:
        groups: dict[str, list[FunctionType]] = {}
        for found in get_objects():
            if type(found) is FunctionType and found.__code__.co_filename == self._filename:
                groups.setdefault(self._name_of(found), []).append(found)
        for name, functions in sorted(groups.items()):
            # A property's getter and setter share a name, and are told apart by their order.
            starts = sorted({function.__code__.co_firstlineno for function in functions})
            if len(starts) == len(self._plain.get(name, ())):
                for function in functions:
                    self._replace(
                        function, name, starts.index(function.__code__.co_firstlineno), tree
                    )
            elif "<" not in name:
                self.left.append(f"{name} is gone or has doubles, and keeps its old code")
        for frame in running_frames(with_greenlets=False):
            name = frame.f_code.co_name
            if is_superseded(frame.f_code) and name in (n.split(".")[-1] for n in self.replaced):
                self.left.append(f"a call of {name} is under way, and goes on in the old code")

    def _name_of(self, function: FunctionType) -> str:
        code = function.__code__
        name = getattr(code, "co_qualname", function.__qualname__).replace(".<locals>", "")
        if name.rpartition(".")[2] != code.co_name:  # A wrapper has taken another's name.
            return next(
                (known for known in self._plain if known.endswith(f".{code.co_name}")), name
            )
        return str(name)

    def _replace(self, function: FunctionType, name: str, index: int, tree: Any) -> None:
        old, new = function.__code__, self._to_run[name][index]
        if old.co_freevars != new.co_freevars:
            self.left.append(f"{name} now uses other variables from around it, or super()")
            return
        known = [old] if self._before is None else self._before.get(name, [])[index : index + 1]
        is_edited = list(map(_essence, known)) != [_essence(self._plain[name][index])]
        if _essence(old) != _essence(new) or list(line_ranges(old)) != list(line_ranges(new)):
            function.__code__, _superseded[id(old)] = new, (old, new)
        is_edited |= self._renew_defaults(function, name, tree)
        if is_edited and not self._is_told(name) and "<" not in name:
            self.replaced.append(name)

    def _is_told(self, name: str) -> bool:
        return name in self.replaced or f"{name.rpartition('.')[2]} (new)" in self.replaced

    def _renew_defaults(self, function: FunctionType, name: str, tree: Any) -> bool:
        """Renew the defaults that are plain, since others may hold state. Return whether any
        changed."""
        node = _definition_at(tree, function.__code__)
        if node is None:
            return False
        given, old = node.args, function.__defaults__ or ()
        values = [_plain_value(default) for default in given.defaults]
        named = dict(function.__kwdefaults__ or {})
        for parameter, default in zip(given.kwonlyargs, given.kw_defaults):
            if (value := _plain_value(default)) is not _NOT_PLAIN:
                named[parameter.arg] = value
        if _NOT_PLAIN in values and len(values) != len(old):
            self.left.append(f"{name} keeps its old defaults, since not all new ones are plain")
            return False
        padded = old if len(old) == len(values) else values
        new = tuple(was if value is _NOT_PLAIN else value for value, was in zip(values, padded))
        earlier = (*old, *(function.__kwdefaults__ or {}).values())
        function.__defaults__, function.__kwdefaults__ = new or None, named or None
        return _plain_texts(earlier) != _plain_texts((*new, *named.values()))


def is_superseded(code: CodeType) -> bool:
    return id(unguarded(code)) in _superseded


def latest(code: CodeType) -> CodeType:
    """Return the newest code that reloading has put in this one's place, without guards."""
    code = unguarded(code)
    while id(code) in _superseded and _superseded[id(code)][1] is not code:
        code = _superseded[id(code)][1]
    return code


def _compile(source: Any, filename: str, flags: int = 0) -> Any:
    return without_warnings(lambda: compile(source, filename, "exec", flags, True))


def _by_name(module: CodeType) -> dict[str, list[CodeType]]:
    found: dict[str, list[CodeType]] = {}
    for code, names in sorted(nested_in(module), key=lambda each: each[0].co_firstlineno):
        if code.co_flags & OPTIMIZED:
            found.setdefault(".".join(names), []).append(code)
    return found


def _essence(code: CodeType) -> object:
    """Return what a code does, leaving out its lines."""
    constants = [
        _essence(constant) if type(constant) is CodeType else repr(constant)
        for constant in code.co_consts
    ]
    return code.co_code, code.co_names, code.co_varnames, constants


def _definition_at(node: Any, code: CodeType) -> Any:
    for child in getattr(node, "body", ()):
        first = (getattr(child, "decorator_list", None) or [child])[0]
        if kind_of(child) in FUNCTIONS and first.lineno == code.co_firstlineno:
            return child
        if found := _definition_at(child, code):
            return found
    return None


def _plain_value(node: Any) -> object:
    if kind_of(node) == "UnaryOp" and kind_of(node.op) == "USub":
        number = _plain_value(node.operand)
        return -number if isinstance(number, (int, float)) else _NOT_PLAIN
    return node.value if kind_of(node) == "Constant" else _NOT_PLAIN


def _plain_or_not(value: object) -> object:
    return value if type(value) in (int, float, str, bytes, bool, type(None)) else _NOT_PLAIN


def _plain_texts(values: tuple[object, ...]) -> list[str]:
    return [repr(_plain_or_not(value)) for value in values]


def _mangled(name: str, owner: Any) -> str:
    return mangled(name, owner.__name__ if isinstance(owner, type) else "")


def _file_of(module: ModuleType) -> str:
    """Python takes a script's `__file__` away when it has ended."""
    members = vars(module)
    return str(members.get("__file__") or getattr(members.get("__loader__"), "path", ""))
