"""launch.json: what its entries mean, how people save it, and real launches from it."""

import json
import shutil
import sys

import pytest
from debuggers import build, free_port
from support import ROOT

from dbgtui.command_line.plan import plan_from
from dbgtui.session.base.errors import DebugError
from dbgtui.session.configurations.file import ConfigurationFile

ECHO = """
    import os, sys
    print(sys.argv[1:], os.environ["A"], os.environ["B"], os.path.basename(os.getcwd()))
"""
SAVED = """// A comment with "quotes", and a URL: http://example.com
{
  "configurations": [ /* the first, } */
    {
      "name": "café", "type": "python", "request": "launch",
      "program": "${workspaceFolder}/mon café/a.py",
      "args": ["http://x/*y*/", ",]",],
      "envFile": "${workspaceFolder}/.env",
    },
  ],
}
"""


def write(project, *entries, **more):
    named = [{"name": "it", "request": "launch", **entry} for entry in entries]
    return project.write(".vscode/launch.json", json.dumps({"configurations": named, **more}))


def read(project, entry, file=None, **more):
    return ConfigurationFile.read(write(project, entry, **more)).launch("it", project.folder, file)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_however_it_was_saved(project, encoding, newline):
    path = write(project)
    path.write_bytes(SAVED.replace("\n", newline).encode(encoding))
    env = '# note\nA="né" \n\nexport B = x=y # why\nC=${A}!\n'
    (project.folder / ".env").write_bytes(env.replace("\n", newline).encode(encoding))
    launch = ConfigurationFile.read(path).launch("café", project.folder)
    assert launch.program == f"{project.folder}/mon café/a.py"
    assert launch.args == ["http://x/*y*/", ",]"]
    assert launch.env == {"A": "né", "B": "x=y", "C": "né!"}


def test_a_broken_file_gets_its_name_line_and_cause(project):
    path = project.write("launch.json", SAVED.replace('"python",', '"python"'))
    with pytest.raises(DebugError, match=r"launch.json, line 5, column 40: Expecting ','"):
        ConfigurationFile.read(path)


def test_an_odd_line_of_an_env_file_is_passed_over_and_named(project):
    project.write(".env", 'A=1\n\n\nmy secret\nDEBUG\nB="x" y\nC=${A}\n')
    launch = read(project, {"type": "python", "program": "a.py"})
    assert launch.env == {"A": "1", "C": "1"}
    assert launch.configured.unhonoured == [
        f"line {line} of .env, which is not NAME=VALUE" for line in (4, 5, 6)
    ]


def test_pythons_paths_go_before_the_inherited_ones(project, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin")
    monkeypatch.setenv("PYTHONPATH", "/lib")
    project.write(".env", "PATH=bin\nPYTHONPATH=src:${PYTHONPATH}\n")
    launch = read(project, {"type": "python", "program": "a.py"})
    assert launch.env == {"PATH": "bin:/usr/bin", "PYTHONPATH": "src:/lib"}


@pytest.mark.parametrize(
    ("entry", "wanted"),
    [
        ({"code": ["n = 42", "print(n)"]}, {"code": "n = 42\nprint(n)"}),
        ({"module": "m", "cwd": "/srv/a.py/../"}, {"cwd": "/srv"}),
        ({"purpose": ["debug-test"]}, {"module": "pytest", "adapter": "python"}),
        ({"module": "m", "pythonPath": "${config:python.pythonPath}"}, {"python": None}),
        ({"module": "m", "native": True}, {"native": True, "adapter": "python"}),
    ],
)
def test_shapes_that_vs_code_takes(project, entry, wanted):
    launch = read(project, {"type": "debugpy", **entry})
    assert {name: getattr(launch, name) for name in wanted} == wanted


@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        ({"program": "${command:cmake.launchTargetPath}"}, "launchTargetPath} needs VS Code"),
        ({"program": "${file}"}, "name the file too"),
        ({"args": {"a": 1}}, "args must be a list or a string"),
        ({"args": "'open"}, "a quote in args is not closed"),
        ({"env": [1]}, "each item of env"),
        ({"stopOnEntry": "yes"}, "true or false"),
        ({"type": "chrome"}, "runs in a browser"),
        ({"request": "run"}, "neither launch nor attach"),
        ({"program": "${config:tool.path}"}, "is not in .vscode/settings.json"),
    ],
)
def test_what_cannot_be_launched_is_named(project, entry, advice):
    with pytest.raises(DebugError, match=r"launch.json, 'it': ") as caught:
        read(project, {"type": "debugpy", **entry})
    assert advice in str(caught.value)


def test_variables_and_overrides(project, monkeypatch):
    monkeypatch.setenv("WHO", "ann")
    words = "${relativeFile} ${fileBasenameNoExtension} ${env:WHO} ${input:n} ${frame.pc} 'a b'"
    entry = {
        "type": "debugpy",
        "program": "x",
        "args": words,
        "linux": {"program": "${file}"},
        "windows": {"args": []},
    }
    launch = read(project, entry, project.folder / "src/a.py", inputs=[{"id": "n", "default": 3}])
    assert launch.program == str(project.folder / "src/a.py") and not launch.configured.arguments
    assert launch.args == ["src/a.py", "a", "ann", "3", "${frame.pc}", "a b"]
    assert "${input:n}" in launch.configured.unhonoured[0]


@pytest.mark.parametrize(
    ("entry", "wanted"),
    [
        ({"type": "debugpy", "connect": {"host": "box", "port": 5678}}, {"address": "box:5678"}),
        ({"type": "pwa-node"}, {"adapter": "node", "address": "127.0.0.1:9229"}),
        ({"type": "go", "mode": "local", "processId": 12}, {"adapter": "dlv", "pid": 12}),
        ({"type": "lldb", "pid": "12"}, {"adapter": "lldb-dap", "pid": 12}),
        (
            {"type": "gdb", "executable": "a", "target": ":1234"},
            {"program": "a", "address": ":1234"},
        ),
        (
            {"type": "cppdbg", "MIMode": "lldb", "coreDumpPath": "core"},
            {"adapter": "lldb-dap", "dump": "core"},
        ),
        ({"type": "cppvsdbg", "processId": "7"}, {"adapter": "cdb", "pid": 7}),
    ],
)
def test_attaches(project, entry, wanted):
    launch = read(project, {"request": "attach", **entry})
    assert {name: getattr(launch, name) for name in wanted} == wanted


async def test_a_mapping_for_another_machine_does_not_lose_a_breakpoint(agent, project):
    project.write("app.py", "x = 1\ny = 2")
    mappings = [{"localRoot": "${workspaceFolder}", "remoteRoot": "/no/such/app"}]
    write(project, {"type": "debugpy", "program": "app.py", "pathMappings": mappings})
    assert "breakpoint 1 · <module>" in await agent("launch", config="it", breakpoints=["app.py:2"])


async def test_python_runs_with_all_that_it_was_given_and_the_rest_is_named(
    agent, project, session
):
    project.write("sub dir/echo.py", ECHO)
    project.write(".env", "A=file\nB=file\n")
    entry = {
        "type": "debugpy",
        "program": "${file}",
        "args": "one 'two 2'",
        "cwd": "${fileDirname}",
    }
    entry |= {
        "envFile": ".env",
        "env": {"B": "own"},
        "preLaunchTask": "make",
        "python": sys.executable,
    }
    write(
        project,
        entry,
        {"name": "code", "type": "python", "code": "print(6 * 7)"},
    )
    reply = await agent("launch", config="it", program="sub dir/echo.py")
    assert "output: ['one', 'two 2'] file own sub dir" in reply
    assert "not honoured in it: preLaunchTask 'make' is not run" in reply
    assert "output: 42" in await agent("launch", config="code")
    assert "name one of 'it', 'code'" in await agent.refused("launch", config="other")


@pytest.mark.parametrize(
    ("debugger", "entry"),
    [
        ("node", {"type": "node", "program": "subject.js", "skipFiles": ["<node_internals>/**"]}),
        ("node", {"type": "pwa-node", "runtimeExecutable": "node", "runtimeArgs": ["subject.js"]}),
        ("node", {"type": "node", "runtimeArgs": ["--inspect-brk", "subject.js"], "port": 9229}),
        ("node", {"type": "node-terminal", "command": "node subject.js"}),
        ("dlv", {"type": "go", "mode": "auto", "program": "gosubject", "buildFlags": "-tags=x"}),
        ("lldb-dap-21", {"type": "lldb-dap", "program": "subject", "env": ["GREETING=hi"]}),
        ("lldb-dap-19", {"type": "lldb", "program": "subject", "terminal": "integrated"}),
        ("gdb", {"type": "gdb", "target": "./subject", "valuesFormatting": "parseText"}),
        (
            "gdb",
            {
                "type": "cppdbg",
                "MIMode": "gdb",
                "program": "subject",
                "setupCommands": [{"text": "-enable-pretty-printing"}],
            },
        ),
    ],
)
async def test_each_type_reaches_a_breakpoint(agent, project, use_debugger, debugger, entry):
    await use_debugger(debugger)
    shutil.copytree(ROOT / "tests/programs", project.folder, dirs_exist_ok=True)
    build(project, "cc", "-g", "subject.c", "-o", "subject")
    write(project, entry)
    source = {"node": "subject.js", "dlv": "subject.go"}.get(debugger, "subject.c")
    reply = await agent("launch", config="it", breakpoints=[f"{source}:/// return/"])
    assert "acc = 42" in reply and "not honoured" not in reply


async def test_go_tests(agent, project, use_debugger):
    await use_debugger("dlv")
    project.write("go.mod", "module m\n\ngo 1.21\n")
    project.write(
        "m_test.go", 'package m\n\nimport "testing"\n\nfunc TestIt(t *testing.T) {\n\tt.Log(1)\n}\n'
    )
    write(project, {"type": "go", "mode": "auto", "program": "${file}"})
    reply = await agent(
        "launch", config="it", program="m_test.go", breakpoints=["m_test.go:6"], timeout=50
    )
    assert "m.TestIt at m_test.go:6" in reply


async def test_an_attach_to_nothing_says_so(agent, project):
    write(project, {"type": "debugpy", "request": "attach", "connect": {"port": free_port()}})
    assert "Nothing is listening" in await agent.refused("launch", config="it")


def test_the_command_line_launches_only_what_was_chosen(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    path = str(
        write(
            project,
            {"type": "python", "program": "${file}"},
            {"name": "two", "type": "python", "module": "m"},
        )
    )
    assert plan_from([]).launch is None and plan_from(["--config", path]).launch is None
    assert plan_from(["mcp", "--config", path, "--name", "two"]).launch is None
    assert plan_from(["--name", "two"]).launch.module == "m"
    launch = plan_from(["-c", path, "--name", "it", "--env", "A=1", "a.py", "-x"]).launch
    assert (launch.program, launch.args, launch.env) == (
        str(project.folder / "a.py"),
        ["-x"],
        {"A": "1"},
    )


def test_the_folders_of_a_code_workspace(project):
    entry = {
        "name": "it",
        "type": "python",
        "program": "${workspaceFolder}/a.py",
        "cwd": "${workspaceFolder:web}",
    }
    content = {
        "folders": [{"name": "back", "path": "api"}, {"path": "web"}],
        "launch": {"configurations": [entry]},
    }
    launch = ConfigurationFile.read(project.write("a.code-workspace", json.dumps(content))).launch(
        None, project.folder
    )
    assert (launch.program, launch.cwd) == (f"{project.folder}/api/a.py", f"{project.folder}/web")


@pytest.mark.parametrize("args", [["<", "in.txt"], "$HOME", "*.js", "${command:pickArgs}"])
def test_what_only_a_shell_or_an_editor_would_do_is_named(project, args):
    assert read(project, {"type": "cppdbg", "program": "a", "args": args}).configured.unhonoured


def test_a_named_program_takes_the_place_of_a_fixed_one(project):
    other = project.folder / "b.py"
    launch = read(project, {"type": "debugpy", "module": "a", "args": ["1"]}, other)
    assert (launch.program, launch.module, list(launch.args)) == (str(other), None, ["1"])


def test_a_linked_vscode_folder_belongs_to_where_the_link_is(project):
    real = write(project, {"type": "debugpy", "program": "${workspaceFolder}/a.py"})
    link = project.folder / "other/.vscode"
    link.parent.mkdir()
    link.symlink_to(real.parent)
    launch = ConfigurationFile.read(link / "launch.json").launch("it", project.folder)
    assert launch.program == f"{link.parent}/a.py"


def test_the_inspectors_port_goes_with_its_flag_and_a_tilde_may_be_a_name(project):
    entry = {"runtimeArgs": ["--inspect-port", "9339", "-r", "x"], "envFile": "~no-such-user/env"}
    launch = read(project, {"type": "node", "program": "a.js"} | entry)
    assert list(launch.runtime_args) == ["-r", "x"]
    assert "envFile ~no-such-user/env does not exist" in launch.configured.unhonoured
