from pathlib import Path

import pytest
from textual.binding import Binding

from dbgtui.app.highlight import Highlighter
from dbgtui.app.keymap import keys_with
from dbgtui.app.widgets.answer import AnswerRows
from dbgtui.app.widgets.breakpoints import BreakpointList
from dbgtui.app.widgets.output import OutputLog
from dbgtui.app.widgets.source import SourceView
from dbgtui.app.widgets.variables import VariableTree
from dbgtui.session.base.errors import DebugError
from dbgtui.session.commands.breakpoints import set_breakpoint
from dbgtui.session.commands.command_table import COMMANDS, PDB_WORDS, parse_line
from dbgtui.session.commands.context import CommandContext


@pytest.mark.parametrize(
    ("line", "name", "argument"),
    [
        (":step 5", "step", "5"),
        (":c", "continue", ""),
        (":r", "out", ""),
        (":past", "stops", ""),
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


@pytest.mark.parametrize(
    ("typed", "meant", "repeated"),
    [
        ("n", ":next frame", ":next"),
        ("n 3", ":next 3", ":next"),
        ("cont", ":continue", ":continue"),
        ("b", ":breakpoints", ""),
        ("b 12, n in (1, 2)", ":break 12 if n in (1, 2)", ""),
        ("b app.py:/a, b/", ":break app.py:/a, b/", ""),
        ("cl", ":delete all", ""),
        ("l 3, 5", ":list 3, 5", ":list"),
    ],
)
def test_pdbs_words_become_commands(typed, meant, repeated):
    word, _, argument = typed.partition(" ")
    assert PDB_WORDS.command_line(word, argument) == meant
    assert PDB_WORDS.repetition_of(meant) == repeated


def test_no_word_of_pdbs_is_given_twice():
    words = [word for it in COMMANDS.values() if it.pdb for word in it.pdb.words.split()]
    assert len(words) == len(set(words))


def test_no_key_is_given_twice():
    keys = [key for command in COMMANDS.values() for key in command.keys]
    assert len(keys) == len(set(keys))


@pytest.mark.parametrize("pane", [AnswerRows, BreakpointList, OutputLog, SourceView, VariableTree])
def test_no_pane_has_a_commands_key(pane):
    """The command would get the key, and the pane never would."""
    declared = [binding for base in pane.__mro__ for binding in vars(base).get("BINDINGS", ())]
    own_keys = {binding.key for binding in Binding.make_bindings(declared)}
    keys = ["comma" if key == "," else key for it in COMMANDS.values() for key in it.keys]
    assert own_keys
    assert not own_keys & {binding.key for binding in Binding.make_bindings([(",".join(keys), "")])}


def test_the_setting_keys_takes_a_commands_former_name():
    keys, faults = keys_with({"past": "F2"})
    assert (keys["stops"], faults) == (["f2"], [])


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
