"""The command line."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn, get_args

from dbgtui import __version__
from dbgtui.mcp_bridge.offer import ToolsetName
from dbgtui.session.configurations.file import ConfigurationFile
from dbgtui.session.errors import DebugError
from dbgtui.session.model import ATTACH_TARGETS, Launch
from dbgtui.session.permissions import ControlMode
from dbgtui.session.sources import Sources, find_workspace
from dbgtui.session.text import visible
from dbgtui.settings import load_settings
from dbgtui.startup import Mode, Plan, run
from dbgtui.subcommands import SUBCOMMANDS, offer_to_join

_USAGE = """\
dbgtui [OPTIONS] PROGRAM [ARG…]     debug a program; all after PROGRAM is the program's
       dbgtui [OPTIONS] -m MODULE [ARG…]   as python -m
       dbgtui --pid PID                    attach to a process
       dbgtui --attach [HOST:]PORT         attach to debugpy; with --adapter, to node, dlv or a stub
       dbgtui --dump FILE [PROGRAM]        open a core file or a Windows dump
       dbgtui --connect tcp:HOST:PORT      join a WinDbg that ran .server
       dbgtui --kernel CONNECTION          debug a Windows kernel through kd
       dbgtui --config FILE [--name NAME]  a launch.json, or dap-mcp's configuration
       dbgtui join [ID]                    open the TUI on a running headless session
       dbgtui call TOOL [KEY=VALUE…]       one tool call, to this workspace's session
       dbgtui sessions                     what is running
       dbgtui adapters                     what is installed, and how to get the rest
       dbgtui [OPTIONS]                    open empty, and launch from the console or an agent
       dbgtui --mcp-only [PROGRAM]         no TUI: MCP on stdio, or on HTTP with --http-port
       dbgtui mcp [OPTIONS]                for an agent: joins this workspace's TUI, if any"""

_LAUNCH_OPTIONS = {
    "breaks": "-b",
    "cwd": "--cwd",
    "env": "--env",
    "runtime_arg": "--runtime-arg",
    "adapter": "--adapter",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise DebugError(f"{message}; see dbgtui --help.")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="dbgtui",
        usage=_USAGE,
        description="A terminal debugger whose live session an AI agent can drive over MCP.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("-b", "--break", dest="breaks", action="append", default=[], metavar="LOCATION",
        help="run to app.py:12, app.py:/text on the line/ or a function; repeats")  # fmt: skip
    targets = parser.add_mutually_exclusive_group().add_argument
    targets("--pid", type=int, metavar="PID", help="attach to this process")
    targets(
        "--attach", dest="address", metavar="ADDRESS", help="attach to the server at [HOST:]PORT"
    )
    targets("--dump", metavar="FILE", help="open this core file or Windows dump")
    targets("--connect", metavar="ADDRESS", help="join the WinDbg at tcp:HOST:PORT")
    targets("--kernel", metavar="CONNECTION", help="as kd's -k takes it, or `local`")
    targets("--exe", metavar="PATH", help="the program, as Windbg-MCP names it")
    targets("-c", "--config", metavar="FILE", help="a launch.json, or dap-mcp's configuration")
    add("--name", metavar="NAME", help="a configuration; a PROGRAM is then its ${file}")
    add("--standalone", action="store_true", help="as in Windbg-MCP: with --exe, --pid or --dump")
    add("--adapter", metavar="NAME", help="debugpy, lldb-dap, gdb, dlv, node, cdb or your own")
    add("--python", metavar="PATH", help="the interpreter that runs the program")
    add("--runtime-arg", action="append", default=[], metavar="ARG",
        help="an argument for the interpreter; repeats")  # fmt: skip
    add("--cwd", metavar="DIR", help="the program's working directory")
    add("--env", action="append", default=[], type=_variable, metavar="KEY=VALUE",
        help="a variable for the program; repeats")  # fmt: skip
    add("--workspace", metavar="DIR", type=_folder, help="default: the enclosing git root")
    add("--toolset", choices=get_args(ToolsetName), metavar="NAME",
        help=f"the tools for agents: {', '.join(get_args(ToolsetName))}")  # fmt: skip
    add("--control", type=ControlMode, choices=list(ControlMode), metavar="MODE",
        help="what agents may do: drive, ask or watch")  # fmt: skip
    add("--session", metavar="ID", help="for call, where a workspace has several")
    add("--for-calls", action="store_true", help=argparse.SUPPRESS)
    add("--http-port", type=_port, metavar="PORT", help="serve MCP on this loopback port")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--mcp-only", action="store_true", help="serve agents without a TUI")
    modes.add_argument("--no-mcp", action="store_true", help="let no agent in")
    add("--no-token", action="store_true", help="let HTTP clients in without a token; unsafe")
    add("--transport", choices=["stdio"], help="as in dap-mcp; for HTTP, use --http-port")
    add("-v", "--debug-json", action="store_true", help="write the protocol traffic to a log file")
    add("--version", action="version", version=f"dbgtui {__version__}")
    return parser


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return name, value


def _folder(text: str) -> Path:
    if not Path(text).expanduser().is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {text}")
    return Path(text).expanduser().resolve()


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 65536):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def _split(words: Sequence[str], parser: argparse.ArgumentParser) -> tuple[list[str], list[str]]:
    """Our options, and the rest. argparse would take a program's `--` and its look-alike flags."""
    takes_value = {
        flag for action in parser._actions if action.nargs != 0 for flag in action.option_strings
    }
    options: list[str] = []
    rest = list(words)
    while rest and rest[0].startswith("-") and not rest[0].startswith("-m"):
        word = rest.pop(0)
        if word == "--":
            break
        options.append(f"{word}={rest.pop(0)}" if word in takes_value and rest else word)
    return options, rest


def plan_from(words: Sequence[str]) -> Plan:
    parser = build_parser()
    options, command = _split(words, parser)
    subcommand = command[0] if command and command[0] in ("mcp", *SUBCOMMANDS) else None
    is_relay = subcommand == "mcp"
    if subcommand:
        more_options, command = _split(command[1:], parser)
        options += more_options
    flags = parser.parse_args(options)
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
    if is_relay:
        mode = Mode.RELAY
    elif flags.mcp_only:
        mode = Mode.STDIO if settings.http_port is None and not flags.for_calls else Mode.HTTP
    else:
        mode = Mode.TUI
    config = folder / Path(flags.config).expanduser() if flags.config else None
    launch = None
    if config or flags.name:
        file = ConfigurationFile.find(config, Sources(workspace, folder), folder)
        # dap-mcp's agent launches by itself, and of several a person may pick one.
        is_chosen = flags.name or command or len(file.entries) < 2
        is_agents = subcommand or settings.toolset == "dap-mcp"
        if is_chosen and (file.is_dap_mcps or not is_agents):  # A fault is told now, either way.
            launch = _configured_launch(file, flags, command, folder)
        launch = None if is_agents else launch
    else:
        launch = _launch(flags, command, folder)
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
    )


def _configured_launch(
    file: ConfigurationFile, flags: argparse.Namespace, command: list[str], folder: Path
) -> Launch:
    if _attaches(flags):
        raise DebugError("A configuration names its own target; leave out the other.")
    launch = file.launch(flags.name, folder, folder / command[0] if command else None)
    given = {
        "args": command[1:],
        "cwd": flags.cwd and str(folder / flags.cwd),
        "env": dict(flags.env),
        "python": flags.python,
        "runtime_args": flags.runtime_arg,
        "adapter": flags.adapter,
    }
    return launch.changed(**{name: value for name, value in given.items() if value})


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
        return Launch(folder, program, adapter=flags.adapter, **target)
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
    )


def main() -> NoReturn:
    try:
        plan = plan_from(sys.argv[1:])
        if plan.subcommand:
            sys.exit(SUBCOMMANDS[plan.subcommand[0]](plan, plan.subcommand[1:]))
        is_bare = plan.mode is Mode.TUI and not (plan.launch or plan.config)
        sys.exit(0 if is_bare and offer_to_join(plan) else run(plan))
    except DebugError as error:
        print(f"dbgtui: {visible(str(error))}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
