"""The list of what a run did to the world. Repeats are folded, and a request holds its effects."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial

from dbgtui.session.base.errors import DebugError
from dbgtui.session.past.calls import row_of
from dbgtui.session.past.effect_filter import EffectFilter
from dbgtui.session.past.effect_rows import duration, effect_row, outcome_of
from dbgtui.session.past.positions import effect_at, parse_position
from dbgtui.session.past.rows import Rows
from dbgtui.session.recording.run.effects import Effect, effects_in, read_details
from dbgtui.session.recording.run.events import Call, Moment
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.recording import Recording

_MOST_READ = 50_000
_MOST_ROWS = 200
_MOST_HANDLERS = 3
_MOST_FRAMES = 6
_VARYING = re.compile(r"\b[0-9a-f-]*\d[0-9a-f-]*\b|'[^']*'")
"""Effects of one line that differ only in numbers, ids and quoted texts are repeats."""

Key = tuple[Process, int]


def list_effects(recording: Recording, wanted: EffectFilter, rows: Rows) -> None:
    chosen = effect_at(recording, wanted.under) if wanted.under else None
    if chosen and chosen.kind != "request":
        _tell_whole(chosen, rows)
        return
    call = parse_position(recording, wanted.under).call if wanted.under and not chosen else None
    read = _read(recording, chosen, call)
    effects = [effect for effect in read if _is_under(effect, chosen, call)]
    listing = _Listing(effects, [effect for effect in effects if _fits(effect, wanted)], wanted)
    own = rows.fresh()
    listing.tell(listing.inside[None], own, 0)
    if not own:
        raise DebugError(_why_none(recording, effects, wanted))
    rows.extend(own.ends(_MOST_ROWS, "narrow it with kind, match or under"))
    if len(read) >= _MOST_READ:
        rows.note(f"(only the last {_MOST_READ:,} were looked at; ask under an earlier call)")
    for reason in _unwatched(recording):
        rows.note(f"({reason})")


def _read(recording: Recording, request: Effect | None, call: Call | None) -> list[Effect]:
    found: list[Effect] = []
    only = request or call
    for process in [only.process] if only else recording.processes:
        span = call.span if call else range(request.place if request else 0, process.log.end)
        own = effects_in(process, span, backward=request is None)
        effects = sorted(itertools.islice(own, _MOST_READ), key=lambda effect: effect.place)
        read_details(process, effects)
        found += effects
    return sorted(found, key=lambda effect: effect.position)


def _is_under(effect: Effect, request: Effect | None, call: Call | None) -> bool:
    if request:
        return request.number in (effect.number, effect.request)
    if call and effect.cause:
        return any(frame.call == call for frame in Moment.after(effect.cause).stack())
    return call is None


def _fits(effect: Effect, wanted: EffectFilter) -> bool:
    texts = effect.what, effect.details.outcome, *effect.details.texts.values()
    sought = " ".join((wanted.match or "").casefold().split())
    has_match = not sought or any(sought in " ".join(text.casefold().split()) for text in texts)
    return has_match and wanted.kind in (None, effect.kind)


class _Listing:
    """The effects to list, grouped under the requests that they belong to."""

    def __init__(self, effects: list[Effect], fitting: list[Effect], wanted: EffectFilter) -> None:
        """Group the effects by request.

        A request is shown if any effect in it fits. A request that fits is shown with all its
        effects, unless one kind was asked for.
        """
        self._shows_handlers = wanted.kind in (None, "request")
        requests = {
            (effect.process, effect.number) for effect in effects if effect.kind == "request"
        }
        fits = {(effect.process, effect.number) for effect in fitting}
        shown = fits | {(effect.process, effect.request) for effect in fitting}
        self.inside: dict[Key | None, list[Effect]] = defaultdict(list)
        for effect in effects:
            own, around = (effect.process, effect.number), (effect.process, effect.request)
            if own in shown or (around in fits and wanted.kind is None):
                is_inside = around in requests and effect.kind != "request"
                self.inside[around if is_inside else None].append(effect)

    def _likeness(self, effect: Effect) -> object:
        cause, outcome = effect.cause, effect.details.outcome
        inside = self.inside.get((effect.process, effect.number), ())
        return (
            effect.kind,
            _VARYING.sub("", effect.what),
            cause and (cause.site.path, cause.site.statement.line),
            outcome if effect.kind in ("http", "request") or "raised" in outcome else "",
            frozenset(Counter(map(self._likeness, inside)).items()),
        )

    def tell(self, effects: Iterable[Effect], rows: Rows, depth: int) -> None:
        repeats: dict[object, list[Effect]] = defaultdict(list)
        for effect in effects:
            repeats[self._likeness(effect)].append(effect)
        for like in repeats.values():
            self._tell_like(like, rows, depth)

    def _tell_like(self, like: list[Effect], rows: Rows, depth: int) -> None:
        first = like[0]
        rows.add(effect_row(like, rows, depth, partial(self._open, like) if like[1:] else None))
        if first.kind != "request":
            return
        handlers = first.calls_served() if self._shows_handlers else iter(())
        for call in itertools.islice(handlers, _MOST_HANDLERS):
            rows.add(row_of(call, rows, depth + 1))
        self.tell(self.inside.get((first.process, first.number), ()), rows, depth + 1)

    def _open(self, like: list[Effect], rows: Rows) -> None:
        own = rows.fresh()
        for effect in like[:_MOST_ROWS]:
            self._tell_like([effect], own, 0)
        rows.extend(own)
        if like[_MOST_ROWS:]:
            rows.note(f"… {len(like) - _MOST_ROWS:,} more; narrow it with a text to match")


def _tell_whole(effect: Effect, rows: Rows) -> None:
    rows.add(effect_row([effect], rows, 0))
    for line in effect.what.strip().splitlines():
        rows.note(line, 1)
    for label, text in effect.details.texts.items():
        rows.note(f"{label}: {text}", 1)
    if effect.details.nanoseconds is not None:
        outcome = outcome_of(effect) or "ended"
        rows.note(f"{outcome} after {duration(effect.details.nanoseconds)}", 1)
    for frame in Moment.after(effect.cause).stack()[:_MOST_FRAMES] if effect.cause else ():
        if statement := frame.statement:
            rows.of(statement, "", 1)


def _unwatched(recording: Recording) -> list[str]:
    found = (pair for process in recording.processes for pair in process.unwatched.items())
    return [
        f"the effects of {name} are not recorded, since {why}" for name, why in dict(found).items()
    ]


def _why_none(recording: Recording, effects: list[Effect], wanted: EffectFilter) -> str:
    counts = Counter(effect.kind for effect in effects)
    if counts:
        there = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
        return f"No effect fits; there are {there}. Ask again with fewer of kind and match."
    if wanted.under:
        return f"No effect is recorded under {wanted.under}; ask again without it."
    return (
        "; ".join(
            [
                "No query, HTTP call, request, log record, file or process is recorded",
                *_unwatched(recording),
            ]
        )
        + "."
    )


def parts_with_effects(recording: Recording, parts: int) -> set[int]:
    """Divide the run into equal parts, and return the indexes of those with an effect."""
    found = set()
    for process, part in itertools.product(recording.processes, range(parts)):
        start, stop = (
            process.log.place_of(edge * recording.end // parts) for edge in (part, part + 1)
        )
        found |= {part} if next(effects_in(process, range(start, stop)), None) else set()
    return found
