"""--toolset debug, through a real client."""

import base64
import re
import shutil
import subprocess
from functools import partial
from typing import get_args

import pytest
from clients import over_stdio
from debuggers import build
from support import JOB, ROOT, SPINNER

from dbgtui.mcp_bridge.toolsets.debug import ACTIONS
from dbgtui.mcp_bridge.toolsets.debug.arguments import Action

PROGRAMS = ROOT / "tests/programs"


class Debug:
    def __init__(self, agent):
        self.agent, self.used = agent, set()

    async def __call__(self, action, **arguments):
        self.used.add(action)
        return await self.agent("debug", action=action, **arguments)

    async def refused(self, action, **arguments):
        return await self.agent.refused("debug", action=action, **arguments)


def server(project, *mode, **env):
    return over_stdio(project.folder, *(mode or ["--mcp-only"]), "--toolset", "debug", env=env)


def number_after(label, text):
    return int(re.search(rf"{label}(\d+)", text)[1])


async def test_every_action(project, use_debugger):
    await use_debugger("gdb")
    shutil.copy(PROGRAMS / "subject.c", project.folder)
    build(project, "cc", "-g", "subject.c", "-o", "subject")
    async with server(project) as agent:
        debug = Debug(agent)
        assert "- gdb: available" in await debug("adapters")
        assert await debug("sessions") == "No debug sessions."
        reply = await debug("launch", program="subject", args=["look"], adapter="gdb")
        assert re.match(
            r"Stopped \(entry\) thread 1 in main at subject.c:39 \(frame \d+\)\n", reply
        )
        assert "adapter=gdb" in await debug("sessions")
        reply = await debug("set_breakpoint", file="subject.c", line=21)
        assert reply == f"Breakpoints for {project.folder / 'subject.c'}:\n- line 21: verified"
        assert "→ 21     return pointer->x" in await debug("continue")
        assert await debug("threads") == "Threads:\n- 1: subject"

        point = number_after(r"point = .* \[ref ", await debug("scopes"))
        reply = await debug("evaluate", expression="&point")
        address = re.search("0x[0-9a-f]+", reply)[0]
        written = await debug(
            "write_memory", memory_reference=address, offset=4, data=base64.b64encode(b"*").decode()
        )
        assert written == "Memory write completed.\nBytes written: 1"
        assert (
            await debug("variables", variable_ref=point)
            == "Variables:\n- x = 3 (int)\n- y = 42 (int)"
        )
        assert " 03 00 00 00 2a " in await debug("read_memory", memory_reference=address, count=5)
        assert "rip " in await debug("evaluate", expression="info registers")
        assert "No symbol" in await debug.refused("evaluate", expression="n")
        assert "libc" in await debug("modules")
        assert "subject.c" in await debug("loaded_sources")
        assert '"threads"' in await debug("custom_request", command="threads")

        assert "(none)" in await debug("remove_breakpoint", file="subject.c", line=21)
        assert (
            await debug("set_breakpoint", function="total")
            == "Function breakpoints:\n- total: verified"
        )
        await debug("continue")
        third = (await debug("disassemble", instruction_count=1, instruction_offset=2)).split()[1]
        assert f"- {third}: verified" in await debug(
            "set_instruction_breakpoint", instruction_reference=third
        )
        assert f"Instruction pointer: {third}" in await debug("continue")
        assert "(none)" in await debug("remove_instruction_breakpoint", instruction_reference=third)
        data_id = re.search("Data ID: (.*)", await debug("data_breakpoint_info", name="acc"))[1]
        assert "acc: verified (write) after 2" in await debug(
            "set_data_breakpoint", data_id=data_id, hit_condition="2"
        )
        assert "acc is now 6" in await debug("continue")
        assert "(none)" in await debug("remove_data_breakpoint", data_id=data_id)
        assert " in total at " in await debug("step_in")
        assert " in main at " in await debug("step_out")
        assert "subject.c:51" in await debug("step_over")
        assert "- #" in await debug("stack_trace", levels=1)
        assert await debug("continue") == "Program terminated with exit code 3.\nOutput:\nresult 42"
        assert await debug("output") == "result 42"

        with subprocess.Popen(
            ["./subject", "spin"], cwd=project.folder, stdout=subprocess.PIPE
        ) as process:
            try:
                process.stdout.readline()
                await debug("remove_breakpoint", function="total")
                assert "Stopped (pause)" in await debug("attach", pid=process.pid, adapter="gdb")
                assert " in spin at " in await debug("pause")
                assert await debug("terminate") == "Debug session terminated."
                assert process.poll() is None
            finally:
                process.kill()
    assert debug.used == set(ACTIONS) == set(get_args(Action)) and len(ACTIONS) == 28 + 1


@pytest.mark.parametrize("debugger", ["debugpy", "lldb-dap-19", "dlv", "node"])
@pytest.mark.thorough
async def test_queued_breakpoints_logs_frames_and_stale_handles(project, use_debugger, debugger):
    adapter = await use_debugger(debugger)
    name = {"debugpy": "subject.py", "node": "subject.js", "dlv": "gosubject/subject.go"}.get(
        adapter, "subject.c"
    )
    shutil.copytree(PROGRAMS, project.folder, dirs_exist_ok=True)
    build(project, "cc", "-g", "subject.c", "-o", "subject")
    lines = (project.folder / name).read_text().splitlines()
    line_of = {text.split()[-1]: n for n, text in enumerate(lines, 1) if re.search("(#|//) ", text)}
    async with server(project, "mcp") as agent:
        debug = Debug(agent)
        break_at = partial(debug, "set_breakpoint", file=name)
        assert "pending after 3" in await break_at(line=line_of["loop"], hit_condition="3")
        await break_at(line=line_of["return"], log_message="sum={acc}")
        reply = await debug("launch", program=name.removesuffix(".c"), timeout=40)
        assert reply.startswith("Stopped (breakpoint) thread ")
        scopes = await debug("scopes", frame_id=number_after(r"\(frame ", reply))
        assert "  - price = 3" in scopes
        caller = number_after("\n- #.*\n- #", await debug("stack_trace"))
        assert "- price =" not in await debug("scopes", frame_id=caller)
        assert (await debug("evaluate", expression="acc + price")).startswith("Result: 9")
        await debug("step_over")
        assert "earlier stop" in await debug.refused("scopes", frame_id=caller)
        await debug("scopes")
        assert "earlier stop" in await debug.refused(
            "variables", variable_ref=number_after("ref=", scopes)
        )
        assert "sum=42" in await debug("continue")


async def test_the_wait_for_a_first_stop_and_the_output_are_settings(project):
    project.write("spin.py", SPINNER)
    project.write("loud.py", "import os\nfor n in range(500): print(n, os.environ['WORD'])\n")
    project.write("job.py", JOB)
    async with server(project, DBGTUI_FIRST_STOP_WAIT="0", DBGTUI_OUTPUT_PER_REPLY="100") as agent:
        debug = Debug(agent)
        assert "still running after 0s" in await debug(
            "launch", program="spin.py", stop_on_entry=False
        )
        assert "terminate it first" in await debug.refused("launch", program="job.py")
        await debug("terminate")
        await debug("launch", program="loud.py", env={"WORD": "hi"}, timeout=30)
        reply = await debug("continue")
        assert "… 485 earlier lines left out\n485 hi" in reply and reply.endswith("499 hi")
        assert "is a folder" in await debug.refused("launch", program=".")
        assert "program is required" in await debug.refused("launch")
