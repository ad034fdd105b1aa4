"""Turning the snapshots of format 1 into values and copies.

A snapshot is a JSON scalar, `[0, text]`, `[identity, class]` for an object, `[identity, class,
name]` for a definition, `[identity, class, base, length, items]` for a container or an exception,
or `[identity]` for the container that was last described. An even identity is only an address.
"""

import builtins
import json
import struct
from typing import Any

from dbgtui.session.recording.store.layout import IS_CUT, IS_KEPT, IS_OBJECT, Fixed, Shape, Tag
from dbgtui.session.recording.store.texts import END

Encoded = tuple[int, int]
_SHAPES = {shape.name.lower(): shape for shape in Shape}
_METACLASSES = ("type", "ABCMeta", "EnumType", "EnumMeta")
_FIRST_ITEMS, _MOST_ITEMS = 9, 12
"""Format 1 kept only the first nine and the last three items of a long container."""


class Values:
    """One process's converted entries and texts, and the objects that it has met so far."""

    def __init__(self) -> None:
        self.entries: list[tuple[int, int]] = []
        """These keys and payloads have not been stored yet."""
        self.texts = bytearray()
        self.texts_start = 0
        self.fields: dict[int, dict[str, Any]] = {}
        """An object's attributes wait here for its first snapshot, which has its class."""
        self._places: dict[bytes, int] = {}
        self._objects: dict[object, tuple[int, Any]] = {}
        """Each identity maps to the object's number and its last snapshot."""
        self._count = 0

    def log(self, site: int, subject: int, encoded: Encoded) -> None:
        self.entries.append((site << 8 | encoded[0] | subject << 32, encoded[1]))

    def text(self, data: bytes, tag: Tag = Tag.TEXT) -> Encoded:
        if data not in self._places:
            self._places[data] = self.texts_start + len(self.texts)
            self.texts += data + END
        return tag, self._places[data]

    def encode(self, snapshot: Any) -> Encoded:
        match snapshot:
            case None:
                return Tag.NONE, 0
            case bool():
                return Tag.BOOL, int(snapshot)
            case int() if snapshot.bit_length() < 64:
                return Tag.INT, snapshot
            case int():
                return self.text(hex(snapshot).encode(), Tag.BIG_INT)
            case float():
                return Tag.FLOAT, struct.unpack("<q", struct.pack("<d", snapshot))[0]
            case str():
                return self.text(snapshot.encode("utf-8", "surrogatepass"))
            case [0, text]:
                return self.text(text.encode("utf-8", "surrogatepass"), Tag.SHOWN)
            case [identity] if identity in self._objects:
                return self._mention(identity)
            case [identity, kind, name] if kind in _METACLASSES:
                return self._class(name)
            case [identity, _, *_]:
                return self._object(identity, snapshot)
        return Tag.UNKNOWN, 0

    def _mention(self, identity: object) -> Encoded:
        number, snapshot = self._objects[identity]
        return Tag.OBJECT, number | (snapshot[3] if len(snapshot) == 5 else 0) << 32

    def _number(self, identity: object, snapshot: Any) -> int:
        self._count += 1
        self._objects[identity] = self._count, snapshot
        return self._count

    def _class(self, name: str) -> Encoded:
        """Return a class, logging its birth if it is new. Only built-in classes get their bases."""
        if name not in self._objects:
            number, own = self._number(name, ()), getattr(builtins, name, None)
            bases = [base.__name__ for base in own.__mro__] if isinstance(own, type) else [name]
            facts = {"name": name, "module": "builtins" if isinstance(own, type) else ""}
            body = [(Fixed.LABEL, self.text(json.dumps(facts).encode()))]
            body += [(Fixed.ITEM, self._class(base)) for base in bases]
            self._copy(Fixed.BIRTH, number, Shape.TYPE, 0, "type", body)
        return self._mention(name)

    def _object(self, identity: int, snapshot: list[Any]) -> Encoded:
        number, earlier = self._objects.get(identity, (0, ()))
        fields = self.fields.pop(identity, None)
        shape = (
            _SHAPES[snapshot[2]]
            if len(snapshot) == 5
            else Shape.FUNCTION
            if snapshot[2:]
            else Shape.INSTANCE
        )
        is_bare = len(snapshot) == 5 and snapshot[3] and not snapshot[4]
        if (earlier == snapshot or (is_bare and earlier[1:4] == snapshot[1:4])) and fields is None:
            return self._mention(identity)
        is_new = earlier[1:3] != snapshot[1:3] or fields is not None or shape >= Shape.TUPLE
        number = self._number(identity, snapshot) if is_new else number
        self._objects[identity] = number, snapshot
        body, bits, length = [], IS_KEPT, snapshot[3] if len(snapshot) == 5 else 0
        if shape == Shape.FUNCTION:
            body = [(Fixed.LABEL, self.encode(snapshot[2]))]
        elif shape == Shape.INSTANCE:
            body = [
                (Fixed.FIELD, self.encode(part)) for pair in (fields or {}).items() for part in pair
            ]
        else:
            body = [(Fixed.ITEM, self.encode(item)) for item in snapshot[4]]
            missing = length - len(body) // (2 if shape == Shape.DICT else 1)
            if missing and len(body) == _MOST_ITEMS and shape in (Shape.LIST, Shape.TUPLE):
                body.insert(_FIRST_ITEMS, (Fixed.ITEM, (Tag.UNKNOWN, missing)))
            elif missing:
                bits |= IS_CUT
        self._copy(
            Fixed.BIRTH if is_new else Fixed.COPY, number, shape | bits, length, snapshot[1], body
        )
        return self._mention(identity)

    def _copy(
        self, site: int, number: int, tag: int, length: int, kind: str, body: list[Any]
    ) -> None:
        body = [(Fixed.CLASS, self._class(kind)), *body]
        self.log(site, number + IS_OBJECT, (tag, length | len(body) << 32))
        for own, encoded in body:
            self.log(own, number + IS_OBJECT, encoded)
