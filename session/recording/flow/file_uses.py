"""Finding the lines that change or read a file or a folder."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePath

from dbgtui.session.recording.run.effects import Effect, effects_in
from dbgtui.session.recording.run.events import Event, events_in
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.values import Kind, Value
from dbgtui.session.recording.state.uses import Use

_MOST_SEARCHED = 500
_OPENING = re.compile(r"open (.*) \((\S*)\)")
_PATH_OBJECT = re.compile(r"\w*Path\(['\"](.*)['\"]\)")
_MODULES = ("os", "posix", "nt", "posixpath", "ntpath", "genericpath", "shutil", "pathlib")
_MAKERS = ("mkdir", "makedirs", "touch", "symlink", "symlink_to")
_REMOVERS = ("remove", "unlink", "rmdir", "removedirs", "rmtree", "rename", "replace", "move")
_LISTERS = ("listdir", "scandir", "walk", "iterdir", "glob", "rglob")
_LOOKERS = ("exists", "isfile", "isdir", "is_file", "is_dir", "stat", "getsize", *_LISTERS)


@dataclass(frozen=True)
class FileUse:
    """A line's read or change of a path."""

    event: Event
    path: PurePath
    action: str
    """The action is "open", or the name of a function such as `mkdir`."""

    def is_felt_by(self, read: "FileUse") -> bool:
        """Tell whether this change bears on a read of the same path, or of one above or below."""
        if read.path in self.path.parents:
            return self.action in ("mkdir", "makedirs") or read.action in _LISTERS
        is_inside = self.path in read.path.parents and self.action in _REMOVERS
        return is_inside or self.path == read.path


def is_writing(effect: Effect) -> bool:
    opening = _OPENING.fullmatch(effect.what) if effect.kind == "file" else None
    return bool(opening and set(opening[2]) & set("wax+"))


def file_changes(process: Process, span: range) -> list[FileUse]:
    """Return a span's changes to files, the latest first. Only an opening is logged as an effect,
    so the other changes are found among the recorded calls."""
    effects = filter(is_writing, effects_in(process, span, backward=True))
    ran = map(process.site, process.log.counts(span))
    sites = [site for site in ran if site.expression.name in (*_MAKERS, *_REMOVERS)]
    events = itertools.islice(events_in(process, sites, span), _MOST_SEARCHED) if sites else ()
    found = [
        *_openings(effects),
        *(change for event in events for change in _of_call(Use.of(event))),
    ]
    return sorted(found, key=lambda change: -change.event.place)


def file_reads(process: Process, span: range, uses: Iterable[Use]) -> list[FileUse]:
    """Return a span's reads of files: each opening that does not empty its file, and the calls
    among `uses` that look at a path, such as `exists`."""
    looks = [look for use in uses for look in _of_call(use) if look.action in _LOOKERS]
    effects = (
        effect for effect in effects_in(process, span) if "w" not in effect.what.rpartition(" (")[2]
    )
    return [look for look in looks if look.event.place in span] + list(_openings(effects))


def _openings(effects: Iterable[Effect]) -> Iterator[FileUse]:
    for effect in itertools.islice(effects, _MOST_SEARCHED):
        opening = _OPENING.fullmatch(effect.what) if effect.kind == "file" else None
        if opening and effect.cause:
            yield FileUse(effect.cause, PurePath(opening[1]), "open")


def _of_call(use: Use) -> Iterator[FileUse]:
    if use.site.kind != "call" or use.event is None:
        return
    names = re.split("[:.]", use.callee.name)  # In an `assert`, pytest hides the site's own name.
    if names[0] in _MODULES:
        given = [operand.value for label, operand in use.operands if label != "callee"]
        for path in filter(None, map(_path_in, [use.callee.receiver, *given])):
            yield FileUse(use.event, PurePath(path), names[-1])


def _path_in(value: Value | None) -> str:
    if value and value.kind is Kind.EVERYDAY:
        return found[1] if (found := _PATH_OBJECT.fullmatch(value.data)) else ""
    data = value.data if value and value.is_plain else None
    text = data.decode(errors="replace") if isinstance(data, bytes) else data
    return text if isinstance(text, str) else ""
