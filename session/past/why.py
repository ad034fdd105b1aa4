"""From a value back to where it was made, and on through what it was made from, as a tree."""

from collections import deque
from dataclasses import dataclass, field

from dbgtui.session.base.errors import DebugError
from dbgtui.session.past.rows import Row, Rows, short
from dbgtui.session.recording.flow.paths import find_path
from dbgtui.session.recording.flow.trails import Trail, operands_read_by, trail_from
from dbgtui.session.recording.run.events import Event, Moment
from dbgtui.session.recording.state.showing import text_at

_MOST_ROWS = 40
_MOST_STEPS = 60
_DEEPEST = 6
_MOST_OPERANDS = 6


@dataclass
class _Branch:
    trail: Trail
    depth: int
    branches: list["_Branch"] = field(default_factory=list)
    is_cut: bool = False


def why(at: Moment, path: str, rows: Rows) -> None:
    source = find_path(at, path).source
    if source is None:
        raise DebugError(f"There was no {path} then; check the name, or ask at another position.")
    rows.heading(f"{path} = {short(text_at(at, source.value))}")
    root = _grown(trail_from(source, at))
    _tell(root, rows)
    if _is_cut(root):
        rows.note("(… marks where more is left out; go to that row, and ask there)")


def _grown(trail: Trail) -> _Branch:
    """The nearest operands come first, until the rows are used up."""
    root, room = _Branch(trail, 0), _MOST_ROWS - len(trail.stops)
    waiting, told = deque([root]), {trail.key}
    while waiting:
        branch = waiting.popleft()
        operands = [each for each in branch.trail.operands if each.stops or each.note]
        depth = branch.depth + (len(operands) > 1)
        for operand in operands[:_MOST_OPERANDS]:
            if operand.key in told:
                continue
            if room <= 0 or depth > _DEEPEST:
                branch.is_cut = True
                break
            told.add(operand.key)
            room -= min(len(operand.stops), _MOST_STEPS) + 1
            branch.branches.append(_Branch(operand, depth))
            waiting.append(branch.branches[-1])
    return root


def _is_cut(branch: _Branch) -> bool:
    return branch.is_cut or any(map(_is_cut, branch.branches))


def _tell(branch: _Branch, rows: Rows) -> None:
    trail, depth = branch.trail, branch.depth
    stops = trail.stops
    for index, stop in enumerate(stops):
        if len(stops) > _MOST_STEPS and _MOST_STEPS // 2 <= index < len(stops) - _MOST_STEPS // 2:
            if index == _MOST_STEPS // 2:
                rows.note(f"… {len(stops) - _MOST_STEPS:,} more steps that hand it on", depth)
            continue
        name = stop.verb or (trail.label if not index else "")
        text = short(text_at(Moment(stop.event.call, stop.event.place + 1), stop.value))
        remarks = ("inferred",) if stop.is_inferred else ()
        rows.of(stop.event, f"{name} = {text}" if name else text, depth, remarks)
    if trail.note:
        about = f"{trail.label}: " if trail.label and not stops else ""
        rows.note(
            f"({'unknown: ' if trail.is_unknown else ''}{about}{trail.note})", depth + bool(stops)
        )
    if listed := _listed(trail.operands):
        doubt = " (inferred)" if trail.ends_inferred else ""
        rows.note(f"{trail.relation} {listed}{doubt}{' …' if branch.is_cut else ''}", depth + 1)
    if listed := _listed(trail.deciders):
        rows.note(f"chosen by {listed}", depth + 1)
    if not depth and stops and (test := stops[-1].event.site.statement.linked("branch")):
        tested = stops[-1].event.call.last_of(test, stops[-1].event.place)
        rows.note(f"after the test at {rows.place(test)} · {test.text}", 1)
        if tested and (listed := _listed(operands_read_by(tested))):
            rows.note(f"with {listed}", 1)
    for each in branch.branches:
        _tell(each, rows)


def _listed(operands: list[Trail]) -> str:
    texts = (f"{it.label} = {short(text_at(it.at, it.value))}" for it in operands)
    distinct = list(dict.fromkeys(texts))
    more = ["…"] if distinct[_MOST_OPERANDS:] else []
    return "; ".join([*distinct[:_MOST_OPERANDS], *more])


def origins(statement: Event, at: Moment, rows: Rows) -> None:
    """For each value that a statement has read, the end of its trail."""
    for trail in operands_read_by(statement, at.place)[:_MOST_OPERANDS]:
        if trail.stops:
            own, last = rows.fresh(), trail.stops[-1]
            own.of(
                last.event,
                short(text_at(at, last.value)),
                0,
                ("inferred",) if trail.is_inferred else (),
            )
            end: list[Row | str] = [*own.finished()]
            end += [f"{trail.relation} {listed}"] if (listed := _listed(trail.operands)) else []
            end += [trail.note] if trail.note else []
            text = short(text_at(at, trail.value))
            rows.heading(f"{trail.label} = {text} comes from {', '.join(map(str, end))}")
