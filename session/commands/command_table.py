"""The table of all commands, and the parser of a console line.

The console, the keys, the footer, the palette, the help and the manual all read this table.
"""

import difflib
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Move
from dbgtui.session.commands import (
    as_in_pdb,
    breakpoints,
    data,
    launching,
    looking,
    machine,
    pairing,
    past,
    running,
    viewing,
)
from dbgtui.session.commands.context import CommandContext
from dbgtui.session.commands.pdb_words import Pdb, PdbWords


def key_name(key: str) -> str:
    return key.title().replace("+", "-") if len(key) > 1 else key


@dataclass(frozen=True)
class Command:
    usage: str
    """The usage is the command's name and then its arguments, with optional ones in brackets."""
    help: str
    handler: Callable[[CommandContext, str], Awaitable[str | None]]
    keys: tuple[str, ...] = ()
    label: str = ""
    """The footer shows a command that has a label."""
    pdb: Pdb | None = None
    former_name: str = ""
    """A name from an earlier release still works in the console and in the setting `keys`."""

    @property
    def name(self) -> str:
        return self.usage.split()[0]

    @property
    def key_names(self) -> list[str]:
        """Return the keys as people write them, such as `c`, `F5` and `Shift-F11`."""
        return list(map(key_name, self.keys))

    @property
    def takes_argument(self) -> bool:
        return " " in self.usage

    @property
    def needs_argument(self) -> bool:
        return any(not word.startswith("[") for word in self.usage.split()[1:2])


# fmt: off
SECTIONS: dict[str, list[Command]] = {
    "Running": [
        Command("continue", "Run to the next breakpoint",
                running.resume, ("c", "f5"), "Continue", pdb=Pdb("c cont continue", repeats=True)),
        Command("next [COUNT]", "Step over the line",
                partial(running.step, Move.OVER), ("n", "f10"), "Over",
                pdb=Pdb("n next", alone=":next frame", repeats=True)),
        Command("step [COUNT]", "Step into the call",
                partial(running.step, Move.IN), ("s", "f11"), "Into",
                pdb=Pdb("s step", repeats=True)),
        Command("out [COUNT]", "Step out of the function",
                partial(running.step, Move.OUT), ("r", "shift+f11"), "Out",
                pdb=Pdb("r return", alone=":out frame", repeats=True)),
        Command("to [LOCATION]", "Run to the cursor, or to a location",
                running.run_to, ("t",), "To cursor"),
        Command("into", "Choose which call on the line to step into",
                running.step_into_chosen, ("I",)),
        Command("jump [LINE]", "Make the cursor's line the next, running nothing between",
                running.jump, ("J",), pdb=Pdb("j jump")),
        Command("pause", "Pause the running program",
                running.pause, ("p", "f6")),
        Command("restart", "Start the program again, keeping the breakpoints",
                running.restart, ("R",), pdb=Pdb("run restart")),
        Command("terminate", "End the program, or detach, and stay",
                running.terminate, ("shift+f5",)),
        Command("launch PROGRAM [ARG…]",
                "Debug another, or -m MODULE; --add keeps this one, --native includes its C",
                launching.launch),
        Command("switch [PROGRAM]", "Go to the next of several programs",
                launching.choose_program, ("P",)),
        Command("config [NAME [FILE]]", "Launch one of launch.json's configurations",
                launching.configuration),
        Command("attach [PID|NAME|HOST:PORT [ADAPTER]]", "Attach to a process or a debug server",
                launching.attach),
        Command("dump FILE [PROGRAM]", "Open a core file, a minidump or a recording",
                launching.open_dump),
        Command("connect tcp:HOST:PORT", "Join a WinDbg that ran .server",
                launching.connect),
        Command("libraries [on|off]", "Make steps enter or skip library code",
                running.libraries, ("L",)),
    ],
    "Breakpoints": [
        Command("toggle [LOCATION]", "Set or remove a breakpoint at the cursor",
                breakpoints.toggle_breakpoint, ("b", "f9"), "Break"),
        Command("break [LOCATION] [if CONDITION] [hit COUNT] [log MESSAGE]",
                "Set a breakpoint, or replace the one there", breakpoints.set_breakpoint,
                pdb=Pdb("b break", alone=":breakpoints", takes_condition=True)),
        Command("condition [ID]", "Edit a breakpoint's condition, hit count and message",
                breakpoints.edit_breakpoint, ("B",)),
        Command("exceptions", "Choose which further exceptions stop the program",
                breakpoints.choose_exceptions),
        Command("delete [ID|LOCATION|all]", "Remove breakpoints",
                breakpoints.delete_breakpoints, pdb=Pdb("cl clear", alone=":delete all")),
        Command("enable [ID|LOCATION|all]", "Switch breakpoints on",
                partial(breakpoints.enable_breakpoints, True)),
        Command("disable [ID|LOCATION|all]", "Switch breakpoints off and keep them",
                partial(breakpoints.enable_breakpoints, False)),
    ],
    "Looking": [
        Command("up [COUNT]", "Select the caller's frame",
                partial(looking.shift_frame, 1), ("u",), pdb=Pdb("u up", repeats=True)),
        Command("down [COUNT]", "Select the callee's frame",
                partial(looking.shift_frame, -1), ("d",), pdb=Pdb("d down", repeats=True)),
        Command("frame INDEX", "Select a frame; 0 is the innermost",
                looking.choose_frame),
        Command("thread NUMBER", "Select a thread, in any process",
                looking.choose_thread),
        Command("print EXPRESSION", "Evaluate, as a line without a colon does",
                looking.evaluate, pdb=Pdb("p")),
        Command("set PATH = VALUE", "Change a variable",
                looking.assign),
        Command("watch EXPRESSION", "Show an expression at every stop",
                looking.watch, ("w",), pdb=Pdb("display")),
        Command("unwatch EXPRESSION", "Remove a watch",
                looking.unwatch, pdb=Pdb("undisplay")),
        Command("view EXPRESSION", "Show a value in full, or as a table",
                data.view),
        Command("copy EXPRESSION", "Copy a value to the clipboard",
                data.copy),
        Command("stops", "Page through the stops so far",
                looking.show_stops, ("[",), "Stops", former_name="past"),
    ],
    "The screen": [
        Command("open [FILE[:LINE]]", "Pick a source file, or show one; :12 goes to a line",
                viewing.open_source, ("o",)),
        Command("function", "Pick a function to go to",
                viewing.open_function, ("f",)),
        Command("search [TEXT]", "Find text in the source or the output, or filter variables",
                viewing.search, ("/",)),
        Command("edit", "Open the cursor's line in $EDITOR",
                viewing.edit, ("E",)),
        Command("zoom", "Let this pane fill the screen, or go back",
                viewing.zoom, ("z",)),
        Command("pane NAME", "Hide or show a pane, such as activity",
                viewing.switch_pane),
        Command("wider", "Widen the source",
                partial(viewing.resize, 1, 0), (">",)),
        Command("narrower", "Narrow the source",
                partial(viewing.resize, -1, 0), ("<",)),
        Command("taller", "Make the console and the output taller",
                partial(viewing.resize, 0, 1), ("+",)),
        Command("shorter", "Make the console and the output shorter",
                partial(viewing.resize, 0, -1), ("-",)),
    ],
    "The machine": [
        Command("machine", "Show or hide instructions and registers",
                machine.switch_view, ("m",)),
        Command("instruction [COUNT]", "Step by one instruction",
                partial(running.step, Move.INSTRUCTION), ("S",)),
        Command("memory [ADDRESS]", "Show memory at a number, a pointer or a variable",
                machine.show_memory),
        Command("write ADDRESS = BYTES", "Write bytes, given in hex",
                machine.write_memory),
        Command("modules [FILTER]", "List the loaded modules",
                machine.list_modules),
        Command("sources [FILTER]", "List the loaded source files",
                machine.list_sources),
    ],
    "With an agent": [
        Command("say TEXT", "Send the agent a message, with what you are looking at",
                pairing.say, ("a",), "Ask"),
        Command("control [drive|ask|watch]", "Choose what agents may do",
                pairing.control, ("A",)),
        Command("allow", "Say yes to what an agent asks",
                pairing.allow, ("Y",)),
        Command("interrupt", "Refuse what an agent asks, or stop what it is running",
                pairing.interrupt, ("X",)),
        Command("note TEXT", "Pin a remark to the cursor's line",
                pairing.note),
        Command("unpin", "Take all notes off the source",
                pairing.unpin),
        Command("export [FILE]", "Write the stops, notes and messages as Markdown",
                pairing.export),
        Command("mask on|off", "Hide what looks like a credential from agents, or not",
                pairing.mask),
    ],
    "Talking": [
        Command("console", "Type in the console; Escape leaves it",
                viewing.focus_console, (":",), "Console"),
        Command("input [TEXT]", "Type a line to the program",
                viewing.type_input, ("i",)),
        Command("eof", "End the program's input, as Ctrl-D does",
                viewing.end_input),
        Command("terminal", "Give the program the whole terminal; Ctrl-] takes it back",
                viewing.hand_over, ("F",)),
        Command("raw TEXT", "Send a line to the debugger's own command line",
                looking.raw_command),
        Command("windbg [COMMAND]", "Switch the console to WinDbg's language, or back",
                looking.windbg),
        Command("dap REQUEST [JSON]", "Send a Debug Adapter Protocol request",
                looking.raw_request),
        Command("help", "Show the keys and commands",
                viewing.show_help, ("?",), "Help", pdb=Pdb("h")),
        Command("quit", "End the program, or detach, and leave",
                viewing.leave, ("q",), "Quit", pdb=Pdb("q quit")),
    ],
    "A recorded run": [
        Command("why [VALUE|LINE|'OUTPUT'] [@POSITION]",
                "Explain a value, a line or some output; alone, the one at the cursor",
                past.why, ("W",)),
        Command("explain", "Say why the run has failed or hangs; this may run its tests again",
                past.explain),
        Command("answer", "Open the answer to an agent's last why",
                past.agents_answer, ("M",)),
        Command("history PATH|#N", "List the writes to a variable, a Class.attribute or an object",
                past.history),
        Command("calls [FUNCTION|@POSITION]", "Show the call tree, or one function's calls",
                past.calls, ("T",)),
        Command("effects [KIND] [TEXT] [@POSITION]",
                "List the queries, HTTP calls, requests, logs, files and processes",
                past.effects, ("Q",)),
        Command("did [@POSITION]", "Show all that one call did; alone, the selected frame's",
                past.whole_call),
        Command("compare [FILE]", "Show what this run did that a passing one did not",
                past.compare),
        Command("loop", "Show the rounds of the loop at the cursor as a table",
                past.loop, ("O",)),
        Command("back [COUNT]", "Step back over the line before",
                past.step_back(Move.BACK), (",", "N")),
        Command("back-in [COUNT]", "Step back into the call before",
                past.step_back(Move.BACK_IN), (";",)),
        Command("back-out [COUNT]", "Step back to where this function was called",
                past.step_back(Move.BACK_OUT), ("U",)),
        Command("reverse [LOCATION]", "Run back to a breakpoint, a location or watch:PATH",
                past.reverse, ("V",)),
        Command("goto @POSITION", "Go to a position in the past",
                past.go_to),
        Command("now", "Return to the present",
                past.present, ("=",)),
        Command("record [PACKAGE…]", "Restart the program and record it, with these packages",
                past.record),
        Command("save FILE", "Keep the recording in a file, which --dump opens",
                past.save),
    ],
    "Fixing and comparing": [
        Command("reload [FILE]", "Put a file's edited functions into the running program",
                running.reload, ("ctrl+l",)),
        Command("again", "Run the selected frame again, in its code as it is now",
                running.run_again),
        Command("retest [all]", "Run the test that has failed alone, recorded; or all again",
                running.retest, ("K",)),
        Command("diff EXPRESSION [with OTHER|@POSITION]",
                "Compare with another value, another time, or when you last asked", data.diff),
        Command("text EXPRESSION", "Show a value in full, and never as a table",
                data.view_as_text),
    ],
    "As in pdb": [
        Command("where", "Print the stack",
                as_in_pdb.where, pdb=Pdb("w where bt")),
        Command("list [LINE[, LINE]]", "Print source lines; again, the next ones",
                as_in_pdb.list_lines, pdb=Pdb("l list", repeats=True)),
        Command("longlist", "Print the whole function",
                as_in_pdb.list_function, pdb=Pdb("ll longlist")),
        Command("args", "Print the function's arguments",
                as_in_pdb.arguments, pdb=Pdb("a args")),
        Command("pp EXPRESSION", "Print a value over several lines",
                as_in_pdb.pretty_print, pdb=Pdb("pp")),
        Command("tbreak [LOCATION] [if CONDITION]", "Set a breakpoint that goes at its first stop",
                as_in_pdb.break_once, pdb=Pdb("tbreak", takes_condition=True)),
        Command("until [LINE]", "Run to a later line, and so out of a loop",
                as_in_pdb.until, pdb=Pdb("unt until", repeats=True)),
        Command("breakpoints", "Print the breakpoints",
                as_in_pdb.list_breakpoints),
    ],
    "Native programs": [
        Command("fork parent|child", "Choose the side of a fork that is followed",
                running.fork),
        Command("signal NAME stop|pass|drop", "Choose what a signal does",
                running.signal),
    ],
}
# fmt: on

COMMANDS = {command.name: command for section in SECTIONS.values() for command in section}
ACCEPTED_NAMES = COMMANDS | {
    command.former_name: command for command in COMMANDS.values() if command.former_name
}
PDB_WORDS = PdbWords({name: command.pdb for name, command in COMMANDS.items() if command.pdb})

_NO_EXPRESSION_GOES_ON = re.compile(
    r"(?!(?:is|in|if|not|and|or|for)\b)(?:[\w~\"']|[@#][0-9]|-m |--add |--native |\.*/\w)"
)
"""This pattern matches text that can follow a command's name but cannot continue an expression.

So `step 5` is the command even without a colon, and `step + 5` is an expression.
"""


def parse_line(line: str) -> tuple[Command, str]:
    """Return the command that a console line asks for, and its argument."""
    name, _, argument = line.strip().lstrip(": ").partition(" ")
    if name.isdecimal() and line.lstrip().startswith(":"):
        return COMMANDS["open"], name
    # People take the key `:` that opened the console for the command's colon, and type no second.
    is_meant = name in ACCEPTED_NAMES and _NO_EXPRESSION_GOES_ON.match(argument)
    if not (line.lstrip().startswith(":") or is_meant):
        return COMMANDS["print"], line.strip()
    command = _find(name, has_argument=bool(argument.strip()))
    if argument.strip() and not command.takes_argument:
        raise DebugError(f"That takes nothing more; write :{command.usage}.")
    if command.needs_argument and not argument.strip():
        raise DebugError(f"That needs more; write :{command.usage}.")
    return command, argument.strip()


def _find(name: str, *, has_argument: bool) -> Command:
    """Find a command by its name, its key or the start of its name.

    If several commands fit, the first in the table wins.
    """
    if name in ACCEPTED_NAMES:
        return ACCEPTED_NAMES[name]
    keyed = [command for command in COMMANDS.values() if name in command.keys]
    fitting = [
        command
        for command in (*keyed, *COMMANDS.values())
        if name and command.name.startswith(name)
    ]
    best = [command for command in fitting if command.takes_argument] if has_argument else keyed
    if candidates := best or fitting:
        return candidates[0]
    close = difflib.get_close_matches(name, COMMANDS, n=1)
    advice = f"did you mean :{close[0]}?" if close else ":help lists them all."
    raise DebugError(f"There is no command :{name}; {advice}")
