"""Where the result of a call came from, whether the callee is recorded or built in."""

import itertools

from dbgtui.session.recording.flow.awaitables import last_given_to, result_of
from dbgtui.session.recording.flow.getters import ATTRIBUTE_GETTER, ITEM_GETTER, picked_by
from dbgtui.session.recording.flow.invocations import reduced_so_far
from dbgtui.session.recording.flow.library_containers import TAKING_METHODS, item_given_to
from dbgtui.session.recording.flow.queues import item_from_queue
from dbgtui.session.recording.flow.reads import member_of
from dbgtui.session.recording.flow.special_methods import is_method_for, short_name
from dbgtui.session.recording.flow.steps import Step, made_from, unrecorded
from dbgtui.session.recording.run.events import Call, events_in, previous_event
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.values import Value, contradicts
from dbgtui.session.recording.state.births import maker_of
from dbgtui.session.recording.state.changes import Action, Change
from dbgtui.session.recording.state.copies import CONTAINERS, Copy, copy_of, key_of
from dbgtui.session.recording.state.effects import CACHED, PARTIAL, REDUCE, is_generators_manager
from dbgtui.session.recording.state.heap import Arguments, Iteration, Operation, item_of, replay_of
from dbgtui.session.recording.state.mapped_calls import function_run_by
from dbgtui.session.recording.state.models import CANNOT_TELL, model_for
from dbgtui.session.recording.state.sort_keys import is_ranked_unevenly
from dbgtui.session.recording.state.sources import (
    DROPPED,
    TOO_MANY,
    Applied,
    Derived,
    Source,
)
from dbgtui.session.recording.state.uses import Callee, Use, call_under_way
from dbgtui.session.recording.store.layout import Shape

_MOST_HITS = 500
_PURE_MODULES = ("builtins", "math", "decimal", "fractions", "collections", "itertools", "operator")
_DATA_LIBRARIES = (
    *("numpy", "pandas", "polars", "json", "pydantic", "sqlalchemy", "sqlite3", "psycopg"),
    *("psycopg2", "asyncpg", "pymysql", "requests", "httpx", "httpx2", "http"),
)
"""These libraries make their results from their arguments, or through recorded effects."""


def _result_of(call: Call) -> Source | Step:
    if result := call.last_return(call.span.stop):
        return Source.written(result).inferred(call.may_have_cancelled(result))
    if call.may_have_lost_end:
        return Step(note=DROPPED, is_unknown=True)
    last = call.statement_at(call.span.stop)
    return Source(None, Derived([]), last, verb="returns") if last else Step()


def returned_by_method(use: Use) -> Source | Step | None:
    invoked = use.invoked()
    is_own = invoked and is_method_for(use, invoked)
    if invoked is None or not is_own or invoked.error:
        return None
    found = _result_of(invoked)
    if isinstance(found, Source) and contradicts(found.value, use.value):
        return Step(operands=[found])  # `not in`, for one, negates the method's answer.
    return found.inferred(not invoked.link.is_direct) if isinstance(found, Source) else found


def returned_by_decorator(definition: Use) -> Source | Step | None:
    """Return the result of a definition's outermost decorator, if that is recorded."""
    decorator = definition.operand("decorator")
    invoked = definition.invoked() if decorator and definition.event else None
    function = decorator and function_run_by(decorator.value, definition)
    is_own = invoked and invoked.function is function and short_name(invoked.function) != "__init__"
    return _result_of(invoked) if invoked and is_own else None


def behind_call(use: Use, value: Value | None) -> Source | Step:
    callee, invoked = use.callee, use.invoked() if use.event else None
    if callee.function and (callee.function.facts.get("suspends") or use.event is None):
        return made_from(use)
    if invoked and _gives_its_result(invoked, use) and not invoked.error:
        return _result_of(invoked)
    if callee.name == CACHED and invoked is None and (miss := _cached_call(use)):
        cached = _result_of(miss)
        is_unsure = use.process.log.has_gap(miss.start, use.end)
        return cached.inferred(is_unsure) if isinstance(cached, Source) else cached
    if callee.function:
        return made_from(use, f"this call of {callee.function.name} is not in the recording")
    if found := _handed_on(use, value):
        return found
    if (
        invoked
        and invoked.result
        and not callee.made
        and value
        and value.is_same(invoked.result.value)
    ):
        return Source.written(invoked.result).inferred(not is_method_for(use, invoked))
    return _taken_from_library(use, value) or made_from(use, note_on(callee, use.process))


def _taken_from_library(use: Use, value: Value | None) -> Source | None:
    container = copy_of(use.process, use.callee.receiver, use.end)
    if container is None or use.callee.method not in TAKING_METHODS:
        return None
    key = Arguments(use).get(0)
    return item_given_to(container, key and key.value, value, use.begin)


def note_on(callee: Callee, process: Process) -> str:
    """Return a note that a callee is not recorded, unless its arguments explain its result."""
    module = callee.name.partition(":")[0]
    initializer = callee.made and callee.made.facts.get("initializer")
    is_plain = (
        callee.name.startswith(".")
        or (module in _PURE_MODULES and callee.method not in TAKING_METHODS)
        or module.partition(".")[0] in _DATA_LIBRARIES
        or module.startswith("django.db.")
        or (callee.made and (callee.made.fields or not isinstance(initializer, str)))
    )
    if is_plain:
        return ""
    # A recorded class may have inherited a library's `__init__`.
    is_inherited = initializer and process.file_of_module(module)
    return unrecorded(process, str(initializer) if is_inherited else callee.name)


def _gives_its_result(invoked: Call, use: Use) -> bool:
    """Tell whether a recorded call's result is that of the expression which has started it."""
    name, callee = short_name(invoked.function), use.callee
    if invoked.function is callee.function or name == "__call__":
        return True
    if name == "__new__":
        made = copy_of(use.process, use.value, use.end)
        return made is not None and made.shape == Shape.TUPLE
    is_plain = invoked.link.is_direct and not invoked.suspends and name != "__init__"
    return callee.name in (CACHED, PARTIAL) and is_plain


def _cached_call(hit: Use) -> Call | None:
    """Return the last recorded call that `lru_cache` has made for a hit's arguments."""
    sites = (site.entry_site for site in hit.process.sites_named(hit.site.name, ("call",)))
    earlier = events_in(hit.process, list(filter(None, sites)), range(hit.end))
    wanted = _cache_key(hit)
    for use in map(Use.of, itertools.islice(earlier, _MOST_HITS)):
        if (
            use.value
            and use.value.is_same(hit.value)
            and _cache_key(use) == wanted
            and (miss := use.invoked())
        ):
            return miss
    return None


def _cache_key(use: Use) -> object:
    arguments, function = Arguments(use), use.operand("callee")
    given = [source.value for source in (*arguments.positional, *arguments.named.values())]
    owner = function and function.operand("owner")
    values = (function and function.value, owner and owner.value, *given)
    return list(arguments.named), [
        value and key_of(use.process, value, use.end) for value in values
    ]


def _handed_on(use: Use, value: Value | None) -> Source | None:
    """Return the source of a result that a built-in function has taken from its arguments."""
    name, arguments, process = use.callee.name, Arguments(use), use.process
    first = arguments.get(0)
    takes_first = use.callee.is_unbound or name.startswith("_heapq:")
    receiver = first and first.value if takes_first else use.callee.receiver
    birth = copy_of(process, receiver, use.end)
    if birth and birth.shape in CONTAINERS and use.event:
        method = name.rpartition(":")[2].lstrip(".")
        return _taken_from(birth, Change(Action.METHOD, use.begin, use.event.entry, use, method))
    if birth and name in (".send", ".__next__", ".throw"):
        return Iteration(Source(receiver, use), process, use.begin, use.end).nth(0, value)
    if birth and name == ".get" and birth.kind.name == "ContextVar":
        return _last_set(birth, use.end)
    if birth and use.site.name == "result":
        return result_of(Source(receiver, use), use)
    if birth and (item := item_from_queue(use)):
        return item
    if first is None:
        return None
    if name in (ITEM_GETTER, ATTRIBUTE_GETTER) and (getter := use.operand("callee")):
        return picked_by(Applied(Source.of(getter), [first], range(use.begin, use.begin)), process)
    iteration = Iteration(first, process, use.begin, use.end)
    if name in ("builtins:min", "builtins:max"):
        items = arguments.positional if arguments.positional[1:] else iteration.all() or []
        alike = [item for item in items if value and value.is_same(item.value)]
        is_unsure = is_ranked_unevenly(use, (item.value for item in alike))
        return alike[0].inferred(is_unsure) if alike else None
    if name == "builtins:next":
        return iteration.nth(0, value) or arguments.get(1)
    if (
        name in ("builtins:getattr", ".__getattribute__")
        and (named := arguments.get(int(":" in name or takes_first)))
        and named.value
    ):
        owner = first if ":" in name or takes_first else Source(use.callee.receiver, use)
        found = member_of(owner, process, named.value.data, use.end, is_attribute=True)
        invoked = use.invoked()
        computed = invoked and invoked.result and Source.written(invoked.result)
        return computed or found or arguments.get(2)
    if name == REDUCE:
        return reduced_so_far(use, use.end)
    if name == "typing:cast":
        return arguments.get(1)
    if name.startswith("asyncio.") and name.endswith((":run", ".run_until_complete")):
        return result_of(first, use)
    return None


def _last_set(variable: Copy, before: int) -> Source | None:
    """Return what a context variable was last set to, which may have been in another context."""
    if given := last_given_to(variable, "set", before):
        return given.inferred()
    made = maker_of(variable)
    default = made and Arguments(made).get(None, "default")
    return default.inferred() if default else None


def _taken_from(birth: Copy, change: Change) -> Source | None:
    model, operation = model_for(birth.shape, change.name), Operation(change)
    if model is None:
        return None
    contents = replay_of(birth).contents(change.place)
    if contents is None and change.name == "get" and (key := operation.argument(0)):
        slot = key_of(birth.process, key.value, change.place)
        return item_of(birth.process, birth.value, slot, change.place) or operation.argument(1)
    if contents is None:
        return Source.unknown(TOO_MANY) if "pop" in change.name else None
    try:
        return model(contents, operation)
    except CANNOT_TELL:
        return None


def given_on_entering(use: Use, value: Value | None) -> Source | None:
    """Return what a recorded context manager has returned or yielded to a `with`."""
    manager, methods = use.operands[0][1], ("__enter__", "__aenter__")
    start = manager.end + 1 if manager.event else use.begin
    # The target's owner and key are logged between the entering and the store.
    resumed = next(use.call.events(None, range(start, use.end)), None)
    event = previous_event(use.process, range(start, resumed.place if resumed else use.end))
    if (
        event is None
        or event.site.kind not in ("return", "yield")
        or contradicts(event.value, value)
    ):
        return None
    is_generators = is_generators_manager(manager) and event.call.suspends
    is_own = short_name(event.call.function) in methods or (
        is_generators and event.call.caller == use.call
    )
    return Source.written(event).inferred(not is_own)


def behind_send(use: Use, value: Value | None) -> Source | Step:
    """Return where a `yield` got its value, which is an argument if the caller used `send`."""
    caller = use.call.link_at(use.end).caller
    while caller and (last := caller.last(None, use.end)):
        call = call_under_way(caller, use.end)
        if call and call.callee.name == ".send" and (given := Arguments(call).get(0)):
            return Source(value, given, last, verb="sends")
        is_delegating = last.site.parent is not None and last.site.parent.kind == "delegate"
        caller = caller.link_at(use.end).caller if is_delegating else None
    return Step(note="the generator was resumed with it")
