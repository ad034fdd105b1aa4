"""What a failing run did that a passing one did not.

The first place where two runs part says little, since they part early over things that do not
matter. So this looks at tests that both runs make, and that only the failing one decides so.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from dbgtui.session.base.errors import DebugError
from dbgtui.session.past.calls import has_failed
from dbgtui.session.past.recording import Call, Event, Kind, Recording, Site
from dbgtui.session.past.rows import Rows, short

_MOST_ROWS = 15
_FEW_VALUES = 3
"""An attribute that takes more in the passing run holds data, and a new value of it is no news."""

_Where = tuple[Path, str, str]
"""By its text and not its line, so that the runs may be of slightly different sources."""


@dataclass
class Behaviour:
    branches: dict[_Where, dict[str, tuple[Event, Event | None]]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    """For each test, and each statement that came next: the last time that it did."""
    values: dict[_Where, dict[str, Event]] = field(default_factory=lambda: defaultdict(dict))
    errors: dict[tuple[_Where, str], Event] = field(default_factory=dict)

    @classmethod
    def of(cls, recording: Recording, calls: Iterable[Call]) -> "Behaviour":
        behaviour = cls()
        for call in calls:
            behaviour._add(call, [recording.events[each] for each in call.positions])
        return behaviour

    def _add(self, call: Call, events: list[Event]) -> None:
        lines = [each for each in events if each.kind == Kind.LINE]
        for line, following in zip(lines, [*lines[1:], None], strict=False):
            if line.site.kind == "test":
                taken = following if following and following.site.branch is line.site else None
                way = taken.site.text if taken else ""
                self.branches[_where(call, line.site)][way] = line, taken
        for event in events:
            if event.member.startswith(".") and not event.value.is_container:
                value = event.value.class_name or str(event.value)
                self.values[_where(call, event.site)][value] = event
        if call.error and has_failed(call) and not any(map(has_failed, call.callees[-1:])):
            self.errors[_where(call, call.function), call.error.value.class_name] = call.error


def _where(call: Call, site: Site) -> _Where:
    return site.path, call.name, site.text


def compare(recording: Recording, previous: Recording | None, rows: Rows) -> None:
    tests = [it for it in recording.calls() if it.name.rpartition(".")[2].startswith("test")]
    failed = [each for each in tests if has_failed(each)]
    passed = [each for each in tests if each.end and not has_failed(each)]
    if failed and passed:
        rows.say(f"{failed[-1].name} against the tests that passed ({len(passed)}):")
        failing = Behaviour.of(recording, recording.calls(failed[-1:]))
        passing = Behaviour.of(recording, recording.calls(passed))
    elif previous:
        rows.say("this run against the recorded run before it:")
        failing = Behaviour.of(recording, recording.calls())
        passing = Behaviour.of(previous, previous.calls())
    else:
        raise DebugError(
            "There is nothing to compare with; record a run that goes well and then one that "
            "fails, or run tests of which some pass before one fails."
        )
    found = sorted(_differences(recording, failing, passing), key=lambda it: it[:2])
    for _, _, event, site, text in found[:_MOST_ROWS]:
        rows.at(event.position, event.call, site, text)
    if not found:
        rows.say("no test went another way, and no attribute got a value of a new kind")
    elif found[_MOST_ROWS:]:
        rows.say(f"… {len(found) - _MOST_ROWS:,} more")


def _differences(
    recording: Recording, failing: Behaviour, passing: Behaviour
) -> Iterable[tuple[int, int, Event, Site, str]]:
    """Each with its rank. Within a rank the earlier comes first, as a cause precedes effects."""
    for where, ways in failing.branches.items():
        usual = passing.branches.get(where, {})
        for way in ways.keys() - usual.keys() if usual else ():
            test, taken = ways[way]
            how = f"led to line {taken.site.line}: {way}" if taken else "was false"
            is_always = not ways.keys() & usual.keys()
            yield (
                1 - is_always,
                test.position,
                test,
                test.site,
                f"{test.site.text} · only here {how}",
            )
    for where, values in failing.values.items():
        known = passing.values.get(where, {})
        for value in list(values.keys() - known.keys()) if 0 < len(known) <= _FEW_VALUES else ():
            write = values[value]
            text = f"{write.site.text} · {short(write.value)}, and there {short(', '.join(known))}"
            yield 2, write.position, write, write.site, text
    for key in failing.errors.keys() - passing.errors.keys():
        error = failing.errors[key]
        line = recording.statement_at(error.call, error.position) or error
        yield 3, error.position, error, line.site, f"{line.site.text} · raised {short(error.value)}"
