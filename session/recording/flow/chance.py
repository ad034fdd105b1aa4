"""Where chance has entered the statements that a failure depends on."""

from collections.abc import Iterator
from enum import StrEnum

from dbgtui.session.recording.flow.outside import A_RANDOM_DRAW, FROM_THE_CLOCK
from dbgtui.session.recording.flow.slices import Slice
from dbgtui.session.recording.run.events import Event
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.state.copies import SETS, copy_of
from dbgtui.session.recording.state.uses import Use

_TAKE_IN_ORDER = (
    "iter",
    "list",
    "tuple",
    "join",
    "enumerate",
    "zip",
    "map",
    "extend",
    "min",
    "max",
)


class Chance(StrEnum):
    """The sorts of chance, each with the words that a report uses for it."""

    SET_ORDER = "the order of a set"
    RANDOM_DRAW = "a random draw"
    CLOCK = "the clock"


_BY_NOTE = {A_RANDOM_DRAW: Chance.RANDOM_DRAW, FROM_THE_CLOCK: Chance.CLOCK}


def entries_of_chance(found: Slice) -> Iterator[tuple[Chance, Event]]:
    """Yield the events at which chance has entered, the nearest of each sort first."""
    for wanted, step in found.links:
        use = wanted.source.origin
        if step.note in _BY_NOTE and isinstance(use, Use) and use.event:
            yield _BY_NOTE[step.note], use.event
    for member in found.members.values():
        call = member.event.call
        for site in call.function.file.sites_in(call.function):
            if site.statement is member.site and _is_taken_in_order(site):
                value = Use(site, call, member.event.place + 1).value
                birth = copy_of(call.process, value, member.event.place)
                if birth and birth.shape in SETS:
                    yield Chance.SET_ORDER, member.event


def _is_taken_in_order(site: Site) -> bool:
    user = site.parent
    if user is None:
        return False
    is_iterated = user.kind == "next" or user.label_of(site) in ("iterable", "*")
    is_popped = user.kind == "attribute" and user.name == "pop"
    return is_iterated or is_popped or (user.kind == "call" and user.name in _TAKE_IN_ORDER)
