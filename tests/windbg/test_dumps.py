"""Minidumps through lldb-dap."""

import random
import shutil
import struct

import pytest
from minidump_writer import x64_invalid_parameter, x86_access_violation
from support import ROOT, sample

from dbgtui.backends.targets.dump_formats import read_dump
from dbgtui.backends.targets.minidump.streams import Stream
from dbgtui.session.base.errors import DebugError

pytestmark = pytest.mark.every_version

LEDGER = ROOT / "examples/ledger"
WINDOWS, MACOS, LINUX = 2, 0x8101, 0x8201


@pytest.fixture(params=["lldb-dap-19", "lldb-dap-21"])
async def lldb(request, use_debugger):
    await use_debugger(request.param)


async def test_an_x86_access_violation(lldb, agent, windbg, project):
    (project.folder / "kiln.dmp").write_bytes(x86_access_violation())
    reply = await agent("attach", dump="kiln.dmp")
    assert reply.startswith("stop 1 · dump · ?? at 0xa1143d") and "␀" not in reply
    assert "Access violation - code c0000005 (attempt to write to 0x8000001c)" in reply
    summary = await windbg("windbg_analyze")
    assert "ExceptionAddress: 00a1143d (kiln+0x143d)" in summary
    assert "Attempt to write to address 8000001c" in summary
    _, *stack = (await windbg("windbg_stack")).splitlines()
    assert stack[0] == "00 004ff6b0 00a11592 kiln+0x143d"
    callers = [row.split()[-1] for row in stack[1:]]
    assert callers == ["kiln+0x1592", "glaze+0x4a07", "kernel32+0x1fcc9"]
    assert await windbg("windbg_mem_read", address="0x4ff6ac", size="4") == "004ff6ac  0000001c"
    assert "?? ?? 00 00 00 00" in await agent.windbg("db 4ff6a0 L10")
    assert await agent.windbg("~") == ".  0  Id: 7c8.1e04\n   1  Id: 7c8.22b0"
    assert len((await windbg("windbg_module_list")).splitlines()) == 1 + 3
    assert await windbg("windbg_reg_read", reg="eip") == "eip=00a1143d"
    assert "A dump cannot run" in await windbg.refused("windbg_go")


async def test_a_small_piece_of_memory_is_found_or_the_answer_says_so(lldb, agent, project):
    (project.folder / "kiln.dmp").write_bytes(x86_access_violation())
    await agent("attach", dump="kiln.dmp")
    (found,) = (await agent.windbg("s -d 4ff000 L400 1c")).splitlines()
    assert found.startswith("004ff6ac  0000001c")
    for long_range in ("s -d 4fe000 L800 1c", "dd 4fe000 L404"):
        assert "may have been missed" in await agent.windbg(long_range)


async def test_an_x64_invalid_parameter(lldb, agent, windbg, project):
    (project.folder / "orchard.dmp").write_bytes(x64_invalid_parameter())
    await agent("attach", dump="orchard.dmp")
    status = await windbg("windbg_status")
    assert status == "Last event: 2e10.1b7c: Invalid parameter - code c000000d"
    assert (await agent.windbg(".exr -1")).startswith("ExceptionAddress: 0000000000000000\n")
    _, top, warning, *guesses = (await windbg("windbg_stack")).splitlines()
    assert top.endswith("orchard+0x1a52") and "Following frames may be wrong" in warning
    callers = [row.split()[-1] for row in guesses]
    assert callers == ["orchard+0x1c19", "orchard+0x1761", "ntdll+0x526b1"]
    assert "orchard.exe+0x1a52\n" in (stack := await agent("stack")) and "(a guess)" in stack
    threads = (await agent.windbg("~")).splitlines()
    assert len(threads) == 3 and "picker" in threads[1]
    assert len((await agent("modules")).splitlines()) == 2
    assert "ntdll+0x9d5e4" in await agent.windbg("~1s; k")


@pytest.mark.thorough
async def test_a_public_x86_dump(lldb, agent, windbg):
    reply = await agent("attach", dump=str(sample("minidumps/xp_x86_access_violation.dmp")))
    assert reply.startswith("stop 1 · dump · ?? at 0x40429e") and "␀" not in reply
    assert "Access violation - code c0000005 (attempt to write to 0x45)" in reply
    summary = await windbg("windbg_analyze")
    assert "ExceptionAddress: 0040429e (test_app+0x429e)" in summary
    assert "Attempt to write to address 00000045" in summary
    stack = (await windbg("windbg_stack")).splitlines()
    assert len(stack) == 5 and stack[1] == "00 0012fe88 00404200 test_app+0x429e"
    assert await windbg("windbg_mem_read", address="0x12fe84", size="4") == "0012fe84  00000045"
    assert "?? ?? 00 00 00 00" in await agent.windbg("db 12f310 L10")
    assert await agent.windbg("~") == ".  0  Id: f5c.bf4\n   1  Id: f5c.11c0"
    assert len((await windbg("windbg_module_list")).splitlines()) == 1 + 13
    assert await windbg("windbg_reg_read", reg="eip") == "eip=0040429e"
    assert "A dump cannot run" in await windbg.refused("windbg_go")


@pytest.mark.thorough
async def test_a_public_x64_dump(lldb, agent, windbg):
    await agent("attach", dump=str(sample("minidumps/win10_x64_invalid_parameter.dmp")))
    assert (
        await windbg("windbg_status") == "Last event: 1870.1708: Invalid parameter - code c000000d"
    )
    assert (await agent.windbg(".exr -1")).startswith("ExceptionAddress: 0000000000000000\n")
    _, top, warning, *guesses = (await windbg("windbg_stack")).splitlines()
    assert top.endswith("CrashTest+0x7a9a3") and "Following frames may be wrong" in warning
    assert len(guesses) > 10 and all("+0x" in each for each in guesses)
    assert "CrashTest.exe+0x7a9a3\n" in (stack := await agent("stack")) and "(a guess)" in stack
    assert len((await agent.windbg("~")).splitlines()) == 6
    assert len((await agent("modules")).splitlines()) == 31
    assert "ntdll+0x9bc44" in await agent.windbg("~1s; k")


async def test_with_its_pdb_a_dump_has_source_and_locals(lldb, agent, project):
    shutil.copytree(LEDGER, project.folder / "from a user")
    reply = await agent("attach", dump="from a user/ledger.dmp")
    assert "dump · deposit at from a user/ledger.c:" in reply and "amount = 45" in reply
    assert "account->balance += amount;" in reply and "#1 main at" in reply
    assert '""' not in await agent.windbg("dv owner")
    assert (await agent.windbg("da poi(owner)")).endswith('"Grace"')
    assert "ntdll" in await agent.windbg("lm")
    assert "ledger!deposit(" in await agent.windbg("kp")
    assert (await agent.windbg("x ledger!deposit")).endswith(" ledger!deposit")
    assert "+0x008 balance          : int" in await agent.windbg("dt Account")


def rewritten(project, platform, exception):
    """The example, as another system's dump. `exception` is a code, flags and an address."""
    data = bytearray((LEDGER / "ledger.dmp").read_bytes())
    count, directory = struct.unpack_from("<II", data, 8)
    for row in range(directory, directory + 12 * count, 12):
        kind, _, start = struct.unpack_from("<III", data, row)
        if kind == Stream.SYSTEM:
            struct.pack_into("<I", data, start + 20, platform)
        elif kind == Stream.EXCEPTION and exception:
            struct.pack_into("<II8xQ", data, start + 8, *exception)
        elif kind == Stream.EXCEPTION:
            struct.pack_into("<III", data, row, 0, 0, 0)
    (project.folder / "a.dmp").write_bytes(data)
    return "a.dmp"


async def test_the_dump_of_a_hang(lldb, agent, project):
    shutil.copytree(LEDGER, project.folder, dirs_exist_ok=True)
    reply = await agent("attach", dump=rewritten(project, WINDOWS, None))
    assert reply.startswith("stop 1 · dump ·") and "violation" not in reply
    assert "main at ledger.c:" in await agent("stack", thread="all")


async def test_a_variable_that_the_dump_lacks_is_not_read_from_the_binary(lldb, agent, project):
    shutil.copytree(LEDGER, project.folder, dirs_exist_ok=True)
    await agent("attach", dump="ledger.dmp")
    constant, variable = 0x140003154, 0x140006000
    assert not read_dump(LEDGER / "ledger.dmp").has_memory_at(variable)
    assert "Grace" in await agent.windbg(f"db {constant:x} L5")
    assert "?? ?? ?? ??" in await agent.windbg(f"db {variable:x} L4")


async def test_other_systems_name_their_faults(lldb, agent, project):
    for platform, exception, cause in [
        (LINUX, (11, 1, 0x45), "SIGSEGV (fault address: 0x45)"),
        (LINUX, (6, 0xFFFFFFFA, 0), "SIGABRT\n"),
        (MACOS, (1, 1, 0x45), "EXC_BAD_ACCESS / KERN_INVALID_ADDRESS (fault address: 0x45)"),
    ]:
        dump = rewritten(project, platform, exception)
        assert cause in await agent("attach", dump=dump, replace=True)


async def test_what_cannot_be_opened_says_why(agent, project):
    whole, program = (LEDGER / "ledger.dmp").read_bytes(), (LEDGER / "ledger.exe").read_bytes()
    for data, advice in [
        (b"PAGEDU64" + bytes(4096), "is a kernel dump, which needs Microsoft's kd"),
        (whole[:-100], "is truncated"),
        (whole[:10], "is truncated"),
        (b"MDMP" + bytes(100), "is damaged"),
        (b"", "is not a core file or a minidump"),
        (b"PK\3\4", "is an archive"),
        (program, "is a program, not a dump"),
    ]:
        (project.folder / "a.dmp").write_bytes(data)
        assert advice in await agent.refused("attach", dump="a.dmp")
    stamp = int.from_bytes(program[0x3C:0x40], "little") + 8
    (project.folder / "new.exe").write_bytes(program[:stamp] + b"1234" + program[stamp + 4 :])
    dump = str(LEDGER / "ledger.dmp")
    assert "not a dump of this build" in await agent.refused("attach", dump=dump, program="new.exe")
    assert "is a Windows program" in await agent.refused("launch", program="new.exe")
    assert "needs Microsoft's cdb" in await agent.refused("attach", connect="tcp:localhost:1")


def test_a_damaged_dump_is_read_or_refused_but_never_a_crash(tmp_path):
    whole, chance, refused = (LEDGER / "ledger.dmp").read_bytes(), random.Random(1), 0
    for _ in range(300):
        data = bytearray(whole)
        for _ in range(8):
            data[chance.randrange(4, 600)] = chance.randrange(256)
        (tmp_path / "a.dmp").write_bytes(data)
        try:
            read_dump(tmp_path / "a.dmp").program(None, [tmp_path])
        except DebugError:
            refused += 1
    assert 0 < refused < 300
