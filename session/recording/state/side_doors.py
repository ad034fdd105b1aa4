"""Side doors, through which a program sets a variable or an attribute without naming it.

`globals()`, `frame.f_locals` and `vars(box)` are such doors. What goes through one is not followed,
so a value that could have come that way is marked.
"""

from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.state.container_methods import CHANGING_METHODS
from dbgtui.session.recording.store.layout import Fixed
from dbgtui.session.recording.store.log import Query

_READING_CALLS = {
    *("len", "sorted", "dict", "list", "tuple", "set", "iter", "print", "repr", "str", "update"),
    *("format", "format_map", "copy", "deepcopy", "dumps", "isinstance", "pformat", "assertEqual"),
}
_KEEPING_KINDS = ("write", "store", "return", "yield", "display", "definition")


def doors_named(process: Process, *names: str) -> list[Site]:
    """Return the calls, attributes and stores that have one of these names."""

    def find() -> list[Site]:
        kinds = ("call", "attribute", "store")
        return [site for name in names for site in process.sites_named(name, kinds)]

    return process.remembered(("doors", names), find)


def is_kept(door: Site) -> bool:
    """Tell whether a door's value outlasts its statement, and so may be written through later."""
    user, label = door.consumer
    if user is None or label in ("owner", "*", "**"):
        return False
    return user.name not in _READING_CALLS if user.kind == "call" else user.kind in _KEEPING_KINDS


def _is_written_at_once(door: Site) -> bool:
    user, label = door.consumer
    if door.kind == "store" or door.name == "exec":
        return True
    if user is None or label != "owner":
        return False
    return user.name in CHANGING_METHODS if user.kind == "attribute" else user.kind != "item"


def writer_through(door: Site) -> Site | None:
    """Return the store or the call of `update` that writes straight through an object's dict."""
    user, label = door.consumer
    if user is None or label != "owner" or door.name not in ("__dict__", "vars"):
        return None
    if user.kind == "store":
        return None if user.name else user
    call, label = user.consumer
    return call if user.name == "update" and label == "callee" else None


def is_only_read(door: Site) -> bool:
    return not (is_kept(door) or _is_written_at_once(door))


def may_have_written(process: Process, doors: list[Site], span: range) -> bool:
    """Tell whether something may have been written through one of the doors during a span."""

    def has_run(sites: list[Site], start: int) -> bool:
        numbers = [site.entry_site.number for site in sites if site.entry_site]
        return bool(numbers) and process.log.last(Query(numbers), start, span.stop) is not None

    at_once, kept = list(filter(_is_written_at_once, doors)), list(filter(is_kept, doors))
    return has_run(at_once, span.start) or has_run(kept, 0)


def doors_to_globals(process: Process, module: Site) -> list[Site]:
    def find() -> list[Site]:
        own = (site for site in module.file.sites if site.kind == "call")
        return [
            site
            for site in own
            if site.name in ("globals", "exec")
            or (
                site.name in ("vars", "locals") and site.function is module and not site.operand("")
            )
        ]

    return process.remembered(("doors to globals", module), find)


def was_patched(process: Process, name: str, span: range) -> bool:
    """Tell whether mock or pytest has set an attribute of that name, on any object, in a span."""

    def find() -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for entry in process.log.find(Query([Fixed.PATCHED]), 0, process.log.end):
            places.setdefault(process.text(entry.payload)[0], []).append(entry.place)
        return places

    return any(place in span for place in process.remembered("patches", find).get(name, ()))
