"""Reaching a debug server by its address."""

import asyncio
import contextlib
import re

import psutil

from dbgtui.session.base.errors import DebugError

_CONNECT_SECONDS = 10


def host_and_port(text: str) -> tuple[str, int]:
    host, _, port = text.strip().rpartition(":")
    is_port = port.isascii() and port.isdecimal() and 0 < int(port) < 65536
    if not (is_port and re.fullmatch(r"[\w.:%\[\]-]*", host)):
        raise DebugError(f"{text!r} is not an address; write PORT or HOST:PORT.")
    return host.strip("[]") or "127.0.0.1", int(port)


async def connect(address: str) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    host, port = host_and_port(address)
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            return await asyncio.open_connection(host, port)
    except ConnectionRefusedError:
        raise nothing_listening(address) from None
    except (OSError, UnicodeError) as error:
        cause = str(error) or f"no answer in {_CONNECT_SECONDS} s"
        raise DebugError(f"{host}:{port} cannot be reached ({cause}); check the address.") from None


def check_listening(address: str) -> None:
    """Check a port without connecting, since a stub may serve only its first caller.

    Only this machine's ports can be checked.
    """
    host, port = host_and_port(address)
    with contextlib.suppress(psutil.AccessDenied):
        listening = [
            socket for socket in psutil.net_connections("tcp") if socket.status == "LISTEN"
        ]
        is_here = host in ("127.0.0.1", "localhost", "::1")
        if is_here and not any(socket.laddr and socket.laddr.port == port for socket in listening):
            raise nothing_listening(address)


def nothing_listening(address: str) -> DebugError:
    host, port = host_and_port(address)
    return DebugError(
        f"Nothing is listening at {host}:{port}; start the program with its debug server first."
    )
