"""Following a value back, one link at a time.

Each link is checked against the value that the program really got. Where the two differ, something
unrecorded has intervened, and the link is unknown.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from dbgtui.session.recording.flow.invocations import methods_for, passed_for, short_name
from dbgtui.session.recording.flow.making import deep_copying, made_with, result_of_coroutine
from dbgtui.session.recording.run.events import Call, Event, previous_event
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import READS
from dbgtui.session.recording.run.values import Value, contradicts
from dbgtui.session.recording.state.changes import Action, Change
from dbgtui.session.recording.state.copies import CONTAINERS, Copy, copy_of, key_of
from dbgtui.session.recording.state.heap import (
    Arguments,
    Iteration,
    Operation,
    first_mention,
    held_by,
    item_of,
    replay_of,
    stored_by,
)
from dbgtui.session.recording.state.models import CANNOT_TELL, model_for
from dbgtui.session.recording.state.sightings import attribute_of, source_of_variable
from dbgtui.session.recording.state.sources import (
    DROPPED,
    UNSEEN,
    Bundle,
    Copied,
    Derived,
    Initial,
    Source,
    Unknown,
)
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.state.variables import Variable, variable_of
from dbgtui.session.recording.store.layout import Shape

_LONGEST_CHAIN = 200
_MOST_ELEMENTS = 12
_PURE_MODULES = ("builtins", "math", "decimal", "fractions", "collections", "itertools", "operator")


@dataclass(frozen=True)
class Step:
    """What lies one link behind a source."""

    same: Source | None = None
    """Where the very value was before."""
    operands: list[Source] = field(default_factory=list)
    """What it was made from, if it was made here."""
    note: str = ""
    """Why the trail ends or has a gap, as a whole clause."""
    is_unknown: bool = False


def step_from(source: Source, process: Process) -> Step:
    origin = source.origin
    if isinstance(origin, Unknown):
        return Step(note=origin.reason, is_unknown=True)
    if isinstance(origin, Bundle | Derived):
        return Step(operands=list(origin.parts))
    if isinstance(origin, Copied):
        return Step(operands=[origin.original])
    if isinstance(origin, Source):
        found: Source | Step = origin
    elif isinstance(origin, Event):
        found = _behind_write(origin)
    elif isinstance(origin, Initial):
        found = _behind_birth(origin, source.value)
    else:
        found = _behind_use(origin, source.value)
    if isinstance(found, Step):
        return found
    if contradicts(found.value, source.value):
        return Step(note=UNSEEN + _unrecorded_modules(process), is_unknown=True)
    return Step(found if found.value or not source.value else replace(found, value=source.value))


def chain_from(source: Source, process: Process) -> Iterator[Source]:
    """Yields a source, and each place where its very value was before."""
    current: Source | None = source
    for _ in range(_LONGEST_CHAIN):
        if current is None:
            return
        yield current
        current = step_from(current, process).same


def _unrecorded_modules(process: Process) -> str:
    names = list(dict.fromkeys(each.name for each in process.unrecorded))
    return f", perhaps that of {', '.join(names[:3])}" if names else ""


def _behind_write(event: Event) -> Source | Step:
    site = event.site
    if event.is_by_debugger:
        return Step(note="it was set from the debugger")
    if site.kind == "parameter":
        return passed_for(event)
    return stored_by(Use(site, event.call, event.place + 1))


def _behind_birth(initial: Initial, value: Value | None) -> Source | Step:
    birth = initial.birth
    chain = list(chain_from(initial.holder, birth.process)) if initial.holder else []
    if not (chain and _has_made_it(chain[-1]) and len(chain) < _LONGEST_CHAIN):
        start = _source_at_birth(birth)
        chain = list(chain_from(start, birth.process)) if start else []
    if not chain:
        return Step(note=UNSEEN, is_unknown=True)
    maker, is_inferred = chain[-1], any(each.is_inferred for each in chain)
    events = [
        each.event or each.origin for each in chain if each.event or isinstance(each.origin, Event)
    ]
    made = maker.origin.event if isinstance(maker.origin, Use) else None
    event = made or (events[-1] if events and isinstance(events[-1], Event) else None)
    found = made_with(initial, value, maker)
    if found and contradicts(found.value, value) and (before := deep_copying(maker)):
        return Source(value, Copied(found, before), event, is_inferred)
    if found is None or contradicts(found.value, value):
        whole = replace(maker, value=birth.value)
        return Source(value, Derived([whole], is_part=True), event, is_inferred)
    passing = next((each for each in reversed(chain) if each.verb), None)
    verb = "passes it" if passing and isinstance(maker.origin, Bundle) else ""
    return Source(value, found, event, is_inferred, verb)


def _has_made_it(end: Source) -> bool:
    return isinstance(end.origin, Bundle) or (
        isinstance(end.origin, Use) and end.origin.site.kind not in READS
    )


def _source_at_birth(birth: Copy) -> Source | None:
    """Returns the object's own source where it was first seen, which may be inside another."""
    first = first_mention(birth)
    if isinstance(first, Event):
        is_write = first.site.expression.kind in ("write", "parameter")
        return Source.written(first) if is_write else Source(birth.value, Use.of(first))
    if first is None:
        return None
    name = next((name for name, each in first.fields.items() if birth.value.is_same(each)), None)
    if not first.is_birth:
        return Source.unknown(UNSEEN, birth.value)
    if name is not None:
        return Source(birth.value, Initial(first, name, "field"))
    index = next((n for n, each in enumerate(first.items) if birth.value.is_same(each)), 0)
    if first.shape != Shape.DICT:
        slot = (
            index
            if first.shape not in (Shape.SET, Shape.FROZENSET)
            else key_of(birth.process, birth.value, birth.end)
        )
        return Source(birth.value, Initial(first, slot))
    key = key_of(birth.process, first.items[index - index % 2], first.place)
    return Source(birth.value, Initial(first, key, "item" if index % 2 else "key"))


def _behind_use(use: Use, value: Value | None) -> Source | Step:
    kind = use.site.kind
    if kind in ("local", "read"):
        return _read(use, variable_of(use.site, use.call))
    if kind == "choice" and use.chosen:
        return Source.of(use.chosen)
    if kind == "write" and use.event:
        return Source.written(use.event)
    if kind in ("await", "delegate"):
        return result_of_coroutine(Source.of(use.operands[0][1]), use) or _made(use)
    if kind == "call":
        return _result(use, value)
    if kind in ("attribute", "item", "operator", "update"):
        return _returned_by_method(use) or _member(use) or _made(use)
    if kind == "import":
        return _imported(use)
    if kind == "entered":
        return _last_result(use, value, ("__enter__", "__aenter__")) or _made(use)
    if kind == "caught":
        birth = copy_of(use.process, value, use.end)
        start = birth and _source_at_birth(birth)
        is_raised_here = (
            start and isinstance(start.origin, Use) and start.origin.site.kind == "call"
        )
        return (
            start.moved_by(start.origin.event)
            if start and is_raised_here
            else Step(note="it was raised")
        )  # type: ignore[union-attr]
    if kind == "sent":
        return _sent(use, value)
    return _made(use)


def _made(use: Use, note: str = "") -> Step:
    return Step(operands=list(_operands_of(use)), note=note)


def _operands_of(use: Use) -> Iterator[Source]:
    site = use.site
    if site.kind == "comprehension":
        element, iterable = site.operand(""), use.operand("iterable")
        events = (
            use.call.events([element], range(iterable.end, use.end)) if element and iterable else ()
        )
        firsts = itertools.islice(events, _MOST_ELEMENTS)
        yield from (Source(it.value, Use(it.site, use.call, it.place + 1)) for it in firsts)
        yield from [Source.of(iterable)] if iterable else []
        return
    since = -1
    for label, operand in use.operands:
        if label == "callee":
            owner = operand.operand("owner") if operand.site.kind == "attribute" else None
            birth = owner and copy_of(use.process, owner.value, use.end)
            if owner and not (birth and birth.shape in (Shape.MODULE, Shape.TYPE)):
                yield Source.of(owner)
        elif operand.site.kind in ("slice", "parts"):
            yield from _operands_of(operand)
        elif "is_logged" in operand.site.facts or operand.event is None or operand.place > since:
            if operand.event is None or operand.place > since:
                since = (
                    max(since, operand.place)
                    if len(site.operands) > 2 and site.kind == "operator"
                    else since
                )
                yield from _spread_generator(Source.of(operand), use)


def _spread_generator(source: Source, use: Use) -> list[Source]:
    """What `sum(…)` and its like make of a generator comes from what the generator has yielded."""
    birth = copy_of(use.process, source.value, use.end) if use.site.kind == "call" else None
    if birth is None or birth.shape != Shape.GENERATOR:
        return [source]
    iteration = Iteration(source, use.process, use.begin, use.end)
    items = map(iteration.nth, range(_MOST_ELEMENTS))
    return list(itertools.takewhile(bool, items)) or [source]  # type: ignore[arg-type]


def _read(use: Use, variable: Variable) -> Source | Step:
    source = source_of_variable(variable, use.end)
    if source is None and variable.home.style == "class":  # A class falls back on the globals.
        variable = Variable(use.process, use.site.file.sites[0], variable.name, None)
        source = source_of_variable(variable, use.end)
    if source is None and variable.is_global:
        stars = (it for it in use.site.file.sites if it.kind == "import" and it.name == "*")
        found = (_global_of(use, site.facts["module"], variable.name) for site in stars)
        source = next(filter(None, found), None)
    if source is None:
        is_cut = use.call.entering is None or use.process.log.has_gap(0, use.end)
        return Step(note=DROPPED if is_cut else UNSEEN, is_unknown=True)
    write = source.event or source.origin
    return source.inferred(isinstance(write, Event) and variable.may_be_stale(write, use.end))


def _global_of(use: Use, module: str, name: str) -> Source | None:
    own = use.site.file
    level = len(module) - len(module.lstrip("."))
    if level:
        package = own.module.split(".")[: None if own.path.stem == "__init__" else -1]
        module = ".".join([*package[: len(package) - level + 1], module[level:]]).strip(".")
    file = next((each for each in reversed(use.process.files) if each.module == module), None)
    return file and source_of_variable(Variable(use.process, file.sites[0], name, None), use.end)


def _imported(use: Use) -> Source | Step:
    module = use.site.facts["module"]
    if not module:
        return Step()
    return _global_of(use, module, use.site.name) or Step(note=unrecorded(use.process, module))


def unrecorded(process: Process, name: str) -> str:
    """Says that a value is from a module or a function that is not recorded, and why if that is known."""
    module = name.partition(":")[0]
    reason = next((it.reason for it in process.unrecorded if it.name in (name, module)), "")
    title = name.replace(":", ".").lstrip("?._")
    return f"it comes from {title}, which is not recorded{f' since {reason}' if reason else ''}"


def _result_of(call: Call) -> Source | Step:
    result = call.last(call.sites("return"), call.span.stop)
    if result:
        return Source.written(result)
    last = call.statement_at(call.span.stop)
    return Source(None, Derived([]), last, verb="returns") if last else Step()


def _returned_by_method(use: Use) -> Source | Step | None:
    invoked = use.invoked()
    is_own = invoked and short_name(invoked.function) in methods_for(use.site)
    if invoked is None or not is_own or invoked.error:
        return None
    found = _result_of(invoked)
    if isinstance(found, Source) and contradicts(found.value, use.value):
        return Step(operands=[found])  # As when `not in` turns the method's answer round.
    return found.inferred(not invoked.link.is_direct) if isinstance(found, Source) else found


def _member(use: Use) -> Source | Step | None:
    owner, process = use.operand("owner"), use.process
    birth = owner and copy_of(process, owner.value, use.end)
    if owner is None or birth is None:
        return None
    if use.site.kind == "attribute":
        found = attribute_of(process, birth, use.site.name, use.end).source
        if found is None and birth.shape == Shape.MODULE:
            return Step(note=unrecorded(process, birth.label))
        return held_by(found, Source.of(owner))
    key = use.operand("key")
    if birth.shape not in CONTAINERS or key is None or key.site.kind == "slice":
        return None
    # A read that adds its key takes effect at its own entry.
    found = item_of(process, owner.value, key_of(process, key.value, use.end), use.end + 1)
    if found is None and birth.kind.overrides("__missing__"):
        return None
    source = held_by(found, Source.of(owner))
    return (
        source.inferred(birth.kind.overrides("__getitem__"))
        if source
        else Step(note=UNSEEN, is_unknown=True)
    )


def member_of(
    holder: Source, process: Process, step: object, before: int, *, is_attribute: bool
) -> Source | None:
    """Returns the source of an attribute or an item of a value. None if there is none."""
    birth = copy_of(process, holder.value, before)
    if birth is None or not (is_attribute or birth.shape in CONTAINERS):
        return None
    if is_attribute:
        return held_by(attribute_of(process, birth, str(step), before).source, holder)
    return held_by(item_of(process, holder.value, step, before), holder)


def _result(use: Use, value: Value | None) -> Source | Step:
    callee, invoked = use.callee, use.invoked() if use.event else None
    if callee.function and (callee.function.facts.get("suspends") or use.event is None):
        return _made(use)
    is_own = invoked and (
        invoked.function is callee.function or short_name(invoked.function) == "__call__"
    )
    if invoked and is_own and not invoked.error:
        return _result_of(invoked)
    if callee.function:
        return _made(use, f"this call of {callee.function.name} is not in the recording")
    if found := _handed_on(use, value):
        return found
    if (
        invoked
        and invoked.result
        and not callee.made
        and value
        and value.is_same(invoked.result.value)
    ):
        return Source.written(invoked.result).inferred()
    module = callee.name.partition(":")[0]
    is_plain = (
        callee.name.startswith(".")
        or module in _PURE_MODULES
        or (
            callee.made
            and (callee.made.fields or not isinstance(callee.made.facts.get("initializer"), str))
        )
    )
    return _made(use, "" if is_plain else unrecorded(use.process, callee.name))


def _handed_on(use: Use, value: Value | None) -> Source | None:
    """Returns the source of a result that a built-in function has taken from its arguments."""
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
    if first is None:
        return None
    iteration = Iteration(first, process, use.begin, use.end)
    if name in ("builtins:min", "builtins:max"):
        items = arguments.positional if arguments.positional[1:] else iteration.all() or []
        return next((each for each in items if value and value.is_same(each.value)), None)
    if name == "builtins:next":
        return iteration.nth(0, value) or arguments.get(1)
    if (
        name in ("builtins:getattr", ".__getattribute__")
        and (named := arguments.get(int(":" in name or takes_first)))
        and named.value
    ):
        holder = first if ":" in name or takes_first else Source(use.callee.receiver, use)
        found = member_of(holder, process, named.value.data, use.end, is_attribute=True)
        invoked = use.invoked()
        getter = invoked and invoked.result and Source.written(invoked.result)
        return getter or found or arguments.get(2)
    if name == "typing:cast":
        return arguments.get(1)
    if name.startswith("asyncio.") and name.endswith((":run", ".run_until_complete")):
        return result_of_coroutine(first, use)
    return None


def _taken_from(birth: Copy, change: Change) -> Source | None:
    model, operation = model_for(birth.shape, change.name), Operation(change)
    if model is None:
        return None
    contents = replay_of(birth).contents(change.place)
    if contents is None and change.name == "get" and (key := operation.argument(0)):
        slot = key_of(birth.process, key.value, change.place)
        return item_of(birth.process, birth.value, slot, change.place) or operation.argument(1)
    try:
        return model(contents, operation) if contents else None
    except CANNOT_TELL:
        return None


def _last_result(use: Use, value: Value | None, methods: tuple[str, ...]) -> Source | None:
    """Returns what a call has returned or yielded just before, if that is the value."""
    event = previous_event(use.process, range(use.begin, use.end))
    if (
        event is None
        or event.site.kind not in ("return", "yield")
        or contradicts(event.value, value)
    ):
        return None
    return Source.written(event).inferred(short_name(event.call.function) not in methods)


def _sent(use: Use, value: Value | None) -> Source | Step:
    """A generator gets what its caller's `send` was given, and None from anything else."""
    caller = use.call.link_at(use.end).caller
    last = caller and caller.last(None, use.end)
    site = last and last.site.parent
    if caller and site and site.kind == "call":
        call = Use(site, caller, use.end, is_unfinished=True)
        if call.callee.name == ".send" and (given := Arguments(call).get(0)):
            return Source(value, given, last, verb="sends")
    return Step(note="the generator was resumed with it")
