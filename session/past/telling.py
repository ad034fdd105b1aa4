"""The rows for one cause: a value's trail, a decision, or a write that did not run."""

from dbgtui.session.past.effect_rows import effect_row
from dbgtui.session.past.rows import Row, Rows, Style, short
from dbgtui.session.past.suspicion import Suspicion
from dbgtui.session.recording.flow.conditions import Decision
from dbgtui.session.recording.flow.missing_values import first_with_missing, has_missing, missing_in
from dbgtui.session.recording.flow.omissions import Omission, place_read_by, stores_never_called
from dbgtui.session.recording.flow.paths import Slot
from dbgtui.session.recording.flow.pieces import text_of
from dbgtui.session.recording.flow.statement_operands import operands_read_by
from dbgtui.session.recording.flow.trails import AN_ITEM, Stop, Trail, trail_from
from dbgtui.session.recording.run.events import Call, Event, Moment
from dbgtui.session.recording.run.tests import test_at
from dbgtui.session.recording.run.values import Kind, Value, plain
from dbgtui.session.recording.state.showing import text_at
from dbgtui.session.recording.state.sources import Source

_MOST_LISTED = 6
_MOST_UNCALLED = 2
_STOPS_AT_EACH_END = 3
_MOST_UNFOLDED = 60
_LONG_TEXT = 40
_DEEPEST_STACK = 100

Cause = Trail | Decision | Omission


class Teller:
    """A writer of the rows for causes, which notes long values so that repeats can be cut."""

    def __init__(self, suspicion: Suspicion, *, folds: bool = True) -> None:
        self._suspicion = suspicion
        self._at_each_end = _STOPS_AT_EACH_END if folds else _MOST_UNFOLDED // 2
        self._operands: dict[Event, list[Trail]] = {}
        self.long_texts: set[str] = set()

    def text(self, at: Moment, value: Value | None, piece: range | None = None) -> str:
        whole = text_of(value)
        if piece and whole and len(piece) < len(whole):
            return f"{short(repr(whole[piece.start : piece.stop]))} in {self.text(at, value)}"
        text = short(text_at(at, value))
        is_long = len(text) > _LONG_TEXT and not (value and value.kind is Kind.EVERYDAY)
        self.long_texts |= {text} if is_long else set()
        return text

    def listed(self, operands: list[Trail]) -> str:
        texts = (
            f"{trail.label} = {self.text(trail.at, trail.value, trail.piece)}" for trail in operands
        )
        distinct = list(dict.fromkeys(texts))
        more = ["…"] if distinct[_MOST_LISTED:] else []
        return "; ".join([*distinct[:_MOST_LISTED], *more])

    def operands_of(self, decision: Decision) -> list[Trail]:
        event = decision.event
        if decision.outcome.startswith("called "):
            return []
        if event not in self._operands:
            run = event.call.statement_at(event.place)
            taken = event.site.operand("") if event.site.kind == "write" else None
            if taken and taken.kind == "next":  # A loop's variable stands for its round.
                own = trail_from(Source.written(event), Moment.after(event), event.site.name)
                del own.stops[:1]
                self._operands[event] = [own]
            else:
                self._operands[event] = operands_read_by(run) if run else []
        return self._operands[event]

    def rows_of(self, cause: Cause, rows: Rows) -> Rows:
        if isinstance(cause, Trail):
            self._tell_trail(cause, rows)
        elif isinstance(cause, Decision):
            self.tell_decision(cause, rows)
        else:
            self.tell_omission(cause, rows)
            self.tell_decision(cause.turning, rows, depth=1)
        return rows

    def tell_omission(self, omission: Omission, rows: Rows, more: str = "") -> None:
        site, event = omission.site.statement, omission.turning.event
        place, remarks = rows.place(site), self._suspicion.remarks(site)
        missed = "did not run that time" if site in self._suspicion.ran else "did not run"
        missed = "did not finish" if event.site is site else missed
        rows.add(
            Row(
                Style.EVENT,
                missed + more,
                0,
                event.position,
                site.function.name,
                place,
                site.text,
                remarks,
                site,
            )
        )

    def tell_decision(self, decision: Decision, rows: Rows, depth: int = 0) -> None:
        text, avoided = decision.outcome, decision.avoided
        text += f", so no {avoided.keyword} at line {avoided.site.line}" if avoided else ""
        if listed := self.listed(self.operands_of(decision)):
            text += f", with {listed}"
        remarks = self._suspicion.remarks(decision.event.site, decision)
        rows.of(decision.event, text, depth, ("inferred",) * decision.is_inferred + remarks)

    def _tell_trail(self, trail: Trail, rows: Rows) -> None:
        stops, end, folded = trail.stops_and_alterations, self._at_each_end, 0
        later = trail.at.call
        for index, stop in enumerate(stops):
            remarks = ("inferred",) * stop.is_inferred + _earlier_call(stop.event, later)
            remarks += ("by code that is not recorded",) * stop.is_unrecorded
            suspect = self._suspicion.remarks(stop.event.site)
            later = stop.event.call
            is_plain = not (remarks or stop.outcome or (suspect and len(stops) <= _MOST_UNFOLDED))
            if end <= index < len(stops) - end and len(stops) > 2 * end + 1 and is_plain:
                folded += 1
                continue
            if folded:
                rows.note(f"… {folded:,} more steps that hand it on")
            folded = 0
            rows.of(
                stop.event,
                self._of_stop(stop, "" if index or trail.label == AN_ITEM else trail.label),
                0,
                remarks + suspect,
            )
        self.tell_never_set(trail, rows)
        if trail.parts.is_cut:
            count = len(trail.parts.found)
            rows.note(f"(changes inside it were looked for in only {count} of its parts)", 1)
        for effect in trail.effects:
            rows.add(effect_row([effect], rows, bool(stops)))
        if trail.note:
            about = f"{trail.label}: " if trail.label and not stops else ""
            rows.note(
                f"({'unknown: ' if trail.is_unknown else ''}{about}{trail.note})", bool(stops)
            )
        if listed := self.listed(trail.operands):
            rows.note(f"{trail.relation} {listed}{' (inferred)' if trail.ends_inferred else ''}", 1)
        if listed := self.listed(trail.deciders):
            rows.note(f"chosen by {listed}", 1)

    def tell_never_set(self, trail: Trail, rows: Rows) -> None:
        """Name the methods that would have replaced an attribute's None, had they been called."""
        if trail.value != plain(None):
            return
        places = (trail.place, *map(place_read_by, trail.reads))
        slot = next((it for it in places if isinstance(it, Slot) and it.is_attribute), None)
        for store in stores_never_called(slot, trail.at.place)[:_MOST_UNCALLED] if slot else ():
            name, place = store.function.name, rows.place(store)
            rows.note(f"({name} would set it at {place}, and had not been called)", 1)

    def tell_first_missing(self, trail: Trail, rows: Rows) -> None:
        first, doubts = first_with_missing(trail)
        is_news = first is not trail or any(stop.change for stop in trail.stops)
        if missing_in(trail) and is_news and first.stops:
            stop = next(
                (stop for stop in reversed(first.stops) if has_missing(stop)), first.stops[-1]
            )
            listed = "" if stop.change else self.listed(first.operands)
            text = f"missing values first appear here: {self.text(stop.at, stop.value)}"
            rows.of(stop.event, text, 0, doubts)
            for effect in first.effects:
                rows.add(effect_row([effect], rows, 1))
            if listed:
                rows.note(f"made from {listed}", 1)

    def _of_stop(self, stop: Stop, label: str) -> str:
        if stop.outcome:
            return short(stop.outcome())
        name, text = stop.verb or label, self.text(stop.at, stop.value)
        return f"{name} = {text}" if name else text


def _earlier_call(write: Event, reader: Call) -> tuple[str, ...]:
    """Return a remark if a value was left over from another test or an earlier call.

    The earlier call must be of a function on the reader's stack. Caches and shared state go wrong
    this way.
    """
    if write.call == reader or write.site.kind in ("return", "yield"):
        return ()
    theirs, ours = (test_at(write.process, place) for place in (write.place, reader.start))
    if theirs and theirs is not ours and reader.start > theirs.span.stop:
        return (f"during {theirs.name}",)
    own = _callers(reader)
    functions = {call.function for call in own}
    apart = [
        call for call in _callers(write.call) if call not in own and call.function in functions
    ]
    if apart and apart[-1].end is not None and apart[-1].end < reader.start:
        return (f"in an earlier call of {apart[-1].name}",)
    return ()


def _callers(call: Call) -> list[Call]:
    found = [call]
    while len(found) < _DEEPEST_STACK and (caller := found[-1].caller):
        found.append(caller)
    return found
