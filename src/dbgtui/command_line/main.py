"""Doing what the command line asks for.

Imports take most of the time before a program starts, so each mode imports only its own part.
"""

import asyncio
import io
import os
import sys
from typing import NoReturn

from dbgtui.command_line.own_process import start_logging, stop_children_inheriting_ignored_signals
from dbgtui.command_line.plan import Mode, Plan, build_registry, plan_from
from dbgtui.session.base.errors import DebugError, explain
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.text import visible


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        # A pipe on Windows has the system's code page, which lacks the arrows of our replies.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        sys.exit(_carry_out(plan_from(sys.argv[1:])))
    except BrokenPipeError:  # As in `dbgtui call … | head`.
        os._exit(141)
    except (DebugError, OSError) as error:
        print(f"dbgtui: {visible(explain(error, 'try again'))}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def _carry_out(plan: Plan) -> int:
    if plan.subcommand or (plan.mode is Mode.TUI and not (plan.launch or plan.config)):
        from dbgtui.command_line import subcommands

        if plan.subcommand:
            return subcommands.BY_NAME[plan.subcommand[0]](plan, plan.subcommand[1:])
        if subcommands.offer_to_join(plan):
            return 0
    stop_children_inheriting_ignored_signals()
    # Keys, the screen, imports and analysis each have a thread, and none should wait long.
    sys.setswitchinterval(0.001)
    if plan.launch and plan.mode in (Mode.EXPLAIN, Mode.RECORD):
        return asyncio.run(_run_without_session(plan, plan.launch))
    from dbgtui.command_line import startup

    return startup.run(plan)


async def _run_without_session(plan: Plan, launch: Launch) -> int:
    """A program that never stops needs only a debugger to record it."""
    start_logging(with_traffic=plan.settings.debug_json)
    debuggers = build_registry(plan.settings, plan.workspace)
    if plan.mode is Mode.RECORD and plan.recording:
        from dbgtui.command_line.record_command import record

        return await record(debuggers, launch, plan.recording)
    from dbgtui.command_line.explain_command import explain

    return await explain(debuggers, launch, plan)
