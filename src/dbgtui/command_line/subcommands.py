"""The commands that host no session, such as `adapters`, `join`, `call` and `setup`."""

import asyncio
import dataclasses
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from dbgtui.backends.system import installing
from dbgtui.command_line.connecting.command import setup
from dbgtui.command_line.plan import Plan, build_registry
from dbgtui.command_line.shell_tools import tool_arguments, tool_help
from dbgtui.command_line.terminal_questions import can_ask
from dbgtui.mcp_bridge.finding import clients
from dbgtui.mcp_bridge.finding.discovery import describe_sessions, running_sessions
from dbgtui.mcp_bridge.finding.guest import join_as_terminal
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.text import visible

_STARTING_TOOLS = ("launch", "attach", "explain")


def adapters(plan: Plan, words: Sequence[str]) -> int:
    if words[:1] and words[0] == "install":
        _take_at_most(2, words)
        if not words[1:]:
            raise DebugError("Name the debugger, as in dbgtui adapters install gdb.")
        if not _install(words[1]):
            return 1
    else:
        _take_at_most(0, words)
    found = asyncio.run(build_registry(plan.settings, plan.workspace).describe())
    width = max(len(name) for name, _, _ in found)
    for name, is_there, text in found:
        print(visible(f"{name:<{width}}  {'found  ' if is_there else 'missing'}  {text}"))
    return 0


def _install(name: str) -> bool:
    question = f"Fetch {installing.source_of(name)} into {installing.folder_of(name)}? [y/N] "
    try:
        is_wanted = input(question).strip().lower() in ("y", "yes")
    except EOFError:
        is_wanted = False
    if is_wanted:
        installing.install(name)
    return is_wanted


def sessions(plan: Plan, words: Sequence[str]) -> int:
    _take_at_most(0, words)
    print("\n".join(map(visible, describe_sessions("").split("\n"))))
    return 0


def join(plan: Plan, words: Sequence[str]) -> int:
    _take_at_most(1, words)
    record = clients.find_session(plan.workspace, next(iter(words), None), headless=True)
    if record is None:
        raise DebugError("This workspace has no headless session; `dbgtui sessions` lists all.")
    join_as_terminal(record)
    print(f"Session {record.id} {'goes on' if record.is_alive else 'has ended'}.")
    return 0


def offer_to_join(plan: Plan) -> bool:
    """Offer to join an agent's session, for a bare `dbgtui`. Return whether the person joined."""
    if not can_ask() or sys.platform == "win32":
        return False
    for record in running_sessions():
        if record.workspace == str(plan.workspace) and record.program and not record.has_tui:
            question = f"An agent is debugging {record.program} here. Join it? [Y/n] "
            try:
                if input(visible(question)).strip().lower() in ("", "y", "yes"):
                    return join(plan, [record.id]) == 0
            except EOFError:
                break
    return False


def call(plan: Plan, words: Sequence[str]) -> int:
    if not words:
        raise DebugError(
            "Name a tool, as in dbgtui call launch program=app.py; dbgtui call --help lists them."
        )
    if words[0] == "help" or {"-h", "--help"} & {*words}:
        print(
            tool_help(next((word for word in words if word not in ("help", "-h", "--help")), None))
        )
        return 0
    tool, arguments = words[0], tool_arguments(words[0], words[1:])
    record, is_new = clients.find_session(plan.workspace, plan.session), False
    if record is None:
        if tool not in _STARTING_TOOLS:
            raise DebugError("No session is open in this workspace; call launch or attach first.")
        record, is_new = clients.start_for_calls(plan.workspace, plan.options)
    succeeded = False
    try:
        succeeded = clients.call(
            record, tool, arguments, dataclasses.asdict(plan.offer.preferences)
        )
    finally:
        # A session that `call` started ends with its last program. It also ends if its first launch
        # fails, unless another caller has launched a program in it meanwhile.
        is_idle = not any(live.id == record.id and live.program for live in running_sessions())
        if record.is_for_calls and is_idle and (tool == "terminate" if succeeded else is_new):
            clients.end(record)
    return 0 if succeeded else 1


def skill(plan: Plan, words: Sequence[str]) -> int:
    _take_at_most(0, words)
    print(Path(__file__).with_name("skill.md").read_text(encoding="utf-8"), end="")
    return 0


def _take_at_most(count: int, words: Sequence[str]) -> None:
    if len(words) > count:
        raise DebugError(f"{words[count]} is one word too many; see dbgtui --help.")


BY_NAME: dict[str, Callable[[Plan, Sequence[str]], int]] = {
    subcommand.__name__: subcommand for subcommand in (adapters, sessions, join, call, skill, setup)
}
