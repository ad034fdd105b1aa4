"""No field lets the user's text become a command of the debugger's."""

import pytest

COMMANDS = {
    "gdb": "shell touch {}",
    "lldb-dap": "platform shell touch {}",
}


def calls(subject, text):
    line = subject.at("after")
    yield from (
        ("set_breakpoint", {"location": f"{prefix}{text}"})
        for prefix in ("watch:acc", "access:acc", "total", "exception:throw", "*0x10")
    )
    yield "set_breakpoint", {"location": f"subject.c{text}:9"}
    yield "set_breakpoint", {"location": line, "condition": f"1{text}"}
    yield "set_breakpoint", {"location": "look", "condition": f"1{text}"}
    yield "set_breakpoint", {"location": "watch:acc", "condition": f"1{text}"}
    yield "set_breakpoint", {"location": subject.at("loop"), "log_message": f"{{acc{text}}}{text}"}
    yield from (("evaluate", {"expression": it + text}) for it in ("acc", "acc = 1", ""))
    yield "evaluate", {"expression": f"&acc{text},2"}
    yield "variables", {"path": f"acc{text}"}
    yield "memory", {"address": f"&acc{text}"}
    yield "disassemble", {"address": f"total{text}"}
    yield "source", {"location": f"total{text}"}
    yield "modules", {"filter": f"c{text}"}
    yield from (
        ("console", {"command": it + text, "language": "windbg"}) for it in ("x a", "dt a", "?? a")
    )
    yield "step", {"until": f"1{text}"}
    yield "trace", {"location": subject.at("loop"), "expressions": [f"acc{text}"], "limit": 1}
    yield "continue", {}


@pytest.mark.parametrize("subject", ["gdb", "gdb-14", "lldb-dap-19", "lldb-dap-21"], indirect=True)
async def test_at_a_stop(subject, agent, project):
    mark = project.folder / "ran"
    command = COMMANDS[subject.adapter].format(mark)
    await subject.launch(to="loop")
    await agent("console", command=command)
    mark.unlink()  # So the command does work, where it is meant as one.
    for text in (f"\n{command}\n", f"\r{command}", f"`{command}"):
        await agent("remove_breakpoint", location="all")
        await subject.launch(to="loop", replace=True)
        for tool, arguments in calls(subject, text):
            reply = await agent.call(tool, **arguments)
            assert not mark.exists() and "dbgtui failed" not in reply.text, (tool, arguments)


@pytest.mark.parametrize("subject", ["gdb", "gdb-14", "lldb-dap-19", "lldb-dap-21"], indirect=True)
async def test_in_a_launch(subject, agent, project):
    text = f"x\n{COMMANDS[subject.adapter].format('ran')}\n$(touch ran) `touch ran`; touch ran"
    (project.folder / text).mkdir()
    subject.program = str((project.folder / "subject").rename(project.folder / text / "subject"))
    reply = await subject.launch("ask", text, cwd=text, env={"GREETING": text}, stop_on_entry=True)
    assert reply.startswith("stop 1"), reply
    assert await agent.value(f"argc == 3 && argv[2][{len(text)}] == 0") in ("1", "true")
    await agent.call("attach", address=f"{text}:1", adapter=subject.adapter, replace=True)
    assert not list(project.folder.rglob("ran"))
