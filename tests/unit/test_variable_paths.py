"""The one grammar of paths, checked against paths that are built from known parts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dbgtui.session.base.variable_paths import as_python_lists, first_part, parse_path, path_at_end

NAMES = st.from_regex(r"[a-z_][a-z0-9_]{0,5}", fullmatch=True)
KEYS = st.one_of(st.integers(), st.text("a]['\"\\.-> é"), st.tuples(st.integers(), st.text("])'")))
STEPS = st.lists(st.one_of(NAMES.map(".{}".format), KEYS.map("[{!r}]".format)), max_size=4)


@given(NAMES, STEPS)
def test_a_path_falls_into_the_parts_that_it_was_made_of(name, steps):
    path = name + "".join(steps)
    assert parse_path(path) == (name, steps)
    assert first_part(path) == name
    if not any(step.startswith("[(") for step in steps):
        assert path_at_end(f"total = f(1) + {path}") == path


@pytest.mark.parametrize("line", ["rows[next(it)].total", "rows[i++].total", "f().total"])
def test_a_path_in_a_line_stops_short_of_what_would_run_code(line):
    assert path_at_end(line) == "total"


@pytest.mark.parametrize("text", ["", "f()", "a + b", "a[", "a[]", "1.5", "a..b", 'd["a]'])
def test_other_expressions_are_no_paths(text):
    assert parse_path(text) is None


@pytest.mark.parametrize(
    ("typed", "listed"),
    [
        ('["a]b"]', "['a]b']"),
        ("[ 3 ]", "[3]"),
        ("""["it's"]""", """["it's"]"""),
        ("[key]", "[key]"),
    ],
)
def test_an_item_is_spelled_as_python_lists_it(typed, listed):
    assert as_python_lists(typed) == listed
