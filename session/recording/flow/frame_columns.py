"""Following one column of a data frame back, through stores and the calls that make new frames.

A library does not tell what it did with a column. So a link through a call rests on the column's
name, and is marked as inferred.
"""

from collections.abc import Callable, Iterator

from dbgtui.session.recording.flow.column_names import (
    is_carrying,
    name_at_same_place,
    origins_of,
    texts_in,
)
from dbgtui.session.recording.flow.steps import Step, made_from
from dbgtui.session.recording.run.events import Event
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.values import Kind, Value
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.state.heap import Arguments, contents_of, item_of, stored_by
from dbgtui.session.recording.state.sources import InFrame, Source
from dbgtui.session.recording.state.table_changes import TableChange, changes_of
from dbgtui.session.recording.state.table_summaries import Summary, summary_at, summary_in, table_of
from dbgtui.session.recording.state.uses import Use

_MOST_CHANGES = 2_000
_DEEPEST_EXPRESSION = 12

Making = Callable[[Source], Use | None]
"""A `Making` returns the expression that has made a value."""


def column_of(frame: Source, process: Process, name: object, before: int) -> Source | None:
    birth = table_of(process, frame.value, before)
    column = birth and summary_at(birth, before).column(name)
    if birth is None or column is None:
        return None
    if [other.name for other in summary_at(birth, before).columns].count(column.name) > 1:
        return None  # pandas gives a frame of all the columns that share a name.
    changes = changes_of(birth, range(before), True, _MOST_CHANGES)
    change = next((change for change in changes if _bears_on(change, column.name)), None)
    origin = InFrame(frame, birth, column, before, change)
    event = change and (_store_of(change, column.name) or change.event)
    is_inferred = bool(change and (change.is_inferred or _may_have_changed(change, column.name)))
    return Source(Value(Kind.EVERYDAY, str(column)), origin, event, is_inferred)


def _bears_on(change: TableChange, name: str) -> bool:
    old, new = change.old.column(name), change.new.column(name)
    has_changed = old is None or new is None or old.differs_from(new)
    named = [stored for store in change.stores for stored in _names_stored(store)]
    is_others = any(map(change.new.column, named)) and old is not None
    is_seen = has_changed and not is_others and not change.old.is_brief
    return name in named or is_seen or _may_have_changed(change, name)


def _may_have_changed(change: TableChange, name: str) -> bool:
    """Tell whether a call in place may have changed a column in rows that were not kept."""
    call, old, new = change.call_in_place, change.old.column(name), change.new.column(name)
    if not (call and old and new) or old.differs_from(new) or change.has_all_rows:
        return False
    arguments = (use for label, use in call.operands if label != "callee")
    named = [text for use in arguments for text in texts_in(use) if change.old.column(text)]
    return name in named or not named


def _store_of(change: TableChange, name: str) -> Event | None:
    stores = [store for store in change.stores if store.site.kind == "store"]
    return next(
        (store for store in stores if name in _names_stored(store)), stores[0] if stores else None
    )


def _names_stored(store: Event) -> list[str]:
    """Return the columns that a store names, as the last part of `df.loc[rows, "price"]` does."""
    key = Use.of(store).operand("key")
    if key and (key.site.kind == "parts" or key.site.name == "tuple") and key.operands:
        key = key.operands[-1][1]
    if key is None:
        return [store.site.name]
    contents = contents_of(key.process, key.value, store.place)
    values = [item.value for item in contents.items()] if contents else [key.value]
    return [str(value.data) for value in values if value and value.is_plain]


def earlier_column(origin: InFrame, made_by: Making) -> Source | None:
    """Return the same column before its last change, or in the frame that its own was made from."""
    process, name, change = origin.birth.process, origin.column.name, origin.change
    if change:
        old_name = name_at_same_place(name, change.new, change.old) if change.is_renaming else name
        return column_of(origin.frame, process, old_name, change.copy.place)
    made = made_by(origin.frame)
    if made is None:
        return None
    if is_carrying(made) and (carried := _columns_given(origin, made, made_by)):
        return carried[0]
    found = (column_of(frame, process, name, at) for frame, at in _frames_given(made, made_by))
    return next((column.inferred() for column in found if column), None)


def behind_column(origin: InFrame, made_by: Making) -> Step | None:
    """Return the step behind a column, or None if only the whole frame can be followed."""
    name, change, earlier = origin.column.name, origin.change, earlier_column(origin, made_by)
    if change and change.is_renaming:
        return Step(operands=[earlier] if earlier else [])
    if change:
        store = _store_of(change, name)
        use = store and Use.of(store)
        owner = use and use.operand("owner")
        is_whole = owner and origin.birth.value.is_same(owner.value)
        stored = [stored_by(use)] if use else []
        return Step(operands=[*stored, *([] if is_whole or earlier is None else [earlier])])
    made = made_by(origin.frame)
    if made is None:
        return None
    given = _given_as(name, Arguments(made), made) if made.site.kind == "call" else None
    if given and table_of(made.process, given.value, made.end):
        return Step(operands=[given])
    operands = [*filter(None, [given]), *_columns_given(origin, made, made_by)]
    return Step(operands=operands) if operands else None


def _columns_given(origin: InFrame, made: Use, made_by: Making) -> list[Source]:
    process, frames = made.process, list(_frames_given(made, made_by))
    births = [table_of(process, frame.value, made.end) for frame, _ in frames]
    summaries = [
        summary_at(birth, at) if birth else Summary()
        for birth, (_, at) in zip(births, frames, strict=True)
    ]
    result = summary_in(origin.birth)
    columns = (
        column_of(frames[index][0], process, name, frames[index][1])
        for index, name in origins_of(origin.column.name, made, result, summaries)
    )
    return [column.inferred() for column in columns if column]


def _given_as(name: str, arguments: Arguments, made: Use) -> Source | None:
    """Return the keyword of `assign(price=…)`, or the item of `DataFrame({"price": …})`."""
    first = arguments.get(0, "data")
    if first and made.callee.made and contents_of(made.process, first.value, made.end):
        return item_of(made.process, first.value, name, made.end)
    return arguments.named.get(name)


def column_chosen_by(item: Use, made_by: Making) -> Step | None:
    """Return the step from `df.groupby("region")["usd"]` and the like to the frame's column."""
    owner, key = item.operand("owner"), item.operand("key")
    birth = owner and copy_of(item.process, owner.value, item.end)
    if not (owner and birth and birth.kind.full_name.startswith("pandas.") and key and key.value):
        return None
    frames = _frames_given(made_by(Source.of(owner)), made_by) if key.value.is_plain else ()
    found = (column_of(frame, item.process, key.value.data, at) for frame, at in frames)
    column = next(filter(None, found), None)
    return column and Step(operands=[column])


def frame_behind(frame: Source, made_by: Making) -> tuple[Source, int] | None:
    """Return the first frame that another was made from, and the place at which it was read."""
    return next(_frames_given(made_by(frame), made_by), None)


def _frames_given(
    made: Use | None, made_by: Making, depth: int = 0
) -> Iterator[tuple[Source, int]]:
    """Yield the frames that went into a call, each with the place at which it was read.

    The search goes on through other objects, such as a grouping, a series or a list of frames.
    """
    if made is None or depth > _DEEPEST_EXPRESSION:
        return
    for operand in made_from(made).operands:
        table = table_of(made.process, operand.value, made.end)
        if table and summary_at(table, made.end).sort == "frame":
            yield operand, made.end
        elif operand.value and operand.value.number:
            yield from _frames_given(made_by(operand), made_by, depth + 1)
