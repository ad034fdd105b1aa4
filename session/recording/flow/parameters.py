"""Where a parameter has got its value: from one of the arguments, or from its default."""

from dbgtui.session.recording.flow.invocations import Invocation, invocation_of
from dbgtui.session.recording.run.events import Event, events_of
from dbgtui.session.recording.state.births import first_mention
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.state.side_doors import doors_named, may_have_written
from dbgtui.session.recording.state.sources import Bundle, Source
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.store.log import Query


def passed_for(parameter: Event) -> Source:
    """Return the source of a parameter's value, with the event that passed it."""
    call, value = parameter.call, parameter.value
    found = invocation_of(call)
    source = found and _bound(parameter, found)
    if found is None or (source is None and found.is_inferred):
        who = found.use.callee.title if found else "code"
        told = f"{who}, which is not recorded," if found else "code that is not recorded"
        return Source.unknown(f"{told} has passed it", value)
    if source is None:
        return default_of(parameter, found.use.operand("callee"))
    event = found.use.call.last(None, found.use.end) if found.use.event is None else found.use.event
    return Source(value, source, event, found.is_inferred, f"passes {parameter.site.name}")


def _bound(parameter: Event, found: Invocation) -> Source | None:
    parameters, site = parameter.call.function.operands, parameter.site
    stars = parameter.call.function.label_of(site)
    by_place = [declared for label, declared in parameters if not label]
    if found.is_inferred:
        value, given = parameter.value, [*found.positional, *found.named.values()]
        index = by_place.index(site) if site in by_place else len(given)
        likely = [found.named.get(site.name), *found.positional[index : index + 1]]
        fitting = (
            source
            for source in (*likely, *given)
            if source and value and value.is_same(source.value)
        )
        return next(fitting, None)
    if stars == "*":
        return Source(None, Bundle(found.positional[len(by_place) :]))
    if stars == "**":
        own = {declared.name for label, declared in parameters if label in ("", "=")}
        own -= {declared.name for declared in by_place[: len(found.positional)]}
        named = {name: source for name, source in found.named.items() if name not in own}
        return Source(None, Bundle(list(named.values()), list(named)))
    if site in by_place and (index := by_place.index(site)) < len(found.positional):
        return found.positional[index]
    return found.named.get(site.name)


def default_of(parameter: Event, callee: Use | None) -> Source:
    """Return the source of a parameter's default.

    If the function was defined several times, the callee's birth tells which definition counts.
    """
    process, function = parameter.process, parameter.call.function
    definition = function.linked("definition")
    site = definition and definition.operand(f"={parameter.site.name}")
    birth = copy_of(process, callee and callee.value, parameter.place)
    before, is_born_there = parameter.place, False
    if birth and birth.function is function:
        first = first_mention(birth)
        made = first.site.expression if isinstance(first, Event) else None
        before, is_born_there = birth.place, bool(made and definition in (made, made.operand("")))
    found = process.log.find(Query([site.number] if site else []), 0, before, backward=True)
    last, earlier = (next(events_of(process, found), None) for _ in range(2))
    if last is None:
        return Source.unknown("it was passed in a way that is not recorded", parameter.value)
    doors = doors_named(process, "__defaults__", "__kwdefaults__")
    is_replaced = may_have_written(process, doors, range(last.place, parameter.place))
    has_others = bool(earlier) or process.lacks_past(parameter.place)
    is_inferred = is_replaced or (has_others and not is_born_there)
    verb = f"the default of {parameter.site.name}"
    return Source(parameter.value, Source.of(Use.of(last)), last, is_inferred, verb)
