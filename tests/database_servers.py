"""Real database servers, each in a temporary folder and reachable only through a Unix socket."""

import contextlib
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from debuggers import TOOLS, need
from support import PATIENCE

PASSWORD = "Tr0ub4dor/3 x"
"""A URL and a connection string must each escape a part of it."""


@dataclass
class Server:
    folder: Path
    log: Path

    @property
    def variables(self):
        return {"SOCKET_FOLDER": str(self.folder)}


@contextlib.contextmanager
def _folder_and_user():
    """Both servers refuse to run as root, and no other user can enter pytest's own folders."""
    user = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="dbgtui-db-") as folder:
        if user:
            import pwd

            os.chown(folder, pwd.getpwnam("nobody").pw_uid, -1)
        yield Path(folder), {**user, "cwd": folder, "stdin": subprocess.DEVNULL}


@contextlib.contextmanager
def _running(command, log, ready, how):
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **how)
    try:
        deadline = time.monotonic() + 2 * PATIENCE
        while ready not in log.read_text():
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        yield
    finally:
        process.terminate()
        process.wait(PATIENCE)


def _program(tool, name):
    need((TOOLS / tool / "bin" / name).exists(), "run tests/install_tools.py")
    return TOOLS / tool / "bin" / name


@contextlib.contextmanager
def postgresql():
    """Its user is `shop`, and its log has every statement."""
    initdb, postgres = _program("postgresql", "initdb"), _program("postgresql", "postgres")
    with _folder_and_user() as (folder, how):
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        login = ["--username=shop", "--pwfile=password", "--auth=scram-sha-256"]
        plain = ["--no-sync", "--locale=C", "--encoding=UTF8"]
        subprocess.run([initdb, *login, *plain, "data"], check=True, capture_output=True, **how)
        settings = ["--listen_addresses=", "--fsync=off", "--log_statement=all"]
        command = [postgres, "-D", "data", "-k", folder, *settings]
        with _running(command, folder / "log", "ready to accept connections", how):
            yield Server(folder, folder / "log")


@contextlib.contextmanager
def mysql():
    """Its user and its database are `shop`, and its log has every statement."""
    mysqld = _program("mysql", "mysqld")
    with _folder_and_user() as (folder, how):
        (folder / "start.sql").write_text(
            f"CREATE DATABASE shop;\nCREATE USER shop IDENTIFIED BY '{PASSWORD}';\n"
            "GRANT ALL ON shop.* TO shop;\n"
        )
        (folder / "start.sql").chmod(0o644)
        command = [mysqld, "--no-defaults", f"--datadir={folder}/data"]
        subprocess.run([*command, "--initialize-insecure"], check=True, capture_output=True, **how)
        command += ["--skip-networking", "--mysqlx=OFF", f"--socket={folder}/mysql.sock"]
        command += [f"--init-file={folder}/start.sql", "--skip-log-bin"]
        command += ["--general-log", f"--general-log-file={folder}/statements"]
        with _running(command, folder / "log", "ready for connections", how):
            yield Server(folder, folder / "statements")
