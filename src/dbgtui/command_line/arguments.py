"""The command line's flags, their help and their completion."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn, get_args

from dbgtui import __version__
from dbgtui.backends.options import ADAPTER_NAMES
from dbgtui.command_line.terminal_questions import chosen_process
from dbgtui.mcp_bridge.tools.offer import ToolsetName
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded
from dbgtui.session.gate.control_mode import ControlMode

SUBCOMMANDS = ("adapters", "sessions", "join", "call", "skill", "setup")
"""These commands host no session. `subcommands.py` has a function for each."""

_USAGE = """\
dbgtui [OPTIONS] PROGRAM [ARG…]     debug a program; all after PROGRAM is the program's
       dbgtui [OPTIONS] -m MODULE [ARG…]   as python -m
       dbgtui explain PROGRAM [ARG…]       run a Python program or its tests; if it fails, say why
       dbgtui run COMMAND [ARG…]           debug the Python that make, tox, uv or a script starts
       dbgtui --pid [PID|NAME]             attach to a process, or choose one
       dbgtui --attach [HOST:]PORT         attach to debugpy; with --adapter, to node, dlv or a stub
       dbgtui --dump FILE [PROGRAM]        open a core file, a minidump or a recording
       dbgtui record -o FILE PROGRAM       record a Python program with no terminal, and save it
       dbgtui --connect tcp:HOST:PORT      join a WinDbg that ran .server
       dbgtui --kernel CONNECTION          debug a Windows kernel through kd
       dbgtui --config FILE [--name NAME]  a launch.json, or dap-mcp's configuration
       dbgtui join [ID]                    open the TUI on a running headless session
       dbgtui call TOOL [KEY=VALUE…]       one tool call, to this workspace's session
       dbgtui setup [CLIENT]               connect claude, codex, cursor, gemini or vscode
       dbgtui skill                        print a skill file that teaches an agent the tools
       dbgtui sessions                     what is running
       dbgtui adapters [install NAME]      list the debuggers, or fetch one
       dbgtui [OPTIONS]                    open empty, and launch from the console or an agent
       dbgtui --mcp-only [PROGRAM]         no TUI: MCP on stdio, or on HTTP with --http-port
       dbgtui mcp [OPTIONS]                for an agent: joins this workspace's TUI, if any"""


_FLAGS_OF_EXPLAIN = ("--repeat", "--timeout", "--disturb")
_FLAGS_OF_RECORD = (
    "-o",
    "--seed",
    "--include",
    "--record-in",
    "--python",
    "--runtime-arg",
    "--cwd",
    "--env",
    "--name",
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise DebugError(f"{message}; see dbgtui --help.")


class _PrintCompletion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, _: object, shell: Any, *__: object) -> None:
        import shtab

        paths = {"FILE": shtab.FILE, "PATH": shtab.FILE, "DIR": shtab.DIRECTORY}
        for action in parser._actions:
            if action.metavar in paths:
                vars(action)["complete"] = paths[str(action.metavar)]
            elif action.dest == "adapter":
                action.choices = list(ADAPTER_NAMES)
        # shtab offers either words or files, so each shell gets its own way to offer both.
        words = " ".join(["explain", "mcp", "record", "run", *SUBCOMMANDS])
        vars(parser.add_argument("program", nargs="*"))["complete"] = {
            "bash": "_dbgtui_words_and_files",
            "zsh": f"{{compadd {words}; _files}}",
            "fish": f"{words} {shtab.FILE['fish']}",
        }
        helper = f'_dbgtui_words_and_files() {{ compgen -f -W "{words}" -- "$1"; }}'
        print(shtab.complete(parser, shell, preamble=helper if shell == "bash" else ""))
        parser.exit()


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
    targets("--pid", type=chosen_process, nargs="?", const="", metavar="PID",
        help="attach to the process with this id or name, or choose one")  # fmt: skip
    targets(
        "--attach", dest="address", metavar="ADDRESS", help="attach to the server at [HOST:]PORT"
    )
    targets("--dump", metavar="FILE", help="open this core file, minidump or recording")
    targets("--connect", metavar="ADDRESS", help="join the WinDbg at tcp:HOST:PORT")
    targets("--kernel", metavar="CONNECTION", help="as kd's -k takes it, or `local`")
    targets("--exe", metavar="PATH", help="the program, as Windbg-MCP names it")
    targets("-c", "--config", metavar="FILE", help="a launch.json, or dap-mcp's configuration")
    add("--name", metavar="NAME", help="a configuration; a PROGRAM is then its ${file}")
    add("--standalone", action="store_true", help="as in Windbg-MCP: with --exe, --pid or --dump")
    add(
        "--adapter",
        metavar="NAME",
        help="python, debugpy, lldb-dap, gdb, dlv, node, cdb or your own",
    )
    add("--record", action="store_true", help="record your Python code, to ask why afterwards")
    add("--include", action="append", default=[], metavar="PACKAGE",
        help="record this installed package too; repeats")  # fmt: skip
    add("--record-in", action="append", default=[], metavar="FUNCTION",
        help="record only during calls of this function or test; repeats")  # fmt: skip
    add("--native", action="store_true", help="debug Python together with its extension modules")
    add("-o", "--output", metavar="FILE", help="where dbgtui record or explain saves")
    add("--repeat", type=_count, metavar="N", help="explain: run up to N times, for a rare failure")
    add("--timeout", type=_seconds, metavar="SECONDS", help="explain: take a longer run for a hang")
    add("--disturb", action="store_true", help="explain: stall threads and tasks, as --repeat does")
    add(
        "--seed",
        type=_count,
        metavar="N",
        help="repeat a recorded run's set order and random draws",
    )
    add("--at", metavar="POSITION", help="open a recording at this position")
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
    add("--lent-terminal", action="store_true", help=argparse.SUPPRESS)
    add("--for-calls", action="store_true", help=argparse.SUPPRESS)
    add("--http-port", "--port", type=_port, metavar="PORT", help="serve MCP on this loopback port")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--mcp-only", action="store_true", help="serve agents without a TUI")
    modes.add_argument("--no-mcp", action="store_true", help="let no agent in")
    add("--no-token", action="store_true", help="let HTTP clients in without a token; unsafe")
    add("--transport", choices=["stdio", "sse"], help="as in dap-mcp; sse serves HTTP at /sse")
    add("-v", "--debug-json", action="store_true", help="write the protocol traffic to a log file")
    add("--completion", choices=["bash", "zsh", "fish"], metavar="SHELL", action=_PrintCompletion,
        help="print the completion script for bash, zsh or fish")  # fmt: skip
    add("--version", action="version", version=f"dbgtui {__version__}")
    return parser


def help_of(subcommand: str, parser: argparse.ArgumentParser) -> str:
    """Describe `explain` or `record` with only the flags that bear on a run that never stops."""
    usage = next(line for line in _USAGE.splitlines() if f"dbgtui {subcommand} " in line)
    synopsis, purpose = re.split(r" {2,}", usage.strip())
    own = argparse.ArgumentParser(usage=synopsis, description=f"{purpose[0].upper()}{purpose[1:]}.")
    wanted = (
        (*_FLAGS_OF_EXPLAIN, *_FLAGS_OF_RECORD) if subcommand == "explain" else _FLAGS_OF_RECORD
    )
    actions = {flag: action for action in parser._actions for flag in action.option_strings}
    for action in map(actions.__getitem__, wanted):
        own._add_action(action)
    return own.format_help()


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return name, value


def _folder(text: str) -> Path:
    if not expanded(text).is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {text}")
    return expanded(text).resolve()


def _count(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 1 << 31):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 2147483647")
    return int(text)


def _seconds(text: str) -> float:
    if not (re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?", text) and float(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds, such as 2.5")
    return float(text)


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 65536):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def split_options(
    words: Sequence[str], parser: argparse.ArgumentParser
) -> tuple[list[str], list[str]]:
    """Split the words into our options and the program's command. argparse would take the program's
    `--`, and its flags that look like ours."""
    takes_value = {
        flag for action in parser._actions if action.nargs != 0 for flag in action.option_strings
    }
    may_be_bare = {
        flag for action in parser._actions if action.nargs == "?" for flag in action.option_strings
    }
    options: list[str] = []
    rest = list(words)
    while rest and rest[0].startswith("-") and not rest[0].startswith("-m"):
        word = rest.pop(0)
        if word == "--":
            break
        is_bare = not rest or (word in may_be_bare and rest[0].startswith("--"))
        options.append(f"{word}={rest.pop(0)}" if word in takes_value and not is_bare else word)
    return options, rest
