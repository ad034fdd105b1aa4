"""WinDbg's language on real debuggers that are not WinDbg."""

import re
import shutil

import pytest
from clients import over_stdio
from debuggers import build
from support import JOB, ROOT, SPINNER, eventually, printed

ADDRESS = r"[0-9a-f]{8}`[0-9a-f]{8}"


@pytest.fixture(params=["gdb", "lldb-dap-19", "lldb-dap-21"])
async def adapter(request, project, use_debugger):
    shutil.copy(ROOT / "tests/programs/subject.c", project.folder)
    build(project, "cc", "-g", "subject.c", "-o", "subject")
    return await use_debugger(request.param)


@pytest.fixture
async def run(adapter, agent):
    """Runs a line in `look`, where a structure and a pointer to it are at hand."""
    await agent("launch", program="subject", args=["look"], adapter=adapter)
    await agent.windbg("g `subject.c:21`")
    return agent.windbg


async def test_breakpoints_and_moves(run, agent):
    assert await run("bp subject!total") == " 1 e  total"
    await run('bu /w "price > 0n1" `subject.c:11` 2')
    assert re.match(r"Breakpoint 1 hit\nsubject!total\+0x\w+ \[subject.c @ 9\]:\n", await run("g"))
    assert (await run("g; ?? price")).endswith("int 0n3")
    assert ">   10: " in await run("bd 1-2; p")
    assert await run("bl") == " 1 d  total\n 2 d  [subject.c @ 11]  if price > 1 hit >=2"
    assert "is now 20" in await run("bc *; ba w4 acc; g")
    assert "Breakpoint 4 hit" in await run("bc 3; ba r4 rate; g")
    third = re.findall(f"^{ADDRESS}", await run("bc *; u . L3"), re.MULTILINE)[2]
    assert "Breakpoint 5 hit" in await run(f"bp {third}; g")
    assert (await run("? @rip")).endswith(third)
    assert "subject!main+0x" in await run("bc *; gu")
    assert await run("g") == "The target has gone: exited with code 3\noutput: result 42"


async def test_whole_functions_and_other_forms(run):
    assert await run("bm subject!tota?") == " 1 e  total"
    await run("g")
    heading, *function = (await run("uf total")).splitlines()
    assert heading == "subject!total:" and "push" in function[0] and "ret" in function[-1]
    here = function.index((await run("u . L1")).splitlines()[-1])
    assert (await run("ub . L2")).splitlines()[1:] == function[here - 2 : here]
    assert function[-1] in await run("bc *; pt")
    assert re.search(r"e8\w{8} +call", await run("pc"))
    assert re.search(r"  64636261 +abcd$", await run('ea @rsp-40 "abcd"; dc @rsp-40 L1'))
    forms = await run(".formats 3fc00000")
    assert "Decimal: 1069547520" in forms and "low 1.5 high 0" in forms


async def test_steps_by_instruction_pass_over_a_call(run):
    await run("g `subject.c:50`; l-t")
    for _ in range(2):  # Its two arguments.
        stop = await run("t")
    assert re.search(r"e8\w{8} +call", stop)
    assert (await run("p")).startswith("subject!main+")
    assert await run("r eax") == "eax=0000002a"


async def test_stacks_frames_and_threads(run, session):
    await run("g total")
    heading, first, second, *_ = (await run("kp")).splitlines()
    assert heading == " # Child-SP          RetAddr               Call Site"
    site = r"subject!total\(int count = 0n6, int rate = 0n2\)\+0x\w+ \[subject.c @ 9\]"
    stack, caller = re.fullmatch(rf"00 ({ADDRESS}) ({ADDRESS})     {site}", first).groups()
    assert "subject!main(int argc = 0n2, " in second
    assert (await run("? @rsp")).endswith(stack)
    assert (await run(f"ln {caller}")).split()[1] == (await run("kc 2")).split()[-1]
    assert re.fullmatch(r"01 .*\nprv param  int argc = 0n2", await run(".frame 1; dv /t /i argc"))
    assert "argc" in await run("dv") and session.inspector.selection.index == 0
    pid = session.control.stop.process.debuggee.pid
    assert (await run("~")).startswith(f".  0  Id: {pid:x}.{pid:x}")
    assert "rate = 0n2" in await run("~0s; dv")
    assert "\n00 subject!total" in await run("~*kc")


async def test_registers(run):
    assert re.match(r"rax=\w{16} rbx=\w{16} rcx=\w{16}\n", await run("r"))
    await run("r rax=11223344`55667788; r ah=0n255")
    assert await run("r rax, @eax, al") == "rax=112233445566ff88 eax=5566ff88 al=88"
    assert "subject!total [" in await run("r rip=total; k 1")


async def test_vector_registers(run, agent, adapter):
    write = {
        "gdb": "set $xmm1.v4_float = {1.5, 0, 0, -2}",
        "lldb-dap": f'register write xmm1 "{{0 0 0xc0 0x3f {"0 " * 11}0xc0}}"',
    }
    await agent("console", command=write[adapter])
    assert (await run("r xmm1")).split() == ["xmm1=", "-2", "0", "0", "1.5"]
    assert await run("r @xmm1:uq") == "xmm1=c000000000000000 000000003fc00000"


async def test_memory(run, agent):
    assert re.fullmatch(rf"{ADDRESS}  00000003 00000004", await run("dd poi(pointer) L2"))
    await run("ew point 6968 0n33; eb point+4 'o' 0")
    assert (await run("db point L9"))[19:45].startswith("68 69 21 00 6f 00 00 00-")
    assert (await run("da point")).endswith('"hi!"')
    assert (await run('eu point "né"; du point L2')).endswith('"né"')
    assert (await run("eq point 5; dq point L1")).endswith("`00000005")
    assert (await run("db 0 L2")).split() == ["00000000`00000000", "??", "??", "??"]
    assert "Overflow error" in await agent.refused(
        "console", command="eb point 1 100", language="windbg"
    )
    assert await agent.value("point.x") == "5"
    assert (await run('s -a subject L3000 "spinning"')).split()[1:3] == ["73", "70"]
    # This match lies across two of the pieces that are read.
    assert (await run("s -d big L8000 3fff 4000")).split()[1:3] == ["00003fff", "00004000"]


async def test_symbols_types_and_expressions(run):
    start, name = (await run("x subject!tot?l")).split()
    assert name == "subject!total" and (await run("? subject!total")).endswith(start)
    assert await run("ln total+4") == f"({start})   subject!total+0x4"
    low, high = (await run("lm m subject")).splitlines()[1].split()[:2]
    assert low < start < high
    assert (
        await run("dt Point")
        == "   +0x000 x                : int\n   +0x004 y                : int"
    )
    members = "   +0x000 x                : 0n3\n   +0x004 y                : 0n4"
    assert await run("dt subject!Point poi(pointer)") == members
    assert (await run("dt pointer")).endswith(members) and (await run("?? point")).endswith(members)
    assert await run("?? pointer->y * 0n10 + 10") == "int 0n50"
    assert await run("? dwo(point+4) * 10") == "Evaluate expression: 64 = 00000000`00000040"


@pytest.mark.thorough
async def test_an_agent_finds_a_crash_with_windbg_tools_alone(adapter, project):
    options = ["--toolset", "windbg", "--mcp-only", "--adapter", adapter, "--standalone"]
    async with over_stdio(project.folder, *options, "--exe", "subject", "crash") as agent:
        assert len((await agent.raw.list_tools()).tools) == 30
        assert "SIGSEGV" in await agent("windbg_go")
        summary = await agent("windbg_analyze")
        assert summary.startswith("This is dbgtui's summary")
        assert "Attempt to access address 0000000000000000" in summary
        assert ">   25:     *(volatile int *)0 = depth;" in summary
        assert re.search(r"FAULTING_IP:\nsubject!crash\+0x\w+:\n\S+ \w+ +movl? ", summary)
        assert "subject!crash(int depth = 0n7)" in await agent("windbg_stack")
        assert "int argc = 0n2" in await agent("windbg_stack_frame", frame="1")
        assert "rip=" in await agent("windbg_exec", command=".ecxr")
        assert "SIGSEGV" in await agent("windbg_status")
        assert "needs WinDbg's own engine" in await agent.refused("windbg_bugcheck")
        assert "ended by SIGSEGV" in await agent("windbg_go")


@pytest.mark.parametrize("adapter", ["python", "debugpy"])
async def test_python_has_the_commands_that_make_sense(agent, project, adapter):
    project.write("job.py", JOB + "    raise KeyError(result)\n")
    await agent("launch", program="job.py", adapter=adapter)
    assert "total [job.py @ 4]:\n>    4:" in await agent.windbg("bp `job.py:4` 3; g")
    assert (
        await agent.windbg("k") == " # Call Site\n00 total [job.py @ 4]\n01 <module> [job.py @ 9]"
    )
    assert await agent.windbg("dv acc; ?? prices[1] != 2") == "            acc = 6\nbool False"
    assert "[5]              : 6" in await agent.windbg("dt prices")
    for command in ("r", "db 0", "u"):
        assert f"{adapter} cannot" in await agent.refused(
            "console", command=command, language="windbg"
        )
    assert "Exception: KeyError: 42" in await agent.windbg("bc *; g; !analyze -v")


@pytest.mark.slow
async def test_go_waits_and_break_stops(agent, windbg, project, session):
    project.write("spin.py", SPINNER)
    await agent("launch", program="spin.py", stop_on_entry=False, timeout=0)
    await eventually(lambda: printed(session))
    assert (await windbg("windbg_status")).startswith("*BUSY*")
    assert "spin.py @" in await windbg("windbg_break")


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("10", 16),
        ("0n10 + 0y11 * 0t10", 34),
        ("fffff800`00001000 & ffff", 0x1000),
        ("-(7 / 2) mod 2", -1),
        ("1 << 4 | 3 == 3", 17),
        ("-10 >>> 1", -8),
        ("-1 >> 0n60", 15),
        ("hi(12345678) + 10h", 0x1244),
    ],
)
async def test_masm_needs_no_program(agent, expression, value):
    assert (await agent.windbg(f"? {expression}")).startswith(f"Evaluate expression: {value} = ")


@pytest.mark.parametrize(
    "line",
    [
        *("?", "? 1 +", "? (1", "? 1 / 0", "? 1 2", "? " + "(" * 999, "? 1" + "0" * 20, "? [", '"'),
        *("k", "dd", "bc x", "bp0 f", 'bp f "g"', "ba x", "q", "!peb", "dt", "x", "lm z", "~1s"),
    ],
)
async def test_a_faulty_line_gets_a_clear_error(agent, line):
    reply = await agent.refused("console", command=line, language="windbg")
    assert re.search(r"^(Give|Write) |; \S", reply), "it names the next step"


OPTIMISED = """
    #include <pthread.h>
    #include <unistd.h>
    int table[2] = {7, 8}, counter = 4;
    struct Flags { unsigned low : 8, high : 20; } flags;
    __attribute__((noinline)) int add(int k) { return k + counter; }
    __attribute__((noinline)) int twice(int k) { return add(k) * add(k + table[0]++); }
    void *task(void *_) { pause(); return 0; }
    int main(int argc, char **argv) {
        pthread_t thread;
        pthread_create(&thread, 0, task, 0);
        return twice(argc) == 0;
    }
"""


async def test_globals_threads_and_variables_in_registers(adapter, agent, project):
    project.write("fast.c", OPTIMISED)
    build(project, "cc", "-g", "-O1", "fast.c", "-o", "fast", "-pthread")
    await agent("launch", program="fast", adapter=adapter)
    run = agent.windbg
    assert len((await run("~")).splitlines()) == 1
    await run("g twice")
    assert len((await run("~")).splitlines()) == 2
    for address, name in map(str.split, (await run("x fast!ta*; x fast!count*")).splitlines()):
        assert (await run(f"? {name}")).endswith(address) and name in await run(f"ln {address}")
    assert (await run("dd fast!counter L1")).endswith("00000004")
    assert (await run("? @@c++(table[1]) + 10")).startswith("Evaluate expression: 24 ")
    assert "low" in await run("dt flags")
    assert (await run("dv /v k")).startswith("<unavailable>")
    await agent.refused("console", command="ed k 7", language="windbg")
    assert "Breakpoint 2 hit" in await run("bp 1234; bp add; gu")
    assert (await run("bc *; g")).startswith("The target has gone: exited with code 0")
