"""Values that pytest has passed to a test or a fixture, which it finds by the parameter's name."""

from collections.abc import Iterator

from dbgtui.session.recording.flow.parameters import default_of
from dbgtui.session.recording.flow.special_methods import short_name
from dbgtui.session.recording.run.events import Event, events_in
from dbgtui.session.recording.run.sites import RESULTS, Site
from dbgtui.session.recording.run.tests import unfinished_test
from dbgtui.session.recording.state.births import maker_of
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.state.heap import Arguments, held_by, item_of, pass_over
from dbgtui.session.recording.state.sources import Derived, Source
from dbgtui.session.recording.state.uses import Use


def given_by_pytest(parameter: Event) -> Source | None:
    """Return the source of a parameter of the running test or of a fixture, and of no other."""
    test, function = unfinished_test(parameter.process, parameter.place), parameter.call.function
    if test is None or parameter.value is None:
        return None
    is_test = test.id.partition("[")[0].endswith(f"::{short_name(function)}")
    if not (is_test or _is_fixture(function)):
        return None
    definition = function.linked("definition")
    if definition and definition.operand(f"={parameter.site.name}"):
        return default_of(parameter, None)  # pytest passes nothing for such a parameter.
    return _from_parametrize(parameter) or _from_fixture(parameter, test.span)


def _decorators_of(function: Site) -> Iterator[Site]:
    definition = function.linked("definition")
    operands = definition.operands if definition else ()
    return (site for label, site in operands if label == "decorator")


def _is_fixture(function: Site) -> bool:
    return any("fixture" in decorator.text for decorator in _decorators_of(function))


def _from_fixture(parameter: Event, test: range) -> Source | None:
    """Return the last result of a fixture of the parameter's name, if that is its value."""
    process, name, value = parameter.process, parameter.site.name, parameter.value
    named = (it for it in process.functions_near(name) if short_name(it) == name)
    fixtures = filter(_is_fixture, named)
    sites = [site for it in fixtures for site in it.file.sites_in(it) if site.kind in RESULTS]
    result = next(events_in(process, sites, range(parameter.place)), None)
    if not (result and value and value.is_same(result.value)):
        return None
    # A result from before this test may belong to another fixture than the one that it has used.
    return Source.written(result).inferred(not value.number and result.place not in test)


def _from_parametrize(parameter: Event) -> Source | None:
    """Return the case that has the parameter's value, since a test's id does not tell which."""
    process, name, value = parameter.process, parameter.site.name, parameter.value
    function = parameter.call.function
    around = function.enclosing.function if function.enclosing else function
    decorators = (
        *_decorators_of(function),
        *(_decorators_of(around) if around.style == "class" else ()),
    )
    for site in (decorator for decorator in decorators if decorator.name == "parametrize"):
        event = next(events_in(process, [site], range(parameter.place)), None)
        mark = event and Use.of(event)
        cases = mark and Arguments(mark).get(1, "argvalues")
        if not (mark and cases and value and name in (names := _names_in(mark, 0, "argnames"))):
            continue
        if _is_indirect(mark, name):
            return None
        given = cases.origin.end if isinstance(cases.origin, Use) else mark.end
        rows = pass_over(cases, mark, given).all() or []
        cells = filter(None, (_cell_of(row, names, name, mark) for row in rows))
        fitting = [cell for cell in cells if value.is_same(cell.value)]
        found = fitting[0] if fitting else Source(value, Derived([cases], is_part=True))
        return Source(value, found, event, len(fitting) != 1, f"passes {name}")
    return None


def _is_indirect(mark: Use, name: str) -> bool:
    """Tell whether a case goes to the fixture of that name, and not to the test."""
    given = Arguments(mark).get(2, "indirect")
    if given and given.value and given.value.is_plain:
        return bool(given.value.data)
    return name in _names_in(mark, 2, "indirect")


def _names_in(mark: Use, index: int, keyword: str) -> list[str]:
    given = Arguments(mark).get(index, keyword)
    if given and given.value and isinstance(given.value.data, str):
        return given.value.data.replace(",", " ").split()
    listed = copy_of(mark.process, given and given.value, mark.end)
    return [name.data for name in listed.items if name] if listed else []


def _cell_of(row: Source, names: list[str], name: str, mark: Use) -> Source | None:
    birth, column = copy_of(mark.process, row.value, mark.end), names.index(name)
    if birth and birth.kind.name == "ParameterSet":
        return (made := maker_of(birth)) and Arguments(made).get(column)
    given = Arguments(mark).get(0, "argnames")
    if len(names) == 1 and given and given.value and given.value.is_plain:
        return row  # One name that is not in a list takes the whole case.
    return held_by(item_of(mark.process, row.value, column, mark.end), row)
