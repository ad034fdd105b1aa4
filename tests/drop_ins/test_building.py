"""Projects that are built before they start: tasks.json, cargo, go and npm."""

import json
import shutil

import pytest
from debuggers import build
from support import DBGTUI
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
async def test_npm_test(project, agent, use_debugger):
    await use_debugger("node")
    project.write("package.json", '{"scripts": {"test": "node it.js"}}')
    project.write("it.js", "function look(n) {\n  console.log(n);\n}\nlook(7);")
    env = {"npm_config_update_notifier": "false"}
    reply = await agent("launch", program="npm", args=["test"], breakpoints=["it.js:2"], env=env)
    assert "n = 7" in reply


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
