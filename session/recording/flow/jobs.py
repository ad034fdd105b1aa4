"""The calls that threads, pools and event loops make on the program's behalf."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.session.recording.flow.callables import passed_through
from dbgtui.session.recording.flow.pairing import MOST_PAIRED, pair_up
from dbgtui.session.recording.run.events import Call, events_of, numbers_of
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.values import Value, contradicts
from dbgtui.session.recording.state.copies import copy_of, names_of_class
from dbgtui.session.recording.state.effects import POOL_MAP
from dbgtui.session.recording.state.heap import Arguments, Iteration, pairs_of, start_of_pass
from dbgtui.session.recording.state.mapped_calls import calls_in, function_run_by
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use, evaluation_around, method_calls
from dbgtui.session.recording.store.log import Query

_PLACES_OF_FUNCTIONS = {
    **dict.fromkeys(("submit", "map", "to_thread", "call_soon", "call_soon_threadsafe"), 0),
    **dict.fromkeys(("run_in_executor", "call_later", "call_at", "Thread", "Timer"), 1),
}
"""Each of these callees takes a function at this index, and has it called later."""
_LIBRARIES = ("threading:", "concurrent.futures.", "asyncio.")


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
    earlier = list(itertools.islice(log.find(query, 0, near, backward=True), MOST_PAIRED))
    later = itertools.islice(log.find(query, near, log.end), MOST_PAIRED - len(earlier))
    mentions = list(events_of(process, [*reversed(earlier), *later]))
    uses = (evaluation_around(event.site.parent, event) for event in mentions if event.site.parent)
    jobs = [job for use in uses for job in _jobs_of(use, function)]
    if not jobs:
        return
    is_cut = max(len(earlier), len(jobs)) >= MOST_PAIRED or log.has_gap(0, near)
    span = range(jobs[0].use.begin, log.end)
    done = log.count(Query([function.number]), range(span.start, near))
    skipped = max(done - MOST_PAIRED // 2, 0) if len(jobs) > MOST_PAIRED else 0
    found = calls_in(process, function, span)
    calls = (
        (call, {event.site: event.value for event in call.parameters})
        for call in itertools.islice(found, skipped, skipped + 2 * MOST_PAIRED)
        if not call.link.is_direct
    )
    for job, (call, _), is_sure in pair_up(jobs[skipped:][:MOST_PAIRED], calls, _may_have_done):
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
    pool = copy_of(use.process, use.callee.receiver, use.end)
    if pool and "ProcessPoolExecutor" in names_of_class(pool):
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
    return next((use.begin for use in calls if use and use.callee.method == "start"), making.end)


def _items_of(iterable: Source, use: Use, end: int) -> list[Source]:
    return Iteration(iterable, use.process, start_of_pass(iterable, use), end).all() or []


def _may_have_done(job: Job, taker: tuple[Call, dict[Site, Value | None]]) -> bool:
    call, values = taker
    by_place = (site for label, site in call.function.operands if not label)
    by_name = ((site, job.named[site.name]) for site in values if site.name in job.named)
    pairs = itertools.chain(zip(by_place, job.positional, strict=False), by_name)
    # Only an event loop's callback runs below recorded code, namely the call that runs the loop.
    is_in_place = call.caller is None or job.use.site.name.startswith("call_")
    return (
        job.ready <= call.start
        and is_in_place
        and not any(contradicts(values.get(site), source.value) for site, source in pairs)
    )


def result_of_job(asking: Use, before: int) -> Source | None:
    """Return the result of the job that a call has given, if it has given one."""
    given = _function_of(asking)
    function = given and function_run_by(given.value, asking)
    for job, call, is_sure in _jobs_done(asking.process, function, asking.end) if function else ():
        if job.use.event == asking.event and call.result and call.result.place < before:
            return Source.written(call.result).inferred(not is_sure)
    return None
