"""Following a value back, one link at a time.

`step_from` takes a source, and returns either the place where the same value was before or the
operands that it was made from. Trails and slices are both built from these steps.

Each link is checked against the value that the program really got. Where the two differ, unrecorded
code has intervened, and the link is unknown.
"""

from collections.abc import Iterator
from dataclasses import replace

from dbgtui.session.recording.flow.awaitables import result_of
from dbgtui.session.recording.flow.environment import behind_variable
from dbgtui.session.recording.flow.fixtures import given_by_pytest
from dbgtui.session.recording.flow.frame_columns import behind_column, column_chosen_by
from dbgtui.session.recording.flow.from_requests import (
    behind_proxy,
    given_for_request,
    is_read_from_request,
)
from dbgtui.session.recording.flow.getters import picked_by
from dbgtui.session.recording.flow.library_containers import item_given_to
from dbgtui.session.recording.flow.made_fields import default_of, name_of_part, took_default
from dbgtui.session.recording.flow.making import deep_copying, is_validated, made_with
from dbgtui.session.recording.flow.outside import (
    brought_by_effects,
    fetching_of,
    last_query_of_cursor,
    loaded_earlier,
    note_on_origin,
    query_that_filled,
)
from dbgtui.session.recording.flow.parameters import passed_for
from dbgtui.session.recording.flow.patterns import captured_by
from dbgtui.session.recording.flow.reads import behind_import, behind_member, behind_read
from dbgtui.session.recording.flow.results import (
    behind_call,
    behind_send,
    given_on_entering,
    note_on,
    returned_by_decorator,
    returned_by_method,
)
from dbgtui.session.recording.flow.steps import Step, made_from
from dbgtui.session.recording.run.events import Event, next_event
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import READS
from dbgtui.session.recording.run.values import Value, contradicts
from dbgtui.session.recording.state.births import first_mention
from dbgtui.session.recording.state.copies import SETS, Copy, copy_of, key_of
from dbgtui.session.recording.state.heap import stored_by
from dbgtui.session.recording.state.replay import MOST_CHANGES
from dbgtui.session.recording.state.sources import (
    TOO_LARGE,
    UNSEEN,
    Applied,
    Bundle,
    Copied,
    Derived,
    InFrame,
    Initial,
    Source,
    Unknown,
)
from dbgtui.session.recording.state.uses import Use, callee_of
from dbgtui.session.recording.state.variables import variable_of
from dbgtui.session.recording.store.layout import Shape

_LONGEST_CHAIN = 200
_LIST_ALL_ITEMS = ("builtins:dict", "builtins:sorted")
_BEFORE_THIS_STRETCH = "it was there when this stretch of the recording first met its owner"
_MISCOUNTED = "the recording does not tell which of the items that went in it is"


def step_from(source: Source, process: Process) -> Step:
    """Return one link back. No link across a dropped part of the run is exact, since each search
    would have met what was dropped first."""
    step, log = _step_from(source, process), process.log
    if not log.dropped or (end := _place_of(source)) is None:
        return step

    def is_across(other: Source) -> bool:
        start = _place_of(other)
        return start is not None and log.has_dropped(start, end)

    same = step.same and step.same.inferred(is_across(step.same))
    return replace(step, same=same, is_inferred=any(map(is_across, step.operands)))


def _place_of(source: Source) -> int | None:
    origin = source.event or source.origin
    if isinstance(origin, Source):
        return _place_of(origin)
    if isinstance(origin, Initial):
        return origin.birth.place
    if isinstance(origin, Event):
        return origin.place
    return origin.end if isinstance(origin, Use) else None


def _step_from(source: Source, process: Process) -> Step:
    origin = source.origin
    if isinstance(origin, Unknown):
        return Step(note=origin.reason, is_unknown=True)
    if given := _given_to_container(source):
        return Step(given)
    if isinstance(origin, Bundle | Derived):
        return Step(operands=list(origin.parts))
    if isinstance(origin, Copied):
        return Step(operands=[origin.original])
    if isinstance(origin, InFrame):
        return _behind_column(origin, process)
    if isinstance(origin, Source):
        found: Source | Step = origin
    elif isinstance(origin, Applied):
        found = picked_by(origin, process) or _behind_application(origin, process)
    elif isinstance(origin, Event):
        found = _behind_write(origin)
    elif isinstance(origin, Initial):
        found = _behind_birth(origin, source.value)
    else:
        found = _behind_use(origin, source.value)
        found = _from_outside(origin, found) or _from_request(origin, found) or found
    if isinstance(found, Step):
        return found
    if contradicts(found.value, source.value):
        return Step(note=UNSEEN + _unrecorded_modules(process), is_unknown=True)
    return Step(found if found.value or not source.value else replace(found, value=source.value))


def _given_to_container(source: Source) -> Source | None:
    """Return the source of an item that a loop has taken from a library's container."""
    origin = source.origin
    whole = origin.parts[0].origin if isinstance(origin, Derived) and origin.is_part else None
    if not isinstance(whole, Use):
        return None
    container = copy_of(whole.process, whole.value, whole.end)
    return container and item_given_to(container, None, source.value, whole.end)


def chain_from(source: Source, process: Process) -> Iterator[Source]:
    """Yield a source, and each place where its very value was before."""
    current: Source | None = source
    for _ in range(_LONGEST_CHAIN):
        if current is None:
            return
        yield current
        current = step_from(current, process).same


def making_of(source: Source, process: Process) -> Use | None:
    """Return the expression that has made a value."""
    *_, end = chain_from(source, process)
    return end.origin if isinstance(end.origin, Use) and _has_made_it(end) else None


def _behind_application(applied: Applied, process: Process) -> Step:
    value = applied.function.value
    callee = value and callee_of(process, value, None, applied.span.stop)
    return Step(operands=list(applied.arguments), note=note_on(callee, process) if callee else "")


def _behind_column(origin: InFrame, process: Process) -> Step:
    found = behind_column(origin, lambda frame: making_of(frame, process))
    if found:
        return found
    made = making_of(origin.frame, process)
    return step_from(Source.of(made), process) if made else Step(operands=[origin.frame])


def _from_outside(use: Use, found: Source | Step) -> Step | None:
    """Return the step to a query, the clock or the like, unless recorded code gave the value."""
    kind = use.site.kind
    if filling := query_that_filled(use):
        own = Step(found) if isinstance(found, Source) else found
        return replace(own, effects=filling)
    if kind in READS:
        return last_query_of_cursor(use)
    is_explained = isinstance(found, Source) and not found.is_unknown and kind != "attribute"
    if is_explained or kind not in ("call", "await", "attribute", "item", "entered"):
        return None
    if read := behind_variable(use):
        return read
    if kind == "call" and (note := note_on_origin(use)):
        return made_from(use, note)
    if (brought := brought_by_effects(use)) or kind != "attribute":
        return brought
    loaded = loaded_earlier(use, found if isinstance(found, Source) else None)
    return Step(loaded) if loaded else last_query_of_cursor(use)


def _from_request(use: Use, found: Source | Step) -> Step | None:
    if isinstance(found, Step):
        has_gap = bool(found.note)
    else:
        has_gap = found.is_unknown or contradicts(found.value, use.value)
    return made_from(use) if has_gap and is_read_from_request(use) else behind_proxy(use)


def _unrecorded_modules(process: Process) -> str:
    names = list(dict.fromkeys(skipped.name for skipped in process.unrecorded))
    return f", perhaps that of {', '.join(names[:3])}" if names else ""


def _behind_write(event: Event) -> Source | Step:
    site = event.site
    if event.is_by_debugger:
        return Step(note="it was set from the debugger")
    if site.kind == "parameter":
        passed = passed_for(event)
        if not passed.is_unknown:
            return passed
        return given_for_request(event) or given_by_pytest(event) or passed
    target = Use(site, event.call, event.place + 1)
    return captured_by(target) or stored_by(target)


def _behind_birth(initial: Initial, value: Value | None) -> Source | Step:
    birth = initial.birth
    chain = list(chain_from(initial.container, birth.process)) if initial.container else []
    is_too_long = len(chain) == _LONGEST_CHAIN
    is_cut_off = bool(chain) and _has_only_passed_on(chain[-1], initial, value)
    if is_too_long or is_cut_off or not (chain and _has_made_it(chain[-1])):
        start = source_at_birth(birth)
        chain = list(chain_from(start, birth.process)) if start else []
    if not chain or _is_read_of_variable(chain[-1]):
        is_cut = birth.process.log.has_gap(0, birth.place)
        return Step(note=_BEFORE_THIS_STRETCH if is_cut else UNSEEN, is_unknown=True)
    if birth.shape == Shape.EXCEPTION and chain[-1].is_unknown:
        return replace(chain[-1], value=value)
    maker, is_inferred = chain[-1], is_too_long or any(link.is_inferred for link in chain)
    # Equal constants are one object, so its birth may be on another line.
    is_inferred |= (
        is_cut_off and isinstance(maker.origin, Use) and maker.origin.site.kind == "constant"
    )
    events = [
        link.event or link.origin for link in chain if link.event or isinstance(link.origin, Event)
    ]
    made = maker.origin.event if isinstance(maker.origin, Use) else None
    event = made or (events[-1] if events and isinstance(events[-1], Event) else None)
    found = made_with(initial, value, maker)
    if took_default(initial, maker):
        origin = default_of(initial, value, maker) or Derived([])
        event = event or next_event(birth.process, birth.end)
        return Source(
            value, origin, event, is_inferred, f"{name_of_part(initial)} takes its default"
        )
    if found and contradicts(found.value, value) and is_validated(initial, maker):
        return Source(value, Derived([found], is_converted=True), event, is_inferred)
    if found and contradicts(found.value, value) and (before := deep_copying(maker)):
        return Source(value, Copied(found, before), event, is_inferred)
    if found is None and birth.length > MOST_CHANGES and _is_made_by_recorded_code(maker):
        return Source(value, Unknown(TOO_LARGE), event, is_inferred)
    if found and contradicts(found.value, value) and initial.part != "field":
        return Source(value, Unknown(_MISCOUNTED), event, is_inferred)
    if found is None or contradicts(found.value, value):
        whole = replace(maker, value=birth.value)
        return Source(value, Derived([whole], is_part=True), event, is_inferred)
    passing = next((link for link in reversed(chain) if link.verb), None)
    verb = "passes it" if passing and isinstance(maker.origin, Bundle) else ""
    return Source(value, found, event, is_inferred, verb)


def _has_only_passed_on(end: Source, initial: Initial, value: Value | None) -> bool:
    """Tell whether a trail ends at a call which has returned an object that was there before."""
    use = end.origin
    is_later = isinstance(use, Use) and use.site.kind == "call" and initial.birth.end <= use.begin
    return is_later and made_with(initial, value, end) is None


def _is_made_by_recorded_code(maker: Source) -> bool:
    use = maker.origin
    return isinstance(use, Use) and (use.site.kind != "call" or use.callee.name in _LIST_ALL_ITEMS)


def _is_read_of_variable(end: Source) -> bool:
    return isinstance(end.origin, Use) and end.origin.site.kind in READS


def _has_made_it(end: Source) -> bool:
    if isinstance(end.origin, Derived):
        return end.origin.is_converted
    return isinstance(end.origin, Applied | Bundle | Use) and not _is_read_of_variable(end)


def source_at_birth(birth: Copy) -> Source | None:
    """Return the object's own source where it was first seen, which may be inside another."""
    first = fetching_of(birth) or first_mention(birth)
    if isinstance(first, Event) and first.is_failure:
        raising = first.call.failed_at(first.place)
        return Source.unknown("the exception had it when it was first seen", birth.value, raising)
    if isinstance(first, Event):
        is_write = first.site.expression.kind in ("write", "parameter")
        return Source.written(first) if is_write else Source(birth.value, Use.of(first))
    if first is None:
        return None
    name = next((name for name, value in first.fields.items() if birth.value.is_same(value)), None)
    if not first.is_birth:
        return Source.unknown(UNSEEN, birth.value)
    if name is not None:
        return Source(birth.value, Initial(first, name, "field"))
    index = next((n for n, item in enumerate(first.items) if birth.value.is_same(item)), 0)
    if first.shape != Shape.DICT:
        slot = index if first.shape not in SETS else key_of(birth.process, birth.value, birth.end)
        return Source(birth.value, Initial(first, slot))
    key = key_of(birth.process, first.items[index - index % 2], first.place)
    return Source(birth.value, Initial(first, key, "item" if index % 2 else "key"))


def _behind_use(use: Use, value: Value | None) -> Source | Step:
    kind = use.site.kind
    if kind in READS:
        return behind_read(use, variable_of(use.site, use.call))
    if kind == "choice" and use.chosen:
        return Source.of(use.chosen)
    if kind == "write" and use.event:
        return Source.written(use.event)
    if kind in ("await", "delegate"):
        return result_of(Source.of(use.operands[0][1]), use) or made_from(use)
    if kind == "call":
        return behind_call(use, value)
    if kind in ("attribute", "item", "operator", "update"):
        found = returned_by_method(use) or behind_member(use)
        if found is None and kind == "item":
            found = column_chosen_by(use, lambda frame: making_of(frame, use.process))
        return found or made_from(use)
    if kind == "definition":
        return returned_by_decorator(use) or made_from(use)
    if kind == "import":
        return behind_import(use)
    if kind == "entered":
        return given_on_entering(use, value) or made_from(use)
    if kind == "caught":
        birth = copy_of(use.process, value, use.end)
        start = birth and source_at_birth(birth)
        if start and isinstance(start.origin, Use) and start.origin.site.kind == "call":
            return start.moved_by(start.origin.event)
        return Step(note="it was raised")
    if kind == "sent":
        return behind_send(use, value)
    return made_from(use)
