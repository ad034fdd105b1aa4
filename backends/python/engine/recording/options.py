"""What dbgtui tells the recorder of each process, in one variable of the environment."""

from __future__ import annotations

from collections.abc import Sequence

RECORDING = "DBGTUI_ENGINE_RECORDING"
SEED = "DBGTUI_ENGINE_SEED"
"""The seed decides `random`, the stalls of threads and, unless the user has set it, the hash
seed."""
HASH_SEED = "PYTHONHASHSEED"
TRIAL_FILE = "trial"
"""This file in a trial's folder has the trial's switches on its first line, and then its tests."""
_SECRET_WORDS = ("SECRET", "TOKEN", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY")
_SECRET_PARTS = ("KEY", "PASS", "PWD", "AUTH", "PAT", "DSN", "COOKIE")
_NO_SECRETS = ("FILE", "PATH", "DIR", "SOCK", "URL", "ID", "NAME")
"""A name with one of these endings tells where a secret is or whose it is, and holds none."""
_SHORTEST_SECRET = 4
_SWITCHES = ("true", "false", "none", "null")


class Options:
    """Where a process writes its recording, and what it records. `str` and `parse` convert it."""

    def __init__(
        self, folder: str, host: int, packages: Sequence[str], functions: Sequence[str]
    ) -> None:
        self.folder = folder
        self.host = host
        """The host is dbgtui's process, given by its pid."""
        self.packages = packages
        self.functions = functions
        """If any functions are named, only what runs during their calls is recorded."""

    def __str__(self) -> str:
        lists = " ".join(self.packages), " ".join(self.functions)
        return "\n".join([str(self.host), *lists, self.folder])

    @classmethod
    def parse(cls, text: str) -> Options:
        host, packages, functions, folder = text.split("\n", 3)
        return cls(folder, int(host), packages.split(), functions.split())

    def opens_recording(self, *full_names: str) -> bool:
        return any(
            f".{own}".endswith(f".{wanted}") for wanted in self.functions for own in full_names
        )


def is_secret(name: str, value: str) -> bool:
    parts = name.upper().replace("-", "_").split("_")
    is_named = any(word in name.upper() for word in _SECRET_WORDS) or (
        name != "PWD" and any(part in _SECRET_PARTS for part in parts)
    )
    is_long = len(value) >= _SHORTEST_SECRET and value.lower() not in _SWITCHES
    return is_named and is_long and parts[-1] not in _NO_SECRETS
