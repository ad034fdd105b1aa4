"""Values that threads and tasks hand each other through a library: arguments, results and items.

The library is not recorded, so what comes out is paired with what went in, by value and by order.
The pairing is exact where only one offer fits, or where the order leaves no choice.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from dbgtui.session.recording.flow.callables import passed_through
from dbgtui.session.recording.run.events import Call, events_in, events_of, mentions_of, numbers_of
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.values import Value, contradicts
from dbgtui.session.recording.state.births import maker_of
from dbgtui.session.recording.state.changes import Action, Changes, Interest
from dbgtui.session.recording.state.copies import Copy, copy_of
from dbgtui.session.recording.state.effects import POOL_MAP
from dbgtui.session.recording.state.heap import Arguments, Iteration, pairs_of, start_of_pass
from dbgtui.session.recording.state.lendings import last_reached
from dbgtui.session.recording.state.mapped_calls import calls_in, function_run_by
from dbgtui.session.recording.state.recorded_iterators import generator_of
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use, evaluation_around, method_calls
from dbgtui.session.recording.store.layout import Fixed
from dbgtui.session.recording.store.log import Query

Offer = TypeVar("Offer")
Taker = TypeVar("Taker")

_MOST_PAIRED = 500
_PLACES_OF_FUNCTIONS = {
    **dict.fromkeys(("submit", "map", "to_thread", "call_soon", "call_soon_threadsafe"), 0),
    **dict.fromkeys(("run_in_executor", "call_later", "call_at", "Thread", "Timer"), 1),
}
"""Each of these callees takes a function at this index, and has it called later."""
_LIBRARIES = ("threading:", "concurrent.futures.", "asyncio.")
_TASK_MAKERS = ("create_task", "ensure_future", "wait_for", "shield", "run", "run_until_complete")
_QUEUES = ("queue:", "_queue:", "asyncio.queues:")
_PUTS, _GETS = ("put", "put_nowait"), ("get", "get_nowait")


def _pair_up(
    offers: Sequence[Offer], takers: Iterable[Taker], fits: Callable[[Offer, Taker], bool]
) -> list[tuple[Offer, Taker, bool]]:
    """Give each taker the first offer that fits and is left, and tell whether it had no choice.

    A taker that finds none left shows that something unseen has made offers too.
    """
    left, doubted, pairs = dict(enumerate(offers)), set[int](), []
    for taker in takers:
        fitting = [index for index, offer in left.items() if fits(offer, taker)]
        if fitting:
            doubted.update(fitting if fitting[1:] else ())
            pairs.append((fitting[0], taker))
            del left[fitting[0]]
        else:
            doubted.update(index for index, offer in enumerate(offers) if fits(offer, taker))
    return [(offers[index], taker, index not in doubted) for index, taker in pairs]


@dataclass(frozen=True, eq=False)
class Job:
    """A call that a thread, a pool or an event loop has been asked to make."""

    use: Use
    ready: int
    """The job can have begun from this place on."""
    positional: list[Source]
    named: dict[str, Source]


def job_of(call: Call) -> tuple[Job, bool] | None:
    """Return the job that a call has done, and whether that is sure."""
    pairs = _jobs_done(call.process, call.function, call.start)
    return next(((job, is_sure) for job, done, is_sure in pairs if done == call), None)


def _jobs_done(process: Process, function: Site, near: int) -> Iterator[tuple[Job, Call, bool]]:
    """Pair the jobs that were given near a place with their calls. Later ones count too, since
    they may have been done first."""
    # A thread may start before the expression that asks for it has ended, so callees are searched.
    query, log = Query(numbers_of(_callees_of_jobs(process))), process.log
    earlier = list(itertools.islice(log.find(query, 0, near, backward=True), _MOST_PAIRED))
    later = itertools.islice(log.find(query, near, log.end), _MOST_PAIRED - len(earlier))
    mentions = list(events_of(process, [*reversed(earlier), *later]))
    uses = (evaluation_around(event.site.parent, event) for event in mentions if event.site.parent)
    jobs = [job for use in uses for job in _jobs_of(use, function)]
    if not jobs:
        return
    is_cut = max(len(earlier), len(jobs)) >= _MOST_PAIRED
    span = range(jobs[0].use.begin, log.end)
    done = log.count(Query([function.number]), range(span.start, near))
    skipped = max(done - _MOST_PAIRED // 2, 0) if len(jobs) > _MOST_PAIRED else 0
    found = calls_in(process, function, span)
    calls = (
        (call, {event.site: event.value for event in call.parameters})
        for call in itertools.islice(found, skipped, skipped + 2 * _MOST_PAIRED)
        if not call.link.is_direct
    )
    for job, (call, _), is_sure in _pair_up(jobs[skipped:][:_MOST_PAIRED], calls, _may_have_done):
        yield job, call, is_sure and not is_cut


def _callees_of_jobs(process: Process) -> list[Site]:
    def find() -> list[Site]:
        named = (process.sites_named(name, ("call",)) for name in _PLACES_OF_FUNCTIONS)
        callees = (site.operand("callee") for site in itertools.chain.from_iterable(named))
        return [
            site for site in callees if site and (site.kind == "attribute" or site.name != "map")
        ]

    return process.remembered("callees of jobs", find)


def _function_of(use: Use) -> Source | None:
    if use.site.name not in _PLACES_OF_FUNCTIONS or not use.callee.name.startswith(_LIBRARIES):
        return None
    keyword = "function" if use.site.name == "Timer" else "target"
    return Arguments(use).get(_PLACES_OF_FUNCTIONS[use.site.name], keyword)


def _jobs_of(use: Use, function: Site) -> list[Job]:
    given, arguments, ready = _function_of(use), Arguments(use), use.begin
    if given is None or function_run_by(given.value, use) is not function:
        return []
    others = arguments.positional[_PLACES_OF_FUNCTIONS[use.site.name] + 1 :]
    if use.callee.name == POOL_MAP:
        rows = zip(*(_items_of(iterable, use, use.end) for iterable in others), strict=False)
        return [Job(use, ready, *passed_through(given, use, list(row))) for row in rows]
    if use.callee.made is None:
        return [Job(use, ready, *passed_through(given, use, others, arguments.named))]
    ready, first = _start_of_thread(use), 2 if use.site.name == "Timer" else 3
    listed, named = arguments.get(first, "args"), arguments.get(first + 1, "kwargs")
    pairs = (pairs_of(named, use, ready) if named else None) or []
    keywords = {str(key.value.data): source for key, source in pairs if key.value}
    items = _items_of(listed, use, ready) if listed else []
    return [Job(use, ready, *passed_through(given, use, items, keywords))]


def _start_of_thread(making: Use) -> int:
    """Return where a thread was started, or else where it was made."""
    thread = copy_of(making.process, making.value, making.end)
    calls = itertools.islice(method_calls(thread, making.process.log.end) if thread else (), 20)
    return next((use.begin for use in calls if use and _method_of(use) == "start"), making.end)


def _method_of(call: Use) -> str:
    return call.callee.name.rpartition(".")[2]


def _items_of(iterable: Source, use: Use, end: int) -> list[Source]:
    return Iteration(iterable, use.process, start_of_pass(iterable, use), end).all() or []


def _may_have_done(job: Job, taker: tuple[Call, dict[Site, Value | None]]) -> bool:
    call, values = taker
    by_place = (site for label, site in call.function.operands if not label)
    by_name = ((site, job.named[site.name]) for site in values if site.name in job.named)
    pairs = itertools.chain(zip(by_place, job.positional, strict=False), by_name)
    return job.ready <= call.start and not any(
        contradicts(values.get(site), source.value) for site, source in pairs
    )


def result_of(awaitable: Source, use: Use) -> Source | None:
    """Return the result of a recorded coroutine or generator, or of a task or a future."""
    birth = copy_of(use.process, awaitable.value, use.end)
    if birth is None:
        return None
    if call := generator_of(birth, use.end):
        result = call.last(call.sites("return"), use.end)
        return Source.written(result) if result else None
    if (made := maker_of(birth)) is None:
        return None
    if made.callee.name.startswith("asyncio.") and made.callee.name.endswith(_TASK_MAKERS):
        inner = Arguments(made).get(0)
        return inner and result_of(inner, use)
    if (given := _function_of(made)) and (function := function_run_by(given.value, made)):
        return _result_of_job(made, function, use.end)
    if setting := last_given_to(birth, "set_result", use.end):
        return setting
    return item_from_queue(made)


def _result_of_job(asking: Use, function: Site, before: int) -> Source | None:
    for job, call, is_sure in _jobs_done(asking.process, function, asking.end):
        if job.use.event == asking.event and call.result and call.result.place < before:
            return Source.written(call.result).inferred(not is_sure)
    return None


def last_given_to(birth: Copy, method: str, before: int) -> Source | None:
    """Return the argument of the last call of an object's method."""
    calls = itertools.islice(method_calls(birth, before), _MOST_PAIRED)
    last = next((use for use in calls if use and use.event and _method_of(use) == method), None)
    given = last and Arguments(last).get(0)
    return given.moved_by(last.event) if last and given else None


@dataclass(frozen=True, eq=False)
class _Transfer:
    """A `put` or a `get` that has succeeded, and the places between which it took effect."""

    use: Use
    span: range
    item: Source
    is_put_off: bool
    """The call has only made a coroutine, which runs at a time that is not known."""

    def may_precede(self, get: "_Transfer") -> bool:
        return self.span.start < get.span.stop and not contradicts(self.item.value, get.item.value)


def item_from_queue(get: Use) -> Source | None:
    """Return the source of what a call of a queue's `get` has taken."""
    queue = copy_of(get.process, get.callee.receiver, get.end)
    is_queue = queue and queue.kind.full_name.startswith(_QUEUES) and _method_of(get) in _GETS
    if not (queue and is_queue and (own := _transfer(get))):
        return None
    calls = list(itertools.islice(method_calls(queue, own.span.stop), 2 * _MOST_PAIRED))
    done = [
        _transfer(use) for use in reversed(calls) if use and _method_of(use) in (*_PUTS, *_GETS)
    ]
    puts, gets = (
        [transfer for transfer in done if transfer and _method_of(transfer.use) in names]
        for names in (_PUTS, _GETS)
    )
    is_whole = len(calls) < 2 * _MOST_PAIRED and all(calls) and not _is_used_unseen(queue, own)
    is_whole &= not any(transfer.is_put_off for transfer in (*puts, *gets))
    gets.sort(key=lambda transfer: transfer.span.stop)
    if queue.kind.name == "LifoQueue":
        is_in_order, puts = _never_overlap([*puts, *gets]), puts[::-1]
    else:
        is_in_order = queue.kind.name != "PriorityQueue" and all(map(_never_overlap, (puts, gets)))
    for put, taker, is_sure in _pair_up(puts, gets, _Transfer.may_precede):
        if taker.use.event == get.event:
            is_exact = is_whole and (is_sure or is_in_order)
            return put.item.moved_by(put.use.event).inferred(not is_exact)
    return None


def _transfer(use: Use) -> _Transfer | None:
    """A coroutine's work ends with the `await` around its call, or around a `wait_for` of that."""
    parent, whole = use.site.parent, use
    parent = parent.parent if parent and parent.name == "wait_for" else parent
    if use.event and parent and parent.kind == "await":
        whole = evaluation_around(parent, use.event)
    item = Arguments(use).get(0, "item") if _method_of(use) in _PUTS else Source.of(whole)
    is_coroutine = use.callee.name.startswith("asyncio.") and not use.callee.name.endswith("nowait")
    span, is_put_off = range(use.begin, whole.end), is_coroutine and whole is use
    return _Transfer(use, span, item, is_put_off) if item and whole.event else None


def _is_used_unseen(queue: Copy, until: _Transfer) -> bool:
    """Tell whether a library has had a queue, or the program the container inside it."""
    span = range(queue.end, until.span.stop)
    changes = itertools.islice(Changes(queue, Interest("?")).between(span), 4 * _MOST_PAIRED)
    lendings = (change for change in changes if change.action is Action.SUSPECT)
    inner = (queue.fields.get(name) for name in ("queue", "_queue"))
    return (
        any(change.mention.site != Fixed.RECEIVER for change in lendings)
        or any(any(mentions_of(queue.process, value.number, span)) for value in inner if value)
        or last_reached(queue, span) >= 0
        or _has_given_method_away(queue, span)
    )


def _has_given_method_away(queue: Copy, span: range) -> bool:
    named = (queue.process.sites_named(name, ("attribute",)) for name in (*_PUTS, *_GETS))
    sites = [site for site in itertools.chain(*named) if site.consumer[1] != "callee"]
    reads = events_in(queue.process, [site.entry_site or site for site in sites], span)
    owners = (Use.of(read).operand("owner") for read in itertools.islice(reads, _MOST_PAIRED))
    return any(owner and queue.value.is_same(owner.value) for owner in owners)


def _never_overlap(transfers: list[_Transfer]) -> bool:
    spans = sorted((transfer.span for transfer in transfers), key=lambda span: span.start)
    return all(first.stop <= second.start for first, second in itertools.pairwise(spans))
