"""The parsers of cdb's output."""

import re
from pathlib import Path

import pytest
from support import sample

from dbgtui.backends.cdb import grammar, parsers, values
from dbgtui.backends.cdb.framing import Framer, Marker, MarkerKind, OutputLine


def framed(data):
    """Return output as it reaches a parser: through the framer, a byte at a time."""
    framer = Framer("cp1252")
    lines = (line for n in range(len(data) + 1) for line in framer.feed(data[n : n + 1]))
    return "\n".join(line.text for line in lines)


def read_our_answers():
    text = Path(__file__).with_name("cdb_output.txt").read_text()
    _, *parts = re.split(r"^== (\w+)\n", text, flags=re.MULTILINE)
    return {
        name: framed(answer.replace("\n", "\r\n").encode())
        for name, answer in zip(parts[::2], parts[1::2], strict=True)
    }


OURS = read_our_answers()


@pytest.fixture(scope="module", params=["ours", pytest.param("public", marks=pytest.mark.thorough)])
def answers(request):
    """Answers by name: our own, or those that others have recorded from Microsoft's debugger."""
    if request.param == "ours":
        return OURS
    return {path.stem: framed(path.read_bytes()) for path in sample("windbg-output").glob("*.txt")}


def dx(text):
    return values.tree(text, text.split("    ")[0].rstrip())


@pytest.mark.parametrize(
    ("parse", "prefixes"),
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
def test_each_parser_reads_its_own_answers_and_guesses_at_no_other(answers, parse, prefixes):
    wanted = {name for name in answers if name.startswith(prefixes)}
    assert wanted and {name for name, text in answers.items() if parse(text)} == wanted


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
def test_no_row_is_dropped(answers, prefixes, parse, is_a_row):
    texts = {name: text for name, text in answers.items() if name.startswith(prefixes)}
    assert texts
    assert {name: len(parse(text)) for name, text in texts.items()} == {
        name: len(list(filter(is_a_row, text.splitlines()))) for name, text in texts.items()
    }


@pytest.mark.parametrize(
    ("name", "index", "wanted"),
    [
        ("k_x64_source_and_inline", 2, (2, None, "orchard!press::weigh", 203)),
        ("k_x64_kernel", 1, (1, 0xFFFFF8062C6B33D5, "sluice!GateQueue::OnTimer", 1408)),
        ("k_x64_after_ecxr", 0, (None, 0x7FF73B4A1C19, "orchard!Tree::prune", 0)),
        ("k_x86", 0, (None, 0xA11592, "kiln!Cool", 0)),
        ("kb_x86_old", 1, (None, 0xA11C07, "kiln!?Fire@Oven@@QAEXH@Z", 0)),
        ("kb_x86_source", 1, (27, 0xA116E9, "kiln!Stack", 26)),
        ("kb_x64_kernel", 1, (1, 0xFFFFF8062C6B33D5, "sluice!GateQueue::OnTimer", 0)),
        ("kv_arm64_no_symbols", 0, (0, 0x7FF690D12288, "0x00007ff6`90d11b6c", 0)),
        ("kv_x86_kernel", 1, (None, 0, "sluice!_OnFault", 0)),
        ("kn_x64_after_a_prompt", 0, (0, 0xFFFFF80631A41502, "sluice!DrainQueue", 0)),
    ],
)
def test_frames(name, index, wanted):
    row = parsers.stack(OURS[name])[index]
    assert (row.number, row.return_address, row.function, row.line) == wanted


def test_registers_of_each_processor():
    assert parsers.registers(OURS["r_x64"])["r8"] == "0x000000b26d1ff5e4"
    assert parsers.registers(OURS["r_x86_kernel"])["efl"] == "0x00000297"
    assert " ".join(parsers.registers(OURS["r_arm64"])) == "x0 x1 x2 x3 x28 fp lr sp pc psr"
    assert parsers.program_counter(OURS["r_arm64"]) == 0x7FF690D11B6C


def test_memory_and_code():
    data = parsers.memory(OURS["db_x64"], 0x7FF73B4A9020)
    assert (len(data), data[:4], data[-1]) == (32, b"pear", 0xFE)
    assert len(parsers.memory(OURS["db_x64_after_a_prompt"], 0xFFFFF80631A41220)) == 16
    assert parsers.memory(OURS["db_x64_unreadable"], 0xFFFFC00100007000) == b""
    assert parsers.memory(OURS["db_x64_short_and_unreadable"], 0x38) == b""
    first = parsers.instructions(OURS["u_x64_source"])[0]
    assert (first.address, first.text) == (0x7FF73B4A2110, "mov word ptr [rsp+10h],dx")
    assert (first.symbol, first.line) == ("orchard!Basket::add", 31)
    assert parsers.instructions(OURS["stop_arm64_no_symbols"])[0].text == "brk #0xF000"


def test_lists():
    loaded = parsers.modules(OURS["lm_x64_kernel_with_unloaded"])
    assert [module.name for module in loaded] == ["nt", "sluice"]
    module = parsers.modules(OURS["lm_x86"])[0]
    assert (module.start, module.end, module.symbols) == (0xA10000, 0xA37000, "private pdb symbols")
    named = parsers.threads(OURS["threads_x64_named"])[2]
    assert named == parsers.ThreadRow(11, 0x2E10, 0x9A4, "picker 1")
    assert not parsers.breakpoints(OURS["bl_x64_disabled"])[0].enabled
    assert parsers.breakpoints(OURS["bl_x64_passes_and_command"])[0].site == "orchard!Tree::harvest"
    parent, child, _ = parsers.breakpoints(OURS["bl_x64_hierarchical"])
    assert (parent.address, parent.is_resolved, child.line, child.parent) == (None, True, 31, 7)
    assert [row.parent for row in parsers.breakpoints(OURS["bl_x64_inline"])] == [None, 4, None]
    assert parsers.symbols(OURS["x_f_v"])["orchard!main"] == 0x7FF73B4A16F0
    assert parsers.symbols(OURS["x_t_x86"])["kiln!_degrees"] == 0xA2F3A8
    assert len(parsers.symbols(OURS["x_functions"])) == 4


def test_events():
    event = parsers.last_event(OURS["lastevent_exception"])
    assert event.exception_code == 0xC0000094 and event.is_second_chance
    assert parsers.exception_record(OURS["exr_x64"]).access == ("read from", 0xFFFFC00100007000)
    assert parsers.evaluated(OURS["eval_masm_negative"]) == 2**64 - 4096
    assert parsers.bug_check(OURS["bugcheck_x86"]).startswith("Bug check 0xd1 (00000038 ")
    assert parsers.processors(OURS["startup_kd_arm64"]) == 12
    assert parsers.processors(OURS["vertarget_kernel"]) == 1


def test_values():
    found = {local.name: local for local in values.local_variables(OURS["dv_t_v_kernel"])}
    assert (found["this"].type, found["this"].value) == ("class GateQueue *", "0xffffc88f104d3000")
    assert (found["status"].value, found["Depth"].type) == ("-5", "unsigned long")
    assert found["this"].may_have_children and not found["next"].may_have_children
    optimized = values.local_variables(OURS["dv_v_registers_and_unavailable"])
    assert [local.value for local in optimized] == ["12", "3", "<value unavailable>"]
    assert values.local_variables(OURS["dv_no_private_symbols"]) == []
    array, count = dx(OURS["dx_pointer"]).children
    assert (array.name, array.length, count.value) == ("weights", 48, "0x1f")
    assert dx(OURS["dx_struct"]).children[1].value == "0x20"
    assert dx(OURS["dx_nested"]).children[1].children[1].value == "Medlar (5)"
    vector = dx(OURS["dx_visualized"])
    assert [child.name for child in vector.children] == ["[<Raw View>]", "[0]", "[10]"]
    assert vector.length == 11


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
