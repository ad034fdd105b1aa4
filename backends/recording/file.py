"""A saved recording. docs/recording-format.md describes it."""

import json
import struct
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import replacing
from dbgtui.session.recording.recording import Recording

VERSION = 1
_MAGIC = b"dbgtui recording "
_RECORD = struct.Struct("<cI")
_LARGEST_RECORD = 256_000_000
_DAMAGE = (
    zlib.error,
    struct.error,
    ValueError,
    LookupError,
    TypeError,
    AssertionError,
    StopIteration,
)


@dataclass(frozen=True)
class Heading:
    title: str
    folder: str
    ending: str
    has_failed: bool
    first: int
    is_cut_short: bool


def is_recording(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_MAGIC)) == _MAGIC
    except OSError:
        return False


def check_writable(path: Path) -> None:
    if not path.parent.is_dir():
        raise DebugError(f"There is no folder {path.parent} to save in; make it first.")
    if path.exists() and not (path.is_file() and (is_recording(path) or not path.stat().st_size)):
        raise DebugError(f"{path} is there already and is no recording; choose another name.")


def write_recording(path: Path, recording: Recording, heading: Heading) -> None:
    check_writable(path)
    chunks = [each for each in recording.chunks if each.start >= heading.first]
    names = {process: name for name, process in recording.processes.items()}
    try:
        with replacing(path) as file:

            def write(tag: bytes, packed: bytes) -> None:
                file.write(_RECORD.pack(tag, len(packed)) + packed)

            file.write(b"%b%d\n" % (_MAGIC, VERSION))
            write(b"H", _packed(asdict(heading)))
            for about in recording.declarations:
                write(b"D", _packed(about))
            for chunk in chunks:
                write(b"P", _packed(names[chunk.process]))
                write(b"K", chunk.packed_keys)
                write(b"V", chunk.packed_values)
            write(b"E", _packed(None))
    except OSError as error:
        raise DebugError(f"{path} cannot be written ({error.strerror}); try another.") from None


def _packed(data: object) -> bytes:
    return zlib.compress(json.dumps(data).encode())


def read_recording(path: Path) -> tuple[Recording, Heading]:
    """Of a file that is cut off or damaged, what comes before the fault."""
    try:
        with path.open("rb") as file:
            first_line = file.readline(100)
            if not first_line.startswith(_MAGIC):
                raise DebugError(f"{path} is no recording; make one with dbgtui record -o FILE.")
            version = first_line.removeprefix(_MAGIC).strip()
            if version.isdigit() and int(version) > VERSION:
                raise DebugError(f"{path} was made by a newer dbgtui; upgrade to open it.")
            return _read(_records(file), path)
    except OSError as error:
        raise DebugError(f"{path} cannot be read ({error.strerror}); check it.") from None


def _read(records: Iterator[tuple[bytes, bytes]], path: Path) -> tuple[Recording, Heading]:
    recording = None
    try:
        heading = Heading(**json.loads(next(records)[1]))
        recording = Recording(heading.first)
        while (record := next(records))[0] != b"E":
            if record[0] == b"D":
                recording.declare(json.loads(record[1]))
            else:
                process = recording.processes[json.loads(record[1])]
                recording.add(process, next(records)[1], next(records)[1])
        recording.is_cut_short = heading.is_cut_short
    except _DAMAGE:
        if not (recording and recording.chunks):
            raise DebugError(
                f"{path} is cut off or damaged before its first event; copy it again, as binary."
            ) from None
        recording.is_cut_short = True
    return recording, heading


def _records(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    while True:
        tag, size = _RECORD.unpack(file.read(_RECORD.size))
        unpacker = zlib.decompressobj()
        data = unpacker.decompress(file.read(min(size, _LARGEST_RECORD)), _LARGEST_RECORD)
        if not unpacker.eof:  # Its checksum comes last.
            raise zlib.error
        yield tag, data
