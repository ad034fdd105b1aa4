"""Reading a file of format 1 into a store."""

import json
import struct
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from dbgtui.backends.recording.version_1.entries import Converter
from dbgtui.session.recording.store.records import LARGEST_RECORD, DamagedError
from dbgtui.session.recording.store.store import Store

_RECORD = struct.Struct("<cI")
_DAMAGE = (zlib.error, struct.error, ValueError, LookupError, TypeError, StopIteration)


def convert(file: BinaryIO, store: Store) -> Iterator[dict[str, Any] | None]:
    """Yield the heading's facts first, and None once the file's end has been reached."""
    records, converters = _records(file), dict[str, Converter]()
    try:
        heading = json.loads(next(records)[1])
        faults = ["is cut short"] if heading.pop("is_cut_short") else []
        faults += ["lacks its start, which was dropped"] if heading.pop("first") else []
        yield heading | {"faults": faults}
        while (record := next(records))[0] != b"E":
            facts = json.loads(record[1])
            if record[0] == b"D":
                name = facts["process"]
                if name not in converters:
                    log = store.log_named(f"{name}-{facts['pid']}")
                    parent = converters.get(facts.get("parent", ""))
                    converters[name] = Converter(store, log, parent, facts.get("inherited", 0))
                converters[name].add_files(facts["files"])
            else:
                keys, values = next(records)[1], json.loads(next(records)[1])
                converters[facts].add_chunk(struct.iter_unpack("<QQ", keys), values)
    except _DAMAGE:
        raise DamagedError from None
    yield None


def _records(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    while True:
        letter, size = _RECORD.unpack(file.read(_RECORD.size))
        unpacker = zlib.decompressobj()
        data = unpacker.decompress(file.read(min(size, LARGEST_RECORD)), LARGEST_RECORD)
        if not unpacker.eof:  # The stream's checksum comes last.
            raise zlib.error
        yield letter, data
