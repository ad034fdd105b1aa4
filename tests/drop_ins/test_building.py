"""Projects that are built before they start: tasks.json, cargo, go and npm."""

import asyncio
import json
import shutil
import subprocess
import sys
import unicodedata

import pytest
from debuggers import build
from support import DBGTUI, eventually
from terminal import Terminal

from dbgtui.backends.targets.tool_commands import launch_for_tool
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch
from dbgtui.session.configurations.file import ConfigurationFile

MAIN = "int main(void) {\n    int size = %s;\n    return size;\n}"


def configure(project, entry, *tasks):
    project.write(".vscode/launch.json", json.dumps({"configurations": [{"name": "it", **entry}]}))
    project.write(".vscode/tasks.json", json.dumps({"version": "2.0.0", "tasks": tasks}))


async def test_a_task_builds_at_each_start_and_its_failure_starts_nothing(
    project, agent, use_debugger
):
    await use_debugger("gdb")
    folder = "o'ut $(touch run)"
    project.write("main.c", MAIN % 3)
    project.write(".vscode/settings.json", json.dumps({"out": f"${{workspaceFolder}}/{folder}"}))
    configure(
        project,
        {
            "type": "cppdbg",
            "MIMode": "gdb",
            "program": "${config:out}/main",
            "preLaunchTask": "${defaultBuildTask}",
            "setupCommands": [{"text": "-gdb-set output-radix 16"}],
        },
        {"label": "folder", "type": "shell", "command": 'mkdir -p "${config:out}"'},
        {
            "label": "compile",
            "type": "cppbuild",
            "command": "cc",
            "args": ["-g", "*.c", "-o", "${config:out}/main"],
            "dependsOn": "folder",
            "group": {"kind": "build", "isDefault": True},
        },
    )
    assert "size = 0x3" in await agent("launch", config="it", breakpoints=["main.c:3"])
    assert not (project.folder / "run").exists()
    project.write("main.c", MAIN % "missing")
    refusal = await agent.refused("restart")
    assert "compile failed with code 1" in refusal and "undeclared" in refusal
    assert await agent.value("size") == "0x3"
    project.write("main.c", MAIN % 4)
    assert "size = 0x4" in await agent("restart")


def test_tasks_in_a_circle(project):
    configure(project, {"type": "gdb", "preLaunchTask": "a"}, {"label": "a", "dependsOn": ["a"]})
    with pytest.raises(DebugError, match="depends on itself"):
        ConfigurationFile.read(project.folder / ".vscode/launch.json").launch("it", project.folder)


async def test_a_dependency_that_cannot_be_run_is_named(project, agent):
    project.write("app.py", "n = 1")
    entry = {"type": "debugpy", "program": "app.py", "preLaunchTask": "all"}
    configure(project, entry, {"label": "all", "dependsOn": ["complie"]})
    refusal = await agent.refused("launch", config="it")
    assert "the task 'all' depends on 'complie', but no task has that label" in refusal
    configure(project, entry, {"label": "all", "dependsOn": ["tsc: build"]})
    reply = await agent("launch", config="it")
    assert "'all' is not run" in reply and "only VS Code can run the task 'tsc: build'" in reply


async def test_cargo(project, agent, use_debugger):
    await use_debugger("gdb")
    project.write("Cargo.toml", '[package]\nname = "a-b"\nversion = "0.1.0"\nedition = "2021"')
    project.write(
        "src/main.rs",
        """
        fn double(n: usize) -> usize {
            n * 2
        }
        fn main() { double(std::env::args().count()); }
        #[test] fn other() { double(5); }
        #[test] fn wanted() { assert_eq!(double(7), 0); }
        """,
    )
    build(project, "cargo", "generate-lockfile", "--offline")
    launch = {"program": "cargo", "breakpoints": ["src/main.rs:2"], "replace": True}
    assert "n = 3" in await agent("launch", args=["run", "--", "x", "--y"], **launch)
    assert "n = 7" in await agent("launch", args=["test", "wanted"], **launch)
    reply = await agent("continue")
    assert "panic: assertion `left == right` failed" in reply and "not yet declared" not in reply
    cargo = {"args": ["build"], "filter": {"name": "a-b", "kind": "bin"}}
    configure(project, {"type": "lldb", "cargo": cargo, "args": ["x"]})
    assert "n = 2" in await agent("launch", config="it", adapter="gdb", replace=True)


async def test_go_test(project, agent, use_debugger):
    await use_debugger("dlv")
    project.write("go.mod", "module shop\n\ngo 1.20")
    tests = "".join(f"func Test{it}(t *testing.T) {{ look(`{it}`) }}\n" for it in "AB")
    source = f'package pkg\nimport "testing"\nfunc look(s string) {{\nprintln(s)\n}}\n{tests}'
    project.write("pkg/it_test.go", source)
    args = ["test", "./pkg", "-v", "-run", "TestB"]
    assert 's = "B"' in await agent(
        "launch", program="go", args=args, breakpoints=["pkg/it_test.go:4"]
    )


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
@pytest.mark.parametrize(
    "given",
    [
        {"program": "npm", "args": ["test"]},
        {"command": ["npm", "test"]},
        {"command": '["node", "it.js"]'},
        {"command": ["env", "CI=1", "npm", "test"]},
        {"program": "timeout", "args": ["60", "node", "it.js"]},
        {"command": ["sh", "-c", "cd . && npm test"]},
        {"command": "npm test"},
        {"program": "start.sh", "adapter": "node"},
        {"command": ["tool"]},
    ],
    ids=["program", "command", "json", "env", "timeout", "shell", "line", "script", "pnpm"],
)
async def test_a_command_of_nodes_however_it_is_given(project, agent, use_debugger, given):
    await use_debugger("node")
    project.write("package.json", '{"scripts": {"test": "node it.js"}}')
    project.write("it.js", "function look(n) {\n  console.log(n);\n}\nlook(7);")
    for script in ("start.sh", "node_modules/.bin/tool"):
        project.write(script, "#!/bin/sh\nnode it.js").chmod(0o755)
    env = {"npm_config_update_notifier": "false"}
    reply = await agent("launch", breakpoints=["it.js:2"], env=env, **given)
    assert "n = 7" in reply


async def test_a_command_that_starts_no_python_gets_advice_that_works(project, agent, use_debugger):
    await use_debugger("node")
    await use_debugger("gdb")
    project.write("it.js", "const n = 7;\nconsole.log(n);")
    project.write("main.c", MAIN % 3)
    build(project, "cc", "-g", "main.c", "-o", "main")
    (project.folder / "Makefile").write_text("test:\n\tnode it.js\n")
    given = {"command": ["make", "test"], "breakpoints": ["it.js:2"]}
    assert "name the adapter node" in await agent("launch", **given)
    assert "n = 7" in await agent("launch", adapter="node", **given)
    given = {"command": ["./main"], "breakpoints": ["main.c:3"], "replace": True}
    assert "for the command itself, gdb" in await agent("launch", **given)
    assert "size = 3" in await agent("launch", adapter="gdb", **given)


async def test_go_takes_variables_in_front_and_refuses_other_launchers(
    project, agent, use_debugger
):
    await use_debugger("dlv")
    project.write("go.mod", "module shop\n\ngo 1.20")
    source = 'package main\nimport "os"\nfunc main() {\na := os.Getenv("A")\nprintln(a)\n}'
    project.write("main.go", source)
    refusal = await agent.refused("launch", command=["timeout", "60", "go", "run", "."])
    assert "go run cannot be debugged behind timeout" in refusal
    assert 'a = "1"' in await agent("launch", command="A=1 go run .", breakpoints=["main.go:5"])


@pytest.mark.parametrize(
    ("command", "package", "flags", "args"),
    [
        ("test -cover ./pkg -run X -v", "pkg", ["-cover"], ["-test.run=X", "-test.v"]),
        ("test -tags a ./pkg -args -x", "pkg", ["-tags=a"], ["-x"]),
        ("test ./pkg -update -test.run X", "pkg", [], ["-update", "-test.run=X"]),
        ("run -v ./pkg -v", "pkg", ["-v"], ["-v"]),
    ],
)
def test_gos_flags_go_to_the_build_or_the_program(project, command, package, flags, args):
    launch = launch_for_tool(Launch(project.folder, "go", args=command.split()))
    assert launch.program == str(project.folder / package)
    assert (launch.runtime_args, launch.args) == (flags, args)


def test_an_npm_task_runs_in_its_own_folder(project):
    configure(project, {"type": "node", "program": "a.js", "preLaunchTask": "npm: build - web"})
    file = ConfigurationFile.read(project.folder / ".vscode/launch.json")
    [step] = file.launch("it", project.folder).configured.build
    assert (step.command, step.folder) == (["npm", "run", "build"], project.folder / "web")


async def test_a_build_that_never_ends_is_shown_and_can_be_given_up(project):
    project.write("app.py", "n = 1")
    task = "echo compiling; test -e again && echo watching && sleep 500; touch again"
    entry = {"type": "debugpy", "program": "app.py", "preLaunchTask": "it", "stopOnEntry": True}
    configure(project, entry, {"label": "it", "type": "shell", "command": task})
    with Terminal([DBGTUI, "--name", "it"], project.folder) as tui:
        await tui.shows("STOPPED  entry")
        assert tui.raw.index(b"compiling") < tui.raw.index(b"\x1b[?1049h")
        tui.type("R")
        await tui.shows("watching")
        tui.type("\x03")
        await tui.shows("The build was given up", "STOPPED  entry")


def test_a_task_has_inputs_of_its_own(project):
    configure(project, {"type": "gdb", "preLaunchTask": "it"})
    tasks = [{"label": "it", "type": "process", "command": "cc", "args": ["${input:level}"]}]
    inputs = [{"id": "level", "default": "-O1"}]
    project.write(".vscode/tasks.json", json.dumps({"tasks": tasks, "inputs": inputs}))
    file = ConfigurationFile.read(project.folder / ".vscode/launch.json")
    assert file.launch("it", project.folder).configured.build[0].command == ["cc", "-O1"]


def test_a_tasks_file_that_holds_only_a_comment_blocks_nothing(project):
    configure(project, {"type": "gdb", "request": "Launch", "preLaunchTask": "it"})
    project.write(".vscode/tasks.json", "// none yet\n")
    file = ConfigurationFile.read(project.folder / ".vscode/launch.json")
    assert "'it' is not run" in file.launch("it", project.folder).configured.unhonoured[0]


WHERE = "echo $(basename $PWD) $A $B"
QUOTED = [
    "'[%s]'",
    {"value": "$A", "quoting": "strong"},
    {"value": "$A is set", "quoting": "weak"},
    {"value": "it's so", "quoting": "escape"},
    '-DNAME="a b"',
    "two words",
]


@pytest.mark.parametrize(
    ("top", "task", "output"),
    [
        ({}, {"type": "shell", "command": ["echo", "1", "&&", "echo", "2"]}, "1\n2\n"),
        ({"command": "echo", "args": ["it"]}, {"args": ["is built"]}, "it is built\n"),
        ({"type": "shell"}, {"command": "echo $((1 + 1))"}, "2\n"),
        (
            {"type": "shell", "options": {"cwd": "${workspaceFolder}/out", "env": {"A": "1"}}},
            {"command": WHERE},
            "out 1\n",
        ),
        (
            {"type": "shell", "options": {"cwd": "out", "env": {"A": "1"}}},
            {"command": WHERE, "options": {"env": {"B": "2"}}},
            "out 2\n",
        ),
        (
            {"type": "shell"},
            {
                "command": WHERE,
                "options": {"cwd": "out", "env": {"A": "1"}},
                **{name: {"options": {"env": {"B": "2"}}} for name in ("linux", "osx")},
            },
            "out 1 2\n",
        ),
        (
            {"type": "shell", "options": {"env": {"A": "1"}}},
            {"command": "printf", "args": QUOTED},
            "[$A][1 is set][it's so][-DNAME=a b][two words]",
        ),
        (
            {"options": {"shell": {"executable": sys.executable, "args": ["-c"]}}},
            {"type": "shell", "command": "print(6 * 7)"},
            "42\n",
        ),
    ],
)
def test_a_task_runs_as_in_vs_code(project, top, task, output):
    configure(project, {"type": "gdb", "preLaunchTask": "it"})
    project.write(".vscode/tasks.json", json.dumps(top | {"tasks": [{"label": "it", **task}]}))
    (project.folder / "out").mkdir()
    file = ConfigurationFile.read(project.folder / ".vscode/launch.json")
    [step] = file.launch("it", project.folder).configured.build
    env = {"PATH": "/usr/bin:/bin", **step.env}
    assert subprocess.check_output(step.command, cwd=step.folder, env=env, text=True) == output


def test_a_task_without_a_command_is_refused(project):
    configure(project, {"type": "gdb", "preLaunchTask": "it"}, {"label": "it", "args": ["all"]})
    with pytest.raises(DebugError, match="has no command"):
        ConfigurationFile.read(project.folder / ".vscode/launch.json").launch("it", project.folder)


@pytest.mark.parametrize(("saved", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_name_matches_in_either_normal_form(project, saved, typed):
    saved, typed = (unicodedata.normalize(form, "Débogage") for form in (saved, typed))
    entry = {"name": saved, "type": "gdb", "preLaunchTask": typed}
    configure(project, entry, {"label": saved, "command": "make"})
    file = ConfigurationFile.read(project.folder / ".vscode/launch.json")
    assert len(file.launch(typed, project.folder).configured.build) == 1


@pytest.fixture
def slow_build(project):
    """It ends once the file `code` is there, with the exit code that this holds."""
    project.write("app.py", "n = 1")
    task = "echo compiling; touch began; until test -s code; do sleep 0.02; done; exit $(cat code)"
    entry = {"type": "debugpy", "program": "app.py", "preLaunchTask": "it", "stopOnEntry": True}
    configure(project, entry, {"label": "it", "type": "shell", "command": task})


async def test_wait_collects_a_launch_that_is_still_building(project, agent, slow_build):
    assert (await agent("launch", config="it", timeout=0)).startswith("still building")
    assert "still building" in await agent("wait", timeout=0)
    assert "still building" in await agent.refused("launch", config="it")
    for tool in ("continue", "step", "pause", "stack", "variables"):
        assert "still building" in await agent.refused(tool)
    assert "still building" in await agent.refused("evaluate", expression="n")
    project.write("code", "3")
    assert "it failed with code 3" in await agent.refused("wait")
    (project.folder / "code").unlink()
    await agent("launch", config="it", timeout=0)
    assert "still building" not in await agent("terminate")
    assert "no program" in await agent("status")


async def test_a_build_outlasts_a_client_that_gives_up(project, agent, slow_build):
    launching = asyncio.create_task(agent("launch", config="it"))
    await eventually((project.folder / "began").exists)
    launching.cancel()
    await asyncio.wait([launching])
    project.write("code", "0")
    reply = await agent("wait", timeout=120)
    assert "entry · <module> at app.py:1" in reply and "cut to the limit, 50 s" in reply
