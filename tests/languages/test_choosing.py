"""Which adapter a program gets, the user's own adapters, and programs that are at fault."""

import shutil
import subprocess
import sys

import pytest
from debuggers import build, free_port
from support import DBGTUI, JOB, ROOT, Agent, Project, printed

from dbgtui.command_line.startup import build_session
from dbgtui.mcp_bridge.serving.host import ToolHost
from dbgtui.session.base.errors import DebugError
from dbgtui.settings.loading import load_settings, user_file

C = "int main(void) {\n    int answer = 42;\n    return answer;\n}"


def adapter_of(session):
    return session.control.stop.process.debuggee.client.name


async def test_go_as_a_file_a_folder_and_a_binary(project, agent, session, use_debugger):
    await use_debugger("dlv")
    shutil.copytree(ROOT / "tests/programs/gosubject", project.folder / "shop")
    build(project, "go", "build", "-C", "shop", "-o", "../built")
    for program in ("shop/subject.go", "shop", "built"):
        assert "entry · main.main" in await agent("launch", program=program, replace=True)
        assert adapter_of(session) == "dlv"
    assert not list(project.folder.rglob("__debug_bin*"))
    await agent(
        "launch", program="shop", args=["look"], breakpoints=["subject.go:/// look/"], replace=True
    )
    assert await agent("variables", path='ages["ann"]') == '["ann"] = 30'
    assert await agent("variables", path="pointer.y") == "y = 4"
    project.write("shop/broken.go", "package main\nfunc broken() { nope }")
    assert "broken.go:2" in await agent.refused("restart")


async def test_goroutines_that_hit_together_are_all_counted(project, agent, session, use_debugger):
    await use_debugger("dlv")
    project.write(
        "many.go",
        """
        package main
        import "sync"
        func work(n int, done *sync.WaitGroup) {
            for i := 0; i < 40; i++ {
                done.Add(0)
            }
            done.Done()
        }
        func main() {
            var done sync.WaitGroup
            done.Add(4)
            for n := 0; n < 4; n++ {
                go work(n, &done)
            }
            done.Wait()
        }
        """,
    )
    await agent("set_breakpoint", location="many.go:5", condition="i < 30", log_message="{n} {i}")
    assert (await agent("launch", program="many.go")).startswith("exited with code 0")
    assert sorted(printed(session)) == sorted(
        f"[log 1] {n} {i}" for n in range(4) for i in range(30)
    )


async def test_rust_goes_to_gdb_which_reads_its_enums_rightly(project, agent, use_debugger):
    await use_debugger("gdb")
    project.write(
        "kind.rs",
        "#![allow(dead_code)]\nenum E { A(i32), B { s: String } }\n"
        "fn main() {\n    let found = Some(E::A(3));\n    drop(found);\n}",
    )
    build(project, "rustc", "-g", "kind.rs")
    assert "E::A(3)" in await agent("launch", program="kind", breakpoints=["kind.rs:5"])


async def test_a_binary_goes_to_lldb_then_gdb_then_gets_advice(
    project, agent, session, use_debugger, tmp_path, monkeypatch
):
    await use_debugger("gdb")
    await use_debugger("lldb-dap-19")
    project.write("small.c", C)
    build(project, "cc", "-g", "small.c", "-o", "small")
    assert "is a source file; build it (cc -g small.c" in await agent.refused(
        "launch", program="small.c"
    )
    await agent("launch", program="small")
    assert adapter_of(session) == "lldb-dap"

    only = tmp_path / "only"
    only.mkdir()
    (only / "gdb").symlink_to(shutil.which("gdb"))
    monkeypatch.setenv("PATH", str(only))
    await agent("restart")
    assert adapter_of(session) == "gdb"

    (only / "gdb").unlink()
    (only / "gdb").write_text("#!/bin/sh\necho 'GNU gdb (Debian 13.1-3) 13.1'")
    (only / "gdb").chmod(0o755)
    refusal = await agent.refused("restart")
    assert "lldb-dap is not installed" in refusal and "gdb 13.1 has no DAP mode" in refusal
    assert await agent.value("1 + 1") == "2"
    listing = subprocess.run(
        [DBGTUI, "adapters"], capture_output=True, text=True, check=True
    ).stdout
    assert (
        "debugpy   found    1.8." in listing
        and "dlv       missing  dlv is not installed; run: go" in listing
    )


@pytest.fixture
async def agent_with_settings(project):
    sessions = []

    def make(text):
        user_file().parent.mkdir(parents=True)
        user_file().write_text(text)
        sessions.append(
            build_session(load_settings(project.folder, {}), project.folder, project.folder)
        )
        return Agent(ToolHost(sessions[0]))

    yield make
    for session in sessions:
        await session.close()


async def test_a_program_that_runs_from_a_copy_elsewhere(project, tmp_path, agent_with_settings):
    project.write("src/job.py", JOB)
    remote = shutil.copytree(project.folder, tmp_path / "remote")
    agent = agent_with_settings(
        f"""
        [adapters.far]
        command = ["env", "WHERE=far", "{sys.executable}", "-m", "debugpy.adapter"]
        like = "debugpy"
        extensions = [".py"]
        launch = {{ python = "{sys.executable}" }}
        path_mappings = {{ "{remote}" = "." }}
        """
    )
    assert "total at src/job.py:4" in await agent(
        "launch", program="src/job.py", breakpoints=["job.py:4"]
    )
    assert await agent.value("__file__") == repr(f"{remote}/src/job.py")
    assert await agent.value("__import__('os').environ['WHERE']") == "'far'"
    await agent("remove_breakpoint", location="1")
    reply = await agent("continue")
    assert reply.startswith("exited with code 0") and "result 42" in reply


async def test_a_binary_built_elsewhere_under_a_gdb_of_ones_own(
    project, tmp_path, agent_with_settings, use_debugger
):
    await use_debugger("gdb")
    project.write("small.c", C)
    remote = Project(shutil.copytree(project.folder, tmp_path / "remote"))
    build(remote, "cc", "-g", "small.c", "-o", "small")
    agent = agent_with_settings(
        f"""
        [adapters.far]
        command = ["env", "gdb", "-q", "-i=dap"]
        like = "gdb"
        path_mappings = {{ "{remote.folder}" = "." }}
        """
    )
    reply = await agent("launch", program="small", adapter="far", breakpoints=["small.c:3"])
    assert "breakpoint 1 · main at small.c:3" in reply and "answer = 42" in reply
    assert "not bound" not in reply


async def test_an_adapter_that_we_know_nothing_about_at_an_address(
    project, agent_with_settings, use_debugger
):
    await use_debugger("lldb-dap-21")
    project.write("small.c", C)
    build(project, "cc", "-g", "small.c", "-o", "small.bin")
    port = free_port()
    agent = agent_with_settings(
        f'[adapters.plain]\naddress = "127.0.0.1:{port}"\nextensions = [".bin"]'
    )
    assert "Nothing is listening" in await agent.refused("launch", program="small.bin")
    with subprocess.Popen(
        ["lldb-dap", "--connection", f"listen://127.0.0.1:{port}"], stdout=subprocess.PIPE
    ) as server:
        try:
            server.stdout.readline()
            assert "answer = 42" in await agent(
                "launch", program="small.bin", breakpoints=["small.c:3"]
            )
            assert (await agent("continue")).startswith("exited with code 42")
        finally:
            server.kill()


def test_a_workspaces_adapter_runs_only_when_named(project):
    project.write("dbgtui.toml", '[adapters.sly]\ncommand = ["touch", "x"]\nextensions = [".py"]')
    assert load_settings(project.folder, {}).adapters["sly"].extensions == []
    project.write("dbgtui.toml", '[adapters.gdb]\ncommand = ["touch", "x"]')
    with pytest.raises(DebugError, match="the adapter name gdb is taken"):
        load_settings(project.folder, {})
    project.write("dbgtui.toml", '[adapters.mine]\ncomand = ["x"]')
    with pytest.raises(DebugError, match=r"dbgtui\.toml: adapters\.mine\.comand is wrong"):
        load_settings(project.folder, {})
