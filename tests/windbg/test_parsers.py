"""The parsers, on output that others recorded from Microsoft's debugger, and on synthetic lines."""

import pytest
from support import sample

from dbgtui.backends.cdb import grammar, parsers, values
from dbgtui.backends.cdb.framing import Framer, Marker, MarkerKind, OutputLine


def framed(data):
    framer = Framer("cp1252")
    return [piece for n in range(len(data) + 1) for piece in framer.feed(data[n : n + 1])]


def recorded(name):
    """A sample as it reaches a parser: through the framer, a byte at a time."""
    data = sample(f"windbg-output/{name}.txt").read_bytes()
    return "\n".join(line.text for line in framed(data))


def all_recorded():
    return {path.stem: recorded(path.stem) for path in sample("windbg-output").glob("*.txt")}


def dx(text):
    return values.tree(text, text.split("    ")[0].rstrip())


@pytest.mark.parametrize(
    ("parse", "holders"),
    [
        (parsers.stack, ("k_", "kb_", "kn_", "kv_", "frame_", "running_", "analyze_v_user")),
        (parsers.breakpoints, ("bl_",)),
        (parsers.modules, ("lm_",)),
        (parsers.threads, ("threads_", "k_x64_all")),
        (parsers.program_counter, ("r_", "ecxr_", "stop_breakpoint_x86")),
        (parsers.exception_record, ("exr_", "analyze_v_user")),
        (parsers.evaluated, ("eval_masm",)),
        (parsers.bug_check, ("bugcheck_",)),
        (parsers.processors, ("vertarget_", "startup_")),
        (lambda text: parsers.last_event(text).text, ("lastevent_",)),
    ],
)
def test_each_parser_reads_its_own_samples_and_guesses_at_no_other(parse, holders):
    samples = all_recorded()
    assert {name for name, text in samples.items() if parse(text)} == {
        name for name in samples if name.startswith(holders)
    }


@pytest.mark.parametrize(
    ("prefixes", "parse", "is_a_row"),
    [
        (("k_", "kb_", "kn_", "kv_"), parsers.stack, lambda line: "!" in line or "0x" in line),
        (("bl_",), parsers.breakpoints, str.strip),
        (("threads_",), parsers.threads, str.strip),
        (("dv_t", "dv_v", "dv_x"), values.local_variables, str.strip),
        (
            ("u_", "step_x", "stop_", "thread_"),
            parsers.instructions,
            lambda line: (
                line[8:9] in "` " and line[:8].isalnum() and any(map(str.isdigit, line[:8]))
            ),
        ),
    ],
)
def test_no_row_is_dropped(prefixes, parse, is_a_row):
    texts = {name: text for name, text in all_recorded().items() if name.startswith(prefixes)}
    assert {name: len(parse(text)) for name, text in texts.items()} == {
        name: len(list(filter(is_a_row, text.splitlines()))) for name, text in texts.items()
    }


@pytest.mark.parametrize(
    ("name", "index", "wanted"),
    [
        ("k_x64_source_inline", 2, (2, None, "stack_overflow!core::hint::black_box", 337)),
        ("k_x64_kernel_source", 1, (1, 0xFFFFF80161B8DA0E, "dxgkrnl!TdrBugcheckOnTimeout", 2731)),
        ("k_x64_cdb_unnumbered", 0, (None, 0x7FF98502D83A, "ntdll!LdrpDoDebuggerBreak", 0)),
        ("k_x86", 0, (None, 0x71A32520, "COMCTL32!_chkstk", 0)),
        ("kb_x86_source", 1, (15, 0xD855B5, "StackOverFlow1!Loop2Big", 17)),
        ("kb_x64_kernel_source", 1, (1, 0xFFFFF8007A0FB2C3, "portcls!CPortPinWaveRT::Init", 0)),
        ("kv_arm64_nosymbols", 0, (0, 0x7FFA202010A4, "0x00007ffa`28ebc9d0", 0)),
        ("kv_x86_kernel_old", 2, (None, 0, "NT!_KiTrap0E", 0)),
        ("kn_x64_kd_pipe", 0, (0, 0xFFFFF8052D9C18D0, "nt!DbgBreakPointWithStatus", 0)),
    ],
)
def test_frames(name, index, wanted):
    row = parsers.stack(recorded(name))[index]
    assert (row.number, row.return_address, row.function, row.line) == wanted


def test_registers_of_each_processor():
    assert parsers.registers(recorded("r_x64"))["r8"] == "0x000000837ec7ed48"
    assert parsers.registers(recorded("r_x86_kernel"))["efl"] == "0x00000246"
    assert len(parsers.registers(recorded("r_arm64"))) == 34
    assert parsers.program_counter(recorded("r_arm64")) == 0x7FFEA80E30F4


def test_memory_and_code():
    data = parsers.memory(recorded("db_x64"), 0x7FF9850BD78D)
    assert (len(data), data[:3].hex(), data[-1]) == (32, "cceb00", 0xB8)
    assert len(parsers.memory(recorded("db_x64_kd_pipe"), 0xFFFFF805990F90D0)) == 16
    assert parsers.memory(recorded("db_x64_unreadable"), 0xFFFFFFFF00000090) == b""
    assert parsers.memory(recorded("db_x64_partial_line_unreadable"), 1) == b""
    first = parsers.instructions(recorded("u_x64_source"))[0]
    assert (first.address, first.text) == (0xFFFFF8007EAD1120, "mov qword ptr [rsp+10h],rdx")
    assert (first.symbol, first.line) == ("AudioCodec!AcxDeviceAddCircuit", 206)
    assert parsers.instructions(recorded("stop_arm64_brk_nosymbols"))[0].text == "brk #0xF000"


def test_lists():
    assert [each.name for each in parsers.modules(recorded("lm_x64_kd_pipe_unloaded"))] == [
        "nt",
        "hal",
    ]
    module = parsers.modules(recorded("lm_x86"))[0]
    assert (module.start, module.end, module.symbols) == (0x400000, 0x42D000, "pdb symbols")
    assert parsers.threads(recorded("threads_x64_named"))[1] == parsers.ThreadRow(
        4, 0x722C, 0x31FC, "thread1"
    )
    assert not parsers.breakpoints(recorded("bl_x64_disabled"))[0].enabled
    assert parsers.breakpoints(recorded("bl_x64_passes_command"))[0].site.endswith("::factorial")
    parent, child, _ = parsers.breakpoints(recorded("bl_x64_hierarchical"))
    assert (parent.address, parent.is_resolved, child.line, child.parent) == (None, True, 13, 2)
    assert parsers.symbols(recorded("x_f_v_x64"))["notepad!WinMain"] == 0x100003340
    assert parsers.symbols(recorded("x_t_x86_data"))["myModule!_nstream"] == 0x42A3C0
    assert len(parsers.symbols(recorded("x_x64_functions"))) == 3


def test_events():
    assert parsers.last_event(recorded("lastevent_exception")).exception_code == 0xC00000FD
    assert parsers.exception_record(recorded("exr_x64")).access == ("read from", 2**64 - 1)
    assert parsers.evaluated(recorded("eval_masm_negative")) == 0xFFFFB780B7EEE664
    assert parsers.processors(recorded("startup_kd_arm64_breakin")) == 4


def test_values():
    found = {each.name: each for each in values.local_variables(recorded("dv_t_v_x64_kernel"))}
    assert (found["this"].type, found["this"].value) == (
        "class CMiniportWaveRT *",
        "0xffffe001d1182000",
    )
    assert (found["ntStatus"].value, found["Pin"].type) == ("0", "unsigned long")
    assert found["this"].may_have_children and not found["stream"].may_have_children
    assert values.local_variables(recorded("dv_v_unavailable"))[2].value == "<value unavailable>"
    assert values.local_variables(recorded("dv_no_private_symbols")) == []
    array, index = dx(recorded("dx_pointer")).children
    assert (array.name, array.length, index.value) == ("array", 127, "0x5b")
    assert dx(recorded("dx_struct")).children[1].value == "0x5a"
    assert dx(recorded("dx_r2_nested")).children[1].children[2].value == "AddrModeFlat (3)"
    assert [each.name for each in dx(recorded("dx_array_visualizer")).children[:2]] == [
        "[<Raw View>]",
        "[0]",
    ]
    assert dx(recorded("dx_natvis")).length == 50


def test_a_stack_with_a_column_of_architectures_and_warnings_in_its_rows():
    warning = "*** WARNING: Unable to verify checksum for app.exe\n"
    stack = parsers.stack(
        " #   Arch Child-SP          RetAddr               Call Site\n"
        "00 ARM64EC 000000c1`2a6ff7a8 00007ff6`00001050     ntdll!NtWait+0x14\n"
        f"01   AMD64 000000c1`2a6ff7b0 00007ff6`00001070     {warning}app!wait+0x10\n"
        f"02   AMD64 000000c1`2a6ff7e0 00007ff6`00001090     app!main+0x20{warning}"
        f"{warning}03   AMD64 000000c1`2a6ff810 00000000`00000000     app!start+0x30"
    )
    assert [row.function for row in stack] == ["ntdll!NtWait", "app!wait", "app!main", "app!start"]


def test_synthetic_lines():
    stack = parsers.stack(
        "0a 0ed07df4 202010a4 app!Grid<int,2>::operator[]+0x1c [C:\\a [1]\\g.h @ 7]\n"
        "0b 0012fe88 00404200     test_app+0x429e\n"
        "0c (Inline) -------- app!helper+0x3 [d:\\h.c @ 2]"
    )
    assert [(row.number, row.function, row.file) for row in stack] == [
        (10, "app!Grid<int,2>::operator[]", "C:\\a [1]\\g.h"),
        (11, "test_app+0x429e", ""),
        (12, "app!helper", "d:\\h.c"),
    ]
    unresolved, data = parsers.breakpoints(
        " 0 eu                      0001 (0001) (later!f)\n"
        " 1 e Disable Clear  00007ff6`00003000 w 4 0001 (0001)  0:**** app!total"
    )
    assert (unresolved.is_resolved, unresolved.site, data.access, data.size) == (
        False,
        "later!f",
        "w",
        4,
    )
    assert parsers.last_event("Last event: 1a.2b: Hit breakpoint 12").breakpoint == 12
    assert parsers.last_event("Last event: 1a.2b: Exit process 0:1a, code 1f").exit_code == 31
    assert parsers.last_event("Last event: <no event>").text == ""
    assert parsers.memory("00001000  01 02 ?? 04  ..?.", 0x1000) == b"\1\2"
    (text,) = values.local_variables('char * text = 0x00000000`00403000 "a = 0n1`"')
    assert (text.name, text.value) == ("text", '0x0000000000403000 "a = 0n1`"')


@pytest.mark.parametrize(
    "prompt", ["0:012> ", "0:012:x86> ", "3:2:012> ", "||0:0:012> ", "12: kd> ", "0:000> 0:012> "]
)
def test_synthetic_prompts(prompt):
    framer = Framer("utf-8")
    name = "dbgtui-0123abcd-7"
    text = f"[BOX\\u (tcp [::1]:5)] {prompt}.echo {name}-end\r\nno newline{prompt}{name}-end\r\n"
    assert framer.feed(text.encode()) == [OutputLine("no newline"), Marker(name, MarkerKind.END)]
    assert framer.thread == 12


@pytest.mark.parametrize(
    "line",
    [
        "g",
        "gh",
        "GN",
        "gu",
        "~0 g",
        "~*e g",
        "bp x; g",
        "p 5",
        "t",
        "pct",
        "g-",
        "g@$ra",
        "j 1 g",
        "aS x y; g",
    ],
)
def test_what_moves(line):
    assert grammar.moves(line)


@pytest.mark.parametrize(
    "line",
    [
        'bp x "k; g"',
        "* note; g",
        ".sympath a;g",
        "dps @rsp",
        "tlist",
        "k",
        "?? c == 't'",
        "dx a.Select(t => new { t.Id })",
    ],
)
def test_what_does_not_move(line):
    assert not grammar.moves(line)
