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
    """If cargo builds the program in this step, this has the target's name and kind.

    An empty mapping accepts any target.
    """


@dataclass(frozen=True)
class Configured:
    """What a configuration file, or a command such as `cargo run`, adds to a launch."""

    name: str = ""
    adapter_command: Sequence[str] = ()
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """These arguments go unchanged into the adapter's launch or attach request."""
    attaches: bool = False
    """The launch is an attach, even if only `arguments` or the adapter knows to what."""
    source_folders: Sequence[Path] = ()
    path_mappings: Mapping[str, Path] = field(default_factory=dict)
    """Each folder as the debugger names it is mapped to the folder on this machine."""
    into_libraries: bool | None = None
    unhonoured: Sequence[str] = ()
    build: Sequence[BuildStep] = ()
    """These steps run before each start."""
    companions: Sequence["Launch"] = ()
    """A compound's other programs are launched beside this one."""


@dataclass(frozen=True)
class TrialPlan:
    """What to do in a trial, which is a run that dbgtui makes for itself to explain a failure."""

    tests: Sequence[str] = ()
    """Only these tests run, in this order. If none is named, all run as usual."""
    collects_all: bool = False
    """The files of the other tests are imported all the same."""
    adds_neighbours: bool = False
    """The other tests in the last named test's file run before the named ones."""
    disturbs: bool = False
    """Threads and tasks are stalled, as the seed decides."""


@dataclass(frozen=True)
class Launch:
    """What to debug: a program or a Python module to start, or something that exists already.

    In the second case one of `ATTACH_TARGETS` is set, and `program` names the executable.
    """

    folder: Path
    """Relative paths start here. This is also the working directory, unless `cwd` is given."""
    program: str | None = None
    module: str | None = None
    code: str | None = None
    """This Python source is run as `python -c` would run it."""
    command: Sequence[str] = ()
    """Any command can be run, such as `make test`. The Python that it starts is debugged."""
    pid: int | None = None
    address: str | None = None
    dump: str | None = None
    connect: str | None = None
    """A WinDbg that has run `.server` listens at this address."""
    kernel: str | None = None
    """The kernel connection is written as kd's `-k` takes it."""
    args: Sequence[str] = ()
    cwd: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    python: str | None = None
    runtime_args: Sequence[str] = ()
    adapter: str | None = None
    stop_on_entry: bool | None = None
    """With None, the program stops at its first line unless there are breakpoints to run to."""
    record: bool | None = None
    """With None, the settings decide whether the run is recorded."""
    include: Sequence[str] = ()
    """These installed packages are recorded along with the user's code."""
    record_in: Sequence[str] = ()
    """If any functions are named, only what runs during their calls is recorded."""
    native: bool = False
    """A Python program is debugged together with its extension modules."""
    stdin: int | None = None
    """The program reads this file descriptor in place of its terminal."""
    saved_as: Path | None = None
    """`dbgtui record` saves the run here. Such a run never stops, and uses our own terminal."""
    trial: TrialPlan | None = None
    """A trial is recorded and never stops, like a run with `saved_as`."""
    seed: int | None = None
    """In a recorded run, the seed decides the order of sets and the random draws."""
    position: str | None = None
    """A saved recording opens at this position."""
    lends_terminal: bool = False
    """The program has started dbgtui in its own terminal, and takes our pty in exchange."""
    follow_fork: str | None = None
    """A debugger that can hold only one side of a fork follows this one: "parent" or "child"."""
    signals: Mapping[str, str] = field(default_factory=dict)
    """Each signal is mapped to "stop", "pass" (to the program), "drop" or "hold" (stop and drop).
    """
    debugger_commands: Sequence[str] = ()
    """gdb or LLDB runs these commands before it starts the program."""
    only_test: str | None = None
    """A test runner runs only the test with this id, out of all that it collects."""
    configured: Configured = Configured()

    def changed(self, **fields: Any) -> Self:
        """Return a copy with these fields replaced. `env` adds to the variables already there."""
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
        """Return the activity log's verbs for starting this launch and for ending it."""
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
    """Draw a random seed that is short enough to type."""
    return int.from_bytes(os.urandom(4)) % 999_999 + 1


def function_named(text: str) -> str:
    """Return a function's dotted name, also for a test that is given as pytest lists it."""
    path, is_test, rest = text.partition("[")[0].partition("::")
    return ".".join([Path(path).stem, *rest.split("::")]) if is_test else text
