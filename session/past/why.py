"""The answers to why, about a value, a line or a printed text."""

import itertools
from dataclasses import dataclass

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.text import plural
from dbgtui.session.past.absences import about_libraries, no_code_at
from dbgtui.session.past.routes import sites_at
from dbgtui.session.past.rows import Rows, short
from dbgtui.session.past.suspicion import Suspicion
from dbgtui.session.past.telling import Cause
from dbgtui.session.past.tree import MOST_ROWS, Tree, tests_before
from dbgtui.session.recording.flow.conditions import (
    Decision,
    closest_approach,
    decision_at,
    guard_of,
)
from dbgtui.session.recording.flow.losses import Search
from dbgtui.session.recording.flow.paths import Slot
from dbgtui.session.recording.flow.printing import Printing, printings_of
from dbgtui.session.recording.flow.subjects import (
    Missing,
    Subject,
    Unset,
    refuse_if_maybe_there,
    subject_of,
)
from dbgtui.session.recording.flow.trails import label_of, trail_from
from dbgtui.session.recording.run.blocks import statement_of
from dbgtui.session.recording.run.events import Event, Moment, end_of_run, events_in
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.recording import Recording, places_in
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.state.readings import Reading, oldest
from dbgtui.session.recording.state.showing import Writer
from dbgtui.session.recording.state.uses import callee_of
from dbgtui.session.source.locations import Line, Location

_MOST_TURNINGS = 3
_SAMPLED_TURNINGS = 20
_MOST_CALLERS = 3
_DEEPEST_CALLER = 4
_MOST_GUARDS = 6


@dataclass(frozen=True)
class Why:
    recording: Recording
    rows: Rows
    earlier: Recording | None = None
    """`earlier` is a run that has gone well, against which statements are ranked."""
    depth: int | None = None

    def _tree(self, at: Moment) -> Tree:
        return Tree(self.rows, Suspicion(self.recording, at, self.earlier), self.depth)

    def of_value(self, at: Moment, text: str) -> None:
        subject = subject_of(at, text)
        if isinstance(subject, Missing):
            self._of_missing(subject, at, text)
        elif isinstance(subject, Unset):
            self.rows.heading(f"{text} is not set")
            self._tree(at).tell([*subject.causes])
        else:
            self._of_subject(subject, at, text)

    def _of_missing(self, missing: Missing, at: Moment, text: str) -> None:
        search = Search(at, missing.slot.key)
        losses = search.losses(missing.container.source, missing.container.place)
        if not losses:
            refuse_if_maybe_there(missing, at, text)
            raise DebugError(
                f"There was no {text} then, and the search for its loss was cut short, since "
                "there are too many rounds; use trace with past=true and a condition."
                if search.is_cut
                else f"There was no {text} then, and no filter or removal is known to have lost "
                "it; check it, or ask why of the container."
            )
        unless = ", unless its __eq__ takes another for it" if missing.has_own_equality else ""
        doubt = _doubt_about(missing.slot, at)
        self.rows.heading(f"{short(missing.name)} is missing{unless}{doubt}")
        self._tree(at).tell([*losses])

    def _of_subject(self, subject: Subject, at: Moment, text: str) -> None:
        trail = trail_from(
            subject.source,
            subject.at,
            piece=subject.piece,
            place=subject.place,
            is_asked_about=True,
        )
        tree = self._tree(at)
        shown = tree.teller.text(subject.at, trail.value, subject.piece)
        if subject.holder:
            self.rows.heading(f"{shown} is there{_doubt_about(subject.holder, at)}")
        else:
            writer = Writer(subject.at)
            writer.text(Reading(trail.value))
            slot = subject.place if isinstance(subject.place, Slot) else None
            seen = oldest(writer.seen, slot.last_seen(subject.at.place) if slot else None)
            self.rows.heading(f"{text} = {shown}{_last_seen(seen, at)}")
        tree.teller.tell_first_missing(trail, self.rows)
        tree.tell([trail])

    def of_output(self, text: str, before: int, later_copies: int) -> None:
        for printed in printings_of(self.recording, text, before, later_copies):
            self._of_printing(printed)

    def _of_printing(self, printed: Printing) -> None:
        run, trails = printed.run, []
        for source, piece in printed.operands:
            trail = trail_from(source, printed.at, label_of(source), piece, is_asked_about=True)
            trails += [trail] if trail.has_a_past else trail.operands
        tree = self._tree(Moment.after(run))
        self.rows.of(run, f"printed {short(repr(printed.text))}")
        if listed := tree.teller.listed(trails):
            self.rows.note(f"made from {listed}", 1)
        tree.tell([*trails, *tests_before([run])])

    def of_name(self, name: str, line: Location, at: Moment | None, before: int) -> None:
        """Explain a name on a line, in the frame if that has the line, or else as it last ran."""
        if at and any(site.function is at.call.function for site in sites_at(at.process, line)):
            self.of_value(at, name)
            return
        runs = self.recording.events(
            lambda process: sites_at(process, line), range(before), backward=True
        )
        if run := next(runs, None):
            end = min(end_of_run(run), run.process.log.place_of(before))
            self.of_value(Moment(run.call, end), name)
        else:
            self.of_line(line, before)

    def of_line(self, location: Location, before: int) -> None:
        """Explain why a line last ran before a position, or why it has not run."""
        recording = self.recording
        found = [
            (process, site)
            for process in recording.processes
            for site in sites_at(process, location)
        ]
        if not found:
            self._of_unloaded(location)
            return
        runs = recording.events(
            lambda process: sites_at(process, location), range(before), backward=True
        )
        process, site = found[0]
        span = range(process.log.place_of(before))
        if run := next(runs, None):
            count = sum(
                recording.counts(own, places_in(own, range(run.position + 1))).get(site, 0)
                for own, site in found
            )
            at_least = "at least " if run.process.log.has_gap(0, run.place) else ""
            times = f"{at_least}{plural(count, 'time')}"
            self.rows.heading(f"{self.rows.place(run.site)} ran {times}, last here:")
            outcome = f", and {decision_at(run).in_words}" if run.site.kind == "test" else ""
            self.rows.of(run, f"ran{outcome}")
            self._tree(Moment.after(run)).tell(_reasons_for(run))
            return
        line = f"{self.rows.place(site)} · {site.text}"
        if process.log.has_dropped(0, span.stop):
            self.rows.heading(
                f"{line} · has no run in the recording, and may have had one in its gap"
            )
            return
        so_far = "had not run by then" if before < recording.end else "never ran"
        self.rows.heading(f"{line} · {so_far}{self._during}")
        self._why_not(process, site, span, 0, set())

    @property
    def _during(self) -> str:
        """Return the words that limit a "never" to what has been recorded."""
        return f" during {', '.join(names)}" if (names := self.recording.only_in) else ""

    def _of_unloaded(self, location: Location) -> None:
        recording = self.recording
        paths = {file.path for process in recording.processes for file in process.files}
        if not isinstance(location, Line) or location.path in paths:
            raise DebugError(no_code_at(recording, location))
        path = location.path
        for process in recording.processes:
            if skipped := next(
                (module for module in process.unrecorded if module.path == path), None
            ):
                raise DebugError(f"{path.name} is not recorded, since {skipped.reason}.")
        if "site-packages" in path.parts or "lib" in path.parts:
            raise DebugError(f"No recorded code is there. {about_libraries(recording)}")
        self.rows.heading(
            f"{path.name}:{location.line} never ran, since its module was never imported"
        )
        name = path.parent.name if path.stem == "__init__" else path.stem
        for process in recording.processes:
            imports = [
                site for file in process.files for site in file.sites if _imports(site, name)
            ]
            self._of_callers(process, imports, range(process.log.end), 0, set(), "imports it")

    def _why_not(
        self, process: Process, site: Site, span: range, depth: int, seen: set[Site]
    ) -> None:
        function, own = site.function, statement_of(site)
        turnings = closest_approach(own, process, span) if own else []
        if turnings:
            tree = self._tree(Moment.after(turnings[0].event))
            distinct = {
                tree.teller.listed(tree.teller.operands_of(turning)): turning
                for turning in turnings[:_SAMPLED_TURNINGS]
            }
            tree.tell([*itertools.islice(distinct.values(), _MOST_TURNINGS)], depth)
            if len(turnings) > min(len(distinct), _MOST_TURNINGS):
                self.rows.note(
                    f"(the run turned away there {len(turnings):,} times or more)", depth
                )
            return
        if next(events_in(process, [function], span), None):
            self.rows.note(f"{function.name} has begun, and has not got there", depth)
            return
        never = "was never called"
        if "suspends" in function.facts:  # A call makes only a coroutine or a generator.
            never += f", or never {'awaited' if 'is_async' in function.facts else 'iterated'}"
        self.rows.note(f"{function.name} {never}{self._during}", depth)
        definition = function.linked("definition")
        if definition and not next(events_in(process, [definition.statement], span), None):
            self._of_callers(process, [definition], span, depth, seen, "defines it")
            return
        owner, _, name = function.name.rpartition(".")
        name = owner.rpartition(".")[2] if name in ("__init__", "__new__") else name
        users = process.sites_named(name, ("read", "local", "attribute"))
        others = {site: _use_of_namesake(process, site, function, span) for site in users}
        for event in itertools.islice(filter(None, others.values()), _MOST_CALLERS):
            self.rows.of(event, "got another function of that name", depth + 1)
        users = [site for site, other in others.items() if other is None]
        if not (self._of_callers(process, users, span, depth, seen, "names it") or others):
            self.rows.note(f"(no recorded expression names {name})", depth + 1)

    def _of_callers(
        self,
        process: Process,
        sites: list[Site],
        span: range,
        depth: int,
        seen: set[Site],
        verb: str,
    ) -> bool:
        """Write whether each of some statements has run, and return whether there are any."""
        statements = list(dict.fromkeys(site.statement for site in sites))
        for site in [statement for statement in statements if statement not in seen][
            :_MOST_CALLERS
        ]:
            seen.add(site)
            if run := next(events_in(process, [site], span), None):
                own = [it.entry_site for it in sites if it.statement is site]
                is_skipped = all(own) and not any(events_in(process, [*filter(None, own)], span))
                outcome = "but that part was never evaluated" if is_skipped else "and ran"
                self.rows.of(run, f"{verb}, {outcome}", depth + 1)
                continue
            self.rows.note(
                f"{self.rows.place(site)} · {site.text} · {verb}, and never ran{self._during}",
                depth + 1,
            )
            if depth < _DEEPEST_CALLER and len(self.rows) < MOST_ROWS:
                self._why_not(process, site, span, depth + 2, seen)
        return bool(statements)


def _use_of_namesake(process: Process, name: Site, function: Site, span: range) -> Event | None:
    """Return a name's last use, if that has got a redefinition or an override of a function."""
    last = next(events_in(process, [name.entry_site or name], span), None)
    got = last.value and callee_of(process, last.value, None, last.place).function if last else None
    is_namesake = got and got.name.rpartition(".")[2] == function.name.rpartition(".")[2]
    return last if is_namesake and got is not function else None


def _doubt_about(slot: Slot, at: Moment) -> str:
    return _last_seen(slot.last_seen(at.place), at)


def _last_seen(seen: int | None, at: Moment) -> str:
    return "" if seen is None else f" (last seen @{at.process.log.position_of(seen)})"


def _imports(site: Site, name: str) -> bool:
    return site.kind == "import" and name in f"{site.facts['module']}.{site.name}".split(".")


def _reasons_for(run: Event) -> list[Cause]:
    """Return the decisions and the calls on the way to a run, the nearest first."""
    found: list[Cause] = []
    while len(found) < _MOST_GUARDS:
        caller = Moment.after(run).caller
        calling = caller and caller.statement
        decision = guard_of(run) or (calling and Decision(calling, f"called {run.call.name}"))
        if decision is None:
            break
        found.append(decision)
        run = decision.event
    return found
