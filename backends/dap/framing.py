"""DAP's wire format, without I/O."""

import json
import re
from typing import Any

Json = dict[str, Any]

_MAX_HEADER_BYTES = 8_192
_MAX_BODY_BYTES = 256_000_000
_LENGTH = re.compile(rb"content-length:[ \t]*([0-9]{1,12})[ \t]*\r?$", re.IGNORECASE | re.MULTILINE)


class FramingError(Exception):
    """The stream is not DAP, and nothing after this point can be trusted."""


def encode(message: Json) -> bytes:
    body = json.dumps(message, separators=(",", ":")).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class Decoder:
    """A parser that turns a stream of bytes into DAP messages."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._length: int | None = None

    def feed(self, data: bytes) -> list[Json]:
        """Take any number of bytes, and return the messages that they complete."""
        self._buffer += data
        messages = []
        while (length := self._body_length()) is not None and len(self._buffer) >= length:
            messages.append(_parse(self._buffer[:length]))
            del self._buffer[:length]
            self._length = None
        return messages

    def _body_length(self) -> int | None:
        if self._length is None:
            end = self._buffer.find(b"\r\n\r\n", 0, _MAX_HEADER_BYTES)
            if end < 0 and len(self._buffer) < _MAX_HEADER_BYTES:
                return None
            match = _LENGTH.search(self._buffer[: max(end, 0)])
            if match is None:
                raise FramingError(f"it sent {bytes(self._buffer[:60])!r} in place of a header")
            self._length = int(match[1])
            if self._length > _MAX_BODY_BYTES:
                raise FramingError(f"it announced a message of {self._length:,} bytes")
            del self._buffer[: end + 4]
        return self._length


def _parse(body: bytearray) -> Json:
    try:
        message = json.loads(body.decode(errors="replace"))
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        raise FramingError(f"it sent {bytes(body[:60])!r} in place of a message")
    return message
