"""What a called name suggests about when to copy an object.

These are hints that save copying. dbgtui goes by what was really called, so a wrong hint makes a
value doubtful and never false.
"""

from __future__ import annotations

from typing import Any

from ...base.syntax import kind_of
from ..layout import (
    HAS_NEW_TUPLES,
    HOLDER,
    IS_AWAITED,
    IS_FOREIGN,
    ITEMS_MAY_OUTLIVE,
    MAY_BE_NEW,
    MAY_OUTLIVE,
)

_TAKE_OUT = {"pop", "popleft", "heappop", "heapreplace", "heappushpop", "next", "min", "max"}
_PICK = {"cast", "choice"}
_LOOK_UP = {"get", "setdefault", "getattr", "iter"}
_REARRANGE = {
    *("list", "tuple", "dict", "set", "frozenset", "sorted", "deque", "OrderedDict", "copy"),
    *("popitem", "fromkeys", "nsmallest", "nlargest", "union", "intersection", "difference"),
}
LEAVE_ARGUMENTS_ALONE = {
    *("isinstance", "issubclass", "len", "type", "id", "hash", "bool", "callable", "hasattr"),
    *("print", "repr", "str", "format", "join", "sum", "any", "all", "min", "max", "super"),
    *("zip", "enumerate", "reversed", "range", "next", "setattr", "__setattr__", "index", "count"),
    *("append", "appendleft", "add", "insert", "extend", "remove", "discard", "pop"),
    *_PICK,
    *_LOOK_UP,
    *(_REARRANGE - {"popitem"}),
}
_SET_ATTRIBUTES = {"setattr", "delattr", "__setattr__", "__delattr__", "__init__"}
COUNT_REFERENCES = {"resize"}
"""NumPy refuses to resize an array that a bound method holds, so this callee has no probe."""
_CHANGE_THEIR_TABLE = {
    *("sort", "fill", "put", "partition", "resize", "itemset", "insert", "update", "extend"),
    *("insert_column", "replace_column", "drop_in_place", "scatter"),
}
_CHANGE_THEIR_ARGUMENT = {"shuffle", "copyto", "fill_diagonal", "putmask", "place"}
INDEXERS = ("loc", "iloc", "at", "iat", "flat")
MAKE_TUPLES = {"zip", "enumerate", "items"}
_SURELY_NEW = MAY_BE_NEW | HOLDER * 50
"""These flags mark a new object that others hold already, as the event loop holds a task."""
NAMESPACE = MAY_BE_NEW | IS_FOREIGN | ITEMS_MAY_OUTLIVE
"""These flags mark the dict of an object's attributes, which is the only holder of old values."""
_START_TASKS = {"gather", "create_task", "submit"}


def name_called_by(node: Any) -> str:
    function = getattr(node, "func", None)
    return str(getattr(function, "attr", getattr(function, "id", "")))


def changed_in_place_by(call: Any) -> list[Any]:
    """Return the operands that a call changes, if they are arrays or data frames."""
    name, keywords = name_called_by(call), {keyword.arg: keyword.value for keyword in call.keywords}
    changed = [keywords["out"]] if "out" in keywords else []
    if name in _CHANGE_THEIR_TABLE or "inplace" in keywords or "in_place" in keywords:
        changed.append(getattr(call.func, "value", None))
    return [*changed, *call.args[: name in _CHANGE_THEIR_ARGUMENT]]


def _takes_from_queue(call: Any) -> bool:
    is_bare = name_called_by(call) in ("get", "get_nowait") and not call.args
    return is_bare and all(keyword.arg in ("block", "timeout") for keyword in call.keywords)


def flags_of_awaited(awaited: Any) -> int:
    """Return the flags that say what is known of the result of an `await` or a `yield from`."""
    name = name_called_by(awaited)
    if name == "gather":
        return _SURELY_NEW | ITEMS_MAY_OUTLIVE
    if _takes_from_queue(awaited.args[0] if name == "wait_for" and awaited.args else awaited):
        return MAY_BE_NEW | MAY_OUTLIVE
    return MAY_BE_NEW | ITEMS_MAY_OUTLIVE | IS_AWAITED | IS_FOREIGN


def flags_of(call: Any) -> int:
    """Return the flags that say what is known of a call's result."""
    name = name_called_by(call)
    if name in _REARRANGE and len(call.args) == 1 and name not in ("dict", "OrderedDict"):
        if name_called_by(call.args[0]) in MAKE_TUPLES:
            return MAY_BE_NEW | HAS_NEW_TUPLES
        if kind_of(call.args[0]) in ("Name", "Attribute") and kind_of(call.func) == "Name":
            return MAY_BE_NEW  # The old items are still held by the argument.
    if name in _START_TASKS or (name[:1].isupper() and name not in _REARRANGE):
        return _SURELY_NEW | IS_FOREIGN
    if name in ("vars", "globals"):
        return NAMESPACE
    if name == "result":  # A future's result may have been returned at any earlier time.
        return MAY_BE_NEW | IS_FOREIGN | IS_AWAITED
    if name in _TAKE_OUT or name in _PICK or _takes_from_queue(call):
        return MAY_BE_NEW | MAY_OUTLIVE
    if name in _REARRANGE:
        return MAY_BE_NEW | ITEMS_MAY_OUTLIVE
    return MAY_BE_NEW if name in _LOOK_UP else MAY_BE_NEW | IS_FOREIGN


def sets_first_argument(call: Any) -> bool:
    """Tell whether a call may set attributes of its first argument.

    That argument must then be logged even if it is a class, a module, a function or an exception.
    """
    is_through_super = kind_of(getattr(call.func, "value", None)) == "Call"
    return name_called_by(call) in _SET_ATTRIBUTES and not is_through_super


def may_change_its_receiver(label: str, argument: Any) -> bool:
    """Tell whether an argument is a sort's key such as `scores.__getitem__` or `ranks.pop`."""
    return label == "=key" and getattr(argument, "attr", "get") != "get"
