"""The call tree, with arguments, results and exceptions."""

import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.text import clip, plural
from dbgtui.session.past import absences
from dbgtui.session.past.call_filter import CallFilter
from dbgtui.session.past.positions import effect_at, parse_position
from dbgtui.session.past.rows import Row, Rows, Style
from dbgtui.session.recording.run.effects import request_begun_by
from dbgtui.session.recording.run.events import Call, Event, Moment
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.tests import test_at
from dbgtui.session.recording.state.showing import class_name_of, text_at, text_of

_MOST_ROWS = 200
_MOST_REPEATS = 4
_MOST_LISTED = 40
_CALLS_AT_EACH_END = 150
_MOST_COUNTED = 100
_LONGEST_VALUE = 60
_NO_FAILURES = ("SystemExit", "Skipped", "SkipTest", "XFailed")

Calls = Callable[[bool], Iterator[Call]]
"""A `Calls` lists some calls, backward if it is given True."""


def is_called(function: Site, name: str) -> bool:
    return f".{function.path.stem}.{function.name}".endswith(f".{name}")


def error_name(call: Call) -> str:
    return class_name_of(Moment.after(call.error), call.error.value) if call.error else ""


def has_failed(call: Call) -> bool:
    return bool(call.error) and error_name(call) != "GeneratorExit"


def is_failure(call: Call) -> bool:
    """Tell whether a call has really failed, unlike an exit, a skip or an expected failure."""
    if not has_failed(call) or error_name(call) in _NO_FAILURES:
        return False
    test = test_at(call.process, call.start)
    return test is None or test.outcome == "failed"


def calls_of(
    recording: Recording, is_wanted: Callable[[Site], bool], span: range, backward: bool = False
) -> Iterator[Call]:
    def sites(process: Process) -> list[Site]:
        return [site for file in process.files for site in file.functions if is_wanted(site)]

    return (event.call for event in recording.events(sites, span, backward))


def outermost_calls(recording: Recording, backward: bool) -> Iterator[Call]:
    def in_process(process: Process) -> Iterator[Call]:
        calls = recording.outermost_calls(process, backward)
        # A call that began before a fork, or in the part that was dropped, has no such link.
        last = next(recording.statements(recording.span, True, process), None)
        root = last.call if last and (process.is_forked or recording.dropped) else None
        while root and root.caller:
            root = root.caller
        unlinked: Iterable[Call] = [root] if root and root.entering is None else []
        if root and root.entering:  # Its caller may be one that has logged nothing in this process.
            unlinked = root.siblings_under_unknown_caller(backward)
        return itertools.chain(calls, unlinked) if backward else itertools.chain(unlinked, calls)

    streams = map(in_process, recording.processes)
    return heapq.merge(*streams, key=lambda call: call.position, reverse=backward)


def positions_of(call: Call) -> range:
    return range(call.position, call.process.log.position_of(call.span.stop - 1) + 1)


def both_ends(calls: Calls) -> list[Call | None]:
    """Return the calls, or if there are very many, the first and the last with None between."""
    first = list(itertools.islice(calls(False), 2 * _CALLS_AT_EACH_END + 1))
    if len(first) <= 2 * _CALLS_AT_EACH_END:
        return [*first]
    last = list(itertools.islice(calls(True), _CALLS_AT_EACH_END))
    return [*first[:_CALLS_AT_EACH_END], None, *reversed(last)]


def _is_plain_import(call: Call) -> bool:
    return call.name == "<module>" and call.caller is not None and not has_failed(call)


def _is_part_of_caller(call: Call) -> bool:
    """Tell whether a call is a class body or a generator expression, which nobody sees as one."""
    return call.function.style in ("class", "generator")


class CallTree:
    def __init__(self, recording: Recording, wanted: CallFilter, rows: Rows) -> None:
        self._recording = recording
        self._wanted = wanted
        self._rows = rows

    def tell(self) -> None:
        wanted = self._wanted
        depth = wanted.depth or (1 if wanted.function else 3)
        listed = self._listed if wanted.function else self._roots
        most = _MOST_LISTED if wanted.function else _MOST_REPEATS
        self._tell(lambda backward: self._shown(listed(backward), backward), 0, depth, most)
        if not self._rows:
            raise DebugError(self._why_none())
        if len(self._rows) >= _MOST_ROWS:
            self._rows.note("… more; narrow it with function, under, package or depth")

    def _why_none(self) -> str:
        recording, wanted = self._recording, self._wanted
        functions = [
            site
            for process in recording.processes
            for file in process.files
            for site in file.functions
        ]
        for name in (wanted.function, wanted.under):
            if name and name[0] != "@" and not any(is_called(site, name) for site in functions):
                return absences.no_function(recording, name)
        if absence := wanted.package and absences.no_package(recording, wanted.package):
            return absence
        if wanted.function and not (wanted.under or wanted.package):
            return f"{wanted.function} has no call in the recording; see what ran with calls alone."
        return "No recorded call fits; ask again with fewer of function, under and package."

    def _roots(self, backward: bool) -> Iterator[Call]:
        recording, under = self._recording, self._wanted.under
        if under is None:
            return outermost_calls(recording, backward)
        if under.startswith("@"):
            if (request := effect_at(recording, under)) and request.kind == "request":
                return iter(list(request.calls_served())[:: -1 if backward else 1])
            return iter([parse_position(recording, under).call])
        found = calls_of(recording, lambda site: is_called(site, under), recording.span, backward)
        return (
            call for call in found if not (call.caller and call.caller.function is call.function)
        )

    def _listed(self, backward: bool) -> Iterator[Call]:
        recording, name = self._recording, self._wanted.function or ""
        spans = map(positions_of, self._roots(backward)) if self._wanted.under else [recording.span]
        for span in spans:
            yield from calls_of(recording, lambda site: is_called(site, name), span, backward)

    def _shown(self, calls: Iterable[Call], backward: bool) -> Iterator[Call]:
        """Yield the calls to show, and the callees in place of a call outside the package."""
        package = self._wanted.package
        waiting = [iter(calls)]
        while waiting:
            call = next(waiting[-1], None)
            if call is None:
                waiting.pop()
            elif _is_plain_import(call):
                continue
            elif _is_part_of_caller(call) or (
                package and f"/{package.replace('.', '/')}/" not in _module_of(call)
            ):
                waiting.append(call.callees(backward=backward))
            else:
                yield call

    def _tell(self, calls: Calls, level: int, depth: int, most: int) -> None:
        for repeats, is_counted in _grouped(both_ends(calls)):
            if not repeats:
                self._rows.note("… more calls", level)
            for index, call in enumerate(repeats):
                if len(self._rows) >= _MOST_ROWS:
                    return
                if len(repeats) <= most or index < most - 2 or index == len(repeats) - 1:
                    self._tell_one(call, level, depth)
                elif index == most - 2:
                    folded = plural(len(repeats) - most + 1, "more call")
                    text = f"{folded} of {call.name}"
                    if not is_counted:
                        total = self._recording.totals(call.process, [call.function])[call.function]
                        text = f"more calls of {call.name}, which has {total:,} in all"
                    self._rows.note(f"… {text}", level)

    def _tell_one(self, call: Call, level: int, depth: int) -> None:
        def callees(backward: bool) -> Iterator[Call]:
            return self._shown(call.callees(backward=backward), backward)

        is_cut, remarks = level + 1 >= depth, () if level else self._rows.process_of(call.process)
        request = request_begun_by(call)
        if request and not (call.caller and call.caller.start > request.place):
            remarks += (f"for {clip(request.what, _LONGEST_VALUE)} @{request.position}",)
        if is_cut and (count := len(list(itertools.islice(callees(False), _MOST_COUNTED)))):
            remarks += (f"+{plural(count, 'call')}{' or more' if count == _MOST_COUNTED else ''}",)
        self._rows.add(row_of(call, self._rows, level, remarks))
        if not is_cut:
            self._tell(callees, level + 1, depth, _MOST_REPEATS)


def row_of(call: Call, rows: Rows, depth: int, remarks: tuple[str, ...] = ()) -> Row:
    style, place = Style.FAILED_CALL if has_failed(call) else Style.CALL, rows.place(call.function)
    return Row(style, _describe(call), depth, call.position, call.name, place, "", remarks)


def _grouped(calls: list[Call | None]) -> Iterator[tuple[list[Call], bool]]:
    """Yield each run of like calls, and whether it is whole. An empty run stands for the gap."""
    gap = calls.index(None) if None in calls else None
    if gap and _likeness(calls[gap - 1]) != _likeness(calls[gap + 1]):
        gap = None
    inside = None
    if gap:  # Like calls on both sides of the gap are one run, of unknown length.
        del calls[gap]
        inside = calls[gap]
    for _, group in itertools.groupby(calls, _likeness):
        repeats = [call for call in group if call]
        yield repeats, inside not in repeats


def _likeness(call: Call | None) -> object:
    return call and (call.function, has_failed(call))


def _describe(call: Call) -> str:
    """Return a call's arguments and its outcome."""
    arguments = ", ".join(
        f"{parameter.site.name}={_brief(parameter)}" for parameter in call.parameters
    )
    if call.error and has_failed(call):
        outcome = f" raised {_brief(call.error)}"
    elif _is_failed_lambda(call):
        outcome = " raised an exception"
    elif call.end is None and not call.name.endswith("<genexpr>"):  # No end is logged.
        outcome = " has no end in the recording" if call.may_have_lost_end else " has not returned"
    elif call.result and call.result.site.kind == "yield":
        outcome = f" last yielded {_brief(call.result)}"
    elif call.result:  # A `finally` may have changed the result since its `return`.
        result = text_at(Moment(call, call.span.stop), call.result.value)
        doubt = " (inferred)" if call.may_have_cancelled(call.result) else ""
        outcome = f" → {clip(result, _LONGEST_VALUE)}{doubt}"
    else:
        outcome = ""
    listed = f"({arguments if call.entering else '…'})"
    return f"{'' if call.name == '<module>' else listed}{outcome}"


def _is_failed_lambda(call: Call) -> bool:
    """A lambda has no handler to log its exception, which shows only in that its caller goes on."""
    is_open = call.function.style == "lambda" and call.end is None and not call.suspends
    caller = call.caller if is_open and not call.may_have_lost_end else None
    return caller is not None and bool(caller.end or any(caller.events(None, call.span)))


def _brief(event: Event) -> str:
    return clip(text_of(event), _LONGEST_VALUE)


def _module_of(call: Call) -> str:
    return f"{call.function.path.with_suffix('').as_posix()}/"
