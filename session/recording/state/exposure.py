"""Exposed objects, which something that is not followed holds on to and may change at any time."""

import itertools

from dbgtui.session.recording.run.events import Event, mentions_of
from dbgtui.session.recording.state.births import first_mention
from dbgtui.session.recording.state.changes import Action, Changes, Interest
from dbgtui.session.recording.state.copies import Copy
from dbgtui.session.recording.state.side_doors import doors_named, is_kept
from dbgtui.session.recording.state.uses import evaluation_around, method_calls
from dbgtui.session.recording.store.arrays import Array
from dbgtui.session.recording.store.chunks import Chunk, Columns
from dbgtui.session.recording.store.layout import IS_KEPT, IS_OBJECT, Fixed, Shape
from dbgtui.session.recording.store.log import Query

_NAMESPACES = ("__dict__", "vars", "globals", "locals", "f_locals", "f_globals")
_MOST_KEPT_COPIES = 20
_MOST_METHOD_CALLS = 20


def is_namespace(birth: Copy) -> bool:
    """Tell whether a dict holds an object's attributes or some variables, and changes with them."""
    if birth.shape == Shape.DICT and birth.kind.full_name != "builtins:dict":
        # A subclass may turn its attributes into items, or be its own `__dict__`.
        is_open = _door_opened(birth) < birth.process.log.end
        return is_open or bool(birth.kind.facts.get("has_items_as_attributes"))
    first = first_mention(birth) if birth.shape == Shape.DICT and birth.is_kept else None
    made = first.site.expression if isinstance(first, Event) else None
    return made is not None and made.kind in ("call", "attribute") and made.name in _NAMESPACES


def are_fields_exposed(birth: Copy, before: int) -> bool:
    def find() -> int:
        return min(_door_opened(birth), _first_kept(birth))

    is_dict = birth.kind.facts.get("has_items_as_attributes")
    return bool(is_dict) or birth.process.remembered(("exposed", birth.number), find) < before


def has_new_class(birth: Copy, before: int) -> bool:
    """Tell whether an object's `__class__` has been set, so that its birth names an old one."""
    stores = (door for door in doors_named(birth.process, "__class__") if door.kind == "store")
    sites = [owner.number for store in stores if (owner := store.operand("owner"))]
    query = Query(sites, mentions=birth.number)
    return bool(sites) and birth.process.log.last(query, birth.end, before) is not None


def has_new_arguments(error: Copy, before: int) -> bool:
    """Tell whether an exception's `args` may have been set, as `super().__init__(text)` does."""
    mentions = mentions_of(error.process, error.number, range(error.end, before))
    unbound = (
        evaluation_around(user, mention)
        for mention in itertools.islice(mentions, _MOST_METHOD_CALLS)
        if (user := mention.site.consumer[0]) and user.kind == "call"
    )
    bound = itertools.islice(method_calls(error, before), _MOST_METHOD_CALLS)
    calls = filter(None, itertools.chain(bound, unbound))
    inits = (use for use in calls if use.callee.name == ".__init__" and use.end < before)
    given = ([it.value for _, it in use.operands[1 + use.callee.is_unbound :]] for use in inits)
    is_reset = any(arguments != error.items for arguments in given)
    return is_reset or _door_opened(error) < before


def _door_opened(birth: Copy) -> int:
    """Return the place from which an object's attributes can be set by another way, if any.

    With a new class, or as an exception with new arguments, the object gets a new number.
    """
    process, log = birth.process, birth.process.log
    stores = ("__dict__", "__class__", *(["args"] if birth.shape == Shape.EXCEPTION else []))
    doors = [door for door in doors_named(process, *stores) if door.kind == "store"]
    doors += [door for door in doors_named(process, "__dict__", "vars", "proxy") if is_kept(door)]
    given = (door.operand("" if door.kind == "call" else "owner") for door in doors)
    sites = [site.number for site in given if site]
    found = log.find(Query(sites, mentions=birth.number), birth.end, log.end) if sites else ()
    return next((entry.place for entry in found), log.end)


def _first_kept(birth: Copy) -> int:
    """Return the place of the first copy which shows that a suspect has kept the object, if any."""
    log, subject = birth.process.log, birth.number + IS_OBJECT

    def choose(chunk: Chunk, columns: Columns, offsets: Array) -> list[int]:
        return list((offsets[columns.tags_at(offsets) & IS_KEPT != 0] + chunk.start).tolist())

    found = log.sift(Query([Fixed.COPY], subject), range(birth.end, log.end), choose)
    for place in itertools.islice(itertools.chain.from_iterable(found), _MOST_KEPT_COPIES):
        earlier = log.one(Fixed.COPY, subject, birth.end, place, backward=True)
        span = range(earlier.place + 1 if earlier else birth.end, place)
        changes = Changes(birth, Interest("?")).between(span)
        if any(change.action is Action.SUSPECT for change in changes):
            return place
    return log.end
