"""What a report says of a race: the steps of the two threads or tasks, in their order."""

from dataclasses import replace

from dbgtui.session.explaining.chance_rows import value_written_at
from dbgtui.session.explaining.failures import Failed
from dbgtui.session.past.rows import Rows
from dbgtui.session.recording.flow.chance import entries_of_chance
from dbgtui.session.recording.flow.races import Race, races_in
from dbgtui.session.recording.run.events import Event
from dbgtui.session.recording.run.strands import strand_of


def race_in(failed: Failed) -> Race | None:
    """Return the race that bears on a failure, if there is one.

    A slice lacks a look into a cache that has found nothing, and what a pool has handed back. So if
    a failure comes by chance and nothing else explains it, a race outside the slice is a guess.
    """
    analysis, is_by_chance = failed.analysis, failed.passing is not None
    process, span, members = failed.event.process, analysis.suspicion.span, analysis.slice.members
    found = races_in(process, span, members, failed.statement, is_by_chance=is_by_chance)
    near = [race for race in found if any(analysis.closeness(event.site) for event in race.events)]
    if near or not (found and is_by_chance) or any(entries_of_chance(analysis.slice)):
        return next(iter(near), None)
    functions = {site.function for site in members}
    return replace(
        min(found, key=lambda race: race.read.site.function not in functions), is_guess=True
    )


def tell_race(race: Race, rows: Rows) -> None:
    is_missing = race.has_failed and not race.last
    steps = [(race.making, f"B made {value_written_at(race.making)}")] if race.making else []
    steps.append((race.read, "A read it too early" if is_missing else _step("A read", race.read)))
    steps.append((race.other_write, _step("B wrote", race.other_write)))
    if race.last:
        steps.append((race.last, "A failed" if race.has_failed else _step("A wrote", race.last)))
    names = [
        rows.name_of(strand_of(event), event.process) for event in (race.read, race.other_write)
    ]
    told = " · ".join(text for _, text in steps)
    doubt = " may decide it" if race.is_guess else ""
    rows.heading(f"a race of {names[0]} (A) and {names[1]} (B){doubt}: {told}")
    for event, text in steps:
        rows.of(event, text, 1)


def _step(what: str, event: Event) -> str:
    if what.endswith("wrote") and event.site.kind == "attribute":
        return f"{what} with {event.site.name}()"
    return f"{what} {'nothing' if event.site.kind == 'remove' else value_written_at(event)}"
