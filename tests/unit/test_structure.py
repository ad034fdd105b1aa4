"""The rules of the design that import-linter cannot see."""

import ast
import inspect
import re
import tomllib

import pytest
from packaging.requirements import Requirement
from support import ROOT
from textual.app import App
from textual.driver import Driver
from textual.scroll_view import ScrollView

from dbgtui.app import textual_internals


def nodes_in(*folders):
    for folder in folders:
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                yield path.relative_to(ROOT).as_posix(), node


def test_faces_and_commands_never_reach_a_debugger_directly():
    reaching = [
        f"{name}:{node.lineno}"
        for name, node in nodes_in("app", "mcp_bridge", "session/commands", "session/windbg")
        if isinstance(node, ast.Attribute) and node.attr in ("debuggee", "snapshot")
    ]
    assert not reaching


def test_private_names_of_other_libraries_stand_in_one_file():
    own = {
        getattr(node, "attr", None) or getattr(node, "id", None) or node.name
        for name, node in nodes_in("app")
        if name != "app/textual_internals.py"
        and (isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) or is_assigned(node))
    }
    textuals = {*dir(App), *dir(ScrollView), *dir(Driver)}
    assert not {name for name in own & textuals if is_private(name)}
    users = {
        name
        for name, node in nodes_in("app")
        if (isinstance(node, ast.Attribute) and is_private(node.attr) and node.attr not in own)
        or (
            isinstance(node, ast.ImportFrom)
            and node.module.startswith("textual")
            and any(map(is_private, [*node.module.split("."), *(it.name for it in node.names)]))
        )
    }
    assert users == {"app/textual_internals.py"}


def is_assigned(node):
    return isinstance(node, ast.Attribute | ast.Name) and isinstance(node.ctx, ast.Store)


def is_private(name):
    return name.startswith("_") and not name.startswith("__")


@pytest.mark.parametrize(
    ("owner", "use"),
    [
        (App, "self._fatal_error()"),
        (textual_internals.Screen, "self._compositor ="),
        (textual_internals.Compositor, "self._get_renders("),
        (textual_internals.Compositor, "self._dirty_regions"),
        (Driver, "self._app ="),
        (Driver, "self._size ="),
        (ScrollView, "self._scroll_update("),
        (type(App().console), "self._color_system ="),
    ],
)
def test_textual_still_has_the_private_names_that_we_use(owner, use):
    assert use in inspect.getsource(owner)


def test_textuals_key_parser_still_reads_keys():
    assert [each.key for each in textual_internals.new_key_parser().feed("\x1b[15~n")] == [
        "f5",
        "n",
    ]


def test_only_the_libraries_whose_private_names_we_use_are_pinned():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    without_a_range = {
        requirement.name
        for requirement in map(Requirement, declared)
        if ">=" not in {bound.operator for bound in requirement.specifier}
    }
    assert without_a_range == {"debugpy", "textual"}


QUIET_WAIT = re.compile(
    r"(await )?(\S*(control\.wait|events\.until|wait_procs)\(|asyncio\.wait\(.*timeout=)"
)
"""These calls tell of a time-out only through their result."""


def ignores_a_time_out(node):
    return isinstance(node, ast.Expr) and bool(QUIET_WAIT.match(ast.unparse(node)))


@pytest.mark.parametrize(
    ("statement", "is_wrong"),
    [
        ("await self.session.control.wait(30)", True),
        ("await session.events.until(lambda: done, 30)", True),
        ("psutil.wait_procs([child], timeout=30)", True),
        ("await asyncio.wait([task], timeout=1)", True),
        ("await asyncio.wait([task])", False),
        ("assert await session.control.wait(30)", False),
    ],
)
def test_an_ignored_time_out_is_recognised(statement, is_wrong):
    assert ignores_a_time_out(ast.parse(statement).body[0]) == is_wrong


def test_no_test_ignores_a_time_out():
    ignoring = [
        f"{name}:{node.lineno}" for name, node in nodes_in("tests") if ignores_a_time_out(node)
    ]
    assert not ignoring, "use `halted` or `eventually` from tests/support.py, or assert the result"
