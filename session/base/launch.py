"""What to debug, and how."""

import dataclasses
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from dbgtui.session.base.files import expanded

ATTACH_TARGETS = ("pid", "address", "dump", "connect", "kernel")
_SECRET_PART = re.compile(r",(?:key|password)=[^,]*", re.IGNORECASE)


@dataclass(frozen=True)
class BuildStep:
    label: str
    command: Sequence[str]
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    artifact: Mapping[str, str] | None = None
    """Set if cargo builds the program here: its target's name and kind, or empty for any."""


@dataclass(frozen=True)
class Configured:
    """What a configuration file, or a command such as `cargo run`, adds to a launch."""

    name: str = ""
    adapter_command: Sequence[str] = ()
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """For the adapter's launch or attach request, as they are."""
    attaches: bool = False
    """An attach, even if only those arguments, or the adapter, know to what."""
    source_folders: Sequence[Path] = ()
    path_mappings: Mapping[str, Path] = field(default_factory=dict)
    """The folder here for each that the debugger knows."""
    into_libraries: bool | None = None
    unhonoured: Sequence[str] = ()
    build: Sequence[BuildStep] = ()
    """What is run before each start."""
    companions: Sequence["Launch"] = ()
    """The other programs of a compound, which are launched beside this one."""


@dataclass(frozen=True)
class TrialPlan:
    """What a run does that dbgtui makes for itself."""

    tests: Sequence[str] = ()
    """Only these run, in this order. Without any, all run as usual."""
    collects_all: bool = False
    """The files of the other tests are imported all the same."""
    adds_neighbours: bool = False
    """The other tests of the last one's file run before them."""
    disturbs: bool = False
    """Threads and tasks are stalled, as the seed decides."""


@dataclass(frozen=True)
class Launch:
    """What to debug: a program or a Python module to start, or with one of `ATTACH_TARGETS`,
    something that exists already. `program` then names its executable."""

    folder: Path
    """Where relative paths start, and the working directory unless `cwd` is given."""
    program: str | None = None
    module: str | None = None
    code: str | None = None
    """Python to run, as `python -c` does."""
    command: Sequence[str] = ()
    """Any command, such as `make test`. It is the Python that it starts which is debugged."""
    pid: int | None = None
    address: str | None = None
    dump: str | None = None
    connect: str | None = None
    """The address of a WinDbg that ran `.server`."""
    kernel: str | None = None
    """A kernel connection, as kd's `-k` takes it."""
    args: Sequence[str] = ()
    cwd: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    python: str | None = None
    runtime_args: Sequence[str] = ()
    adapter: str | None = None
    stop_on_entry: bool | None = None
    """None stops at the first line unless there are breakpoints to run to."""
    record: bool | None = None
    """None leaves it to the settings."""
    include: Sequence[str] = ()
    """The installed packages that are recorded too."""
    record_in: Sequence[str] = ()
    """If any functions are named, only what runs during their calls is recorded."""
    native: bool = False
    """A Python program is debugged together with its extension modules."""
    stdin: int | None = None
    """A file descriptor that the program reads in place of its terminal."""
    saved_as: Path | None = None
    """Where `dbgtui record` keeps the run, which never stops and has our own input and output."""
    trial: TrialPlan | None = None
    """A trial never stops either."""
    seed: int | None = None
    """For a recorded run: what decides the order of its sets, and its random draws."""
    position: str | None = None
    """Where a saved recording opens."""
    lends_terminal: bool = False
    """The process has started us, in its own terminal, and takes ours in exchange."""
    follow_fork: str | None = None
    """The side that is followed, "parent" or "child", where a debugger can hold only one."""
    signals: Mapping[str, str] = field(default_factory=dict)
    """What a signal does: "stop", "pass" to the program, "drop", or "hold": stop and drop."""
    debugger_commands: Sequence[str] = ()
    """For gdb or LLDB to run before the program."""
    only_test: str | None = None
    """Of the tests that it would run, the one to keep."""
    configured: Configured = Configured()

    def changed(self, **fields: Any) -> Self:
        """With what was given for this one launch. Variables add to those that it has."""
        fields["env"] = {**self.env, **fields.get("env", {})}
        return dataclasses.replace(self, **fields)

    @property
    def is_attach(self) -> bool:
        has_target = any(getattr(self, target) is not None for target in ATTACH_TARGETS)
        return has_target or self.configured.attaches

    @property
    def is_record_only(self) -> bool:
        return self.saved_as is not None or self.trial is not None

    @property
    def title(self) -> str:
        if self.pid is not None:
            return f"process {self.pid}"
        if self.connect or self.kernel:
            whose = f"WinDbg at {self.connect}" if self.connect else f"the kernel at {self.kernel}"
            return _SECRET_PART.sub("", whose)
        if self.command:
            return shlex.join(self.command)
        name = self.address or self.dump or self.program or (self.module and f"-m {self.module}")
        name = name or self.configured.name or ("-c" if self.code else str(self.adapter))
        return name.removeprefix(f"{self.folder}{os.sep}")

    @property
    def verbs(self) -> tuple[str, str]:
        """How the activity log tells of its start, and of our ending it."""
        if self.dump:
            return "opened", "closed"
        return ("attached to", "detached") if self.is_attach else ("launched", "terminated")

    @property
    def dump_path(self) -> Path:
        return self.folder / expanded(self.dump or "")

    @property
    def working_directory(self) -> Path:
        return self.folder / expanded(self.cwd or ".")


def new_seed() -> int:
    """A seed is short, since people type it."""
    return int.from_bytes(os.urandom(4)) % 999_999 + 1


def function_named(text: str) -> str:
    """Returns a function's dotted name, also for a test that is given as pytest lists it."""
    path, is_test, rest = text.partition("[")[0].partition("::")
    return ".".join([Path(path).stem, *rest.split("::")]) if is_test else text
