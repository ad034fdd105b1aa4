"""The connection to dbgtui: DAP messages on a loopback socket."""

from __future__ import annotations

import select
from _json import encode_basestring_ascii, make_encoder, make_scanner
from _socket import IPPROTO_TCP, SHUT_RDWR, TCP_NODELAY, socket
from _thread import RLock, get_ident
from os import dup2, fstat
from sys import platform
from time import sleep
from types import SimpleNamespace
from typing import Any

FIRST_HIGH_DESCRIPTOR = 200
_WAIT_SECONDS = 0.01
_POLLIN = 1
_select, _poll = select.select, getattr(select, "poll", None)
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
    """A wire connects anew if the program closes its descriptor, as a daemon closes them all."""

    def __init__(self, port: int, key: str) -> None:
        self._port, self._key = port, key
        self._sending = RLock()
        self._number = 0
        self._receiver: int | None = None
        self._is_over = False
        self.is_renewing = False
        """The connection is a new one, and dbgtui has not yet set its breakpoints over it."""
        self._connect()

    def _connect(self) -> None:
        """Each side shows its half of the key, so neither can be mistaken for a stranger."""
        self._socket, self._received = _out_of_the_way(socket()), b""
        self._identity = _identity_of(self._socket.fileno())
        try:
            self._socket.setblocking(True)
            self._socket.setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)
            self._socket.connect(("127.0.0.1", self._port))
            half = len(self._key) // 2
            self._socket.sendall(self._key[:half].encode())
            if self._read(half) != self._key[half:].encode():
                raise ConnectionError("that is not dbgtui")
        except BaseException:
            self.close()
            raise

    @property
    def _is_cut(self) -> bool:
        """Return whether our descriptor is closed, or has been reused for one of the program's
        files."""
        return _identity_of(self._socket.fileno()) != self._identity

    def await_connection(self) -> None:
        """Hold a thread of the program's while the receiving thread renews the connection."""
        while (self._is_cut or self.is_renewing) and not self._is_over:
            if get_ident() == self._receiver:
                return
            sleep(_WAIT_SECONDS)

    def send(self, message: dict[str, Any]) -> None:
        with self._sending:
            self._number += 1
            body = encode({**message, "seq": self._number})
            try:
                if not self._is_cut:
                    self._socket.sendall(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            except OSError:
                return  # dbgtui has gone. The server finds that out, and detaches.

    def event(self, name: str, /, **body: object) -> None:
        self.await_connection()
        self.send({"type": "event", "event": name, "body": body})

    def notice(self, text: str) -> None:
        self.event("output", category="console", output=text)

    def receive(self, timeout: float) -> Any:
        """Return the next message, or None on a timeout. Raise an OSError once dbgtui has gone."""
        self._receiver = get_ident()
        has_data = self._received or self._is_cut or _is_readable(self._socket, timeout)
        if self._is_cut:
            self._renew()
        elif has_data:
            while b"\r\n\r\n" not in self._received:
                self._read_more()
            header, _, self._received = self._received.partition(b"\r\n\r\n")
            return _scan(self._read(int(header.rpartition(b":")[2])).decode(), 0)[0]
        return None

    def _renew(self) -> None:
        if self._is_over:
            raise ConnectionError("the conversation is over")
        self.is_renewing = True
        with self._sending:
            self._socket.detach()
            self._connect()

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
        self._is_over = True
        try:
            if not self._is_cut:
                self._socket.shutdown(SHUT_RDWR)
        except OSError:
            return

    def close(self) -> None:
        """Close the socket. In a forked child, the parent's connection stays as it is."""
        self._is_over = True
        if self._is_cut:
            self._socket.detach()
        else:
            self._socket.close()


def _is_readable(connection: socket, timeout: float) -> bool:
    """`select` refuses a descriptor above 1,023, but it is all that Windows has."""
    if _poll is None:
        return bool(_select([connection], [], [], timeout)[0])
    poller = _poll()
    poller.register(connection, _POLLIN)
    return bool(poller.poll(timeout * 1000))


def _out_of_the_way(low: socket) -> socket:
    """Move a socket to a high descriptor, so that the program's files get their usual numbers."""
    if platform == "win32":
        return low
    number = FIRST_HIGH_DESCRIPTOR
    while _identity_of(number):
        number += 1
    try:
        high = socket(fileno=dup2(low.fileno(), number, inheritable=False))
    except OSError:
        return low  # The limit on open files is below our descriptor's number.
    low.close()
    return high


def _identity_of(descriptor: int) -> tuple[int, int] | None:
    """Return None for a closed descriptor, and on Windows, where a socket is no descriptor."""
    try:
        status = None if platform == "win32" else fstat(descriptor)
    except OSError:
        return None
    return status and (status.st_dev, status.st_ino)
