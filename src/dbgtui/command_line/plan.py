"""From the command line to a plan."""

import argparse
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from dbgtui.backends.options import Options
from dbgtui.backends.registry import Registry
from dbgtui.command_line.arguments import SUBCOMMANDS, build_parser, help_of, split_options
from dbgtui.command_line.terminal_questions import ask, can_ask
from dbgtui.mcp_bridge.tools.offer import Offer, Preferences
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded, find_workspace
from dbgtui.session.base.launch import ATTACH_TARGETS, Launch, TrialPlan
from dbgtui.settings.loading import Settings, load_settings

if TYPE_CHECKING:
    from dbgtui.session.configurations.file import ConfigurationFile

T = TypeVar("T")

_DAP_MCPS_PORT = 8000
_LAUNCH_OPTIONS = {
    "breaks": "-b",
    "cwd": "--cwd",
    "env": "--env",
    "runtime_arg": "--runtime-arg",
    "adapter": "--adapter",
    "record": "--record",
    "include": "--include",
    "record_in": "--record-in",
    "native": "--native",
}


class Mode(Enum):
    TUI = auto()
    STDIO = auto()
    HTTP = auto()
    RELAY = auto()
    EXPLAIN = auto()
    RECORD = auto()


@dataclass(frozen=True)
class Plan:
    """What the command line and the settings ask for."""

    mode: Mode
    settings: Settings
    workspace: Path
    folder: Path
    launch: Launch | None
    breakpoints: Sequence[str]
    config: Path | None = None
    config_name: str | None = None
    is_for_calls: bool = False
    session: str | None = None
    subcommand: Sequence[str] = ()
    """A subcommand that hosts no session is held as its name and its words."""
    options: Sequence[str] = ()
    recording: Path | None = None
    """`dbgtui record` or `dbgtui explain` saves the recording here."""
    repeat: int = 1
    timeout: float | None = None

    @property
    def offer(self) -> Offer:
        chosen = {"config": self.config, "config_name": self.config_name}
        return Offer(self.settings.toolset, part_of(self.settings, Preferences, **chosen))


def part_of(settings: Settings, shape: type[T], **more: object) -> T:
    """Fill the dataclass `shape` with the settings that have its fields' names."""
    names = shape.__annotations__.keys() - more.keys()
    return shape(**{name: getattr(settings, name) for name in names}, **more)


def build_registry(settings: Settings, workspace: Path) -> Registry:
    return Registry(part_of(settings, Options, workspace=workspace))


def plan_from(words: Sequence[str]) -> Plan:
    parser = build_parser()
    options, command = split_options(words, parser)
    known = ("explain", "mcp", "record", "run", *SUBCOMMANDS)
    subcommand = command[0] if command and command[0] in known else None
    is_relay, is_explaining = subcommand == "mcp", subcommand == "explain"
    if subcommand:
        more_options, command = split_options(command[1:], parser)
        options += more_options
    if subcommand == "call" and {"-h", "--help"} & {*options}:
        options, command = [], ["help", *command]
    if subcommand in ("explain", "record") and {"-h", "--help"} & {*options}:
        print(help_of(subcommand, parser), end="")
        parser.exit()
    flags = parser.parse_args(options)
    if subcommand in ("record", "explain") and command[:1] == ["run"]:
        command, is_command = command[1:], True
    else:
        is_command = subcommand == "run"
    if is_command and (not command or _attaches(flags) or flags.config or flags.name):
        raise DebugError("dbgtui run takes a command, as in dbgtui run make test.")
    if subcommand == "run":
        subcommand = None
    if subcommand in ("record", "explain"):
        _check_recording(subcommand, flags, command)
        subcommand = None
    elif flags.output:
        raise DebugError("-o belongs to dbgtui record; write dbgtui record -o FILE PROGRAM.")
    for name in ("repeat", "timeout", "disturb"):
        if getattr(flags, name) and not is_explaining:
            raise DebugError(f"--{name} belongs to dbgtui explain; write that first.")
    if flags.at and not flags.dump:
        raise DebugError("--at is a place in a saved recording; name that with --dump FILE.")
    words_after = [subcommand, *command] if subcommand in SUBCOMMANDS else []
    command = [] if words_after else command
    command = [flags.exe, *command] if flags.exe else command
    if flags.standalone and not (command or flags.dump or flags.pid is not None):
        raise DebugError("--standalone needs a target; add --exe, --pid or --dump.")
    if subcommand and (command or _attaches(flags) or flags.mcp_only or flags.no_mcp):
        raise DebugError(f"dbgtui {subcommand} takes no program and no mode; leave them out.")
    folder = Path.cwd()
    workspace = flags.workspace or find_workspace(folder)
    if is_relay and not folder.resolve().is_relative_to(workspace):
        folder = workspace  # Editors start their servers just anywhere.
    given = {name: getattr(flags, name) for name in ("python", "toolset", "http_port", "control")}
    given |= {name: True for name in ("debug_json", "no_mcp", "no_token") if getattr(flags, name)}
    settings = load_settings(workspace, {k: v for k, v in given.items() if v is not None})
    if flags.transport == "sse" and settings.http_port is None:
        settings = dataclasses.replace(settings, http_port=_DAP_MCPS_PORT)
    if is_relay:
        mode = Mode.RELAY
    elif is_explaining:
        mode = Mode.EXPLAIN
    elif flags.output:
        mode = Mode.RECORD
    elif flags.mcp_only:
        mode = Mode.STDIO if settings.http_port is None and not flags.for_calls else Mode.HTTP
    else:
        mode = Mode.TUI
    config = folder / expanded(flags.config) if flags.config else None
    launch = None
    if config or flags.name:
        from dbgtui.session.configurations.file import ConfigurationFile  # Few runs need it.
        from dbgtui.session.source.sources import Sources

        file = ConfigurationFile.find(config, Sources(workspace, folder), folder)
        file.answers.can_ask = mode is Mode.TUI and not subcommand and can_ask()
        # dap-mcp's agent launches by itself, and a person may pick among several entries.
        is_chosen = flags.name or command or len(file.entries) < 2
        is_agents = subcommand or settings.toolset == "dap-mcp"
        if is_chosen and (file.is_dap_mcps or not is_agents):  # A fault is told now, either way.
            launch = _configured_launch(file, flags, command, folder)
        launch = None if is_agents else launch
    else:
        launch = _launch(flags, command, folder)
        if launch and is_command:
            launch = launch.changed(program=None, args=(), command=command)
    if launch:
        trial = TrialPlan(disturbs=True) if flags.disturb else None
        launch = launch.changed(seed=flags.seed, position=flags.at, trial=trial)
    return Plan(
        mode,
        settings,
        workspace,
        folder,
        launch,
        flags.breaks,
        config,
        flags.name,
        flags.for_calls,
        flags.session,
        words_after,
        options,
        folder / expanded(flags.output) if flags.output else None,
        flags.repeat or 1,
        flags.timeout,
    )


def _check_recording(name: str, flags: argparse.Namespace, command: list[str]) -> None:
    if name == "explain" and not (command or flags.name):
        raise DebugError("Name a program or a command, as in dbgtui explain pytest.")
    if name == "record" and not (flags.output and (command or flags.name)):
        raise DebugError("Name a file and a program, as in dbgtui record -o run.rec app.py.")
    if flags.breaks or flags.mcp_only or _attaches(flags):
        raise DebugError(f"dbgtui {name} launches a program and never stops it; give no more.")


def _configured_launch(
    file: "ConfigurationFile", flags: argparse.Namespace, command: list[str], folder: Path
) -> Launch:
    from dbgtui.session.configurations.inputs import NeedsInputError

    if _attaches(flags):
        raise DebugError("A configuration names its own target; leave out the other.")
    given = {
        "args": command[1:],
        "cwd": flags.cwd,
        "env": dict(flags.env),
        "python": flags.python,
        "runtime_args": flags.runtime_arg,
        "adapter": flags.adapter,
        "record": flags.record,
        "include": flags.include,
        "record_in": flags.record_in,
        "native": flags.native,
    }
    given = {name: value for name, value in given.items() if value}
    named = folder / command[0] if command else None
    while True:
        try:
            return file.launch(flags.name, folder, named, overrides=given)
        except NeedsInputError as error:
            if not file.answers.can_ask:
                raise
            file.answers.given[error.question.name] = ask(error.question)


def _attaches(flags: argparse.Namespace) -> bool:
    return any(getattr(flags, target) is not None for target in ATTACH_TARGETS)


def _launch(flags: argparse.Namespace, command: list[str], folder: Path) -> Launch | None:
    if _attaches(flags):
        if len(command) > 1 or flags.cwd or flags.env or flags.runtime_arg:
            raise DebugError(
                "What runs already takes no arguments, folder or variables; remove them."
            )
        program = command[0] if command else None
        target = {name: getattr(flags, name) for name in ATTACH_TARGETS}
        return Launch(
            folder,
            program,
            adapter=flags.adapter,
            record=flags.record or None,
            native=flags.native,
            lends_terminal=flags.lent_terminal,
            **target,
        )
    if not command:
        for name, flag in _LAUNCH_OPTIONS.items():
            if getattr(flags, name):
                raise DebugError(f"{flag} is for a program, and none is named; add it at the end.")
        return None
    program = module = None
    if command[0].startswith("-m"):
        module, *args = (
            [command[0][2:], *command[1:]] if command[0] != "-m" else command[1:] or [""]
        )
        if not module:
            raise DebugError("-m needs a module; write, say, dbgtui -m pytest.")
    else:
        program, *args = command
    return Launch(
        folder,
        program=program,
        module=module,
        args=args,
        cwd=flags.cwd,
        env=dict(flags.env),
        python=flags.python,
        runtime_args=flags.runtime_arg,
        adapter=flags.adapter,
        record=flags.record or None,
        include=flags.include,
        record_in=flags.record_in,
        native=flags.native,
    )
