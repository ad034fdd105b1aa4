"""A saved recording: a first line, a heading, the store's records, and an end."""

import errno
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import BinaryIO

from dbgtui.backends.recording.signature import SIGNATURE, check_writable
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import replacing
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.store import records
from dbgtui.session.recording.store.store import Store
from dbgtui.session.recording.store.texts import decoded, with_masks

VERSION = 4
_DAMAGED = "is cut short, since its file is cut off or damaged"


@dataclass(frozen=True)
class Heading:
    """The facts about a run that its file starts with."""

    title: str
    folder: str
    ending: str
    has_failed: bool
    faults: list[str] = field(default_factory=list)
    only_in: list[str] = field(default_factory=list)
    included: list[str] = field(default_factory=list)


def write_recording(path: Path, recording: Recording, heading: Heading) -> None:
    check_writable(path)
    title, _ = decoded(with_masks(heading.title.encode(errors="replace"), recording.secrets()))
    try:
        with replacing(path) as file:
            file.write(b"%b%d\n" % (SIGNATURE, VERSION))
            file.write(records.encoded(records.HEADING, asdict(heading) | {"title": title}))
            file.writelines(
                records.encoded(*record) for record in recording.store.records_to_save()
            )
            file.write(records.encoded(records.END, {}))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DebugError(f"{path} was not saved, since its disk is full; make room.") from None
        raise DebugError(f"{path} cannot be written ({error.strerror}); try another.") from None


def read_recording(path: Path) -> tuple[Recording, Heading]:
    """Read a saved recording, or as much of a damaged file as comes before the fault."""
    store, heading, is_whole = Store(), None, False
    try:
        file = path.open("rb")
        try:
            for found in _read(file, path, store):
                heading, is_whole = found or heading, found is None
        except records.DamagedError:
            pass
    except OSError as error:
        raise DebugError(f"{path} cannot be read ({error.strerror}); check it.") from None
    if heading is None or not (is_whole or store.end):
        raise DebugError(
            f"{path} is cut off or damaged before its first event; copy it again, as binary."
        )
    store.build_indexes()
    recording = Recording(store)
    recording.faults = [*heading.faults, *([] if is_whole else [_DAMAGED])]
    recording.only_in, recording.included = heading.only_in, heading.included
    return recording, heading


def _read(file: BinaryIO, path: Path, store: Store) -> Iterator[Heading | None]:
    """Fill the store. Yield the heading first, and None once the file's end has been reached."""
    first_line, stored = file.readline(100), records.RecordFile(file)
    if not first_line.startswith(SIGNATURE):
        raise DebugError(f"{path} is no recording; make one with dbgtui record -o FILE.")
    version = first_line.removeprefix(SIGNATURE).strip()
    if version.isdigit() and int(version) > VERSION:
        raise DebugError(f"{path} was made by a newer dbgtui; upgrade to open it.")
    if version == b"1":
        # Few sessions need the converter, so it is imported only here.
        from dbgtui.backends.recording.version_1.file import convert

        yield from (Heading(**facts) if facts else None for facts in convert(file, store))
        return
    for record in stored.records():
        if record.letter == records.HEADING:
            yield Heading(**{name: fact for name, fact in record.facts.items() if name != "sizes"})
        elif record.letter == records.END:
            yield None
        else:
            store.load(record)
