"""Fetching a debugger into our own data folder, from conda-forge or from its makers."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import platformdirs

from dbgtui.session.base.environment import child_environment
from dbgtui.session.base.errors import DebugError

_PACKAGES = {"gdb": "gdb=18", "lldb-dap": "lldb=21", "dlv": "delve=1.26"}
_JS_DEBUG = (
    "https://github.com/microsoft/vscode-js-debug/releases/download/v1.112.0/"
    "js-debug-dap-v1.112.0.tar.gz"
)
_SILENT_SECONDS = 60


def folder_of(name: str) -> Path:
    return platformdirs.user_data_path("dbgtui", appauthor=False) / "adapters" / name


def installed_command(name: str) -> str | None:
    return shutil.which(name, path=folder_of(name) / "bin")


def source_of(name: str) -> str:
    if name != "node" and name not in _PACKAGES:
        raise DebugError(f"{name} cannot be installed; name one of {', '.join(_PACKAGES)}, node.")
    return _JS_DEBUG if name == "node" else f"{_PACKAGES[name]} of conda-forge"


def install(name: str) -> None:
    if name == "node":
        _unpack(_JS_DEBUG, folder_of(name))
        return
    client = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if client is None:
        raise DebugError(f"{name} comes from conda-forge; install micromamba or conda first.")
    command = [client, "create", "--yes", "--prefix", str(folder_of(name))]
    command += ["--override-channels", "--channel", "conda-forge", _PACKAGES[name]]
    if subprocess.call(command, stdin=subprocess.DEVNULL, env=child_environment()):
        raise DebugError(f"{name} was not installed; correct what is reported above.")


def _unpack(url: str, folder: Path) -> None:
    import urllib.request  # Slow to import.

    try:
        with tempfile.TemporaryDirectory() as scratch:
            archive = Path(scratch, "download.tar.gz")
            with urllib.request.urlopen(url, timeout=_SILENT_SECONDS) as response:
                archive.write_bytes(response.read())
            shutil.unpack_archive(archive, folder, filter="data")
    except OSError as error:
        raise DebugError(f"{url} could not be fetched: {error}; unpack it into {folder}.") from None
