"""Runs debugpy's adapter, its launcher or its injector, whose folder is the first argument."""

import contextlib
import importlib
import os
import runpy
import signal
import socket
import sys
import threading
import types
from typing import Any

KEY_VARIABLE = "DBGTUI_ADAPTER_KEY"
_KEY_SECONDS = 5


def guard_ports(key: bytes) -> None:
    """The adapter would take any local caller for a client or for its launcher, and run code for
    it. Only debugged processes does it check, and one at a time, which a mute caller holds up."""
    from hmac import compare_digest

    sockets = vars(importlib.import_module("debugpy.common.sockets"))
    serve = sockets["serve"]

    def has_key(caller: socket.socket) -> bool:
        given = b""
        with contextlib.suppress(OSError):
            caller.settimeout(_KEY_SECONDS)
            while len(given) < len(key) and (piece := caller.recv(len(key) - len(given))):
                given += piece
            caller.settimeout(None)
        return compare_digest(given, key)

    def serve_guarded(name: str, handle: Any, *rest: object, **options: object) -> object:
        def admit(caller: socket.socket) -> None:
            if name == "Server" or has_key(caller):
                handle(caller)
            else:
                caller.close()

        def accept(caller: socket.socket) -> None:
            threading.Thread(target=admit, args=(caller,), daemon=True).start()

        return serve(name, accept, *rest, **options)

    sockets["serve"] = serve_guarded
    # Refusing a request of a caller that it has just hung up on would end the adapter.
    silence = importlib.import_module("debugpy.common.messaging").NO_RESPONSE
    importlib.import_module("debugpy.adapter.clients").servers.Connection.request = lambda *_: (
        silence
    )


def adopt_orphans() -> None:
    """A child is announced through its parent. If that has ended, as a daemon's does at once, the
    child would hang, or pass its breakpoints. Announce them all through the first process."""
    clients = importlib.import_module("debugpy.adapter.clients")
    sessions = vars(clients.sessions)
    announce, find = clients.Client.notify_of_subprocess, sessions["get"]

    def first() -> Any:
        return next(
            (
                session
                for session in tuple(sessions["_sessions"])
                if session.launcher and session.server
            ),
            None,
        )

    def announce_through_first(client: Any, child: Any) -> None:
        if child.server is None:
            announce(session.client if (session := first()) else client, child)

    clients.Client.notify_of_subprocess = announce_through_first
    sessions["get"] = lambda pid: find(pid) or first()


def present_key(key: bytes) -> None:
    streams = importlib.import_module("debugpy.common.messaging").JsonIOStream
    from_socket = streams.from_socket

    def from_socket_with_key(connection: socket.socket, *rest: object) -> object:
        connection.sendall(key)
        return from_socket(connection, *rest)

    streams.from_socket = from_socket_with_key


def wrap_the_injector() -> None:
    """For an attach by process id, the adapter starts debugpy once more. Have it come here too."""
    servers = vars(importlib.import_module("debugpy.adapter.servers"))
    subprocess = servers["subprocess"]

    def start(command: "list[str]", **options: object) -> object:
        return subprocess.Popen([command[0], "-E", "-P", __file__, *command[1:]], **options)

    servers["subprocess"] = types.SimpleNamespace(**{**vars(subprocess), "Popen": start})


def keep_the_programs_globals() -> None:
    """The code that debugpy injects would run in `__main__`, and overwrite `json` and `decode`."""
    sys.path.append(os.path.join(sys.argv[0], "_vendored", "pydevd", "pydevd_attach_to_process"))  # noqa: PTH118
    injector = vars(importlib.import_module("add_code_to_python_process"))
    inject = injector["run_python_code"]

    def inject_apart(pid: int, code: str, **options: object) -> object:
        # The code may have no quotes, so it goes as numbers.
        return inject(pid, f"exec(bytes({list(code.encode())}), dict())", **options)

    injector["run_python_code"] = inject_apart


def die_of(number: int) -> None:
    """The launcher would exit with 245 for SIGSEGV, which cannot be told from `sys.exit(245)`."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)


def main() -> None:
    del sys.argv[0]
    key = os.environ.pop(KEY_VARIABLE, "").encode()
    if sys.argv[0].endswith("adapter"):
        guard_ports(key)
        wrap_the_injector()
        with contextlib.suppress(AttributeError, KeyError):
            adopt_orphans()
    elif "--pid" in sys.argv:
        keep_the_programs_globals()
    else:
        present_key(key)
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as exit:
        if isinstance(exit.code, int) and exit.code < 0:
            die_of(-exit.code)
        raise


if __name__ == "__main__":
    main()
