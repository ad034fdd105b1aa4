"""What the parts of a statement were worth when it ran."""

from dbgtui.session.past.recording import Event, Kind, Recording, Site
from dbgtui.session.past.values import PastValue
from dbgtui.session.past.variables import Moment, last_sighting, member_writes, variable_writes

_DEFINITIONS = ("module", "type", "function")


class Operands:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def value_of(self, site: Site, at: Moment) -> PastValue | None:
        """None for what is not recorded, such as a constant or a partial sum."""
        if seen := self._sighting(site, at):
            return seen.value
        if site.kind == "before":
            return self._before_update(at)
        if site.kind == "read" and site.home is None:
            writes = variable_writes(self._recording, at, site.name, site)
            return last_sighting(self._recording, at, writes[0]).value if writes else None
        return None

    def known_in(self, site: Site, at: Moment) -> list[tuple[Site, PastValue]]:
        """The outermost operands whose values are known, each once."""
        found: dict[str, tuple[Site, PastValue]] = {}
        for _, operand in site.operands:
            value = self.value_of(operand, at)
            if value is None:
                found |= {it.text: (it, known) for it, known in self.known_in(operand, at)}
            elif value.class_name not in _DEFINITIONS:
                found[operand.text] = operand, value
        return list(found.values())

    def result_for(self, site: Site | None, at: Moment, value: PastValue | None) -> Event | None:
        """The return or yield of a recorded function that has just given this call the value."""
        seen = self._sighting(site, at) if site else None
        end = seen.position if seen else at.position
        previous = next(self._recording.backwards(at.call, end), None)
        for position in reversed(range(previous.position if previous else at.call.start, end)):
            event = self._recording.events[position]
            if event.site.kind != "result" or event.call.process != at.call.process:
                continue
            is_same = event.value.is_same(value)
            if event.call.caller is at.call:
                return event if is_same or value is None else None
            # A generator or a task may have been started by another call.
            if is_same and (site is None or event.call.name.endswith(site.name)):
                return event
        return None

    def _sighting(self, site: Site, at: Moment) -> Event | None:
        """In the statement that is under way. A loop's lasts as long as the loop."""
        for event in self._recording.backwards(at.call, at.position):
            if event.site is site and event.kind == Kind.VALUE:
                return event
            if event.kind == Kind.LINE and site in event.site.and_operands():
                break
        return None

    def _before_update(self, at: Moment) -> PastValue | None:
        """What the target of `+=` had been."""
        write = self._recording.events[min(at.position, len(self._recording.events) - 1)]
        if write.kind != Kind.WRITE or write.call is not at.call:
            return None
        if write.member:
            earlier = member_writes(self._recording, at, write.owner_value, write.member)
        else:
            earlier = variable_writes(self._recording, at, write.site.name, write.site)
        return earlier[0].value if earlier and not earlier[0].value.is_container else None
