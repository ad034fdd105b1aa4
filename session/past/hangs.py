"""Why a run did not go on: who waited for whom, and which loop did not end."""

from dbgtui.session.past.rows import Rows, short
from dbgtui.session.past.suspicion import Suspicion
from dbgtui.session.past.tree import Tree
from dbgtui.session.recording.flow.conditions import Decision
from dbgtui.session.recording.flow.omissions import turnings_from_exits
from dbgtui.session.recording.flow.waits import Standing, blocker_of, standings
from dbgtui.session.recording.run.events import Event, Moment
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.strands import Strand
from dbgtui.session.recording.state.showing import text_at

_MOST_STRANDS = 8


def tell_hang(recording: Recording, position: int, rows: Rows) -> Event | None:
    """Write what each thread and task was doing, and return the most telling event."""
    first = None
    for process in recording.processes:
        before = process.log.place_of(position)
        everyone = standings(process, before) if process.files and before else []
        if everyone:
            told = _tell_process(recording, process, everyone, before, rows)
            first = first or told
    return first


def _tell_process(
    recording: Recording, process: Process, everyone: list[Standing], before: int, rows: Rows
) -> Event:
    blockers = {standing.strand: blocker_of(standing, everyone, before) for standing in everyone}
    waits_for = {strand: blocker[0] for strand, blocker in blockers.items() if blocker}
    cycle = _cycle_in(waits_for)
    if cycle:
        names = [rows.name_of(strand, process) for strand in (*cycle, cycle[0])]
        circle = "itself" if len(cycle) == 1 else ", which waits for ".join(names[1:])
        rows.heading(f"deadlock: {names[0]} waits for {circle}")
    ranked = sorted(
        everyone,
        key=lambda standing: (
            standing.strand not in cycle,
            not standing.loop,
            not standing.awaited,
        ),
    )
    for standing in ranked[:_MOST_STRANDS]:
        run = standing.last.call.statement_at(standing.last.place) or standing.last
        if standing.loop and not (standing.awaited and blockers[standing.strand]):
            _tell_loop(recording, standing, standing.loop, rows)
        elif awaited := standing.awaited:
            text = short(text_at(Moment(awaited.call, before), awaited.value))
            rows.of(run, f"waits for {awaited.site.text} = {text}")
            _tell_blocker(standing, blockers[standing.strand], everyone, rows)
        else:
            rows.of(run, "is under way")
    if ranked[_MOST_STRANDS:]:
        rows.note(f"… {len(ranked) - _MOST_STRANDS:,} more threads and tasks")
    return ranked[0].loop or ranked[0].last


def _tell_blocker(
    waiter: Standing,
    blocker: tuple[Strand, Event | None] | None,
    everyone: list[Standing],
    rows: Rows,
) -> None:
    if blocker is None:
        return
    strand, taking = blocker
    name = rows.name_of(strand, waiter.last.process)
    has_ended = all(strand != standing.strand for standing in everyone)
    if taking:
        rows.of(taking, f"took it here{', and has ended' if has_ended else ''}", 1)
    else:
        rows.note(f"that is {name}", 1)


def _tell_loop(recording: Recording, standing: Standing, test: Event, rows: Rows) -> None:
    """Write a loop's last round but one, since the last may be cut off inside the condition."""
    test = test.call.last_of(test.site, test.place) or test
    rows.heading(f"this loop has not ended after {standing.rounds:,} rounds:")
    tree = Tree(rows, Suspicion(recording, Moment.after(test)))
    exits = turnings_from_exits(test)
    tree.tell([Decision(test, "true"), *exits])


def _cycle_in(waits_for: dict[Strand, Strand]) -> list[Strand]:
    for start in waits_for:
        path = [start]
        while (following := waits_for.get(path[-1])) and following not in path:
            path.append(following)
        if following == start:
            return path
    return []
