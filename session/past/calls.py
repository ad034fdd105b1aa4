"""The call tree, with arguments, results and exceptions."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.text import clip, plural
from dbgtui.session.past.recording import Call, Recording
from dbgtui.session.past.rows import Rows
from dbgtui.session.past.values import PastValue

_MOST_ROWS = 200
_MOST_REPEATS = 4
_MOST_LISTED = 40
_LONGEST_VALUE = 60


@dataclass(frozen=True)
class CallFilter:
    function: str | None = None
    under: str | None = None
    """A function, or a position such as `@12`."""
    package: str | None = None
    depth: int | None = None


def is_called(call: Call, name: str) -> bool:
    return f".{call.function.path.stem}.{call.name}".endswith(f".{name}")


def has_failed(call: Call) -> bool:
    return bool(call.error and call.error.value.class_name != "GeneratorExit")


class CallTree:
    def __init__(self, recording: Recording, wanted: CallFilter, rows: Rows) -> None:
        self._recording = recording
        self._wanted = wanted
        self._rows = rows

    def tell(self) -> None:
        wanted, roots = self._wanted, self._roots()
        if wanted.function:
            roots = [it for it in self._recording.calls(roots) if is_called(it, wanted.function)]
        depth = wanted.depth or (1 if wanted.function else 3)
        self._tell(list(self._shown(roots)), 0, depth, _MOST_LISTED if wanted.function else None)
        if not self._rows.lines:
            raise DebugError("No recorded call fits; for a library's, launch with include.")
        if len(self._rows.lines) >= _MOST_ROWS:
            self._rows.say("… more; narrow it with function, under, package or depth")

    def _roots(self) -> Sequence[Call]:
        recording, under = self._recording, self._wanted.under
        if under is None:
            return recording.outermost
        if not under.startswith("@"):
            found = {each for each in recording.calls() if is_called(each, under)}
            return sorted((it for it in found if it.caller not in found), key=lambda it: it.start)
        if not (under[1:].isdecimal() and int(under[1:]) < len(recording.events)):
            raise DebugError(f"There is no position {under}; take one from an answer's rows.")
        return [recording.events[int(under[1:])].call]

    def _shown(self, calls: Sequence[Call]) -> Iterator[Call]:
        """A call that is left out gives its place to its callees. An import that went well is."""
        waiting, package = list(reversed(calls)), self._wanted.package
        while waiting:
            call = waiting.pop()
            if call.name == "<module>" and call.caller and not has_failed(call):
                continue
            if package and f"/{package.replace('.', '/')}/" not in _module_of(call):
                waiting += reversed(call.callees)
            else:
                yield call

    def _tell(self, calls: list[Call], level: int, depth: int, most: int | None = None) -> None:
        most = most or _MOST_REPEATS
        for _, group in itertools.groupby(calls, lambda it: (it.function, has_failed(it))):
            repeats = list(group)
            for index, call in enumerate(repeats):
                if len(self._rows.lines) >= _MOST_ROWS:
                    return
                if len(repeats) <= most or index < most - 2 or index == len(repeats) - 1:
                    self._tell_one(call, level, depth)
                elif index == most - 2:
                    folded = plural(len(repeats) - most + 1, "more call")
                    self._rows.say(f"{'  ' * level}… {folded} of {call.name}")

    def _tell_one(self, call: Call, level: int, depth: int) -> None:
        callees = list(self._shown(call.callees))
        is_cut = level + 1 >= depth and callees
        more = f" (+{plural(len(callees), 'call')})" if is_cut else ""
        place = self._rows.place(call.function)
        self._rows.say(f"{'  ' * level}@{call.start} {describe_call(call)} at {place}{more}")
        if not is_cut:
            self._tell(callees, level + 1, depth)


def describe_call(call: Call) -> str:
    pairs = zip(call.function.operands, call.arguments, strict=False)
    arguments = ", ".join(f"{site.name}={_brief(PastValue(it))}" for (_, site), it in pairs)
    if call.error and has_failed(call):
        outcome = f" raised {_brief(call.error.value)}"
    elif call.end is None:
        outcome = " has not returned"
    elif call.result and call.result.site.text.startswith("yield"):
        outcome = f" last yielded {_brief(call.result.value)}"
    else:
        outcome = f" → {_brief(call.result.value)}" if call.result else ""
    return f"{call.name}{'' if call.name == '<module>' else f'({arguments})'}{outcome}"


def _brief(value: PastValue) -> str:
    return clip(str(value), _LONGEST_VALUE)


def _module_of(call: Call) -> str:
    return f"{call.function.path.with_suffix('').as_posix()}/"
