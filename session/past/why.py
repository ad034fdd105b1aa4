"""From a value back to where it was made.

Each step knows the value that it is looking for, and follows a link only if that value is found at
the other end. Where it is not, something unrecorded has intervened, and the trail says so.
"""

import itertools

from dbgtui.session.base.errors import DebugError
from dbgtui.session.past.arguments import argument_for
from dbgtui.session.past.leads import Lead, Made, Sought, Written
from dbgtui.session.past.operands import known_in, result_for, value_of, yields_to
from dbgtui.session.past.rows import Rows, short
from dbgtui.session.recording.events import Event, Moment
from dbgtui.session.recording.places import (
    Member,
    birth_of,
    changes,
    last_change,
    place_at,
    split_path,
    variable,
)
from dbgtui.session.recording.sightings import may_be_stale, variable_at
from dbgtui.session.recording.sites import Kind, Site
from dbgtui.session.recording.values import PastValue

_MOST_STEPS = 60
_MOST_OPERANDS = 6
_MOST_CHANGES = 5_000
_ANY_ITEM = ("[*]", "?", "")
_UNSEEN = "(the trail ends: code that is not recorded has put it there)"


def why(at: Moment, path: str, rows: Rows) -> None:
    """A member that was never written by itself is looked for in what holds it."""
    name, members = split_path(path)
    for count in reversed(range(len(members) + 1)):
        place = place_at(at, "".join([name, *members[:count]]))
        if write := place and place.last_write(at):
            sought = Sought(write.value, tuple((each, None) for each in members[count:]))
            known = None if members else variable_at(at, name)
            if known and not known.value.is_same(write.value):
                rows.say(f"{path} = {short(known.value)}, as last seen")
                rows.say(_UNSEEN)
                return
            if not sought.inside:
                rows.say(f"{path} = {short(last_change(write, at).value)}, as last recorded")
            if known and may_be_stale(at, write):
                rows.say("(a statement has run since that may have set it without a record)")
            Trail(rows).follow(Written(write, at, sought))
            return
    raise DebugError(f"The recording has no write to {name} in {at.call.name}; choose a frame.")


def _has_stored_another(change: Event, item: PastValue) -> bool:
    """Then the item had come in unseen, and this change was merely the first to show it."""
    site = change.site
    write = change.call.last(
        {site.word(Kind.WRITE), site.statement.word(Kind.LINE)}, change.position
    )
    if write and write.site is site:
        return not (write.value.is_same(item) or write.value.holds(item))
    constants = [
        it.text for _, it in site.operands if it.kind == "constant" and it.text.isdecimal()
    ]
    return site.kind == "store" and any(text != str(item) for text in constants)


def _last_write_to(owner: PastValue | None, member: str, at: Moment) -> Event | None:
    if owner is None or not owner.identity or not member:
        return None
    return Member(at.recording, at.call.process, owner.identity, member).last_write(at)


def origins(statement: Site, at: Moment, rows: Rows) -> None:
    """For each value that a statement has read, the end of its trail."""
    for site, value in known_in(statement, at)[:_MOST_OPERANDS]:
        if value.base == "exception":
            continue  # The report has told of it.
        trail = rows.fresh()
        Trail(trail, follows_conversions=False).follow(Made(site, at, Sought(value)))
        if steps := [index for index, line in enumerate(trail.lines) if line.startswith("@")]:
            end = ", ".join(line.strip() for line in trail.lines[steps[-1] :][:2])
            rows.say(f"{site.text} = {short(value)} comes from {end}")


class Trail:
    """Its methods add a row where they have one, and return the next lead."""

    def __init__(self, rows: Rows, *, follows_conversions: bool = True) -> None:
        self._follows_conversions = follows_conversions
        self._rows = rows

    def follow(self, lead: Lead) -> None:
        for _ in range(_MOST_STEPS):
            match lead:
                case Written(write, at, sought):
                    lead = self._written(write, at, sought)
                case Made(site, at, sought):
                    lead = self._made(site, at, sought)
                case None:
                    return
        self._rows.say("(the trail goes on; ask about one of these variables)")

    def _written(self, write: Event, read: Moment, sought: Sought) -> Lead:
        if change := self._change_that_brought(write, read, sought):
            if sought.item.value and _has_stored_another(change, sought.item.value):
                self._rows.say(_UNSEEN)
                return None
            self._row(change)
            return self._put_in(change.site, Moment(change.call, change.position), sought.item)
        if write.site.kind == "parameter":
            return self._passed(write, sought)
        self._row(write)
        if not write.site.operands:
            return None
        (part, source), at = write.site.operands[0], Moment(write.call, write.position)
        if part:  # As in a loop, or by unpacking.
            if yielded := result_for(None, at, sought.value):
                return Written(yielded, at, sought)
            sought = sought.within(part, value_of(source, at))
        return Made(source, at, sought)

    def _change_that_brought(self, write: Event, read: Moment, sought: Sought) -> Event | None:
        """For an item, the change that put it in. For a container itself, its last change."""
        item = sought.item.value
        if not write.value.can_change or (sought.inside and item is None):
            return None
        born = birth_of(write) if item else write.position
        found = changes(write, range(born, read.position), backward=True)
        for change, before in itertools.islice(found, _MOST_CHANGES):
            if not item or change.value.holds(item) > (before.holds(item) if before else 0):
                return change
        return None

    def _put_in(self, site: Site, at: Moment, item: Sought) -> Lead:
        for _, operand in site.operands:
            if item.is_surely(value_of(operand, at)):
                return Made(operand, at, item)
        return self._end(site, at)

    def _passed(self, parameter: Event, sought: Sought) -> Lead:
        call, told = parameter.call, f"{parameter.site.name} = {short(parameter.value)}"
        if call.caller and (statement := call.caller.statement_at(call.start)):
            site, at = statement.site, Moment(call.caller, call.start)
            if argument := argument_for(parameter, site, at, sought):
                self._rows.at(statement.position, site, f"{site.text} · passes {told}")
                return argument
        self._rows.of(parameter, f"{told}, its default, or passed by code that is not recorded")
        return None

    def _made(self, site: Site, at: Moment, sought: Sought) -> Lead:
        if site.kind == "read":
            return self._read(variable(at, site.name).last_write(at), at, sought)
        if site.kind == "member":
            return self._member(site, at, sought)
        if site.kind == "call":
            if result := result_for(site, at, sought.value):
                return Written(result, at, sought)
            is_attribute = sought.member.startswith(".")  # A constructor may have set it.
            if is_attribute and (write := _last_write_to(sought.value, sought.member, at)):
                return self._read(write, at, sought.item)
        return self._handed_on(site, at, sought) or self._end(site, at)

    def _read(self, write: Event | None, at: Moment, sought: Sought) -> Lead:
        if write and sought.fits(write.value):
            return Written(write, at, sought)
        self._rows.say(_UNSEEN)
        return None

    def _member(self, site: Site, at: Moment, sought: Sought) -> Lead:
        if result := result_for(site, at, sought.value):  # As of a property.
            return Written(result, at, sought)
        parts = dict(site.operands)
        owner, member = value_of(parts["owner"], at), site.name
        if not member and (key := value_of(parts["key"], at)):
            member = f"[{key}]"
        write = _last_write_to(owner, member, at)
        # A container's own methods move its items about, and that is recorded too.
        if write and owner and (sought.fits(write.value) or not owner.is_container):
            return self._read(write, at, sought)
        return Made(parts["owner"], at, sought.within(member, owner))

    def _handed_on(self, site: Site, at: Moment, sought: Sought) -> Lead:
        """A choice, a display or an unrecorded call may have passed on one of its operands."""
        # A keyword that is passed to a class which is not recorded usually becomes its attribute.
        member = f"[{sought.member[1:]!r}]" if sought.member.startswith(".") else sought.member
        known = [(label, it, value_of(it, at)) for label, it in site.operands]
        item = sought.item
        for label, operand, value in reversed(known):
            is_placed = bool(member) and label == member and item.fits(value)
            if is_placed or (member in _ANY_ITEM and label != "owner" and item.is_surely(value)):
                return Made(operand, at, item)
            if value and sought.is_surely(value) and (site.kind == "choice" or value.identity):
                return Made(operand, at, sought)
        for label, operand, value in known:
            if label != "key" and item.is_held_by(value):
                return Made(operand, at, Sought(value, sought.inside))
        return None

    def _end(self, site: Site, at: Moment) -> Lead:
        """It was computed here, so what is left to tell is its operands and the branch."""
        operands = self._tell_operands("made from", site, at)
        for each in yields_to(site, at):
            self._rows.of(each, short(each.value), indent="  ")
        # What an unrecorded call makes of just one value, as `int(text)` does, is a conversion.
        if site.kind == "call" and len(operands) == 1 and self._follows_conversions:
            operand, value = operands[0]
            if value.class_name != "generator":
                return Made(operand, at, Sought(value))
        if test := site.statement.branch:
            self._rows.say(f"  after the test at {self._rows.place(test)} · {test.text}")
            if entered := at.call.last({way.word(Kind.LINE) for way in test.ways}, at.position):
                self._tell_operands("with", test, Moment(at.call, entered.position))
        return None

    def _tell_operands(self, label: str, site: Site, at: Moment) -> list[tuple[Site, PastValue]]:
        if known := known_in(site, at)[:_MOST_OPERANDS]:
            listed = "; ".join(f"{each.text} = {short(value)}" for each, value in known)
            self._rows.say(f"  {label} {listed}")
        return known

    def _row(self, event: Event) -> None:
        self._rows.of(event, short(event.value))
