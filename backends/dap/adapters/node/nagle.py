"""The removal of Nagle's delay from another process's sockets.

Node's inspector writes each reply in pieces, and so waits 44 ms for a delayed ACK. Node has no
option against that, but Linux lets us borrow a socket of a process that we started.
"""

import contextlib
import ctypes
import os
import socket
import sys
from collections.abc import Iterator

import psutil

_PIDFD_GETFD = 438


def remove_delay(pid: int) -> None:
    """Set TCP_NODELAY on a process's sockets, where the system allows it.

    Call this before the program runs, while the only sockets are the inspector's.
    """
    for theirs in borrowed_sockets(pid):
        theirs.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def borrowed_sockets(pid: int) -> Iterator[socket.socket]:
    if sys.platform != "linux":
        return
    with (
        contextlib.suppress(OSError, AttributeError, psutil.Error),
        contextlib.ExitStack() as stack,
    ):
        process = os.pidfd_open(pid)
        stack.callback(os.close, process)
        for connection in psutil.Process(pid).net_connections("tcp"):
            borrowed = ctypes.CDLL(None).syscall(_PIDFD_GETFD, process, connection.fd, 0)
            if borrowed >= 0:
                with socket.socket(fileno=borrowed) as theirs:
                    yield theirs
