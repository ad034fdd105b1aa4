"""Finding the expression that started a call, and the arguments that it passed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import final

from dbgtui.session.recording.flow.callables import Passed, passed_through
from dbgtui.session.recording.flow.jobs import job_of
from dbgtui.session.recording.flow.special_methods import (
    ACCESSORS,
    is_method_for,
    passed_to_method,
    short_name,
)
from dbgtui.session.recording.run.events import Call
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.values import Kind
from dbgtui.session.recording.state.births import first_mention, maker_of
from dbgtui.session.recording.state.copies import Copy
from dbgtui.session.recording.state.effects import CACHED, PARTIAL, REDUCE, makes_own_manager
from dbgtui.session.recording.state.heap import Arguments, Iteration
from dbgtui.session.recording.state.mapped_calls import (
    MappedCalls,
    function_run_by,
    maps_with,
)
from dbgtui.session.recording.state.mapped_items import mapped_from
from dbgtui.session.recording.state.passes import BuiltIn
from dbgtui.session.recording.state.sources import Derived, Source
from dbgtui.session.recording.state.uses import Use, evaluation_around
from dbgtui.session.recording.store.layout import IS_OBJECT, Fixed
from dbgtui.session.recording.store.log import Query

_FINISHERS = ("__post_init__", "__attrs_post_init__")
_REPLACERS = ("dataclasses:replace", "copy:replace")


@final
@dataclass(frozen=True)
class Invocation:
    """The expression that started a call, and the arguments that it passed."""

    use: Use
    positional: list[Source]
    named: dict[str, Source]
    is_inferred: bool = False
    """An invocation is inferred if unrecorded code in between may have passed other arguments."""


def invocation_of(call: Call) -> Invocation | None:
    if call.suspends and not call.process.is_converted:
        # A generator is called when it is made, and starts only later.
        makings = (_explicit(use, call, is_direct=True) for use in _first_sightings(call))
        return next(filter(None, makings), None)
    candidates = list(_under_way(call))
    for use in candidates:
        if use.site.kind == "call" and (found := _explicit(use, call, call.link.is_direct)):
            return found
        if call.link.is_direct and is_method_for(use, call):
            return Invocation(use, *passed_to_method(use, call))
    if found := _by_map(call) or _by_job(call):
        return found
    around = next((use for use in candidates if use.site.kind == "call"), None)
    return around and _through_unrecorded(around, call)


def _first_sightings(generator: Call) -> Iterator[Use]:
    """Yield the calls that have returned a generator before its start, the latest first.

    One of them has made it, and later ones have only taken it out of a container.
    """
    process, log = generator.process, generator.process.log
    query = Query([Fixed.LABEL], low_half=generator.number)
    for label in log.find(query, 0, generator.start, backward=True):
        header = log.one(Fixed.BIRTH, label.subject, label.place - 2, label.place, backward=True)
        birth = header and Copy(process, header)
        if birth and birth.shape.name == "GENERATOR" and label.subject > IS_OBJECT:
            holder = first_mention(birth)  # `contextmanager` returns the generator in an object.
            made = maker_of(holder if isinstance(holder, Copy) else birth)
            yield from [made] if made else []


def _under_way(call: Call) -> Iterator[Use]:
    """Yield the caller's expressions that may have started a call, the likeliest first."""
    caller = call.caller
    before = caller and caller.last(None, call.start)
    if caller is None or before is None:
        return
    log = call.process.log
    after = next(caller.events(None, range(call.end, log.end)), None) if call.end else None
    sites = [after.site.expression] if after else []
    if after and (parent := after.site.parent) and parent.kind in ("store", "remove"):
        sites.append(parent)
    site: Site | None = before.site
    while site := site and site.parent:
        sites.append(site)
    statement = before.site.statement
    # Format 1 logged no callee, so there a call may have no entry before it.
    kinds = (
        *ACCESSORS,
        "operator",
        "update",
        "definition",
        *(["call"] * call.process.is_converted),
    )
    sites += [other for other in caller.sites(*kinds) if other.statement is statement]
    for candidate in dict.fromkeys(sites):
        is_logged_after = candidate.kind in ("store", "remove") and after is not None
        finished = evaluation_around(candidate, before) if is_logged_after else None
        yield finished or Use(candidate, caller, call.start, is_unfinished=True)


def _explicit(use: Use, call: Call, is_direct: bool) -> Invocation | None:
    callee, name = use.callee, short_name(call.function)
    function = use.operand("callee")
    receiver = None
    if callee.name == PARTIAL and is_direct:
        return function and _by_value(Source.of(function), use, call, *_arguments_of(use))
    owner = function and function.site.kind == "attribute" and function.operand("owner")
    if callee.name == CACHED and is_direct and not call.suspends:
        is_bound = callee.receiver is not None and callee.receiver.kind is Kind.METHOD
        receiver = Source.of(owner) if owner and is_bound else None
    elif callee.function is call.function or (call.suspends and makes_own_manager(use)):
        if callee.receiver and function:
            is_owner = owner and callee.receiver.is_same(owner.value)
            receiver = (
                Source.of(owner)
                if owner and is_owner
                else Source(callee.receiver, Derived([]), verb="itself")
            )
    elif callee.made and name in _FINISHERS:
        return _of_finisher(use, callee.made.fields)
    elif callee.name in _REPLACERS and name in _FINISHERS:
        return Invocation(use, [Source(None, use)], Arguments(use).named)
    elif callee.made and name in ("__init__", "__new__"):
        facts = callee.made.facts
        if call.function.number not in (facts.get("initializer"), facts.get("creator")):
            return None
        receiver = Source.of(function) if function and name == "__new__" else Source(None, use)
    elif name == "__call__" and is_direct and (callee.made or callee.method == "__call__"):
        receiver = function and Source.of(function)
    else:
        return None
    return Invocation(use, *_arguments_of(use, receiver))


def _of_finisher(use: Use, fields: Sequence[str]) -> Invocation:
    """A `__post_init__` gets only the fields that are marked as `InitVar`, so those go by name."""
    arguments = Arguments(use)
    given = {name: arguments.get(index, name) for index, name in enumerate(fields)}
    return Invocation(use, [Source(None, use)], {name: it for name, it in given.items() if it})


def _arguments_of(use: Use, receiver: Source | None = None) -> Passed:
    arguments = Arguments(use, receiver)
    return arguments.positional, arguments.named


def _by_value(
    function: Source | None,
    use: Use,
    call: Call,
    positional: list[Source],
    named: dict[str, Source] | None = None,
) -> Invocation | None:
    """Return the invocation of a callable value, if that runs the call's function."""
    if function is None or function_run_by(function.value, use) is not call.function:
        return None
    return Invocation(use, *passed_through(function, use, positional, named))


def _by_map(call: Call) -> Invocation | None:
    """Return the invocation by `map` or `filter`, which call their function once for each item."""
    process, caller = call.process, call.caller
    if caller is None or not call.link.is_direct:
        return None
    if (use := next(maps_with(call.function, caller, call.start), None)) is None:
        return None
    calls = MappedCalls(use, call.function, call.start + 1)
    if (number := calls.count() - 1) < 0 or calls.nth(number) != call:
        return None
    arguments = Arguments(use)
    function = arguments.positional[0]
    iterator = BuiltIn(Iteration(function, process, use.end, call.start), use, arguments)
    if (items := mapped_from(iterator, number)) is None:
        return None
    return _by_value(function, use, call, [item.inferred(not calls.are_sure()) for item in items])


def _by_job(call: Call) -> Invocation | None:
    if call.link.is_direct or (found := job_of(call)) is None:
        return None
    job, is_sure = found
    named = {name: source.inferred(not is_sure) for name, source in job.named.items()}
    return Invocation(job.use, [source.inferred(not is_sure) for source in job.positional], named)


def _through_unrecorded(use: Use, call: Call) -> Invocation:
    """Return an invocation through unrecorded code.

    `sorted` and the like call their key once for each item. For any other callee, the arguments are
    only inferred.
    """
    arguments, name = Arguments(use), use.callee.name
    if name == REDUCE and call.link.is_direct and (found := _by_reduce(use, call)):
        return found
    is_keyed = name in ("builtins:sorted", "builtins:min", "builtins:max", ".sort")
    whole = Source(use.callee.receiver, use) if name == ".sort" else arguments.get(0)
    if is_keyed and whole and call.caller and len(arguments.positional) <= 1:
        end = use.begin if name == ".sort" else call.start
        item = Iteration(whole, call.process, use.begin, end).nth(_calls_before(call, use))
        if item and (found := _by_value(arguments.named.get("key"), use, call, [item])):
            return found
    return Invocation(use, arguments.positional, arguments.named, is_inferred=True)


def _calls_before(call: Call, use: Use) -> int:
    """Count the earlier calls of the same function that one expression has made."""
    query = Query([call.function.number], low_half=use.call.number)
    return call.process.log.count(query, range(use.begin, call.start))


def _by_reduce(use: Use, call: Call) -> Invocation | None:
    arguments, total = Arguments(use), reduced_so_far(use, call.start)
    if total is None:
        return None
    number = _calls_before(call, use) + (arguments.get(2, "initial") is None)
    item = Iteration(arguments.positional[1], call.process, use.begin, call.start).nth(number)
    return item and _by_value(arguments.get(0), use, call, [total, item])


def reduced_so_far(use: Use, before: int) -> Source | None:
    """Return the value that a call of `reduce` has accumulated before a place."""
    arguments = Arguments(use)
    given, iterable = arguments.get(0), arguments.get(1)
    function = function_run_by(given and given.value, use)
    if function is None or iterable is None or short_name(function) == "__init__":
        return None
    calls = use.call.callees(range(use.begin, before), backward=True)
    if last := next((call for call in calls if call.function is function), None):
        return last.result and Source.written(last.result)
    return arguments.get(2, "initial") or Iteration(iterable, use.process, use.begin, before).nth(0)
