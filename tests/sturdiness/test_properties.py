"""Our own parsers, on any input: a right answer or a clear refusal, however the bytes are cut."""

import contextlib
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dbgtui.backends.cdb import grammar, parsers, values
from dbgtui.backends.cdb.framing import Framer, Marker, MarkerKind, OutputLine
from dbgtui.backends.dap.framing import Decoder, FramingError, encode
from dbgtui.session.backend.hits import HitCondition, LogMessage
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.events import Events
from dbgtui.session.commands.command_table import COMMANDS, parse_line
from dbgtui.session.configurations.file import ConfigurationFile
from dbgtui.session.configurations.reading import read_json
from dbgtui.session.execution.state.output import Output
from dbgtui.session.source import locations
from dbgtui.session.source.anchors import Anchor
from dbgtui.session.source.sources import Sources
from dbgtui.session.windbg import interpreted_commands, masm, syntax

settings.register_profile(
    "ours", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("ours")

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=8,
)
OBJECTS = st.dictionaries(st.text(max_size=5), JSON, max_size=4)
CUTS = st.lists(st.integers(0, 400), max_size=8)


def made_of(*pieces):
    """Text that looks enough like the real thing to get deep into a parser."""
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=14).map("".join)


def unless_refused(parse, *arguments):
    """Only the input may be refused. What is made of an accepted one must not be."""
    try:
        return parse(*arguments)
    except DebugError:
        return None


def cut(data, places):
    ends = sorted({*(place for place in places if 0 < place < len(data)), len(data)})
    return [data[start:end] for start, end in zip([0, *ends], ends, strict=False) if end]


CDB_OUTPUT = made_of(
    *[
        "0",
        "00",
        "1a2b",
        "00007ff6`1a2b3c4d",
        "0n12",
        "e",
        "d",
        "app!main+0x1a",
        "[C:\\app.c",
        "@",
        "12]",
        "rip=",
        "Id:",
        "=",
        ":",
    ],
    *(" ", "  ", "    ", "\n", "0:000> ", "Last event: ", "ExceptionCode: ", "[+0x008]", "-", "?"),
    *("Evaluate expression: ", "Bugcheck code ", "ExceptionAddress: ", "prv local ", "[Type: "),
)
COMMAND_LINES = made_of(
    *[
        "g",
        "k",
        "bp",
        "db",
        "dx",
        "~",
        "0",
        "s",
        "L",
        "?",
        "@rax",
        ";",
        "{",
        "}",
        "'",
        '"',
        "\\",
        "(",
        ")",
        "`",
        "0n",
        ".cxr",
    ],
    " ",
)


@given(st.lists(OBJECTS, max_size=4), CUTS)
def test_dap_messages_come_back_however_they_are_cut(messages, places):
    decoder, wire = Decoder(), b"".join(map(encode, messages))
    assert [each for piece in cut(wire, places) for each in decoder.feed(piece)] == messages


@given(made_of("Content-Length:", " 2", "\r\n", "\r\n\r\n", "{}", "[]", "-1", "9" * 20))
def test_dap_garbage_gives_objects_or_a_refusal(text):
    with contextlib.suppress(FramingError):
        assert all(isinstance(each, dict) for each in Decoder().feed(text.encode()))


@given(CDB_OUTPUT, CUTS, st.sampled_from(["0:003> ", "kd> ", "1: kd> ", ""]))
def test_cdbs_marker_is_found_after_any_output_however_it_is_cut(text, places, prompt):
    def framed(pieces):
        framer = Framer("utf-8")
        return [each for piece in pieces for each in framer.feed(piece)]

    wire = f"{text}{prompt}dbgtui-0123abcd-7-end\r\n".encode()
    *lines, last = framed([wire])
    assert framed(cut(wire, places)) == [*lines, last]
    assert last == Marker("dbgtui-0123abcd-7", MarkerKind.END)
    assert all(isinstance(each, OutputLine) for each in lines)


@given(CDB_OUTPUT)
def test_cdbs_parsers_read_nothing_that_is_not_there(text):
    for rows in (parsers.stack, parsers.instructions, parsers.modules, parsers.threads):
        assert len(rows(text)) <= text.count("\n") + 1
    assert all(name in text for name in (*parsers.registers(text), *parsers.symbols(text)))
    assert len(parsers.memory(text, 0)) <= len(text) // 2
    assert len(parsers.breakpoints(text)) <= text.count("\n") + 1
    assert parsers.last_event(text).text in text
    assert parsers.exception_record(text) is None or "ExceptionCode" in text
    assert all(node.name in text for node in values.local_variables(text))


@given(COMMAND_LINES)
def test_a_windbg_line_is_understood_or_refused(line):
    with contextlib.suppress(DebugError):
        grammar.check(line, is_shared=True)
        assert not grammar.quits(line)
        assert grammar.moves(line) or not grammar.only_goes(line)
        assert all(callable(interpreted_commands.find(each)[0]) for each in syntax.statements(line))


@given(COMMAND_LINES)
def test_an_argument_never_makes_a_second_command(text):
    with contextlib.suppress(DebugError):
        line = f"db {syntax.argument(text)}"
        assert len(syntax.statements(line)) == 1
    assert syntax.unquoted(syntax.quoted(text)) == text


@given(st.integers(0, 2**64 - 1))
def test_windbgs_numbers(value):
    spellings = (f"{value:x}", f"0x{value:X}", f"0n{value}", f"{value >> 32:x}`{value % 2**32:08x}")
    assert {masm.number(each) for each in spellings} == {value}


@pytest.fixture
def sources(project):
    project.write("app.py", "total = 1\nprint(total)")
    return Sources(project.folder, project.folder)


def written_again(location, sources):
    return locations.parse_location(locations.describe_location(location, sources), sources)


@given(
    made_of(
        *[
            "app.py",
            ":",
            "/",
            "1",
            "2",
            "99",
            "-",
            "*",
            "0x",
            "watch",
            "exception",
            "total",
            "~",
            "..",
            "\x00",
            "C:\\",
            "::",
        ],
        " ",
    )
)
def test_a_location_means_the_same_when_written_again(sources, text):
    if location := unless_refused(locations.parse_location, text, sources):
        assert written_again(location, sources) == location


@pytest.mark.parametrize(
    "text",
    ["app.py:2", "app.py:/print/", "a::total", "* 0x1F", "watch: total", "read:a", "exception:all"],
)
def test_each_kind_of_location_can_be_written_again(sources, text):
    """Random text seldom makes these."""
    location = locations.parse_location(text, sources)
    assert written_again(location, sources) == location


@given(made_of(*COMMANDS, ":", " ", "12", "{", "}", "%", ">=", "x"))
def test_console_lines_and_breakpoint_terms(text):
    if parsed := unless_refused(parse_line, text):
        assert parsed[1] in text
    for kind in (HitCondition, LogMessage):
        if term := unless_refused(kind.parse, text):
            assert kind.parse(str(term)) == term


@given(st.sampled_from(["", "==", ">=", "<=", ">", "<", "%"]), st.integers(1, 10**17))
def test_every_hit_count_can_be_written_again(comparison, count):
    condition = HitCondition.parse(f" {comparison} {count}")
    assert HitCondition.parse(str(condition)) == condition


@given(OBJECTS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_comments_and_commas_change_no_json(project, content, encoding):
    text = json.dumps(content | {"last": "// /* ,]"}, indent=1).replace("\n", " // note\r\n/* , */")
    (project.folder / "it.json").write_text(f"{text[:-1]},}}", encoding)
    assert read_json(project.folder / "it.json") == content | {"last": "// /* ,]"}


KEYS = """name request program module args cwd env envFile python runtimeArgs stopOnEntry connect
    processId port pathMappings linux environment setupCommands mode justMyCode sourceMap"""
FIELDS = JSON | made_of("launch", "attach", "${", "}", "env:", "workspaceFolder", '"', "~", "\x00")


@pytest.mark.parametrize("kind", ["debugpy", "node", "go", "lldb", "gdb", "cppdbg", "cppvsdbg"])
@given(keys=st.dictionaries(st.sampled_from(KEYS.split()), FIELDS, max_size=4))
def test_any_configuration_is_a_launch_or_a_refusal_with_its_file(project, kind, keys):
    entry = {"type": kind, "request": "launch", "program": "app"} | keys
    file = ConfigurationFile(project.folder / "launch.json", {"configurations": [entry]})
    try:
        launch = file.launch(None, project.folder)
    except DebugError as error:
        assert "launch.json" in str(error)
    else:
        assert all(isinstance(each, str) for each in (*launch.args, *launch.env.values()))


@given(made_of("\r", "\n", "\r\n", "\b", "\t", "\x1b[31m", "\x1b[K", "\x1b]0;", "\a", "abc"), CUTS)
def test_output_reads_the_same_however_it_is_cut(text, places):
    def shown(pieces):
        output = Output(Events())
        for piece in pieces:
            output.write(piece)
        return [output.styled(line) for line in range(output.end)]

    assert shown(cut(text, places)) == shown([text])
    assert not any("\x1b" in text for line in shown([text]) for text, _ in line)


@given(st.integers(1, 30), st.lists(st.tuples(st.integers(0, 30), st.text("ab ", max_size=3))))
def test_an_anchor_follows_its_line_through_any_insertions(number, insertions):
    lines = [f"line {n}" for n in range(1, 31)]
    anchor = Anchor.at(lines, number)
    for place, text in insertions:
        lines.insert(place, text)
    assert lines[anchor.find(lines, number) - 1] == f"line {number}"
