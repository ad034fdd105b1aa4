"""The calls that threads, pools and event loops make on the program's behalf."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.session.recording.flow.callables import passed_through
from dbgtui.session.recording.flow.pairing import MOST_PAIRED, pair_up
from dbgtui.session.recording.run.events import Call, events_of, numbers_of
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.state.copies import copy_of, names_of_class
from dbgtui.session.recording.state.effects import POOL_MAP
from dbgtui.session.recording.state.heap import Arguments, pairs_of, pass_over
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


_Values = dict[Site, object]
"""The identities of a call's arguments are kept under their parameters."""


@dataclass(frozen=True, eq=False)
class Job:
    """A call that a thread, a pool or an event loop has been asked to make."""

    use: Use
    ready: int
    """The job can have begun from this place on."""
    positional: list[Source]
    named: dict[str, Source]

    def expected_by(self, function: Site) -> _Values:
        by_place = (site for label, site in function.operands if not label)
        by_name = ((site, self.named.get(site.name)) for _, site in function.operands)
        pairs = itertools.chain(zip(by_place, self.positional, strict=False), by_name)
        return {site: source.value.identity for site, source in pairs if source and source.value}


def job_of(call: Call) -> tuple[Job, bool] | None:
    """Return the job that a call has done, and whether that is sure."""
    process, function = call.process, call.function
    rank = process.log.count(Query([function.number]), range(call.start))
    pairs = _jobs_done(process, function, call.start, rank)
    return next(((job, is_sure) for job, done, is_sure in pairs if done == call), None)


def _jobs_done(
    process: Process, function: Site, near: int, rank: int
) -> Iterator[tuple[Job, Call, bool]]:
    """Pair some jobs of a function with their calls.

    First come the jobs that were given near a place. In a long backlog, a job is far from its call,
    so then come the jobs and the calls that are near a rank.
    """
    log, half = process.log, MOST_PAIRED // 2
    given = log.count(_query_for_jobs(process), range(near))
    yield from _paired(process, function, max(given - MOST_PAIRED + 1, 0), 0)
    if max(given, rank) > half:
        yield from _paired(process, function, max(rank - half, 0), max(rank - MOST_PAIRED, 0))


def _paired(
    process: Process, function: Site, first_job: int, first_call: int
) -> Iterator[tuple[Job, Call, bool]]:
    """Pair a function's jobs with its calls, each from some number on."""
    log = process.log
    jobs, are_all = _jobs_from(process, function, first_job)
    earliest = log.nth(Query([function.number]), range(log.end), first_call)
    if not jobs or earliest is None:
        return
    span = range(max(earliest.place, jobs[0].use.begin), log.end)
    found = itertools.islice(calls_in(process, function, span), 2 * MOST_PAIRED)
    calls = ((call, _arguments_in(call)) for call in found if not call.link.is_direct)
    offers = [(job, job.expected_by(function)) for job in jobs]
    for (job, _), (call, _), is_sure in pair_up(offers, calls, _may_have_done):
        yield job, call, is_sure and are_all


def _jobs_from(process: Process, function: Site, first: int) -> tuple[list[Job], bool]:
    """Return a function's jobs from some number on, and whether the run has had no others."""
    log, whole, query = process.log, range(process.log.end), _query_for_jobs(process)
    count = log.count(query, whole)
    start = log.nth(query, whole, min(first, count - 1)) if count else None
    if start is None:
        return [], True
    callees = events_of(
        process, itertools.islice(log.find(query, start.place, log.end), MOST_PAIRED)
    )
    uses = (evaluation_around(it.site.parent, it) for it in callees if it.site.parent)
    jobs = [job for use in uses for job in _jobs_of(use, function)]
    if len(jobs) > MOST_PAIRED:  # One call of a pool's `map` gives many.
        return jobs[first : first + MOST_PAIRED], False
    return jobs, not (first or count > MOST_PAIRED or log.has_gap(0, log.end))


def _arguments_in(call: Call) -> _Values:
    return {event.site: event.value.identity for event in call.parameters if event.value}


def _query_for_jobs(process: Process) -> Query:
    """A job may start before the expression that gives it has ended, so its callee is sought."""

    def find() -> Query:
        named = (process.sites_named(name, ("call",)) for name in _PLACES_OF_FUNCTIONS)
        callees = filter(None, (site.operand("callee") for site in itertools.chain(*named)))
        return Query(numbers_of(site for site in callees if site.name != "map" or site.operands))

    return process.remembered("query for jobs", find)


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
    return pass_over(iterable, use, end).all() or []


def _may_have_done(offer: tuple[Job, _Values], taker: tuple[Call, _Values]) -> bool:
    (job, expected), (call, values) = offer, taker
    if any(values.get(site, identity) != identity for site, identity in expected.items()):
        return False
    # Only an event loop's callback runs below recorded code, namely the call that runs the loop.
    is_in_place = call.caller is None or job.use.site.name.startswith("call_")
    return is_in_place and job.ready <= call.start


def result_of_job(asking: Use, before: int) -> Source | None:
    """Return the result of the job that a call has given, if it has given one."""
    given = _function_of(asking)
    function = given and function_run_by(given.value, asking)
    if function is None:
        return None
    process = asking.process
    rank = process.log.count(_query_for_jobs(process), range(asking.end))
    for job, call, is_sure in _jobs_done(process, function, asking.end, rank):
        if job.use.event == asking.event and call.result and call.result.place < before:
            return Source.written(call.result).inferred(not is_sure)
    return None
