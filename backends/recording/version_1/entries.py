"""Converting one process's entries from format 1 to the current format.

A key of format 1 has two numbers. The first is a subject, usually a frame's address. The second is
32 times a site's number, plus a `Kind`.
"""

import json
from collections.abc import Iterable
from enum import IntEnum
from typing import Any

from dbgtui.backends.recording.version_1.sites import Sites
from dbgtui.backends.recording.version_1.values import Values
from dbgtui.session.recording.store.arrays import np
from dbgtui.session.recording.store.layout import DECLARED, FIRST_SITE, Fixed, Tag
from dbgtui.session.recording.store.log import Log
from dbgtui.session.recording.store.store import Store
from dbgtui.session.recording.store.texts import SEPARATOR

_KINDS = 32
_DELETED = [0, "(deleted)"]
_MARK = Tag.MARK, 0


class Kind(IntEnum):
    LINE, AGAIN, VALUE, WRITE, CHANGE, CALL, RESUME, RAISE, END, ASSIGN = range(10)
    OUTPUT, SEEN, CHANGED, FIELDS, OWNER, CALLER = range(10, 16)


class Converter:
    """A converter of one process's old entries, which writes them into a log."""

    def __init__(self, store: Store, log: Log, parent: "Converter | None", inherited: int) -> None:
        self._store = store
        self._log = log
        self._values = Values()
        self._sites: dict[int, tuple[Sites, int, int]] = {}
        """Each old site number maps to its file, its index there, and the file's first number."""
        self._next_site: int = parent._next_site if parent else FIRST_SITE
        if parent:
            self._sites = {old: site for old, site in parent._sites.items() if old < inherited}
        self._calls: dict[int, int] = {}
        self._threads: dict[int, int] = {}
        self._call_count = self._last_call = 0
        self._link = 0
        self._owner: tuple[int, Any] = 0, None
        facts = {"parent": parent._log.name if parent else "", "sites": self._next_site}
        self._declare(Fixed.PROCESS, json.dumps(facts | {"is_converted": True}).encode())

    def _declare(self, site: Fixed, data: bytes) -> None:
        self._values.log(site, DECLARED, self._values.text(data))

    def add_files(self, files: list[dict[str, Any]]) -> None:
        for file in (file for file in files if file["sites"]):
            sites, first = Sites(file["sites"], file["first"]), self._next_site
            self._next_site += len(sites.rows)
            self._sites |= {file["first"] + n: (sites, n, first) for n in range(len(file["sites"]))}
            facts = {"path": file["path"], "module": file["path"], "first": first}
            facts |= {"count": len(sites.rows), "is_decoded": True}
            lines = [
                json.dumps(part, separators=(",", ":")).encode() for part in (facts, sites.rows)
            ]
            source = file["source"].encode("utf-8", "replace").decode("latin-1")
            texts = (text.encode("utf-8", "surrogatepass") for text in (source, *sites.strings))
            self._declare(Fixed.FILE, b"\n".join([*lines, SEPARATOR.join(texts)]))

    def add_chunk(self, keys: Iterable[tuple[int, int]], snapshots: list[Any]) -> None:
        values = self._values
        for (subject, word), snapshot in zip(keys, snapshots, strict=True):
            self._add(subject, word // _KINDS, Kind(word % _KINDS), snapshot)
        self._store.add_texts(self._log, values.texts_start, bytes(values.texts))
        values.texts_start, values.texts = values.texts_start + len(values.texts), bytearray()
        keys_now, payloads = zip(*values.entries, strict=True) if values.entries else ((), ())
        columns = np.array(keys_now, "<u8").view("<i8"), np.array(payloads, "<i8")
        values.entries = []
        self._store.add_entries(self._log, memoryview(np.column_stack(columns).tobytes()))

    def _site(self, old: int, role: str = "") -> int:
        sites, index, first = self._sites[old]
        return first + (sites.companions[index, role] if role else index)

    def _call(self, frame: int, *, is_new: bool = False) -> int:
        if frame and (is_new or frame not in self._calls):
            self._call_count += 1
            self._calls[frame] = self._call_count
        return self._calls.get(frame, 0)

    def _linked(self, caller: int, thread: int) -> int:
        return self._call(caller) | self._threads.setdefault(thread, len(self._threads) + 1) << 32

    def _add(self, subject: int, old: int, kind: Kind, snapshot: Any) -> None:
        values = self._values
        if kind is Kind.OUTPUT:
            values.log(Fixed.OUTPUT, 0, values.encode(snapshot))
        elif kind in (Kind.SEEN, Kind.CHANGED):
            values.encode(snapshot)
        elif kind is Kind.FIELDS:
            values.fields[subject] = snapshot
        elif kind is Kind.CALLER:
            self._link = self._linked(subject, snapshot)
        elif kind is Kind.OWNER:
            self._owner = subject, snapshot
            if not snapshot[2]:
                self._store_member(old, self._last_call, "removed ")
        else:
            self._last_call = self._call(subject, is_new=kind is Kind.CALL)
            self._add_event(self._last_call, old, kind, snapshot)

    def _add_event(self, call: int, old: int, kind: Kind, snapshot: Any) -> None:
        values, (sites, index, first) = self._values, self._sites[old]
        if kind in (Kind.LINE, Kind.AGAIN):
            values.log(self._site(old), call, _MARK if kind is Kind.LINE else (Tag.ROUND, 0))
        elif kind is Kind.CALL:
            values.log(self._site(old), call, (Tag.DIRECT, self._link))
            for (_, parameter), argument in zip(sites.rows[index][7], snapshot, strict=True):
                values.log(first + parameter, call, values.encode(argument))
        elif kind is Kind.RESUME:
            values.log(Fixed.RESUME, call, (Tag.INDIRECT, self._linked(*snapshot)))
        elif kind in (Kind.RAISE, Kind.END):
            values.log(
                *(
                    (Fixed.LEAVE, call, _MARK)
                    if kind is Kind.END
                    else (Fixed.UNWIND, call, values.encode(snapshot))
                )
            )
        elif kind is Kind.ASSIGN:
            for name, value in snapshot.items():
                encoded = _MARK if value == _DELETED else values.encode(value)
                values.log(Fixed.ASSIGNED_NAME, call, values.encode(name))
                values.log(Fixed.ASSIGNED, call, encoded)
        elif kind is Kind.CHANGE:
            values.log(self._site(old, "look"), call, values.encode(snapshot))
        elif sites.rows[index][0] == "store":
            values.log(self._site(old, "value"), call, values.encode(snapshot))
            self._store_member(old, call, "")
        elif snapshot == _DELETED:
            values.log(self._site(old, "delete"), call, (Tag.NONE, 0))
        else:
            values.log(self._site(old), call, values.encode(snapshot))

    def _store_member(self, old: int, call: int, role: str) -> None:
        """Log a store or a removal. A removed item is skipped, since the next snapshot shows it."""
        values, (identity, (kind, key, _)) = self._values, self._owner
        if role and not isinstance(key, str):
            return
        owner = values.encode([identity])
        values.log(
            self._site(old, f"{role}owner"),
            call,
            owner if owner[0] == Tag.OBJECT else values.encode([identity, kind]),
        )
        if not isinstance(key, str):
            values.log(self._site(old, "key"), call, values.encode(key[0]))
        values.log(self._site(old, "remove" if role else ""), call, (Tag.NONE, 0))
