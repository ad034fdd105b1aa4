import pytest
from support import JOB

from dbgtui.session.backend.hits import HitCondition, LogMessage
from dbgtui.session.base.errors import DebugError
from dbgtui.session.source.locations import Function, Line, parse_location
from dbgtui.session.source.sources import Sources


@pytest.fixture
def sources(project):
    project.write("src/deep/job.py", JOB)
    project.write("a/twin.py", "x")
    project.write("b/twin.py", "x")
    project.write("C:/odd name.py", "a = 'x:/y/'\nb = 2")
    return Sources(project.folder, project.folder)


@pytest.mark.parametrize(
    ("text", "file", "line"),
    [
        ("src/deep/job.py:4", "src/deep/job.py", 4),
        ("job.py:/price * rate/", "src/deep/job.py", 4),
        (" deep/job.py:10 ", "src/deep/job.py", 10),
        ("C:/odd name.py:2", "C:/odd name.py", 2),
        ("C:/odd name.py:/x:/y//", "C:/odd name.py", 1),
    ],
)
def test_lines(sources, text, file, line):
    assert parse_location(text, sources) == Line(sources.workspace / file, line)


def test_functions(sources):
    assert parse_location("Order.total", sources) == Function("Order.total")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("job.py:0", "choose one from 1 to 10"),
        ("job.py:/acc/", "is on lines 2, 4, 5"),
        ("job.py:/nothing/", "No line of src/deep/job.py holds"),
        ("job.py", "needs a line"),
        ("twin.py:1", "name one of a/twin.py, b/twin.py"),
        ("gone.py:1", "There is no file gone.py"),
        ("12", "is not a location"),
    ],
)
def test_faulty_locations(sources, text, complaint):
    with pytest.raises(DebugError, match=complaint):
        parse_location(text, sources)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("odd.py", "# coding: latin-1\né\x0c\nend\n".encode("latin-1")),
        ("odd.py", "# coding: utf-8\r\né\x0c\r\nend".encode("utf-8-sig")),
        ("odd.c", "#\né\x0c\nend\n".encode("utf-16")),
    ],
)
def test_source_lines_are_numbered_as_compilers_do(sources, name, data):
    path = sources.workspace / name
    path.write_bytes(data)
    assert sources.lines(path)[1:] == ("é\x0c", "end")


@pytest.mark.parametrize("text", ["0", "%0", "often", "3 4", "-1"])
def test_faulty_hit_conditions(text):
    with pytest.raises(DebugError, match="not a hit count"):
        HitCondition.parse(text)


def test_an_unclosed_brace_in_a_log_message():
    with pytest.raises(DebugError, match="close it"):
        LogMessage.parse("x is {x")
