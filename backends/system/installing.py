"""Fetching a debugger into our own data folder, from conda-forge or from its makers."""

import hashlib
import io
import shutil
import subprocess
from pathlib import Path

import platformdirs

from dbgtui.session.base.environment import child_environment
from dbgtui.session.base.errors import DebugError

_PACKAGES = {"gdb": "gdb=18", "lldb-dap": "lldb=21", "dlv": "delve>=1.26"}
_JS_DEBUG = (
    "https://github.com/microsoft/vscode-js-debug/releases/download/v1.112.0/"
    "js-debug-dap-v1.112.0.tar.gz"
)
_JS_DEBUG_SHA256 = "31eb1bd9792f62c32f7c22b66ce612e2e54a7664201a2d80bdb49cc4bf4ca925"
_NEWEST_DELVE = "github.com/go-delve/delve/cmd/dlv@latest"
_SILENT_SECONDS = 60


def folder_of(name: str) -> Path:
    return platformdirs.user_data_path("dbgtui", appauthor=False) / "adapters" / name


def installed_command(name: str) -> str | None:
    return shutil.which(name, path=folder_of(name) / "bin")


def source_of(name: str) -> str:
    if name != "node" and name not in _PACKAGES:
        raise DebugError(f"{name} cannot be installed; name one of {', '.join(_PACKAGES)}, node.")
    if _is_built_by_go(name):
        return _NEWEST_DELVE
    return _JS_DEBUG if name == "node" else f"{_PACKAGES[name]} of conda-forge"


def _is_built_by_go(name: str) -> bool:
    """Prefer to build Delve, which must be as new as Go. conda-forge's may be months behind."""
    return name == "dlv" and shutil.which("go") is not None


def install(name: str) -> None:
    folder = folder_of(name)
    if name == "node":
        _unpack_js_debug(folder)
        return
    is_go = _is_built_by_go(name)
    command = ["go", "install", _NEWEST_DELVE] if is_go else _conda_command(name)
    env = {**child_environment(), "GOBIN": str(folder / "bin")}
    if subprocess.call(command, stdin=subprocess.DEVNULL, env=env):
        raise DebugError(f"{name} was not installed; correct what is reported above.")


def _conda_command(name: str) -> list[str]:
    client = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if client is None:
        raise DebugError(f"{name} comes from conda-forge; install micromamba or conda first.")
    command = [client, "create", "--yes", "--prefix", str(folder_of(name))]
    return [*command, "--override-channels", "--channel", "conda-forge", _PACKAGES[name]]


def _unpack_js_debug(folder: Path) -> None:
    # These modules are slow to import, and only this function needs them.
    import tarfile
    import urllib.request

    try:
        with urllib.request.urlopen(_JS_DEBUG, timeout=_SILENT_SECONDS) as response:
            content = response.read()
        if hashlib.sha256(content).hexdigest() != _JS_DEBUG_SHA256:
            raise DebugError(
                f"{_JS_DEBUG} has the wrong checksum, so nothing was installed; try again, or "
                "check for a proxy that changes downloads."
            )
        with tarfile.open(fileobj=io.BytesIO(content)) as archive:
            # The checksum vouches for every member, and Python before 3.11.4 has no filters.
            archive.extraction_filter = lambda member, _: member
            archive.extractall(folder)
    except OSError as error:
        raise DebugError(
            f"{_JS_DEBUG} could not be fetched: {error}; unpack it into {folder}."
        ) from None
