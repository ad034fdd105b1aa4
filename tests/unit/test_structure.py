"""The rules of the design that import-linter cannot see."""

import ast
import inspect
import tomllib

import pytest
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


def test_users_get_the_versions_that_ci_runs():
    locked = tomllib.loads((ROOT / "uv.lock").read_text())["package"]
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    versions = {each.partition(";")[0] for each in declared}
    assert versions <= {f"{each['name']}=={each.get('version')}" for each in locked}
