"""--toolset dap-mcp, through a real client, and beside the real dap-mcp."""

import json
import re
import shutil
import sys
from xml.etree import ElementTree

import pytest
from clients import over_stdio
from debuggers import TOOLS, build, need
from support import JOB, ROOT

PEER = TOOLS / "dap-mcp/bin/python"
HOSTILE = '</variable></scope><error a="&amp;">'


def configure(project, **keys):
    python = {
        "type": "debugpy",
        "debuggerPath": sys.executable,
        "debuggerArgs": ["-m", "debugpy.adapter"],
        "python": [sys.executable],
        "program": str(project.folder / "src/job.py"),
        "sourceDirs": [str(project.folder / "src")],
    }
    project.write("config.json", json.dumps(keys if "type" in keys else python | keys))


def ours(project, *mode):
    return over_stdio(
        project.folder, *(mode or ["--mcp-only"]), "--toolset", "dap-mcp", "-c", "config.json"
    )


def facts(reply):
    """What a reply says, read as loosely as dap-mcp's unescaped XML demands."""
    frames = re.findall(r"^ *\d+ (->|  ) (\S+)\tpath=(\S*job.py)\tline=(\d+)", reply, re.MULTILINE)
    scope = re.search(r'<scope name="Locals">(.*?)</scope>', reply, re.DOTALL)
    values = re.findall(
        r'<variable name="(\w+)" type="(int|list)".*?>(.*)</variable>', scope[1] if scope else ""
    )
    return {
        "source": re.findall(r"^ *\d+ (?:->|  ) (?:def|print|result| |$).*", reply, re.MULTILINE),
        "frames": [
            (mark, name.replace("&lt;", "<").replace("&gt;", ">"), *rest)
            for mark, name, *rest in frames
        ],
        "locals": sorted(values),
        "said": re.findall(r'"(result|exitCode|line)": ("[^"]*"|\d+)', reply),
        "stops": re.findall(r'<event type="stopped">.*?"reason": "(\w+)"', reply),
    }


@pytest.mark.thorough
async def test_one_script_gives_the_same_stops_frames_and_values_as_the_real_dap_mcp(project):
    need(PEER.exists(), "run .ci/install-debuggers for dap-mcp")
    project.write("src/job.py", JOB)
    configure(project)
    script = [
        ("set_breakpoint", {"path": "job.py", "line": 9}),
        ("launch", {}),
        ("step_in", {}),
        ("next", {}),
        ("set_breakpoint", {"path": "job.py", "line": 4, "condition": "price == 4"}),
        ("continue_execution", {}),
        ("evaluate", {"expression": "acc * 100 + price"}),
        ("next", {}),
        ("remove_breakpoint", {"path": "job.py", "line": 4}),
        ("step_out", {}),
        ("next", {}),
        ("continue_execution", {}),
    ]

    async def run(server):
        async with server as agent:
            tools = (await agent.raw.list_tools()).tools
            names = {each.name: set(each.input_schema["properties"]) for each in tools}
            return names, [facts(await agent(tool, **arguments)) for tool, arguments in script]

    peer = over_stdio(
        project.folder, "-m", "dap_mcp", "-c", "config.json", command=str(PEER), mode="legacy"
    )
    (their_tools, theirs), (our_tools, mine) = await run(peer), await run(ours(project))
    assert our_tools == their_tools and len(our_tools) == 14
    for call, our_facts, their_facts in zip(script, mine, theirs, strict=True):
        assert our_facts == their_facts, call
    assert ("acc", "int", "12") in mine[5]["locals"] and len(mine[5]["frames"]) == 2


async def test_the_tools_that_fail_there_work_and_no_text_forges_an_element(project):
    project.write(
        "src/job.py",
        f"def f(text):\n    print(text)\n    raise ValueError(text)\n\nn = 1\nf({HOSTILE!r})\n",
    )
    configure(project, justMyCode=True, showReturnValue=False)
    async with ours(project, "mcp") as agent:

        async def xml(tool, **arguments):
            return ElementTree.fromstring(await agent(tool, **arguments))

        assert json.loads((await xml("get_launch_config")).find("data").text)["type"] == "debugpy"
        await agent("set_breakpoint", path="job.py", line=2, condition="text > '<'")
        listed = (await xml("list_all_breakpoints")).find("file/breakpoint")
        assert listed.attrib == {"line": "2", "condition": "text > '<'"}
        view = await xml("launch")
        assert view.find(".//variable[@name='text']").text == repr(HOSTILE)
        assert json.loads((await xml("evaluate", expression="text")).text)["result"] == repr(
            HOSTILE
        )
        caller = int(view.find("frames").text.split("\n")[2].split()[0])
        assert "6 -> f(" in (await xml("change_frame", frameId=caller)).find("source").text
        assert '"result": "1"' in await agent("evaluate", expression="locals()['n']")
        assert "6 -> f(" in (await xml("view_file_around_line", line=1)).text
        assert await agent("remove_all_breakpoints") == "All breakpoints removed"
        assert await agent("list_all_breakpoints") == "<breakpoints/>"
        view = await xml("continue_execution")
        assert view.find("exception_info").text == f"ValueError: {HOSTILE}"
        assert json.loads(view.find("events/event").text)["output"] == f"{HOSTILE}\n"
        assert view.find(".//error") is None
        stale = ElementTree.fromstring(await agent.refused("change_frame", frameId=caller))
        assert stale.tag == "error" and "earlier stop" in stale.text
        assert ElementTree.fromstring(
            await agent.refused("evaluate", expression="int(text)")
        ).text.endswith(repr(HOSTILE))
        assert await agent("terminate") == "Debugger terminated"


async def test_the_tools_section_hides_tools_and_shortens_values(project):
    project.write("src/job.py", JOB)
    configure(
        project, tools={"stepIn": {"enabled": False}, "debuggerView": {"maxVariableExprLength": 4}}
    )
    async with ours(project) as agent:
        assert len((await agent.raw.list_tools()).tools) == 13
        assert "There is no tool step_in" in await agent.refused("step_in")
        await agent("set_breakpoint", path="job.py", line=4)
        assert ">[1, ...(truncated)<" in await agent("launch")
        configure(project, tools={"debuggerView": {"showVariables": False}})
        assert "<variables" not in await agent("next")


@pytest.mark.parametrize(
    ("kind", "debugger"), [("lldb", "lldb-dap-19"), ("gdb", "gdb"), ("mine", "lldb-dap-21")]
)
@pytest.mark.thorough
async def test_other_types_start_their_debugger_and_get_their_arguments(
    project, use_debugger, kind, debugger
):
    await use_debugger(debugger)
    shutil.copy(ROOT / "tests/programs/subject.c", project.folder)
    build(project, "cc", "-g", "subject.c", "-o", "subject")
    more = (
        {"initCommands": [f"platform shell touch {project.folder}/passed"]} if kind != "gdb" else {}
    )
    configure(
        project,
        type=kind,
        name="c",
        request="launch",
        program="subject",
        debuggerPath=shutil.which(debugger),
        **more,
    )
    async with ours(project) as agent:
        await agent("set_breakpoint", path="subject.c", line=13)
        assert re.search(r'<variable name="acc" type="int".*?>42<', await agent("launch"))
        assert '{"exitCode": 3}' in await agent("continue_execution")
    assert (project.folder / "passed").exists() == bool(more)
