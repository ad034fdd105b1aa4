"""The call tree, with arguments, results and exceptions."""

import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.text import clip, plural
from dbgtui.session.past.positions import parse_position
from dbgtui.session.past.rows import Rows
from dbgtui.session.recording.events import Call, events_at
from dbgtui.session.recording.recording import Recording
from dbgtui.session.recording.sites import Kind, RecordedProcess, Site, words_of
from dbgtui.session.recording.values import PastValue

_MOST_ROWS = 200
_MOST_REPEATS = 4
_MOST_LISTED = 40
_CALLS_AT_EACH_END = 150
_MOST_COUNTED = 100
_LONGEST_VALUE = 60
_NO_FAILURES = ("SystemExit", "Skipped", "SkipTest", "XFailed")

Calls = Callable[[bool], Iterator[Call]]
"""Lists some calls, forward or backward."""


@dataclass(frozen=True)
class CallFilter:
    function: str | None = None
    under: str | None = None
    """A function, or a position such as `@12`."""
    package: str | None = None
    depth: int | None = None


def is_called(function: Site, name: str) -> bool:
    return f".{function.path.stem}.{function.name}".endswith(f".{name}")


def has_failed(call: Call) -> bool:
    return bool(call.error and call.error.value.class_name != "GeneratorExit")


def is_failure(call: Call) -> bool:
    """Not an exit, a skipped test, or a test that is marked as one that fails."""
    if not (call.error and has_failed(call)) or call.error.value.class_name in _NO_FAILURES:
        return False
    above = reversed(call.function.file.lines[: call.function.line - 1])
    decorators = itertools.takewhile(lambda line: line.lstrip().startswith("@"), above)
    return not any("xfail" in each or "expectedFailure" in each for each in decorators)


def calls_of(
    recording: Recording, is_wanted: Callable[[Site], bool], span: range, backward: bool = False
) -> Iterator[Call]:
    def words(process: RecordedProcess) -> set[int]:
        return words_of(filter(is_wanted, process.functions), Kind.CALL)

    return (it.call for it in events_at(recording, recording.find_anywhere(words, span, backward)))


def outermost_calls(recording: Recording, backward: bool) -> Iterator[Call]:
    def of(process: RecordedProcess) -> Iterator[Call]:
        links = recording.find(process, 0, process.caller_words, recording.span, backward)
        calls = (each.call for each in events_at(recording, (link + 1 for link in links)))
        # A call that began before a fork, or in the part that was dropped, has no such link.
        last = recording.find(process, None, process.statement_words, recording.span, True)
        root = next((each.call for each in events_at(recording, last)), None)
        while root and root.caller:
            root = root.caller
        unlinked = [root] if root and root.known_start is None else []
        return itertools.chain(calls, unlinked) if backward else itertools.chain(unlinked, calls)

    streams = map(of, recording.processes.values())
    return heapq.merge(*streams, key=lambda call: call.start, reverse=backward)


def both_ends(calls: Calls) -> list[Call | None]:
    """All of them, or of very many the first and the last, with None between."""
    first = list(itertools.islice(calls(False), 2 * _CALLS_AT_EACH_END + 1))
    if len(first) <= 2 * _CALLS_AT_EACH_END:
        return [*first]
    last = list(itertools.islice(calls(True), _CALLS_AT_EACH_END))
    return [*first[:_CALLS_AT_EACH_END], None, *reversed(last)]


def is_plain_import(call: Call) -> bool:
    return call.name == "<module>" and call.caller is not None and not has_failed(call)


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
        if not self._rows.lines:
            raise DebugError("No recorded call fits; for a library's, launch with include.")
        if len(self._rows.lines) >= _MOST_ROWS:
            self._rows.say("… more; narrow it with function, under, package or depth")

    def _roots(self, backward: bool) -> Iterator[Call]:
        recording, under = self._recording, self._wanted.under
        if under is None:
            return outermost_calls(recording, backward)
        if under.startswith("@"):
            return iter([parse_position(recording, under).call])
        found = calls_of(recording, lambda it: is_called(it, under), recording.span, backward)
        return (it for it in found if not (it.caller and it.caller.function is it.function))

    def _listed(self, backward: bool) -> Iterator[Call]:
        recording, name = self._recording, self._wanted.function or ""
        spans = (
            (it.span for it in self._roots(backward)) if self._wanted.under else [recording.span]
        )
        for span in spans:
            yield from calls_of(recording, lambda it: is_called(it, name), span, backward)

    def _shown(self, calls: Iterable[Call], backward: bool) -> Iterator[Call]:
        """A call outside the package gives its place to its callees."""
        package = self._wanted.package
        waiting = [iter(calls)]
        while waiting:
            call = next(waiting[-1], None)
            if call is None:
                waiting.pop()
            elif is_plain_import(call):
                continue
            elif package and f"/{package.replace('.', '/')}/" not in _module_of(call):
                waiting.append(call.callees(backward))
            else:
                yield call

    def _tell(self, calls: Calls, level: int, depth: int, most: int) -> None:
        for repeats, is_counted in _grouped(both_ends(calls)):
            if not repeats:
                self._rows.say(f"{'  ' * level}… more calls")
            for index, call in enumerate(repeats):
                if len(self._rows.lines) >= _MOST_ROWS:
                    return
                if len(repeats) <= most or index < most - 2 or index == len(repeats) - 1:
                    self._tell_one(call, level, depth)
                elif index == most - 2:
                    folded = plural(len(repeats) - most + 1, "more call")
                    text = f"{folded} of {call.name}"
                    if not is_counted:
                        total = call.process.totals[call.function.word(Kind.CALL)]
                        text = f"more calls of {call.name}, which has {total:,} in all"
                    self._rows.say(f"{'  ' * level}… {text}")

    def _tell_one(self, call: Call, level: int, depth: int) -> None:
        def callees(backward: bool) -> Iterator[Call]:
            return self._shown(call.callees(backward), backward)

        is_cut, more = level + 1 >= depth, ""
        if is_cut and (count := len(list(itertools.islice(callees(False), _MOST_COUNTED)))):
            more = f" (+{plural(count, 'call')}{' or more' if count == _MOST_COUNTED else ''})"
        place = self._rows.place(call.function)
        whose = "" if level else self._rows.process_of(call.process)
        self._rows.say(f"{'  ' * level}@{call.start} {describe_call(call)}{whose} at {place}{more}")
        if not is_cut:
            self._tell(callees, level + 1, depth, _MOST_REPEATS)


def _grouped(calls: list[Call | None]) -> Iterator[tuple[list[Call], bool]]:
    """Runs of like calls, each with whether it is whole. An empty one stands for the gap."""
    gap = calls.index(None) if None in calls else None
    if gap and _likeness(calls[gap - 1]) != _likeness(calls[gap + 1]):
        gap = None
    inside = None
    if gap:  # Like calls on both sides of the gap are one run, of unknown length.
        del calls[gap]
        inside = calls[gap]
    for _, group in itertools.groupby(calls, _likeness):
        repeats = [each for each in group if each]
        yield repeats, inside not in repeats


def _likeness(call: Call | None) -> object:
    return call and (call.function, has_failed(call))


def describe_call(call: Call) -> str:
    arguments = ", ".join(f"{it.site.name}={_brief(it.value)}" for it in call.parameters)
    if call.error and has_failed(call):
        outcome = f" raised {_brief(call.error.value)}"
    elif call.end is None:
        outcome = " has not returned"
    elif call.result and call.result.site.is_yield:
        outcome = f" last yielded {_brief(call.result.value)}"
    else:
        outcome = f" → {_brief(call.result.value)}" if call.result else ""
    listed = f"({'…' if call.known_start is None else arguments})"
    return f"{call.name}{'' if call.name == '<module>' else listed}{outcome}"


def _brief(value: PastValue) -> str:
    return clip(str(value), _LONGEST_VALUE)


def _module_of(call: Call) -> str:
    return f"{call.function.path.with_suffix('').as_posix()}/"
