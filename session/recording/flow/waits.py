"""What each thread and task was doing at one time: what it waited for, and who held that up."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.session.recording.run.blocks import statement_of
from dbgtui.session.recording.run.events import Call, Event, Moment, calls_under, mentions_of
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.strands import Strand, strand_of
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.births import maker_of
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.state.heap import Arguments
from dbgtui.session.recording.state.readings import attribute_of
from dbgtui.session.recording.state.recorded_iterators import generator_of
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.store.layout import Fixed

_CALLEES_AT_EACH_END = 200
_MOST_MENTIONS = 2_000
_LEAST_ROUNDS, _LEAST_ROUNDS_THAT_WAIT = 3, 100
"""A worker's loop around a queue is meant to go on, so it takes more rounds to be suspect."""
_WAITING_METHODS = (
    *("acquire", "wait", "wait_for", "get", "put", "join", "result", "communicate", "drain"),
    *("recv", "recv_into", "recvfrom", "accept", "connect", "sendall", "read", "readline"),
)


@dataclass(frozen=True)
class Standing:
    """The point that one thread or task has got to."""

    strand: Strand
    last: Event
    awaited: Use | None
    """The strand is waiting in a method of this lock, queue, future or socket."""
    loop: Event | None
    """`loop` is the last test of a `while` that has had enough rounds to be suspect."""
    rounds: int


def standings(process: Process, before: int) -> list[Standing]:
    found = []
    for call in _innermost_calls(process, 0, range(before)):
        if last := call.last(None, before):
            loop, rounds = _longest_loop(Moment(call, before))
            awaited = _awaited(last, before)
            if rounds < (_LEAST_ROUNDS_THAT_WAIT if awaited else _LEAST_ROUNDS):
                loop, rounds = None, 0
            found.append(Standing(strand_of(last), last, awaited, loop, rounds))
    # A generator that was left unfinished has no end either, but its strand has gone on.
    latest = {
        standing.strand: standing for standing in sorted(found, key=lambda other: other.last.place)
    }
    return sorted(latest.values(), key=lambda standing: standing.last.call.start)


def _innermost_calls(process: Process, caller: int, span: range) -> Iterator[Call]:
    ends = (
        itertools.islice(calls_under(process, caller, span, backward), _CALLEES_AT_EACH_END)
        for backward in (False, True)
    )
    for call in dict.fromkeys(itertools.chain(*ends)):
        is_open = call.end is None or call.end >= span.stop
        if is_open and call.function.style not in ("generator", "lambda"):
            inner = list(_innermost_calls(process, call.number, range(call.start, span.stop)))
            # The call that runs an event loop is no task, and waits for them all.
            yield from inner
            yield from (
                [] if any(callee.function.facts.get("is_async") for callee in inner) else [call]
            )


def _awaited(last: Event, before: int) -> Use | None:
    run = last.call.statement_at(last.place)
    if run is None:
        return None
    if manager := _manager_of(run.site, last.call, before):
        return manager
    receiver = last.call.last_of(Fixed.RECEIVER, before, run.place)
    sites = [site for site in last.call.sites("call", "await") if site.statement is run.site]
    for site in sites:
        use = Use(site, last.call, before)
        has_ended = use.event is not None and use.event.place > run.place
        is_awaited = site.parent is not None and site.parent.kind == "await"
        if site.kind == "await" and not has_ended:
            operand = use.operands[0][1]
            return operand if operand.site.kind != "call" else None
        if receiver and site.name in _WAITING_METHODS and (is_awaited or not has_ended):
            callee = Use(site, last.call, before, is_unfinished=not has_ended).operand("callee")
            return callee and callee.operand("owner")
    return None


def _manager_of(statement: Site, call: Call, before: int) -> Use | None:
    """Return the context manager of a `with`, or the last one if it has several."""
    own = statement_of(statement)
    if own is None or own.keyword != "with":
        return None
    return next(reversed(_managers_of(statement, call, before)), None)


def _managers_of(statement: Site, call: Call, before: int) -> list[Use]:
    sites = call.function.file.sites_in(call.function)
    roots = (
        site
        for site in sites
        if site.enclosing is statement and site.kind in ("local", "read", "attribute", "item")
    )
    outermost = (
        site
        for site in roots
        if site.parent is None or site.parent is statement or site.parent.kind == "entered"
    )
    uses = (Use(site, call, before) for site in outermost)
    return [use for use in uses if use.value and use.value.number]


def _longest_loop(at: Moment) -> tuple[Event | None, int]:
    loops = []
    for frame in at.stack():
        run = frame.call.statement_at(at.place - 1)
        own = run and statement_of(run.site)
        for loop in (
            (outer for outer in own.and_parents() if outer.keyword == "while") if own else ()
        ):
            if last := frame.call.last_of(loop.site, at.place):
                loops.append((last, frame.call.count(loop.site, range(at.place))))
    return max(loops, key=lambda pair: pair[1], default=(None, 0))


def blocker_of(
    waiter: Standing, everyone: list[Standing], before: int
) -> tuple[Strand, Event | None] | None:
    """Return who must act for a wait to end, and for a lock the statement that has taken it."""
    value = waiter.awaited and waiter.awaited.value
    if value is None:
        return None
    for other in everyone:
        if taking := _taken_by_with(other, value, before):
            return other.strand, taking
    if taking := _last_acquire(waiter, value, before):
        return strand_of(taking), taking
    return next(
        ((other.strand, None) for other in everyone if _is_run_by(other, value, before)), None
    )


def _taken_by_with(standing: Standing, lock: Value, before: int) -> Event | None:
    for frame in Moment(standing.last.call, before).stack():
        run = frame.call.statement_at(before - 1)
        own = run and statement_of(run.site)
        for block in list(own.and_parents())[1:] if own else ():
            entering = frame.call.last_of(block.site, before) if block.keyword == "with" else None
            inside = entering and next(
                frame.call.statements(range(entering.place + 1, before)), None
            )
            managers = _managers_of(block.site, frame.call, inside.place) if inside else []
            if any(lock.is_same(manager.value) for manager in managers):
                return entering
    return None


def _last_acquire(waiter: Standing, lock: Value, before: int) -> Event | None:
    """Return the last `acquire` that has returned, unless a `release` has followed it."""
    mentions = mentions_of(waiter.last.process, lock.number, range(before), backward=True)
    for mention in itertools.islice(mentions, _MOST_MENTIONS):
        callee = next(mention.call.events(None, range(mention.place, before)), None)
        if mention.entry.site != Fixed.RECEIVER or callee is None:
            continue
        if callee.site.name == "release":
            return None
        went_on = next(mention.call.statements(range(callee.place, before)), None)
        has_ended = mention.call.end is not None and mention.call.end < before
        if callee.site.name == "acquire" and (went_on or has_ended):
            return mention.call.statement_at(mention.place)
    return None


def _is_run_by(standing: Standing, value: Value, before: int) -> bool:
    """Tell whether a thread or a task that somebody waits for is this strand."""
    process, strand = standing.last.process, standing.strand
    birth = copy_of(process, value, before)
    if birth is None:
        return False
    if strand.task:
        made = maker_of(birth)
        given = Arguments(made).get(0) if made and made.site.kind == "call" else None
        return generator_of(copy_of(process, given and given.value, before), before) == strand.task
    native = attribute_of(process, birth, "_native_id", before).source
    return bool(native and native.value and native.value.data == strand.thread)
