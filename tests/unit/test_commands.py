from pathlib import Path

import pytest

from dbgtui.app.highlight import Highlighter
from dbgtui.session.base.errors import DebugError
from dbgtui.session.commands.breakpoints import set_breakpoint
from dbgtui.session.commands.command_table import COMMANDS, parse_line
from dbgtui.session.commands.context import CommandContext


@pytest.mark.parametrize(
    ("line", "name", "argument"),
    [
        (":step 5", "step", "5"),
        (":c", "continue", ""),
        (":r", "out", ""),
        (":p", "pause", ""),
        (":p r", "print", "r"),
        (":d 1", "down", "1"),
        (":b 3 if x", "break", "3 if x"),
        ("break app.py:3", "break", "app.py:3"),
        ("launch ./app.py", "launch", "./app.py"),
        ("step", "print", "step"),
        ("step + 5", "print", "step + 5"),
        ("frame is None", "print", "frame is None"),
        ("next (items)", "print", "next (items)"),
        ("out = 3", "print", "out = 3"),
    ],
)
def test_a_line_is_a_command_only_when_it_cannot_be_an_expression(line, name, argument):
    assert parse_line(line) == (COMMANDS[name], argument)


def test_no_key_is_given_twice():
    keys = [key for command in COMMANDS.values() for key in command.keys]
    assert len(keys) == len(set(keys))


async def test_colours_that_were_guessed_inside_a_long_string_are_corrected():
    lines = ["x = '''", *["def f(): pass"] * 1000, "'''"]
    highlighter = Highlighter(Path("long.py"), lines)
    assert highlighter.spans(900)[0] == ("def", "keyword")
    assert highlighter.needs_catching_up()
    await highlighter.catch_up()
    assert {ink for _, ink in highlighter.spans(900)} == {"string"}


def test_an_argument_is_not_dropped():
    with pytest.raises(DebugError, match="takes nothing more"):
        parse_line(":continue 3")


@pytest.mark.parametrize(
    ("terms", "condition", "hits", "message"),
    [
        ("if n > 1 hit %2 log n is {n}", "n > 1", "%2", "n is {n}"),
        ("log n is {n} if n > 1", "n > 1", None, "n is {n}"),
        ("log {1 if n else 2} hit 3 if log", "log", "3", "{1 if n else 2}"),
        ("if (1 if n else 0) log it's a hit now", "(1 if n else 0)", None, "it's a hit now"),
        ("if s == ' log '", "s == ' log '", None, None),
    ],
)
async def test_a_breakpoints_terms_come_in_any_order(
    project, session, terms, condition, hits, message
):
    project.write("app.py", "n = 1")
    await set_breakpoint(CommandContext(session, None, None), f"app.py:1 {terms}")
    [added] = session.breakpoints
    spec = added.spec
    assert (spec.condition, str(spec.hit_condition)) == (condition, str(hits))
    assert (spec.log_message and spec.log_message.template) == message
