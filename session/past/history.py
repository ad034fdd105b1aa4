"""Every write to a variable, an attribute or an item, with the changes in place between them."""

from dbgtui.session.base.errors import DebugError
from dbgtui.session.past.recording import Event, Kind, Recording
from dbgtui.session.past.rows import Rows, short
from dbgtui.session.past.variables import Moment, parameter_of, split_path, writes_to


def history(recording: Recording, at: Moment | None, path: str, rows: Rows) -> None:
    name, members = split_path(path)
    if writes := writes_to(recording, at, path)[::-1] if at else []:
        _tell(recording, writes, at.position if at else 0, rows)
        return
    groups = _of_class(recording, name, members) if members else _in_any_call(recording, name)
    if not groups:
        raise DebugError(
            f"The recording has no write to {path}. Name a variable, a path such as order.total, "
            "or Class.attribute; for a library's, launch with include."
        )
    for group in groups:
        end = group[0].call.end if not members else None
        _tell(recording, group, end or len(recording.events), rows, names_owner=bool(members))
    rows.lines.sort(key=lambda line: int(line[1:].partition(" ")[0]))


def _of_class(recording: Recording, name: str, members: list[str]) -> list[list[Event]]:
    return [
        writes
        for place, writes in recording.writes.items()
        if len(place) == 3 and [place[2]] == members and writes[0].owner[1] == name
    ]


def _in_any_call(recording: Recording, name: str) -> list[list[Event]]:
    groups: dict[object, list[Event]] = {}
    for event in recording.events:
        if event.kind == Kind.CALL and (parameter := parameter_of(event.call, name)):
            groups[event.call] = [parameter]
        elif event.kind == Kind.WRITE and event.site.kind == "write" and event.site.name == name:
            site, call = event.site, event.call
            owner = call if site.home is None else (call.process, site.path, site.home)
            groups.setdefault(owner, []).append(event)
    return list(groups.values())


def _tell(
    recording: Recording, writes: list[Event], end: int, rows: Rows, *, names_owner: bool = False
) -> None:
    old = ""
    for write, until in zip(writes, [*(it.position for it in writes[1:]), end], strict=True):
        whose = f" of {write.owner_value}" if names_owner else ""
        # While the variable holds a container, no other can have its address.
        changes = recording.writes.get((write.call.process, write.value.identity), [])
        for event in [write, *(it for it in changes if write.position < it.position < until)]:
            if before := recording.before.get(event):
                old = short(before.value)
            new, text = short(event.value), recording.text_at(event)
            rows.at(
                event.position, event.call, event.site, f"{text} · {old}{old and ' → '}{new}{whose}"
            )
            old = new
