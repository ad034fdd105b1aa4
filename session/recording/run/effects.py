"""What a recorded program has done to the world: its queries, HTTP calls, files and the like."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import final

from dbgtui.session.recording.run.events import Call, Event, call_numbered
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.store.layout import FIELD_END, IS_OBJECT, LOW_HALF, Entry, Fixed
from dbgtui.session.recording.store.log import Query


@dataclass
class Details:
    """The facts about an effect that are logged after its start."""

    nanoseconds: int | None = None
    """The duration is None if the effect's end is not in the recording."""
    outcome: str = ""
    fetched: int | None = None
    """Fetched rows are counted only where the driver gives no count of its own."""
    texts: dict[str, str] = field(default_factory=dict)
    """The labels of the texts are "parameters", "sent", "received" and "message"."""

    def take(self, process: Process, entry: Entry) -> None:
        label, _, text = _text_of(process, entry).partition(FIELD_END)
        if label == "ended":
            time, _, self.outcome = text.partition(FIELD_END)
            self.nanoseconds = int(time) if time.isdecimal() else 0
        elif label == "fetched":
            self.fetched = (self.fetched or 0) + (int(text) if text.isdecimal() else 0)
        elif label:
            self.texts[label] = text


@final
@dataclass(frozen=True)
class Effect:
    process: Process
    entry: Entry
    number: int
    kind: str
    request: int
    """`request` numbers the request that was being served, or is 0. A request has its own."""
    what: str

    @property
    def place(self) -> int:
        return self.entry.place

    @property
    def position(self) -> int:
        return self.process.log.position_of(self.place)

    @cached_property
    def details(self) -> Details:
        details, log = Details(), self.process.log
        query = Query([Fixed.EFFECT_DETAIL], self.number + IS_OBJECT)
        for entry in log.find(query, self.place, log.end):
            details.take(self.process, entry)
        return details

    @cached_property
    def cause(self) -> Event | None:
        """Return the last event of the nearest recorded call, or None.

        The line that started a server does not count as the cause of what is done for a request.
        """
        if self.request == self.number:
            return None
        call = call_numbered(self.process, self.entry.subject, self.place)
        request = request_numbered(self.process, self.request, self.place)
        if call is None or (request and request.entry.subject == call.number):
            return None
        return call.last(None, self.place)

    def calls_served(self) -> Iterator[Call]:
        """Yield the outermost calls that were made to serve this request."""
        log = self.process.log
        query = Query([Fixed.SERVING], low_half=self.number)
        for entry in log.find(query, self.place, log.end):
            call = call_numbered(self.process, entry.payload >> 32, entry.place)
            if call and not (call.caller and call.caller.start > self.place):
                yield call


def _text_of(process: Process, entry: Entry) -> str:
    text, missing = process.text(entry.payload)
    return f"{text}…" if missing and text else text


def _effect_of(process: Process, entry: Entry) -> Effect | None:
    """Read an effect from its entry, or return None if its text has been dropped."""
    fields = _text_of(process, entry).split(FIELD_END, 3)
    if len(fields) < 4 or not (fields[0].isdecimal() and fields[2].isdecimal()):
        return None
    return Effect(process, entry, int(fields[0]), fields[1], int(fields[2]), fields[3])


def effects_in(
    process: Process, span: range, caller: Call | None = None, backward: bool = False
) -> Iterator[Effect]:
    query = Query([Fixed.EFFECT], caller and caller.number)
    entries = process.log.find(query, span.start, span.stop, backward)
    return filter(None, (_effect_of(process, entry) for entry in entries))


def read_details(process: Process, effects: list[Effect]) -> None:
    """Read the details of many effects in one pass, which is far quicker than a search for each."""
    wanted = {
        effect.number + IS_OBJECT: vars(effect).setdefault("details", Details())
        for effect in effects
    }
    start = effects[0].place if effects else process.log.end
    for entry in process.log.find(Query([Fixed.EFFECT_DETAIL]), start, process.log.end):
        if details := wanted.get(entry.subject):
            details.take(process, entry)


def request_numbered(process: Process, number: int, before: int) -> Effect | None:
    def find() -> Effect | None:
        earlier = effects_in(process, range(before), backward=True)
        return next((effect for effect in earlier if effect.number == number), None)

    return process.remembered(("request", number), find) if number else None


def request_begun_by(call: Call) -> Effect | None:
    """Return the request for which unrecorded code has made a call."""
    entry = call.process.log.entry(call.start - 1)
    if entry and entry.site == Fixed.SERVING and entry.payload >> 32 == call.number:
        return request_numbered(call.process, entry.payload & LOW_HALF, call.start)
    return None
