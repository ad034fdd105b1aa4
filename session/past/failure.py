"""The report at a failure: where the values differ, and the likeliest causes.

A statement scores higher the nearer it is in the failure's slice, the fewer passing tests have run
it, and if it differs from git's last commit.
"""

import itertools
from dataclasses import dataclass

from dbgtui.session.past.effect_rows import effect_row
from dbgtui.session.past.rows import Row, Rows, short
from dbgtui.session.past.suspicion import Suspicion, is_changed
from dbgtui.session.past.telling import Teller
from dbgtui.session.recording.flow.conditions import Decision, decision_at
from dbgtui.session.recording.flow.differences import Side, as_owner, sides_compared
from dbgtui.session.recording.flow.losses import Search
from dbgtui.session.recording.flow.omissions import Omission
from dbgtui.session.recording.flow.pieces import text_of
from dbgtui.session.recording.flow.slices import Member, Role, Slice, Wanted
from dbgtui.session.recording.flow.statement_operands import operands_read_by
from dbgtui.session.recording.run.blocks import statement_of
from dbgtui.session.recording.run.events import (
    Event,
    Moment,
    end_of_run,
    events_in,
    raising_of,
)
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import STATEMENTS, Site
from dbgtui.session.recording.run.values import plain
from dbgtui.session.recording.state.copies import key_of
from dbgtui.session.recording.state.heap import source_written_by

_MOST_SUSPECTS, _MOST_WITHOUT_MEASURE = 15, 6
_MOST_CHARACTERS = 2_600
_MOST_ORIGINS, _MOST_EFFECTS = 4, 2
_LAST_CALLS = 2
_BESIDE_THE_DIFFERENCE = 3.0
"""This distance is added to what has fed the failing statement but not the differing part."""

_WEIGHT_OF_RARITY, _WEIGHT_OF_CLOSENESS, _HALF_AS_CLOSE = 4.0, 3.0, 4.0
"""These weights were fitted to the tuning half of benchmarks/bugs/history.toml."""
_WEIGHT_OF_CHANGE = 2.0


@dataclass(frozen=True)
class Suspect:
    """A statement that may have caused the failure, with its score."""

    site: Site
    score: float
    member: Member | None
    """The member is None if the statement has run, but is not known to bear on the failure."""


class Failure:
    """A failure with its slice, from which the statements that may have caused it are ranked."""

    def __init__(self, recording: Recording, at: Moment, earlier: Recording | None = None) -> None:
        """Slice the failure at `at`, which is the innermost recorded frame."""
        self._at = at
        self.suspicion = Suspicion(recording, at, earlier)
        self._teller = Teller(self.suspicion)
        run = at.statement
        self._sides = run and sides_compared(run, at.place)
        self.slice = self._sliced(run)

    def _sliced(self, run: Event | None) -> Slice:
        found = Slice(self._at.process)
        if self._sides:
            *sides, at = self._sides
            for side in sides:
                found.add(Wanted(side.source, at, side.piece))
                for loss in self._losses(side, at):
                    found.add_decision(loss)
        if run:
            found.add_decision(Decision(run, "failed"), _BESIDE_THE_DIFFERENCE * bool(self._sides))
            # If a call should have raised, or has no result, no value leads into it.
            callees = run.call.callees(range(run.call.start, self.suspicion.span.stop), True)
            for callee in itertools.islice(callees, _LAST_CALLS):
                if last := callee.statement_at(callee.span.stop):
                    found.add_decision(Decision(last, "ran"), 2 * _BESIDE_THE_DIFFERENCE)
        return found.complete()

    def _losses(self, side: Side, at: Moment) -> list[Decision]:
        if side.lacks is None:
            return []
        return Search(at, key_of(at.process, side.lacks.value, at.place)).losses(side.source)

    def suspects(self) -> list[Suspect]:
        """Return the statements that may have caused the failure, the likeliest first."""
        suspicion, members = self.suspicion, self.slice.members
        ran = (
            [site for site in suspicion.ran if site.kind in STATEMENTS] if suspicion.measure else []
        )
        sites = (
            site for site in dict.fromkeys([*members, *ran]) if not suspicion.is_tests_own(site)
        )
        doing = (
            site for site in sites if is_changed(site) or not _only_declares(site, site in members)
        )
        found = [Suspect(site, self._score(site), members.get(site)) for site in doing]
        return sorted(found, key=lambda suspect: -suspect.score)

    def _score(self, site: Site) -> float:
        rarity = self.suspicion.rarity(self.suspicion.passes_through(site))
        rarity *= site in self.suspicion.ran
        return (
            _WEIGHT_OF_RARITY * rarity
            + _WEIGHT_OF_CLOSENESS * self.closeness(site)
            + _WEIGHT_OF_CHANGE * is_changed(site)
        )

    def closeness(self, site: Site) -> float:
        """Return 1 for a statement at the failure, and 0 for one that does not bear on it."""
        member = self.slice.members.get(site.statement)
        return 1 / (1 + member.distance / _HALF_AS_CLOSE) if member else 0

    def tell(self, rows: Rows, shown: Moment | None) -> None:
        """Write the report. `shown` is the frame that the user sees."""
        if self._sides and any(map(_is_narrowed, self._sides[:2])):
            left, right, at = self._sides
            rows.heading(f"they differ at {self._told(left, at)}, against {self._told(right, at)}")
        for at in dict.fromkeys(filter(None, (self._at, shown))):
            if statement := at.statement:
                self._tell_origins(statement, at, rows)
        self._tell_effects(rows)
        measure = self.suspicion.measure
        most = _MOST_SUSPECTS if measure else _MOST_WITHOUT_MEASURE
        suspects = self.suspects()
        if suspects:
            rows.heading(f"likeliest causes{f', judged by {measure}' if measure else ''}:")
        for index, suspect in enumerate(suspects):
            if index == most or rows.size > _MOST_CHARACTERS:
                rows.note(f"… {len(suspects) - index:,} more; ask why of a value or a line", 1)
                break
            rows.extend(self.rows_of(suspect, rows.fresh()), 1)
        if self.slice.is_cut:
            rows.note("(the search for causes ran out of time before its furthest links)")
        rows.shorten_repeats(self._teller.long_texts)

    def _tell_effects(self, rows: Rows) -> None:
        """Write the nearest effects, with any exception that a framework turned into a status."""
        if effects := list(self.slice.effects.values())[:_MOST_EFFECTS]:
            rows.heading("it rests on:")
        for effect in effects:
            rows.add(effect_row([effect], rows, 1))
            handlers = effect.calls_served() if effect.kind == "request" else ()
            if error := next((call.error for call in handlers if call.error), None):
                raised = raising_of(error)
                statement = raised.call.failed_at(raised.place) or raised
                rows.of(
                    statement, f"raised {self._teller.text(Moment.after(raised), raised.value)}", 2
                )
                return

    def _told(self, side: Side, at: Moment) -> str:
        if side.lacks:
            lacked = self._teller.text(at, side.lacks.value)
            return f"{side.label}, which lacks {'another ' * side.has_its_like}{lacked}"
        whole = text_of(side.source.value)
        if side.piece and whole:
            start, stop = side.piece.start, side.piece.stop
            return f"{as_owner(side.label)}[{start}:{stop}] = {short(repr(whole[start:stop]))}"
        return f"{side.label} = {self._teller.text(at, side.source.value)}"

    def _tell_origins(self, statement: Event, at: Moment, rows: Rows) -> None:
        """Write where each value that a statement has read came from."""
        teller = self._teller
        for trail in operands_read_by(statement, at.place)[:_MOST_ORIGINS]:
            if trail.stops and _is_tests_parameter(trail.stops[-1].event.site):
                if trail.label == "self":  # The test case is there only for its `assertEqual`.
                    continue
                rows.heading(
                    f"{trail.label} = {teller.text(at, trail.value)} comes from the test's runner"
                )
            elif trail.stops:
                own, last = rows.fresh(), trail.stops[-1]
                own.of(last.event, "", 0, ("inferred",) * trail.is_inferred)
                end: list[Row | str] = [*own.finished()]
                end += (
                    [f"{trail.relation} {listed}"]
                    if (listed := teller.listed(trail.operands))
                    else []
                )
                end += [trail.note] if trail.note else []
                text = teller.text(at, trail.value)
                rows.heading(f"{trail.label} = {text} comes from {', '.join(map(str, end))}")
                teller.tell_first_missing(trail, rows)
                teller.tell_never_set(trail, rows)
            for change in trail.alterations[:1]:
                rows.of(change.event, f"last changed {trail.label} in place", 1)

    def rows_of(self, suspect: Suspect, rows: Rows) -> Rows:
        teller, member, site = self._teller, suspect.member, suspect.site
        if member and member.decision and member.role is Role.OMITTED:
            turning = member.decision
            teller.tell_omission(
                Omission(site, turning),
                rows,
                f", since line {turning.event.site.line} {turning.in_words}",
            )
            return rows
        event = (
            member.event
            if member
            else next(events_in(self._at.process, [site], self.suspicion.span))
        )
        if member and member.decision and member.decision.outcome not in ("ran", "failed"):
            teller.tell_decision(member.decision, rows)
        elif site.kind == "test":
            teller.tell_decision(decision_at(event.call.statement_at(event.place) or event), rows)
        else:
            rows.of(event, self._outcome_of(event), 0, self.suspicion.remarks(site))
        return rows

    def _outcome_of(self, event: Event) -> str:
        """Return what a statement has made, or else what it has read."""
        run = event.call.statement_at(event.place)
        if event.value is None and event.site.kind != "store" and run:
            span = range(run.place, end_of_run(run))
            event = next(
                run.call.events(
                    run.call.sites("write", "store", "return", "yield"), span, backward=True
                ),
                event,
            )
        value = None if event.site.consumer[1] == "callee" else source_written_by(event).value
        if value and not (event.site.kind in ("call", "remove") and value == plain(None)):
            return self._teller.text(Moment(event.call, event.place + 1), value)
        listed = self._teller.listed(operands_read_by(run)) if run else ""
        return f"with {listed}" if listed else "ran"


def _is_tests_parameter(site: Site) -> bool:
    return site.kind == "parameter" and site.function.name.rpartition(".")[2].startswith("test")


def _only_declares(site: Site, is_in_slice: bool) -> bool:
    """Tell whether a statement is an import, or a definition with no default in the slice."""
    own = statement_of(site)
    keyword = own.keyword if own else ""
    return keyword in ("import", "from") or (keyword in ("def", "class") and not is_in_slice)


def _is_narrowed(side: Side) -> bool:
    return bool(side.piece or side.lacks or side.is_part)
