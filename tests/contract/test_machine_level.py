"""What only some debuggers can do, held to the table in docs/adapters.md."""

import re

import pytest
from support import ROOT, eventually

from dbgtui.session.backend import capabilities

OPTIONAL = [
    capabilities.FUNCTION_BREAKPOINTS,
    capabilities.INSTRUCTION_BREAKPOINTS,
    capabilities.DATA_BREAKPOINTS,
    capabilities.STEP_INSTRUCTION,
    capabilities.STEP_BACK,
    capabilities.REGISTERS,
    capabilities.READ_MEMORY,
    capabilities.WRITE_MEMORY,
    capabilities.DISASSEMBLE,
    capabilities.MODULES,
    capabilities.LOADED_SOURCES,
]


def documented(subject):
    """The features that the docs give this debugger."""
    rows = [
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in (ROOT / "docs/adapters.md").read_text().splitlines()
        if line.startswith("|")
    ]
    heading = next(row for row in rows if row[0] == "It can")
    column = heading.index(subject.id.replace("dap-", "dap "))
    answers = {row[0].lower(): row[column] for row in rows if len(row) == len(heading)}
    return {feature for feature in OPTIONAL if answers[feature.action].startswith("yes")}


async def offers(subject, feature, tool, **arguments):
    """A tool's reply if the debugger has a feature. If not, the refusal must name it."""
    if feature in documented(subject):
        return await subject.agent(tool, **arguments)
    reply = await subject.agent.call(tool, **arguments)
    assert f"{subject.adapter} cannot {feature.action}" in reply.text
    return None


@pytest.mark.every_version
async def test_the_table_modules_and_sources(subject, session):
    await subject.launch(to="loop")
    assert set(filter(session.control.stop.process.offers, OPTIONAL)) == documented(subject)
    if reply := await offers(subject, capabilities.MODULES, "modules", filter="subject"):
        assert "subject" in reply and "libc" not in reply
    if reply := await offers(
        subject, capabilities.LOADED_SOURCES, "modules", sources=True, filter="subj"
    ):
        assert str(subject.source) in reply


@pytest.mark.every_version
async def test_memory(subject, agent):
    await subject.launch("look", to="look")
    if reply := await offers(subject, capabilities.READ_MEMORY, "memory", address="point", count=4):
        assert re.fullmatch(r"0x[0-9a-f]+  03 00 00 00 +\.\.\.\.", reply)
        assert await agent("memory", address="pointer", count=4) == reply
        assert await agent("memory", address=reply.split()[0], count=4) == reply
        assert "cannot be read" in await agent.refused("memory", address="0x10")
        if await offers(
            subject, capabilities.WRITE_MEMORY, "memory", address="point", write="2a 01"
        ):
            assert await agent("variables", path="point.x") == "x = 298"


async def test_instructions_and_registers(subject, agent):
    await subject.launch(to="loop")
    listing = await offers(subject, capabilities.DISASSEMBLE, "disassemble", count=4)
    stepped = await offers(subject, capabilities.STEP_INSTRUCTION, "step", kind="instruction")
    if not listing:
        return
    addresses = re.findall(r"^[→ ] (0x[0-9a-f]+) ", listing, re.MULTILINE)
    assert len(addresses) == 4 and f"→ {addresses[0]}" in listing
    assert f"→ {addresses[1]} " in stepped
    assert re.search(r"registers changed:.*\b(rip|pc) = 0x", stepped, re.DOTALL | re.IGNORECASE)
    registers = await agent("variables", path="Registers")
    counter = re.search(
        r"^ *(?:rip|pc) = (0x[0-9a-f]{16})", registers, re.MULTILINE | re.IGNORECASE
    )
    assert int(counter[1], 16) == int(addresses[1], 16)
    location = f"*{addresses[2]}"
    if await offers(
        subject, capabilities.INSTRUCTION_BREAKPOINTS, "set_breakpoint", location=location
    ):
        assert "breakpoint 2" in await agent("continue")
        assert (await agent("disassemble", count=1)).startswith(f"→ {addresses[2]}")


async def test_a_data_breakpoint(subject, agent):
    await subject.launch(to="loop")
    await agent("remove_breakpoint", location="1")
    watch = {"location": "watch:acc", "hit_condition": ">=2"}
    if await offers(subject, capabilities.DATA_BREAKPOINTS, "set_breakpoint", **watch):
        reply = await agent("continue")
        assert "breakpoint 2" in reply and "acc is now 6" in reply
        await agent("remove_breakpoint", location="2")
        assert (await agent("continue")).startswith("exited with code 3")


async def test_stepping_back(subject, agent):
    await subject.launch(to="loop")
    if subject.adapter == "gdb":
        assert "run the command `record` first" in await agent.refused("step", kind="back")
        await agent("console", command="record full")
    await agent("step")
    if reply := await offers(subject, capabilities.STEP_BACK, "step", kind="back"):
        assert subject.place("loop") in reply and "acc = 0" in reply


@pytest.mark.parametrize("subject", ["gdb", "lldb-dap-19", "lldb-dap-21"], indirect=True)
async def test_a_raw_command_that_moves_the_program_keeps_the_session_true(subject, agent, session):
    await subject.launch(to="loop")
    assert "total" in await agent("console", command="bt")
    before = session.control.stop
    assert "still at it" not in await agent("console", command="next")
    await eventually(lambda: session.control.stop not in (None, before))
    assert await agent.value("acc") == "2"
    await agent("remove_breakpoint", location="1")
    await agent("console", command="continue")
    await eventually(lambda: session.control.run.ending)
    assert session.control.run.ending.text == "exited with code 3"


async def test_an_unknown_exception_filter_lists_the_known(subject, agent):
    await subject.launch(to="loop")
    reply = await agent("set_breakpoint", location="exception:nonsense")
    assert f"not bound: {subject.adapter}'s filters are" in reply
