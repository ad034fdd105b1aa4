"""The script that patches and runs debugpy's adapter, launcher or injector.

The first argument is the folder of the one to run.
"""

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
    """Make a caller at the adapter's ports show the key.

    The adapter would take any local caller for a client or for its launcher, and run code for it.
    The adapter does check debugged processes, but one at a time, so a mute caller would hold it up.
    """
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
    # The adapter would die if it refused a request from a caller that it has just hung up on.
    silence = importlib.import_module("debugpy.common.messaging").NO_RESPONSE
    importlib.import_module("debugpy.adapter.clients").servers.Connection.request = lambda *_: (
        silence
    )


def adopt_orphans() -> None:
    """Announce every child through the first process.

    debugpy announces a child through its parent. If the parent has ended, as a daemon's does at
    once, the child would hang or pass its breakpoints.
    """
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
    """Run the injector, which the adapter starts to attach by process id, through this script."""
    servers = vars(importlib.import_module("debugpy.adapter.servers"))
    subprocess = servers["subprocess"]

    def start(command: "list[str]", **options: object) -> object:
        return subprocess.Popen([command[0], "-E", "-P", __file__, *command[1:]], **options)

    servers["subprocess"] = types.SimpleNamespace(**{**vars(subprocess), "Popen": start})


def keep_the_programs_globals() -> None:
    """Give the injected code its own globals, or it would overwrite the program's `json`."""
    sys.path.append(os.path.join(sys.argv[0], "_vendored", "pydevd", "pydevd_attach_to_process"))  # noqa: PTH118
    injector = vars(importlib.import_module("add_code_to_python_process"))
    inject = injector["run_python_code"]

    def inject_apart(pid: int, code: str, **options: object) -> object:
        # The injector forbids quotes, so the code is sent as numbers.
        return inject(pid, f"exec(bytes({list(code.encode())}), dict())", **options)

    injector["run_python_code"] = inject_apart


def die_of(number: int) -> None:
    """Die of the program's signal. The launcher's 245 for SIGSEGV would read as an exit code."""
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
