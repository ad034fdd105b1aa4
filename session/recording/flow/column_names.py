"""The arguments of a call of pandas or polars, read for where a new frame's column is from."""

from collections.abc import Sequence

from dbgtui.session.recording.state.heap import contents_of
from dbgtui.session.recording.state.table_summaries import Summary
from dbgtui.session.recording.state.uses import Use

_RENAMING = ("rename", "set_axis", "add_prefix", "add_suffix")
_JOINING = ("merge", "merge_asof", "merge_ordered", "join", "join_asof")
_ASSIGNING = ("with_columns", "select", "agg")
_KEY_KEYWORDS = ("=on", "=left_on", "=right_on", "=index", "=columns", "=by")
"""A column that these keywords name chooses rows, and gives no values to another column."""

Origins = list[tuple[int, str]]
"""Each origin is the index of a frame that went into the call, and the name of a column there."""


def origins_of(name: str, made: Use, result: Summary, frames: Sequence[Summary]) -> Origins:
    same = [(index, name) for index, frame in enumerate(frames) if frame.column(name)]
    if made.site.name in _RENAMING and frames:
        earlier = name_at_same_place(name, result, frames[0])
        return [(0, earlier)] if earlier is not None else []
    if made.site.name in _JOINING and (suffixed := _without_suffix(name, made, frames)):
        return suffixed
    if assignment := _assignment_to(name, made):
        texts = texts_in(assignment)
        texts = texts[:-1] if assignment.site.name == "alias" else texts
    elif same:
        return same
    else:
        arguments = (use for label, use in made.operands if label not in ("callee", *_KEY_KEYWORDS))
        texts = [text for argument in arguments for text in texts_in(argument)]
    return [
        (index, text)
        for text in dict.fromkeys(texts)
        for index, frame in enumerate(frames)
        if frame.column(text)
    ]


def is_carrying(made: Use) -> bool:
    """Tell whether a call carries columns over as they are, though perhaps under other names."""
    return made.site.name in (*_RENAMING, *_JOINING)


def name_at_same_place(name: str, new: Summary, old: Summary) -> str | None:
    """Return a column's name before a renaming, which leaves the columns in their order."""
    names = [column.name for column in new.columns]
    is_comparable = name in names and len(old.columns) == len(names)
    return old.columns[names.index(name)].name if is_comparable else None


def _without_suffix(name: str, made: Use, frames: Sequence[Summary]) -> Origins:
    """Undo the suffix by which a join tells two columns of one name apart."""
    given = {label[1:]: texts_in(use) for label, use in made.operands if label.startswith("=")}
    if made.site.name.startswith("merge") or "suffixes" in given:
        suffixes = given.get("suffixes", ["_x", "_y"])
    else:
        right = (
            given.get("rsuffix") or given.get("suffix") or ["" if "lsuffix" in given else "_right"]
        )
        suffixes = [*given.get("lsuffix", [""]), *right]
    if len(suffixes) != 2 or len(frames) != 2:
        return []
    stems = [
        (side, name.removesuffix(end)) for side, end in enumerate(suffixes) if name.endswith(end)
    ]
    return [(side, stem) for side, stem in stems if all(frame.column(stem) for frame in frames)]


def _assignment_to(name: str, made: Use) -> Use | None:
    """Return the argument that computes a column, as `(pl.col("a") * 2).alias("b")` does `b`."""
    for label, argument in made.operands:
        if label == f"={name}":
            return argument
        is_list = argument.site.kind == "display"
        expressions = [use for _, use in argument.operands] if is_list else [argument]
        for expression in expressions if not label and made.site.name in _ASSIGNING else ():
            # Without an alias, polars names a result after the first column that it reads.
            texts = texts_in(expression)
            if texts and name == texts[-1 if expression.site.name == "alias" else 0]:
                return expression
    return None


def texts_in(use: Use) -> list[str]:
    """Return the strings that an expression was made of, in their order."""
    contents = contents_of(use.process, use.value, use.end + 1)
    values = (
        [item.value for item in contents.items()]
        if contents and contents.is_sequence
        else [use.value]
    )
    texts = [
        value.data for value in values if value and value.is_plain and isinstance(value.data, str)
    ]
    return texts or [text for _, operand in use.operands for text in texts_in(operand)]
