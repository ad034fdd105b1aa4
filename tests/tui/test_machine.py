"""The machine level in the panes, on a real C program."""

import pytest
from debuggers import build

from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import PERSON

C = "int main(void) {\n    char word[] = \"tea\";\n    word[0] = 's';\n    return word[0];\n}"


@pytest.fixture
async def launch(project, session, use_debugger):
    adapter = await use_debugger("gdb")
    project.write("small.c", C)

    async def launch(flags, *breakpoints):
        build(project, "cc", *flags, "small.c", "-o", "small")
        await session.launcher.launch(
            PERSON, Launch(project.folder, "small", adapter=adapter), breakpoints
        )

    return launch


async def test_instructions_registers_and_memory(open_tui, launch):
    await launch(["-g"], "small.c:3")
    async with open_tui(size=(170, 50)) as tui:
        await tui.status.shows("STOPPED")
        await tui.press("m")
        await tui.instructions.shows("Instructions of main")
        await tui.source.shows("word[0] = 's'")
        await tui.registers.shows("─ Registers")
        await tui.enter(":memory word")
        await tui.memory.shows(" 74 65 61 00")
        await tui.press("S")
        await tui.memory.shows(" 73 65 61 00")
        await tui.registers.shows("rip ≔")
        assert tui.app.session.gate.log[-1].text == "stepped an instruction"
        await tui.enter(":write word = 70")
        await tui.variables.shows('word ≔ "pea"')
        await tui.enter(":modules libc")
        await tui.console.shows("libc.so")


async def test_without_source_the_instructions_show_by_themselves(open_tui, launch):
    await launch([])
    async with open_tui() as tui:
        await tui.instructions.shows("Instructions of main")
        await tui.console.says("small has no debug information")
        await tui.press("j", "j", "b", "c")
        await tui.status.shows("breakpoint 1 · main at 0x")
        await tui.instructions.shows("● ▶")
        await tui.breakpoints.shows("● 1 *0x")


async def test_the_console_speaks_windbg_on_request(open_tui):
    async with open_tui("def f(n):\n    return n\n\nf(3)\n", "app.py:2") as tui:
        await tui.enter(":windbg")
        await tui.enter("k; .frame 1")
        await tui.console.shows("windbg>", "00 f [app.py @ 2]")
        assert tui.app.session.inspector.selection.index == 1
        await tui.enter(":windbg")
        await tui.enter("f(10) + 10")
        await tui.console.shows("  20", without="windbg>")
