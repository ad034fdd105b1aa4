"""The connection to dbgtui: DAP messages on a loopback socket."""

from __future__ import annotations

from _json import encode_basestring_ascii, make_encoder, make_scanner
from _socket import IPPROTO_TCP, SHUT_RDWR, TCP_NODELAY, socket
from _thread import RLock
from os import dup2, fstat
from select import select
from sys import platform
from types import SimpleNamespace
from typing import Any

FIRST_HIGH_DESCRIPTOR = 200
_scan: Any = make_scanner(
    SimpleNamespace(  # type: ignore[arg-type]
        strict=True,
        object_hook=None,
        object_pairs_hook=None,
        parse_float=float,
        parse_int=int,
        parse_constant=float,
        array_hook=None,
    )
)
_encode: Any = make_encoder(None, str, encode_basestring_ascii, None, ":", ",", False, False, True)


def encode(data: object) -> bytes:
    return "".join(_encode(data, 0)).encode()


class Wire:
    def __init__(self, port: int, key: str) -> None:
        """Each side shows its half of the key, so neither can be mistaken for a stranger."""
        self._socket = _out_of_the_way(socket())
        self._sending = RLock()
        self._received = b""
        self._number = 0
        try:
            self._socket.setblocking(True)
            self._socket.setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)
            self._socket.connect(("127.0.0.1", port))
            half = len(key) // 2
            self._socket.sendall(key[:half].encode())
            if self._read(half) != key[half:].encode():
                raise ConnectionError("that is not dbgtui")
        except BaseException:
            self.close()
            raise

    def send(self, message: dict[str, Any]) -> None:
        with self._sending:
            self._number += 1
            body = encode({**message, "seq": self._number})
            try:
                self._socket.sendall(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            except OSError:
                return  # dbgtui has gone. The server finds that out, and detaches.

    def event(self, name: str, /, **body: object) -> None:
        self.send({"type": "event", "event": name, "body": body})

    def notice(self, text: str) -> None:
        self.event("output", category="console", output=text)

    def receive(self, timeout: float | None) -> Any:
        """The next message, or None if the time runs out. At the end it raises an OSError."""
        if not self._received and not select([self._socket], [], [], timeout)[0]:
            return None
        while b"\r\n\r\n" not in self._received:
            self._read_more()
        header, _, self._received = self._received.partition(b"\r\n\r\n")
        return _scan(self._read(int(header.rpartition(b":")[2])).decode(), 0)[0]

    def _read(self, count: int) -> bytes:
        while len(self._received) < count:
            self._read_more()
        data, self._received = self._received[:count], self._received[count:]
        return data

    def _read_more(self) -> None:
        data = self._socket.recv(1 << 16)
        if not data:
            raise ConnectionError("dbgtui has gone")
        self._received += data

    def hang_up(self) -> None:
        """End the conversation, which also wakes the thread that is receiving."""
        try:
            self._socket.shutdown(SHUT_RDWR)
        except OSError:
            return

    def close(self) -> None:
        """In a forked child, this leaves the parent's connection as it is."""
        try:
            self._socket.close()
        except OSError:
            return  # The program has closed every descriptor, as a daemon does.


def _out_of_the_way(low: socket) -> socket:
    """Move a socket to a high descriptor, so that the program's files get their usual numbers."""
    if platform == "win32":
        return low
    number = FIRST_HIGH_DESCRIPTOR
    while _is_open(number):
        number += 1
    try:
        high = socket(fileno=dup2(low.fileno(), number, inheritable=False))
    except OSError:
        return low  # The limit on open files is lower than that.
    low.close()
    return high


def _is_open(descriptor: int) -> bool:
    try:
        fstat(descriptor)
    except OSError:
        return False
    return True
