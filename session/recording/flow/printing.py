"""The statement that has printed a text, and the operands that the text was taken from."""

import bisect
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.session.base.errors import DebugError
from dbgtui.session.recording.flow.pieces import formatted, joined, parts_under, text_of
from dbgtui.session.recording.run.events import Event, Moment, previous_event
from dbgtui.session.recording.run.recording import Recording, Written
from dbgtui.session.recording.state.heap import Arguments
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use

_MOST_WRITES = 50_000
_MOST_PRINTINGS = 4


@dataclass(frozen=True)
class Printing:
    """The part of a text that one call has printed, and the operands that the part came from."""

    run: Event
    at: Moment
    text: str
    operands: list[tuple[Source, range | None]]


def printings_of(
    recording: Recording, text: str, before: int, later_copies: int = 0
) -> Iterator[Printing]:
    """Yield the first few calls that have printed a text between them.

    If the text was printed several times, the last time counts, after skipping `later_copies` of
    them.
    """
    writes = list(itertools.islice(recording.writes(before), _MOST_WRITES))[::-1]
    earlier, *rest = "".join(write.text for write in writes).rsplit(text, later_copies + 1)
    start = len(earlier)
    if len(rest) <= later_copies:
        raise DebugError(
            f"The recorded output has no {text!r}; copy a short piece of one line, exactly."
        )
    offsets = list(itertools.accumulate((len(write.text) for write in writes), initial=0))
    stop = start + len(text)
    for _ in range(_MOST_PRINTINGS):
        index = bisect.bisect_right(offsets, start) - 1
        if (use := _call_under_way(writes[index])) is None:
            raise DebugError("Code that is not recorded has printed that, under no call of yours.")
        span = range(use.begin, _end_of(use))
        own = [n for n, it in enumerate(writes) if it.process is use.process and it.place in span]
        whole, first = "".join(writes[n].text for n in own), start - offsets[own[0]]
        part = whole[first : first + stop - start]
        run = use.call.statement_at(use.end - 1)
        assert run is not None
        operands = _operands(use, whole, range(first, first + len(part)))
        yield Printing(run, Moment(use.call, use.end), part, operands)
        if (start := start + len(part)) >= stop or not part:
            return


def last_to_print(recording: Recording) -> Event | None:
    write = next(recording.writes(recording.end), None)
    use = write and _call_under_way(write)
    return use and use.call.statement_at(use.end - 1)


def _call_under_way(write: Written) -> Use | None:
    """Return the call expression that was being evaluated during a write to the output."""
    before = previous_event(write.process, range(write.place))
    call = before and before.call
    while call and call.end is not None and call.end < write.place:
        call = call.caller
    last = call and call.last(None, write.place)
    if call is None or last is None:
        return None
    site = last.site.expression.parent
    while site and site.kind != "call":
        site = site.parent
    return site and Use(site, call, write.place, is_unfinished=True)


def _end_of(use: Use) -> int:
    after = next(use.call.events(None, range(use.end, use.process.log.end)), None)
    return after.place if after else use.process.log.end


def _operands(use: Use, whole: str, piece: range) -> list[tuple[Source, range | None]]:
    arguments, parts = Arguments(use), None
    if use.callee.name == "builtins:print":
        separator, end = (
            formatted(arguments.named[name], "") if name in arguments.named else (usual, None)
            for name, usual in (("sep", " "), ("end", "\n"))
        )
        parts = parts_under(whole, [*joined(arguments.positional, separator), end], piece)
    if parts is not None:
        return [(source, own) for source, own in parts if source]
    wanted = whole[piece.start : piece.stop]
    holding = [
        (argument, text)
        for argument in arguments.positional
        if (text := text_of(argument.value)) and text.count(wanted) == 1
    ]
    if len(holding) == 1:
        [(source, text)] = holding
        is_certain = text == whole
        start = text.index(wanted)
        return [(source.inferred(not is_certain), range(start, start + len(wanted)))]
    return [(source, None) for source in arguments.positional]
