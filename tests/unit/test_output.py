import pytest

from dbgtui.session.base.events import Events
from dbgtui.session.execution.state.output import MAX_LINES, Output


def written(*chunks):
    output = Output(Events())
    for chunk in chunks:
        output.write(chunk)
    return output


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a\r\nb", ["a", "b"]),
        ("10%\r 5\r\n", [" 5%"]),
        ("long line\r\x1b[Kshort", ["short"]),
        ("ab\bc\td", ["ac      d"]),
        ("\x1b]0;title\x07\x1b[2J\x1b[?25lplain\x00", ["plain␀"]),
        ("\x1b[31mred\x1b[0m\n", ["red"]),
    ],
)
def test_lines_read_as_on_a_terminal_however_they_arrive(text, lines):
    for output in (written(text), written(*text)):
        assert [output.plain(index) for index in range(output.end)] == lines


def test_a_colour_lasts_until_it_is_reset():
    output = written("\x1b[1m\x1b[31mone\ntw", "o\x1b[m plain\nthree")
    assert output.styled(1) == [("two", "\x1b[1m\x1b[31m"), (" plain", "")]
    assert output.styled(2) == [("three", "")]


def test_a_flood_keeps_the_newest_lines_and_their_numbers():
    output = written("".join(f"{n}\n" for n in range(25_000)))
    assert (output.first, output.end) == (25_000 - MAX_LINES, 25_000)
    assert output.plain(24_999) == "24999"


def test_an_endless_progress_bar_stays_one_line_and_an_endless_line_is_folded():
    output = written(*(f"\r{n} of 5000" for n in range(5001)))
    assert (output.end, output.plain(0)) == (1, "5000 of 5000")
    output = written("x" * 9000)
    assert [len(output.plain(index)) for index in range(output.end)] == [4000, 4000, 1000]


def test_a_prompt_is_unread_again_only_when_it_grows():
    output = written("name? ")
    mark = output.mark
    assert not output.unread(mark)
    output.write("Bob\nhi\n")
    assert output.unread(mark) == range(2)
