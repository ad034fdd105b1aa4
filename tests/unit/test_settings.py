import pytest

from dbgtui.command_line.plan import plan_from
from dbgtui.session.base.errors import DebugError
from dbgtui.settings.loading import load_settings, user_file


def write_user_file(text):
    user_file().parent.mkdir(parents=True)
    user_file().write_text(text)


def test_each_source_beats_the_one_before(project, monkeypatch):
    def python(**flags):
        return load_settings(project.folder, flags).python

    assert python() is None
    write_user_file('python = "user"\ntheme = "nord"')
    assert python() == "user"
    project.write("pyproject.toml", '[tool.dbgtui]\npython = "pyproject"')
    assert python() == "pyproject"
    project.write("dbgtui.toml", 'python = "env/bin/python"')
    assert python() == str(project.folder / "env/bin/python")
    monkeypatch.setenv("DBGTUI_PYTHON", "variable")
    assert python() == "variable"
    assert python(python="flag") == "flag"
    assert load_settings(project.folder, {}).theme == "nord"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them(project, encoding):
    text = '# für alle\r\nevaluate-timeout = 2\r\ntheme = "café"\r\n'
    (project.folder / "dbgtui.toml").write_bytes(text.encode(encoding))
    settings = load_settings(project.folder, {})
    assert (settings.evaluate_timeout, settings.theme) == (2, "café")


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("dbgtui.toml", "theme = 'a'\ntheme: b", r"dbgtui.toml is not valid TOML.*line 2"),
        (
            "dbgtui.toml",
            "pyton = 'x'",
            "dbgtui.toml: there is no setting pyton; did you mean python",
        ),
        ("dbgtui.toml", "evaluate_timeout = -1", "dbgtui.toml: evaluate_timeout is wrong"),
        ("dbgtui.toml", "TOKEN = 'x'", "token cannot be set by a workspace"),
        ("pyproject.toml", "[tool.dbgtui]\nno-mcp = false", "no_mcp cannot be set by a workspace"),
        ("pyproject.toml", "[tool]\ndbgtui = 5", "must be a table"),
    ],
)
def test_a_faulty_file_is_named(project, name, text, complaint):
    project.write(name, text)
    with pytest.raises(DebugError, match=complaint):
        load_settings(project.folder, {})


def test_a_faulty_variable_is_named(project, monkeypatch):
    monkeypatch.setenv("DBGTUI_HTTP_PORT", "eighty")
    with pytest.raises(DebugError, match="DBGTUI_HTTP_PORT: http_port is wrong"):
        load_settings(project.folder, {})


def test_a_broken_pyproject_without_our_table_is_no_obstacle(project):
    project.write("pyproject.toml", "[project")
    assert load_settings(project.folder, {}).python is None


@pytest.mark.parametrize(
    ("words", "program", "module", "args"),
    [
        (["app.py", "-b", "--", "x"], "app.py", None, ["-b", "--", "x"]),
        (["--runtime-arg", "-O", "-m", "pytest", "-m", "slow"], None, "pytest", ["-m", "slow"]),
        (["-mjson.tool"], None, "json.tool", []),
        (["-b", "main", "--", "-odd.py"], "-odd.py", None, []),
        (["./mcp"], "./mcp", None, []),
    ],
)
def test_all_after_the_program_is_the_programs(project, monkeypatch, words, program, module, args):
    monkeypatch.chdir(project.folder)
    launch = plan_from(words).launch
    assert (launch.program, launch.module, launch.args) == (program, module, args)
